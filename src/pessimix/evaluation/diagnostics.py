"""Whether a mixture's experts have specialised, judged without OOD data."""

from collections.abc import Mapping

import numpy as np

from pessimix.predictors.base import Answers, Experts

# If argmin changes fewer of mixture's answers than this, the rules are one rule in all but name.
LEAST_USEFUL_CHANGE = 0.01


def experts_of(answers: Answers) -> Experts:
    """With K = 1, the router has one expert to choose."""
    return answers.experts or Experts(np.ones((len(answers.chosen), 1)), answers.chosen[:, None])


def diagnose(by_rule: Mapping[str, Answers], gold: np.ndarray) -> dict[str, float]:
    # Here, since the report imports this module and would wait a second for them.
    from scipy.stats import entropy
    from sklearn.metrics import homogeneity_score

    own = by_rule["mixture"]
    weights, votes = experts_of(own).router_weights, experts_of(own).votes
    leader = weights.argmax(-1)
    changed = own.chosen != by_rule.get("argmin", own).chosen
    return {
        "sharpness": float(weights.max(-1).mean()),
        "experts_in_use": float(np.exp(entropy(np.bincount(leader)))),
        "disagreement": float((votes != votes[:, :1]).any(-1).mean()),
        # The share of the leading expert's entropy that the gold label explains.
        "label_sorting": float(homogeneity_score(leader, gold)) if len(set(leader)) > 1 else 0.0,
        "changed_by_argmin": float(changed.mean()),
    }
