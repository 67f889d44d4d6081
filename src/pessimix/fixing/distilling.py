"""The training for the remedy distil, which goes on from the model's own weights and reads no label."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from pessimix.config.settings import RULES, DeviceSettings
from pessimix.cues.texts import Texts
from pessimix.errors import inform
from pessimix.files import fingerprint
from pessimix.fixing.neutral import neutral_dev
from pessimix.fixing.problem import Rows
from pessimix.fixing.remedies.distil import Distil
from pessimix.fixing.repair import Repair
from pessimix.fixing.retraining import Retrainer
from pessimix.model.network import Network
from pessimix.model.predictions import Predictions
from pessimix.model.rules import log_scores
from pessimix.predictors.adjusted import scores_of
from pessimix.predictors.network import NetworkPredictor
from pessimix.training.checkpoints import Checkpoints
from pessimix.training.fitting import Plan
from pessimix.training.loop import Trainer
from pessimix.training.methods.base import Method
from pessimix.training.monitor import Monitor
from pessimix.training.objective import Batch, Objective
from pessimix.training.run import Run

SHARE_OF_STEPS, LEAST_STEPS = 0.5, 100  # the share is of a whole training
# The rate is at least this over the model's width. One that is gentle on a wide model teaches a narrow one nothing.
RATE_BY_WIDTH = 0.04
LEAST_SHARE_WITHOUT = 0.25  # of the training rows. They hold the model's other scores where they were


def distil(
    model: NetworkPredictor,
    remedies: list[Distil],
    plan: Plan,
    is_rate_given: bool,
    device: DeviceSettings,
    monitor: Monitor,
    checkpoints: Path | None,
) -> tuple[NetworkPredictor, Run]:
    """On every training row that holds a cue, as many that do not, and their twins."""
    problem = remedies[0].problem
    on_dev, train = scores_of(model.answer(problem.dev.texts)), problem.train
    holds = np.hstack([remedy.held(train.texts) for remedy in remedies]).sum(1) > 0
    others = (generator := np.random.default_rng(plan.seed)).permutation(np.flatnonzero(~holds))
    used = np.append(np.flatnonzero(holds), others[: max(holds.sum(), int(LEAST_SHARE_WITHOUT * len(holds)))])
    real = Rows(train.texts.take(used.tolist()), train.gold[used])
    parts = [real, *(remedy.twins(real, generator) for remedy in remedies)]
    rows = Rows(Texts.joined([part.texts for part in parts]), np.concatenate([part.gold for part in parts]))
    settings = plan.training
    rows_seen = max(SHARE_OF_STEPS * settings.epochs * len(holds), LEAST_STEPS * settings.batch_size)
    if not is_rate_given:
        width = model.network.encoder.transformer.config.get_text_config().hidden_size
        settings = replace(settings, learning_rate=max(settings.learning_rate, RATE_BY_WIDTH / width))
    settings = replace(settings, epochs=round(rows_seen / len(rows.gold)) or 1)
    method = Imitation(np.sum([remedy.logits(rows.texts, on_dev) for remedy in remedies], axis=0))
    lesson = replace(problem, train=rows)
    as_erm = replace(plan, method_name="erm", method=method, training=settings)  # which keeps any head
    retrainer = Retrainer(model, None, as_erm, lesson, neutral_dev(problem), device, checkpoints)
    key = [model.identity, plan.params(), str(settings), lesson.identity] if checkpoints else None
    store = Checkpoints(checkpoints / Distil.name, fingerprint(key)) if checkpoints else None
    inform(f"Training with {Distil.name}: the model learns its own scores, less what the cues say of the label.")
    return retrainer.retrain(Repair(lesson, [], plan.seed), monitor, store)


@dataclass(frozen=True)
class Imitation(Method):
    title = "Distillation"
    can_balance_classes = True  # since the scores that it learns have that in them

    logits: np.ndarray  # (rows, labels), to take away

    def fit(self, trainer: Trainer) -> Network:
        network = trainer.new_network()
        targets = _by_rule(trainer.predict(network, trainer.train.rows)) - torch.tensor(self.logits).float()
        # Dropout's noise would be larger than the change that is to be learned.
        rates = {module: module.p for module in network.modules() if isinstance(module, nn.Dropout)}
        for module in rates:
            module.p = 0.0
        trainer.fit(Distil.name, network, SquaredError(targets), choose_epoch=False)
        for module, rate in rates.items():
            module.p = rate
        return network


class SquaredError(Objective):
    """Of the log scores. A likelihood would learn nothing from the rows that a model knows by heart."""

    targets: Tensor  # (rules, rows, labels)

    def __init__(self, targets: Tensor) -> None:
        super().__init__()
        self.register_buffer("targets", targets, persistent=False)

    def forward(self, head: nn.Module, batch: Batch) -> dict[str, Tensor]:
        return {"loss": (_by_rule(head(batch.features)) - self.targets[:, batch.row_numbers]).var(-1).mean()}


def _by_rule(predictions: Predictions) -> Tensor:
    return torch.stack([log_scores(predictions, rule) for rule in RULES])
