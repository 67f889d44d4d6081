"""All that the report knows of one task."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd
from pydantic import TypeAdapter

from pessimix.cues.kinds import Cue
from pessimix.data.dataset import Check, Dataset, SetInfo
from pessimix.evaluation.against_plain import AgainstPlain
from pessimix.evaluation.gates import Gate
from pessimix.scanning.suspects import Scanned
from pessimix.shortcuts.findings import Findings

IN_DISTRIBUTION = "In distribution"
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
    record: dict[str, Any]  # what `pessimix.fix` recorded in it
    card_cues: list[str]  # the others come from the diagnosis
    audits: dict[str, Findings]
    failure: str | None = None  # why it may not be used, if it collapsed or turned round on any seed

    @property
    def names(self) -> list[str]:
        return [cue["name"] for cue in self.record["cues"]]


@dataclass(frozen=True)
class TaskResults:
    name: str
    description: str
    exported: str  # the chosen model's folder
    iid: Dataset
    ood: Dataset
    sweeps: dict[str, dict[float, dict[str, Any]]]  # "experts" or "alpha" -> value -> the run's record
    runs: dict[str, list[dict[str, Any]]]  # model -> each seed's record
    evaluation: dict[str, Any]
    audits: dict[str, Findings]
    checksums: Mapping[str, str]  # of each set's own table
    audited_method: str = "mos"
    registered_name: str | None = None
    diagnosis: Diagnosis | None = None
    fix: Fix | None = None
    scan: Scanned | None = None  # of the training rows
    gates: Sequence[Gate] = ()
    changed: pd.DataFrame | None = None  # where the recommended model and the plain one differ
    cues: Mapping[str, Cue] = field(default_factory=dict)  # to mark in them

    @cached_property
    def against_plain(self) -> dict[str, AgainstPlain]:
        """For the recommended model, the exported one, and any fixed one."""
        return TypeAdapter(dict[str, AgainstPlain]).validate_python(self.evaluation["against_plain"])

    @property
    def recommended(self) -> AgainstPlain:
        return self.against_plain["recommended"]

    @property
    def chosen(self) -> AgainstPlain:
        """The model in the folder `exported`. Nothing else is called chosen."""
        return self.against_plain["exported"]

    @property
    def card(self) -> str:
        return f"data/tasks/{self.name}.yaml"

    @property
    def served(self) -> str:
        return f"models:/{self.registered_name or self.name}@recommended"

    def plain_name(self, choice: tuple[str, str]) -> str:
        model, rule = choice
        names = {"erm": "the plain model", "fixed": "the fixed model", "mos": "the mixture of experts (MoS)"}
        name = names.get(model) or f"the model that was trained by {self.runs[model][0]['title']}"
        return name if rule == "mixture" else f"{name}, set to {RULE_MEANINGS[rule]} (the rule {rule})"

    @property
    def scored_sets(self) -> dict[str, str]:
        """Name -> title of the sets that figures are reported on."""
        return {"test": IN_DISTRIBUTION, **{name: info.title for name, info in self.ood.sets.items()}}

    @property
    def mos_params(self) -> dict[str, Any]:
        """At the sweep's best K and α."""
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
