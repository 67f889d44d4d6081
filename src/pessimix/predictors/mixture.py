"""A network's output as `Scores`."""

import numpy as np

from pessimix.errors import PessimixError, argument
from pessimix.model.predictions import Predictions
from pessimix.model.rules import RULES, log_scores
from pessimix.predictors.base import Scores


def require_numbers(predictions: Predictions) -> Predictions:
    """Finite weights can still overflow, and then the softmax gives NaN."""
    failed = predictions.expert_log_probs.flatten(1).isnan().any(1) | predictions.router_log_weights.isnan().any(1)
    if failed.any():
        raise PessimixError(
            f"The model's scores are NaN for {int(failed.sum()):,} of {len(failed):,} rows. If it ran in half "
            f"precision, set {argument('precision')} to fp32. Otherwise its weights are damaged: copy it again."
        )
    return predictions


def scores_of(predictions: Predictions, truncated: np.ndarray) -> Scores:
    require_numbers(predictions)
    return Scores(
        by_rule={rule: log_scores(predictions, rule).double().log_softmax(-1).numpy() for rule in RULES},
        router_weights=predictions.router_log_weights.double().softmax(-1).numpy(),
        expert_votes=predictions.expert_log_probs.argmax(-1).numpy(),
        truncated=truncated,
    )
