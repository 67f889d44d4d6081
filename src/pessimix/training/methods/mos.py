"""A mixture of softmaxes whose router is pushed to spread rows over the experts (Honda et al.)."""

from dataclasses import dataclass, field

from torch import Tensor, nn

from pessimix.config.settings import PenaltySettings, TrainingSettings, require_range
from pessimix.errors import PessimixError, argument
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
    can_balance_classes = True
    takes_offsets = True

    experts: int = 10
    alpha: float = 0.5
    penalty: PenaltySettings = field(default_factory=PenaltySettings)

    def __post_init__(self) -> None:
        require_range("The number of experts", self.experts, 1, MAX_EXPERTS)
        require_range("alpha", self.alpha, 0)

    def check(self, settings: TrainingSettings) -> None:
        super().check(settings)
        if self.alpha > 0 and settings.batch_size <= self.penalty.s + 1:
            raise PessimixError(
                f"MoS's penalty is always 0 on a batch of {self.penalty.s + 1} rows or fewer, so alpha would do "
                f"nothing at a batch of {settings.batch_size}. Raise {argument('batch_size')} to "
                f"{self.penalty.group_size}, and if memory is short set {argument('micro_batch_size')} to "
                f"{settings.batch_size}. Or set alpha to 0."
            )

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
        main = batch.negative_log_likelihood(mixture(predictions))
        aux = grouped_penalty(predictions.router_log_weights.exp(), self.penalty)
        return {"loss": main + self.alpha * aux, "main_loss": main, "aux_loss": aux}
