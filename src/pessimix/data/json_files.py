"""Reading JSON and JSON Lines."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from pessimix import limits
from pessimix.data.rows import Record, Request, require_width
from pessimix.data.unpacking import PastLimit, open_text, read_lines, unpacked_size
from pessimix.errors import PessimixError

# A number that would change, as 1.50 would into another label, stays as written. NaN is pandas' missing value.
_DECODER = json.JSONDecoder(
    parse_float=lambda written: float(written) if repr(float(written)) == written else written,
    parse_constant=lambda _: None,
)


def decode_json(text: str) -> Any:
    try:
        value = _DECODER.decode(text)
        if text.count("[") + text.count("{") <= limits.MAX_JSON_NESTING or _depth(value) <= limits.MAX_JSON_NESTING:
            return value
    except RecursionError:
        pass
    raise ValueError(f"it is nested past the limit of {limits.MAX_JSON_NESTING} levels")


def read_json_lines(request: Request) -> Iterator[Record]:
    number, record = 1, None
    try:
        for line in read_lines(request):
            if not line.isspace():
                yield (record := _record(request, number, decode_json(line)))
            number += 1
    except PessimixError:
        raise
    except (PastLimit, ValueError) as error:
        raise PessimixError(
            f"{request.name}, line {number}: expected one JSON object a line ({getattr(error, 'msg', error)}). "
            "Mend the line or, if the file is one JSON list, rename it to end in .json."
        ) from None
    if record is None:
        raise request.nothing_found()


def read_json(request: Request) -> Iterator[Record]:
    with suppress(PessimixError):  # `datasets` saves JSON Lines under this ending
        if len(list(islice(read_json_lines(request), 2))) == 2:
            return read_json_lines(request)
    if unpacked_size(request) > limits.MAX_JSON_BYTES:
        raise PessimixError(
            f"{request.name} is past the limit of {limits.MAX_JSON_BYTES:,} bytes for JSON, which is read whole. "
            "Save it as JSON Lines, with one object a line."
        )
    with open_text(request) as file:
        text = file.read()
    try:
        rows = _rows_in(request, decode_json(text))
    except ValueError as error:
        raise PessimixError(f"{request.name} is not valid JSON: {error}. Mend it there.") from None
    if not rows:
        raise request.nothing_found()
    return (_record(request, number, row) for number, row in enumerate(rows, start=1))


def _record(request: Request, number: int, row: Any) -> Record:
    if not isinstance(row, dict):
        raise PessimixError(
            f"{request.name}, row {number}: expected an object with the keys {', '.join(request.columns)}, found a "
            "list or a bare value. Write one object a row."
        )
    require_width(request.name, len(row))
    return number, row


def _rows_in(request: Request, document: Any) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    values = list(document.values())
    lists = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(lists) == 1 and not request.count_named(document):  # {"data": [...]}
        return lists[0]
    if all(isinstance(value, dict) for value in values):  # pandas' {column: {row: value}}. It would read 1 as 1.0
        rows = dict.fromkeys(chain.from_iterable(values))
        return [{column: cells.get(row) for column, cells in document.items()} for row in rows]
    if all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return [dict(zip(document, cells, strict=True)) for cells in zip(*values, strict=True)]
    return [document]


def _depth(value: Any) -> int:
    inside = value.values() if isinstance(value, dict) else value
    return 1 + max(map(_depth, inside), default=0) if isinstance(value, list | dict) else 0
