"""One whole run: a method's phases, then the figures that describe the result."""

from dataclasses import dataclass

import numpy as np

from pessimix.errors import PessimixError, argument, warn
from pessimix.model.devices import choose_device
from pessimix.model.memory import is_out_of_memory
from pessimix.model.network import Network
from pessimix.model.predictions import Predictions
from pessimix.model.rules import mixture
from pessimix.training.loop import Trainer
from pessimix.training.methods.base import Method
from pessimix.training.monitor import Point
from pessimix.training.scores import score_dev
from pessimix.training.selection import DevScores

CLASSES_NAMED = 5


@dataclass(frozen=True)
class Run:
    network: Network
    dev: DevScores
    epoch: int
    steps: int
    history: list[Point]


def run_method(method: Method, trainer: Trainer) -> Run:
    method.check(trainer.settings)
    try:
        network = method.fit(trainer)
        predictions = trainer.predict(network, trainer.dev.rows)
    except (RuntimeError, MemoryError) as error:
        if not is_out_of_memory(error):
            raise
        raise PessimixError(_out_of_memory_advice(trainer)) from error
    dev = score_dev(predictions, trainer.dev, trainer.settings.balance_classes, method.dev_penalty())
    if trainer.processes.is_main:
        _warn_of_unanswered_classes(predictions, dev, trainer)
    return Run(network, dev, trainer.chosen_epoch, trainer.steps, trainer.history)


def _out_of_memory_advice(trainer: Trainer) -> str:
    """Never a smaller batch, which would change the model and shrink the penalty's groups."""
    settings = trainer.settings
    share = -(-settings.batch_size // trainer.processes.count)
    at_once = min(settings.micro_batch_size or share, share)
    problem = f"Training ran out of memory on {choose_device(trainer.device)}."
    others = f"turn on {argument('gradient_checkpointing')}, freeze lower layers, or lower {argument('max_length')}."
    if at_once == 1:
        return f"{problem} It encodes one row at a time already, so {others}"
    return (
        f"{problem} Set {argument('micro_batch_size')} to {at_once // 2}, which encodes that many rows at a time and "
        f"keeps the batch of {settings.batch_size}. Or {others}"
    )


def _warn_of_unanswered_classes(predictions: Predictions, dev: DevScores, trainer: Trainer) -> None:
    unanswered = np.setdiff1d(trainer.dev.labels, mixture(predictions).argmax(-1).numpy())
    if not len(unanswered):
        return
    names = [f'"{trainer.labels[number]}"' if trainer.labels else f"class {number}" for number in unanswered]
    more = f" or {len(names) - CLASSES_NAMED} other classes" if len(names) > CLASSES_NAMED else ""
    remedy = "add rows" if trainer.settings.balance_classes else f"turn on {argument('balance_classes')}"
    warn(
        f"The model never answers {', '.join(names[:CLASSES_NAMED])}{more} on the dev set, where that is right for "
        f"{np.isin(trainer.dev.labels, unanswered).sum()} of {len(trainer.dev)} rows. Its accuracy is "
        f"{dev.accuracy:.1%}, and its balanced accuracy {dev.balanced_accuracy:.1%}. "
        f"Train for more epochs, or {remedy}."
    )
