"""A repair's rows for someone else's trainer, which takes one table, with one label and one weight a row."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pessimix.cues.texts import Texts
from pessimix.fixing.repair import Repair


@dataclass(frozen=True)
class PlainRows:
    """The training rows in their order, then any added ones."""

    texts: Texts
    gold: np.ndarray
    weights: np.ndarray  # with a mean of 1, so that a learning rate or a penalty means what it did
    sources: np.ndarray  # the training row that each was made from
    offsets: np.ndarray | None

    @classmethod
    def of(cls, repair: Repair) -> Self:
        """A row that is known only not to have a label comes once for each other label, with a share of its weight."""
        rows, classes = repair.rows(), len(repair.problem.labels)
        allowed = rows.gold[:, None] == np.arange(classes)
        if rows.is_denied is not None:
            allowed ^= rows.is_denied[:, None]
        numbers, gold = allowed.nonzero()
        weights = ((1 if rows.weights is None else rows.weights) / allowed.sum(1))[numbers]
        return cls(
            rows.texts.take(numbers),
            gold,
            weights / weights.mean(),
            numbers if rows.sources is None else rows.sources[numbers],
            None if rows.offsets is None else rows.offsets[numbers],
        )
