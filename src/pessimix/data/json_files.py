"""Reading JSON and JSON Lines."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from pessimix import limits
from pessimix.data.lines import BadLine, read_lines
from pessimix.data.nested import WrittenNumber, read_records
from pessimix.data.rows import Request, Row
from pessimix.data.unpacking import unpacks_past
from pessimix.errors import PessimixError

# Numbers stay as written, and NaN is how pandas writes a missing value.
_DECODER = json.JSONDecoder(parse_int=WrittenNumber, parse_float=WrittenNumber, parse_constant=lambda _: None)


def decode_json(text: str, name: str) -> Any:
    try:
        value = _DECODER.decode(text)
        if text.count("[") + text.count("{") <= limits.MAX_JSON_NESTING or _is_within_nesting_limit(value):
            return value
    except RecursionError:
        pass
    raise PessimixError(
        f"{name} is nested past the limit of {limits.MAX_JSON_NESTING} levels. Write one flat object a row."
    )


def _is_within_nesting_limit(value: Any) -> bool:
    level = [value] if isinstance(value, list | dict) else []
    for _ in range(limits.MAX_JSON_NESTING):
        inside = chain.from_iterable(outer.values() if isinstance(outer, dict) else outer for outer in level)
        level = [inner for inner in inside if isinstance(inner, list | dict)]
        if not level:
            return True
    return False


def read_json_lines(request: Request) -> Iterator[Row]:
    def records() -> Iterator[tuple[int, Any]]:
        for number, line in _filled_lines(request):
            try:
                yield number, decode_json(line, request.name)
            except json.JSONDecodeError as error:
                raise PessimixError(
                    f"{request.name}, line {number}: expected one JSON object a line ({error.msg}). "
                    "Mend the line or, if the file is one JSON list, rename it to end in .json."
                ) from None

    return read_records(request, records())


def read_json(request: Request) -> Iterator[Row]:
    if _is_json_lines(request):  # `datasets` saves JSON Lines under this ending
        return read_json_lines(request)
    if unpacks_past(request.path, limits.MAX_JSON_BYTES):
        raise PessimixError(
            f"{request.name} is past the limit of {limits.MAX_JSON_BYTES:,} bytes for JSON, which is read whole. "
            "Save it as JSON Lines, with one object a line."
        )
    try:
        text = "".join(line for _, line in _numbered_lines(request, limits.MAX_JSON_BYTES))
        document = decode_json(text, request.name)
    except json.JSONDecodeError as error:
        raise PessimixError(f"{request.name} is not valid JSON: {error}. Mend it there.") from None
    return read_records(request, enumerate(_records_in(request, document), start=1))


def _numbered_lines(request: Request, longest: int | None = None) -> Iterator[tuple[int, str]]:
    number = 0
    try:
        for number, line in enumerate(read_lines(request.path, request.options.encoding, longest), start=1):
            yield number, line
    except BadLine as error:
        raise PessimixError(f"{request.name}, line {number + 1}: {error}") from None


def _filled_lines(request: Request) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in _numbered_lines(request) if not line.isspace())


def _is_json_lines(request: Request) -> bool:
    """Whether the first line is a whole value, and more follows."""
    try:
        first = [line for _, line in islice(_filled_lines(request), 2)]
        return len(first) == 2 and decode_json(first[0], request.name) is not None
    except ValueError:  # reading the file as one document says what is wrong, if anything is
        return False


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
