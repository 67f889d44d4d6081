"""A network's output as answers: under each rule if it has several experts, and otherwise in its one way."""

import numpy as np
from scipy.special import log_softmax, logsumexp, softmax

from pessimix.errors import PessimixError, argument
from pessimix.predictors.base import Answers, Experts


def answers_by_rule(
    expert_log_probs: np.ndarray, router_log_weights: np.ndarray, truncated: np.ndarray, rule: str
) -> dict[str, Answers]:
    """With one expert, all rules are one, which is listed as `rule`.

    These are the rules of model/rules.py, which gradients and ONNX go through. Here they need no PyTorch.
    """
    require_numbers(expert_log_probs, router_log_weights)
    log_probs, router = expert_log_probs.astype(float), router_log_weights.astype(float)
    if router.shape[1] == 1:
        return {rule: Answers.of_scores(log_softmax(log_probs[:, 0], axis=-1), truncated)}
    scores = {
        "mixture": logsumexp(log_probs + router[..., None], axis=1),
        "uniform": logsumexp(log_probs, axis=1),
        "argmin": log_probs.min(axis=1),
    }
    experts = Experts(softmax(router, axis=-1), log_probs.argmax(-1))
    return {name: Answers(each.argmax(-1), log_softmax(each, -1), truncated, experts) for name, each in scores.items()}


def require_numbers(expert_log_probs: np.ndarray, router_log_weights: np.ndarray) -> None:
    """Finite weights can still overflow, and then the softmax gives NaN."""
    failed = np.isnan(expert_log_probs).any((1, 2)) | np.isnan(router_log_weights).any(1)
    if failed.any():
        raise PessimixError(
            f"The model's scores are NaN for {failed.sum():,} of {len(failed):,} rows. If it ran in half "
            f"precision, set {argument('precision')} to fp32. Otherwise its weights are damaged: copy it again."
        )
