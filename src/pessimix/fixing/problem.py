"""What a fix works on: the rows, and the cues to remove."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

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

    def with_added(self, kept: Sequence[Made], denied: Sequence[Made], label: int) -> "Rows":
        """These rows, then some that have the label, then some that have any other."""
        made = [*kept, *denied]
        added = self.texts.take(source for source, _ in made).with_rows(row for _, row in made)
        is_denied = np.zeros(len(self.gold), bool) if self.is_denied is None else self.is_denied
        return Rows(
            Texts.joined([self.texts, added]),
            np.append(self.gold, np.full(len(made), label)),
            is_denied=np.append(is_denied, np.arange(len(made)) >= len(kept)),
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
    def _columns(self) -> list[Cue]:
        return list(dict.fromkeys(column for cue in self.cues.values() for column in (cue, *cue.members())))

    @cached_property
    def _link(self) -> CueLink:
        return CueLink.fit(_indicators(self._columns, self.train.texts), self.train.gold, len(self.labels))

    @property
    def cue_model(self) -> CueModel:
        """What the cues alone say of the label, in the training rows."""
        return CueModel(self._columns, self._link.weights.round(DIGITS), self._link.bias.round(DIGITS))

    @cached_property
    def dev_repeats(self) -> np.ndarray:
        return repeat_numbers(self.dev.texts.segments)

    @property
    def identity(self) -> str:
        held = [(cue.to_json(), cue.values(self.train.texts).tolist()) for cue in self.cues.values()]
        return fingerprint([held, [(rows.texts.segments, rows.gold.tolist()) for rows in (self.train, self.dev)]])

    def only(self, names: Iterable[str]) -> "Problem":
        return replace(self, cues={name: self.cues[name] for name in names})

    def neutral_weights(self, rows: Rows) -> np.ndarray:
        weights = self._link.neutral_weights(_indicators(self._columns, rows.texts), rows.gold)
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


def _indicators(cues: list[Cue], texts: Texts) -> sparse.csr_array:
    """(rows, cues) of 0 and 1."""
    held = [np.empty(0, int), *(cue.rows(texts) for cue in cues)]
    rows, ends = np.concatenate(held).astype(np.int32), np.cumsum(list(map(len, held)), dtype=np.int32)
    return sparse.csc_array((np.ones(len(rows)), rows, ends), (len(texts), len(cues))).tocsr()
