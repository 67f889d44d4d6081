"""Confidence regularisation, with a shallow model standing in for the unknown bias (Utama et al. 2020).

A shallow model is trained on a small sample, and β is its probability of a row's gold label. A student then learns
targets in proportion to q^(1 − β), where q is the ERM model's answer, so it is taught no confidence on rows that the
shallow model solves. Annealing raises the shallow probabilities to a power that falls linearly from 1 to `anneal_to`.

The sample is at most a tenth of the training set, and the student trains on those rows too. Utama et al. set
`anneal_to` on OOD data, and Honda et al. tune it on dev. Here it is fixed.

The method needs a weak shallow model. An encoder that was fine-tuned on a similar task gives a strong one even from a
few hundred rows, and the student is then taught little on most rows, so training warns of that.
"""

import math
from dataclasses import dataclass

import numpy as np
from torch import Tensor, nn

from pessimix.config.settings import require_range
from pessimix.errors import warn
from pessimix.model.network import Network
from pessimix.model.rules import mixture
from pessimix.training.loop import Trainer
from pessimix.training.methods.base import Method
from pessimix.training.objective import Batch, Objective
from pessimix.training.scores import score_dev

# The shallow model learns its own sample by heart, which flattens those rows' targets. They must stay few.
LARGEST_SHALLOW_SHARE = 0.1
WEAK_ERROR_RATIO = 1.75  # a weak model has over this many times the teacher's errors


@dataclass(frozen=True)
class ConfReg(Method):
    title = "Conf-reg ♦ self-debias"
    can_balance_classes = True
    takes_offsets = True

    shallow_rows: int = 2000
    shallow_epochs: int = 5
    anneal_to: float = 0.8

    def __post_init__(self) -> None:
        require_range("shallow_rows", self.shallow_rows, 1)
        require_range("shallow_epochs", self.shallow_epochs, 1)
        require_range("anneal_to", self.anneal_to, 0, 1)

    def fit(self, trainer: Trainer) -> Network:
        teacher, teacher_error = _answers_and_dev_error(trainer, trainer.erm())
        shallow, shallow_error = _answers_and_dev_error(trainer, self._fit_shallow(trainer))
        if not _is_weak(shallow_error, teacher_error, trainer.dev.labels) and trainer.processes.is_main:
            warn(
                f"Conf-reg's shallow model is not weak: its dev accuracy is {1 - shallow_error:.1%}, and the fully "
                f"trained model's is {1 - teacher_error:.1%}. So rows that it solves for good reasons will count as "
                "biased, and teach little. Use an encoder that was not fine-tuned on a similar task, or lower "
                "shallow_rows or shallow_epochs."
            )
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


def _is_weak(shallow_error: float, teacher_error: float, labels: np.ndarray) -> bool:
    """Whether it has far more errors than the teacher, or is nearer to always answering the commonest class."""
    commonest_error = 1 - np.bincount(labels).max() / len(labels)
    return bool(shallow_error > min(WEAK_ERROR_RATIO * teacher_error, (teacher_error + commonest_error) / 2))


def _answers_and_dev_error(trainer: Trainer, network: Network) -> tuple[Tensor, float]:
    """The log-probabilities of the training rows, and the share of the dev rows that the network gets wrong."""
    dev = score_dev(trainer.predict(network, trainer.dev.rows), trainer.dev)
    return trainer.training_log_probs(network), 1 - dev.accuracy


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
        return {"loss": batch.cross_entropy(mixture(head(batch.features)), self.targets(batch))}
