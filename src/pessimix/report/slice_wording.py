"""One slice of a comparison in plain words."""

from collections.abc import Sequence

from pessimix.evaluation.paired import Change
from pessimix.evaluation.ranking import SubsetRanking
from pessimix.evaluation.slices import Slice

ON_NEUTRAL_ROWS = "with the rows weighted so that the cues say nothing of the label"
REFERENCES = {"cue": "such rows with the cue", "without cue": "such rows without the cue", "others": "the others"}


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


def telling(slices: Sequence[Slice]) -> list[Slice]:
    """Without those that repeat another's rows. Regressions keep their order; others go by their sure change."""

    def surely(each: Slice) -> float:
        return 1.0 if each.is_regression else max(each.accuracy.interval[0], -each.accuracy.interval[1])

    distinct: dict[tuple[str, int, int], Slice] = {}
    for each in sorted(slices, key=surely, reverse=True):
        distinct.setdefault((each.set, each.accuracy.gained, each.accuracy.lost), each)
    return list(distinct.values())


def finding(each: Slice) -> str:
    """What happened to it, in sentences whose first starts in lower case."""
    if each.ruin:
        return f"it {each.ruin}."
    plain, judged = each.accuracy, each.judged
    opening = f"{'more' if judged.change < 0 else 'fewer'} {_errors(each)}:"
    if judged.change < 0 and plain.change > judged.change / 2:  # its rows as they are would hide the loss
        return f"{opening} {ON_NEUTRAL_ROWS}, {_what_it_does(each, judged)} ({plain.rows:,} rows)."
    sentence = f"{opening} {_what_it_does(each, plain)} ({plain.rows:,} rows)."
    if abs(judged.change - plain.change) >= max(0.01, abs(plain.change) / 4):
        before, after = _rates(each, judged)
        sentence += f" It goes from {before} to {after} {ON_NEUTRAL_ROWS}."
    if each.reason == "below" and (other := each.reference):
        rate = 1 - other.after if each.flagged_as else other.after
        sentence += f" That is now worse than for {REFERENCES[other.kind]}, at {rate:.0%}."
    return sentence


def regression(each: Slice, slices: Sequence[Slice]) -> str:
    """Its finding and, if it has rows of several labels, which of them lost most."""
    parts = [part for part in slices if part.subset == each.subset and part.label is not None]
    if each.label is not None or each.ruin or not parts:
        return finding(each)
    most = max(parts, key=lambda part: part.accuracy.lost - part.accuracy.gained)
    return f"{finding(each)} The largest part is {_errors(most)}: {_what_it_does(most, most.accuracy)}."


def _errors(each: Slice) -> str:
    return "errors" if each.label is None else "false alarms" if each.flagged_as else "missed cases"


def _what_it_does(each: Slice, change: Change) -> str:
    (before, after), rows = _rates(each, change), describe(each)
    since = f"{'up' if (change.change < 0) == bool(each.flagged_as) else 'down'} from {before}"
    if each.flagged_as:
        return f"it flags {after} of the {rows} as “{each.flagged_as}”, {since}"
    if each.label is None:
        return f"it is right on {after} of {'the ' * (each.kind != 'all')}{rows}, {since}"
    return f"it catches {after} of the {rows}, {since}"


def _rates(each: Slice, change: Change) -> list[str]:
    digits = 0 if abs(change.change) >= 0.05 else 1
    return [f"{1 - share if each.flagged_as else share:.{digits}%}" for share in (change.before, change.after)]
