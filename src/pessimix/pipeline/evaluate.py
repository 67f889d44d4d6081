"""Score the saved predictions. No model is loaded."""

import numpy as np

from pessimix.data.dataset import Dataset, segments
from pessimix.evaluation.comparison import Comparison, GoldSet
from pessimix.evaluation.metrics import Scoring
from pessimix.evaluation.stored import read_predictions
from pessimix.files import read_json, write_json
from pessimix.model.discount import Discount
from pessimix.model.predictions import Predictions
from pessimix.pipeline import paths
from pessimix.pipeline.runs import final_runs


def evaluate(task: str) -> None:
    datasets = {kind: Dataset.open(paths.tables(task, kind)) for kind in ("iid", "ood")}
    labels = datasets["iid"].labels
    kinds = {name: kind for kind, dataset in datasets.items() for name in dataset.sets if name != "train"}
    sets = {name: _gold_set(datasets[kind], name, labels) for name, kind in kinds.items()}

    def load(model: str, seed: int, name: str) -> Predictions:
        return read_predictions(paths.predictions(task, kinds[name], model, seed, name))

    runs, favoured = read_json(paths.shared_stamp("runs")), read_json(paths.stamp(task, "favoured_label"))
    discounts = {run: discount for run in final_runs() if (discount := Discount.read(paths.discount(task, *run)))}
    shallow_logits = {}
    if discounts:  # a project whose dvc.yaml has no `calibrate` stage has none
        shallow = next(iter(discounts.values())).shallow
        shallow_logits = {name: shallow.logits(segments(datasets[kind].table(name))) for name, kind in kinds.items()}
    calibrations = {run: discount.calibration for run, discount in discounts.items()}
    favoured_number = labels.index(favoured) if favoured in labels else None
    comparison = Comparison(sets, runs["seeds"], load, favoured_number, shallow_logits, calibrations)
    results = comparison.run(runs["models"], read_json(paths.stamp(task, "budget")))
    write_json(paths.result(task, "evaluation.json"), results)


def _gold_set(dataset: Dataset, name: str, model_labels: list[str]) -> GoldSet:
    info, table = dataset.sets[name], dataset.table(name)
    gold = table["label"].map(info.labels.index).to_numpy(np.int64)
    return GoldSet(Scoring(model_labels, info.labels, info.label_map), gold, table[info.groups])
