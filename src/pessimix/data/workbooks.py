"""Reading xlsx workbooks."""

import re
from collections.abc import Iterator
from contextlib import closing
from typing import IO, Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

from pessimix import limits
from pessimix.data.headers import best_header, column_positions, header_candidates, numbered_header, rows_below
from pessimix.data.rows import Request, Row, is_blank, option
from pessimix.data.unpacking import open_bytes, require_unpacked_size
from pessimix.errors import PessimixError

_PARTS_WITH_CELLS = re.compile(r"(worksheets/[^/]*|sharedstrings)\.xml$", re.IGNORECASE)
# What a sheet or its table of texts holds many of. The XML parser keeps each of them in memory whole.
_NEXT_ITEM = re.compile(rb"<(?:\w+:)?(?:row|si|hyperlink|mergeCell)\b")


def read_xlsx(request: Request) -> Iterator[Row]:
    from openpyxl import load_workbook

    try:
        with open_bytes(request.path) as file:
            _require_size(request, file)
            with closing(load_workbook(file, read_only=True, data_only=True)) as book:
                sheet, header = _find_sheet(request, _chosen_sheets(request, book))
                pick = request.picker(header[1], column_positions(request, header))
                for number, cells in rows_below(request, header, _sheet_rows(request, sheet)):
                    yield number, pick(cells)
    except PessimixError:
        raise
    except (BadZipFile, LookupError, ParseError, ValueError):
        raise PessimixError(
            f"{request.name} is not a whole xlsx workbook, or has a password. Save it again as xlsx or CSV."
        ) from None


def _require_size(request: Request, file: IO[bytes]) -> None:
    with ZipFile(file) as archive:
        parts = archive.infolist()
        require_unpacked_size(request.name, request.path.stat().st_size, sum(part.file_size for part in parts))
        longest = limits.MAX_ROW_CHARACTERS
        for part in (part for part in parts if part.file_size > longest and _PARTS_WITH_CELLS.search(part.filename)):
            with archive.open(part) as xml:
                while len(block := xml.read(longest)) == longest:
                    if not _NEXT_ITEM.search(block):
                        raise PessimixError(
                            f"{request.name} has a row past the limit of {longest:,} characters. Check that it is "
                            "the right file."
                        )


def _sheet_rows(request: Request, sheet: Any) -> Iterator[Row]:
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


def _chosen_sheets(request: Request, book: Any) -> list[Any]:
    if not (wanted := request.options.sheet):
        return list(book.worksheets)
    titles = [sheet.title for sheet in book.worksheets]
    if not (matches := request.matches(wanted, titles)):
        raise PessimixError(
            f'{request.name} has no sheet "{wanted}". Its sheets are {", ".join(titles)}. '
            f"Name the right one with {option('sheet')}."
        )
    return [book.worksheets[index] for index in matches]


def _find_sheet(request: Request, sheets: list[Any]) -> tuple[Any, Row]:
    found = [(sheet, row) for sheet in sheets for row in header_candidates(request, _sheet_rows(request, sheet))]
    if not found:
        raise request.nothing_found()
    if request.options.no_header:
        widths: dict[Any, int] = {}
        for sheet, (_, cells) in found:
            filled = max(index for index, cell in enumerate(cells, start=1) if not is_blank([cell]))
            widths[sheet] = max(widths.get(sheet, 0), filled)
        found = [(sheet, numbered_header(width)) for sheet, width in widths.items()]
    complete = {sheet.title: None for sheet, row in found if request.count_matches(row[1]) == len(request.columns)}
    if len(complete) > 1:
        raise PessimixError(
            f"{request.name} has these columns on several sheets: {', '.join(complete)}. "
            f"Name the one to read with {option('sheet')}."
        )
    return found[best_header(request, [row for _, row in found])]
