"""Data sets of the Hugging Face hub, through `datasets`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pessimix.data.arrow_tables import class_names, read_arrow, with_class_names
from pessimix.data.rows import Request, Row
from pessimix.errors import PessimixError

HUB_PREFIX = "hub:"
BATCH_ROWS = 4096


def read_hub(request: Request) -> Iterator[Row]:
    dataset = _load(request.source.removeprefix(HUB_PREFIX))
    return read_arrow(request, dataset.features.arrow_schema, lambda names: _batches(dataset.select_columns(names)))


def save_hub_split(address: str, path: Path) -> None:
    """Save a split as Parquet, with its labels as names."""
    import pyarrow.parquet as pq

    dataset = _load(address)
    classes = class_names(dataset.features.arrow_schema)
    batches = (with_class_names(batch, classes).replace_schema_metadata() for batch in _batches(dataset))
    if (first := next(batches, None)) is None:
        raise PessimixError(f"The hub data set {address} has no rows.")
    with pq.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for batch in batches:
            writer.write_table(batch)


def _load(address: str) -> Any:
    from pessimix.config.cards import HUB_ADDRESS

    if not (parts := re.match(HUB_ADDRESS, address)):
        raise PessimixError(f"Expected hub:NAME:SPLIT or hub:NAME:CONFIG:SPLIT, found hub:{address}.")
    from datasets import load_dataset

    try:
        return load_dataset(parts[1], parts[2], split=parts[3])
    except Exception as error:  # `datasets` and its HTTP client share no narrower type
        reason = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise PessimixError(
            f"Could not load the hub data set {address}: {reason}. Check its name and the connection, or use "
            "a local file."
        ) from None


def _batches(dataset: Any) -> Iterator[Any]:
    return iter(dataset.with_format("arrow").iter(BATCH_ROWS))
