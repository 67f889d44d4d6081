"""Predictions as users get them: from Python, the command line and the served model alike."""

from typing import Any

import numpy as np

from pessimix.predictors.base import Predictor, Scores


def as_answers(predictor: Predictor, scores: Scores, details: bool) -> list[dict[str, Any]]:
    """One dict for each row."""
    labels, probabilities = predictor.labels, np.exp(scores.by_rule[predictor.rule])
    chosen = probabilities.argmax(-1)
    fields: dict[str, list[Any]] = {
        "label": [labels[label] for label in chosen.tolist()],
        "scores": [dict(zip(labels, row, strict=True)) for row in probabilities.tolist()],
    }
    if details:
        fields |= {
            "expert_votes": [[labels[vote] for vote in row] for row in scores.expert_votes.tolist()],
            "router_weights": scores.router_weights.tolist(),
            "disagreement": (scores.expert_votes != chosen[:, None]).mean(-1).tolist(),
            "truncated": scores.truncated.tolist(),
        }
    return [dict(zip(fields, row, strict=True)) for row in zip(*fields.values(), strict=True)]
