"""Whether a mixture's experts have specialised, judged without OOD data."""

import numpy as np

from pessimix.predictors.base import Scores

# If argmin changes fewer of mixture's answers than this, the rules are one rule in all but name.
LEAST_USEFUL_CHANGE = 0.01


def diagnose(scores: Scores, gold: np.ndarray) -> dict[str, float]:
    # Here, since the report imports this module and would wait a second for them.
    from scipy.stats import entropy
    from sklearn.metrics import homogeneity_score

    weights, votes = scores.router_weights, scores.expert_votes
    leader = weights.argmax(-1)
    changed = scores.by_rule["mixture"].argmax(-1) != scores.by_rule["argmin"].argmax(-1)
    return {
        "sharpness": float(weights.max(-1).mean()),
        "experts_in_use": float(np.exp(entropy(np.bincount(leader)))),
        "disagreement": float((votes != votes[:, :1]).any(-1).mean()),
        # The share of the leading expert's entropy that the gold label explains.
        "label_sorting": float(homogeneity_score(leader, gold)) if len(set(leader)) > 1 else 0.0,
        "changed_by_argmin": float(changed.mean()),
    }
