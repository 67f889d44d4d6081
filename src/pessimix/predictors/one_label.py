"""A model that scores each label, seen as a predictor with two classes for each of a table's labels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pessimix.cues.texts import Texts
from pessimix.data.label_map import match_labels
from pessimix.data.labels import label_key
from pessimix.data.several_labels import classes_of
from pessimix.files import fingerprint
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


def answers_for(answers: Answers, places: Sequence[int], rows: np.ndarray | None = None) -> Answers:
    """One label's, from those for every label. A merged label is given if any part is, and scores as the highest."""
    rows = np.arange(len(answers.chosen)) if rows is None else rows
    cells, scores = np.ix_(rows, np.array(places)), answers.log_probs
    if scores is not None:
        scores = np.column_stack([scores[..., 0][cells].min(1), scores[..., 1][cells].max(1)])
    return Answers(answers.chosen[cells].max(1), scores, answers.truncated[rows])


def by_label(
    model: Predictor, labels: Sequence[str], names: Mapping[Any, Any] | None, source: str
) -> dict[str, OneLabel]:
    """They share the model's answers, so it is asked about a row once, whichever of them asks."""
    shared = AskedOnce(model)
    return {label: OneLabel(shared, label, at) for label, at in places_of(model.labels, labels, names, source).items()}


@dataclass(eq=False)
class AskedOnce:
    model: Predictor
    _numbers: dict[Any, int] = field(default_factory=dict)  # of each row that was asked about, in `_parts` joined
    _parts: list[Answers] = field(default_factory=list)

    def answer(self, texts: Texts, places: Sequence[int], advance: Advance = int) -> Answers:
        if not len(texts):
            return Answers.of_scores(np.zeros((0, 2)))
        keys: Sequence[Any] = texts.rows
        if self.model.reads_columns:
            keys = list(zip(keys, *(map(str, cells) for cells in texts.columns.values()), strict=True))
        if new := {key: row for row, key in enumerate(keys) if key not in self._numbers}:
            self._parts.append(self.model.answer(texts.take(new.values()), advance))
            self._numbers.update(zip(new, range(len(self._numbers), len(self._numbers) + len(new)), strict=True))
        advance(len(texts) - len(new))
        numbers = np.array([self._numbers[key] for key in keys])
        starts = np.cumsum([0, *(len(part.chosen) for part in self._parts)])
        owners = starts.searchsorted(numbers, "right") - 1
        parts = [answers_for(self._parts[at], places, numbers[owners == at] - starts[at]) for at in np.unique(owners)]
        found, back = Answers.joined(parts), np.argsort(np.argsort(owners, kind="stable"))
        scores = None if found.log_probs is None else found.log_probs[back]
        return Answers(found.chosen[back], scores, found.truncated[back])


@dataclass(eq=False)
class OneLabel(Predictor):
    """Its labels are `classes_of(label)`."""

    shared: AskedOnce
    label: str
    places: list[int]

    def __post_init__(self) -> None:
        self.labels, self.requests = classes_of(self.label), self.shared.model.requests

    def answer(self, texts: Texts, advance: Advance = int) -> Answers:
        return self.shared.answer(texts, self.places, advance)

    def read(self, texts: Texts) -> Texts:
        return texts.remembered(self.shared, lambda: self.shared.model.read(texts))

    @cached_property
    def identity(self) -> str | None:
        return (whole := self.shared.model.identity) and fingerprint([whole, self.places])

    @property
    def differentiable(self) -> NetworkPredictor | None:
        if not (network := self.shared.model.differentiable):
            return None
        from pessimix.predictors.label_network import OneLabelNetwork  # which needs PyTorch

        return OneLabelNetwork.of(network, self.labels, self.places)
