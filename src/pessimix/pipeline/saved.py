"""What earlier stages saved of a model's answers, as a predictor."""

from pessimix.model.discount import Discount
from pessimix.pipeline import paths
from pessimix.predictors.base import Predictor
from pessimix.predictors.budgeted import under_rule
from pessimix.predictors.stored import StoredPredictor


def saved_predictor(
    task: str, model: str, seed: int, kind: str, name: str, labels: list[str], rule: str = "mixture"
) -> Predictor:
    """It answers the rows of one set. A project whose dvc.yaml has no `calibrate` stage has no budgeted rule."""
    stored = StoredPredictor(labels, paths.predictions(task, kind, model, seed, name))
    return under_rule(stored, rule, Discount.read(paths.discount(task, model, seed)))
