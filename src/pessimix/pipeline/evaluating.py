"""Scoring the saved predictions, with each model that might be shipped beside the plain classifier."""

from dataclasses import asdict

from pessimix.cues.texts import Texts
from pessimix.data.dataset import texts_of
from pessimix.evaluation.against_plain import PlainYardstick
from pessimix.evaluation.recommending import Choice, Recommendation
from pessimix.evaluation.seeds import SeedTable
from pessimix.files import write_json
from pessimix.names import distinct_names
from pessimix.pipeline.predicting import cues_of, gold_set, saved_answers
from pessimix.pipeline.task import FIXED, Task
from pessimix.predictors.base import Answers


def evaluate(task: Task) -> None:
    """Write results/TASK/evaluation.json, from the parts dev and test of the predictions."""
    yardstick, runs = yardstick_of(task), task.final_runs()
    results = yardstick.table.run(list(runs))
    advice = Recommendation(**task.choice("recommendation"))
    roles, removed = {"recommended": advice.choice, "exported": Choice(*task.exported_choice())}, None
    if roles["exported"].rule not in results["models"][roles["exported"].model]["rules"]:
        roles["exported"] = roles["exported"]._replace(rule="mixture")  # with one expert, argmin is mixture
    if FIXED in runs:
        manifest = runs[FIXED][0].manifest
        roles[FIXED] = Choice(FIXED, manifest.rule)
        removed = {cue["name"]: cue["label"] for cue in manifest.fixed_cues}
    found = {
        choice: asdict(yardstick.against(choice, removed if choice.model == FIXED else None))
        for choice in set(roles.values())
    }
    results |= {
        "recommendation": asdict(advice),
        "recommended_rule": advice.rule if advice.model == "mos" else "mixture",
        "against_plain": {role: found[choice] for role, choice in roles.items()},
    }
    write_json(task.results / "evaluation.json", results)


def yardstick_of(task: Task) -> PlainYardstick:
    table, texts = seed_table(task)
    titles = {"test": "In distribution"} | {name: info.title for name, info in task.dataset("ood").sets.items()}
    return PlainYardstick(
        table,
        {name: texts[name] for name in titles},
        dict(zip(titles, distinct_names(titles.values()), strict=True)),
        cues_of(task),
        task.params.tolerance,
        task.params.export.threshold.target,
    )


def seed_table(task: Task) -> tuple[SeedTable, dict[str, Texts]]:
    """Every model's saved answers on dev, test and the OOD sets, and those sets' rows."""
    iid, ood, cues = task.dataset("iid"), task.dataset("ood"), cues_of(task)
    datasets = {"dev": iid, "test": iid} | dict.fromkeys(ood.sets, ood)
    sets = {name: gold_set(dataset, name, iid.labels, cues) for name, dataset in datasets.items()}
    texts = {name: texts_of(dataset.table(name)) for name, dataset in datasets.items()}

    def answers(model: str, seed: int, name: str) -> dict[str, Answers]:
        return saved_answers(task, "dev" if name == "dev" else "test", model, seed, name, texts[name])

    favoured = iid.labels.index(task.card.favoured_label) if task.card.favoured_label in iid.labels else None
    return SeedTable(sets, task.params.seeds, answers, favoured), texts
