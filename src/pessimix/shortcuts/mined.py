"""What mining hands to scoring. Reading it needs neither the model nor its tokenizer."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pessimix.files import read_json, write_json

FILE_NAME = "mined.json"


@dataclass(frozen=True)
class Mined:
    labels: list[str]
    rule: str
    # Each has texts, gold, label, trigger (None if none was found), completeness_error, steps,
    # and words as [segment, start, end, attribution, whether it is in the trigger].
    examples: list[dict[str, Any]]
    interventions: list[dict[str, Any]]  # each has trigger, label and result
    features: list[dict[str, Any]]  # each has a Feature's fields as definition, and the gold label it favours
    settings: dict[str, Any]

    def write(self, folder: Path) -> None:
        write_json(folder / FILE_NAME, asdict(self))

    @classmethod
    def read(cls, folder: Path) -> Mined:
        return cls(**read_json(folder / FILE_NAME))
