"""What a model may do after its scores are worked out: take a cue's share from them, and answer by a threshold."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import log_softmax, logit

from pessimix.config.settings import BUDGETED, DEFAULT_RULE
from pessimix.cues.texts import Texts
from pessimix.errors import PessimixError
from pessimix.files import fingerprint
from pessimix.model.cue_model import CueModel
from pessimix.predictors.base import Advance, Answers, Predictor

if TYPE_CHECKING:
    from pessimix.model.discount import Discount
    from pessimix.model.manifest import Manifest
    from pessimix.model.threshold import Threshold
    from pessimix.predictors.network import NetworkPredictor


@dataclass
class Adjusted(Predictor):
    """Another predictor, with its answers changed under every rule that it has."""

    wrapped: Predictor

    def __post_init__(self) -> None:
        self.labels, self.rule = self.wrapped.labels, self.wrapped.rule

    @abstractmethod
    def _adjust(self, by_rule: dict[str, Answers], texts: Texts) -> dict[str, Answers]: ...

    @abstractmethod
    def _settings(self) -> Any:
        """All that decides the change, as JSON. None if a user's function has a part in it."""

    def answer(self, texts: Texts, advance: Advance = int) -> Answers:
        return self.answer_by_rule(texts, advance)[self.rule]

    def answer_by_rule(self, texts: Texts, advance: Advance = int) -> dict[str, Answers]:
        return self._adjust(self.wrapped.answer_by_rule(texts, advance), texts)

    def read(self, texts: Texts) -> Texts:
        return self.wrapped.read(texts)

    def with_max_length(self, max_length: int) -> Predictor:
        return replace(self, wrapped=self.wrapped.with_max_length(max_length))

    @property
    def identity(self) -> str | None:
        parts = [self.wrapped.identity, type(self).__name__, self._settings()]
        return fingerprint(parts) if all(parts) else None

    @property
    def differentiable(self) -> NetworkPredictor | None:
        return self.wrapped.differentiable


@dataclass
class Thresholded(Adjusted):
    """Its answers move, and its scores stay as they were."""

    threshold: Threshold

    def _adjust(self, by_rule: dict[str, Answers], texts: Texts) -> dict[str, Answers]:
        return {
            rule: replace(answers, chosen=(scores_of(answers) - self._shift(rule)).argmax(-1))
            for rule, answers in by_rule.items()
        }

    def _settings(self) -> Any:
        return [self.threshold.target.positive, self.threshold.by_rule]

    def _shift(self, rule: str) -> np.ndarray:
        is_positive = np.array(self.labels) == self.threshold.target.positive
        return is_positive * logit(self.threshold.by_rule.get(rule, 0.5))


@dataclass
class Subtracted(Adjusted):
    """Its scores are divided by those of a model of some cues."""

    cue_model: CueModel | Discount
    cut: float = 0  # the log odds from which someone else's two-class model gives its second label

    def _adjust(self, by_rule: dict[str, Answers], texts: Texts) -> dict[str, Answers]:
        # A cue that the model never read gave it nothing to take back. Earlier releases' models took it all the same.
        if isinstance(self.cue_model, CueModel) and by_rule[self.rule].truncated.any():
            texts = self.wrapped.read(texts)
        logits = self.cue_model.logits(texts)
        return {rule: less(answers, logits, self.cut) for rule, answers in by_rule.items()}

    def _settings(self) -> Any:
        return [self.cue_model.to_json(), self.cut] if self.cue_model.can_be_saved else None


@dataclass
class Budgeted(Adjusted):
    """A model that an earlier release saved with the rule `budgeted`, which it has beside its others."""

    discount: Discount
    is_default: bool

    def __post_init__(self) -> None:
        self.labels, self.rule = self.wrapped.labels, BUDGETED if self.is_default else self.wrapped.rule

    def _adjust(self, by_rule: dict[str, Answers], texts: Texts) -> dict[str, Answers]:
        plain = by_rule.get(DEFAULT_RULE) or by_rule[self.wrapped.rule]
        return by_rule | {BUDGETED: less(plain, self.discount.logits(texts))}

    def _settings(self) -> Any:
        return self.discount.to_json()


def adjusted(predictor: Predictor, manifest: Manifest, discount: Discount | None = None, rule: str = "") -> Predictor:
    """A network's predictor, or its saved pass, with all else that its model does. `rule` may ask for `budgeted`."""
    if manifest.subtraction:
        predictor = Subtracted(predictor, manifest.subtraction)
    if discount:
        predictor = Budgeted(predictor, discount, is_default=rule == BUDGETED)
    return with_threshold(predictor, manifest.threshold)


def with_threshold(predictor: Predictor, threshold: Threshold | None) -> Predictor:
    return Thresholded(predictor, threshold) if threshold else predictor


def without_threshold(predictor: Predictor) -> Predictor:
    return predictor.wrapped if isinstance(predictor, Thresholded) else predictor


def unadjusted(predictor: Predictor) -> Predictor:
    """With no threshold, and nothing taken from its scores."""
    return unadjusted(predictor.wrapped) if isinstance(predictor, Adjusted) else predictor


def scores_of(answers: Answers) -> np.ndarray:
    if answers.log_probs is None:
        raise PessimixError("This model gives only labels, and a subtraction or a threshold needs its scores.")
    return answers.log_probs


def less(answers: Answers, logits: np.ndarray, cut: float = 0) -> Answers:
    log_probs = log_softmax(scores_of(answers) - logits, axis=-1)
    shift = cut * (np.arange(log_probs.shape[1]) == 1)
    return replace(answers, chosen=(log_probs - shift).argmax(-1), log_probs=log_probs)
