"""Spreading a batch over processes and micro-batches, so that any loss equals that of one pass on one device.

Each process encodes its share of the rows. All of them then see every row's features and compute the same
loss, so penalties and group weights do not depend on the number of devices.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from accelerate import PartialState
from accelerate.utils import reduce
from torch import Tensor, nn

from pessimix.config.settings import DeviceSettings
from pessimix.errors import PessimixError
from pessimix.model.devices import AUTOMATIC, choose_device, requested_device
from pessimix.model.layout import to_device
from pessimix.model.network import Network
from pessimix.model.tokens import TokenRows
from pessimix.training.objective import Batch, Objective


@dataclass(frozen=True)
class Processes:
    """Those that train one model together, and this one's place among them."""

    count: int = 1
    index: int = 0
    device: torch.device | None = None  # on which they exchange tensors

    @classmethod
    def join(cls, settings: DeviceSettings = AUTOMATIC) -> Self:
        """This makes no `Accelerator`, whose precision is global and would clash with a user's own `Trainer`."""
        if "LOCAL_RANK" not in os.environ or (count := int(os.environ.get("WORLD_SIZE", 1))) == 1:
            return cls()
        if requested_device(settings) != "cpu" and torch.cuda.is_available():
            torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))  # so that no process touches another's card
        device = choose_device(settings)
        if device.type == "mps" or device.index is not None:
            raise PessimixError(
                f"{count} processes cannot share the device {device}. Train in one process, or choose the device "
                "cpu or cuda. CUDA_VISIBLE_DEVICES says which cards are used."
            )
        state = PartialState(cpu=device.type == "cpu")
        return cls(state.num_processes, state.process_index, state.device)

    @property
    def is_main(self) -> bool:
        return self.index == 0

    def share(self, run: Callable[[TokenRows], Sequence[Tensor]], rows: TokenRows) -> list[Tensor]:
        """`run(rows)`, with each row run by exactly one process and gathered by its number."""
        if self.count == 1:
            return list(run(rows))
        mine = np.arange(len(rows))[self.index :: self.count]
        gathered = []
        # A process with no row runs one and discards it, to stay in step with the others.
        for part in run(rows.take(mine if len(mine) else np.zeros(1, int))):
            if part.requires_grad:
                # DDP averages the processes' gradients, but each holds its own rows' term of one sum.
                part.register_hook(lambda gradient: gradient * self.count)
            whole = part.new_zeros(len(rows), *part.shape[1:])
            whole = whole.index_copy(0, to_device(mine, part.device), part[: len(mine)])
            everyone = reduce(whole.detach().to(self.device), "sum").to(part.device)
            gathered.append(everyone + (whole - whole.detach()))
        return gathered


class Learner(nn.Module):
    """Everything that a step trains, as the one module that DDP wraps and a checkpoint holds."""

    def __init__(
        self, network: Network, objective: Objective, processes: Processes, micro_batch_size: int | None = None
    ) -> None:
        super().__init__()
        self.network, self.objective = network, objective
        self.processes, self.micro_batch_size = processes, micro_batch_size
        self.to(network.encoder.device)

    def distributed(self) -> nn.Module:
        """This module, under DDP if there are several processes."""
        if self.processes.count == 1:
            return self
        wrapped = nn.parallel.DistributedDataParallel(self)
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
        row_offsets: np.ndarray | None = None,
    ) -> dict[str, Tensor]:
        encode = self.network.encoder.by_micro_batch
        (features,) = self.processes.share(lambda share: [encode(share, self.micro_batch_size)], rows)
        device = features.device
        weights, offsets = (
            None if each is None else to_device(each, device, torch.float32) for each in (row_weights, row_offsets)
        )
        batch = Batch(
            features, to_device(labels, device, torch.long), to_device(row_numbers, device), progress, weights, offsets
        )
        return self.objective(self.network.head, batch)
