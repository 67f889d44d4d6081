"""What every model that the library returns offers its user."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from pessimix.cues.texts import Row, Texts
from pessimix.data.tables import Table, cells_by_column, is_table, text_table
from pessimix.errors import PessimixError
from pessimix.limits import MAX_CELL_CHARACTERS
from pessimix.model.manifest import Manifest, choose_columns
from pessimix.predictors.base import Predictor
from pessimix.predictors.records import as_records
from pessimix.terminal import printable

ROWS_PER_CHUNK = 4096

Inputs = Iterable[str] | Iterable[Sequence[str]] | Table


class Model(ABC):
    manifest: Manifest

    @property
    def labels(self) -> list[str]:
        return self.manifest.labels

    def __repr__(self) -> str:
        summary = self.manifest.training.get("fix", {}).get("summary", ())
        return printable("\n".join([self.manifest.describe(), *summary]))

    @abstractmethod
    def predictor(self, rule: str | None = None) -> Predictor:
        """It answers by that rule, or else by the model's own."""

    @abstractmethod
    def save_pretrained(self, folder: str | Path) -> None:
        """Write the model into a new or empty folder."""

    def write(self, folder: str | Path) -> None:
        self.save_pretrained(folder)

    def predict(
        self, texts: Inputs, rule: str | None = None, details: bool = False, *, text: str | Sequence[str] | None = None
    ) -> list[dict[str, Any]]:
        """`{"label": name, "scores": {name: p}}` for each text, each pair of texts or each row of a table, in order.

        `details` adds each expert's vote, the router's weights, the experts' disagreement, and whether the text was
        truncated. `text` names a table's text columns, if they are not named as in training.
        """
        chunks = map(self.predictor(rule).answer, self._chunks(texts, text))
        return [record for answers in chunks for record in as_records(answers, self.labels, details)]

    def predict_proba(
        self, texts: Inputs, rule: str | None = None, *, text: str | Sequence[str] | None = None
    ) -> np.ndarray:
        """(rows, labels) probabilities for the same inputs, in the order of `labels`."""
        chunks, size = map(self.predictor(rule).answer, self._chunks(texts, text)), len(self.labels)
        return np.concatenate([np.empty((0, size)), *(answers.probabilities(size) for answers in chunks)])

    def _chunks(self, given: Inputs, text: str | Sequence[str] | None) -> Iterator[Texts]:
        if isinstance(given, str | Mapping):  # iterating over it would answer for its letters or keys
            raise PessimixError(
                f"predict takes a table or a list of rows, not a {type(given).__name__}. Put a single text in a list."
            )
        others: dict[str, list[Any]] = {}
        if is_table(given):
            if not self.manifest.head:  # someone else's model may read more than the texts
                others = cells_by_column(given)
            given = text_table(given, choose_columns(self.manifest, text)[0]).itertuples(index=False, name=None)
        rows, start = map(self._checked, enumerate(given)), 0
        while chunk := list(islice(rows, ROWS_PER_CHUNK)):
            yield Texts.from_rows(chunk, {name: cells[start : start + len(chunk)] for name, cells in others.items()})
            start += len(chunk)

    def _checked(self, numbered: tuple[int, Any]) -> Row:
        (number, row), columns = numbered, self.manifest.text_columns
        is_list = isinstance(row, Iterable) and not isinstance(row, str | dict)
        texts = tuple(row) if is_list else (row,)
        if len(texts) != len(columns) or not all(isinstance(text, str) for text in texts):
            expected = "one text" if len(columns) == 1 else f"a pair of texts ({', '.join(columns)})"
            raise PessimixError(f"This model reads {expected} a row, but item {number} is {row!r:.80}.")
        if (longest := max(map(len, texts))) > MAX_CELL_CHARACTERS:
            raise PessimixError(f"Item {number} has {longest:,} characters; the limit is {MAX_CELL_CHARACTERS:,}.")
        return texts
