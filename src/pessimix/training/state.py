"""All that changes while a phase trains, and so all that a checkpoint holds."""

from dataclasses import dataclass, field
from typing import Any

from torch import Tensor, nn
from torch.amp import GradScaler
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler


@dataclass
class PhaseState:
    learner: nn.Module
    optimizer: Optimizer
    schedule: LRScheduler
    scaler: GradScaler  # does nothing unless the precision is fp16
    step: int = 0
    history: list[dict[str, Any]] = field(default_factory=list)
    best_epoch: int = 0
    best_score: tuple[float, ...] = ()
    best_weights: dict[str, Tensor] = field(default_factory=dict)

    def update(self, loss: Tensor, max_grad_norm: float | None) -> None:
        """One step. If the scaled gradient overflows, the weights stay as they are and the scale is halved."""
        self.scaler.scale(loss).backward()
        if max_grad_norm:
            self.scaler.unscale_(self.optimizer)
            nn.utils.clip_grad_norm_(self.learner.parameters(), max_grad_norm)
        self.scaler.step(self.optimizer)
        self.scaler.update()
        self.schedule.step()
        self.optimizer.zero_grad()
        self.step += 1

    def offer(self, epoch: int, score: tuple[float, ...]) -> None:
        """Keep the present weights if they beat every earlier epoch's."""
        if score > self.best_score:
            self.best_epoch, self.best_score = epoch, score
            self.best_weights = {name: value.to("cpu", copy=True) for name, value in self._weights().items()}

    def snapshot(self) -> dict[str, Any]:
        return {
            "weights": self._weights(),
            "optimizer": self.optimizer.state_dict(),
            "schedule": self.schedule.state_dict(),
            "scaler": self.scaler.state_dict(),
            "progress": (self.step, self.history, self.best_epoch, self.best_score, self.best_weights),
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        self.learner.load_state_dict(snapshot["weights"], strict=False)
        self.optimizer.load_state_dict(snapshot["optimizer"])
        self.schedule.load_state_dict(snapshot["schedule"])
        if snapshot["scaler"]:  # empty if the run began on a card that needed none
            self.scaler.load_state_dict(snapshot["scaler"])
        self.step, self.history, self.best_epoch, self.best_score, self.best_weights = snapshot["progress"]

    def _weights(self) -> dict[str, Tensor]:
        frozen = {name for name, parameter in self.learner.named_parameters() if not parameter.requires_grad}
        return {name: value for name, value in self.learner.state_dict().items() if name not in frozen}
