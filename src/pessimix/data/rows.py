"""What the readers of all formats share: their options, and how columns are found."""

import io
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain, repeat
from pathlib import Path
from typing import Any

from pessimix import limits
from pessimix.errors import PessimixError
from pessimix.names import distinct_names

COLUMNS_SHOWN = 30
NAME_CHARACTERS_SHOWN = 80  # a dotted path must show whole

RECORD = "pessimix_record"  # the column that holds each whole row, where that was asked for

# A row's number as the user sees it, and its cells.
Row = tuple[int, Sequence[Any]]


def option(name: str) -> str:
    """How a message names a read option, for users of the command line and of task cards alike."""
    return f"--{name.replace('_', '-')} ({name} in a task card)"


@dataclass(frozen=True)
class ReadOptions:
    """Settles what a file leaves ambiguous. None means that it is worked out from the file."""

    encoding: str = "utf-8"
    delimiter: str | None = None  # one character, or "tab"
    quoting: str | None = None  # "double" or "none"
    header_row: int | None = None  # counted from 1
    sheet: str | None = None
    no_header: bool = False  # the first row is data, and the columns are named 1, 2, 3
    drop_empty: bool = False  # leave out the rows that have an empty text

    def __post_init__(self) -> None:
        if self.delimiter in ("tab", r"\t"):
            object.__setattr__(self, "delimiter", "\t")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise PessimixError(f'{option("delimiter")} is one character or "tab", not {self.delimiter!r}.')
        if self.quoting not in (None, "double", "none"):
            raise PessimixError(f'{option("quoting")} is "double" or "none", not "{self.quoting}".')
        if self.header_row is not None and self.header_row < 1:
            raise PessimixError(f"{option('header_row')} counts from 1, so cannot be {self.header_row}.")
        if self.header_row and self.no_header:
            raise PessimixError(f"{option('no_header')} and {option('header_row')} contradict each other. Keep one.")
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding)
        except LookupError:
            raise PessimixError(
                f'{option("encoding")} is a name such as utf-8, cp1252 or utf-16, not "{self.encoding}".'
            ) from None


class MissingColumn(PessimixError):
    """The caller adds a last sentence that names its own way to choose the column."""

    def __init__(self, name: str, column: str, header: Sequence[Any], advice: str = "") -> None:
        found = [shorten(str(cell).strip(), NAME_CHARACTERS_SHOWN) for cell in header if column_key(cell)]
        more = f" and {len(found) - COLUMNS_SHOWN} more" if len(found) > COLUMNS_SHOWN else ""
        listed = ", ".join(found[:COLUMNS_SHOWN]) + more
        super().__init__(f'{name} has no column "{column}". Its columns are {listed}. {advice}'.rstrip())
        self.column = column


class UnreadableRow(PessimixError):
    """No choice of delimiter or quoting is likely to help."""


@dataclass(frozen=True)
class Request:
    """Which columns to read from where, and what messages call that place."""

    source: str
    name: str
    columns: Sequence[str]
    options: ReadOptions
    # Filled by a reader that turns a column of class numbers into these names.
    class_names: list[list[str]] = field(default_factory=list)
    with_records: bool = False  # each row's cells end with a dict of all its columns, as the format gives them

    @property
    def path(self) -> Path:
        return Path(self.source)

    @staticmethod
    def matches(column: str, header: Sequence[Any]) -> list[int]:
        key = column_key(column)
        return [index for index, cell in enumerate(header) if column_key(cell) == key]

    def count_matches(self, header: Sequence[Any]) -> int:
        return sum(bool(self.matches(column, header)) for column in self.columns)

    def position(self, column: str, header: Sequence[Any]) -> int | None:
        matches = self.matches(column, header)
        if len(matches) > 1:
            matches = [index for index in matches if header[index] == column]
            if len(matches) != 1:
                raise PessimixError(f'{self.name} has more than one column "{column}". Rename all but one.')
        return matches[0] if matches else None

    def positions(self, header: Sequence[Any]) -> list[int]:
        """Where each requested column stands in the header."""
        positions = []
        for column in self.columns:
            if (position := self.position(column, header)) is None:
                raise MissingColumn(self.name, column, header)
            positions.append(position)
        return positions

    def picker(self, header: Sequence[Any], positions: Sequence[int]) -> Callable[[Sequence[Any]], list[Any]]:
        """From all the cells of a row, which may stop short, to those that were asked for."""
        names = ["" if cell is None else str(cell).strip() for cell in header]
        distinct = distinct_names(name or f"column {number}" for number, name in enumerate(names, start=1))

        def pick(cells: Sequence[Any]) -> list[Any]:
            picked = [cells[position] if position < len(cells) else None for position in positions]
            if self.with_records:
                whole = zip(names, distinct, chain(cells, repeat(None)), strict=False)
                picked.append({key: cell for name, key, cell in whole if name or not is_blank([cell])})
            return picked

        return pick

    def nothing_found(self) -> PessimixError:
        if wanted := self.options.header_row:
            return PessimixError(f"{self.name} has nothing in row {wanted}. Check {option('header_row')}.")
        return PessimixError(f"{self.name} is empty. Expected the columns {', '.join(self.columns)}.")


def require_width(place: str, columns: int) -> None:
    if columns > limits.MAX_COLUMNS:
        raise UnreadableRow(
            f"{place} has {columns:,} columns, and the limit is {limits.MAX_COLUMNS:,}. Save only those that you need."
        )


def column_key(cell: Any) -> str:
    text = unicodedata.normalize("NFC", "" if cell is None else str(cell))
    return " ".join(text.replace("\ufeff", "").replace("\u200b", "").split()).casefold()


def is_blank(cells: Sequence[Any]) -> bool:
    return all(cell is None or (isinstance(cell, str) and not cell.strip()) for cell in cells)


def shorten(text: str, length: int = 40) -> str:
    """Make a user's text fit on one line of a message, with no control characters."""
    shown = "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text[:length])
    return shown + "…" * (len(text) > length)
