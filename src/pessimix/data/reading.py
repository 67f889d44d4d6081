"""Reading a table of texts from any supported source, a chunk at a time."""

import gzip
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from pessimix.data.arrow_tables import read_parquet
from pessimix.data.cells import Converter, cell_text, checked_text
from pessimix.data.class_folders import read_class_folders
from pessimix.data.delimited import read_delimited
from pessimix.data.hub import HUB_PREFIX, read_hub
from pessimix.data.json_files import read_json, read_json_lines
from pessimix.data.labels import CLASS_NAMES
from pessimix.data.lines import encoding_advice
from pessimix.data.rows import RECORD, MissingColumn, ReadOptions, Request, Row
from pessimix.data.tables import filled_columns, require_texts
from pessimix.data.unpacking import data_members, extracted, format_suffix, listed, open_zip, require_gzip_size
from pessimix.data.workbooks import read_xlsx
from pessimix.errors import PessimixError, warn

__all__ = ["MissingColumn", "ReadOptions", "read_chunks", "read_table"]


DEFAULT_OPTIONS = ReadOptions()
READERS: dict[str, Callable[[Request], Iterator[Row]]] = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt", ""), read_delimited),
    **dict.fromkeys((".jsonl", ".ndjson"), read_json_lines),
    ".json": read_json,
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
    **dict.fromkeys((".xlsx", ".xlsm"), read_xlsx),
}


def read_chunks(
    source: str | Path,
    columns: Sequence[str],
    options: ReadOptions = DEFAULT_OPTIONS,
    chunk_rows: int = 4096,
    *,
    name: str | None = None,
    converters: Mapping[str, Converter] | None = None,
    text: Sequence[str] | None = None,
    with_records: bool = False,
) -> Iterator[pd.DataFrame]:
    """Yield the columns as text, indexed by the row numbers that the user sees.

    A column asked for twice comes once. `name` is what messages call the source. `text` names the columns that
    hold texts, which are those that `options.drop_empty` looks at. By default all do. `with_records` adds the
    column RECORD.
    """
    request = Request(str(source), name or str(source), list(dict.fromkeys(columns)), options, [], with_records)
    convert = [(converters or {}).get(column, cell_text) for column in request.columns]
    read = kept = 0
    filled: set[str] = set()
    try:
        rows = _read_rows(request)
        while chunk := list(islice(rows, chunk_rows)):
            texts = [_texts(request, row, convert) for row in chunk]
            table = pd.DataFrame(texts, [number for number, _ in chunk], request.columns, dtype=str)
            filled |= filled_columns(table)
            if with_records:
                table[RECORD] = [cells[-1] for _, cells in chunk]
            if request.class_names:
                table.attrs[CLASS_NAMES] = request.class_names
            if options.drop_empty:
                table = table[~has_empty_text(table, request.columns if text is None else text)]
            read, kept = read + len(chunk), kept + len(table)
            if len(table):
                yield table
        if read:
            require_texts(request.name, text or (), filled)
        if kept < read:
            warn(f"{request.name}: dropped {read - kept:,} of {read:,} rows, those with an empty text.")
    except UnicodeError:
        advice = encoding_advice(options.encoding)
        raise PessimixError(f"{request.name} is not {options.encoding} text. {advice}") from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise PessimixError(f"{request.name} is not a whole gzip file. Copy or compress it again.") from None


def read_table(
    source: str | Path, columns: Sequence[str], options: ReadOptions = DEFAULT_OPTIONS, **keywords: Any
) -> pd.DataFrame:
    """All of `read_chunks` at once."""
    chunks = list(read_chunks(source, columns, options, **keywords))
    return pd.concat(chunks) if chunks else pd.DataFrame(columns=list(dict.fromkeys(columns)), dtype=str)


def has_empty_text(table: pd.DataFrame, text: Sequence[str]) -> pd.Series:
    empty = pd.Series(False, table.index)
    for column in text:
        empty |= table[column].str.strip() == ""
    return empty


def _read_rows(request: Request) -> Iterator[Row]:
    if request.source.startswith(HUB_PREFIX):
        return read_hub(request)
    if request.path.is_dir():
        return read_class_folders(request)
    if not request.path.is_file():
        found = "is not a plain file" if request.path.exists() else "does not exist"
        raise PessimixError(f"{request.name} {found}. Check the path.")
    if request.path.suffix.lower() == ".zip":
        return _read_zip(request)
    suffix = format_suffix(request.path.name)
    if suffix not in READERS:
        raise PessimixError(
            f"{request.name} ends in {suffix}, which Pessimix does not read. Save it as .csv, .tsv, .jsonl, "
            ".json, .parquet or .xlsx."
        )
    require_gzip_size(request.name, request.path)
    return READERS[suffix](request)


def _read_zip(request: Request) -> Iterator[Row]:
    with open_zip(request.name, request.path) as archive:
        members = data_members(archive)
        tables = [member for member in members if format_suffix(member) in READERS]
        if len(tables) != 1:
            raise PessimixError(
                f"{request.name} is a zip archive that holds {listed(tables or members)}. Expected one file of rows. "
                "Unpack it and name the file or folder to read or, in a task card, list the files under `members`."
            )
        name = f"{tables[0]} in {request.name}"
        with extracted(name, archive, tables[0]) as path:
            yield from _read_rows(replace(request, source=str(path), name=name))


def _texts(request: Request, row: Row, converters: list[Converter]) -> list[str]:
    number, cells = row
    parts = zip(request.columns, cells, converters, strict=False)
    return [checked_text(cell, request.name, number, column, convert) for column, cell, convert in parts]
