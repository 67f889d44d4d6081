"""Spreading a batch over processes and micro-batches, so that any loss equals that of one pass on one device.

Each process encodes its share of the rows. All of them then see every row's features and compute the same
loss, so penalties and group weights do not depend on the number of devices.
"""

import os
from collections.abc import Callable, Sequence

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn

from pessimix.config.settings import DeviceSettings
from pessimix.errors import PessimixError
from pessimix.model.devices import AUTOMATIC, choose_device, requested_device
from pessimix.model.layout import to_device
from pessimix.model.network import Network
from pessimix.model.tokens import TokenRows
from pessimix.training.objective import Batch, Objective


def new_accelerator(settings: DeviceSettings = AUTOMATIC) -> Accelerator:
    """It only joins the processes. `place` moves the network, whose encoder sets its own precision."""
    on_cpus = False
    if "LOCAL_RANK" in os.environ and (processes := int(os.environ.get("WORLD_SIZE", 1))) > 1:
        if requested_device(settings) != "cpu" and torch.cuda.is_available():
            torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))  # so that no process touches another's card
        device = choose_device(settings)
        if device.type == "mps" or device.index is not None:
            raise PessimixError(
                f"{processes} processes cannot share the device {device}. Train in one process, or choose the device "
                "cpu or cuda. CUDA_VISIBLE_DEVICES says which cards are used."
            )
        on_cpus = device.type == "cpu"
    return Accelerator(cpu=on_cpus, device_placement=False, mixed_precision="no")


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

    def __init__(
        self, network: Network, objective: Objective, accelerator: Accelerator, micro_batch_size: int | None = None
    ) -> None:
        super().__init__()
        self.network, self.objective = network, objective
        self.accelerator, self.micro_batch_size = accelerator, micro_batch_size
        self.to(network.encoder.device)

    def distributed(self) -> nn.Module:
        """This module, under DDP if there are several processes."""
        if self.accelerator.num_processes == 1:
            return self
        wrapped = self.accelerator.prepare_model(self)
        # Every process computes the same buffers. Some hold a value for each training row, too much to send each step.
        wrapped.broadcast_buffers = False
        return wrapped

    def forward(
        self,
        rows: TokenRows,
        labels: np.ndarray,
        row_numbers: np.ndarray,
        progress: float,
        row_weights: np.ndarray | None = None,
    ) -> dict[str, Tensor]:
        encode = self.network.encoder.by_micro_batch
        (features,) = over_processes(self.accelerator, lambda share: [encode(share, self.micro_batch_size)], rows)
        device = features.device
        weights = None if row_weights is None else to_device(row_weights, device, torch.float32)
        batch = Batch(
            features, to_device(labels, device, torch.long), to_device(row_numbers, device), progress, weights
        )
        return self.objective(self.network.head, batch)
