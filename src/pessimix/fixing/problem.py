"""What a fix works on: the rows, and the cues to remove."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pessimix.cues.kinds import Cue
from pessimix.cues.texts import Row, Texts
from pessimix.fixing.cue_model import fit_cue_model, neutral_weights
from pessimix.model.discount import ShallowModel


@dataclass(frozen=True)
class Rows:
    texts: Texts
    gold: np.ndarray  # the model's label numbers
    weights: np.ndarray | None = None
    is_denied: np.ndarray | None = None  # marks the rows whose label is any but the one in `gold`

    def with_added(self, kept: Sequence[Row], denied: Sequence[Row], label: int) -> "Rows":
        """These rows, then some that have the label, then some that have any other."""
        count = len(kept) + len(denied)
        is_denied = np.zeros(len(self.gold), bool) if self.is_denied is None else self.is_denied
        return Rows(
            Texts.from_rows([*self.texts.rows, *kept, *denied]),
            np.append(self.gold, np.full(count, label)),
            is_denied=np.append(is_denied, np.arange(count) >= len(kept)),
        )


@dataclass(frozen=True)
class Problem:
    labels: list[str]
    cues: Mapping[str, Cue]
    train: Rows
    dev: Rows
    balance_classes: bool = False

    @cached_property
    def shares(self) -> np.ndarray:
        return np.bincount(self.train.gold, minlength=len(self.labels)) / len(self.train.gold)

    @cached_property
    def cue_model(self) -> ShallowModel:
        return self.model_of(self.cues.values())

    def model_of(self, cues: Iterable[Cue]) -> ShallowModel:
        return fit_cue_model(cues, self.train.texts, self.train.gold, len(self.labels))

    def neutral_weights(self, cue_model: ShallowModel, rows: Rows) -> np.ndarray:
        return neutral_weights(cue_model, rows.texts, rows.gold, self.shares)

    def favoured_label(self, cue: Cue) -> int:
        """The one that the cue's training rows over-represent most clearly."""
        counts = np.bincount(self.train.gold[cue.rows(self.train.texts)], minlength=len(self.labels))
        return int(((counts - counts.sum() * self.shares) / np.sqrt(self.shares * (1 - self.shares) + 1e-12)).argmax())

    def row_weights(self, rows: Rows) -> np.ndarray:
        """What each row counts for in an accuracy. They sum to 1."""
        weights = np.ones(len(rows.gold)) if rows.weights is None else rows.weights
        if self.balance_classes:
            weights = weights / np.bincount(rows.gold, weights)[rows.gold]
        return weights / weights.sum()

    def accuracies(self, rows: Rows, answers: Iterable[np.ndarray]) -> list[float]:
        return [float(self.row_weights(rows) @ (each == rows.gold)) for each in answers]
