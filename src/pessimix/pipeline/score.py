"""Test the mined patterns against each OOD set, from the saved predictions."""

from pessimix.config.audit import ScoringSettings
from pessimix.data.dataset import Dataset, segments
from pessimix.evaluation.stored import read_predictions
from pessimix.files import read_json
from pessimix.model.discount import Discount
from pessimix.pipeline import paths
from pessimix.shortcuts import scoring
from pessimix.shortcuts.corpus import Corpus
from pessimix.shortcuts.mined import Mined


def score(task: str, seed: int) -> None:
    settings = ScoringSettings(**read_json(paths.stamp(task, "scoring")))
    mined, out = Mined.read(paths.result(task, "mined")), paths.result(task, "shortcuts")
    discount = Discount.read(paths.discount(task, "mos", seed))

    def corpus(kind: str, name: str) -> Corpus:
        dataset = Dataset.open(paths.tables(task, kind))
        mos, erm = (read_predictions(paths.predictions(task, kind, model, seed, name)) for model in ("mos", "erm"))
        info, table = dataset.sets[name], dataset.table(name)
        return Corpus(info.title, table, mos, info.label_map, erm, discount.on(segments(table)) if discount else None)

    test, ood_sets = corpus("iid", "test"), Dataset.open(paths.tables(task, "ood")).sets
    for name in ood_sets:
        scoring.score(mined, test, corpus("ood", name), settings).write(out / name)
    if not ood_sets:
        scoring.score(mined, test, None, settings).write(out / "test")
