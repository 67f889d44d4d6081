"""Finding the header of a table laid out in rows, as CSV and workbooks are, and the rows of data below it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from pessimix.data.rows import MissingColumn, Request, Row, column_key, is_blank, option
from pessimix.errors import PessimixError, warn

HEADER_SEARCH_ROWS = 50
HEADER_SEARCH_CHARACTERS = 1_000_000
ROWS_SHOWN = 5
_UNNAMED = re.compile(r"(unnamed: \d+)?")  # pandas gives a column without a name this one
_COLUMN_NUMBER = re.compile(r"\d{1,3}")
_LIKE_DATA = re.compile(r"-?\d.*|.*[.!?]|(\S+ ){3}.*")  # a number, a date or a sentence


def header_candidates(request: Request, rows: Iterable[Row]) -> Iterator[Row]:
    wanted, searched = request.options.header_row, 0
    for number, cells in rows:
        if wanted in (None, number) and not is_blank(cells):
            yield number, cells
            searched += len(cells) + sum(len(cell) for cell in cells if isinstance(cell, str))
        if number >= (wanted or HEADER_SEARCH_ROWS) or searched > HEADER_SEARCH_CHARACTERS:
            return


def best_header(request: Request, candidates: Sequence[Row]) -> int:
    """The index of the highest row that names most of the requested columns."""
    matches = [request.count_matches(cells) for _, cells in candidates]
    wide = [sum(bool(column_key(cell)) for cell in cells) > 1 for _, cells in candidates]
    best = [index for index, count in enumerate(matches) if count == max(matches)]
    if max(matches) < len(request.columns):
        # The choice only words the error, so take the first row that is shaped like the table.
        widths = Counter(len(candidates[index][1]) for index in range(len(wide)) if wide[index])
        return max(best, key=lambda index: wide[index] * widths[len(candidates[index][1])])
    first = min(best, key=lambda index: candidates[index][0])
    if not wide[first] and (rivals := [candidates[index][0] for index in best if wide[index]]):
        raise PessimixError(
            f"{request.name}: row {candidates[first][0]} and row {min(rivals)} could each be the header. "
            f"Name the right one with {option('header_row')}."
        )
    return first


def numbered_header(width: int, number: int = 0) -> Row:
    """Stands above the first row of data in a file that has no header."""
    return number, [str(number) for number in range(1, width + 1)]


def column_positions(request: Request, header: Row) -> list[int]:
    """Where each requested column stands. Where the header may be a row of data, the refusal says so."""
    number, names = header
    if request.options.no_header or request.options.header_row:
        return request.positions(names)
    keys = [key for key in map(column_key, names) if key]
    by_number = all(_COLUMN_NUMBER.fullmatch(column) for column in request.columns)
    advice = f"If the file has no header, set {option('no_header')}, which numbers the columns from 1."
    try:
        positions = request.positions(names)
    except MissingColumn as error:
        if by_number or (not request.count_matches(names) and any(map(_LIKE_DATA.fullmatch, keys))):
            raise MissingColumn(request.name, error.column, names, advice) from None
        raise
    # Asked for column 3, the search takes any row whose label is 3 for the header.
    if by_number and not all(map(str.isdigit, keys)):
        raise PessimixError(
            f"{request.name}: row {number} could be the header or a row of data. {advice} Otherwise name the "
            f"header's row with {option('header_row')}."
        )
    return positions


@dataclass
class _RowsNoted:
    count: int = 0
    first: list[int] = field(default_factory=list)

    def add(self, numbers: Sequence[int]) -> None:
        self.count += len(numbers)
        self.first += numbers[: ROWS_SHOWN - len(self.first)]

    def __str__(self) -> str:
        more = f" and {self.count - ROWS_SHOWN:,} more" if self.count > ROWS_SHOWN else ""
        return f"row{'s' * (self.count > 1)} {', '.join(map(str, self.first))}{more}"


def rows_below(request: Request, header: Row, rows: Iterable[Row]) -> Iterator[Row]:
    """The rows that hold data: neither titles, nor blank, nor the header again.

    In a table of one column, a blank row is how an empty cell is saved. It comes with no cells, so that the rows
    after it keep their places. `rows` may leave out blank rows, as long as it numbers them.
    """
    header_number, names = header
    named = [index for index, name in enumerate(names) if not _UNNAMED.fullmatch(column_key(name))] + request.positions(
        names
    )
    has_one_column, width = len(set(named)) == 1, max(named) + 1
    blank, spilled, previous = _RowsNoted(), _RowsNoted(), header_number
    for number, cells in rows:
        is_empty = is_blank(cells)
        if number <= header_number:
            if number < header_number and not is_empty and request.options.header_row is None:
                warn(f"{request.name}: skipped row {number}, above the header in row {header_number}.")
            continue
        if is_empty and not (has_one_column and _is_written_empty(cells)):
            continue
        if number > previous + 1:
            blank.add(range(previous + 1, number))
            if has_one_column:
                yield from ((gap, ()) for gap in range(previous + 1, number))
        previous = number
        if len(names) > 1 and cells == names and not request.options.no_header:
            warn(f"{request.name}: skipped row {number}, which repeats the header.")
            continue
        yield number, () if is_empty else cells
        if len(cells) > width and not is_blank(cells[width:]):
            spilled.add([number])
    if blank.count:
        done = f"read the blank {blank} as empty text" if has_one_column else f"skipped the blank {blank}"
        warn(f"{request.name}: {done}.")
    if spilled.count:
        warn(
            f"{request.name}, {spilled}: text in a column with no name was not read. If it spilled over from "
            "the column before, join it up again."
        )


def _is_written_empty(cells: Sequence[Any]) -> bool:
    """CSV writers mark an empty cell that is alone in its row as "", so it counts even at the end of the file."""
    return len(cells) == 1 and cells[0] == ""
