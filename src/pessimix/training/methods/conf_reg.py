"""Confidence regularisation, with a shallow model standing in for the unknown bias (Utama et al. 2020)."""

import math
from dataclasses import dataclass

import numpy as np
import torch.nn.functional as F
from torch import Tensor, nn

from pessimix.config.settings import require_range
from pessimix.model.network import Network
from pessimix.model.rules import mixture
from pessimix.training.loop import Trainer
from pessimix.training.methods.base import Method
from pessimix.training.objective import Batch, Objective

# The shallow model learns its own sample by heart, which flattens those rows' targets. They must stay few.
LARGEST_SHALLOW_SHARE = 0.1


@dataclass(frozen=True)
class ConfReg(Method):
    title = "Conf-reg ♦ self-debias"

    shallow_rows: int = 2000
    shallow_epochs: int = 5
    anneal_to: float = 0.8

    def __post_init__(self) -> None:
        require_range("shallow_rows", self.shallow_rows, 1)
        require_range("shallow_epochs", self.shallow_epochs, 1)
        require_range("anneal_to", self.anneal_to, 0, 1)

    def fit(self, trainer: Trainer) -> Network:
        teacher = trainer.training_log_probs(trainer.erm())
        shallow = trainer.training_log_probs(self._fit_shallow(trainer))
        objective = ScaledDistillation(teacher, shallow, self.anneal_to)
        return trainer.fit("conf-reg", trainer.new_network(), objective)

    def _fit_shallow(self, trainer: Trainer) -> Network:
        rows = len(trainer.train)
        size = min(self.shallow_rows, math.ceil(LARGEST_SHALLOW_SHARE * rows))
        return trainer.fit(
            "conf-reg-shallow",
            trainer.new_network(),
            Objective(),
            row_numbers=np.random.default_rng(trainer.seed).choice(rows, size, replace=False),
            epochs=self.shallow_epochs,
            choose_epoch=False,
        )


class ScaledDistillation(Objective):
    """Cross-entropy with the teacher's answers, flattened where the shallow model knows the label too."""

    def __init__(self, teacher_log_probs: Tensor, shallow_log_probs: Tensor, anneal_to: float) -> None:
        super().__init__()
        self.teacher_log_probs = nn.Buffer(teacher_log_probs, persistent=False)
        self.shallow_log_probs = nn.Buffer(shallow_log_probs, persistent=False)
        self.anneal_to = anneal_to

    def targets(self, batch: Batch) -> Tensor:
        """(rows, classes), in proportion to teacher ** (1 − β)."""
        power = 1 - (1 - self.anneal_to) * batch.progress
        shallow = (power * self.shallow_log_probs[batch.row_numbers]).softmax(-1)
        beta = shallow.gather(1, batch.labels[:, None])
        return ((1 - beta) * self.teacher_log_probs[batch.row_numbers]).softmax(-1)

    def forward(self, head: nn.Module, batch: Batch) -> dict[str, Tensor]:
        return {"loss": F.cross_entropy(mixture(head(batch.features)), self.targets(batch))}
