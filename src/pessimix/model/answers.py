"""Predictions as users get them: from Python, the command line and the served model alike."""

from typing import Any

from torch import Tensor

from pessimix.model.manifest import Manifest
from pessimix.model.predictions import Predictions
from pessimix.model.rules import log_scores


def as_answers(
    predictions: Predictions,
    manifest: Manifest,
    rule: str,
    truncated: list[bool] | None,
    discounts: Tensor | None = None,
) -> list[dict[str, Any]]:
    """One dict for each row, with the details if `truncated` is given."""
    labels = manifest.labels
    scores = log_scores(predictions, rule, discounts).double().softmax(-1)
    chosen = scores.argmax(-1)
    fields: dict[str, list[Any]] = {
        "label": [labels[label] for label in chosen.tolist()],
        "scores": [dict(zip(labels, row, strict=True)) for row in scores.tolist()],
    }
    if truncated is not None:
        votes = predictions.expert_log_probs.argmax(-1)  # (rows, experts)
        fields |= {
            "expert_votes": [[labels[vote] for vote in row] for row in votes.tolist()],
            "router_weights": predictions.router_log_weights.double().softmax(-1).tolist(),
            "disagreement": (votes != chosen[:, None]).double().mean(-1).tolist(),
            "truncated": truncated,
        }
    return [dict(zip(fields, row, strict=True)) for row in zip(*fields.values(), strict=True)]
