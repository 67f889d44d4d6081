"""RISK: classify from a small subspace of the features, leaving no room for shortcuts (Wu and Gui 2022).

An MLP turns the features u into a code z. A matrix A with `dimensions` rows, orthogonal at the start, projects it, and
a linear classifier reads Az. A decoder rebuilds u from Az. Over B rows of width H, with λ the `penalty_weight`, the
loss is cross-entropy + ‖U − Û‖_F / (H·B) + λ‖Z − ZAᵀA‖_F + λ‖AAᵀ − I‖²_F.

The MLP's widths are those for BERT-base, whatever the encoder. The authors' scripts consult the OOD test set, and here
dev alone chooses the epoch. The saved model has no decoder, and its last three linear maps are merged into one.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import cast

import torch
from torch import Tensor, nn

from pessimix.config.settings import require_range
from pessimix.model.heads import MlpHead
from pessimix.model.network import Network
from pessimix.model.predictions import Predictions
from pessimix.training.loop import Trainer
from pessimix.training.methods.base import Method
from pessimix.training.objective import Batch, Objective

WIDE, NARROW, CODE = 384, 192, 128


@dataclass(frozen=True)
class Risk(Method):
    title = "RISK"
    can_balance_classes = True
    takes_offsets = True

    dimensions: int = 25
    penalty_weight: float = 0.002

    def __post_init__(self) -> None:
        require_range("dimensions", self.dimensions, 1, CODE)
        require_range("penalty_weight", self.penalty_weight, 0)

    def fit(self, trainer: Trainer) -> Network:
        network = trainer.new_network(lambda size: SubspaceHead(size, trainer.classes, self.dimensions))
        objective = SubspaceRecovery(network.encoder.hidden_size, self.dimensions, self.penalty_weight)
        trainer.fit("risk", network, objective)
        network.head = cast(SubspaceHead, network.head).folded()
        return network.eval()


def perceptron(*sizes: int) -> nn.Sequential:
    layers = [layer for pair in pairwise(sizes) for layer in (nn.Linear(*pair), nn.LeakyReLU())]
    return nn.Sequential(*layers[:-1])


class SubspaceHead(nn.Module):
    """Features u → code z → projection Az → classes."""

    def __init__(self, hidden_size: int, classes: int, dimensions: int) -> None:
        super().__init__()
        self.encode = perceptron(hidden_size, WIDE, NARROW, CODE)
        self.basis = nn.Parameter(nn.init.orthogonal_(torch.empty(dimensions, CODE)))  # A
        self.classify = nn.Linear(dimensions, classes)

    def forward(self, features: Tensor) -> Predictions:
        return Predictions.from_logits(self.classify(self.encode(features) @ self.basis.T))

    @torch.no_grad()
    def folded(self) -> MlpHead:
        """The same function: the last three maps are all linear, so they make one layer."""
        first, second, last = (layer for layer in self.encode if isinstance(layer, nn.Linear))
        readout = self.classify.weight @ self.basis
        merged = {"weight": readout @ last.weight, "bias": readout @ last.bias + self.classify.bias}
        head = MlpHead([first.in_features, WIDE, NARROW, self.classify.out_features])
        for layer, state in zip(head.layers, [first.state_dict(), second.state_dict(), merged], strict=True):
            layer.load_state_dict(state)
        return head.to(readout.device)


class SubspaceRecovery(Objective):
    """Cross-entropy + ‖U − Û‖ / (H·B) + λ(‖Z − ZAᵀA‖ + ‖AAᵀ − I‖²). The decoder serves training alone."""

    def __init__(self, hidden_size: int, dimensions: int, penalty_weight: float) -> None:
        super().__init__()
        self.decode = perceptron(dimensions, CODE, WIDE, hidden_size)
        self.penalty_weight = penalty_weight

    def forward(self, head: nn.Module, batch: Batch) -> dict[str, Tensor]:
        head = cast(SubspaceHead, head)
        basis, codes = head.basis, head.encode(batch.features)
        projected = codes @ basis.T  # (rows, dimensions)
        main = batch.cross_entropy(head.classify(projected))
        reconstruction = (batch.features - self.decode(projected)).norm() / batch.features.numel()
        identity = torch.eye(len(basis), device=basis.device)
        penalty = (codes - projected @ basis).norm() + (basis @ basis.T - identity).square().sum()
        loss = main + reconstruction + self.penalty_weight * penalty
        return {"loss": loss, "main_loss": main, "reconstruction_loss": reconstruction, "penalty": penalty}
