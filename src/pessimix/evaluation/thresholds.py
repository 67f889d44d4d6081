"""Setting a threshold on dev rows, for a target recall, precision or false-positive rate."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import expit

from pessimix.config.settings import RULES, ThresholdTarget
from pessimix.errors import PessimixError
from pessimix.model.threshold import Threshold
from pessimix.predictors.adjusted import scores_of
from pessimix.predictors.base import Answers

LARGEST_LOG_ODDS = 30.0  # a probability beyond this would round to 1


def fit_threshold(
    by_rule: Mapping[str, Answers], gold: np.ndarray, labels: Sequence[str], target: ThresholdTarget, rule: str
) -> Threshold:
    """The default `rule` must reach the target. Each other one comes as near as it can."""
    positive = target.positive_among(labels)
    if len(np.unique(gold)) < 2:
        raise PessimixError("A threshold needs dev rows of both labels, but these have only one.")
    points = {name: operating_point(scores_of(each), gold, positive, target) for name, each in by_rule.items()}
    reached = points[rule][1]
    if _shortfall(reached, target) > 0:
        name, wanted = target.aim
        raise PessimixError(
            f"No threshold gives a {name.replace('_', ' ')} of {wanted:.1%} for {target.positive} on these dev rows. "
            f"The nearest is {reached[name]:.1%}. Ask for less, or train a better model."
        )
    probabilities = {name: float(expit(log_odds)) for name, (log_odds, _) in points.items()}
    # A model with no experts answers alike whichever rule is named.
    return Threshold(target, dict.fromkeys(RULES, probabilities[rule]) | probabilities, reached | {"rows": len(gold)})


def operating_point(
    log_probs: np.ndarray, gold: np.ndarray, positive: int, target: ThresholdTarget
) -> tuple[float, dict[str, float]]:
    """The threshold in log odds, and its rates. It lies midway between two rows, so that rounding flips neither."""
    from sklearn.metrics import roc_curve  # not at the top, since the report imports this module

    is_positive = gold == positive
    odds = (log_probs[:, positive] - log_probs[:, 1 - positive]).clip(-LARGEST_LOG_ODDS, LARGEST_LOG_ODDS)
    # The curve's first point flags no row.
    false_rates, recalls, lowest = (part[1:] for part in roc_curve(is_positive, odds, drop_intermediate=False))
    hits, false_alarms = (recalls * is_positive.sum()).round(), (false_rates * (~is_positive).sum()).round()
    rates = {"recall": recalls, "precision": hits / (hits + false_alarms), "false_positive_rate": false_rates}
    # Among the points that reach a recall, the first has the fewest false alarms. For the others, more hits are better.
    fewer_hits = np.zeros_like(hits) if target.min_recall else -hits
    best = np.lexsort((fewer_hits, _shortfall(rates, target)))[0]
    below = np.append(lowest, lowest[-1] - 2)[best + 1]
    return float(lowest[best] + below) / 2, {name: float(values[best]) for name, values in rates.items()}


def _shortfall(rates: Mapping[str, np.ndarray | float], target: ThresholdTarget) -> np.ndarray:
    name, wanted = target.aim
    return np.maximum(0, (rates[name] - wanted) * (1 if name == "false_positive_rate" else -1))
