"""A Hugging Face multi-label classifier as a network. Each label stands where an expert would, and has two classes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pessimix.cues.texts import Texts
from pessimix.files import fingerprint
from pessimix.model.network import Network
from pessimix.model.predictions import Predictions
from pessimix.predictors.base import Advance, Answers
from pessimix.predictors.network import NetworkPredictor


class SigmoidHead(nn.Module):
    """Over a `StockHead`. With `places`, it gives one label: the highest of those outputs."""

    def __init__(self, stock: Any, places: Sequence[int] | None = None) -> None:
        super().__init__()
        self.stock, self.places = stock, places

    def forward(self, features: Tensor) -> Predictions:
        logits = self.stock.logits(features)
        if self.places is not None:
            logits = logits[:, self.places].amax(1, keepdim=True)
        return Predictions(nn.functional.logsigmoid(torch.stack([-logits, logits], dim=-1)), torch.zeros_like(logits))


class EachLabelNetwork(NetworkPredictor):
    scores_each_label = True

    def answer_by_rule(self, texts: Texts, advance: Advance = int) -> dict[str, Answers]:
        (log_probs, _), truncated = self.run(texts.segments, advance)
        return {self.rule: Answers.of_scores(log_probs.numpy().astype(np.float64), truncated)}


@dataclass
class OneLabelNetwork(NetworkPredictor):
    """An ordinary network with two classes, for gradients and masked tokens. It shares every weight."""

    whole: NetworkPredictor | None = None

    @classmethod
    def of(cls, whole: NetworkPredictor, labels: list[str], places: Sequence[int]) -> OneLabelNetwork:
        network = Network(whole.network.encoder, SigmoidHead(whole.network.head.stock, places))
        return cls(network, whole.tokenizer, labels, whole.max_length, stock=whole.stock, whole=whole)

    @property
    def identity(self) -> str:
        return fingerprint([self.whole and self.whole.identity, self.network.head.places])
