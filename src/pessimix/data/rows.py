"""What the readers of all formats share: their options, and how columns are found."""

import codecs
import gzip
import io
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, cast

from pessimix.errors import PessimixError, warn

HEADER_SEARCH_ROWS = 50
COLUMNS_SHOWN = 30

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
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding)
        except LookupError:
            raise PessimixError(
                f'{option("encoding")} is a name such as utf-8, cp1252 or utf-16, not "{self.encoding}".'
            ) from None


class MissingColumn(PessimixError):
    """The caller adds a last sentence that names its own way to choose the column."""

    def __init__(self, name: str, column: str, header: Sequence[Any]) -> None:
        found = [shorten(str(cell).strip()) for cell in header if column_key(cell)]
        more = f" and {len(found) - COLUMNS_SHOWN} more" if len(found) > COLUMNS_SHOWN else ""
        listed = ", ".join(found[:COLUMNS_SHOWN]) + more
        super().__init__(f'{name} has no column "{column}". Its columns are {listed}.')
        self.column = column


@dataclass(frozen=True)
class Request:
    """Which columns to read from where, and what messages call that place."""

    source: str
    name: str
    columns: Sequence[str]
    options: ReadOptions

    def open_bytes(self) -> IO[bytes]:
        path = Path(self.source)
        return cast(IO[bytes], gzip.open(path)) if path.suffix.lower() == ".gz" else path.open("rb")

    def open_text(self) -> IO[str]:
        encoding = codecs.lookup(self.options.encoding).name
        return io.TextIOWrapper(self.open_bytes(), "utf-8-sig" if encoding == "utf-8" else encoding, newline="")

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

    def best_header(self, candidates: Sequence[Row]) -> int:
        """The index of the highest row that names most of the requested columns."""
        matches = [self.count_matches(cells) for _, cells in candidates]
        wide = [sum(bool(column_key(cell)) for cell in cells) > 1 for _, cells in candidates]
        best = [index for index, count in enumerate(matches) if count == max(matches)]
        if max(matches) < len(self.columns):
            # The choice only words the error, so take the first row that is shaped like the table.
            widths = Counter(len(candidates[index][1]) for index in range(len(wide)) if wide[index])
            return max(best, key=lambda index: wide[index] * widths[len(candidates[index][1])])
        first = min(best, key=lambda index: candidates[index][0])
        if not wide[first] and (rivals := [candidates[index][0] for index in best if wide[index]]):
            raise PessimixError(
                f"{self.name}: row {candidates[first][0]} and row {min(rivals)} could each be the header. "
                f"Name the right one with {option('header_row')}."
            )
        return first

    def header_candidates(self, rows: Iterable[Row]) -> Iterator[Row]:
        wanted = self.options.header_row
        for number, cells in rows:
            if wanted in (None, number) and not is_blank(cells):
                yield number, cells
            if number >= (wanted or HEADER_SEARCH_ROWS):
                return

    def no_header(self) -> PessimixError:
        if wanted := self.options.header_row:
            return PessimixError(f"{self.name} has nothing in row {wanted}. Check {option('header_row')}.")
        return PessimixError(f"{self.name} is empty. Expected the columns {', '.join(self.columns)}.")

    def rows_below(self, header: Row, rows: Iterable[Row]) -> Iterator[Row]:
        """The rows that hold data: neither titles, nor blank, nor the header again."""
        header_number, names = header
        for number, cells in rows:
            if number == header_number or is_blank(cells):
                continue
            if number < header_number:
                if self.options.header_row is None:
                    warn(f"{self.name}: skipped row {number}, above the header in row {header_number}.")
            elif len(names) > 1 and cells == names:
                warn(f"{self.name}: skipped row {number}, which repeats the header.")
            else:
                yield number, cells


def column_key(cell: Any) -> str:
    text = unicodedata.normalize("NFC", "" if cell is None else str(cell))
    return " ".join(text.replace("\ufeff", "").replace("\u200b", "").split()).casefold()


def is_blank(cells: Sequence[Any]) -> bool:
    return all(cell is None or (isinstance(cell, str) and not cell.strip()) for cell in cells)


def shorten(text: str, length: int = 40) -> str:
    """Make a user's text fit on one line of a message, with no control characters."""
    shown = "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text[:length])
    return shown + "…" * (len(text) > length)
