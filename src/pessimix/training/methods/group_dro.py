"""Group DRO (Sagawa et al. 2020) with the classes as its groups (Yang et al. 2023).

Each step multiplies a class's weight by exp(`step_size` × its mean loss in the batch), normalises the weights, and
minimises the weighted sum of those losses. A class that is absent from a batch has a loss of 0. Batches are drawn at
random, where Sagawa et al. draw each group equally often. There is no adjustment for size, and no extra regularisation.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pessimix.config.settings import require_range
from pessimix.model.network import Network
from pessimix.model.rules import mixture
from pessimix.training.loop import Trainer
from pessimix.training.methods.base import Method
from pessimix.training.objective import Batch, Objective


@dataclass(frozen=True)
class GroupDro(Method):
    title = "GroupDRO (label groups)"
    can_balance_classes = True
    takes_offsets = True
    sets_own_weights = True

    step_size: float = 0.01

    def __post_init__(self) -> None:
        require_range("step_size", self.step_size, 0)

    def fit(self, trainer: Trainer) -> Network:
        return trainer.fit("group-dro", trainer.new_network(), WorstClassLoss(trainer.classes, self.step_size))


class WorstClassLoss(Objective):
    """Σ_c q_c L_c, after q_c ← q_c exp(η L_c) and normalising. A class with no row in the batch has L_c = 0."""

    def __init__(self, classes: int, step_size: float) -> None:
        super().__init__()
        # In log space, so that a weight that has fallen far can rise again.
        self.log_weights = nn.Buffer(torch.zeros(classes).log_softmax(0))
        self.step_size = step_size

    def forward(self, head: nn.Module, batch: Batch) -> dict[str, Tensor]:
        log_probs = batch.with_offsets(mixture(head(batch.features)))
        losses = F.nll_loss(log_probs, batch.labels, reduction="none")
        members = torch.zeros_like(log_probs).scatter(1, batch.labels[:, None], 1)  # (rows, classes)
        class_losses = losses @ members / members.sum(0).clamp(min=1)
        self.log_weights.copy_((self.log_weights + self.step_size * class_losses.detach()).log_softmax(0))
        return {"loss": self.log_weights.exp() @ class_losses}
