"""All that the report knows of one task."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from pessimix.data.dataset import Check, Dataset, SetInfo
from pessimix.evaluation.against_plain import AgainstPlain
from pessimix.evaluation.gates import Gate
from pessimix.scanning.suspects import Scanned
from pessimix.shortcuts.findings import Findings

RULE_MEANINGS = {
    "mixture": "weigh its experts as it learned to",
    "uniform": "weigh all its experts alike",
    "argmin": "trust its most doubtful expert",
}


class Contender(NamedTuple):
    """One model under one rule."""

    model: str
    rule: str
    title: str
    sets: dict[str, Any]  # set -> metric -> mean, std and seeds


@dataclass(frozen=True)
class Diagnosis:
    info: SetInfo
    checks: list[Check]
    audit: Findings
    shared: dict[str, float]  # the share of each scored set's rows that are also in this one


@dataclass(frozen=True)
class Fix:
    """The first seed's fixed model."""

    folder: str
    rule: str
    record: dict[str, Any]  # what `pessimix.fix` recorded in it
    card_cues: list[str]  # the others come from the diagnosis
    audits: dict[str, Findings]
    failure: str | None = None  # why it may not be used, if it collapsed or turned round on any seed


@dataclass(frozen=True)
class TaskResults:
    name: str
    description: str
    favoured_label: str | None
    exported: str
    iid: Dataset
    ood: Dataset
    sweeps: dict[str, dict[float, dict[str, Any]]]  # "experts" or "alpha" -> value -> the run's record
    runs: dict[str, list[dict[str, Any]]]  # model -> each seed's record
    evaluation: dict[str, Any]
    audits: dict[str, Findings]
    audited_method: str = "mos"
    diagnosis: Diagnosis | None = None
    fix: Fix | None = None
    scan: Scanned | None = None  # of the training rows
    gates: Sequence[Gate] = ()

    @cached_property
    def against_plain(self) -> dict[str, AgainstPlain]:
        """For the recommended model, the exported one, and any fixed one."""
        return TypeAdapter(dict[str, AgainstPlain]).validate_python(self.evaluation["against_plain"])

    @property
    def recommended(self) -> AgainstPlain:
        return self.against_plain["recommended"]

    def plain_name(self, choice: tuple[str, str]) -> str:
        model, rule = choice
        names = {"erm": "the plain model", "fixed": "the fixed model", "mos": "the mixture of experts (MoS)"}
        name = names.get(model) or f"the model that was trained by {self.runs[model][0]['title']}"
        return name if rule == "mixture" else f"{name}, set to {RULE_MEANINGS[rule]} (the rule {rule})"

    @property
    def scored_sets(self) -> dict[str, str]:
        """Name -> title of the sets that figures are reported on."""
        return {"test": "In distribution", **{name: info.title for name, info in self.ood.sets.items()}}

    @property
    def chosen(self) -> dict[str, Any]:
        """The params of MoS at the chosen K and α."""
        return self.runs["mos"][0]["params"]

    @property
    def mos(self) -> dict[str, Any]:
        return self.evaluation["models"]["mos"]

    def contenders(self) -> Iterator[Contender]:
        """The rows of the main table."""
        for model, result in self.evaluation["models"].items():
            if model == "mos":
                yield from (Contender(model, rule, f"MoS, {rule}", sets) for rule, sets in result["rules"].items())
            elif model != "ablation":
                title = self.runs[model][0]["title"]
                for rule, sets in result["rules"].items():
                    yield Contender(model, rule, title if rule == "mixture" else f"{title}, {rule}", sets)

    def with_controls(self) -> Iterator[Contender]:
        """The same, with each rule followed by the shift control that gives up as much dev accuracy."""
        for contender in self.contenders():
            yield contender
            if contender.model == "mos" and (sets := self.mos["controls"].get(contender.rule)):
                yield Contender("control", contender.rule, f"shift control for {contender.rule}", sets)
