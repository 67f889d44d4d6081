"""Classifier retraining: a new, class-balanced head on the ERM model's encoder (Kang et al. 2020).

Kang et al. balance the classes by sampling. This is the variant that weighs the loss, as in Honda et al. The whole head
is new, its block included, and it is trained on features that are computed once.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from pessimix.model.heads import MixtureHead
from pessimix.model.network import Network
from pessimix.training.examples import class_weights
from pessimix.training.loop import Trainer
from pessimix.training.methods.base import Method
from pessimix.training.objective import Batch, Objective


@dataclass(frozen=True)
class ReweightCrt(Method):
    title = "ReWeightCRT"
    can_balance_classes = True
    takes_offsets = True
    sets_own_weights = True

    def fit(self, trainer: Trainer) -> Network:
        encoder = trainer.erm().encoder
        torch.manual_seed(trainer.seed)
        head = MixtureHead(encoder.hidden_size, trainer.classes, experts=1)
        objective = BalancedLikelihood(trainer.train.labels, trainer.classes)
        return trainer.fit_head("reweight-crt", Network(encoder, head), objective)


class BalancedLikelihood(Objective):
    """Every class counts the same over an epoch, whether or not `balance_classes` is on."""

    def __init__(self, labels: np.ndarray, classes: int) -> None:
        super().__init__()
        self.class_weights = nn.Buffer(torch.tensor(class_weights(labels, classes)).float(), persistent=False)

    def forward(self, head: nn.Module, batch: Batch) -> dict[str, Tensor]:
        return super().forward(head, replace(batch, weights=self.class_weights[batch.labels]))
