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


class Objective(nn.Module):
    """The mean negative log-likelihood. A subclass's parameters are trained, and its buffers checkpointed."""

    def forward(self, head: nn.Module, batch: Batch) -> dict[str, Tensor]:
        """The `loss` to minimise, and any other terms worth a curve."""
        return {"loss": F.nll_loss(mixture(head(batch.features)), batch.labels)}
