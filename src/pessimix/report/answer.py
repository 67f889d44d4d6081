"""The first screen: what to ship, what that gains and costs, and what to do next."""

from collections.abc import Iterator

from pessimix.evaluation.against_plain import AgainstPlain
from pessimix.evaluation.recommending import CARD, PLAIN
from pessimix.report.against_plain import before_and_after, changes, regressions
from pessimix.report.blocks import Block, Text, with_interval
from pessimix.report.compare_wording import next_steps
from pessimix.report.pages import points
from pessimix.report.results import TaskResults
from pessimix.shortcuts.headline import headline

DO_NOT_SHIP = "Do not ship yet."
IN_DISTRIBUTION = "“In distribution” means rows like the training data."
CUES_NAMED = 5
EVIDENCE = {
    "diagnosis": "the diagnosis set, whose rows come from elsewhere",
    "neutral_dev": "dev rows where the cues say nothing of the label",
    "dev": "the dev rows, which were held out of training",
}


def verdict(task: TaskResults) -> Text:
    if objections(task):
        return Text("stop", DO_NOT_SHIP)
    return Text("go", f"Ship {task.plain_name(task.recommended.choice)}.")


def objections(task: TaskResults) -> list[str]:
    failed = [gate.describe() for gate in task.gates if not gate.is_met]
    broken = [f"The fix failed. {task.fix.failure}"] if task.fix and task.fix.failure else []
    return [*broken, *regressions(task.recommended), *failed]


def answer(task: TaskResults) -> Iterator[Block]:
    found = task.recommended
    yield verdict(task)
    yield Text("paragraph", _why_this_model(task))
    yield from _listed("Why not", objections(task))
    if found.choice == PLAIN:
        yield from _listed("How it does", list(_accuracies(task, found)))
    else:
        gains, costs = changes(task, found)
        yield from _listed("What it gains", gains or ["Nothing on the rows that were kept for scoring."])
        yield from _listed("What it costs", costs or ["No loss was seen on these rows."])
    yield from _listed("What to do next", list(_next_steps(task)))
    yield from _cautions(task)
    yield from before_and_after(task, found, in_brief=True)
    yield from _what_it_leans_on(task)


def _listed(title: str, sentences: list[str]) -> Iterator[Text]:
    if sentences:
        yield Text("label", title)
        yield from (Text("item", sentence) for sentence in sentences)


def _why_this_model(task: TaskResults) -> str:
    advice, plain = task.evaluation["recommendation"], "a classifier trained in the usual way"
    if not advice["evidence"]:
        return f"The plain model is {plain}. No other showed a clear benefit over it. {IN_DISTRIBUTION}"
    name = task.plain_name(task.recommended.choice)
    if task.fix and task.recommended.model == "fixed":
        cues = [f"“{cue['name']}”" for cue in task.fix.record["cues"]]
        name += f", which was trained to ignore these cues: {', '.join(cues[:CUES_NAMED])}"
        name += f" and {len(cues) - CUES_NAMED} more" * (len(cues) > CUES_NAMED)
    if advice["evidence"] == CARD:
        return (
            f"The candidate is {name}. The task's card calls them unfair. The plain model is {plain}. {IN_DISTRIBUTION}"
        )
    return (
        f"The best candidate is {name}. Against the plain model, {plain}, it "
        f"gains {with_interval(advice['benefit'])} points on {EVIDENCE[advice['evidence']]}. The figures below come "
        f"from other rows. {IN_DISTRIBUTION}"
    )


def _accuracies(task: TaskResults, found: AgainstPlain) -> Iterator[str]:
    for name, title in task.scored_sets.items():
        accuracy, balanced = (points(found.own[name][metric]["mean"]) for metric in ("accuracy", "balanced_accuracy"))
        yield f"{title}: it is right on {accuracy}% of rows, or {balanced}% with each class counted equally."


def _next_steps(task: TaskResults) -> Iterator[str]:
    found, exported = task.recommended, task.against_plain["exported"]
    if task.fix and task.fix.failure:
        yield "Check that the cues are not what the task is about, or change the settings under `fix` in params.yaml."
    elif found.comparison and found.comparison.regressions:
        yield from next_steps(found.comparison, "`tolerance` in params.yaml")
    elif objections(task):
        yield "Improve the model or its data, or change the gate in params.yaml, and run `dvc repro` again."
    elif found.choice == exported.choice:
        yield f"Use the folder {task.exported}, or serve models:/{task.name}@recommended from MLflow."
    else:
        yield f"Serve models:/{task.name}@recommended from MLflow."
    if found.choice != exported.choice:
        yield (
            f"{task.exported} holds {task.plain_name(exported.choice)}, as params.yaml asks. To export the "
            "recommended model, set export.method and export.rule to auto."
        )
    if not task.fix and any(audit.summary.proved for audit in task.audits.values()):
        yield (
            f"Read what the model leans on, below. Name any word that it should ignore under `cues` in "
            f"data/tasks/{task.name}.yaml, and `dvc repro` will remove it."
        )
    if task.fix and not task.fix.failure and "fixed" not in (found.model, exported.model):
        yield "The fixed model is described below. To export it all the same, set export.method to fixed."


def _cautions(task: TaskResults) -> Iterator[Text]:
    exported = task.against_plain["exported"]
    if exported.choice != task.recommended.choice and (worse := regressions(exported)):
        yield Text("warning", f"The exported model should not be shipped as it is. {worse[0]}")
    if task.fix and task.recommended.model != "fixed" and (kept := task.fix.record["cues"]):
        which = ", ".join(f"“{cue['name']}”" for cue in kept[:CUES_NAMED]) + " and others" * (len(kept) > CUES_NAMED)
        yield Text(
            "warning",
            f"The recommended model was not trained to ignore {which}. The advice goes by accuracy alone. If errors "
            "on rows with these cues do more harm than others, weigh the fixed model below, or set a limit on them "
            "under `ceilings` in params.yaml.",
        )
    if not task.ood.sets:
        yield Text(
            "warning",
            "This task has no rows from another source or time (an out-of-distribution, or OOD, set). So robustness "
            "was not measured, and no pattern can be called a shortcut. Add one under `ood` in the task's card.",
        )
    if len(task.evaluation["seeds"]) == 1:
        yield Text(
            "warning",
            "There is one seed, so each interval covers only the choice of rows. It leaves out how much a second "
            "training would differ, which is often more. Add seeds in params.yaml.",
        )


def _what_it_leans_on(task: TaskResults) -> Iterator[Block]:
    yield Text("label", f"What {'the model leaned on before the fix' if task.fix else 'the model leans on'}")
    for audit in task.audits.values():
        first, *worst = headline(audit)
        yield Text("paragraph", first)
        yield from (Text("item", sentence) for sentence in worst)
    for rule in {audit.summary.rule for audit in task.audits.values()}:
        audited = task.plain_name((task.audited_method, rule))
        yield Text(
            "caption",
            "A candidate is a word or a feature that was tested. A shortcut is one that the model relies on, and that "
            f"stops being right on other data. The model that was audited is {audited}.",
        )
