"""One slice of a comparison in plain words. Sentences, tables and pictures all take their figures from `rates`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from pessimix.evaluation.paired import Change
from pessimix.evaluation.ranking import SubsetRanking
from pessimix.evaluation.slices import Slice

ON_NEUTRAL_ROWS = "with the rows weighted so that the cues say nothing of the label"
REFERENCES = {"cue": "such rows with the cue", "without cue": "such rows without the cue", "others": "the others"}
ACCURACY, RECALL, SPECIFICITY = "accuracy", "recall", "specificity"
FALSE_ALARMS, NO_ANSWER = "false alarms", "no answer"  # of which less is better
SHOWN = 3
ROWS_FOR_A_DECIMAL = 1000


@dataclass(frozen=True)
class Rate:
    """A share of some rows under each model, by the name that it has wherever it is shown."""

    name: str
    rows: int
    before: float
    after: float
    interval: Sequence[float]  # of the change
    on_neutral_rows: bool = False

    @classmethod
    def of(cls, name: str, change: Change, on_neutral_rows: bool = False) -> Self:
        """`change` is in the share that is right, or that is answered."""
        if name in (FALSE_ALARMS, NO_ANSWER):
            interval = [-end for end in change.interval[::-1]]
            return cls(name, change.rows, 1 - change.before, 1 - change.after, interval, on_neutral_rows)
        return cls(name, change.rows, change.before, change.after, change.interval, on_neutral_rows)

    @property
    def shown(self) -> tuple[str, str]:
        return percentages(self)


def share_of(share: float, rows: int) -> str:
    """Its digits never depend on the figure beside it, so that it reads the same everywhere."""
    is_nearly_all_or_none = 0 < round(min(share, 1 - share), 9) < 0.01
    return f"{share:z.{int(rows >= ROWS_FOR_A_DECIMAL or is_nearly_all_or_none)}%}"


def percentages(pair: Rate | Change) -> tuple[str, str]:
    return share_of(pair.before, pair.rows), share_of(pair.after, pair.rows)


def signed(fraction: float) -> str:
    return f"{100 * fraction:+z.1f}".replace("-", "−")


def subset_name(subset: Slice | SubsetRanking) -> str:
    """Words that can follow "rows"."""
    return {
        "all": "",
        "cue": f"with the cue “{subset.name}”",
        "without cue": f"without the cue “{subset.name}”",
        "word": f"with “{subset.value}”",
        "value": f"where {subset.name} is “{subset.value}”",
        "group": f"where {subset.name} is “{subset.value}”",
    }[subset.kind]


def describe(each: Slice) -> str:
    if each.label is None:
        return f"rows {subset_name(each)}" if each.kind != "all" else "all rows"
    return f"“{each.label}” rows {subset_name(each)}".strip()


def slice_verdict(each: Slice) -> str:
    shown = {"cost": "expected cost", "worse": "clearly worse", "turned round": "clearly worse: overshot"}
    return shown.get(each.verdict, each.verdict)


def own_rate(each: Slice) -> Rate:
    """Of its rows as they are. A row with no answer is wrong, and yet is no false alarm."""
    if each.label is None or not each.flagged_as:
        return Rate.of(RECALL if each.label is not None else ACCURACY, each.accuracy)
    return Rate.of(SPECIFICITY if each.answered else FALSE_ALARMS, each.accuracy)


def rates(each: Slice) -> list[Rate]:
    """First the one that it is known by."""
    plain, judged = each.accuracy, each.judged
    found = [(plain, own_rate(each))]
    is_far = abs(judged.change - plain.change) >= max(0.01, abs(plain.change) / 4)
    if judged is each.neutral and judged != plain and (is_far or judged is each.shown):
        found.append((judged, Rate.of(found[0][1].name, judged, on_neutral_rows=True)))
    if each.answered and min(each.answered.before, each.answered.after) < 1:
        found.append((each.answered, Rate.of(NO_ANSWER, each.answered)))
    return [rate for change, rate in sorted(found, key=lambda it: it[0] is not each.shown)]


def telling(slices: Sequence[Slice]) -> list[Slice]:
    """Without those that repeat another's rows. Regressions keep their order; others go by their sure change."""

    def surely(each: Slice) -> float:
        return 1.0 if each.is_regression else max(each.accuracy.interval[0], -each.accuracy.interval[1])

    return _distinct(sorted(slices, key=surely, reverse=True))


def largest(losses: Sequence[Slice], count: int = SHOWN) -> list[Slice]:
    """What a summary shows of some losses, which come with the largest first.

    A small slice easily loses the most points. So each set's loss that costs the most rows is shown too.
    """
    firsts = {each.subset: each for each in losses[::-1]}

    def says_more(each: Slice) -> bool:  # a mixed slice and its parts repeat each other
        first = firsts[each.subset]
        return each is first or bool(each.ruin) or None not in (each.label, first.label)

    losses = _distinct(list(filter(says_more, losses)))
    places = list(dict.fromkeys(each.place for each in losses))[:count]
    heaviest = [
        max((each for each in losses if each.place == place), key=lambda it: (it.label is not None, _rows_lost(it)))
        for place in places
    ]
    return [each for number, each in enumerate(losses) if number < count or each in heaviest]


def _rows_lost(each: Slice) -> int:
    return each.shown.lost - each.shown.gained


def _distinct(slices: Sequence[Slice]) -> list[Slice]:
    distinct: dict[object, Slice] = {}
    for each in slices:
        distinct.setdefault((each.place, each.shown.gained, each.shown.lost), each)
    return list(distinct.values())


def finding(each: Slice) -> str:
    """What happened to it, in sentences whose first starts in lower case."""
    first, *others = rates(each)
    if each.ruin:
        sentences, others = [f"it {each.ruin}."], [rate for rate in rates(each) if rate.name == NO_ANSWER]
    else:
        errors = {RECALL: "missed cases", FALSE_ALARMS: FALSE_ALARMS, NO_ANSWER: "rows with no answer"}
        opening = f"{'more' if each.shown.change < 0 else 'fewer'} {errors.get(first.name, 'errors')}"
        sentences = [f"{opening}: {what_it_does(each, first)} ({each.accuracy.rows:,} rows)."]
    for rate in others:
        before, after = rate.shown
        if rate.on_neutral_rows:
            sentences.append(f"It goes from {before} to {after} {ON_NEUTRAL_ROWS}.")
        elif rate.name == NO_ANSWER:
            sentences.append(f"It gives no answer to {after} of them, and the earlier model to {before}.")
    if each.reason == "below" and (other := each.reference):
        level = 1 - other.after if first.name == FALSE_ALARMS else other.after
        sentences.append(f"That is now worse than for {REFERENCES[other.kind]}, at {share_of(level, other.rows)}.")
    return " ".join(sentences)


def regression(each: Slice, slices: Sequence[Slice]) -> str:
    """Its finding and, if it has rows of several labels, which of them lost most."""
    parts = [part for part in slices if part.subset == each.subset and part.label is not None]
    if each.label is not None or each.ruin or each.shown is each.answered or not parts:
        return finding(each)
    most = max(parts, key=lambda part: part.accuracy.lost - part.accuracy.gained)
    return f"{finding(each)} Above all, {what_it_does(most, own_rate(most))}."


def what_it_does(each: Slice, rate: Rate) -> str:
    before, after = rate.shown
    rows = f"{after} of {'the ' * (not each.is_whole)}{describe(each)}"
    does = {
        RECALL: f"catches {rows}",
        FALSE_ALARMS: f"flags {rows} as “{each.flagged_as}”",
        NO_ANSWER: f"gives no answer to {rows}",
    }.get(rate.name, f"is right on {rows}")
    since = f"{'up' if rate.after > rate.before else 'down'} from {before}" if before != after else "as before"
    return f"{ON_NEUTRAL_ROWS}, " * rate.on_neutral_rows + f"it {does}, {since}"
