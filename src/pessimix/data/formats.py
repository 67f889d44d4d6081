"""Readers of the formats that mark their own cells: JSON, JSON Lines, Parquet and xlsx."""

import json
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, islice
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from pessimix.data.rows import MissingColumn, Request, Row, option
from pessimix.errors import PessimixError

# A record may leave out a key that has no value, so the first record alone does not give the columns.
RECORDS_SEARCHED_FOR_KEYS = 1000
PARQUET_BATCH_ROWS = 1024

# Numbers stay as written, and NaN is how pandas writes a missing value.
_JSON = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)


def read_json_lines(request: Request) -> Iterator[Row]:
    def records() -> Iterator[tuple[int, Any]]:
        with request.open_text() as file:
            for number, line in enumerate(file, start=1):
                try:
                    if line.strip():
                        yield number, _JSON.decode(line)
                except json.JSONDecodeError as error:
                    raise PessimixError(
                        f"{request.name}, line {number}: expected one JSON object a line ({error.msg}). "
                        "Mend the line or, if the file is one JSON list, rename it to end in .json."
                    ) from None

    return _read_records(request, records())


def read_json(request: Request) -> Iterator[Row]:
    try:
        with request.open_text() as file:
            document = _JSON.decode(file.read())
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":  # `datasets` saves JSON Lines under this ending
            return read_json_lines(request)
        raise PessimixError(f"{request.name} is not valid JSON: {error}. Mend it there.") from None
    return _read_records(request, enumerate(_records_in(request, document), start=1))


def _records_in(request: Request, document: Any) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    values = list(document.values())
    if request.count_matches(list(document)) == 0:
        lists = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
        if len(lists) == 1:  # {"data": [...]}
            return lists[0]
    if all(isinstance(value, dict) for value in values):  # pandas' default: {column: {row: value}}
        rows = dict.fromkeys(chain.from_iterable(values))
        return [{column: cells.get(row) for column, cells in document.items()} for row in rows]
    if all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return [dict(zip(document, cells, strict=True)) for cells in zip(*values, strict=True)]
    return [document]


def _read_records(request: Request, records: Iterable[tuple[int, Any]]) -> Iterator[Row]:
    def objects() -> Iterator[tuple[int, dict[str, Any]]]:
        for number, record in records:
            if not isinstance(record, dict):
                raise PessimixError(
                    f"{request.name}, row {number}: expected an object with the keys "
                    f"{', '.join(request.columns)}, found a list or a bare value. Write one object a row."
                )
            yield number, record

    rest = objects()
    first = list(islice(rest, RECORDS_SEARCHED_FOR_KEYS))
    if not first:
        raise request.no_header()
    seen = list(dict.fromkeys(key for _, record in first for key in record))
    for column in request.columns:
        if not request.matches(column, seen):
            raise MissingColumn(request.name, column, seen)
    header: list[str] = []
    keys: list[str | None] = [None] * len(request.columns)
    for number, record in chain(first, rest):
        if list(record) != header:
            header = list(record)
            found = (request.position(column, header) for column in request.columns)
            keys = [None if position is None else header[position] for position in found]
        yield number, [None if key is None else record[key] for key in keys]


def read_parquet(request: Request) -> Iterator[Row]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with request.open_bytes() as file:
            parquet = pq.ParquetFile(file, pre_buffer=False, buffer_size=2**20)
            header = parquet.schema_arrow.names
            names = [header[position] for position in request.positions(header)]
            batches = parquet.iter_batches(PARQUET_BATCH_ROWS, columns=list(dict.fromkeys(names)))
            yield from rows_of_batches(batches, names)
    except pa.ArrowException as error:
        raise PessimixError(f"{request.name} is not a whole Parquet file. Save it again. ({error})") from None


def rows_of_batches(batches: Iterable[Any], names: list[str]) -> Iterator[Row]:
    """Number the rows of Arrow tables."""
    rows = (zip(*(batch[name].to_pylist() for name in names), strict=True) for batch in batches)
    return enumerate(chain.from_iterable(rows), start=1)


def read_xlsx(request: Request) -> Iterator[Row]:
    from openpyxl import load_workbook

    try:
        with (
            request.open_bytes() as file,
            closing(load_workbook(file, read_only=True, data_only=True)) as book,
        ):
            sheet, header = _find_sheet(request, book)
            positions = request.positions(header[1])
            for number, cells in request.rows_below(header, _sheet_rows(sheet)):
                yield number, [cells[position] if position < len(cells) else None for position in positions]
    except (BadZipFile, KeyError, ParseError):
        raise PessimixError(
            f"{request.name} is not a whole xlsx workbook, or has a password. Save it again as xlsx or CSV."
        ) from None


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some programs record a wrong size, which would cut the table short
    for number, cells in enumerate(sheet.iter_rows(values_only=True), start=1):
        yield number, [unescape(cell) if isinstance(cell, str) else cell for cell in cells]


def _find_sheet(request: Request, book: Any) -> tuple[Any, Row]:
    sheets = book.worksheets
    if wanted := request.options.sheet:
        titles = [sheet.title for sheet in sheets]
        sheets = [sheets[index] for index in request.matches(wanted, titles)]
        if not sheets:
            raise PessimixError(
                f'{request.name} has no sheet "{wanted}". Its sheets are {", ".join(titles)}. '
                f"Name the right one with {option('sheet')}."
            )
    found = [(sheet, row) for sheet in sheets for row in request.header_candidates(_sheet_rows(sheet))]
    if not found:
        raise request.no_header()
    complete = {sheet.title: None for sheet, row in found if request.count_matches(row[1]) == len(request.columns)}
    if len(complete) > 1:
        raise PessimixError(
            f"{request.name} has these columns on several sheets: {', '.join(complete)}. "
            f"Name the one to read with {option('sheet')}."
        )
    return found[request.best_header([row for _, row in found])]
