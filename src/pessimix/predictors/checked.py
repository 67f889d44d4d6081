"""Someone else's model on a faster path, for as long as that path agrees with the model's own answers."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from pessimix.cues.texts import Texts
from pessimix.errors import warn
from pessimix.files import fingerprint
from pessimix.model.devices import full_precision
from pessimix.predictors.base import Advance, Answers, Predictor
from pessimix.predictors.network import NetworkPredictor

ROWS_CHECKED = 12
# How far two ways of working out one probability may differ.
TOLERANCE, HALF_PRECISION_TOLERANCE = 1e-3, 0.05


@dataclass
class Checked(Predictor):
    """The first rows that it is asked about are checked before any is answered, so all its answers are of one path."""

    own: Predictor
    fast: NetworkPredictor | None
    tolerance: float = TOLERANCE
    rows_left: int = ROWS_CHECKED

    def __post_init__(self) -> None:
        self.labels, self.scores_each_label = self.own.labels, self.own.scores_each_label

    def answer(self, texts: Texts, advance: Advance = int) -> Answers:
        if self.rows_left and len(texts):
            sample = of_every_length(texts, self.rows_left)
            self.check(sample)
            self.rows_left -= len(sample)
        return (self.fast or self.own).answer(texts, advance)

    def check(self, texts: Texts) -> None:
        """Give up the faster path for good, if its scores for these rows are not the model's own."""
        if not self.fast:
            return
        classes = 2 if self.scores_each_label else len(self.labels)
        with full_precision(self.fast.network):
            fast, own = (each.answer(texts).probabilities(classes) for each in (self.fast, self.own))
        if not (gap := np.abs(fast - own).max()) <= self.tolerance:
            self.fast = None
            warn(
                f"The model's own scores differ by up to {gap:.2g} from those that Pessimix works out from its "
                "weights. So it is called in its own way, which is slower and has no gradients."
            )

    def read(self, texts: Texts) -> Texts:
        return self.own.read(texts)

    def with_max_length(self, max_length: int) -> Checked:
        own, fast = self.own.with_max_length(max_length), self.fast and self.fast.with_max_length(max_length)
        return replace(self, own=own, fast=fast, rows_left=ROWS_CHECKED)

    @property
    def identity(self) -> str | None:
        if not self.fast:
            return None
        tokenizer = self.fast.tokenizer
        return fingerprint([self.fast.identity, tokenizer.split_special_tokens, tokenizer.truncation_side])

    @property
    def differentiable(self) -> NetworkPredictor | None:
        return self.fast


def of_every_length(texts: Texts, count: int) -> Texts:
    """Some rows, from the longest to the shortest."""
    order = np.argsort([-sum(map(len, row)) for row in texts.rows], kind="stable")
    return texts.take(order[np.linspace(0, len(order) - 1, min(count, len(order))).astype(int)])
