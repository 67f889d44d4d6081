"""What a fix works on: the rows, and the cues to remove."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.special import log_softmax

from pessimix.cues.indicators import indicator_cues, indicators
from pessimix.cues.kinds import Cue
from pessimix.cues.texts import Row, Texts
from pessimix.data.repeats import repeat_numbers
from pessimix.evaluation.neutral import CueLink
from pessimix.files import fingerprint
from pessimix.model.cue_model import CueModel

DIGITS = 4  # of the weights that a model stores

Made = tuple[int, Row]  # the texts of a new row, after the number of the row that it was made from


@dataclass(frozen=True)
class Rows:
    texts: Texts
    gold: np.ndarray  # the model's label numbers
    weights: np.ndarray | None = None
    is_denied: np.ndarray | None = None  # marks the rows whose label is any but the one in `gold`
    offsets: np.ndarray | None = None  # (rows, labels), to add to the logits in training
    sources: np.ndarray | None = None  # the row that each was made from, or its own number. None if none was added

    def with_added(self, kept: Sequence[Made], denied: Sequence[Made], label: int) -> "Rows":
        """These rows, then some that have the label, then some that have any other."""
        made, count = [*kept, *denied], len(self.gold) + len(kept) + len(denied)
        origins = np.array([source for source, _ in made], int)
        added = self.texts.take(origins.tolist()).with_rows(row for _, row in made)
        is_denied = np.zeros(len(self.gold), bool) if self.is_denied is None else self.is_denied
        return Rows(
            Texts.joined([self.texts, added]),
            np.append(self.gold, np.full(len(made), label)),
            None if self.weights is None else _padded(self.weights, count, 1),
            np.append(is_denied, np.arange(len(made)) >= len(kept)),
            None if self.offsets is None else _padded(self.offsets, count, 0),
            np.append(np.arange(len(self.gold)) if self.sources is None else self.sources, origins),
        )

    def weighted(self, weights: np.ndarray) -> "Rows":
        """With the first rows' weights multiplied by these. Added rows have no link with a cue to undo."""
        return replace(
            self, weights=_padded(weights, len(self.gold), 1) * (1 if self.weights is None else self.weights)
        )

    def shifted(self, offsets: np.ndarray) -> "Rows":
        """With these added to the first rows' offsets."""
        return replace(
            self, offsets=_padded(offsets, len(self.gold), 0) + (0 if self.offsets is None else self.offsets)
        )


@dataclass(frozen=True)
class Problem:
    labels: list[str]
    cues: Mapping[str, Cue]
    train: Rows
    dev: Rows
    balance_classes: bool = False
    strength: float = 1.0  # how much of each cue's link to take away,
    earlier_strengths: Mapping[str, float] = field(default_factory=dict)  # but for the cues of an earlier fix
    frozen_output: Mapping[Row, np.ndarray] = field(default_factory=dict)  # for the rows where it is known already

    def strength_of(self, name: str) -> float:
        return self.earlier_strengths.get(name, self.strength)

    @cached_property
    def shares(self) -> np.ndarray:
        return np.bincount(self.train.gold, minlength=len(self.labels)) / len(self.train.gold)

    @cached_property
    def _link(self) -> CueLink:
        return CueLink.fit(indicators(self.cues.values(), self.train.texts), self.train.gold, len(self.labels))

    @cached_property
    def _taken(self) -> CueLink:
        """As much of the link as is to be taken away."""
        strengths = {each: self.strength_of(name) for name, cue in self.cues.items() for each in indicator_cues([cue])}
        if set(strengths.values()) <= {1}:
            return self._link
        scale = np.array([strengths[each] for each in indicator_cues(self.cues.values())])
        # Scaled about the average row, so that a weaker subtraction does not favour one label in every row.
        usual, link = indicators(self.cues.values(), self.train.texts).mean(0), self._link
        weights = scale[:, None] * link.weights
        return replace(link, weights=weights, bias=scale.mean() * (link.bias + usual @ link.weights) - usual @ weights)

    @property
    def cue_model(self) -> CueModel:
        """What the cues alone say of the label in the training rows, times the strength."""
        taken = self._taken
        return CueModel(indicator_cues(self.cues.values()), taken.weights.round(DIGITS), taken.bias.round(DIGITS))

    def offsets(self, texts: Texts) -> np.ndarray:
        """(rows, labels): log p(label | cues) − log p(label), at the strength."""
        common = np.log(self.shares.clip(min=1e-12))
        return log_softmax(self._taken.logits(indicators(self.cues.values(), texts)) + common, axis=1) - common

    @cached_property
    def dev_repeats(self) -> np.ndarray:
        return repeat_numbers(self.dev.texts.segments)

    @property
    def identity(self) -> str:
        held = [
            (cue.to_json(), cue.values(self.train.texts).tolist(), self.strength_of(name))
            for name, cue in self.cues.items()
        ]
        return fingerprint([held, [(rows.texts.segments, rows.gold.tolist()) for rows in (self.train, self.dev)]])

    def only(self, names: Iterable[str]) -> "Problem":
        cues = {name: self.cues[name] for name in names}
        return self if len(cues) == len(self.cues) else replace(self, cues=cues)

    def counts(self, cue: Cue) -> np.ndarray:
        """(values, labels): the training rows in each cell."""
        shape = len(cue.value_names), len(self.labels)
        cells = cue.values(self.train.texts) * shape[1] + self.train.gold
        return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)

    def neutral_weights(self, rows: Rows) -> np.ndarray:
        weights = self._link.neutral_weights(indicators(self.cues.values(), rows.texts), rows.gold)
        return weights / weights.mean()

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


def _padded(values: np.ndarray, rows: int, filler: float) -> np.ndarray:
    return np.concatenate([values, np.full((rows - len(values), *values.shape[1:]), filler)])
