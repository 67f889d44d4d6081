"""A model's gains, costs and regressions against the plain classifier, in words and as a picture."""

from collections.abc import Iterator

from pessimix.evaluation.against_plain import AgainstPlain
from pessimix.report.blocks import Block, Slices, Text
from pessimix.report.compare_page import pictures
from pessimix.report.pages import points
from pessimix.report.results import TaskResults
from pessimix.report.slice_wording import finding, signed, telling

SHOWN = 3
MOST_SLICES_IN_BRIEF = 8  # for each set


def regressions(found: AgainstPlain) -> list[str]:
    worse = telling(found.comparison.regressions) if found.comparison else []
    sentences = [f"Against the plain model in the set “{each.set}”, {finding(each)}" for each in worse[:SHOWN]]
    more = len(worse) - len(sentences)
    return sentences + [f"It is clearly worse on {more} more slice{'s' * (more > 1)}."] * bool(more)


def changes(task: TaskResults, found: AgainstPlain) -> tuple[list[str], list[str]]:
    """Its gains and its costs, with one sentence for each set."""
    gains: list[str] = []
    costs: list[str] = []
    for name, title in task.scored_sets.items():
        gain = found.gain[name]["balanced_accuracy"]
        before, after = (points(side[name]["balanced_accuracy"]["mean"]) for side in (found.plain, found.own))
        sentence = (
            f"{title}: with each class counted equally, it is right on {after}% of rows, "
            f"against {before}% for the plain model "
            f"({signed(gain['mean'])} points, likely {signed(gain['low'])} to {signed(gain['high'])})."
        )
        if name in found.moved_threshold:
            sentence += " Moving the plain model's threshold gains about as much."
        elif gain["low"] <= 0 <= gain["high"]:
            sentence += " That may be chance."
        elif gain["mean"] < 0 and found.model == "fixed" and name == "test":
            sentence += " Some loss is expected here, since the removed cues gave answers away."
        (gains if gain["mean"] > 0 else costs).append(sentence)
    return gains, costs


def before_and_after(task: TaskResults, found: AgainstPlain, in_brief: bool) -> Iterator[Block]:
    """In brief, each set has its regressions, its whole and the rows that its cues misled."""
    if not found.comparison:
        return
    if in_brief:
        yield Text("label", "Before and after")
        yield Text(
            "caption",
            f"The plain model against {task.plain_name(found.choice)}, on slices of the rows. These are the first "
            "seed's models, which are the ones that ship. The figures above are means over the seeds. "
            "Brackets hold 95% intervals.",
        )
    for compared in found.comparison.sets:
        if not in_brief:
            for part in pictures(compared):
                title = {"all": "class", "cue": "the cue “{}”", "word": "the words of “{}”"}.get(part["kind"], "{}")
                yield Slices(f"{compared.name}, by {title.format(part['name'])}", part["slices"], nested=True)
            continue
        whole, *others = compared.slices
        notable = [each for each in others if each.kind != "word" and each.verdict in ("better", "cost")]
        notable = [each for each in notable if each.kind in ("cue", "value", "group") or len(notable) < SHOWN]
        shown = [whole, *telling([each for each in others if each.is_regression]), *telling(notable)]
        yield Slices(compared.name, shown[:MOST_SLICES_IN_BRIEF], nested=False)
