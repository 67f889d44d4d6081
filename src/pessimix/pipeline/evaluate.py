"""Score the saved predictions. No model is loaded."""

import numpy as np

from pessimix.data.dataset import Dataset
from pessimix.evaluation.comparison import Comparison, GoldSet
from pessimix.evaluation.metrics import Scoring
from pessimix.evaluation.stored import read_predictions
from pessimix.files import read_json, write_json
from pessimix.model.predictions import Predictions
from pessimix.pipeline import paths


def evaluate(task: str) -> None:
    datasets = {kind: Dataset.open(paths.tables(task, kind)) for kind in ("iid", "ood")}
    labels = datasets["iid"].labels
    kinds = {name: kind for kind, dataset in datasets.items() for name in dataset.sets if name != "train"}
    sets = {name: _gold_set(datasets[kind], name, labels) for name, kind in kinds.items()}

    def load(model: str, seed: int, name: str) -> Predictions:
        return read_predictions(paths.predictions(task, kinds[name], model, seed, name))

    runs, favoured = read_json(paths.shared_stamp("runs")), read_json(paths.stamp(task, "favoured_label"))
    comparison = Comparison(sets, runs["seeds"], load, labels.index(favoured) if favoured in labels else None)
    results = comparison.run(runs["models"], read_json(paths.stamp(task, "budget")))
    write_json(paths.result(task, "evaluation.json"), results)


def _gold_set(dataset: Dataset, name: str, model_labels: list[str]) -> GoldSet:
    info, table = dataset.sets[name], dataset.table(name)
    gold = table["label"].map(info.labels.index).to_numpy(np.int64)
    return GoldSet(Scoring(model_labels, info.labels, info.label_map), gold, table[info.groups])
