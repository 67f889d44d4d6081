"""The heads that a saved model can have. Each maps (rows, hidden) features to `Predictions`."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor, nn

from pessimix.model.predictions import Predictions


class Blocks(nn.Module):
    """Several blocks LayerNorm(ReLU(Wh + b)) over the same input, in one matrix product."""

    def __init__(self, hidden_size: int, count: int) -> None:
        super().__init__()
        self.dense = nn.Linear(hidden_size, count * hidden_size)
        self.norm_weight = nn.Parameter(torch.ones(count, hidden_size))
        self.norm_bias = nn.Parameter(torch.zeros(count, hidden_size))

    def forward(self, features: Tensor) -> Tensor:
        states = self.dense(features).relu().unflatten(-1, self.norm_weight.shape)  # (rows, count, hidden)
        return F.layer_norm(states, states.shape[-1:]) * self.norm_weight + self.norm_bias


class MixtureHead(nn.Module):
    """A mixture of softmaxes (Honda et al., eq. 1). With one expert it is the plain classifier."""

    def __init__(self, hidden_size: int, classes: int, experts: int) -> None:
        super().__init__()
        self.spec = {"kind": "mixture", "hidden_size": hidden_size, "classes": classes, "experts": experts}
        self.expert_blocks = Blocks(hidden_size, experts)
        bound = hidden_size**-0.5  # as nn.Linear starts
        self.output_weight = nn.Parameter(torch.empty(experts, classes, hidden_size).uniform_(-bound, bound))
        self.output_bias = nn.Parameter(torch.zeros(experts, classes))
        self.router = None
        if experts > 1:
            self.router = nn.Sequential(Blocks(hidden_size, 1), nn.Linear(hidden_size, experts, bias=False))

    def forward(self, features: Tensor) -> Predictions:
        logits = torch.einsum("rkh,kch->rkc", self.expert_blocks(features), self.output_weight) + self.output_bias
        if self.router is None:
            return Predictions.from_logits(logits[:, 0])
        return Predictions(logits.log_softmax(-1), self.router(features)[:, 0].log_softmax(-1))


class MlpHead(nn.Module):
    """Linear layers with LeakyReLU between them. `sizes` runs from the hidden size to the classes."""

    def __init__(self, sizes: Sequence[int]) -> None:
        super().__init__()
        self.spec = {"kind": "mlp", "sizes": list(sizes)}
        self.layers = nn.ModuleList(nn.Linear(inputs, outputs) for inputs, outputs in pairwise(sizes))

    def forward(self, features: Tensor) -> Predictions:
        for layer in self.layers[:-1]:
            features = F.leaky_relu(layer(features))
        return Predictions.from_logits(self.layers[-1](features))


def build_head(spec: dict[str, Any]) -> nn.Module:
    """An untrained head like the one that gave this `spec`."""
    arguments = dict(spec)
    return {"mixture": MixtureHead, "mlp": MlpHead}[arguments.pop("kind")](**arguments)


def load_head(spec: dict[str, Any], path: Path) -> nn.Module:
    with torch.device("meta"):  # so that a spec with absurd sizes is refused before it takes any memory
        head = build_head(spec)
    head.load_state_dict({key: weight.float().clone() for key, weight in load_file(path).items()}, assign=True)
    return head
