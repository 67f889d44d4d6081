"""What every predictor offers. Nothing here needs PyTorch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from pessimix.cues.texts import Texts
from pessimix.errors import PessimixError, argument

if TYPE_CHECKING:
    from pessimix.predictors.network import NetworkPredictor

AGGREGATIONS = ("mixture", "uniform", "argmin")

Advance = Callable[[int], object]  # told how many rows have just been done


@dataclass(frozen=True)
class Experts:
    """What the parts of a mixture of softmaxes say of some rows."""

    router_weights: np.ndarray  # (rows, experts)
    votes: np.ndarray  # (rows, experts), of label numbers


@dataclass(frozen=True)
class Answers:
    """What a model says of some rows."""

    chosen: np.ndarray  # (rows,), of label numbers. Under a threshold, it need not be the label that scores highest
    log_probs: np.ndarray | None  # (rows, labels). None for a model that gives only labels
    truncated: np.ndarray  # (rows,): whether the row was longer than the model reads
    experts: Experts | None = None  # only from a model that has several

    @property
    def has_scores(self) -> bool:
        return self.log_probs is not None

    @classmethod
    def of_scores(cls, log_probs: np.ndarray, truncated: np.ndarray | None = None) -> Answers:
        """Those of a model that answers with its highest score."""
        return cls(log_probs.argmax(-1), log_probs, np.zeros(len(log_probs), bool) if truncated is None else truncated)

    @classmethod
    def of_probabilities(cls, probabilities: np.ndarray, chosen: np.ndarray | None = None) -> Answers:
        """Those of a model that reads the whole of a text. Unless told what it chose, it answers with the likeliest."""
        log_probs = np.log(probabilities.clip(min=np.finfo(probabilities.dtype).tiny))
        return cls(log_probs.argmax(-1) if chosen is None else chosen, log_probs, np.zeros(len(log_probs), bool))

    @classmethod
    def of_labels(cls, chosen: np.ndarray) -> Answers:
        """Those of a model that gives no scores."""
        return cls(chosen, None, np.zeros(len(chosen), bool))

    @classmethod
    def joined(cls, parts: Sequence[Answers]) -> Answers:
        """One model's answers to several chunks of rows, without its experts'."""
        scores = [part.log_probs for part in parts if part.log_probs is not None]
        return cls(
            np.concatenate([part.chosen for part in parts]),
            np.concatenate(scores) if len(scores) == len(parts) else None,
            np.concatenate([part.truncated for part in parts]),
        )

    def probabilities(self, labels: int) -> np.ndarray:
        """(rows, labels). A model that gives no scores puts everything on its answer."""
        return np.eye(labels)[self.chosen] if self.log_probs is None else np.exp(self.log_probs)


@dataclass(frozen=True)
class Scores:
    """What one pass over some rows says. A predictor that is no mixture counts as a mixture of one."""

    by_rule: dict[str, np.ndarray]  # each (rows, labels), of log-probabilities
    router_weights: np.ndarray  # (rows, experts)
    expert_votes: np.ndarray  # (rows, experts), of label numbers
    truncated: np.ndarray  # (rows,): whether the row was longer than the predictor reads

    @classmethod
    def of_probabilities(cls, probabilities: np.ndarray) -> Scores:
        """Those of a predictor that has one rule, and reads the whole of a text."""
        rows, log_probs = len(probabilities), np.log(probabilities.clip(min=np.finfo(probabilities.dtype).tiny))
        return cls({"mixture": log_probs}, np.ones((rows, 1)), probabilities.argmax(-1)[:, None], np.zeros(rows, bool))

    def distinct_rules(self, preferred: str = "mixture") -> list[str]:
        """With one expert, all the ways of combining experts are one rule, which takes the preferred name."""
        if self.router_weights.shape[1] > 1:
            return list(self.by_rule)
        others = [rule for rule in self.by_rule if rule not in AGGREGATIONS]
        return [preferred if preferred in AGGREGATIONS else "mixture", *others]


class Predictor:
    labels: list[str]
    rule: str = "mixture"  # the one that gives its answers
    takes_new_texts = True  # and so can be probed

    def score(self, texts: Texts, advance: Advance = int) -> Scores:
        """Under every rule that it has."""
        by_rule = self.answer_by_rule(texts, advance)
        own, size = by_rule[self.rule], len(self.labels)
        scores = {
            rule: np.log(each.probabilities(size).clip(min=1e-300)) if each.log_probs is None else each.log_probs
            for rule, each in (dict.fromkeys(AGGREGATIONS, next(iter(by_rule.values()))) | by_rule).items()
        }
        experts = own.experts or Experts(np.ones((len(own.chosen), 1)), own.chosen[:, None])
        return Scores(scores, experts.router_weights, experts.votes, own.truncated)

    def answer(self, texts: Texts, advance: Advance = int) -> Answers:
        """As it answers for its owner."""
        return self.answer_by_rule(texts, advance)[self.rule]

    def answer_by_rule(self, texts: Texts, advance: Advance = int) -> dict[str, Answers]:
        """Under each of its rules, from one pass. Only a mixture of softmaxes has several."""
        if type(self).score is Predictor.score:
            return {self.rule: self.answer(texts, advance)}
        scores = self.score(texts, advance)
        experts = Experts(scores.router_weights, scores.expert_votes) if scores.router_weights.shape[1] > 1 else None
        return {
            rule: Answers(values.argmax(-1), values, scores.truncated, experts)
            for rule, values in scores.by_rule.items()
            if experts or rule in (self.rule, "budgeted")
        }

    def probabilities(self, texts: Texts) -> np.ndarray:
        """(rows, labels) under its own rule."""
        return np.exp(self.score(texts).by_rule[self.rule])

    def shown_probabilities(self, scores: Scores) -> np.ndarray:
        """Those that a user is given. A threshold moves the answers, and leaves these as they were."""
        return np.exp(scores.by_rule[self.rule])

    def read(self, texts: Texts) -> Texts:
        """The rows, cut to as much of them as it reads."""
        return texts

    def with_max_length(self, max_length: int) -> Predictor:
        """The same predictor, reading this many tokens of each row."""
        raise PessimixError(f"Only a model with a tokenizer can be given a {argument('max_length')}.")

    @property
    def identity(self) -> str | None:
        """Changes with anything that could change its `Scores`. None if that cannot be known."""
        return None

    @property
    def differentiable(self) -> NetworkPredictor | None:
        """The part of it that gradients and masked tokens can reach."""
        return None
