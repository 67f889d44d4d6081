"""What a method hands to the training loop: a loss over a batch."""

from dataclasses import dataclass

import torch.nn.functional as F
from torch import Tensor, nn

from pessimix.model.rules import mixture


@dataclass(frozen=True)
class Batch:
    """A whole batch, however many devices encoded it."""

    features: Tensor  # (rows, hidden)
    labels: Tensor  # (rows,)
    row_numbers: Tensor  # (rows,): where these rows lie in the training set
    progress: float  # 0 at the phase's first step, 1 at its last
    weights: Tensor | None = None  # (rows,): each row's own weight, times its class's under `balance_classes`
    offsets: Tensor | None = None  # (rows, classes): what a fix's cues say of the label

    def with_offsets(self, logits: Tensor) -> Tensor:
        """(rows, classes) for a loss. The cues then explain their share of the label, so the model need not."""
        return logits if self.offsets is None else (logits + self.offsets).log_softmax(-1)

    def cross_entropy(self, logits: Tensor, targets: Tensor | None = None) -> Tensor:
        """The weighted mean over the rows, against their labels or against (rows, classes) `targets`."""
        if targets is None:  # another model's answers have no offsets in them
            logits, targets = self.with_offsets(logits), self.labels
        return self._mean(F.cross_entropy(logits, targets, reduction="none"))

    def negative_log_likelihood(self, log_probs: Tensor) -> Tensor:
        """The weighted mean over the rows."""
        return self._mean(F.nll_loss(self.with_offsets(log_probs), self.labels, reduction="none"))

    def _mean(self, losses: Tensor) -> Tensor:
        # Dividing by the batch's total weight would cancel the weights in a small batch.
        return (losses if self.weights is None else losses * self.weights).mean()


class Objective(nn.Module):
    """The mean negative log-likelihood. A subclass's parameters are trained, and its buffers checkpointed."""

    def forward(self, head: nn.Module, batch: Batch) -> dict[str, Tensor]:
        """The `loss` to minimise, and any other terms worth a curve."""
        return {"loss": batch.negative_log_likelihood(mixture(head(batch.features)))}
