"""What earlier stages saved, as the library's predictors, gold sets and cues."""

from collections.abc import Mapping

from pessimix.config.settings import ThresholdTarget
from pessimix.cues.kinds import Cue, cue_from_json
from pessimix.cues.named import named_cues
from pessimix.cues.texts import Texts
from pessimix.data.clusters import CLUSTER, cluster_numbers
from pessimix.data.dataset import Dataset, segments
from pessimix.data.label_map import LabelMap
from pessimix.evaluation.gold_set import GoldSet
from pessimix.evaluation.thresholds import fit_threshold
from pessimix.files import read_json
from pessimix.model.discount import Discount
from pessimix.model.threshold import Threshold
from pessimix.pipeline import paths
from pessimix.pipeline.fixes import may_have_cues
from pessimix.predictors.base import Predictor
from pessimix.predictors.budgeted import under_rule
from pessimix.predictors.stored import StoredPredictor


def saved_predictor(
    task: str, model: str, seed: int, kind: str, name: str, labels: list[str], rule: str = "mixture"
) -> Predictor:
    """It answers the rows of one set. A project whose dvc.yaml has no `calibrate` stage has no budgeted rule."""
    stored = StoredPredictor(labels, paths.predictions(task, kind, model, seed, name))
    return under_rule(stored, rule, Discount.read(paths.discount(task, model, seed)))


def gold_set(dataset: Dataset, name: str, labels: list[str], cues: Mapping[str, Cue] | None = None) -> GoldSet:
    """`labels` are the models'."""
    info, table = dataset.sets[name], dataset.table(name)
    label_map, texts = LabelMap(labels, info.labels, info.label_map), Texts(segments(table))
    clusters = cluster_numbers(table[CLUSTER]) if CLUSTER in table else None
    cue_rows = {cue_name: cue.rows(texts) for cue_name, cue in (cues or {}).items()}
    return GoldSet(label_map, label_map.gold(table), table[info.groups], clusters, cue_rows)


def task_cues(task: str, iid: Dataset) -> dict[str, Cue]:
    """Those that the card names, and those that the diagnosis confirmed."""
    named = read_json(paths.stamp(task, "named_cues"))
    confirmed = read_json(paths.choice(task, "cues"))["diagnosis"] if may_have_cues(task) else {}
    given = named | {name: cue_from_json(entry) for name, entry in confirmed.items()}
    return named_cues(given, iid.text_columns, Texts(segments(iid.table("train"))))


def saved_threshold(task: str, model: str, seed: int, rule: str, target: ThresholdTarget) -> Threshold:
    iid = Dataset.open(paths.tables(task, "iid"))
    scores = saved_predictor(task, model, seed, "iid", "dev", iid.labels).score(Texts(segments(iid.table("dev"))))
    return fit_threshold(scores.by_rule, gold_set(iid, "dev", iid.labels).gold, iid.labels, target, rule)
