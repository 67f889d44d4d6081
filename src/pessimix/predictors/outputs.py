"""Reading what a function returns, in the forms that people's code gives it, as a model's answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from pessimix.data.labels import label_key
from pessimix.errors import PessimixError, argument, warn
from pessimix.predictors.base import Answers
from pessimix.predictors.replies import read_replies

ROUNDING = 0.02  # how far a row's scores may be from their total, as a share of it


@dataclass
class OutputReader:
    """It serves one function, and remembers the scale of its scores, which a few rows may not show."""

    labels: list[str]
    is_ordered: bool = True  # whether `labels` tells the order of columns that have no names
    _gives_logits: bool = False
    _has_warned: bool = False

    def read(self, output: Any, rows: Sequence[Any]) -> Answers:
        if isinstance(output, pd.DataFrame | pd.Series):
            output = in_order(output, rows)
        elif isinstance(output, list):
            output = [plain(item, len(self.labels)) for item in output]
            if output and all(isinstance(item, Mapping) for item in output):
                output = pd.DataFrame(output)
        has_names = isinstance(output, pd.DataFrame) and self._are_the_labels(output.columns)
        if has_names:
            output = output.iloc[:, self._numbers(output.columns).argsort()]
        elif isinstance(output, pd.DataFrame) and (self._numbers(output.columns) >= 0).any():
            self._refuse(rows, f"the columns {', '.join(map(str, output.columns[:10]))}")

        values = np.asarray(output.tolist() if hasattr(output, "tolist") else output, dtype=object)
        if values.shape == (len(rows),):
            if all(isinstance(value, str) or pd.isna(value) for value in values):
                return read_replies([value if isinstance(value, str) else None for value in values], self.labels)
            if (chosen := self._numbers(values)).min() < 0:
                self._refuse(rows, f"the answer {values[chosen.argmin()]!r:.60}")
            return Answers.of_labels(chosen)
        if values.shape != (len(rows), len(self.labels)):
            self._refuse(rows, f"the shape {values.shape}")
        if not np.isfinite(scores := pd.to_numeric(values.ravel(), errors="coerce").astype(float)).all():
            self._refuse(rows, "a value that is not a finite number")
        if not (has_names or self.is_ordered):
            raise PessimixError(
                f"{argument('labels')} is a set, which has no order, and the model's columns of scores have no names. "
                "Give the labels as a list, in the order of the columns."
            )
        return self._scaled(scores.reshape(values.shape))

    def _scaled(self, scores: np.ndarray) -> Answers:
        totals = scores.sum(1, keepdims=True)
        is_percent = np.allclose(totals, 100, rtol=ROUNDING)
        self._gives_logits |= bool(scores.min() < 0 or (scores.max() > 1 + ROUNDING and not is_percent))
        if self._gives_logits:
            self._warn_once("The model's scores are neither probabilities nor percentages, so they are read as logits.")
            return Answers.of_scores(log_softmax(scores, axis=1))
        if not (is_percent or np.allclose(totals, 1, rtol=ROUNDING)):
            self._warn_once("The model's scores lie between 0 and 1 but do not sum to 1, so they are scaled to.")
        scores = np.where(totals > 0, scores, 1)
        return Answers.of_probabilities(scores / scores.sum(1, keepdims=True))

    def _numbers(self, names: Any) -> np.ndarray:
        return pd.Index(map(label_key, self.labels)).get_indexer(list(map(label_key, names)))

    def _are_the_labels(self, names: Any) -> bool:
        return sorted(self._numbers(names)) == list(range(len(self.labels)))

    def _warn_once(self, message: str) -> None:
        if not self._has_warned:
            warn(message)
        self._has_warned = True

    def _refuse(self, rows: Sequence[Any], found: str) -> NoReturn:
        raise PessimixError(
            f"For {len(rows)} rows the model must return {len(rows)} × {len(self.labels)} probabilities, or "
            f"{self._expected()}. It returned {found}."
        )

    def _expected(self) -> str:
        return f"one of {', '.join(self.labels[:10])} for each row"


def in_order(output: pd.DataFrame | pd.Series, rows: Sequence[Any]) -> pd.DataFrame | pd.Series | np.ndarray:
    """An index that holds the rows' places, or their texts, says which row is which. Any other says nothing."""
    if set(output.index) == set(range(len(rows))):
        output = output.sort_index()
    elif set(output.index) == set(rows):
        output = output[~output.index.duplicated()].loc[list(rows)]
    has_default_columns = isinstance(getattr(output, "columns", None), pd.RangeIndex)
    return output.to_numpy() if has_default_columns else output


def plain(item: Any, labels: int) -> Any:
    """One row of a Hugging Face pipeline's output, as its label or, if it scores every label, as {label: score}."""
    match item:
        case {"labels": [*names], "scores": [*scores]}:
            return dict(zip(names, scores, strict=True))
        case [{"label": _, "score": _}, *_] if len(item) == labels:
            return {each["label"]: each["score"] for each in item}
        case [{"label": _, "score": _}, *_]:
            return max(item, key=lambda each: each["score"])["label"]
        case {"label": label}:
            return label
    return item
