"""Score the saved predictions, and set each model that might be shipped beside the plain classifier."""

from dataclasses import asdict

from pessimix.cues.texts import Texts
from pessimix.data.dataset import Dataset, segments
from pessimix.evaluation.against_plain import PlainYardstick
from pessimix.evaluation.recommending import Choice, Recommendation
from pessimix.evaluation.seeds import SeedTable
from pessimix.files import read_json, write_json
from pessimix.model.discount import Discount
from pessimix.model.manifest import Manifest
from pessimix.names import distinct_names
from pessimix.pipeline import paths
from pessimix.pipeline.exporting import exported_choice, has_recommend_stage, recommended, threshold_target
from pessimix.pipeline.fixes import evaluated_runs, is_fixed
from pessimix.pipeline.recommend import recommendation
from pessimix.pipeline.runs import first_seed, seeds
from pessimix.pipeline.saved import gold_set, saved_predictor, task_cues
from pessimix.predictors.base import Scores


def evaluate(task: str) -> None:
    datasets = {kind: Dataset.open(paths.tables(task, kind)) for kind in ("iid", "ood")}
    labels, cues = datasets["iid"].labels, task_cues(task, datasets["iid"])
    kinds = {name: kind for kind, dataset in datasets.items() for name in dataset.sets if name != "train"}
    sets = {name: gold_set(datasets[kind], name, labels, cues) for name, kind in kinds.items()}
    texts = {name: Texts(segments(datasets[kind].table(name))) for name, kind in kinds.items()}

    def score(model: str, seed: int, name: str) -> Scores:
        return saved_predictor(task, model, seed, kinds[name], name, labels).score(texts[name])

    favoured = read_json(paths.stamp(task, "favoured_label"))
    table = SeedTable(sets, seeds(), score, labels.index(favoured) if favoured in labels else None)
    results = table.run(list(dict.fromkeys(model for model, _ in evaluated_runs(task))))
    for model, seed in evaluated_runs(task):
        if discount := Discount.read(paths.discount(task, model, seed)):
            results["models"][model].setdefault("calibration", []).append(asdict(discount.calibration))

    advice = Recommendation(**recommended(task)) if has_recommend_stage() else recommendation(task)
    roles, removed = {"recommended": advice.choice, "exported": Choice(*exported_choice(task))}, None
    if roles["exported"].rule not in results["models"][roles["exported"].model]["rules"]:
        roles["exported"] = roles["exported"]._replace(rule="mixture")  # with one expert, argmin is mixture
    if is_fixed(task):
        manifest = Manifest.read(paths.run(task, paths.FIXED, first_seed()))
        roles[paths.FIXED] = Choice(paths.FIXED, manifest.rule)
        removed = {cue["name"]: cue["label"] for cue in manifest.fixed_cues}
    titles = {"test": "In distribution"} | {name: info.title for name, info in datasets["ood"].sets.items()}
    yardstick = PlainYardstick(
        table,
        {name: texts[name] for name in titles},
        dict(zip(titles, distinct_names(titles.values()), strict=True)),
        cues,
        read_json(paths.stamp(task, "tolerance")),
        threshold_target(task),
    )
    found = {
        choice: asdict(yardstick.against(choice, removed if choice.model == paths.FIXED else None))
        for choice in set(roles.values())
    }
    results |= {
        "recommendation": asdict(advice),
        "recommended_rule": advice.rule if advice.model == "mos" else "mixture",
        "against_plain": {role: found[choice] for role, choice in roles.items()},
    }
    write_json(paths.result(task, "evaluation.json"), results)
