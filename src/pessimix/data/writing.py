"""Writing rows to a file that a spreadsheet or a data frame opens, so that text stays text."""

import csv
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from itertools import islice
from pathlib import Path
from types import GenericAlias
from typing import Any

from pessimix.errors import PessimixError
from pessimix.files import PARTIAL
from pessimix.limits import MAX_SHEET_CELL_CHARACTERS, MAX_SHEET_COLUMNS, MAX_SHEET_ROWS

Record = Mapping[str, Any]
Kinds = Mapping[str, type]  # each column's: bool, int, float, date, datetime or str

ROWS_PER_GROUP = 16_384
LARGEST_SHEET_NUMBER = 10**15  # a spreadsheet rounds away any further digit
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|\.\d+)([eE][+-]?\d+)?")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def require_writable(path: Path) -> None:
    if path.suffix.lower() not in WRITERS:
        raise PessimixError(f"{path} must end in one of {', '.join(WRITERS)}, which says how it is written.")
    if path.is_dir():
        raise PessimixError(f"{path} is a folder. Name a file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    _draft(path).touch()
    _draft(path).unlink()


def column_kinds(records: Iterable[Record], path: Path) -> dict[str, type]:
    """A column of mixed values becomes text. Rows that the format cannot hold are refused here, before any work."""
    seen: dict[str, set[type]] = {}
    is_sheet, count = path.suffix.lower() == ".xlsx", 0
    for count, record in enumerate(records, start=1):
        for column, cell in record.items():
            seen.setdefault(column, set()).update([] if _is_missing(cell) else [_kind(cell)])
            if is_sheet and len(_for_xml(_text(cell))) > MAX_SHEET_CELL_CHARACTERS:
                _refuse_sheet(f'{MAX_SHEET_CELL_CHARACTERS:,} characters in a cell, and "{column}" of row {count} has')
    if is_sheet and (count >= MAX_SHEET_ROWS or len(seen) > MAX_SHEET_COLUMNS):
        _refuse_sheet(f"{MAX_SHEET_ROWS:,} rows and {MAX_SHEET_COLUMNS:,} columns, and this table has")
    return {
        column: next(iter(kinds)) if len(kinds) == 1 else float if kinds == {int, float} else str
        for column, kinds in seen.items()
    }


def list_kinds(records: Sequence[Record], columns: Iterable[str]) -> dict[str, Any]:
    """For those of these columns that hold lists of one kind of value, which Parquet can then keep as lists."""
    kinds: dict[str, Any] = {}
    for column in columns:
        if all(isinstance(record.get(column), list) for record in records):
            match list({type(item) for record in records for item in record[column]}):
                case [item] if item in (bool, int, float, str):
                    kinds[column] = GenericAlias(list, item)
    return kinds


def write_records(records: Iterable[Record], kinds: Kinds, path: Path) -> None:
    rows = ([None if _is_missing(cell := record.get(name)) else cell for name in kinds] for record in records)
    with replacing(path) as draft:
        WRITERS[path.suffix.lower()](rows, kinds, draft)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a file to write, so that an earlier one of that name is replaced only by a whole one."""
    try:
        yield _draft(path)
        _draft(path).replace(path.resolve())
    finally:
        _draft(path).unlink(missing_ok=True)


def looks_like_a_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _NUMBER.fullmatch(text)


def _write_delimited(rows: Iterator[list[Any]], kinds: Kinds, path: Path) -> None:
    def inert(cell: Any) -> str:
        text = _text(cell)
        return "'" + text if looks_like_a_formula(text) else text

    # Without the byte order mark, Excel reads UTF-8 as a local code page.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter="\t" if path.suffix.lower() == ".tsv" else ",")
        writer.writerow(map(inert, kinds))
        writer.writerows(map(inert, row) for row in rows)


def _write_json_lines(rows: Iterator[list[Any]], kinds: Kinds, path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{_json(dict(zip(kinds, row, strict=True)))}\n" for row in rows)


def _write_xlsx(rows: Iterator[list[Any]], kinds: Kinds, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def as_cell(value: Any) -> Any:
        is_exact = not isinstance(value, int | float) or abs(value) < LARGEST_SHEET_NUMBER
        if value is None or (_kind(value) is not str and is_exact):
            return value
        cell = WriteOnlyCell(sheet, _for_xml(_text(value)))
        cell.data_type = "s"  # else "=1+1" is saved as a formula, and "#N/A" as an error
        return cell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("rows")
    sheet.append(list(map(as_cell, kinds)))
    for row in rows:
        sheet.append(list(map(as_cell, row)))
    book.save(path)


def _write_parquet(rows: Iterator[list[Any]], kinds: Kinds, path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    types: dict[Any, Any] = {
        bool: pa.bool_(),
        int: pa.int64(),
        float: pa.float64(),
        date: pa.date32(),
        datetime: pa.timestamp("us"),
    }
    types |= {GenericAlias(list, item): pa.list_(types.get(item, pa.string())) for item in (bool, int, float, str)}
    schema = pa.schema({name: types.get(kind, pa.string()) for name, kind in kinds.items()})
    with pq.ParquetWriter(path, schema) as writer:
        while group := list(islice(rows, ROWS_PER_GROUP)):
            columns = [
                [_text(cell) if kind is str and cell is not None else cell for cell in cells]
                for kind, cells in zip(kinds.values(), zip(*group, strict=True), strict=True)
            ]
            writer.write_table(pa.table(columns, schema=schema))


WRITERS: dict[str, Callable[[Iterator[list[Any]], Kinds, Path], None]] = {
    ".csv": _write_delimited,
    ".tsv": _write_delimited,
    ".xlsx": _write_xlsx,
    ".parquet": _write_parquet,
    ".jsonl": _write_json_lines,
}


def _kind(cell: Any) -> type:
    if isinstance(cell, datetime):
        return str if cell.tzinfo else datetime
    if type(cell) is int and abs(cell) >= 2**63:
        return str
    return type(cell) if type(cell) in (bool, int, float, date) else str


def _is_missing(cell: Any) -> bool:
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def _text(cell: Any) -> str:
    return "" if cell is None else _json(cell) if isinstance(cell, list | dict) else str(cell)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _for_xml(text: str) -> str:
    return _NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def _refuse_sheet(limit: str) -> None:
    raise PessimixError(f"A workbook holds at most {limit} more. Write a .csv or .parquet file instead.")


def _draft(path: Path) -> Path:
    return path.resolve().with_name(PARTIAL + path.name)
