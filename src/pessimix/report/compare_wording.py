"""A comparison in plain words."""

from collections.abc import Iterator, Sequence
from textwrap import fill

from pessimix.evaluation.comparison import Differences, SetComparison
from pessimix.evaluation.paired import Change
from pessimix.evaluation.ranking import SubsetRanking
from pessimix.evaluation.slices import Slice

SHOWN = 3
WORSE, GAINS, COSTS, OVERALL = "Clearly worse", "What it gains", "What it costs", "Overall"
NEXT = "What to do next"
ADVICE = {
    "regression": "Read the rows that changed in those slices. Keep BEFORE, unless you accept that loss.",
    "moved threshold": "Keep BEFORE, and move its threshold if you prefer this balance of errors.",
    "better": "Ship AFTER if these gains matter more to you than any cost shown here.",
    "worse": "Keep BEFORE, or compare again on rows where the cues mislead it.",
}


def subset_name(subset: Slice | SubsetRanking) -> str:
    """Words that can follow "rows"."""
    return {
        "all": "",
        "cue": f"with the cue “{subset.name}”",
        "without cue": f"without the cue “{subset.name}”",
        "word": f"with “{subset.value}”",
        "group": f"where {subset.name} is “{subset.value}”",
    }[subset.kind]


def describe(each: Slice) -> str:
    if each.label is None:
        return f"rows {subset_name(each)}" if each.kind != "all" else "all rows"
    return f"“{each.label}” rows {subset_name(each)}".strip()


def slice_verdict(each: Slice) -> str:
    shown = {"cost": "expected cost", "worse": "clearly worse", "turned round": "clearly worse: overshot"}
    return shown.get(each.verdict, each.verdict)


def signed(fraction: float) -> str:
    return f"{100 * fraction:+z.1f}".replace("-", "−")


def headline(found: Differences) -> str:
    verdicts = {each.verdict for each in found.slices}
    if found.regressions:
        how = "only moves the threshold, and " * found.only_threshold
        return f"Do not ship yet: AFTER {how}is clearly worse on {describe(telling(found.regressions)[0])}."
    if found.only_threshold:
        return "AFTER only moves the threshold. It tells the classes apart no better than BEFORE."
    if found.verdict == "better":
        if any(each.verdict == "better" and _misled(each, found) for each in found.slices):
            cost = ", and pays for it where they helped" * ("cost" in verdicts)
            return f"AFTER is better where the cues misled BEFORE{cost}. No regression was found."
        where = "" if all(each.slices[0].verdict == "better" for each in found.sets) else " on some rows"
        return f"AFTER is better{where}. No regression was found."
    if found.verdict == "worse":
        return "AFTER shows no clear gain, and loses some accuracy. None of that counts as a regression."
    if any(each.changed for each in found.sets):
        return "These rows show no clear difference between AFTER and BEFORE."
    return "AFTER gives the same answer as BEFORE on every row."


def summary(found: Differences) -> dict[str, list[str]]:
    """A few sentences under each title that has any."""

    def placed(name: str, sentence: str) -> str:
        return f"{name}: {sentence}" if len(found.sets) > 1 else sentence[0].upper() + sentence[1:]

    def listed(slices: Sequence[Slice]) -> list[str]:
        # A whole cue's gain says more than that of one of its words.
        shown = sorted(telling(slices), key=lambda each: each.kind == "word" and not each.is_regression)[:SHOWN]
        lines = [placed(each.set, finding(each)) for each in shown]
        more = len(slices) - len(lines)
        return lines + [f"And {more:,} more slice{'s' * (more > 1)}, which may share rows with these."] * bool(more)

    # A class that gains from a moved threshold is no gain of the model's.
    moved = {each.name for each in found.sets if each.threshold_moved_towards}
    # An expected cost may still fall hard on one group.
    costly = telling([each for each in found.slices if each.verdict == "cost" and each.kind in ("word", "group")])
    parts = {
        WORSE: listed(found.regressions),
        GAINS: listed([each for each in found.slices if each.verdict == "better" and each.set not in moved]),
        COSTS: [placed(each.name, line) for each in found.sets for line in _costs(each)]
        + [f"The largest cost{f', in {each.set}' * (len(found.sets) > 1)}: {finding(each)}" for each in costly[:1]]
        + listed([each for each in found.slices if each.verdict == "slightly worse"]),
        OVERALL: [placed(each.name, line) for each in found.sets for line in _overall(each)],
        NEXT: [ADVICE[found.verdict]] if found.verdict in ADVICE else [],
    }
    return {title: lines for title, lines in parts.items() if lines}


def as_text(found: Differences) -> str:
    lines = [fill(headline(found), 100)]
    for title, sentences in summary(found).items():
        lines += ["", title, *(fill(line, 100, initial_indent="  - ", subsequent_indent="    ") for line in sentences)]
    return "\n".join(lines)


def _misled(each: Slice, found: Differences) -> bool:
    """Whether its rows hold a removed cue that pulled towards another label."""
    cues = (cue for compared in found.sets if compared.name == each.set for cue in compared.cues)
    return (
        each.kind == "cue"
        and each.label is not None
        and any(cue.name == each.name and cue.label not in (None, each.label) for cue in cues)
    )


def _evidence(each: Slice) -> Change:
    """The rows that its verdict rests on."""
    return (each.agreeing if each.verdict == "turned round" else None) or each.accuracy


def telling(slices: Sequence[Slice]) -> list[Slice]:
    """The largest sure change first, without those that repeat another's rows."""

    def surely(each: Slice) -> float:
        change = each.tested if each.verdict == "worse" and each.tested else _evidence(each)
        return max(change.interval[0], -change.interval[1])

    distinct: dict[tuple[str, int, int], Slice] = {}
    for each in sorted(slices, key=surely, reverse=True):
        distinct.setdefault((each.set, _evidence(each).gained, _evidence(each).lost), each)
    return list(distinct.values())


def _from_to(change: Change) -> str:
    digits = 0 if abs(change.change) >= 0.05 else 1
    return f"from {change.before:.{digits}%} to {change.after:.{digits}%}"


def finding(each: Slice) -> str:
    change, rows = _evidence(each), describe(each)
    if each.verdict == "turned round" and each.reference:
        others = "such rows without a cue" if each.reference.kind == "without cue" else f"the other “{each.label}” rows"
        return (
            f"on {rows}{' that hold a cue' * (change.rows < each.accuracy.rows)}, accuracy goes {_from_to(change)} "
            f"({change.rows:,} rows). That overshoots: it now gets {each.reference.accuracy:.0%} on {others}."
        )
    sentence = f"on {rows}, accuracy goes {_from_to(change)} ({change.rows:,} rows)."
    if each.verdict == "worse" and each.tested and (each.agreeing or each.spilled):
        sentence += f" Leaving aside the fix's expected cost, it falls by {-100 * each.tested.change:.1f} points."
    return sentence


def _costs(compared: SetComparison) -> Iterator[str]:
    whole = compared.slices[0]
    if whole.agreeing and whole.agreeing.change < 0:
        collapsed = any(each.verdict == "turned round" for each in compared.slices)
        yield (
            f"on the {whole.agreeing.rows:,} rows where a cue gave the right answer away, accuracy goes "
            f"{_from_to(whole.agreeing)}. {'Only part of that is' if collapsed else 'That is'} expected."
        )
    if whole.spilled:
        yield f"about {whole.spilled:,} more rows were right only because they lack a cue. That help is gone too."
    for label in compared.unguarded:
        yield f"every “{label}” row holds a cue, so nothing can tell their loss from a collapse. Add some without."


def _overall(compared: SetComparison) -> Iterator[str]:
    accuracy, auc = compared.accuracy, compared.auc
    low, high = map(signed, accuracy.interval)
    yield (
        f"accuracy on all {compared.rows:,} rows goes from {accuracy.before:.1%} to {accuracy.after:.1%} "
        f"({signed(accuracy.change)} points, likely {low} to {high})"
        + (f", and AUC from {100 * auc.before:.1f} to {100 * auc.after:.1f}." if auc else ".")
    )
    if label := compared.threshold_moved_towards:
        yield (
            f"this is only a moved threshold: AFTER answers “{label}” more often, and these rows show no other "
            "change. BEFORE would do as well with its threshold moved."
        )
