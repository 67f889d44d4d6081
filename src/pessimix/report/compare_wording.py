"""A comparison in plain words."""

import math
from collections.abc import Iterator, Sequence
from textwrap import fill

from pessimix.errors import argument
from pessimix.evaluation.comparison import Differences, SetComparison
from pessimix.evaluation.slices import Slice
from pessimix.report.slice_wording import ON_NEUTRAL_ROWS, finding, regression, signed, subset_name, telling

SHOWN = 3
WORSE, GAINS, COSTS, OVERALL = "Clearly worse", "What it gains", "What it costs", "Overall"
UNTESTED, NEXT = "What could not be tested", "What to do next"
ADVICE = {
    "moved threshold": "Keep BEFORE, and move its threshold if you prefer this balance of errors.",
    "better": "Ship AFTER if these gains matter more to you than any cost shown here.",
    "worse": "Keep BEFORE, or compare again on rows where the cues mislead it.",
}


def headline(found: Differences) -> str:
    if found.regressions:
        largest = found.regressions[0]
        moved = ": AFTER only moves the threshold" * found.only_threshold
        return f"Do not ship yet{moved}. {_placed(found, largest.set, regression(largest, found.slices))}"
    if found.only_threshold:
        return "AFTER only moves the threshold. It tells the classes apart no better than BEFORE."
    if found.verdict == "better":
        if any(each.verdict == "better" and _misled(each, found) for each in found.slices):
            cost = ", and pays for it where they helped" * any(each.verdict == "cost" for each in found.slices)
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

    def listed(slices: Sequence[Slice]) -> list[str]:
        # A whole cue's change says more than that of one of its words.
        shown = sorted(telling(slices), key=lambda each: each.kind == "word" and not each.is_regression)[:SHOWN]
        lines = [_placed(found, each.set, finding(each)) for each in shown]
        more = len(slices) - len(lines)
        return lines + [f"And {more:,} more slice{'s' * (more > 1)}, which may share rows with these."] * bool(more)

    # A class that gains from a moved threshold is no gain of the model's, and a ruined model has none to speak of.
    hollow = {each.name for each in found.sets if each.threshold_moved_towards or any(s.ruin for s in each.slices)}
    losses = [each for each in found.slices if each.verdict in ("cost", "slightly worse", "partly worse")]
    parts = {
        WORSE: listed(found.regressions),
        GAINS: listed([each for each in found.slices if each.verdict == "better" and each.set not in hollow]),
        COSTS: listed([each for each in losses if each.label is not None] or losses),
        OVERALL: [_placed(found, each.name, line) for each in found.sets for line in _overall(each)],
        UNTESTED: [_placed(found, each.name, line) for each in found.sets for line in _untested(found, each)],
        NEXT: list(next_steps(found, argument("tolerance"))),
    }
    return {title: lines for title, lines in parts.items() if lines}


def next_steps(found: Differences, tolerance: str) -> Iterator[str]:
    """`tolerance` is that setting, as its reader knows it."""
    reasons = {each.reason for each in found.regressions}
    if not reasons:
        yield from filter(None, [ADVICE.get(found.verdict)])
    elif "ruined" in reasons:
        yield "Do not use this model, at any tolerance. If it is a fix, its cues may be what the task is about."
    else:
        if reasons <= {"unpaid cost", "unpaid head start"}:
            yield from _unpaid(found)
        needed = math.floor(100 * max(each.excess for each in found.regressions)) + 1
        accepting = f", unless you accept these losses. To accept them, set {tolerance} to {needed}"
        yield f"Keep the earlier model{accepting * (needed < 100)}."


def _unpaid(found: Differences) -> Iterator[str]:
    """For a fix whose only losses are those that any real fix has."""
    whole = next(each.slices[0] for each in found.sets if each.name == found.regressions[0].set)
    neutral = whole.neutral or whole.accuracy
    yield _placed(
        found,
        whole.set,
        f"the fix changes accuracy by {signed(whole.accuracy.change)} points on the rows as they are. If the cues are "
        f"unfair and stop holding, expect {signed(neutral.change)}: that is the change {ON_NEUTRAL_ROWS}.",
    )
    yield (
        "These rows cannot tell which will happen, since no file shows a clear gain that pays for the loss. Add a file "
        "from another source or time."
    )


def as_text(found: Differences) -> str:
    lines = [fill(headline(found), 100)]
    for title, sentences in summary(found).items():
        lines += ["", title, *(fill(line, 100, initial_indent="  - ", subsequent_indent="    ") for line in sentences)]
    return "\n".join(lines)


def _placed(found: Differences, name: str, sentence: str) -> str:
    return f"In {name}, {sentence}" if len(found.sets) > 1 else sentence[0].upper() + sentence[1:]


def _misled(each: Slice, found: Differences) -> bool:
    """Whether its rows hold a removed cue that pulled towards another label."""
    cues = (cue for compared in found.sets if compared.name == each.set for cue in compared.cues)
    return (
        each.kind == "cue"
        and each.label is not None
        and any(cue.name == each.name and cue.label not in (None, each.label) for cue in cues)
    )


def _overall(compared: SetComparison) -> Iterator[str]:
    accuracy, auc, two = compared.accuracy, compared.auc, compared.two_classes
    low, high = map(signed, accuracy.interval)
    yield (
        f"accuracy on all {compared.rows:,} rows goes from {accuracy.before:.1%} to {accuracy.after:.1%} "
        f"({signed(accuracy.change)} points, likely {low} to {high})"
        + (f", and AUC from {100 * auc.before:.1f} to {100 * auc.after:.1f}." if auc else ".")
    )
    if two and compared.changed and (alarms := two.subsets[0].false_positives):
        sides = [(each, each.false_positives) for each in two.subsets if each.kind in ("cue", "without cue")][:2]
        parts = [f"; {subset_name(each)}, from {it.before:.1%} to {it.after:.1%}" for each, it in sides if it]
        yield (
            f"with both set to catch {two.recall:.0%} of the “{two.positive}” rows, false alarms go from "
            f"{alarms.before:.1%} to {alarms.after:.1%}{''.join(parts)}."
        )
    if label := compared.threshold_moved_towards:
        yield (
            f"this is only a moved threshold: AFTER answers “{label}” more often, and these rows show no other "
            "change. BEFORE would do as well with its threshold moved."
        )


def _untested(found: Differences, compared: SetComparison) -> Iterator[str]:
    for column, (small, count) in found.small_groups(compared).items():
        yield (
            f"{small:,} of the {count:,} groups in “{column}” have fewer than {found.fewest_rows} rows, which is too "
            "few to show any loss. Merge them into larger groups, or add rows."
        )
