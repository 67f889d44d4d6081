"""What one pass over some rows yields. Every rule, metric and pattern score is computed from it."""

from __future__ import annotations

from typing import NamedTuple

from torch import Tensor


class Predictions(NamedTuple):
    expert_log_probs: Tensor  # (rows, experts, labels)
    router_log_weights: Tensor  # (rows, experts)

    @classmethod
    def from_logits(cls, logits: Tensor) -> Predictions:
        """A plain classifier's (rows, labels) logits, as a mixture of one."""
        return cls(logits.log_softmax(-1)[:, None], logits.new_zeros(len(logits), 1))
