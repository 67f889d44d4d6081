"""Predictions on disk: a Parquet table with one row for each example, in the set's order."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from pessimix.config.settings import DEFAULT_RULE
from pessimix.cues.texts import Texts
from pessimix.errors import PessimixError
from pessimix.predictors.base import Advance, Answers, Predictor
from pessimix.predictors.mixture import answers_by_rule

if TYPE_CHECKING:  # reading needs no PyTorch
    from pessimix.model.predictions import Predictions

METADATA = {b"pessimix_format_version": b"1"}


@dataclass
class StoredPredictor(Predictor):
    """A network's saved pass over one set. It answers only that set's rows."""

    labels: list[str]
    path: Path
    rule: str = DEFAULT_RULE

    takes_new_texts = False

    def answer(self, texts: Texts, advance: Advance = int) -> Answers:
        return self.answer_by_rule(texts)[self.rule]

    def answer_by_rule(self, texts: Texts, advance: Advance = int) -> dict[str, Answers]:
        experts, router = read_predictions(self.path)
        if len(router) != len(texts):
            raise PessimixError(
                f"{self.path} has {len(router):,} rows, but its set has {len(texts):,}. Predict it again."
            )
        return answers_by_rule(experts, router, np.zeros(len(router), bool), self.rule)


def write_predictions(chunks: Iterable[Predictions], path: Path) -> None:
    tables = (pa.table({name: _as_lists(part.numpy()) for name, part in chunk._asdict().items()}) for chunk in chunks)
    first = next(tables)
    path.parent.mkdir(parents=True, exist_ok=True)
    with pq.ParquetWriter(path, first.schema.with_metadata(METADATA), use_dictionary=False) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def read_predictions(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """The experts' log-probabilities, and the router's log weights."""
    table = pq.read_table(path)
    if table.schema.metadata != METADATA:
        raise PessimixError(f"{path} is not in a format of predictions that this release reads. Upgrade Pessimix.")
    return _as_array(table["expert_log_probs"]), _as_array(table["router_log_weights"])


def _as_lists(values: np.ndarray) -> pa.Array:
    array = pa.array(values.flatten())
    for size in reversed(values.shape[1:]):
        array = pa.FixedSizeListArray.from_arrays(array, size)
    return array


def _as_array(column: pa.ChunkedArray) -> np.ndarray:
    array, shape = column.combine_chunks(), [len(column)]
    while pa.types.is_fixed_size_list(array.type):
        shape.append(array.type.list_size)
        array = array.flatten()
    return np.asarray(array).reshape(shape)
