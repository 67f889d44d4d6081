"""Rows that are objects, whose columns are keys or dotted paths such as data.text."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from pessimix.data.rows import MissingColumn, Request, Row, column_key, require_width
from pessimix.errors import PessimixError

# A record may leave out a key that has no value, so the first record alone does not give the columns.
RECORDS_SEARCHED_FOR_KEYS = 1000
RECORDS_SEARCHED_FOR_PATHS = 20
LONGEST_NUMBER = 30
_ABSENT = object()


class WrittenNumber(str):
    """A JSON number, spelled as it was in the file."""


def read_records(request: Request, records: Iterable[tuple[int, Any]]) -> Iterator[Row]:
    def objects() -> Iterator[tuple[int, dict[str, Any]]]:
        for number, record in records:
            if not isinstance(record, dict):
                raise PessimixError(
                    f"{request.name}, row {number}: expected an object with the keys "
                    f"{', '.join(request.columns)}, found a list or a bare value. Write one object a row."
                )
            require_width(request.name, len(record))
            yield number, record

    rest = objects()
    first: list[tuple[int, dict[str, Any]]] = []
    unseen = list(request.columns)
    for number, record in islice(rest, RECORDS_SEARCHED_FOR_KEYS):
        first.append((number, record))
        header = list(record)
        unseen = [column for column in unseen if _follow(record, _steps(request, column, header)) is _ABSENT]
        if not unseen:
            break
    if not first:
        raise request.nothing_found()
    if unseen:
        sample = [record for _, record in first[:RECORDS_SEARCHED_FOR_PATHS]]
        raise MissingColumn(request.name, unseen[0], list(dict.fromkeys(dotted_paths(sample))))
    header, paths = [], [_steps(request, column, []) for column in request.columns]
    for number, record in chain(first, rest):
        if list(record) != header:
            header = list(record)
            paths = [_steps(request, column, header) for column in request.columns]
        cells = (_follow(record, steps) for steps in paths)
        whole = [_with_numbers(record)] if request.with_records else []
        yield number, [None if cell is _ABSENT else cell for cell in cells] + whole


def dotted_paths(value: Any, above: str = "") -> Iterator[str]:
    """The path of each text or number in a value, as a column would name it."""
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from dotted_paths(inner, f"{above}.{key}" if above else key)
    elif isinstance(value, list) and value:
        for item in value[:RECORDS_SEARCHED_FOR_PATHS]:
            yield from dotted_paths(item, above)
    else:
        yield above


def _with_numbers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_numbers(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_with_numbers, value))
    if isinstance(value, WrittenNumber):
        number = json.loads(value) if len(value) <= LONGEST_NUMBER else None
        return number if str(number) == value else str(value)  # 1.50 would come back as another label, 1.5
    return value


def _steps(request: Request, column: str, header: Sequence[str]) -> list[str]:
    """A key that has a dot in its name comes before a path."""
    position = request.position(column, header)
    return column.split(".") if position is None else [header[position]]


def _follow(value: Any, steps: Sequence[str]) -> Any:
    if not steps:
        return value
    step = steps[0]
    if isinstance(value, dict):
        if step not in value:
            step = next((key for key in value if column_key(key) == column_key(step)), step)
        return _follow(value[step], steps[1:]) if step in value else _ABSENT
    if not isinstance(value, list):
        return _ABSENT
    if step.isdecimal():
        return _follow(value[int(step)], steps[1:]) if int(step) < len(value) else _ABSENT
    found = [inner for inner in (_follow(item, steps) for item in value) if inner is not _ABSENT]
    return found[0] if len(found) == 1 else found or _ABSENT
