"""The rules that turn the experts' opinions into one answer: those of Honda et al. (eqs. 6 to 8), and `budgeted`."""

from collections.abc import Callable

from torch import Tensor

from pessimix.config.settings import require_rule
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


def rule_names(has_discount: bool) -> list[str]:
    return [*RULES, "budgeted"] if has_discount else [*RULES]


def log_scores(predictions: Predictions, rule: str, discounts: Tensor | None = None) -> Tensor:
    """(rows, labels): the logs of a rule's scores, scaled so that each row's scores sum to 1.

    `budgeted` is `mixture` less `discounts`, which the model's `Discount` works out from the rows' texts.
    """
    require_rule(rule, has_discount=discounts is not None)
    if rule == "budgeted" and discounts is not None:
        return (mixture(predictions) - discounts).log_softmax(dim=-1)
    return RULES[rule](predictions).log_softmax(dim=-1)
