"""One whole run: a method's phases, then the figures that describe the result."""

from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F

from pessimix.config.settings import PenaltySettings
from pessimix.errors import PessimixError
from pessimix.model.network import Network
from pessimix.model.penalty import grouped_penalty
from pessimix.model.predictions import Predictions
from pessimix.model.rules import mixture
from pessimix.training.loop import Point, Trainer
from pessimix.training.methods.base import Method
from pessimix.training.selection import DevScores


@dataclass(frozen=True)
class Run:
    network: Network
    dev: DevScores
    epoch: int
    steps: int
    history: list[Point]


def run_method(method: Method, trainer: Trainer) -> Run:
    try:
        network = method.fit(trainer)
        predictions = trainer.predict(network, trainer.dev.rows)
    except (RuntimeError, MemoryError) as error:
        # Only CUDA has an exception of its own for this.
        signs = ("out of memory", "can't allocate memory")
        if not isinstance(error, MemoryError) and not any(sign in str(error) for sign in signs):
            raise
        raise PessimixError(
            f"Training ran out of memory on {trainer.accelerator.device}. Turn on gradient_checkpointing, freeze "
            f"lower layers, or lower max_length or batch_size (now {trainer.settings.batch_size})."
        ) from error
    dev = score_dev(predictions, trainer.dev.labels, method.dev_penalty())
    return Run(network, dev, trainer.chosen_epoch, trainer.steps, trainer.history)


def score_dev(predictions: Predictions, labels: np.ndarray, penalty: PenaltySettings | None) -> DevScores:
    log_probs, gold = mixture(predictions), torch.tensor(labels, dtype=torch.long)
    aux = 0.0
    if penalty:
        # The penalty depends on which rows share a group, so every run is scored on the same shuffle.
        shuffle = np.random.default_rng(0).permutation(len(gold))
        aux = grouped_penalty(predictions.router_log_weights[shuffle].exp(), penalty).item()
    accuracy = (log_probs.argmax(-1) == gold).double().mean().item()
    return DevScores(accuracy, F.nll_loss(log_probs, gold).item(), aux)
