"""The gate: which slices of a comparison are regressions.

1. A removed cue's own cells (the rows of one label that hold it, or lack it) may lose, but may not end below the
   same label's rows on the other side of the cue.
2. Every other slice is judged on cue-neutral rows, where it may lose no more than the tolerance.
3. A loss over a whole set, or of the head start that the cue gave a class, must be paid for by a clear gain over a
   whole set that a moved threshold would not give.

Nothing excuses a slice that gets an answer less often, and a ruined model fails whatever else is true.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from pessimix.evaluation.paired import SIGNIFICANCE, holm
from pessimix.evaluation.ruin import Ruin
from pessimix.evaluation.slices import Slice

CLEAR_LEAD = 0.05  # that a cell had over its reference, for its fall below it to be called a turn


class _Test(NamedTuple):
    slice: Slice
    reason: str
    p_value: float
    excess: float


def judge(
    slices: Sequence[Slice],
    ruins: Mapping[tuple[str | None, str], Sequence[Ruin]],
    paid_tasks: Collection[str | None],
    tolerance: float,
) -> None:
    """Give each its verdict. All the slices are one family, so more files and labels bring no more false alarms."""
    _describe_changes(slices)
    tests = [test for each in slices for test in _tests(each, each.task in paid_tasks, tolerance)]
    for test, q_value in zip(tests, holm([test.p_value for test in tests]), strict=True):
        each = test.slice
        each.q_value = min(each.q_value, q_value)
        if q_value <= SIGNIFICANCE and test.excess > tolerance:
            each.reason, each.excess = each.reason or test.reason, max(each.excess, test.excess)
            each.verdict = "turned round" if each.reason == "below" and _was_helped(each) else "worse"
    for each in (each for each in slices if each.kind == "all"):
        for ruin in (ruin for ruin in ruins[each.place] if ruin.label == each.label):
            each.verdict, each.reason, each.ruin = "worse", "ruined", ruin.description
    _withdraw_excuses(slices)


def _tests(each: Slice, is_paid_for: bool, tolerance: float) -> Iterator[_Test]:
    accuracy = each.accuracy
    if (answered := each.answered) and (answered.lost or answered.gained):
        yield _Test(each, "unanswered", answered.p_fall, -answered.change)
    if other := each.reference:
        gap_opened = (other.after - other.margin - accuracy.after) - max(0.0, other.before - accuracy.before)
        yield _Test(each, "below", other.p_value, min(-accuracy.change, gap_opened))
    if neutral := each.neutral:
        reason = "loss" if -neutral.change - each.head_start > tolerance else "unpaid head start"
        yield _Test(each, reason, neutral.p_fall, -neutral.change - each.allowed)
    if each.is_whole and neutral is not accuracy and not is_paid_for:
        yield _Test(each, "unpaid cost", accuracy.p_fall, -accuracy.change)


def _was_helped(each: Slice) -> bool:
    other = each.reference
    if other is None:
        return False
    return (each.kind, other.kind) == ("word", "others") or each.accuracy.before - other.before >= CLEAR_LEAD


def _describe_changes(slices: Sequence[Slice]) -> None:
    """The verdicts that fail no gate."""
    gains, losses = holm([s.accuracy.p_rise for s in slices]), holm([s.accuracy.p_fall for s in slices])
    tasks = len({each.task for each in slices})
    for each, gain, loss in zip(slices, gains, losses, strict=True):
        is_the_cues_doing = each.neutral is None or each.neutral.change + each.allowed > each.accuracy.change / 2
        if gain <= SIGNIFICANCE:
            each.verdict = "better"
        elif each.accuracy.change < 0 and each.accuracy.p_fall <= SIGNIFICANCE / tasks and is_the_cues_doing:
            each.verdict = "cost"
        elif loss <= SIGNIFICANCE:
            each.verdict = "slightly worse"


def _withdraw_excuses(slices: Sequence[Slice]) -> None:
    """A loss is not called expected or slight when some of its rows, or its whole class, have a regression."""
    harmed = [each for each in slices if each.reason in ("ruined", "unanswered", "loss", "below")]
    subsets = {each.subset for each in harmed}
    classes = {(each.place, each.label) for each in harmed if each.kind == "all"}
    for each in (each for each in slices if each.verdict in ("cost", "slightly worse")):
        has_harmed_part = each.label is None and each.subset in subsets
        if has_harmed_part or (each.place, each.label) in classes:
            each.verdict = "partly worse"
