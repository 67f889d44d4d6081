"""Reading what a function or an estimator returns when it scores each label by itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_expit

from pessimix.errors import PessimixError, argument
from pessimix.predictors.base import Answers
from pessimix.predictors.outputs import ROUNDING, OutputReader, in_order, plain


def of_logits(logits: np.ndarray, truncated: np.ndarray | None = None) -> Answers:
    """From (rows, labels), by a sigmoid for each label."""
    return Answers.of_scores(log_expit(np.stack([-logits, logits], axis=-1)), truncated)


@dataclass
class LabelScoresReader(OutputReader):
    """A row's scores need not sum to 1. A label is given where its probability is above a half."""

    _gives_percentages: bool = False

    def read(self, output: Any, rows: Sequence[Any]) -> Answers:
        if self._are_lists_of_names(output):
            return Answers.of_labels(self._named(output, rows))
        values = self._table(output, rows)
        if values.shape != (len(rows), len(self.labels)):
            self._refuse(rows, f"the shape {values.shape}")
        if not np.isfinite(scores := pd.to_numeric(values.ravel(), errors="coerce").astype(float)).all():
            self._refuse(rows, "a value that is not a finite number")
        scores = scores.reshape(values.shape)
        if pd.api.types.infer_dtype(values.ravel()) in ("boolean", "integer") and np.isin(scores, (0, 1)).all():
            return Answers.of_labels(scores.astype(int))
        return self._scaled(scores)

    def _are_lists_of_names(self, output: Any) -> bool:
        return (
            isinstance(output, list | pd.Series)
            and all(isinstance(row, list | tuple | set | frozenset) for row in output)
            and all(isinstance(item, str) for row in output for item in row)
        )

    def _named(self, output: Any, rows: Sequence[Any]) -> np.ndarray:
        if len(output) != len(rows):
            self._refuse(rows, f"{len(output)} lists")
        lists = list(in_order(output, rows) if isinstance(output, pd.Series) else output)
        if (numbers := self._numbers(names := [name for row in lists for name in row])).min(initial=0) < 0:
            self._refuse(rows, f"the answer {names[numbers.argmin()]!r:.60}")
        chosen = np.zeros((len(rows), len(self.labels)), int)
        chosen[np.repeat(np.arange(len(rows)), list(map(len, lists))), numbers] = 1
        return chosen

    def _table(self, output: Any, rows: Sequence[Any]) -> np.ndarray:
        """With a column for each label, in their order."""
        if isinstance(output, pd.Series):
            output = in_order(output, rows).tolist()
        if isinstance(output, list):
            output = [plain(item, len(item) if isinstance(item, list) else 0) for item in output]
        if isinstance(output, pd.DataFrame):
            output = in_order(output, rows)
        elif isinstance(output, Mapping):
            output = pd.DataFrame({name: np.ravel(scores) for name, scores in output.items()})
        elif isinstance(output, list) and output and all(isinstance(item, Mapping) for item in output):
            output = pd.DataFrame(output)
        if isinstance(output, pd.DataFrame) and (numbers := self._numbers(output.columns)).max(initial=-1) >= 0:
            if sorted(numbers[numbers >= 0]) != list(range(len(self.labels))):
                self._refuse(rows, f"the columns {', '.join(map(str, output.columns[:10]))}")
            return output.to_numpy(object)[:, numbers.argsort()[-len(self.labels) :]]
        if not self.is_ordered and len(self.labels) > 1:
            raise PessimixError(
                f"The model's columns of scores are not named after the labels. Give {argument('labels')} as a list, "
                "in the order of those columns."
            )
        output = output.toarray() if hasattr(output, "toarray") else output
        values = np.asarray(output.tolist() if hasattr(output, "tolist") else output, dtype=object)
        if values.shape == (len(self.labels), len(rows), 2):  # scikit-learn's, for an estimator with several outputs
            return values[..., 1].T
        return values[:, None] if values.ndim == 1 else values

    def _scaled(self, scores: np.ndarray) -> Answers:
        self._gives_logits |= bool(scores.min() < 0 or scores.max() > 100)
        self._gives_percentages |= bool(scores.max() > 1 + ROUNDING)
        if self._gives_logits or self._gives_percentages:
            scale = "logits" if self._gives_logits else "percentages"
            self._warn_once(f"The model's scores do not all lie between 0 and 1, so they are read as {scale}.")
        if self._gives_logits:
            return of_logits(scores)
        scores = (scores / (100 if self._gives_percentages else 1)).clip(max=1)
        return Answers.of_probabilities(np.stack([1 - scores, scores], axis=-1))

    def _expected(self) -> str:
        return f"a list of labels for each row, from {', '.join(self.labels[:10])}"
