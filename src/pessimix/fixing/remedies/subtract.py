"""For any cue and any model with scores: subtract a model of the cues alone from them. This needs no training."""

from typing import Any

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
    on_dev = unadjusted(predictor).answer(problem.dev.texts)
    return with_subtraction(predictor, manifest, kept or problem.cue_model, on_dev)
