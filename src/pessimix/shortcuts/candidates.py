"""What mining hands to judging. Reading it needs neither the model nor its tokenizer."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from pessimix.config.audit import MiningSettings
from pessimix.files import read_json, write_json
from pessimix.shortcuts.findings import Intervention, StoredCue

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


@dataclass
class Candidate:
    cue: StoredCue
    label: str | None = None  # None: the one that the cue goes with in distribution
    sources: list[int] = field(default_factory=list)  # the searched rows that gave it
    intervention: Intervention | None = None


@dataclass(frozen=True)
class Mined:
    candidates: list[Candidate]
    searched: list[SearchedRow]
    rule: str
    settings: MiningSettings

    def write(self, folder: Path) -> None:
        write_json(folder / FILE_NAME, TypeAdapter(Mined).dump_python(self, mode="json"))

    @staticmethod
    def read(folder: Path) -> Mined:
        return TypeAdapter(Mined).validate_python(read_json(folder / FILE_NAME))
