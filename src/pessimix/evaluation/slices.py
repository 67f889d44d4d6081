"""The slices of a comparison, and which of them are clearly better or worse."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from pessimix.evaluation.paired import SIGNIFICANCE, Change, holm, p_lower_share
from pessimix.evaluation.paired_set import PairedSet
from pessimix.evaluation.removed_cues import NO_ROWS, HeldCue, agreeing_rows, spilled_rows

LEAST_REFERENCE_ROWS = 20
REGRESSIONS = ("worse", "turned round")


@dataclass(frozen=True)
class Subset:
    """Some of a set's rows, whatever their labels."""

    kind: str  # all, cue, without cue, word or group
    name: str | None  # the cue's, or the group column's
    value: str | None  # the word, or the group
    rows: np.ndarray = field(repr=False)


@dataclass(frozen=True)
class Reference:
    """AFTER's accuracy on like rows, which the rows that agree with a cue may fall to but not below."""

    kind: str  # "without cue", or "others" where too few rows lack one
    rows: int
    accuracy: float
    p_value: float  # that the agreeing rows have both lost and ended below it


@dataclass
class Slice:
    """A subset's rows that have one gold label or, with None, any."""

    set: str
    kind: str
    name: str | None
    value: str | None
    label: str | None
    accuracy: Change  # on all of its rows
    tested: Change | None  # on those that agree with no cue. Spilled rows count as wrong before
    agreeing: Change | None  # on the others
    spilled: int
    reference: Reference | None
    verdict: str = "no clear change"  # or worse, turned round, partly worse, better, cost, slightly worse
    q_value: float = 1.0  # of the tests for a regression, corrected for the number of slices

    @property
    def is_regression(self) -> bool:
        return self.verdict in REGRESSIONS


def subsets_of(paired: PairedSet, cues: Sequence[HeldCue]) -> Iterator[Subset]:
    """Those that have any rows."""
    yield Subset("all", None, None, paired.rows)
    for cue in cues:
        if len(cue.rows):
            yield Subset("cue" if cue.word is None else "word", cue.name, cue.word, cue.rows)
            if cue.word is None and len(cue.rows) < len(paired.rows):
                yield Subset("without cue", cue.name, None, paired.others(cue.rows))
    for column, groups in paired.groups.items():
        yield from (Subset("group", column, value, rows) for value, rows in groups.items())


class Slicer:
    def __init__(self, paired: PairedSet, cues: Sequence[HeldCue]) -> None:
        self.paired, self.agrees, self.spilled = paired, agreeing_rows(paired, cues), spilled_rows(paired, cues)
        self._expected_right = paired.right_before & ~self.spilled
        self._classes = dict(paired.by_label(paired.rows))
        self._unhelped = dict(paired.by_label(np.flatnonzero(~self.agrees)))
        self._levels = {label: self._level(rows) for label, rows in self._unhelped.items()}

    def slices(self, subset: Subset) -> Iterator[Slice]:
        """The whole, unless it has only one gold label, and each label's part."""
        parts = list(self.paired.by_label(subset.rows))
        if len(parts) > 1 or subset.kind == "all":
            yield self._slice(subset, None, subset.rows)
        yield from (self._slice(subset, label, rows) for label, rows in parts)

    def _slice(self, subset: Subset, label: int | None, rows: np.ndarray) -> Slice:
        paired, helped, rest = self.paired, rows[self.agrees[rows]], rows[~self.agrees[rows]]
        agreeing = paired.change(helped) if len(helped) else None
        return Slice(
            paired.name,
            subset.kind,
            subset.name,
            subset.value,
            None if label is None else paired.labels[label],
            paired.change(rows),
            paired.change(rest, self._expected_right) if len(rest) else None,
            agreeing,
            int(self.spilled[rows].sum()),
            self._reference(label, helped, rest, agreeing) if agreeing and label is not None else None,
        )

    def _reference(self, label: int, helped: np.ndarray, rest: np.ndarray, agreeing: Change) -> Reference | None:
        """The slice's own other rows come first, since a group may be hard with the cue or without it."""
        kind, rows = "without cue", self._unhelped.get(label, NO_ROWS)
        if LEAST_REFERENCE_ROWS <= len(rest) < len(rows):
            rows, level = rest, self._level(rest)
        elif len(rows) < LEAST_REFERENCE_ROWS and len(self._classes[label]) > len(helped) + len(rows):
            kind, rows = "others", np.setdiff1d(self._classes[label], helped, assume_unique=True)
            level = self._level(rows)
        elif len(rows):
            level = self._levels[label]
        else:
            return None
        # Rows that were always hard are no regression, so they must have lost too.
        return Reference(kind, len(rows), level[0], max(agreeing.p_fall, p_lower_share(*self._level(helped), *level)))

    def _level(self, rows: np.ndarray) -> tuple[float, float]:
        """AFTER's accuracy, and how many independent rows it rests on."""
        right = self.paired.right_after[rows]
        return float(right.mean()), len(rows) * self.paired.worth(rows, right.astype(float))


def judge(slices: Sequence[Slice], tolerance: float) -> None:
    """Give each its verdict. The slices of all the sets are one family, so more files bring no more false alarms."""
    for each, gain, loss in zip(
        slices, holm([s.accuracy.p_rise for s in slices]), holm([s.accuracy.p_fall for s in slices]), strict=True
    ):
        if gain <= SIGNIFICANCE:
            each.verdict = "better"
        elif each.accuracy.change < 0 and (each.agreeing or each.spilled) and each.accuracy.p_fall <= SIGNIFICANCE:
            each.verdict = "cost"
        elif loss <= SIGNIFICANCE:
            each.verdict = "slightly worse"
    tests = [
        (each, "turned round", each.reference.p_value, min(-held.change, each.reference.accuracy - held.after))
        for each in slices
        if each.reference and (held := each.agreeing)
    ]
    tests += [(each, "worse", each.tested.p_fall, -each.tested.change) for each in slices if each.tested]
    for (each, verdict, _, size), q_value in zip(tests, holm([test[2] for test in tests]), strict=True):
        each.q_value = min(each.q_value, q_value)
        if q_value <= SIGNIFICANCE and size > tolerance:
            each.verdict = verdict
    # A subset's loss is not called expected when one of its labels has a regression.
    harmed = {(each.set, each.kind, each.name, each.value) for each in slices if each.is_regression}
    for each in slices:
        if each.verdict == "cost" and each.label is None and (each.set, each.kind, each.name, each.value) in harmed:
            each.verdict = "partly worse"
