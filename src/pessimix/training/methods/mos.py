"""A mixture of softmaxes whose router is pushed to spread rows over the experts (Honda et al.)."""

from dataclasses import dataclass, field

import torch.nn.functional as F
from torch import Tensor, nn

from pessimix.config.settings import PenaltySettings, require_range
from pessimix.limits import MAX_EXPERTS
from pessimix.model.heads import MixtureHead
from pessimix.model.network import Network
from pessimix.model.penalty import grouped_penalty
from pessimix.model.rules import mixture
from pessimix.training.loop import Trainer
from pessimix.training.methods.base import Method
from pessimix.training.objective import Batch, Objective


@dataclass(frozen=True)
class Mos(Method):
    title = "MoS"

    experts: int = 10
    alpha: float = 0.5
    penalty: PenaltySettings = field(default_factory=PenaltySettings)

    def __post_init__(self) -> None:
        require_range("The number of experts", self.experts, 1, MAX_EXPERTS)
        require_range("alpha", self.alpha, 0)

    def fit(self, trainer: Trainer) -> Network:
        network = trainer.new_network(lambda size: MixtureHead(size, trainer.classes, self.experts))
        return trainer.fit("mos", network, PenalisedLikelihood(self.alpha, self.penalty))

    def dev_penalty(self) -> PenaltySettings:
        return self.penalty


class PenalisedLikelihood(Objective):
    """L = L_main + α L_aux (eq. 4)."""

    def __init__(self, alpha: float, penalty: PenaltySettings) -> None:
        super().__init__()
        self.alpha, self.penalty = alpha, penalty

    def forward(self, head: nn.Module, batch: Batch) -> dict[str, Tensor]:
        predictions = head(batch.features)
        main = F.nll_loss(mixture(predictions), batch.labels)
        aux = grouped_penalty(predictions.router_log_weights.exp(), self.penalty)
        return {"loss": main + self.alpha * aux, "main_loss": main, "aux_loss": aux}
