"""A comparison in plain words."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from textwrap import fill
from typing import NamedTuple

from pessimix.errors import argument
from pessimix.evaluation.comparison import Differences, SetComparison
from pessimix.evaluation.slices import Slice
from pessimix.report.slice_wording import (
    ON_NEUTRAL_ROWS,
    SHOWN,
    describe,
    finding,
    largest,
    own_rate,
    percentages,
    regression,
    share_of,
    signed,
    subset_name,
    telling,
    what_it_does,
)

WORSE, GAINS, COSTS, OVERALL = "Also clearly worse", "What it gains", "What it costs", "Overall"
UNANSWERED, UNTESTED, NEXT = "Rows with no answer", "What could not be tested", "What to do next"
OTHER_COSTS = "Other losses"
CUES_SHOWN, LABELS_IN_DETAIL = 6, 10
ADVICE = {
    "moved threshold": "Keep BEFORE, and move its threshold if you prefer this balance of errors.",
    "better": "Ship AFTER if these gains matter more to you than any cost shown here.",
    "worse": "Keep BEFORE, or compare again on rows where the cues mislead it.",
}


class Line(NamedTuple):
    text: str
    slice: Slice | None = None  # whose rows stand behind it


def headline(found: Differences) -> str:
    if found.regressions:
        worst = found.regressions[0]
        moved = ": AFTER only moves the threshold" * found.only_threshold
        return f"Do not ship yet{moved}. {placed(found, worst.place, regression(worst, found.slices))}"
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


def losses(found: Differences) -> list[Slice]:
    """Those that fail no gate. Those of slices that are too small to test come last."""
    fewest = found.fewest_rows
    return sorted(_of_one_class(found.losses), key=lambda each: each.accuracy.rows < fewest)


def _of_one_class(slices: list[Slice]) -> list[Slice]:
    """A mixed slice only repeats its parts."""
    parted = {each.subset for each in slices if each.label is not None}
    return [each for each in slices if each.label is not None or each.subset not in parted]


def summary(found: Differences, tolerance: str = "the tolerance") -> dict[str, list[Line]]:
    """What follows the headline: a few sentences under each title that has any. Losses come first."""

    def listed(shown: Sequence[Slice], more: int) -> list[Line]:
        lines = [Line(placed(found, each.place, finding(each)), each) for each in shown]
        rest = Line(f"And {more:,} more slice{'s' * (more > 1)}, which may share rows with these.")
        return [*lines, rest] if lines and more else lines

    def of_sets(lines: Iterable[tuple[tuple[str | None, str], str]]) -> list[Line]:
        return [Line(placed(found, *each)) for each in dict.fromkeys(lines)]

    # A class that gains from a moved threshold is no gain of the model's, and a ruined model has none to speak of.
    hollow = {each.place for each in found.sets if each.threshold_moved_towards or any(s.ruin for s in each.slices)}
    gains = _of_one_class([each for each in found.slices if each.verdict == "better" and each.place not in hollow])
    count = 1 if found.regressions else SHOWN  # of the rest, which then decides nothing
    best = sorted(telling(gains), key=lambda each: each.kind == "word")[:count]  # a whole cue says more than a word
    worse, costs = largest(found.regressions), largest(losses(found), count)
    worst_task = detailed_tasks(found)[:1]
    overall = (  # only a set's first sentence needs its task, as the others name the classes
        ((None if number else each.task, each.name), line)
        for each in found.sets
        if each.task in worst_task
        for number, line in enumerate(_overall(each))
    )
    parts = {
        WORSE: listed(worse[1:], len(found.regressions) - len(worse)),
        OTHER_COSTS if worse else COSTS: listed(costs, len(losses(found)) - len(costs)),
        GAINS: listed(best, len(gains) - len(best)),
        UNANSWERED: of_sets(((None, each.name), line) for each in found.sets for line in _unanswered(each)),
        OVERALL: [*map(Line, _over_labels(found)), *of_sets(overall)],
        UNTESTED: of_sets(((None, each.name), line) for each in found.sets for line in _small_groups(found, each))
        + list(map(Line, _rare_labels(found))),
        NEXT: list(map(Line, next_steps(found, tolerance))),
    }
    return {title: lines for title, lines in parts.items() if lines}


def detailed_tasks(found: Differences) -> list[str | None]:
    """Of several labels, only those that clearly changed, the worst first."""
    clear = (each.task for each in found.slices if each.verdict != "no clear change" or not each.task)
    return list(dict.fromkeys(clear))[:LABELS_IN_DETAIL]


def class_sizes(compared: SetComparison, kind: str = "all") -> dict[bool, int]:
    """Of two classes, the rows of the positive one (True) and of the other."""
    return {not it.flagged_as: it.accuracy.rows for it in compared.slices if it.kind == kind and it.label is not None}


def matched_recall(compared: SetComparison) -> str:
    return share_of(compared.two_classes.recall, class_sizes(compared)[True]) if compared.two_classes else ""


def next_steps(found: Differences, tolerance: str) -> Iterator[str]:
    """`tolerance` is that setting, as its reader knows it."""
    reasons = {each.reason for each in found.regressions}
    if any(each.answered and each.shown is each.answered for each in found.regressions):
        yield "Read what it said in place of a label: the changed rows have its replies."
    if not reasons:
        yield from filter(None, [ADVICE.get(found.verdict)])
    elif "ruined" in reasons:
        has_cues = any(each.cues for each in found.sets)
        yield "Do not use this model, at any tolerance." + " Its cues may be what the task is about." * has_cues
    else:
        if reasons <= {"unpaid cost", "unpaid head start"}:
            yield from _unpaid(found)
        needed = math.floor(100 * max(each.excess for each in found.regressions)) + 1
        accepting = f", unless you accept these losses. To accept them, set {tolerance} to {needed}"
        yield f"Keep the earlier model{accepting * (needed < 100)}."


def _unpaid(found: Differences) -> Iterator[str]:
    """For a fix whose only losses are those that any real fix has."""
    whole = next(each.slices[0] for each in found.sets if each.place == found.regressions[0].place)
    neutral = whole.neutral or whole.accuracy
    yield placed(
        found,
        whole.place,
        f"the fix changes accuracy by {signed(whole.accuracy.change)} points on the rows as they are. If the cues are "
        f"unfair and stop holding, expect {signed(neutral.change)}: that is the change {ON_NEUTRAL_ROWS}.",
    )
    yield (
        "These rows cannot tell which will happen, since no file shows a clear gain that pays for the loss. Add a file "
        "from another source or time."
    )


def as_text(found: Differences) -> str:
    parts = {title: [line.text for line in lines] for title, lines in summary(found, argument("tolerance")).items()}
    if worst := [*found.regressions, *losses(found)][:1]:
        pointer = "Read the rows that changed: changed.jsonl names the slices and groups of each."
        pointer += f" Start with the {describe(worst[0])}." * (not worst[0].is_whole)
        parts.setdefault(NEXT, []).append(pointer)
    wrap = partial(fill, width=100, break_on_hyphens=False)
    lines = [wrap(headline(found))]
    for title, sentences in parts.items():
        lines += ["", title, *(wrap(line, initial_indent="  - ", subsequent_indent="    ") for line in sentences)]
    return "\n".join(lines)


def placed(found: Differences, place: tuple[str | None, str], sentence: str) -> str:
    """The sentence, after its label and its file where there are several."""
    task, name = place
    where = [f"for the label “{task}”"] * bool(task) + [f"in {name}"] * (len({each.name for each in found.sets}) > 1)
    whole = ", ".join(filter(None, [" ".join(where), sentence]))
    return whole[0].upper() + whole[1:]


def _misled(each: Slice, found: Differences) -> bool:
    """Whether its rows hold a removed cue that pulled towards another label."""
    cues = (cue for compared in found.sets if compared.place == each.place for cue in compared.cues)
    return (
        each.kind == "cue"
        and each.label is not None
        and any(cue.name == each.name and cue.label not in (None, each.label) for cue in cues)
    )


def _over_labels(found: Differences) -> Iterator[str]:
    if len(found.tasks) > 1:
        worse = list(dict.fromkeys(f"“{each.task}”" for each in found.regressions))
        count = f"{len(worse) or 'None'} of the {len(found.tasks)} labels {'are' if worse[1:] else 'is'} clearly worse"
        yield f"{count}{': ' * bool(worse)}{', '.join(worse)}."


def _overall(compared: SetComparison) -> Iterator[str]:
    accuracy, auc, two = compared.accuracy, compared.auc, compared.two_classes
    (before, after), (low, high) = own_rate(compared.slices[0]).shown, map(signed, accuracy.interval)
    ranks = f"AUC from {100 * auc.before:.1f} to {100 * auc.after:.1f}" if auc else ""
    on_answered = " on the rows that both answer" * bool(compared.unanswered.either)
    yield (
        f"accuracy on all {compared.rows:,} rows goes from {before} to {after} "
        f"({signed(accuracy.change)} points, likely {low} to {high}){f', and {ranks}{on_answered}' * bool(auc)}."
    )
    classes = [each for each in compared.slices if each.kind == "all" and each.label is not None]
    if compared.changed and any(each.flagged_as for each in classes):
        in_order = sorted(classes, key=lambda each: bool(each.flagged_as))
        yield "; ".join(what_it_does(each, own_rate(each)) for each in in_order) + "."
    if two and compared.changed and (alarms := two.subsets[0].false_positives):
        sides = [(each, each.false_positives) for each in two.subsets if each.kind in ("cue", "without cue")][:2]
        parts = [
            "; {}, from {} to {}".format(subset_name(each), *percentages(it)) for each, it in sides if it and it.change
        ]
        before, after = percentages(alarms)
        yield (
            f"at equal recall{on_answered}, with both set to catch {matched_recall(compared)} of the "
            f"“{two.positive}” rows, false alarms go from {before} to {after}{''.join(parts)}."
        )
    if label := compared.threshold_moved_towards:
        yield (
            f"this is only a moved threshold: AFTER answers “{label}” more often, and these rows show no other "
            "change. BEFORE would do as well with its threshold moved."
        )


def _unanswered(compared: SetComparison) -> Iterator[str]:
    """For all rows, and for those cues whose rows have most."""
    wholes: dict[object, Slice] = {}
    for each in (each for each in compared.slices if each.kind in ("all", "cue", "value") and each.answered):
        wholes.setdefault(each.subset, each)
    for each in sorted(wholes.values(), key=lambda each: -sum(each.unanswered))[: 1 + CUES_SHOWN]:
        (before, after), rows = each.unanswered, f"{each.accuracy.rows:,} rows {subset_name(each)}".strip()
        sentence = f"of the {rows}, BEFORE gives no answer to {before:,} and AFTER to {after:,}."
        yield sentence + " They count as wrong, and as no label." * each.is_whole


def _small_groups(found: Differences, compared: SetComparison) -> Iterator[str]:
    for column, (small, count) in found.small_groups(compared).items():
        yield (
            f"{small:,} of the {count:,} groups in “{column}” have fewer than {found.fewest_rows} rows, which is too "
            "few to show any loss. Merge them into larger groups, or add rows."
        )


def _rare_labels(found: Differences) -> Iterator[str]:
    fewest = found.fewest_rows
    tested = {each.task for each in found.slices if each.label == each.task and each.accuracy.rows >= fewest}
    if rare := [f"“{task}”" for task in found.tasks if task not in tested]:
        yield f"These labels have fewer than {fewest} rows, too few to show that more are missed: {', '.join(rare)}."
