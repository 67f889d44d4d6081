"""What an audit found, as dataclasses and as the JSON files that docs/formats.md describes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import TypeAdapter

from pessimix.config.stored_cue import StoredCue
from pessimix.cues.texts import Texts
from pessimix.data.several_labels import classes_of
from pessimix.files import read_json, write_json
from pessimix.shortcuts.sides import rows_with
from pessimix.shortcuts.summary import Summary
from pessimix.terminal import printable

VERDICTS = ("shortcut", "relied on", "no evidence", "undecided")
KINDS = ("suspects", "patterns", "features", "cues")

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
    # How much more often it also gives the label to the rows that have it, for a cue that no probe can reach.
    recall_gap: float | None = None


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
class Probe:
    """What the cue adds to the label's probability when rows are edited."""

    rows: int
    change: float  # against the unedited row
    effect: float  # against the same edit with control words
    interval: list[float]  # of the effect
    p_value: float


@dataclass(frozen=True)
class Refusals:
    """How often the model gives no answer: with the cue, and without it."""

    rows: int
    rate: float
    control_rate: float
    edited: bool  # on rows that it was inserted into, against a control word. Otherwise on the rows that hold it
    p_value: float


@dataclass(frozen=True)
class Score:
    """A balanced accuracy: the mean over the classes of the share of their rows that the model gets right."""

    score: float | None  # None if these rows cannot show it
    interval: list[float]  # which allows for any answer in the cells that have no rows


@dataclass(frozen=True)
class Cell:
    """The rows that have one value of a cue, and one gold label."""

    value: str  # words that can follow "rows"
    label: str
    rows: int
    recall: float | None


@dataclass(frozen=True)
class Stakes:
    """The model's score on the in-distribution rows, and what it would be if a cue's link with the label changed."""

    as_is: Score
    unlinked: Score
    reversed: Score | None  # None if these rows show no link
    worst: Cell | None
    scarce: list[Cell]  # those that would become commoner and have few rows, the most needed first
    meaning: str = ""


@dataclass(frozen=True)
class Presence:
    """A cue's rows in one set: how each rule fares on its counter-examples, and where they are routed."""

    rows: int
    counter_examples: int
    counter_example_accuracy: dict[str, float | None]
    router_weights: list[float] | None
    unanswered: int = 0


@dataclass(frozen=True)
class Excerpt:
    corpus: str | None  # the set's name, or None for a row that the candidate was found in
    gold: str
    predicted: str
    segments: list[list[Piece]]
    value: str | None = None  # for a row that shows how the cue sorts them: words for all the rows of its value


@dataclass(kw_only=True, repr=False)
class Finding:
    """A cue, the label that it may pull towards, and the evidence."""

    cue: StoredCue
    name: str | None = None  # of a cue that the user named
    part_of: str | None = None  # the name of the list that this is one word of
    suspect: str | None = None  # the scan's name for it
    kind: str | None = None  # and the scan's kind
    values: list[str] = field(default_factory=list)  # of a cue that has many: those that were set against the rest
    label: str
    away: bool = False  # with several labels: it pulls towards not having this one
    description: str
    meaning: str = ""
    verdict: str = "undecided"
    relied_on: bool = False
    shortcut: bool | None = None
    cleared: bool = False
    evidence: list[str] = field(default_factory=list)  # the tests that show reliance
    too_weak: bool = False  # a mined word passed a test, but barely moves the model
    unprobed: bool = False  # for want of requests, so it is not cleared. Of a list: any of its words
    provokes: bool = False  # it clearly makes the model give no answer
    symptom_of: str | None = None  # the title of the finding that it is folded under
    by_words_alone: bool = False  # a list's verdict holds for some of its words, and not for the whole
    relied_on_q: float | None = None
    shortcut_q: float | None = None
    labels_tried: int = 1
    rows_needed: int | None = None  # with the cue, if too few are counter-examples
    proposed_by: list[str] = field(default_factory=list)
    found_in: int = 0
    twins: list[str] = field(default_factory=list)
    stakes: Stakes | None = None  # of what is named, suspected or relied on
    reliance: Reliance | None = None
    spuriousness: Spuriousness | None = None
    probes: dict[str, Probe] = field(default_factory=dict)
    refusals: Refusals | None = None
    iid: Presence
    ood: Presence | None = None
    # The scores of Haraguchi et al.
    generality: float | None = None
    iid_accuracy: float | None = None
    delta: float | None = None
    support: int = 0
    poster_shortcut: bool | None = None
    words: list[Finding] = field(default_factory=list)  # of a list
    examples: list[Excerpt] = field(default_factory=list)

    def __repr__(self) -> str:
        return printable(f"<{self.description} → {self.answer}: {self.verdict}>")

    @property
    def answer(self) -> str:
        """What it may pull the model to say."""
        return classes_of(self.label)[not self.away]

    @property
    def rows(self) -> int:
        """That hold the cue, in both sets."""
        return self.iid.rows + (self.ood.rows if self.ood else 0)

    @property
    def title(self) -> str:
        return self.name or self.suspect or self.cue.short_name()

    @property
    def is_whole(self) -> bool:
        """Whether the user or the scan gave it, to be tested as one thing."""
        return bool(self.name or self.suspect)

    def held_in(self, texts: Texts) -> np.ndarray:
        return rows_with(self.cue, self.values, texts)

    @property
    def harm(self) -> float:
        """What the score would lose without the link. Where rows cannot show it, a guess from how hard it pulls."""
        if not (stakes := self.stakes):
            return 0
        (low, high), score = stakes.unlinked.interval, stakes.unlinked.score
        return (stakes.as_is.score or 0) - (high - (high - low) * self.strongest_effect if score is None else score)

    @property
    def strongest_effect(self) -> float:
        return max([self.reliance.pull if self.reliance else 0, *(probe.effect for probe in self.probes.values())])

    def to_json(self) -> dict[str, Any]:
        """Without the examples, which have a file of their own because they quote the data."""
        entry = _FINDING.dump_python(self, mode="json", exclude={"examples", "words"})
        if not self.name:
            entry = {key: value for key, value in entry.items() if key not in ("name", "part_of", "by_words_alone")}
        words = {"words": [word.to_json() for word in self.words]} if self.words else {}
        return entry.pop("cue") | entry | words

    @staticmethod
    def from_json(entry: dict[str, Any], examples: list[Any], of_words: Sequence[list[Any]] = ()) -> Finding:
        pairs: Iterable[tuple[Any, Any]] = zip_longest(entry.get("words", ()), of_words)
        words = [{**word, "cue": word, "examples": shown or []} for word, shown in pairs]
        return _FINDING.validate_python(entry | {"cue": entry, "words": words, "examples": examples})


@dataclass(repr=False)
class Findings:
    """Mined candidates are ranked by verdict, and then by what is at stake. Words and phrases are `patterns`."""

    patterns: list[Finding]
    features: list[Finding]
    cues: list[Finding]  # the named ones, in the user's order
    summary: Summary
    suspects: list[Finding] = field(default_factory=list)  # the scan's
    replies: dict[str, int] = field(default_factory=dict)  # the commonest that were no label, with their rows

    @property
    def all(self) -> list[Finding]:
        return [finding for kind in KINDS for finding in getattr(self, kind)]

    @property
    def shortcuts(self) -> list[Finding]:
        """Of a list that is convicted only through some of its words, those words."""
        parts = (found.words if found.by_words_alone else [found] for found in self.with_verdict("shortcut"))
        return [finding for some in parts for finding in some if finding.shortcut]

    @property
    def tested_for_shortcuts(self) -> bool:
        """Whether any candidate had the rows for both tests."""
        return any(finding.shortcut_q is not None for finding in self.all)

    @property
    def provoking(self) -> list[Finding]:
        """The cues that make the model give no answer, the worst first."""
        some = (found for found in self.all if found.provokes)
        return sorted(
            some, key=lambda found: found.refusals.control_rate - found.refusals.rate if found.refusals else 0
        )

    def with_verdict(self, verdict: str) -> list[Finding]:
        """Without the symptoms, and with the most at stake first."""
        some = (found for found in self.all if found.verdict == verdict and not found.symptom_of)
        return sorted(some, key=lambda found: -found.harm)

    def symptoms_of(self, cause: Finding) -> list[Finding]:
        """With several labels, a cause has a finding for each, and each of those its own symptoms."""
        folded = (finding for finding in self.all if finding.symptom_of == cause.title)
        return [finding for finding in folded if not self.summary.labels or finding.label == cause.label]

    def write(self, folder: str | Path) -> None:
        examples = {}
        for kind in KINDS:
            write_json(Path(folder, f"{kind}.json"), [finding.to_json() for finding in getattr(self, kind)])
            examples[kind] = [_EXCERPTS.dump_python(finding.examples) for finding in getattr(self, kind)]
        examples["words"] = [[_EXCERPTS.dump_python(word.examples) for word in cue.words] for cue in self.cues]
        write_json(Path(folder, "examples.json"), examples)
        if self.replies:
            write_json(Path(folder, "replies.json"), self.replies)
        write_json(Path(folder, "summary.json"), _SUMMARY.dump_python(self.summary))

    @classmethod
    def read(cls, folder: Path) -> Self:
        examples = read_json(folder / "examples.json")
        of_words, found = {"cues": [examples.pop("words")]} if "words" in examples else {}, dict[str, Any]()
        for kind, shown in examples.items():
            found[kind] = list(
                map(Finding.from_json, read_json(folder / f"{kind}.json"), shown, *of_words.get(kind, ()))
            )
        if (replies := folder / "replies.json").exists():
            found["replies"] = read_json(replies)
        return cls(**found, summary=_SUMMARY.validate_python(read_json(folder / "summary.json")))


_FINDING, _EXCERPTS, _SUMMARY = TypeAdapter(Finding), TypeAdapter(list[Excerpt]), TypeAdapter(Summary)
