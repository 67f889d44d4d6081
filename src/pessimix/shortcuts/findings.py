"""An audit's results, as files and as plain sentences. Reading them imports nothing heavy."""

from __future__ import annotations

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from pessimix.files import read_json, write_json

VERDICTS = ("shortcut", "relied on", "no evidence", "undecided")

Finding = dict[str, Any]  # docs/audit.md lists the keys


@dataclass(frozen=True)
class Audit:
    """Each field is one JSON file. Findings are ranked, worst first."""

    patterns: list[Finding]
    features: list[Finding]
    summary: dict[str, Any]
    # For "patterns" and "features", each finding's rows. They stand apart because they quote the data.
    examples: dict[str, list[list[dict[str, Any]]]]

    def write(self, folder: Path) -> None:
        for field in fields(self):
            write_json(folder / f"{field.name}.json", getattr(self, field.name))

    @classmethod
    def read(cls, folder: Path) -> Audit:
        return cls(*(read_json(folder / f"{field.name}.json") for field in fields(cls)))

    def with_verdict(self, verdict: str) -> list[Finding]:
        findings = [finding for finding in self.patterns + self.features if finding["verdict"] == verdict]
        return sorted(findings, key=harm, reverse=True)

    def headline(self, limit: int = 3) -> list[str]:
        """A sentence that counts the findings, then one for each of the worst."""
        shortcuts, relied_on, _, undecided = map(self.with_verdict, VERDICTS)
        total = len(self.patterns) + len(self.features)
        if self.summary["ood"] is None:
            first = (
                f"The model relies on {len(relied_on)} of {total} candidates. "
                "Only a person or an out-of-distribution set can tell whether it should."
            )
            worst = relied_on
        else:
            verb = "is a shortcut" if len(shortcuts) == 1 else "are shortcuts"
            first = f"Against {self.summary['ood']['name']}, {len(shortcuts)} of {total} candidates {verb}."
            if not shortcuts:
                first = f"Against {self.summary['ood']['name']}, none of {total} candidates was shown to be a shortcut."
            if relied_on:
                first += f" The model relies on {len(relied_on)} {'more ' if shortcuts else ''}that may be fair."
            worst = shortcuts
        if undecided:
            first += f" Undecided, for want of rows: {len(undecided)}."
        return [first, *map(_pull, _without_twins(worst)[:limit])]


def _without_twins(findings: list[Finding]) -> list[Finding]:
    """Of findings with the very same evidence, as “not” and “not” + “.” often have, the one that is shortest to say."""
    twins: dict[str, list[Finding]] = {}
    for finding in findings:
        twins.setdefault(repr([finding["label"], finding["support"], finding["reliance"]]), []).append(finding)
    return [min(group, key=lambda finding: len(finding["description"])) for group in twins.values()]


def harm(finding: Finding) -> float:
    """The fewest errors that the trigger is likely to have caused."""
    test = finding["reliance"]
    return max(0, test["interval"][0]) * test["counter_examples"] if test else 0


def explain(finding: Finding) -> str:
    """What a finding means, in plain words."""
    test = finding["spuriousness"]
    match finding["verdict"]:
        case "undecided":
            return (
                "Too few held-out rows have it with another label, or lack it, to tell whether the model relies on it."
            )
        case "no evidence":
            ending = "That is not enough to show reliance."
        case "shortcut":
            ending = (
                f"The link weakens out of distribution: its odds ratio falls from {test['iid_odds_ratio']:.1f} "
                f"to {test['ood_odds_ratio']:.1f}."
            )
        case _ if finding["ood"] is None:
            ending = "Only a person or an out-of-distribution set can tell whether it should."
        case _ if test is None:
            ending = "There are too few comparable rows to tell whether the link holds out of distribution."
        case _:
            ending = "The link was not shown to weaken out of distribution, so it may be a fair cue."
    return f"{_pull(finding)} {ending}"


def _pull(finding: Finding) -> str:
    test = finding["reliance"]
    return (
        f"With {finding['description']}, the model wrongly answers {finding['label']} on {test['rate']:.0%} of "
        f"the {test['counter_examples']:,} rows that have another label, against {test['control_rate']:.0%} without."
    )
