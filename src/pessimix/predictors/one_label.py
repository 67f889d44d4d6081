"""A model that scores each label, seen one label at a time, with two classes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pessimix.cues.texts import Texts
from pessimix.data.label_map import match_labels
from pessimix.data.labels import label_key
from pessimix.data.several_labels import classes_of
from pessimix.predictors.base import Advance, Answers, Predictor

if TYPE_CHECKING:
    from pessimix.predictors.network import NetworkPredictor


def places_of(
    model_labels: Sequence[str], labels: Sequence[str], names: Mapping[Any, Any] | None, source: str
) -> dict[str, list[int]]:
    """For each of a table's labels, the model's outputs that stand for it: one, unless `names` merges several."""
    called = match_labels(model_labels, names, pd.Series(labels), source).names
    keys = [label_key(called[own]) for own in model_labels]
    return {label: [place for place, key in enumerate(keys) if key == label_key(label)] for label in labels}


def answers_for(answers: Answers, places: Sequence[int]) -> Answers:
    """One label's, from those for every label. A merged label is given if any part is, and scores as the highest."""
    if (scores := answers.log_probs) is not None:
        scores = np.column_stack([scores[:, places, 0].min(1), scores[:, places, 1].max(1)])
    return Answers(answers.chosen[:, places].max(1), scores, answers.truncated)


@dataclass(eq=False)
class OneLabel(Predictor):
    """For what needs one label by itself, as attribution does. For them all, ask once and take `answers_for` each."""

    whole: Predictor
    label: str
    places: list[int]

    def __post_init__(self) -> None:
        self.labels = classes_of(self.label)

    def answer(self, texts: Texts, advance: Advance = int) -> Answers:
        return answers_for(self.whole.answer(texts, advance), self.places)

    @property
    def differentiable(self) -> NetworkPredictor | None:
        if not (network := self.whole.differentiable):
            return None
        from pessimix.predictors.label_network import OneLabelNetwork  # which needs PyTorch

        return OneLabelNetwork.of(network, self.labels, self.places)
