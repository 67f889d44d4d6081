"""Names: how one of a column is found, how they are shown, and those that must differ from each other."""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from pessimix.errors import PessimixError, argument

Label = str | Sequence[str]  # a column, or several yes/no columns
TRAINS_ONE_LABEL = (
    "Only scan, audit, evaluate, compare and repair take several labels a row. To remove a cue from such a model, "
    "use repair, which writes rows for your own trainer"
)


def label_columns(label: Label) -> list[str]:
    if not (columns := [str(label)] if isinstance(label, str | int) else list(map(str, label))):
        raise PessimixError(f"{argument('label')} names no column.")
    return columns


def one_label(label: Label) -> str:
    if len(columns := label_columns(label)) > 1:
        raise PessimixError(f"{argument('label')} names {len(columns)} columns. {TRAINS_ONE_LABEL}.")
    return columns[0]


def distinct_names(names: Iterable[str]) -> list[str]:
    """With a number after each repeat."""
    taken: dict[str, None] = {}
    for name in names:
        unique, number = name, 1
        while unique in taken:
            unique = f"{name} ({(number := number + 1)})"
        taken[unique] = None
    return list(taken)


@lru_cache(maxsize=64)  # it is asked again for each row
def find_column(name: str, column: str, header: tuple[Any, ...]) -> Any:
    """The header's own spelling of a column, or None."""
    found = [cell for cell in header if cell == column] or [c for c in header if column_key(c) == column_key(column)]
    if len(found) > 1:
        raise PessimixError(f'{name} has more than one column "{column}". Rename all but one.')
    return found[0] if found else None


def column_key(cell: Any) -> str:
    text = unicodedata.normalize("NFC", "" if cell is None else str(cell))
    return " ".join(text.replace("\ufeff", "").replace("\u200b", "").split()).casefold()


def listed(names: Iterable[str], most: int = 30) -> str:
    distinct = list(dict.fromkeys(names))
    return ", ".join(shorten(name, 80) for name in distinct[:most]) + ", …" * (len(distinct) > most) or "none"


def shorten(text: str, length: int = 40) -> str:
    """Make a user's text fit on one line of a message, with no control characters."""
    shown = "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text[:length])
    return shown + "…" * (len(text) > length)
