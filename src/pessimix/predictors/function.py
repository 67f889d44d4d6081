"""A user's function, such as a call to an API, or a scikit-learn pipeline, as a predictor."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from pessimix.cues.texts import Texts
from pessimix.data.labels import label_key
from pessimix.errors import PessimixError, argument, warn
from pessimix.limits import MAX_CLASSES, MIN_CLASSES
from pessimix.predictors.base import Advance, Predictor, Scores

ROWS_PER_CALL = 256


@dataclass
class FunctionPredictor(Predictor):
    """The function takes a list of texts, or of pairs. It returns (rows, labels) probabilities, or a label a row."""

    function: Callable[[list[Any]], Any]
    labels: list[str]
    _has_warned: bool = False

    def __post_init__(self) -> None:
        if not MIN_CLASSES <= len(set(map(label_key, self.labels))) == len(self.labels) <= MAX_CLASSES:
            raise PessimixError(
                f"A function needs {argument('labels')}: {MIN_CLASSES} to {MAX_CLASSES} different names, in the order "
                f"of its output's columns. Found {self.labels[:10]}."
            )

    def score(self, texts: Texts, advance: Advance = int) -> Scores:
        rows, parts = list(texts.segments[0]) if len(texts.segments) == 1 else texts.rows, []
        for start in range(0, len(rows), ROWS_PER_CALL):
            batch = rows[start : start + ROWS_PER_CALL]
            parts.append(self._probabilities(self.function(batch), len(batch)))
            advance(len(batch))
        return Scores.of_probabilities(np.concatenate(parts))

    def _probabilities(self, output: Any, rows: int) -> np.ndarray:
        if isinstance(output, pd.DataFrame) and set(map(str, output.columns)) == set(self.labels):
            output = output.rename(columns=str)[self.labels]
        values = np.asarray(output.tolist() if hasattr(output, "tolist") else output, dtype=object)
        if values.shape == (rows,):
            numbers = pd.Index(map(label_key, self.labels)).get_indexer(list(map(label_key, values)))
            if (numbers >= 0).all():
                return np.eye(len(self.labels))[numbers]
            found = f"the answer {values[numbers.argmin()]!r:.60}"
        elif values.shape != (rows, len(self.labels)):
            found = f"the shape {values.shape}"
        elif np.isfinite(scores := pd.to_numeric(values.ravel(), errors="coerce").astype(float)).all():
            return self._normalised(scores.reshape(rows, -1))
        else:
            found = "a value that is not a finite number"
        raise PessimixError(
            f"For {rows} rows the model must return {rows} × {len(self.labels)} probabilities, or one of "
            f"{', '.join(self.labels[:10])} for each row. It returned {found}."
        )

    def _normalised(self, scores: np.ndarray) -> np.ndarray:
        if scores.min() >= 0 and np.allclose(scores.sum(1), 1, atol=0.02):
            return scores / scores.sum(1, keepdims=True)
        if not self._has_warned:
            warn("The model's scores do not sum to 1, so they are read as logits.")
        self._has_warned = True
        return softmax(scores, axis=1)


def from_scikit_learn(estimator: Any, columns: Sequence[str]) -> FunctionPredictor:
    answer = getattr(estimator, "predict_proba", estimator.predict)

    def function(rows: list[Any]) -> Any:
        # One that was fitted on a table picks its columns by name.
        return answer(pd.DataFrame(rows, columns=columns) if hasattr(estimator, "feature_names_in_") else rows)

    return FunctionPredictor(function, list(map(str, estimator.classes_)))
