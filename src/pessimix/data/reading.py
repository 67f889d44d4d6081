"""Reading a table of texts from any supported source, a chunk at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from pessimix.cues.cells import ABSENT, cell_at, cell_text, dotted_paths
from pessimix.data.arrow_tables import read_hub, read_parquet
from pessimix.data.cells import Converter, carried_text, checked_text
from pessimix.data.class_folders import read_class_folders
from pessimix.data.delimited import read_delimited
from pessimix.data.json_files import read_json, read_json_lines
from pessimix.data.labels import CLASS_NAMES
from pessimix.data.rows import HUB_PREFIX, RECORD, MissingColumn, ReadOptions, Record, Request
from pessimix.data.tables import IS_CHUNK, SOURCE, filled_columns, require_texts
from pessimix.data.unpacking import extracted, format_suffix, open_zip, unpacked_size
from pessimix.data.workbooks import read_xlsx
from pessimix.errors import PessimixError, warn
from pessimix.names import find_column, listed

DEFAULT_OPTIONS = ReadOptions()
READERS = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt", ""), read_delimited),
    **dict.fromkeys((".jsonl", ".ndjson"), read_json_lines),
    ".json": read_json,
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
    **dict.fromkeys((".xlsx", ".xlsm"), read_xlsx),
}
SEARCHED_RECORDS = 1000  # a record may leave out a key that has no value, so the first does not give the columns
_NOT_ROWS = (".", "readme", "license", "licence")  # how the names of hidden files, and of notes for people, start


def read_chunks(
    source: str | Path,
    columns: Sequence[str],
    options: ReadOptions = DEFAULT_OPTIONS,
    chunk_rows: int = 4096,
    *,
    name: str | None = None,
    converters: Mapping[str, Converter] | None = None,
    text: Sequence[str] = (),
    labels: Sequence[str] = (),
    keep: Literal["columns", "records"] | None = None,
) -> Iterator[pd.DataFrame]:
    """Yield the columns as text, indexed by the row numbers that the user sees. With no rows, one empty chunk comes.

    `name` is what messages call the source, and `text` names the columns that hold texts. In the columns of `labels`,
    a list stays one, as a tuple of texts. `keep` adds the file's other columns as text, or the one column RECORD,
    which has each whole row as the format gives it.
    """
    request = Request(Path(source), name or str(source), list(dict.fromkeys(columns)), options, keep)
    if str(source).startswith(HUB_PREFIX):
        records = read_hub(request, str(source).removeprefix(HUB_PREFIX))
    else:
        records = _read_path(request)
    rows = (_row(request, record, converters or {}, labels) for record in _with_columns(request, records))
    read, kept, filled = 0, 0, set[str]()
    attrs = {SOURCE: request.name, IS_CHUNK: True, CLASS_NAMES: request.class_names}
    while chunk := dict(islice(rows, chunk_rows)):
        table = pd.DataFrame(list(chunk.values()), list(chunk)).fillna("")
        filled |= filled_columns(table, text)
        if options.drop_empty:
            table = table[~has_empty_text(table, text)]
        table.attrs, read, kept = attrs, read + len(chunk), kept + len(table)
        if len(table):
            yield table
    if read:
        require_texts(request.name, text, filled)
    if kept < read:
        warn(f"{request.name}: dropped {read - kept:,} of {read:,} rows, those with an empty text.")
    if not kept:
        table = pd.DataFrame(columns=request.columns, dtype=str)
        table.attrs = attrs
        yield table


def read_table(
    source: str | Path, columns: Sequence[str], options: ReadOptions = DEFAULT_OPTIONS, **keywords: Any
) -> pd.DataFrame:
    """All of `read_chunks` at once."""
    return pd.concat(read_chunks(source, columns, options, **keywords)).fillna("")


def has_empty_text(table: pd.DataFrame, text: Sequence[str]) -> pd.Series:
    return table[list(text)].map(str.strip).eq("").any(axis=1)


def _read_path(request: Request) -> Iterator[Record]:
    if request.path.is_dir():
        return read_class_folders(request)
    if not request.path.is_file():
        found = "is not a plain file" if request.path.exists() else "does not exist"
        raise PessimixError(f"{request.name} {found}. Check the path.")
    if request.path.suffix.lower() == ".zip":
        return _read_zip(request)
    if (suffix := format_suffix(request.path.name)) not in READERS:
        raise PessimixError(
            f"{request.name} ends in {suffix}, which Pessimix does not read. Save it as .csv, .tsv, .jsonl, "
            ".json, .parquet or .xlsx."
        )
    unpacked_size(request)
    return READERS[suffix](request)


def _read_zip(request: Request) -> Iterator[Record]:
    with open_zip(request.name, request.path) as archive:
        files = [m for m in archive.namelist() if not (m.endswith("/") or Path(m).name.lower().startswith(_NOT_ROWS))]
        tables = [member for member in files if format_suffix(member) in READERS]
        if len(tables) != 1:
            raise PessimixError(
                f"{request.name} is a zip archive that holds {listed(tables or files)}. Expected one file of rows. "
                "Unpack it and name the file or folder to read or, in a task card, list the files under `members`."
            )
        name = f"{tables[0]} in {request.name}"
        with extracted(name, archive, tables[0]) as path:
            yield from _read_path(replace(request, path=path, name=name))


def _with_columns(request: Request, records: Iterator[Record]) -> Iterator[Record]:
    """The same records, once each requested column has been seen in one of the first."""
    first, unseen = [], request.columns
    for record in islice(records, SEARCHED_RECORDS):
        first.append(record)
        if not (unseen := [column for column in unseen if cell_at(record[1], column, request.name) is ABSENT]):
            break
    if first and unseen:
        raise MissingColumn(request.name, unseen[0], dotted_paths([cells for _, cells in first]))
    return chain(first, records)


def _row(request: Request, record: Record, converters: Mapping[str, Converter], labels: Sequence[str]) -> Record:
    (number, cells), row = record, dict[str, Any]()
    for column in request.columns:
        cell, convert = cell_at(cells, column, request.name), converters.get(column, cell_text)
        if column in labels and isinstance(cell, list):
            row[column] = tuple(checked_text(item, request.name, number, column) for item in cell)
        else:
            row[column] = checked_text(None if cell is ABSENT else cell, request.name, number, column, convert)
    if request.keep == "columns":
        taken = [find_column(request.name, column, tuple(cells)) for column in request.columns]
        row |= {key: carried_text(cell) for key, cell in cells.items() if key not in taken}
    return number, row | {RECORD: cells} if request.keep == "records" else row
