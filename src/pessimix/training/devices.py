"""Spreading a batch over processes so that any loss equals that of one process.

Each process encodes its share of the rows. All of them then see every row's features and compute the same
loss, so penalties and group weights do not depend on the number of devices.
"""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn

from pessimix.model.layout import to_device
from pessimix.model.network import Network
from pessimix.model.pretrained import default_device
from pessimix.model.tokens import TokenRows
from pessimix.training.objective import Batch, Objective


def new_accelerator() -> Accelerator:
    # The encoder turns on bfloat16 itself, which keeps the head and the loss in float32.
    return Accelerator(cpu=default_device().type == "cpu", mixed_precision="no")


def over_processes(
    accelerator: Accelerator, run: Callable[[TokenRows], Sequence[Tensor]], rows: TokenRows
) -> list[Tensor]:
    """`run(rows)`, with each row run by exactly one process and gathered by its number."""
    processes = accelerator.num_processes
    if processes == 1:
        return list(run(rows))
    mine = np.arange(len(rows))[accelerator.process_index :: processes]
    gathered = []
    # A process with no row runs one and discards it, to stay in step with the others.
    for part in run(rows.take(mine if len(mine) else np.zeros(1, int))):
        if part.requires_grad:
            # DDP averages the processes' gradients, but each holds its own rows' term of one sum.
            part.register_hook(lambda gradient: gradient * processes)
        whole = part.new_zeros(len(rows), *part.shape[1:])
        whole = whole.index_copy(0, to_device(mine, part.device), part[: len(mine)])
        everyone = accelerator.reduce(whole.detach().to(accelerator.device), "sum").to(part.device)
        gathered.append(everyone + (whole - whole.detach()))
    return gathered


class Learner(nn.Module):
    """Everything that a step trains, as the one module that DDP wraps and a checkpoint holds."""

    def __init__(self, network: Network, objective: Objective, accelerator: Accelerator) -> None:
        super().__init__()
        self.network, self.objective, self.accelerator = network, objective, accelerator

    def forward(
        self, rows: TokenRows, labels: np.ndarray, row_numbers: np.ndarray, progress: float
    ) -> dict[str, Tensor]:
        (features,) = over_processes(self.accelerator, lambda share: [self.network.encoder(share)], rows)
        device = features.device
        batch = Batch(features, to_device(labels, device, torch.long), to_device(row_numbers, device), progress)
        return self.objective(self.network.head, batch)
