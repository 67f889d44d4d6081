"""What the readers of all formats share: their options, and their refusals."""

import io
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pessimix import limits
from pessimix.errors import PessimixError
from pessimix.names import column_key, listed

HUB_PREFIX = "hub:"
RECORD = "pessimix_record"  # the column that holds each whole row, where that was asked for

# What every reader yields: a row's number as the user sees it, and its cells by column.
Record = tuple[int, dict[str, Any]]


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


@dataclass(frozen=True)
class Request:
    """Which columns to read from where, and what messages call that place."""

    path: Path
    name: str
    columns: list[str]
    options: ReadOptions
    keep: str | None = None  # see `read_chunks`. With None, a reader may leave the other columns out
    class_names: list[list[str]] = field(default_factory=list)  # from a reader that gives names for class numbers

    def count_named(self, header: Iterable[Any]) -> int:
        keys = set(map(column_key, header))
        return sum(column_key(column) in keys for column in self.columns)

    def names_all(self, header: Iterable[Any]) -> bool:
        return self.count_named(header) == len(self.columns)

    def nothing_found(self) -> PessimixError:
        if row := self.options.header_row:
            return PessimixError(f"{self.name} has nothing in row {row}. Check {option('header_row')}.")
        return PessimixError(f"{self.name} is empty. Expected the columns {', '.join(self.columns)}.")


class MissingColumn(PessimixError):
    """The caller adds a last sentence that names its own way to choose the column."""

    def __init__(self, name: str, column: str, header: Iterable[Any], advice: str = "") -> None:
        found = listed(str(cell).strip() for cell in header if column_key(cell))
        super().__init__(f'{name} has no column "{column}". Its columns are {found}. {advice}'.rstrip())
        self.column = column


def require_width(name: str, columns: int) -> None:
    if columns > limits.MAX_COLUMNS:
        raise PessimixError(
            f"{name} has {columns:,} columns, and the limit is {limits.MAX_COLUMNS:,}. Save only those that you need."
        )
