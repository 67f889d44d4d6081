"""Classifier retraining: a new, class-balanced head on the ERM model's encoder (Kang et al. 2020)."""

from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pessimix.model.heads import MixtureHead
from pessimix.model.network import Network
from pessimix.model.rules import mixture
from pessimix.training.loop import Trainer
from pessimix.training.methods.base import Method
from pessimix.training.objective import Batch, Objective


@dataclass(frozen=True)
class ReweightCrt(Method):
    title = "ReWeightCRT"

    def fit(self, trainer: Trainer) -> Network:
        encoder = trainer.erm().encoder
        torch.manual_seed(trainer.seed)
        head = MixtureHead(encoder.hidden_size, trainer.classes, experts=1)
        objective = BalancedLikelihood(trainer.train.labels, trainer.classes)
        return trainer.fit_head("reweight-crt", Network(encoder, head), objective)


class BalancedLikelihood(Objective):
    """Each row weighs n / (classes × n_c), so that every class counts the same over an epoch."""

    def __init__(self, labels: np.ndarray, classes: int) -> None:
        super().__init__()
        counts = torch.tensor(np.bincount(labels, minlength=classes)).clamp(min=1)
        self.class_weights = nn.Buffer(len(labels) / (classes * counts), persistent=False)

    def forward(self, head: nn.Module, batch: Batch) -> dict[str, Tensor]:
        log_probs = mixture(head(batch.features))
        # The built-in mean divides by the batch's total weight, which cancels the weights in a small batch.
        return {"loss": F.nll_loss(log_probs, batch.labels, self.class_weights, reduction="none").mean()}
