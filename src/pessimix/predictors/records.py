"""Predictions as users get them: from Python, the command line and the served model alike."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pessimix.names import distinct_names
from pessimix.predictors.base import Answers, Experts

DETAILS = {"expert_votes": str, "router_weights": str, "disagreement": float, "truncated": bool}


def as_records(answers: Answers, labels: Sequence[str], details: bool) -> list[dict[str, Any]]:
    """One dict for each row."""
    chosen, probabilities = answers.chosen, answers.probabilities(len(labels))
    fields: dict[str, list[Any]] = {
        "label": [labels[label] for label in chosen.tolist()],
        "scores": [dict(zip(labels, row, strict=True)) for row in probabilities.tolist()],
    }
    if details:
        # Every model has these keys, so one with no experts is shown as its own only one.
        experts = answers.experts or Experts(np.ones((len(chosen), 1)), probabilities.argmax(-1)[:, None])
        fields |= {
            "expert_votes": [[labels[vote] for vote in row] for row in experts.votes.tolist()],
            "router_weights": experts.router_weights.tolist(),
            "disagreement": (experts.votes != chosen[:, None]).mean(-1).tolist(),
            "truncated": answers.truncated.tolist(),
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
