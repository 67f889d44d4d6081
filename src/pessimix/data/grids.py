"""A table laid out in a grid, as CSV files and sheets are: which row is its header, and which rows hold data."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from pessimix.data.rows import MissingColumn, Record, Request, option
from pessimix.errors import PessimixError, warn
from pessimix.names import distinct_names, find_column

Row = tuple[int, Sequence[Any]]

SEARCHED_ROWS, SEARCHED_CHARACTERS = 50, 1_000_000
_UNNAMED = re.compile(r"(Unnamed: \d+)?")  # pandas gives a column without a name this one
_LIKE_DATA = re.compile(r"-?\d.*|.*[.!?]|(\S+ ){3}.*")  # a number, a date or a sentence
_NO_HEADER = f"If the file has no header, set {option('no_header')}, which numbers the columns from 1."


def is_blank(cells: Iterable[Any]) -> bool:
    return all(cell is None or (isinstance(cell, str) and not cell.strip()) for cell in cells)


def first_rows(request: Request, rows: Iterable[Row]) -> Iterator[Row]:
    """Those that may be the header."""
    wanted, searched = request.options.header_row, 0
    for number, cells in rows:
        if wanted in (None, number) and not is_blank(cells):
            yield number, cells
            searched += len(cells) + sum(len(str(cell)) for cell in cells)
        if number >= (wanted or SEARCHED_ROWS) or searched > SEARCHED_CHARACTERS:
            return


def numbered_header(width: int) -> Row:
    return 0, [str(number) for number in range(1, width + 1)]


def find_header(request: Request, candidates: Mapping[str, Sequence[Row]]) -> tuple[str, Row]:
    """Among the first rows by delimiter or by sheet, the highest that names every requested column."""
    name, options = request.name, request.options
    found = [(key, row) for key, rows in candidates.items() for row in rows]
    if not found:
        raise request.nothing_found()

    def merit(row: Row) -> tuple[int, bool, int]:  # a title is one cell
        return request.count_named(row[1]), sum(not is_blank([cell]) for cell in row[1]) > 1, -row[0]

    key, (number, cells) = max(found, key=lambda pair: merit(pair[1]))
    names = tuple("" if cell is None else str(cell).strip() for cell in cells)
    is_guess = not (options.no_header or options.header_row)
    advice = _NO_HEADER if is_guess and any(map(_LIKE_DATA.fullmatch, names)) else ""
    for column in request.columns:
        if find_column(name, column, names) is None:
            raise MissingColumn(name, column, names, advice)
    remedy = f"name the header's row with {option('header_row')}."
    # Asked for column 3, the search takes any row whose label is 3 for the header.
    by_number = all(re.fullmatch(r"\d{1,3}", column) for column in request.columns)
    if is_guess and by_number and not "".join(names).isdigit():
        raise PessimixError(f"{name}: row {number} could be the header or data. {_NO_HEADER} Otherwise {remedy}")
    if above := [row[0] for _, row in found if row[0] < number and request.names_all(row[1])]:
        raise PessimixError(f"{name}: row {above[0]} and row {number} could each be the header, so {remedy}")
    return key, (number, cells)


def grid_records(request: Request, header: Row, rows: Iterable[Row]) -> Iterator[Record]:
    """The rows that hold data: neither titles, nor blank, nor the header again. `rows` may leave out blank ones."""
    names = ["" if cell is None else str(cell).strip() for cell in header[1]]
    keys = distinct_names(name or f"column {number}" for number, name in enumerate(names, start=1))
    named = [i for i, name in enumerate(names) if not _UNNAMED.fullmatch(name) or request.count_named([name])]
    nameless = [key for key, name in zip(keys, names, strict=True) if not name]
    # With one column, a blank row is how an empty cell is saved. At the file's end it counts only if written as "".
    has_one_column, empty, previous = len(named) == 1, dict.fromkeys(keys), header[0]
    counts, first = Counter[str](), dict[str, int]()

    def note(what: str, number: int, count: int = 1) -> None:
        first.setdefault(what, number)
        counts[what] += count

    for number, cells in rows:
        if is_blank(cells) and not (has_one_column and cells == [""]):
            continue
        if number <= header[0]:
            if number < header[0] and not request.options.header_row:
                note("skipped, as it stands above the header", number)
            continue
        if gap := range(previous + 1, number):
            note("blank, so read as an empty text" if has_one_column else "blank, so skipped", gap[0], len(gap))
            yield from ((blank, {keys[named[0]]: None}) for blank in gap) if has_one_column else ()
        previous = number
        if len(names) > 1 and cells == header[1] and not request.options.no_header:
            note("skipped, as it repeats the header", number)
            continue
        if not is_blank(cells[named[-1] + 1 :]):
            note("text in a column with no name is not read. If it spilled over, join it up again", number)
        record = empty | dict(zip(keys, cells, strict=False))
        for key in nameless:
            if is_blank([record[key]]):
                del record[key]
        yield number, record
    for what, count in counts.items():
        warn(f"{request.name}, row {first[what]}{f' and {count - 1:,} more' * (count > 1)}: {what}.")
