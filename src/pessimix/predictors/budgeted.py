"""The budgeted rule: any predictor, less a share of what a shallow model says of the text."""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from scipy.special import log_softmax

from pessimix.config.settings import require_rule
from pessimix.cues.texts import Texts
from pessimix.files import fingerprint
from pessimix.model.discount import Discount
from pessimix.predictors.base import Advance, Predictor, Scores

if TYPE_CHECKING:
    from pessimix.predictors.network import NetworkPredictor


@dataclass
class Budgeted(Predictor):
    """It has the rules of the predictor that it wraps, and this one."""

    wrapped: Predictor
    discount: Discount
    rule: str = "budgeted"

    def __post_init__(self) -> None:
        self.labels = self.wrapped.labels

    def score(self, texts: Texts, advance: Advance = int) -> Scores:
        scores = self.wrapped.score(texts, advance)
        discounted = log_softmax(scores.by_rule["mixture"] - self.discount.on(texts), axis=-1)
        return replace(scores, by_rule=scores.by_rule | {"budgeted": discounted})

    def with_max_length(self, max_length: int) -> Predictor:
        return replace(self, wrapped=self.wrapped.with_max_length(max_length))

    @property
    def identity(self) -> str | None:
        return self.wrapped.identity and fingerprint([self.wrapped.identity, self.discount.to_json()])

    @property
    def differentiable(self) -> NetworkPredictor | None:
        return self.wrapped.differentiable


def under_rule(predictor: Predictor, rule: str, discount: Discount | None) -> Predictor:
    """The predictor answering by that rule, and with the budgeted one too if there is a discount."""
    require_rule(rule, has_discount=discount is not None)
    inner = copy(predictor)
    inner.rule = "mixture" if rule == "budgeted" else rule
    return Budgeted(inner, discount, rule) if discount else inner
