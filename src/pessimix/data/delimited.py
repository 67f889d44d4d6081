"""Reading CSV and TSV, so that no row is swallowed, split or shifted silently.

The parser is the standard library's, in its strict mode. Those of pandas and Arrow let a quote that was left open run
on to the next one, and pandas fills up a row that is too short.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from statistics import mode
from typing import Any

from pessimix import limits
from pessimix.data.grids import Row, find_header, first_rows, grid_records, is_blank, numbered_header
from pessimix.data.rows import Record, Request, option, require_width
from pessimix.data.unpacking import PastLimit, format_suffix, read_lines
from pessimix.errors import PessimixError

DELIMITERS = ",;\t|"
QUOTING: dict[str, Any] = {"double": csv.QUOTE_MINIMAL, "none": csv.QUOTE_NONE}
MIN_SHARE_ALIKE = 0.8  # with no header, a delimiter fits when it splits this share of the first rows alike

_CELL = r'(?:"(?:[^"]++|"")*+"|[^"\t\r\n]*+)'
_SPREADSHEET_TSV_ROW = re.compile(rf"{_CELL}(?:\t{_CELL})*+[\r\n]*")


def read_delimited(request: Request) -> Iterator[Record]:
    csv.field_size_limit(limits.MAX_ROW_CHARACTERS)
    delimiter, header = _find_header(request)
    quoting = request.options.quoting or (_tsv_quoting(request, header[0]) if delimiter == "\t" else "double")
    # In a file typed as `a, "b, c"`, the quote opens a cell although a space comes first.
    first = next(_parse(request, delimiter, "none"))[1] if request.options.no_header else header[1]
    is_spaced = len(first) > 1 and all(cell.startswith(" ") for cell in first[1:])
    rows = _parse(request, delimiter, quoting, skipinitialspace=is_spaced, strict=True)
    return grid_records(request, header, _of_one_width(request, delimiter, header, rows))


def _parse(
    request: Request, delimiter: str, quoting: str, written: list[str] | None = None, **dialect: Any
) -> Iterator[Row]:
    """While a row is looked at, `written` holds the lines that it was written on."""
    written, number, length = [] if written is None else written, 0, 0

    def lines() -> Iterator[str]:
        nonlocal length
        previous = ""
        for line in read_lines(request):
            # Python's csv module ends each row in \r\r\n on Windows, unless it is told not to.
            if written or line != "\r\n" or not previous.endswith("\r"):
                written.append(line)
                if (length := length + len(line)) > limits.MAX_ROW_CHARACTERS:
                    raise csv.Error(f"it is past the limit of {limits.MAX_ROW_CHARACTERS:,} characters")
                yield line
            previous = line

    reader = csv.reader(lines(), delimiter=delimiter, quoting=QUOTING[quoting], **dialect)
    try:
        for number, cells in enumerate(reader, start=1):
            require_width(request.name, len(cells))
            if number > 1 or not re.fullmatch(r"sep=.\s*", written[0]):  # how Excel is told the delimiter
                yield number, cells
            written.clear()
            length = 0
    except PastLimit as error:
        raise PessimixError(f"{request.name}, row {number + 1}: {error}. Check that it is the right file.") from None
    except csv.Error as error:
        raise PessimixError(
            f"{request.name}, row {number + 1}: a cell opens with a double quote but does not end with one ({error}). "
            f"Mend the row or, if quotes in this file are plain text, set {option('quoting')} to none."
        ) from None


def _of_one_width(request: Request, delimiter: str, header: Row, rows: Iterable[Row]) -> Iterator[Row]:
    """Every row may end in spare delimiters, but one that differs from the rest has slipped."""
    (start, names), width = header, None
    for number, cells in rows:
        if len(cells) != width and number > start and cells != names and not is_blank(cells):
            width = width or (len(cells) if is_blank([*cells[len(names) :], *names[len(cells) :]]) else len(names))
            if len(cells) != width:
                raise PessimixError(
                    f"{request.name}, row {number}: expected {width} cells separated by {delimiter!r}, found "
                    f"{len(cells)}. Mend the row, or put double quotes round a text that holds {delimiter!r} or "
                    f"a line break. To read the file another way, set {option('quoting')} or {option('delimiter')}."
                )
        yield number, cells


def _find_header(request: Request) -> tuple[str, Row]:
    options, errors = request.options, []
    usual = "," if format_suffix(request.path.name) == ".csv" else "\t"
    starts: dict[str, list[Row]] = {delimiter: [] for delimiter in options.delimiter or usual + DELIMITERS}
    for delimiter, start in starts.items():
        rows = _parse(request, delimiter, options.quoting or "double", skipinitialspace=options.no_header)
        try:
            start.extend(first_rows(request, rows))
        except PessimixError as error:  # below the header, it may come of a wrong delimiter
            errors.append(error)
    if errors and not any(options.no_header or request.count_named(row) for s in starts.values() for _, row in s):
        raise errors[0]
    widths = {delimiter: [len(cells) for _, cells in start] for delimiter, start in starts.items() if start}
    if options.no_header and widths:
        delimiter = _splits_alike(request, widths, usual)
        starts = {delimiter: [numbered_header(mode(widths[delimiter]))]}
    return find_header(request, starts)


def _splits_alike(request: Request, widths: dict[str, list[int]], usual: str) -> str:
    """With no names to look for, the delimiter is the one that gives the first rows one width."""
    alike = {delimiter: found.count(mode(found)) / len(found) for delimiter, found in widths.items() if mode(found) > 1}
    fitting = [delimiter for delimiter, share in alike.items() if share >= MIN_SHARE_ALIKE]
    if usual == "\t" and usual in fitting:  # texts often hold the other delimiters, but seldom a tab
        return usual
    may_be_whole_line = request.columns == ["1"] and not request.options.delimiter
    if len(fitting) > 1 or (may_be_whole_line and fitting not in ([], [usual])):
        raise PessimixError(
            f"{request.name} has no header to show whether {' or '.join(map(repr, fitting))} separates its columns. "
            f"Name the delimiter with {option('delimiter')}, or tab if each line is one text."
        )
    return [*fitting, *([] if may_be_whole_line else alike), *widths][0]  # if none fits, an uneven row is refused


def _tsv_quoting(request: Request, header_row: int) -> str:
    """Quotes in a TSV are text, unless every one of them stands where a spreadsheet would put it."""
    first_quoted, certain, written = None, False, list[str]()
    try:
        for number, cells in _parse(request, "\t", "double", written, strict=True):
            if number >= header_row and '"' in written[0]:
                if not _SPREADSHEET_TSV_ROW.fullmatch("".join(written)):
                    return "none"
                first_quoted = first_quoted or number
                is_uneven_as_text = any(line.count("\t") + 1 != len(cells) for line in written)
                certain |= number == header_row or is_uneven_as_text or '"' in "".join(cells)
    except PessimixError:
        return "none"
    if first_quoted and not certain:
        raise PessimixError(
            f"{request.name}, row {first_quoted}: a cell stands in double quotes, which may or may not belong "
            f"to its text. Set {option('quoting')} to double if a spreadsheet saved the file, or to none to "
            "keep the quotes."
        )
    return "double" if first_quoted else "none"
