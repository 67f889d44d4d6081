"""Predictions as users get them: from Python, the command line and the served model alike."""

from collections.abc import Sequence
from typing import Any

from pessimix.names import distinct_names
from pessimix.predictors.base import Predictor, Scores

DETAILS = {"expert_votes": str, "router_weights": str, "disagreement": float, "truncated": bool}


def as_answers(predictor: Predictor, scores: Scores, details: bool) -> list[dict[str, Any]]:
    """One dict for each row."""
    labels, probabilities = predictor.labels, predictor.shown_probabilities(scores)
    chosen = scores.by_rule[predictor.rule].argmax(-1)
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


class AnswerColumns:
    """The same answers as cells of a table. A name that the table has taken gets a number."""

    def __init__(self, taken: Sequence[str], labels: Sequence[str], details: bool) -> None:
        self._details = DETAILS if details else {}
        wanted = {"prediction": str, **{f"score_{label}": float for label in labels}, **self._details}
        self.kinds = dict(zip(distinct_names([*taken, *wanted])[len(taken) :], wanted.values(), strict=True))

    def cells(self, answer: dict[str, Any]) -> dict[str, Any]:
        values = [answer["label"], *answer["scores"].values(), *(answer[name] for name in self._details)]
        return dict(zip(self.kinds, values, strict=True))
