"""What every predictor offers. Nothing here needs PyTorch."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from pessimix.config.settings import DEFAULT_RULE
from pessimix.cues.texts import Texts
from pessimix.errors import PessimixError, argument

if TYPE_CHECKING:
    from pessimix.predictors.network import NetworkPredictor
    from pessimix.predictors.requests import Requests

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
    # What it said in place of a label, by row number. Such a row has chosen the number one past the last label, and
    # any scores that it has are equal.
    replies: Mapping[int, str] = field(default_factory=dict)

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
        starts = np.cumsum([0, *(len(part.chosen) for part in parts)]).tolist()
        return cls(
            np.concatenate([part.chosen for part in parts]),
            np.concatenate(scores) if len(scores) == len(parts) else None,
            np.concatenate([part.truncated for part in parts]),
            replies={starts[n] + row: reply for n, part in enumerate(parts) for row, reply in part.replies.items()},
        )

    @property
    def unanswered(self) -> np.ndarray:
        """(rows,): whether the model said something that is no label."""
        return np.isin(np.arange(len(self.chosen)), list(self.replies))

    def probabilities(self, labels: int) -> np.ndarray:
        """(rows, labels). A model that gives no scores puts everything on its answer. No answer is all zeros."""
        if self.log_probs is None:
            return np.eye(labels + 1, labels)[self.chosen]
        return np.exp(self.log_probs) * (self.chosen < labels)[..., None]


class Predictor(ABC):
    """Any model, as the audit, the fix and the comparison know it: its labels, and its answers with their scores."""

    labels: list[str]
    scores_each_label = False  # see several_labels.py
    rule: str = DEFAULT_RULE  # the key of its own answers in `answer_by_rule`
    takes_new_texts = True  # and so can be probed
    requests: Requests | None = None  # only for a model that is paid for by the row: a prompt, or a function

    @abstractmethod
    def answer(self, texts: Texts, advance: Advance = int) -> Answers:
        """As it answers for its owner."""

    def answer_by_rule(self, texts: Texts, advance: Advance = int) -> dict[str, Answers]:
        """For the results that list a model's rules, from one pass. Only a model with experts has several."""
        return {self.rule: self.answer(texts, advance)}

    def read(self, texts: Texts) -> Texts:
        """The rows, cut to as much of them as it reads."""
        return texts

    def with_max_length(self, max_length: int) -> Predictor:
        """The same predictor, reading this many tokens of each row."""
        raise PessimixError(f"Only a model with a tokenizer can be given a {argument('max_length')}.")

    @property
    def identity(self) -> str | None:
        """Changes with anything that could change its `Answers`. None if that cannot be known."""
        return None

    @property
    def differentiable(self) -> NetworkPredictor | None:
        """The part of it that gradients and masked tokens can reach."""
        return None
