"""Any two-class predictor, answering by a threshold."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import log_softmax, logit, softmax

from pessimix.cues.texts import Texts
from pessimix.files import fingerprint
from pessimix.model.threshold import Threshold
from pessimix.predictors.base import Advance, Answers, Predictor, Scores

if TYPE_CHECKING:
    from pessimix.predictors.network import NetworkPredictor


@dataclass
class Thresholded(Predictor):
    """Its answers move, and its scores stay as they were."""

    wrapped: Predictor
    threshold: Threshold

    def __post_init__(self) -> None:
        self.labels, self.rule = self.wrapped.labels, self.wrapped.rule

    def answer_by_rule(self, texts: Texts, advance: Advance = int) -> dict[str, Answers]:
        return {
            rule: replace(answers, chosen=(answers.log_probs - self._shift(rule)).argmax(-1))
            for rule, answers in self.wrapped.answer_by_rule(texts, advance).items()
        }

    def score(self, texts: Texts, advance: Advance = int) -> Scores:
        scores = self.wrapped.score(texts, advance)
        by_rule = {rule: log_softmax(values - self._shift(rule), axis=-1) for rule, values in scores.by_rule.items()}
        return replace(scores, by_rule=by_rule)

    def shown_probabilities(self, scores: Scores) -> np.ndarray:
        return softmax(scores.by_rule[self.rule] + self._shift(self.rule), axis=-1)

    def with_max_length(self, max_length: int) -> Predictor:
        return replace(self, wrapped=self.wrapped.with_max_length(max_length))

    @property
    def identity(self) -> str | None:
        settings = [self.threshold.target.positive, self.threshold.by_rule]
        return self.wrapped.identity and fingerprint([self.wrapped.identity, settings])

    @property
    def differentiable(self) -> NetworkPredictor | None:
        return self.wrapped.differentiable

    def _shift(self, rule: str) -> np.ndarray:
        is_positive = np.array(self.labels) == self.threshold.target.positive
        return is_positive * logit(self.threshold.by_rule.get(rule, 0.5))


def with_threshold(predictor: Predictor, threshold: Threshold | None) -> Predictor:
    return Thresholded(predictor, threshold) if threshold else predictor


def without_threshold(predictor: Predictor) -> Predictor:
    return predictor.wrapped if isinstance(predictor, Thresholded) else predictor
