"""A model's losses and gains against the plain classifier, in words, as rows and as a picture.

Each figure here is of the first seed's two models, since that seed's is the one that ships.
"""

from collections.abc import Iterator, Sequence

from pessimix.evaluation.against_plain import AgainstPlain
from pessimix.evaluation.slices import Slice
from pessimix.report.blocks import Block, Link, Rows, Slices, Text, with_interval
from pessimix.report.changed_rows import Behind, rows_behind
from pessimix.report.compare_page import pictures
from pessimix.report.compare_wording import losses
from pessimix.report.pages import points
from pessimix.report.results import IN_DISTRIBUTION, TaskResults
from pessimix.report.slice_wording import SHOWN, describe, finding, largest, signed, telling

COSTS_SHOWN = 2


def worst_slices(found: AgainstPlain) -> list[Slice]:
    return largest(found.comparison.regressions) if found.comparison else []


def costly_slices(found: AgainstPlain) -> list[Slice]:
    """The largest losses that fail no gate, with those of whole classes, which a cue's few rows would outdo."""
    if not found.comparison:
        return []
    shown = largest(losses(found.comparison), COSTS_SHOWN)
    classes = [each for each in found.comparison.slices if each.kind == "all" and not each.is_whole]
    fallen = [each for each in classes if each.accuracy.interval[1] < 0 and not each.is_regression]
    fallen.sort(key=lambda each: each.accuracy.change)
    shown += [each for each in fallen[:SHOWN] if each not in shown]
    return sorted(shown, key=lambda each: each.shown.change)


def largest_loss(task: TaskResults, found: AgainstPlain) -> list[Text]:
    """On any class, cue or group of any set, whether or not it fails the gate. A ruin comes before any other."""
    shown = sorted(worst_slices(found) + costly_slices(found), key=lambda each: (not each.ruin, each.shown.change))
    return _items(task, found, shown[:1])


def regressions(task: TaskResults, found: AgainstPlain) -> list[Text]:
    shown = worst_slices(found)
    more = len(found.comparison.regressions) - len(shown) if found.comparison else 0
    rest = f"It is clearly worse on {more:,} more slice{'s' * (more > 1)}, which may share rows with these."
    return _items(task, found, shown) + [Text("item", rest, Link(f"{task.name}-slices", "See them"))] * bool(more)


def costs(task: TaskResults, found: AgainstPlain) -> list[Text]:
    return _items(task, found, costly_slices(found)) + list(_whole_sets(task, found, gaining=False))


def gains(task: TaskResults, found: AgainstPlain) -> list[Text]:
    """Over whole sets, and on its best slice. What a moved threshold gives a class is no gain of the model's."""
    sets = [each for each in found.comparison.sets if not each.threshold_moved_towards] if found.comparison else []
    better = [each for compared in sets for each in compared.slices if each.verdict == "better" and not each.is_whole]
    best = sorted(telling(better), key=lambda each: each.kind == "word")[:1]
    return [*_whole_sets(task, found, gaining=True), *_items(task, found, best)]


def _items(task: TaskResults, found: AgainstPlain, slices: Sequence[Slice]) -> list[Text]:
    quoted = _quoted(task) if found.choice == task.recommended.choice else []
    links = {id(each): Link(_anchor(task, place), "See the rows") for place, each in enumerate(quoted)}
    return [Text("item", f"{_inside(each.set)}, {finding(each)}", links.get(id(each))) for each in slices]


def _whole_sets(task: TaskResults, found: AgainstPlain, gaining: bool) -> Iterator[Text]:
    seeds = len(task.evaluation["seeds"])
    for name, title in task.scored_sets.items():
        before, after = (side[name]["balanced_accuracy"]["seeds"][0] for side in (found.plain, found.own))
        gain = found.gain[name]["balanced_accuracy"]
        if (after > before and gain["mean"] > 0) != gaining:
            continue
        sentence = f"{_inside(title)}, balanced accuracy goes from {points(before)}% to {points(after)}%"
        if seeds > 1:
            sentence += f". Over {seeds} seeds, its mean change in points is {with_interval(gain)}."
        else:
            sentence += f" ({signed(gain['mean'])} points, likely {signed(gain['low'])} to {signed(gain['high'])})."
        if name in found.moved_threshold:
            sentence += " Moving the plain model's threshold gains about as much."
        elif gain["low"] <= 0 <= gain["high"]:
            sentence += " That may be chance."
        elif gain["mean"] < 0 and found.model == "fixed" and name == "test":
            sentence += " Some loss is expected here, since the removed cues gave answers away."
        yield Text("item", sentence)


def _inside(title: str) -> str:
    return title if title == IN_DISTRIBUTION else f"In {title}"


def _quoted(task: TaskResults) -> list[Slice]:
    return [*worst_slices(task.recommended), *costly_slices(task.recommended)]


def _anchor(task: TaskResults, place: int) -> str:
    return f"{task.name}-rows-{place + 1}"


def rows_behind_the_losses(task: TaskResults) -> Iterator[Block]:
    if not (quoted := _quoted(task)):
        return
    yield Text("part", "The rows behind the losses", anchor=f"{task.name}-rows")
    tables = f"data/iid/{task.name}/test.parquet" + f" and the tables in data/ood/{task.name}" * bool(task.ood.sets)
    yield Text("caption", f"A few that went from right to wrong. Their numbers count from 0, in {tables}.")
    for place, each in enumerate(quoted):
        behind = Behind(each, []) if task.changed is None else rows_behind(each, task.changed, task.cues.values())
        yield Rows(f"{_inside(each.set)}, {describe(each)}", behind, _anchor(task, place))


def every_slice(task: TaskResults) -> Iterator[Block]:
    compared = {found.choice: found.comparison for found in task.against_plain.values() if found.comparison}
    if compared:
        yield Text("part", "By class, cue and group", anchor=f"{task.name}-slices")
        yield Text("caption", "A slice is the rows of one class, cue or group. Their number follows its name.")
    for choice, comparison in compared.items():
        for one_set in comparison.sets:
            yield Text("heading", f"{_inside(one_set.name)}: from the plain model to {task.plain_name(choice)}")
            for part in pictures(one_set):
                by = {"all": "class", "cue": "the cue “{}”", "word": "the words of “{}”"}.get(part["kind"], "{}")
                by = by.format(part["name"])
                if part["slices"]:
                    yield Slices(f"By {by}", part["slices"])
                if part["left_out"]:
                    where = f"results/{task.name}/evaluation.json"
                    yield Text(
                        "caption", f"{where} has {part['left_out']:,} more slices by {by}, which changed less clearly."
                    )
