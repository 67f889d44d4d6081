"""What mining hands to judging. Reading it needs neither the model nor its tokenizer."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from pessimix.config.audit import MiningSettings
from pessimix.files import read_json, write_json
from pessimix.shortcuts.findings import StoredCue

FILE_NAME = "mined.json"


@dataclass(frozen=True)
class SearchedRow:
    """A row that attribution searched for a trigger. It tests nothing afterwards."""

    texts: tuple[str, ...]
    gold: str
    label: str
    words: list[tuple[int, int, int, float, bool]]  # segment, start, end, attribution, whether it is in the trigger
    completeness_error: float
    steps: int


@dataclass(frozen=True)
class Effects:
    """What one probe found the cue to add to each label's probability, as means and their standard errors."""

    rows: int
    change: list[float]  # against the unedited row
    change_error: list[float]
    effect: list[float]  # against the same edit with control words
    effect_error: list[float]


@dataclass
class Candidate:
    cue: StoredCue
    proposers: list[str]
    label: str | None = None  # None: judging picks it
    sources: list[int] = field(default_factory=list)  # the searched rows that gave it
    name: str | None = None  # the user's
    part_of: str | None = None  # the name of the list that it is one word of
    probes: dict[str, Effects] = field(default_factory=dict)


@dataclass(frozen=True)
class Mined:
    candidates: list[Candidate]
    searched: list[SearchedRow]
    rule: str
    tests: list[str]  # what this kind of predictor allowed
    settings: MiningSettings

    def write(self, folder: Path) -> None:
        write_json(folder / FILE_NAME, TypeAdapter(Mined).dump_python(self, mode="json"))

    @staticmethod
    def read(folder: Path) -> Mined:
        return TypeAdapter(Mined).validate_python(read_json(folder / FILE_NAME))
