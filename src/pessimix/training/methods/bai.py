"""Bottom-up automatic intervention: a head for each environment, all pulled together (Yu et al. 2022).

It searches, through a Gumbel-softmax, for `fine_environments` that maximise the sum of their squared means of EIIL's g.
It fine-tunes the encoder under one linear head W_e for each, with the penalty mean_e (‖W_e − W̄‖₂ / ‖W_e‖₁)². It then
freezes all that, and trains one more head for each of `coarse_environments`, with the penalty over all heads. The mean
head W̄ is what is saved. An objective made of means favours small environments, so a head may get few rows or none.

- Both searches start from the ERM model, and use one factor on the logits. The authors' code has one for each class.
- A row stays in its most likely environment at the search's last step. The authors' code keeps the best step, and
  draws or mixes a row's environments anew in training.
- The second round's heads start at the first round's mean, so that a short training adds no noise to W̄.
- The authors' scripts can choose the checkpoint on the OOD test set. Here dev alone chooses.
- Those scripts set `fine_penalty_weight` to 1e3 for QQP and 1e5 for FEVER, and show none for MNLI. They set
  `search_steps` to 3000 for MNLI and 1000 for the others. The searches run no encoder, and count as no training steps.
"""

from dataclasses import dataclass
from typing import cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pessimix.config.settings import require_range
from pessimix.model.heads import MlpHead
from pessimix.model.network import Network
from pessimix.model.predictions import Predictions
from pessimix.training.loop import Trainer
from pessimix.training.methods.base import Method
from pessimix.training.methods.environments import erm_scale_gradients, search_environments
from pessimix.training.objective import Batch, Objective

MAX_ENVIRONMENTS = 64
INITIAL_SPREAD = 0.02  # as BERT's own layers start


@dataclass(frozen=True)
class Bai(Method):
    title = "BAI"
    takes_offsets = True

    fine_environments: int = 5
    coarse_environments: int = 2
    fine_penalty_weight: float = 1e3
    coarse_penalty_weight: float = 1e2
    search_steps: int = 1000

    def __post_init__(self) -> None:
        require_range("fine_environments", self.fine_environments, 2, MAX_ENVIRONMENTS)
        require_range("coarse_environments", self.coarse_environments, 2, self.fine_environments)
        require_range("fine_penalty_weight", self.fine_penalty_weight, 0)
        require_range("coarse_penalty_weight", self.coarse_penalty_weight, 0)
        require_range("search_steps", self.search_steps, 1)

    def fit(self, trainer: Trainer) -> Network:
        gradients = erm_scale_gradients(trainer)
        fine, coarse = (
            search_environments(gradients, count, self.search_steps, trainer.seed)
            for count in (self.fine_environments, self.coarse_environments)
        )
        shape = (self.fine_environments, trainer.classes)
        network = trainer.new_network(lambda size: EnvironmentHeads(INITIAL_SPREAD * torch.randn(*shape, size)))
        heads = cast(EnvironmentHeads, network.head)
        trainer.fit("bai-fine", network, Intervention(fine, self.fine_penalty_weight))
        heads.start_round(self.coarse_environments)
        trainer.fit_head("bai-coarse", network, Intervention(coarse, self.coarse_penalty_weight))
        network.head = heads.folded()
        return network.eval()


class EnvironmentHeads(nn.Module):
    """Linear heads with no bias, as (environments, classes, hidden) weights. Their mean predicts."""

    def __init__(self, weights: Tensor) -> None:
        super().__init__()
        self.current = nn.Parameter(weights)
        self.earlier: Tensor = nn.Buffer(weights.new_empty(0, *weights.shape[1:]), persistent=False)

    @property
    def weights(self) -> Tensor:
        return torch.cat([self.earlier, self.current])

    def start_round(self, environments: int) -> None:
        """Freeze every head, and add new ones at their mean, which leaves the predictions as they are."""
        self.earlier = self.weights.detach()
        self.current = nn.Parameter(self.earlier.mean(0).repeat(environments, 1, 1))

    def forward(self, features: Tensor) -> Predictions:
        return Predictions.from_logits(features @ self.weights.mean(0).T)

    def folded(self) -> MlpHead:
        mean = self.weights.detach().mean(0)
        classes, hidden_size = mean.shape
        head = MlpHead([hidden_size, classes])
        head.layers[0].load_state_dict({"weight": mean, "bias": torch.zeros(classes)})
        return head.to(mean.device)


class Intervention(Objective):
    """Each row's loss under its environment's head, plus λ mean_e (‖W_e − W̄‖₂ / ‖W_e‖₁)² over all heads."""

    def __init__(self, environments: Tensor, penalty_weight: float) -> None:
        super().__init__()
        self.environments = nn.Buffer(environments, persistent=False)
        self.penalty_weight = penalty_weight

    def forward(self, head: nn.Module, batch: Batch) -> dict[str, Tensor]:
        head = cast(EnvironmentHeads, head)
        logits = torch.einsum("rh,ech->rec", batch.features, head.current)
        own = logits.take_along_dim(self.environments[batch.row_numbers][:, None, None], dim=1)[:, 0]
        main = F.cross_entropy(batch.with_offsets(own), batch.labels)
        weights = head.weights.flatten(1)
        penalty = ((weights - weights.mean(0)).square().sum(1) / weights.abs().sum(1).square()).mean()
        return {"loss": main + self.penalty_weight * penalty, "main_loss": main, "penalty": penalty}
