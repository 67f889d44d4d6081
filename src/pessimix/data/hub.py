"""Data sets of the Hugging Face hub, through `datasets`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pessimix.data.formats import rows_of_batches
from pessimix.data.rows import Request, Row
from pessimix.errors import PessimixError

HUB_PREFIX = "hub:"
BATCH_ROWS = 4096


def read_hub(request: Request) -> Iterator[Row]:
    dataset = _load(request.source.removeprefix(HUB_PREFIX))
    names = [dataset.column_names[position] for position in request.positions(dataset.column_names)]
    return rows_of_batches(_batches(dataset), names)


def save_hub_split(address: str, path: Path) -> None:
    """Save a split as Parquet, with its labels as names."""
    import pyarrow.parquet as pq

    batches = _batches(_load(address))
    if (first := next(batches, None)) is None:
        raise PessimixError(f"The hub data set {address} has no rows.")
    with pq.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for batch in batches:
            writer.write_table(batch)


def _load(address: str) -> Any:
    parts = address.split(":")
    if len(parts) not in (2, 3) or not all(parts):
        raise PessimixError(f"Expected hub:NAME:SPLIT or hub:NAME:CONFIG:SPLIT, found hub:{address}.")
    from datasets import load_dataset

    try:
        return load_dataset(*parts[:-1], split=parts[-1])
    except Exception as error:  # `datasets` and its HTTP client share no narrower type
        reason = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise PessimixError(
            f"Could not load the hub data set {address}: {reason}. Check its name and the connection, or use "
            "a local file."
        ) from None


def _batches(dataset: Any) -> Iterator[Any]:
    import pyarrow as pa
    from datasets import ClassLabel

    class_names = {
        column: dict(enumerate(feature.names))
        for column, feature in dataset.features.items()
        if isinstance(feature, ClassLabel)
    }
    for batch in dataset.with_format("arrow").iter(BATCH_ROWS):
        for column, names in class_names.items():
            # An unlabelled row holds -1, which stays "-1" so that validation can say so.
            labels = [None if code is None else names.get(code, str(code)) for code in batch[column].to_pylist()]
            batch = batch.set_column(batch.column_names.index(column), column, pa.array(labels, pa.string()))
        yield batch.replace_schema_metadata()
