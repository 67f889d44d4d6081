"""What a scan found, as dataclasses and as suspects.json."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import TypeAdapter

from pessimix.config.stored_cue import StoredCue
from pessimix.files import read_json, write_json

FILE_NAME = "suspects.json"
VERSION = 1

Kind = Literal["column", "words", "format", "style", "topic", "part"]


@dataclass(frozen=True)
class Example:
    label: str
    value: str  # of the cue: "with", "without", or a column's value
    segments: list[list[tuple[str, bool]]]  # each text in pieces, and whether the piece is the cue


@dataclass(frozen=True, kw_only=True)
class Suspect:
    """Something that gives a label away. `audit`, `fix`, `repair` and `compare` take it as a cue."""

    name: str
    kind: Kind
    label: str  # the one that it gives away most
    words: list[str]  # that it consists of or is known by, most telling first
    alone: float  # the balanced accuracy of guessing from it alone, on rows not used to find it
    cue: StoredCue
    sentence: str  # what it is, and which label it gives away
    counts: dict[str, dict[str, int]]  # rows, by the cue's value and then by label
    repairable: Literal["yes", "partly", "no"]  # by these rows
    repair: str  # the same as a sentence, with the rows to collect
    examples: list[Example]  # from each side
    other_words: list[str]  # those that the other side of a style, topic or column is known by
    symptoms: list[str]  # the names of lesser suspects that say little once this one is known

    def __repr__(self) -> str:
        return f"<Suspect {self.name!r}: {self.kind}, gives away {self.label!r}, alone {self.alone:.1%}>"


@dataclass(frozen=True)
class SetAside:
    """A column that is no suspect, and why."""

    column: str
    reason: str  # words that can follow its name, such as "only restates the label"


@dataclass(repr=False, kw_only=True)
class Scanned:
    suspects: list[Suspect]  # the most suspect first
    probably_fair: list[Suspect]  # words that seem to mean the label: one entry for each label that has any
    set_aside: list[SetAside]
    notes: list[str]  # what limits this scan, as sentences
    source: str  # the table's file name, or "the table"
    rows: int
    text_columns: list[str]
    label_column: str  # the first of `label_columns`
    labels: list[str]
    label_columns: list[str] = field(default_factory=list)
    several: bool = False  # each label was a task with two classes. Suspects and labels then go by label, worst first

    def __post_init__(self) -> None:
        self.label_columns = self.label_columns or [self.label_column]

    @property
    def chance(self) -> float:
        """What `alone` is for something that says nothing of the label."""
        return 0.5 if self.several else 1 / len(self.labels)

    def to_json(self) -> dict[str, Any]:
        return {"version": VERSION, **TypeAdapter(Scanned).dump_python(self, mode="json")}

    def save(self, folder: Path) -> None:
        write_json(folder / FILE_NAME, self.to_json())

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**vars(TypeAdapter(Scanned).validate_python(read_json(folder / FILE_NAME))))
