"""Score the saved predictions. No model is loaded."""

from dataclasses import asdict

from pessimix.cues.texts import Texts
from pessimix.data.dataset import Dataset, segments
from pessimix.data.label_map import LabelMap
from pessimix.evaluation.seeds import GoldSet, SeedTable
from pessimix.files import read_json, write_json
from pessimix.model.discount import Discount
from pessimix.pipeline import paths
from pessimix.pipeline.fixes import evaluated_runs, is_fixed
from pessimix.pipeline.runs import exported_method
from pessimix.pipeline.saved import saved_predictor
from pessimix.predictors.base import Scores


def evaluate(task: str) -> None:
    datasets = {kind: Dataset.open(paths.tables(task, kind)) for kind in ("iid", "ood")}
    labels = datasets["iid"].labels
    kinds = {name: kind for kind, dataset in datasets.items() for name in dataset.sets if name != "train"}
    sets, texts = {}, {}
    for name, kind in kinds.items():
        info, table = datasets[kind].sets[name], datasets[kind].table(name)
        label_map = LabelMap(labels, info.labels, info.label_map)
        sets[name], texts[name] = GoldSet(label_map, label_map.gold(table), table[info.groups]), Texts(segments(table))

    def score(model: str, seed: int, name: str) -> Scores:
        return saved_predictor(task, model, seed, kinds[name], name, labels).score(texts[name])

    runs, favoured = read_json(paths.shared_stamp("runs")), read_json(paths.stamp(task, "favoured_label"))
    table_of_seeds = SeedTable(sets, runs["seeds"], score, labels.index(favoured) if favoured in labels else None)
    results = table_of_seeds.run(runs["models"], read_json(paths.stamp(task, "budget")))
    if is_fixed(task):
        results["models"][paths.FIXED] = table_of_seeds.run_fixed(paths.FIXED, made_from=exported_method(task))
    for model, seed in evaluated_runs(task):
        if discount := Discount.read(paths.discount(task, model, seed)):
            results["models"][model].setdefault("calibration", []).append(asdict(discount.calibration))
    write_json(paths.result(task, "evaluation.json"), results)
