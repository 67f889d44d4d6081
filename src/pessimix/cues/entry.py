"""One cue as it is written. A saved model has these too, and must open on a host that has no pydantic."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

from pessimix.cues.texts import Texts

TEXT_COLUMNS = ("text_a", "text_b")  # what a saved cue calls a row's texts
QUOTE = 'Put quotes round any word that starts with a sign or has a colon, as in ["#tag", "re:"]'
FLAGS = dict.fromkeys(("true", "t", "yes", "y", "on", "1"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "off", "0"), False
)


@dataclass(frozen=True)
class Entry:
    """Any value may be text, as all of a cues file's are. A wrong one raises ValueError."""

    fields: Mapping[str, Any]
    columns: Sequence[str]  # the names of a row's texts
    texts: Texts  # which settle what the entry leaves open, such as how long a long text is

    @property
    def pairs(self) -> bool:
        return len(self.columns) == 2

    def phrases(self, key: str) -> list[str]:
        given = self.fields.get(key, [])
        if isinstance(given, str) and "," in given.strip(","):
            raise ValueError(f"{key}: put the words in brackets, as in [{given}]")
        listed = list(given) if hasattr(given, "__iter__") and not isinstance(given, str | Mapping) else [given]
        if not all(isinstance(phrase, str | int | float) and not isinstance(phrase, bool) for phrase in listed):
            raise ValueError(f"{key}: expected a list of words. {QUOTE}")
        phrases = [str(phrase).strip() for phrase in listed]
        if not all(phrases):
            raise ValueError(f"{key}: each word needs at least 1 character. {QUOTE}")
        return sorted(phrases) if isinstance(given, set | frozenset) else phrases

    def text(self, key: str) -> str:
        if not isinstance(given := self.fields.get(key, ""), str | int | PathLike):
            raise ValueError(f"{key}: expected one name")
        return str(given).strip()

    def flag(self, key: str, default: bool = False) -> bool:
        if (flag := FLAGS.get(str(self.fields.get(key, default)).lower())) is None:
            raise ValueError(f"{key}: expected true or false")
        return flag

    def number(self, key: str) -> float | None:
        if key not in self.fields:
            return None
        try:
            number = float(self.fields[key])
        except (TypeError, ValueError):
            number = math.nan
        if not math.isfinite(number):
            raise ValueError(f"{key}: expected a number")
        return int(number) if number.is_integer() else number

    def segment(self) -> int | None:
        """Which text of a row `in` names, or None for either of a pair."""
        if not (name := str(self.fields.get("in", "")).strip()):
            return None if self.pairs else 0
        keys = [column.strip().casefold() for column in self.columns]
        if name.casefold() not in keys:
            raise ValueError(f'in names "{name}", but the text columns are {", ".join(self.columns)}')
        return keys.index(name.casefold())


def inside(segment: int | None, columns: Sequence[str]) -> dict[str, str]:
    """The `in` that `Entry.segment` reads."""
    return {"in": columns[segment]} if segment is not None and len(columns) == 2 else {}
