"""All that changes while a phase trains, and so all that a checkpoint holds."""

import math
from dataclasses import dataclass, field
from typing import Any

from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler


@dataclass
class PhaseState:
    learner: nn.Module
    optimizer: Optimizer
    schedule: LRScheduler
    step: int = 0
    history: list[dict[str, Any]] = field(default_factory=list)
    best_epoch: int = 0
    best_score: float = -math.inf
    best_weights: dict[str, Tensor] = field(default_factory=dict)

    def update(self, max_grad_norm: float | None) -> None:
        if max_grad_norm:
            nn.utils.clip_grad_norm_(self.learner.parameters(), max_grad_norm)
        self.optimizer.step()
        self.schedule.step()
        self.optimizer.zero_grad()
        self.step += 1

    def offer(self, epoch: int, score: float) -> None:
        """Keep the present weights if they beat every earlier epoch's."""
        if score > self.best_score:
            self.best_epoch, self.best_score = epoch, score
            self.best_weights = {name: value.to("cpu", copy=True) for name, value in self._weights().items()}

    def snapshot(self) -> dict[str, Any]:
        return {
            "weights": self._weights(),
            "optimizer": self.optimizer.state_dict(),
            "schedule": self.schedule.state_dict(),
            "progress": (self.step, self.history, self.best_epoch, self.best_score, self.best_weights),
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        self.learner.load_state_dict(snapshot["weights"], strict=False)
        self.optimizer.load_state_dict(snapshot["optimizer"])
        self.schedule.load_state_dict(snapshot["schedule"])
        self.step, self.history, self.best_epoch, self.best_score, self.best_weights = snapshot["progress"]

    def _weights(self) -> dict[str, Tensor]:
        frozen = {name for name, parameter in self.learner.named_parameters() if not parameter.requires_grad}
        return {name: value for name, value in self.learner.state_dict().items() if name not in frozen}
