"""The figures of each slice of a comparison, from which the gate and the pages are read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pessimix.cues.indicators import as_matrix
from pessimix.data.clusters import likeness, worth_of_a_row
from pessimix.evaluation.neutral import CueLink
from pessimix.evaluation.paired import Change, p_lower_share, paired_change
from pessimix.evaluation.paired_set import NO_ANSWER, PairedSet
from pessimix.evaluation.subsets import Subset

LEAST_REFERENCE_ROWS = 20
# Sources and topics differ even for a model that never saw the shortcut. Their cells may end this share of their old
# lead below the others.
NATURAL_GAP = 1 / 3


@dataclass(frozen=True)
class Reference:
    """The rows of the same label on the other side of a cue, whose accuracy a cue's cell may fall to but not below."""

    kind: str  # "cue", "without cue", or "others" for a value, and for a word whose list nearly every row holds
    rows: int
    before: float
    after: float
    margin: float  # how far below them the cell may end
    p_value: float  # that it has both lost and ended below that


@dataclass
class Slice:
    """A subset's rows that have one gold label or, with None, any."""

    set: str
    kind: str
    name: str | None
    value: str | None
    label: str | None
    flagged_as: str | None  # the positive label, if these are the other class's rows. An error is then a false alarm
    accuracy: Change
    neutral: Change | None = None  # on cue-neutral rows, with `p_fall` beyond `allowed`. None for a cue's own rows
    head_start: float = 0.0  # how much of that loss is only what the cues had given its class
    allowed: float = 0.0  # the part of the head start that a gain on a whole set pays for
    reference: Reference | None = None  # only for a cue's own rows of one label
    verdict: str = "no clear change"  # or worse, turned round, partly worse, better, cost, slightly worse
    reason: str | None = None  # for a regression: ruined, unanswered, loss, below, unpaid head start or unpaid cost
    excess: float = 0.0  # the tolerance that would let it pass
    ruin: str | None = None  # in words that can follow "it"
    q_value: float = 1.0  # of the tests for a regression, corrected for the number of slices
    answered: Change | None = None  # in the share of its rows that get any label. None if all of the set's do
    task: str | None = None  # where rows have several labels, the one that it is about

    @property
    def is_regression(self) -> bool:
        return self.reason is not None

    @property
    def place(self) -> tuple[str | None, str]:
        return self.task, self.set

    @property
    def subset(self) -> tuple[str | None, ...]:
        """The same for each of a subset's slices."""
        return *self.place, self.kind, self.name, self.value

    @property
    def is_whole(self) -> bool:
        return self.kind == "all" and self.label is None

    @property
    def unanswered(self) -> list[int]:
        """How many of its rows get no label, from each model."""
        shares = (self.answered.before, self.answered.after) if self.answered else (1, 1)
        return [round(self.accuracy.rows * (1 - share)) for share in shares]

    @property
    def judged(self) -> Change:
        """The figures that its verdict rests on."""
        if self.answered and self.reason == "unanswered" and self.answered.change <= self.accuracy.change / 2:
            return self.answered
        return self.neutral if self.neutral and self.reason in ("loss", "unpaid head start") else self.accuracy

    @property
    def shown(self) -> Change:
        """The figures that it is known by: those of its rows as they are, unless they would hide a loss."""
        judged = self.judged
        is_hidden = judged.change < 0 and self.accuracy.change > judged.change / 2
        return judged if is_hidden or judged is self.answered else self.accuracy


class Slicer:
    """`removed` has the subsets of the cues that AFTER was meant to stop leaning on. `gain` is the best of any set."""

    def __init__(self, paired: PairedSet, removed: Sequence[Subset], gain: float, positive: int | None) -> None:
        self.paired, self.positive, self.has_cues = paired, positive, bool(removed)
        sides = (paired.before, paired.after)
        self._answered = [] if paired.both_answer.all() else [side.chosen != NO_ANSWER for side in sides]
        self._classes = dict(paired.by_label(paired.rows))
        self._sides = {(each.kind, each.name): dict(paired.by_label(each.rows)) for each in removed if not each.value}
        held = as_matrix([each.rows for each in removed if each.kind != "without cue"], len(paired.rows))
        self._weights = CueLink.fit(held, paired.gold, len(paired.labels)).neutral_weights(held, paired.gold)
        self._head_starts, self._allowed = np.zeros((2, len(paired.labels)))
        for label, level in self._unhelped_levels(removed, held.sum(1) == 0).items() if removed else ():
            self._head_starts[label], self._allowed[label] = self._head_start(self._classes[label], level, gain)

    def slices(self, subset: Subset) -> Iterator[Slice]:
        """The whole, unless it has only one gold label, and each label's part."""
        parts, clusters = list(self.paired.by_label(subset.rows)), self.paired.clusters
        if subset.kind == "group" and np.ptp(clusters[subset.rows]) == 0:
            clusters = self.paired.repeats  # what is said of this cluster is said of no other
        if len(parts) > 1 or subset.kind == "all":
            yield self._slice(subset, None, subset.rows, clusters)
        yield from (self._slice(subset, label, rows, clusters) for label, rows in parts)

    def _slice(self, subset: Subset, label: int | None, rows: np.ndarray, clusters: np.ndarray) -> Slice:
        labels, accuracy = self.paired.labels, self._change(rows, clusters)
        name = None if label is None else labels[label]
        flagged_as = None if self.positive is None or label in (None, self.positive) else labels[self.positive]
        found = Slice(self.paired.name, subset.kind, subset.name, subset.value, name, flagged_as, accuracy)
        found.task = self.paired.task
        if self._answered:
            found.answered = paired_change(self._answered[0][rows], self._answered[1][rows], clusters[rows])
        if not self.has_cues:
            found.neutral = accuracy
        elif not subset.is_of_a_cue or (subset.kind == "value" and label is None):
            gold, weights = self.paired.gold[rows], self._weights[rows]
            found.head_start = float(np.average(self._head_starts[gold], weights=weights))
            found.allowed = float(np.average(self._allowed[gold], weights=weights))
            found.neutral = self._change(rows, clusters, self._weights, found.allowed)
        elif label is not None:
            found.reference = self._reference(subset, label, rows, accuracy)
        return found

    def _unhelped_levels(self, removed: Sequence[Subset], holds_none: np.ndarray) -> dict[int, float]:
        """BEFORE's recall of each class where no cue helps it, or 1 where too few rows show that.

        Every row has some value of a column. So there it is the recall on the value that helps least, but no less than
        the mean of all classes: a column that helps each class on some values gives none a head start.
        """
        right, values = self.paired.right_before, [each.rows for each in removed if each.kind == "value"]
        levels = dict.fromkeys(self._classes, 1.0)
        for rows in values or [np.flatnonzero(holds_none)]:
            for label, cell in self.paired.by_label(rows):
                if len(cell) >= LEAST_REFERENCE_ROWS:
                    levels[label] = min(levels[label], float(right[cell].mean()))
        mean = np.mean([np.average(right[rows], weights=self._weights[rows]) for rows in self._classes.values()])
        return {label: max(level, float(mean)) for label, level in levels.items()} if values else levels

    def _head_start(self, rows: np.ndarray, unhelped: float, gain: float) -> tuple[float, float]:
        """How much of a class's loss on cue-neutral rows the cues had given it, and how much of that `gain` pays for.

        Even there, a model that reads a cue as "bug" finds more bugs than it does `unhelped`. And if none of a class's
        rows go against the cue, weights cannot show the rows on which a fix would gain.
        """
        neutral = self._change(rows, self.paired.clusters, self._weights)
        lead, loss = max(0.0, neutral.before - unhelped), max(0.0, -neutral.change)
        unseen = max(0.0, 1 / self._weights[rows].mean() - 1) * neutral.after
        return min(loss, lead + unseen), min(loss, min(lead, gain) + unseen) if gain else 0.0

    def _change(
        self, rows: np.ndarray, clusters: np.ndarray, weights: np.ndarray | None = None, allowed: float = 0.0
    ) -> Change:
        before, after = self.paired.right_before[rows], self.paired.right_after[rows]
        return paired_change(before, after, clusters[rows], None if weights is None else weights[rows], allowed)

    def _reference(self, subset: Subset, label: int, rows: np.ndarray, accuracy: Change) -> Reference | None:
        kind = "cue" if subset.kind == "without cue" else "without cue"
        others = self._sides.get((kind, subset.name), {}).get(label, rows[:0])
        if subset.kind == "value" or (subset.kind == "word" and len(others) < LEAST_REFERENCE_ROWS):
            kind, others = "others", np.setdiff1d(self._classes[label], rows, assume_unique=True)
        if not len(others):
            return None
        before, (after, worth) = float(self.paired.right_before[others].mean()), self._level(others)
        margin = NATURAL_GAP * max(0.0, accuracy.before - before) * subset.is_a_kind_of_text
        # Rows that were always hard are no regression, so they must have lost too.
        p_value = max(accuracy.p_fall, p_lower_share(*self._level(rows), max(0.0, after - margin), worth))
        return Reference(kind, len(others), before, after, margin, p_value)

    def _level(self, rows: np.ndarray) -> tuple[float, float]:
        """AFTER's accuracy, and how many independent rows it rests on."""
        right, clusters = self.paired.right_after[rows].astype(float), self.paired.clusters[rows]
        return float(right.mean()), len(rows) * worth_of_a_row(clusters, likeness(right, clusters))
