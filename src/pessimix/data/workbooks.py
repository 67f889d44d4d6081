"""Reading xlsx workbooks."""

import re
from collections.abc import Iterator
from contextlib import closing
from typing import IO, Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

from pessimix import limits
from pessimix.data.grids import Row, find_header, first_rows, grid_records, numbered_header
from pessimix.data.rows import Record, Request, option
from pessimix.data.unpacking import open_file, require_unpacked_size
from pessimix.errors import PessimixError
from pessimix.names import column_key, listed

_PARTS_WITH_CELLS = re.compile(r"(worksheets/[^/]*|sharedstrings)\.xml$", re.IGNORECASE)
# What a sheet or its table of texts holds many of. The XML parser keeps each of them in memory whole.
_NEXT_ITEM = re.compile(rb"<(?:\w+:)?(?:row|si|hyperlink|mergeCell)\b")


def read_xlsx(request: Request) -> Iterator[Record]:
    from openpyxl import load_workbook

    try:
        with open_file(request.path) as file:
            _require_size(request, file)
            with closing(load_workbook(file, read_only=True, data_only=True)) as book:
                title, header = _find_header(request, {sheet.title: sheet for sheet in book.worksheets})
                yield from grid_records(request, header, _rows(request, book[title]))
    except PessimixError:
        raise
    except (BadZipFile, LookupError, ParseError, ValueError):
        raise PessimixError(
            f"{request.name} is not a whole xlsx workbook, or has a password. Save it again as xlsx or CSV."
        ) from None


def _require_size(request: Request, file: IO[bytes]) -> None:
    with ZipFile(file) as archive:
        parts, longest = archive.infolist(), limits.MAX_ROW_CHARACTERS
        require_unpacked_size(request.name, request.path.stat().st_size, sum(part.file_size for part in parts))
        for name in filter(_PARTS_WITH_CELLS.search, archive.namelist()):
            with archive.open(name) as xml:
                while len(block := xml.read(longest)) == longest:
                    if not _NEXT_ITEM.search(block):
                        raise PessimixError(f"{request.name} has a row past the limit of {longest:,} characters.")


def _rows(request: Request, sheet: Any) -> Iterator[Row]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some programs record a wrong size, which would cut the table short
    for number, cells in enumerate(sheet.iter_rows(values_only=True), start=1):
        if number > limits.MAX_SHEET_ROWS:
            raise PessimixError(
                f'{request.name}: the sheet "{sheet.title}" has a row past the limit of {limits.MAX_SHEET_ROWS:,} '
                "rows, which is Excel's own. Save the table as CSV."
            )
        if cells:
            yield number, [unescape(cell) if isinstance(cell, str) else cell for cell in cells]


def _find_header(request: Request, sheets: dict[str, Any]) -> tuple[str, Row]:
    wanted, remedy = request.options.sheet, f"Name the one to read with {option('sheet')}."
    titles = [title for title in sheets if not wanted or column_key(title) == column_key(wanted)]
    if not titles:
        raise PessimixError(f'{request.name} has no sheet "{wanted}". Its sheets are {listed(sheets)}. {remedy}')
    starts = {title: list(first_rows(request, _rows(request, sheets[title]))) for title in titles}
    if request.options.no_header:
        starts = {title: [numbered_header(max(len(row) for _, row in s))] for title, s in starts.items() if s}
    fitting = {title: None for title, start in starts.items() for _, row in start if request.names_all(row)}
    if len(fitting) > 1:
        raise PessimixError(f"{request.name} has these columns on several sheets: {listed(fitting)}. {remedy}")
    return find_header(request, starts)
