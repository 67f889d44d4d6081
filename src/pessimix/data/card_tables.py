"""A raw file as a table, read the way that its source in the task card says."""

import ast
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from pessimix.config.cards import Source
from pessimix.cues.cells import cell_text
from pessimix.data.cells import Converter
from pessimix.data.dataset import OTHER, SEGMENT_COLUMNS, segment_columns
from pessimix.data.labels import canonical_labels, label_key
from pessimix.data.reading import has_empty_text, read_table
from pessimix.data.rows import MissingColumn, ReadOptions
from pessimix.data.sources import describe_source
from pessimix.data.tables import SOURCE
from pessimix.data.unpacking import extracted, open_zip
from pessimix.errors import PessimixError, warn
from pessimix.names import listed


def read_source(
    path: Path, source: Source, text: list[str], labels: list[str], groups: list[str]
) -> tuple[pd.DataFrame, list[str]]:
    """Return the table (text_a, text_b, label, groups, other columns) and notes on what was left out of it."""
    roles = dict(zip(SEGMENT_COLUMNS, text, strict=False)) | {name: name for name in ["label", *groups]}
    in_file = {column: source.columns.get(name, name) for column, name in roles.items()}
    converters: dict[str, Converter] = {}
    for name in text:
        if name in source.nested_item:
            converters[source.columns.get(name, name)] = partial(_join_items, index=source.nested_item[name])
        elif source.bytes_literals:
            converters[source.columns.get(name, name)] = _decode_bytes_literal
    texts = [in_file[column] for column in SEGMENT_COLUMNS[: len(text)]]
    try:
        raw = _read_files(path, source, list(in_file.values()), text=texts, converters=converters, keep="columns")
    except MissingColumn as error:
        role = next(roles[column] for column, name in in_file.items() if name == error.column)
        raise PessimixError(f"{error} Name the right one in the card with `columns: {{{role}: NAME}}`.") from None
    others = {f"{OTHER}{name}": name for name in raw if name not in (*texts, in_file["label"])}
    table = pd.DataFrame({column: raw[name] for column, name in (in_file | others).items()})
    table["label"] = canonical_labels(raw[in_file["label"]], [*labels, *source.label_names, *source.drop_labels])
    table, notes = _drop_rows(table, source)
    names = {label_key(value): name for value, name in source.label_names.items()}
    renamed = {value: names.get(label_key(value), value) for value in table["label"].unique()}
    return table.assign(label=table["label"].map(renamed).astype(str)), notes


def _read_files(path: Path, source: Source, columns: list[str], **keywords: Any) -> pd.DataFrame:
    options = ReadOptions(**{field.name: getattr(source, field.name) for field in fields(ReadOptions)})
    # Empty texts are dropped later, where their count can go into the report.
    options = replace(options, drop_empty=False)
    name = describe_source(source)
    if not source.members:
        return read_table(path, columns, options, name=name, **keywords)
    tables = []
    with open_zip(name, path) as archive:
        for member in source.members:
            if member not in archive.namelist():
                raise PessimixError(
                    f'{name} has no member "{member}". It holds {listed(archive.namelist())}. '
                    "Mend `members` in the card."
                )
            with extracted(f"{member} in {name}", archive, member) as file:
                table = read_table(file, columns, options, name=f"{member} in {name}", **keywords)
            del table.attrs[SOURCE]  # joined tables keep their attrs, and so their class names, only if all are alike
            tables.append(table.set_axis([f"{number} of {Path(member).name}" for number in table.index]))
    return pd.concat(tables).fillna("")


def _drop_rows(table: pd.DataFrame, source: Source) -> tuple[pd.DataFrame, list[str]]:
    reasons = {f'labelled "{value}"': table["label"] == value for value in source.drop_labels}
    if source.drop_empty:
        reasons["with an empty text"] = has_empty_text(table, segment_columns(table))
    kept, notes = pd.Series(True, table.index), []
    for reason, dropped in reasons.items():
        if count := (kept & dropped).sum():
            notes.append(f"Dropped {count:,} of {len(table):,} rows, those {reason}.")
            warn(f"{describe_source(source)}: {notes[-1]}")
        kept &= ~dropped
    return table[kept], notes


def _decode_bytes_literal(cell: Any) -> str:
    """b'caf\\xc3\\xa9' -> café"""
    try:
        value = ast.literal_eval(cell_text(cell))
    except (SyntaxError, ValueError):
        value = None
    if not isinstance(value, bytes):
        raise ValueError("the card sets bytes_literals, but the text is not written as b'...'")
    return value.decode()


def _join_items(cell: Any, index: int) -> str:
    """[[page, line, sentence], ...] -> the sentences, for index 2."""
    if not isinstance(cell, list) or not all(
        isinstance(entry, list) and -len(entry) <= index < len(entry) for entry in cell
    ):
        raise ValueError(f"the card sets nested_item, but this is not a list of lists with an item {index}")
    return " ".join(cell_text(entry[index]) for entry in cell)
