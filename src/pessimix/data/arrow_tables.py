"""Reading Parquet files and the data sets of the Hugging Face hub, which are both Arrow tables."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from pessimix.data.json_files import decode_json
from pessimix.data.rows import Record, Request, require_width
from pessimix.data.unpacking import open_file, require_unpacked_size
from pessimix.errors import PessimixError
from pessimix.names import find_column

BATCH_ROWS = 1024


def read_parquet(request: Request) -> Iterator[Record]:
    try:
        with open_file(request.path) as file:
            parquet = pq.ParquetFile(file, pre_buffer=False, buffer_size=2**20)
            unpacked = sum(parquet.metadata.row_group(i).total_byte_size for i in range(parquet.num_row_groups))
            require_unpacked_size(request.name, request.path.stat().st_size, unpacked)
            batches = parquet.iter_batches(BATCH_ROWS, columns=_needed(request, parquet.schema_arrow))
            yield from _records(request, parquet.schema_arrow, batches)
    except (pa.ArrowException, json.JSONDecodeError) as error:
        raise PessimixError(f"{request.name} is not a whole Parquet file. Save it again. ({error})") from None


def read_hub(request: Request, address: str) -> Iterator[Record]:
    table = _hub_table(address)
    return _records(request, table.schema, table.select(_needed(request, table.schema)).to_batches(BATCH_ROWS))


def save_hub_split(address: str, path: Path) -> None:
    pq.write_table(_hub_table(address), path)


def _hub_table(address: str) -> pa.Table:
    """Mapped from the cache of `datasets`, not held in memory."""
    from pessimix.config.cards import HUB_ADDRESS

    if not (parts := re.match(HUB_ADDRESS, address)):
        raise PessimixError(f"Expected hub:NAME:SPLIT or hub:NAME:CONFIG:SPLIT, found hub:{address}.")
    from datasets import load_dataset

    try:
        dataset = load_dataset(parts[1], parts[2], split=parts[3])
    except Exception as error:  # `datasets` and its HTTP client share no narrower type
        reason = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise PessimixError(
            f"Could not load the hub data set {address}: {reason}. Check its name and the connection, or use "
            "a local file."
        ) from None
    return dataset.with_format("arrow")[:].replace_schema_metadata(dataset.features.arrow_schema.metadata)


def _needed(request: Request, schema: pa.Schema) -> list[str]:
    """The columns to read. If one is missing that is all of them, so that the refusal can list them."""
    require_width(request.name, len(schema))
    find = partial(find_column, request.name, header=tuple(schema.names))
    asked = [find(column) or find(column.partition(".")[0]) for column in request.columns]
    if None in asked or request.keep == "records":
        return list(schema.names)
    flat = [field.name for field in schema if request.keep and _is_light(field.type)]
    return list(dict.fromkeys(asked + flat))


def _is_light(kind: pa.DataType) -> bool:
    """Embeddings and images would cost much, and are no values to sort rows by."""
    if pa.types.is_struct(kind):
        return any(_is_light(field.type) for field in kind) and not any("binary" in str(field.type) for field in kind)
    return not kind.num_fields


def _records(request: Request, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> Iterator[Record]:
    classes = _class_names(schema)
    request.class_names.extend(names for column, names in classes.items() if request.count_named([column]))
    coded = [field for field in schema if field.name in classes or "arrow.json" in str(field.type)]
    for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), start=1):
        yield number, row | {f.name: _decoded(row[f.name], f.type, classes.get(f.name)) for f in coded if f.name in row}


def _class_names(schema: pa.Schema) -> dict[str, list[str]]:
    """Those that `datasets` records for each column of class numbers, or of lists of them."""
    found = {}
    with suppress(TypeError, LookupError, AttributeError, ValueError):  # another program wrote the file
        for column, feature in json.loads(schema.metadata[b"huggingface"])["info"]["features"].items():
            item = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if item.get("_type") == "ClassLabel":
                found[column] = list(map(str, item["names"]))
    return found


def _decoded(cell: Any, kind: pa.DataType, names: list[str] | None) -> Any:
    """`datasets` stores a class as its number, and a column of mixed types, such as texts and one number, as JSON."""
    if isinstance(cell, dict):
        return {key: _decoded(inner, kind.field(key).type, names) for key, inner in cell.items()}
    if isinstance(cell, list):
        return [_decoded(item, kind.field(0).type, names) for item in cell]
    if names and isinstance(cell, int):  # an unlabelled row holds -1, which stays so that validation can say so
        return names[cell] if 0 <= cell < len(names) else str(cell)
    return decode_json(cell) if cell and isinstance(kind, pa.JsonType) else cell
