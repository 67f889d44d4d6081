"""The first screen: what to ship, what that costs and gains, what the model still relies on, and what to do next."""

import html
import re
from collections.abc import Iterator, Sequence

from pessimix.evaluation.against_plain import AgainstPlain
from pessimix.evaluation.recommending import CARD, PLAIN
from pessimix.report.against_plain import costs, gains, largest_loss, regressions
from pessimix.report.blocks import Text, listed, quoted, with_interval
from pessimix.report.compare_wording import next_steps
from pessimix.report.pages import points
from pessimix.report.reliance import has_more_to_remove, reliance_in_brief
from pessimix.report.results import TaskResults

DO_NOT_SHIP = "Do not ship yet."
LONGEST_DESCRIPTION = 5000  # characters, in MLflow's registry
EVIDENCE = {
    "diagnosis": "the diagnosis set, whose rows come from elsewhere",
    "neutral_dev": "dev rows where the cues say nothing of the label",
    "dev": "the dev rows, which were held out of training",
}


def answer(task: TaskResults) -> Iterator[Text]:
    yield from _verdict(task, task.recommended)
    yield from reliance_in_brief(task)
    yield Text("label", "Why this model")
    yield Text("paragraph", _why_this_model(task))
    yield from _cautions(task)
    code = ["dvc repro", task.exported, task.card, task.served]
    yield from listed("What to do next", [Text("item", step, code=code) for step in _next_steps(task)])


def description(task: TaskResults, found: AgainstPlain) -> str:
    """The top of the first screen, for this model, in the Markdown that MLflow reads."""
    forms = {"go": "**{}**", "stop": "**{}**", "label": "**{}**", "item": "- {}"}
    text = ""
    # MLflow folds all but the first lines.
    for block in sorted(_verdict(task, found), key=lambda block: block.kind == "caption"):
        escaped = html.escape(re.sub(r"([\\`*_\[\]#~|])", r"\\\1", " ".join(block.text.split())), quote=False)
        line = forms.get(block.kind, "{}").format(escaped) + "\n" * (1 if block.kind == "item" else 2)
        line = "\n" * (block.kind != "item" and text[-2:] not in ("", "\n\n")) + line
        if len(text + line) > LONGEST_DESCRIPTION:
            break
        text += line
    return text.strip()


def _verdict(task: TaskResults, found: AgainstPlain) -> Iterator[Text]:
    """Losses come before gains, and the largest first."""
    name, against = task.plain_name(found.choice), _objections(task, found)
    if against:
        yield Text("stop", DO_NOT_SHIP)
    elif found.choice == task.recommended.choice:
        yield Text("go", f"Ship {name}.")
    else:
        yield Text("stop", f"The report recommends {task.plain_name(task.recommended.choice)} instead.")
    beside = "" if found.choice == PLAIN else ", against the plain model"
    yield Text(
        "caption",
        f"This is {name}{beside}, which is trained in the usual way. “In distribution” means rows like the training "
        "data. Balanced accuracy counts each class equally.",
    )
    largest = [each for each in largest_loss(task, found) if against and each != against[0]]
    yield from listed("Its largest loss", largest, "warn")
    yield from listed("Why not", against, "bad")
    if found.choice == PLAIN:
        yield from listed("How it does", list(_accuracies(task, found)))
    else:
        others = [each for each in costs(task, found) if each not in largest]
        yield from listed("What it costs", others or [Text("item", "No loss was seen.")] * (not against), "warn")
        yield from listed("What it gains", gains(task, found) or [Text("item", "No gain was seen.")], "good")


def _objections(task: TaskResults, found: AgainstPlain) -> Sequence[Text]:
    if found.choice != task.recommended.choice:
        return regressions(task, found)
    broken = [Text("item", f"The fix failed. {task.fix.failure}")] if task.fix and task.fix.failure else []
    missed = [Text("item", gate.describe()) for gate in task.gates if not gate.is_met]
    return [*broken, *regressions(task, found), *missed]


def _why_this_model(task: TaskResults) -> str:
    advice = task.evaluation["recommendation"]
    if not advice["evidence"]:
        return "No other model showed a clear benefit over the plain one."
    if advice["evidence"] == CARD:
        return "The task's card names cues as unfair, and it was trained to ignore them."
    return (
        f"It gained most over the plain model: {with_interval(advice['benefit'])} points on "
        f"{EVIDENCE[advice['evidence']]}. The figures above come from other rows."
    )


def _accuracies(task: TaskResults, found: AgainstPlain) -> Iterator[Text]:
    for name, title in task.scored_sets.items():
        shipped = found.shipped[name]
        label, recall = min(shipped["recall"].items(), key=lambda pair: pair[1])
        yield Text(
            "item",
            f"{title}: accuracy is {points(shipped['accuracy'])}%, and balanced accuracy "
            f"{points(shipped['balanced_accuracy'])}%. Its worst class is “{label}”, with {points(recall)}% right.",
        )


def _next_steps(task: TaskResults) -> Iterator[str]:
    found, chosen = task.recommended, task.chosen
    if task.fix and task.fix.failure:
        yield "Check that the cues are not what the task is about, or change the settings under “fix” in params.yaml."
    elif found.comparison and found.comparison.regressions:
        yield from next_steps(found.comparison, "tolerance in params.yaml")
    elif _objections(task, found):
        yield "Improve the model or its data, or change the gate in params.yaml, and run dvc repro again."
    else:
        folder = f"Use the chosen model, in {task.exported}, or serve" if found.choice == chosen.choice else "Serve"
        yield f"{folder} {task.served} from MLflow."
    if has_more_to_remove(task):
        yield (
            f"If it should ignore something that it relies on, name that under “cues” in {task.card}, "
            "and run dvc repro."
        )
    if task.fix and not task.fix.failure and "fixed" not in (found.model, chosen.model):
        yield "The fixed model is described below. To export it all the same, set export.method to fixed."


def _cautions(task: TaskResults) -> Iterator[Text]:
    if task.chosen.choice != task.recommended.choice:
        worse = regressions(task, task.chosen)
        yield Text(
            "warning",
            f"The chosen model is another: {task.exported} holds {task.plain_name(task.chosen.choice)}, as params.yaml "
            "asks. To have the recommended one there, set export.method and export.rule to auto."
            + (f" The chosen model should not be shipped as it is. {worse[0].text}" if worse else ""),
        )
    elif _objections(task, task.chosen):
        yield Text(
            "warning", f"This model is in {task.exported} all the same. MLflow's alias recommended is not moved to it."
        )
    if task.fix and task.recommended.model != "fixed":
        yield Text(
            "warning",
            f"The recommended model was not trained to ignore {quoted(task.fix.names)}. The advice goes by accuracy "
            "alone. If errors on rows with these cues do more harm than others, weigh the fixed model below, or set a "
            "limit on them under “ceilings” in params.yaml.",
        )
    if not task.ood.sets:
        yield Text(
            "warning",
            "This task has no rows from another source or time. So robustness was not measured, and no cue can be "
            "called a shortcut. Add some under “ood” in the task's card.",
        )
    if len(task.evaluation["seeds"]) == 1:
        yield Text(
            "warning",
            "There is one seed, so each interval covers only the choice of rows. It leaves out how much a second "
            "training would differ, which is often more. Add seeds in params.yaml.",
        )
