"""Predictions on disk: a Parquet table with one row for each example, in the set's order."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch

from pessimix.cues.texts import Texts
from pessimix.errors import PessimixError
from pessimix.model.predictions import Predictions
from pessimix.predictors.base import Advance, Predictor, Scores
from pessimix.predictors.mixture import scores_of

METADATA = {b"pessimix_format_version": b"1"}


@dataclass
class StoredPredictor(Predictor):
    """A model's saved pass over one set. It answers only that set's rows."""

    labels: list[str]
    path: Path

    def score(self, texts: Texts, advance: Advance = int) -> Scores:
        predictions = read_predictions(self.path)
        if (rows := len(predictions.expert_log_probs)) != len(texts):
            raise PessimixError(f"{self.path} has {rows:,} rows, but its set has {len(texts):,}. Predict it again.")
        return scores_of(predictions, np.zeros(rows, bool))


@dataclass
class KnownPredictor(Predictor):
    """The same, for a pass that is in memory."""

    labels: list[str]
    predictions: Predictions

    def score(self, texts: Texts, advance: Advance = int) -> Scores:
        return scores_of(self.predictions, np.zeros(len(texts), bool))


def write_predictions(chunks: Iterable[Predictions], path: Path) -> None:
    tables = (pa.table({name: _as_lists(part) for name, part in chunk._asdict().items()}) for chunk in chunks)
    first = next(tables)
    path.parent.mkdir(parents=True, exist_ok=True)
    with pq.ParquetWriter(path, first.schema.with_metadata(METADATA), use_dictionary=False) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def read_predictions(path: Path) -> Predictions:
    table = pq.read_table(path)
    if table.schema.metadata != METADATA:
        raise PessimixError(f"{path} is not in a format of predictions that this release reads. Upgrade Pessimix.")
    return Predictions(*(_as_tensor(table[name].combine_chunks()) for name in Predictions._fields))


def _as_lists(values: torch.Tensor) -> pa.Array:
    array = pa.array(values.flatten().numpy())
    for size in reversed(values.shape[1:]):
        array = pa.FixedSizeListArray.from_arrays(array, size)
    return array


def _as_tensor(array: pa.Array) -> torch.Tensor:
    shape = [len(array)]
    while pa.types.is_fixed_size_list(array.type):
        shape.append(array.type.list_size)
        array = array.flatten()
    return torch.tensor(array.to_numpy()).view(shape)
