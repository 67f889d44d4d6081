"""Reading CSV and TSV, so that no row is swallowed, split or shifted silently."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pessimix.data.rows import Request, Row, is_blank, option
from pessimix.errors import PessimixError
from pessimix.limits import MAX_CELL_CHARACTERS

DELIMITERS = ",;\t|"
# Columns that nobody asked for may hold more than a text may. This bounds what an open quote can swallow.
PARSER_CELL_LIMIT = 100 * MAX_CELL_CHARACTERS

_CELL = r'(?:"(?:[^"]++|"")*+"|[^"\t\r\n]*+)'
_SPREADSHEET_TSV_ROW = re.compile(rf"{_CELL}(?:\t{_CELL})*+[\r\n]*")


def read_delimited(request: Request) -> Iterator[Row]:
    csv.field_size_limit(PARSER_CELL_LIMIT)
    delimiter, header = _find_header(request)
    names = header[1]
    positions = request.positions(names)
    quoting = request.options.quoting or (_tsv_quoting(request, header) if delimiter == "\t" else "double")
    rows = _parse(
        request,
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoting == "double" else csv.QUOTE_NONE,
        # In a file typed as `a, "b, c"`, the quote opens a cell although a space comes first.
        skipinitialspace=len(names) > 1 and all(name.startswith(" ") for name in names[1:]),
        strict=True,
    )
    named = max(i for i, name in enumerate(names) if name.strip()) + 1
    width = None
    for number, cells in request.rows_below(header, rows):
        # Every row may end in spare delimiters, but one row that differs from the rest has slipped.
        if width is None:
            width = len(cells) if len(cells) >= named and is_blank(cells[len(names) :]) else len(names)
        if len(cells) != width:
            raise PessimixError(
                f"{request.name}, row {number}: expected {width} cells separated by {delimiter!r}, found "
                f"{len(cells)}. Mend the row, or put double quotes round a text that holds {delimiter!r} or "
                f"a line break. To read the file another way, set {option('quoting')} or {option('delimiter')}."
            )
        yield number, [cells[position] for position in positions]


def _parse(request: Request, **dialect: Any) -> Iterator[Row]:
    number = 0
    with request.open_text() as file:
        try:
            for number, cells in enumerate(csv.reader(file, **dialect), start=1):
                yield number, cells
        except csv.Error as error:
            if "field limit" in str(error):
                problem = f"a cell is past the limit of {MAX_CELL_CHARACTERS:,} characters, or a quote is open"
            else:
                problem = "a cell opens with a double quote but does not end with one"
            raise PessimixError(
                f"{request.name}, row {number + 1}: {problem}. Mend the row or, if quotes in this file are "
                f"plain text, set {option('quoting')} to none."
            ) from None


def _find_header(request: Request) -> tuple[str, Row]:
    """Find the delimiter and the row that together give most of the requested columns."""
    suffix = Path(request.source.lower().removesuffix(".gz")).suffix
    usual = "," if suffix == ".csv" else "\t"
    quoting = csv.QUOTE_NONE if request.options.quoting == "none" else csv.QUOTE_MINIMAL
    candidates: list[tuple[str, Row]] = []
    for delimiter in request.options.delimiter or dict.fromkeys(usual + DELIMITERS):
        rows = _parse(request, delimiter=delimiter, quoting=quoting)
        with suppress(PessimixError):  # a broken row is reported when it is read with the right delimiter
            candidates.extend((delimiter, row) for row in request.header_candidates(rows))
    if not candidates:
        next(_parse(request, delimiter=usual, quoting=quoting), None)  # raises if the first row is broken
        raise request.no_header()
    best = request.best_header([row for _, row in candidates])
    return candidates[best]


def _tsv_quoting(request: Request, header: Row) -> str:
    """Quotes in a TSV are text, unless every one of them stands where a spreadsheet would put it."""
    first_quoted, certain = None, False
    lines: list[str] = []

    def remember(line: str) -> str:
        lines.append(line)
        return line

    with request.open_text() as file:
        try:
            for number, cells in enumerate(csv.reader(map(remember, file), delimiter="\t", strict=True), 1):
                written = "".join(lines)
                if number >= header[0] and '"' in written:
                    if not _SPREADSHEET_TSV_ROW.fullmatch(written):
                        return "none"
                    first_quoted = first_quoted or number
                    holds_separator = any(line.count("\t") + 1 != len(cells) for line in lines)
                    certain |= number == header[0] or holds_separator or any('"' in cell for cell in cells)
                lines.clear()
        except csv.Error:
            return "none"
    if first_quoted and not certain:
        raise PessimixError(
            f"{request.name}, row {first_quoted}: a cell stands in double quotes, which may or may not belong "
            f"to its text. Set {option('quoting')} to double if a spreadsheet saved the file, or to none to "
            "keep the quotes."
        )
    return "double" if first_quoted else "none"
