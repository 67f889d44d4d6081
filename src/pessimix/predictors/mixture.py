"""A network's output as `Scores`."""

import numpy as np

from pessimix.model.predictions import Predictions
from pessimix.model.rules import RULES, log_scores
from pessimix.predictors.base import Scores


def scores_of(predictions: Predictions, truncated: np.ndarray) -> Scores:
    return Scores(
        by_rule={rule: log_scores(predictions, rule).double().log_softmax(-1).numpy() for rule in RULES},
        router_weights=predictions.router_log_weights.double().softmax(-1).numpy(),
        expert_votes=predictions.expert_log_probs.argmax(-1).numpy(),
        truncated=truncated,
    )
