"""Findings in plain sentences."""

from pessimix.shortcuts.findings import VERDICTS, Finding, Findings


def headline(found: Findings, limit: int = 3) -> list[str]:
    """A sentence that counts the findings, then one for each of the worst."""
    shortcuts, relied_on, _, undecided = map(found.with_verdict, VERDICTS)
    total, ood = len(found.all), found.summary.ood
    if ood is None:
        first = (
            f"The model relies on {len(relied_on)} of {total} candidates. "
            "Only a person or an out-of-distribution set can tell whether it should."
        )
        worst = relied_on
    else:
        verb = "is a shortcut" if len(shortcuts) == 1 else "are shortcuts"
        first = f"Against {ood.name}, {len(shortcuts)} of {total} candidates {verb}."
        if not shortcuts:
            first = f"Against {ood.name}, none of {total} candidates was shown to be a shortcut."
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
        twins.setdefault(repr([finding.label, finding.support, finding.reliance]), []).append(finding)
    return [min(group, key=lambda finding: len(finding.description)) for group in twins.values()]


def explain(finding: Finding) -> str:
    test = finding.spuriousness
    if finding.verdict == "undecided":
        return "Too few held-out rows have it with another label, or lack it, to tell whether the model relies on it."
    if finding.verdict == "no evidence":
        ending = "That is not enough to show reliance."
    elif finding.ood is None:
        ending = "Only a person or an out-of-distribution set can tell whether it should."
    elif test is None:
        ending = "There are too few comparable rows to tell whether the link holds out of distribution."
    elif finding.shortcut:
        ending = (
            f"The link weakens out of distribution: its odds ratio falls from {test.iid_odds_ratio:.1f} "
            f"to {test.ood_odds_ratio:.1f}."
        )
    else:
        ending = "The link was not shown to weaken out of distribution, so it may be a fair cue."
    return f"{_pull(finding)} {ending}"


def _pull(finding: Finding) -> str:
    test = finding.reliance
    assert test
    return (
        f"With {finding.description}, the model wrongly answers {finding.label} on {test.rate:.0%} of "
        f"the {test.counter_examples:,} rows that have another label, against {test.control_rate:.0%} without."
    )
