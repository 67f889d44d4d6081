"""For any model with scores: subtract a model of the cues alone from them. This needs no training."""

from typing import Any

from pessimix.errors import PessimixError, argument
from pessimix.fixing.problem import Problem
from pessimix.model.manifest import Manifest
from pessimix.predictors.adjusted import unadjusted
from pessimix.predictors.base import Predictor
from pessimix.predictors.model import Model
from pessimix.predictors.subtracting import with_subtraction

NAME = "subtract"
HOW = "A model of the named cues alone is subtracted from the scores."


def subtracted(predictor: Predictor, manifest: Manifest, problem: Problem, kept: Any = None) -> Model:
    """Less one model of all the problem's cues, so that those which come together are not counted twice.

    `kept` is an earlier fix's model of them, which these rows might be too few to fit again.
    """
    if refused := [name for name, cue in problem.cues.items() if not cue.can_be_subtracted]:
        raise PessimixError(
            f'The cue "{refused[0]}" cannot be subtracted, as the model would need a column or an encoder to find it '
            f"in new rows. Train it away: leave out {argument('remedy')} for a network or a scikit-learn pipeline, and "
            "for any other model fit it again to the rows that `repair` gives."
        )
    on_dev = unadjusted(predictor).answer(problem.dev.texts)
    return with_subtraction(predictor, manifest, kept or problem.cue_model, on_dev)
