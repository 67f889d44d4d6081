"""Reading Parquet files, and the Arrow tables that they share with the hub's data sets."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any

from pessimix.data.json_files import decode_json
from pessimix.data.nested import read_records
from pessimix.data.rows import MissingColumn, Request, Row, require_width
from pessimix.data.unpacking import open_bytes, require_unpacked_size
from pessimix.errors import PessimixError

BATCH_ROWS = 1024


def read_parquet(request: Request) -> Iterator[Row]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with open_bytes(request.path) as file:
            parquet = pq.ParquetFile(file, pre_buffer=False, buffer_size=2**20)
            groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
            unpacked = sum(group.total_byte_size for group in groups)
            require_unpacked_size(request.name, request.path.stat().st_size, unpacked)
            yield from read_arrow(request, parquet.schema_arrow, partial(parquet.iter_batches, BATCH_ROWS, None))
    except pa.ArrowException as error:
        raise PessimixError(f"{request.name} is not a whole Parquet file. Save it again. ({error})") from None


def read_arrow(request: Request, schema: Any, batches_of: Callable[[list[str]], Iterable[Any]]) -> Iterator[Row]:
    """`batches_of` takes the names of the columns to read."""
    require_width(request.name, len(schema))
    roots = [_root(request, column, schema) for column in request.columns]
    classes = class_names(schema)
    request.class_names.extend(classes[root] for root in roots if root in classes)
    if request.with_records:
        roots = list(dict.fromkeys(schema.names))

    def rows_of(batch: Any) -> Iterator[tuple[Any, ...]]:
        named = with_class_names(batch, classes)
        return zip(*(_cells(named[root], request.name) for root in roots), strict=True)

    rows = enumerate(chain.from_iterable(map(rows_of, batches_of(list(dict.fromkeys(roots))))), start=1)
    if request.count_matches(schema.names) == len(request.columns) and not request.with_records:
        return rows
    return read_records(request, ((number, dict(zip(roots, cells, strict=True))) for number, cells in rows))


def class_names(schema: Any) -> dict[str, list[str]]:
    """The names that `datasets` records for each column of class numbers, or of lists of them."""
    found = {}
    try:
        for column, feature in json.loads(schema.metadata[b"huggingface"])["info"]["features"].items():
            item = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if isinstance(item, dict) and item.get("_type") == "ClassLabel" and item.get("names"):
                found[column] = list(map(str, item["names"]))
    except (TypeError, LookupError, AttributeError, ValueError):  # another program wrote the file
        return {}
    return found


def with_class_names(batch: Any, classes: dict[str, list[str]]) -> Any:
    import pyarrow as pa

    def named(code: Any, names: list[str]) -> Any:
        if isinstance(code, list):
            return [named(item, names) for item in code]
        if isinstance(code, int) and 0 <= code < len(names):
            return names[code]
        # An unlabelled row holds -1, which stays "-1" so that validation can say so.
        return None if code is None else str(code)

    for column in classes.keys() & set(batch.column_names):
        kind = pa.list_(pa.string()) if batch[column].type.num_fields else pa.string()
        labels = pa.array([named(code, classes[column]) for code in batch[column].to_pylist()], kind)
        batch = batch.set_column(batch.column_names.index(column), column, labels)
    return batch


def _root(request: Request, column: str, schema: Any) -> str:
    """The table's column that is the requested one, or that its dotted path starts from."""
    for name in (column, column.partition(".")[0]):
        if (position := request.position(name, schema.names)) is not None:
            return str(schema.names[position])
    raise MissingColumn(request.name, column, [path for field in schema for path in _paths(field.name, field.type)])


def _paths(above: str, kind: Any) -> Iterator[str]:
    import pyarrow as pa

    if not kind.num_fields:
        yield above
    for field in map(kind.field, range(kind.num_fields)):
        yield from _paths(f"{above}.{field.name}" if pa.types.is_struct(kind) else above, field.type)


def _cells(column: Any, name: str) -> list[Any]:
    cells: list[Any] = column.to_pylist()
    return [_decoded(cell, column.type, name) for cell in cells] if "arrow.json" in str(column.type) else cells


def _decoded(cell: Any, kind: Any, name: str) -> Any:
    """`datasets` stores a column of mixed types, such as texts and one number, as JSON."""
    if isinstance(cell, dict):
        return {key: _decoded(inner, kind.field(key).type, name) for key, inner in cell.items()}
    if isinstance(cell, list):
        return [_decoded(item, kind.field(0).type, name) for item in cell]
    if cell is None or getattr(kind, "extension_name", None) != "arrow.json":
        return cell
    try:
        return decode_json(cell, name)
    except json.JSONDecodeError as error:
        raise PessimixError(f"{name} marks a column as JSON, but a cell is not ({error.msg}). Save it again.") from None
