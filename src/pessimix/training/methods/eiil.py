"""Environment inference for invariant learning (Creager et al. 2021), followed by IRMv1.

Let g be the slope of a row's loss in a factor on the ERM model's logits. EIIL splits the rows into two environments so
as to maximise the sum of their squared totals of g. A new model then trains with the IRMv1 penalty, the squared mean of
its own g in each environment, once `penalty_start` of the steps have gone by. A weight above 1 also divides the loss.

- The split is by the sign of g, which is that objective's exact maximum. The paper approaches it by gradient ascent.
- Each environment counts by its share of the batch, where IRM counts them equally. One of them is little more than the
  ERM model's errors, and equal shares would hand half of a step's loss to a row or two. With no errors it may be empty.
- Honda et al. give no penalty weight or warm-up. Both defaults are this project's, and untuned.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pessimix.config.settings import require_range
from pessimix.model.network import Network
from pessimix.model.rules import mixture
from pessimix.training.loop import Trainer
from pessimix.training.methods.base import Method
from pessimix.training.methods.environments import erm_scale_gradients, scale_gradients, split_in_two
from pessimix.training.objective import Batch, Objective


@dataclass(frozen=True)
class Eiil(Method):
    title = "EIIL"
    takes_offsets = True

    penalty_weight: float = 1.0
    penalty_start: float = 0.2  # the share of the steps that go by before the penalty counts

    def __post_init__(self) -> None:
        require_range("penalty_weight", self.penalty_weight, 0)
        require_range("penalty_start", self.penalty_start, 0, 1)

    def fit(self, trainer: Trainer) -> Network:
        environments = split_in_two(erm_scale_gradients(trainer))
        objective = InvariantRisk(environments, self.penalty_weight, self.penalty_start)
        return trainer.fit("eiil", trainer.new_network(), objective)


class InvariantRisk(Objective):
    """IRMv1 over two environments, each counting by its share of the batch.

    One of them is little more than the ERM model's errors, so equal shares would hand half of a step's loss
    to a row or two.
    """

    def __init__(self, environments: Tensor, penalty_weight: float, penalty_start: float) -> None:
        super().__init__()
        self.membership = nn.Buffer(torch.eye(2)[environments], persistent=False)  # (training rows, 2)
        self.penalty_weight, self.penalty_start = penalty_weight, penalty_start

    def forward(self, head: nn.Module, batch: Batch) -> dict[str, Tensor]:
        log_probs, members = batch.with_offsets(mixture(head(batch.features))), self.membership[batch.row_numbers]
        main = F.nll_loss(log_probs, batch.labels)
        slopes = scale_gradients(log_probs, batch.labels) @ members / members.sum(0).clamp(min=1)
        penalty = members.mean(0) @ slopes.square()
        weight = self.penalty_weight if batch.progress >= self.penalty_start else 0
        # As in IRM's code: a heavy penalty shrinks the other term rather than swelling the gradient.
        return {"loss": (main + weight * penalty) / max(1, weight), "main_loss": main, "penalty": penalty}
