"""The rules that turn the experts' opinions into one answer (Honda et al., eqs. 6 to 8)."""

from collections.abc import Callable

from torch import Tensor

from pessimix.model.predictions import Predictions


def mixture(predictions: Predictions) -> Tensor:
    """Trust the router: weigh each expert as it says."""
    return (predictions.expert_log_probs + predictions.router_log_weights[..., None]).logsumexp(dim=1)


def uniform(predictions: Predictions) -> Tensor:
    """Ignore the router: weigh all experts alike."""
    return predictions.expert_log_probs.logsumexp(dim=1)


def argmin(predictions: Predictions) -> Tensor:
    """Assume the worst router: score each label by the expert that believes in it least."""
    return predictions.expert_log_probs.amin(dim=1)


RULES: dict[str, Callable[[Predictions], Tensor]] = {"mixture": mixture, "uniform": uniform, "argmin": argmin}


def log_scores(predictions: Predictions, rule: str) -> Tensor:
    """(rows, labels): the logs of a rule's scores, scaled so that each row's scores sum to 1."""
    return RULES[rule](predictions).log_softmax(dim=-1)
