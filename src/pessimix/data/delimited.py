"""Reading CSV and TSV, so that no row is swallowed, split or shifted silently."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from pessimix import limits
from pessimix.data.headers import best_header, column_positions, header_candidates, numbered_header, rows_below
from pessimix.data.lines import BadLine, read_lines
from pessimix.data.rows import Request, Row, UnreadableRow, is_blank, option, require_width
from pessimix.data.unpacking import format_suffix
from pessimix.errors import PessimixError

DELIMITERS = ",;\t|"
# In a file with no header, a delimiter fits when it splits this share of the first rows alike.
MIN_SHARE_ALIKE = 0.8

_CELL = r'(?:"(?:[^"]++|"")*+"|[^"\t\r\n]*+)'
_SPREADSHEET_TSV_ROW = re.compile(rf"{_CELL}(?:\t{_CELL})*+[\r\n]*")


def read_delimited(request: Request) -> Iterator[Row]:
    csv.field_size_limit(limits.MAX_ROW_CHARACTERS)
    delimiter, header = _find_header(request)
    names = header[1]
    pick = request.picker(names, column_positions(request, header))
    quoting = request.options.quoting or (_tsv_quoting(request, header) if delimiter == "\t" else "double")
    first = (
        next(_parse(request, delimiter=delimiter, quoting=csv.QUOTE_NONE))[1] if request.options.no_header else names
    )
    rows = _parse(
        request,
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoting == "double" else csv.QUOTE_NONE,
        # In a file typed as `a, "b, c"`, the quote opens a cell although a space comes first.
        skipinitialspace=len(first) > 1 and all(cell.startswith(" ") for cell in first[1:]),
        strict=True,
    )
    named = max(i for i, name in enumerate(names) if name.strip()) + 1
    width = None
    for number, cells in rows_below(request, header, rows):
        if not cells:
            yield number, pick(())
            continue
        # Every row may end in spare delimiters, but one row that differs from the rest has slipped.
        if width is None:
            width = len(cells) if len(cells) >= named and is_blank(cells[len(names) :]) else len(names)
        if len(cells) != width:
            raise PessimixError(
                f"{request.name}, row {number}: expected {width} cells separated by {delimiter!r}, found "
                f"{len(cells)}. Mend the row, or put double quotes round a text that holds {delimiter!r} or "
                f"a line break. To read the file another way, set {option('quoting')} or {option('delimiter')}."
            )
        yield number, pick(cells)


def _parse(request: Request, **dialect: Any) -> Iterator[Row]:
    return ((number, cells) for number, cells, _ in _parse_with_lines(request, **dialect))


def _parse_with_lines(request: Request, **dialect: Any) -> Iterator[tuple[int, list[str], list[str]]]:
    """Each row's number, its cells, and the lines that it was written on."""
    number, length = 0, 0
    written: list[str] = []

    def lines() -> Iterator[str]:
        nonlocal length
        previous = ""
        for line in read_lines(request.path, request.options.encoding):
            # Python's csv module ends each row in \r\r\n on Windows, unless it is told not to.
            if written or line != "\r\n" or not previous.endswith("\r"):
                written.append(line)
                if (length := length + len(line)) > limits.MAX_ROW_CHARACTERS:
                    raise csv.Error
                yield line
            previous = line

    try:
        for number, cells in enumerate(csv.reader(lines(), **dialect), start=1):
            if len(cells) > limits.MAX_COLUMNS:
                require_width(f"{request.name}, row {number},", len(cells))
            yield number, cells, written
            written, length = [], 0
    except BadLine as error:
        raise UnreadableRow(f"{request.name}, row {number + 1}: {error}") from None
    except csv.Error:
        if length > limits.MAX_ROW_CHARACTERS:
            problem = f"it is past the limit of {limits.MAX_ROW_CHARACTERS:,} characters, or a quote is open"
        else:
            problem = "a cell opens with a double quote but does not end with one"
        raise PessimixError(
            f"{request.name}, row {number + 1}: {problem}. Mend the row or, if quotes in this file are "
            f"plain text, set {option('quoting')} to none."
        ) from None


def _find_header(request: Request) -> tuple[str, Row]:
    """Find the delimiter and the row that together give most of the requested columns."""
    usual = "," if format_suffix(request.source) == ".csv" else "\t"
    quoting = csv.QUOTE_NONE if request.options.quoting == "none" else csv.QUOTE_MINIMAL
    candidates: list[tuple[str, Row]] = []
    spacing = {"skipinitialspace": request.options.no_header}  # `a, "b, c"` has two cells
    errors: list[PessimixError] = []
    for delimiter in request.options.delimiter or dict.fromkeys(usual + DELIMITERS):
        try:
            for row in header_candidates(request, _parse(request, delimiter=delimiter, quoting=quoting, **spacing)):
                candidates.append((delimiter, row))
        except PessimixError as error:  # a broken row is reported when it is read with the right delimiter
            errors.append(error)
    unreadable = next((error for error in errors if isinstance(error, UnreadableRow)), None)
    if not candidates:
        raise errors[0] if errors else request.nothing_found()
    if request.options.no_header:
        delimiter, header = _find_columns(request, candidates, usual)
    else:
        delimiter, header = candidates[best_header(request, [row for _, row in candidates])]
    if unreadable and request.count_matches(header[1]) < len(request.columns):
        raise unreadable
    return delimiter, header


def _find_columns(request: Request, first_rows: list[tuple[str, Row]], usual: str) -> tuple[str, Row]:
    """With no names to look for, the delimiter is the one that splits the first rows alike."""
    # Excel names the delimiter in a first line such as sep=;
    number, cells = first_rows[0][1]
    named = re.fullmatch(r"sep=(.)", first_rows[0][0].join(cells))
    counts: dict[str, Counter[int]] = {}
    for delimiter, (row, cells) in first_rows:
        if not named or (row > number and delimiter == named[1]):
            counts.setdefault(delimiter, Counter())[len(cells)] += 1
    if not counts:
        raise request.nothing_found()
    widths = {delimiter: found.most_common(1)[0][0] for delimiter, found in counts.items()}
    fitting = [
        delimiter
        for delimiter, width in widths.items()
        if width > 1 and counts[delimiter][width] >= MIN_SHARE_ALIKE * counts[delimiter].total()
    ]
    if usual == "\t" and usual in fitting:  # texts often hold the other delimiters, but seldom a tab
        fitting = [usual]
    # Column 1 alone may be the whole line, whose commas belong to the text.
    may_be_whole_line = list(request.columns) == ["1"] and not (request.options.delimiter or named)
    if len(fitting) > 1 or (may_be_whole_line and fitting not in ([], [usual])):
        raise PessimixError(
            f"{request.name} has no header to show whether {' or '.join(map(repr, fitting))} separates its columns. "
            f"Name the delimiter with {option('delimiter')}, or tab if each line is one text."
        )
    if not fitting:  # one column, or uneven rows, of which the first is then refused
        fitting = list(widths)[:1] if may_be_whole_line else [max(widths, key=widths.__getitem__)]
    return fitting[0], numbered_header(widths[fitting[0]], number if named else 0)


def _tsv_quoting(request: Request, header: Row) -> str:
    """Quotes in a TSV are text, unless every one of them stands where a spreadsheet would put it."""
    first_quoted, certain = None, False
    try:
        for number, cells, lines in _parse_with_lines(request, delimiter="\t", strict=True):
            written = "".join(lines)
            if number >= header[0] and '"' in written:
                if not _SPREADSHEET_TSV_ROW.fullmatch(written):
                    return "none"
                first_quoted = first_quoted or number
                holds_separator = any(line.count("\t") + 1 != len(cells) for line in lines)
                certain |= number == header[0] or holds_separator or any('"' in cell for cell in cells)
    except UnreadableRow:
        raise
    except PessimixError:
        return "none"
    if first_quoted and not certain:
        raise PessimixError(
            f"{request.name}, row {first_quoted}: a cell stands in double quotes, which may or may not belong "
            f"to its text. Set {option('quoting')} to double if a spreadsheet saved the file, or to none to "
            "keep the quotes."
        )
    return "double" if first_quoted else "none"
