"""What an audit found, as dataclasses and as the JSON files that docs/audit.md describes."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import PlainSerializer, PlainValidator, TypeAdapter

from pessimix.config.audit import MiningSettings, ScoringSettings
from pessimix.cues.kinds import Cue, cue_from_json
from pessimix.files import read_json, write_json

VERDICTS = ("shortcut", "relied on", "no evidence", "undecided")
KINDS = ("patterns", "features")

StoredCue = Annotated[Cue, PlainValidator(cue_from_json), PlainSerializer(lambda cue: cue.to_json())]
Piece = tuple[str, float, bool]  # some of a text, its attribution from -1 to 1, and whether it is in the cue


@dataclass(frozen=True)
class Reliance:
    """How often the model answers the label on rows that have another: with the cue, and without it."""

    counter_examples: int
    rate: float
    control_rate: float
    pull: float
    interval: list[float]
    p_value: float


@dataclass(frozen=True)
class Spuriousness:
    """How strongly the cue goes with the gold label, in distribution and outside it."""

    iid_odds_ratio: float
    ood_odds_ratio: float
    weakening: float
    interval: list[float]
    borrowed_controls: bool
    p_value: float


@dataclass(frozen=True)
class Intervention:
    """How far the label's probability falls without the cue, and without as many other words."""

    rows: int
    trigger_drop: float
    control_drop: float
    effect: float
    interval: list[float]


@dataclass(frozen=True)
class Presence:
    """A cue's rows in one set: how each rule fares on its counter-examples, and where they are routed."""

    rows: int
    counter_examples: int
    counter_example_accuracy: dict[str, float | None]
    router_weights: list[float] | None


@dataclass(frozen=True)
class Excerpt:
    corpus: str | None  # the set's name, or None for a row that the pattern was found in
    gold: str
    predicted: str
    segments: list[list[Piece]]


@dataclass(kw_only=True, repr=False)
class Finding:
    """A cue, the label that it may pull towards, and the evidence."""

    cue: StoredCue
    label: str
    description: str
    meaning: str = ""
    verdict: str = "undecided"
    relied_on: bool = False
    shortcut: bool | None = None
    relied_on_q: float | None = None
    shortcut_q: float | None = None
    found_in: int = 0
    reliance: Reliance | None = None
    spuriousness: Spuriousness | None = None
    intervention: Intervention | None = None
    iid: Presence
    ood: Presence | None = None
    # The scores of Haraguchi et al.
    generality: float | None = None
    iid_accuracy: float | None = None
    delta: float | None = None
    support: int = 0
    poster_shortcut: bool | None = None
    examples: list[Excerpt] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"<{self.description} → {self.label}: {self.verdict}>"

    @property
    def harm(self) -> float:
        """The fewest errors that the cue is likely to have caused."""
        return max(0, self.reliance.interval[0]) * self.reliance.counter_examples if self.reliance else 0

    def to_json(self) -> dict[str, Any]:
        """Without the examples, which have a file of their own because they quote the data."""
        entry = _FINDING.dump_python(self, mode="json", exclude={"examples"})
        return entry.pop("cue") | entry

    @staticmethod
    def from_json(entry: dict[str, Any], examples: list[Any]) -> Finding:
        return _FINDING.validate_python(entry | {"cue": entry, "examples": examples})


@dataclass(frozen=True)
class SetSummary:
    name: str
    rows: int
    accuracy: dict[str, float]  # under each rule
    router_weights: list[float]
    truncated: int


@dataclass(frozen=True)
class CompletenessError:
    median: float
    largest: float
    over_tolerance: int


@dataclass(frozen=True)
class Summary:
    rule: str
    iid: SetSummary
    ood: SetSummary | None
    examples: int
    examples_without_trigger: int
    completeness_error: CompletenessError
    mining: MiningSettings
    scoring: ScoringSettings


@dataclass(repr=False)
class Findings:
    """Each list is ranked, worst first."""

    patterns: list[Finding]
    features: list[Finding]
    summary: Summary

    @property
    def all(self) -> list[Finding]:
        return [finding for kind in KINDS for finding in getattr(self, kind)]

    @property
    def shortcuts(self) -> list[Finding]:
        return self.with_verdict("shortcut")

    def with_verdict(self, verdict: str) -> list[Finding]:
        return sorted((found for found in self.all if found.verdict == verdict), key=lambda found: -found.harm)

    def write(self, folder: str | Path) -> None:
        examples = {}
        for kind in KINDS:
            write_json(Path(folder, f"{kind}.json"), [finding.to_json() for finding in getattr(self, kind)])
            examples[kind] = [_EXCERPTS.dump_python(finding.examples) for finding in getattr(self, kind)]
        write_json(Path(folder, "examples.json"), examples)
        write_json(Path(folder, "summary.json"), _SUMMARY.dump_python(self.summary))

    @classmethod
    def read(cls, folder: Path) -> Self:
        examples = read_json(folder / "examples.json")
        found = {
            kind: list(map(Finding.from_json, read_json(folder / f"{kind}.json"), examples[kind])) for kind in KINDS
        }
        return cls(**found, summary=_SUMMARY.validate_python(read_json(folder / "summary.json")))


_FINDING, _EXCERPTS, _SUMMARY = TypeAdapter(Finding), TypeAdapter(list[Excerpt]), TypeAdapter(Summary)
