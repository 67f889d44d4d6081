"""The fix of a scikit-learn classifier: repair the rows, and fit a copy of it to them."""

from dataclasses import replace

from pessimix.errors import PessimixError, argument
from pessimix.fixing.plain_rows import PlainRows
from pessimix.fixing.problem import Problem
from pessimix.fixing.record import Applied
from pessimix.fixing.repair import repair_for
from pessimix.model.manifest import Manifest
from pessimix.predictors.adjusted import unadjusted
from pessimix.predictors.base import Predictor
from pessimix.predictors.estimator import EstimatorPredictor
from pessimix.predictors.model import Model
from pessimix.predictors.other_models import EstimatorModel


def refittable(predictor: Predictor) -> EstimatorPredictor | None:
    plain = unadjusted(predictor)
    return plain if isinstance(plain, EstimatorPredictor) and hasattr(plain.estimator, "get_params") else None


def fix_estimator(
    predictor: EstimatorPredictor, manifest: Manifest, problem: Problem, remedy: str, seed: int
) -> tuple[Model, Applied]:
    made = repair_for(problem, remedy, seed, takes=["weights"])
    rows = PlainRows.of(made)
    try:
        refitted = predictor.refitted(rows.texts, rows.gold, rows.weights)
    except (AttributeError, LookupError, RuntimeError, TypeError, ValueError) as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise PessimixError(
            f"The estimator could not be fitted again ({type(error).__name__}: {cause:.300}). Fit it yourself to the "
            f"rows that pessimix.repair gives, or set {argument('remedy')} to subtract."
        ) from error
    return EstimatorModel(refitted, replace(manifest, training={})), Applied.of(made)
