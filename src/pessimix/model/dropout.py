"""Dropout for a CPU, whose random generator is serial and would take a tenth of a training step."""

from functools import lru_cache

import torch
from torch import Tensor, nn

TAPE_CELLS = 2**23
LONGEST_STRETCH = TAPE_CELLS // 4  # so that every stretch has millions of places to start


def dropout(module: nn.Dropout, inputs: Tensor) -> Tensor:
    """`module(inputs)`, with a mask that is a stretch of one long tape of draws, from a random place.

    A mask's cells are independent, as usual. Two masks may share some of the tape, but then on other cells.
    """
    if not (inputs.is_cpu and module.training and 0 < module.p < 1) or torch.compiler.is_compiling():
        return module(inputs)
    tape, cells = _tape(module.p, inputs.dtype), inputs.numel()
    starts = torch.randint(TAPE_CELLS - LONGEST_STRETCH, (cells // LONGEST_STRETCH + 1,)).tolist()
    stretches = [tape[start : start + LONGEST_STRETCH] for start in starts]
    mask = torch.cat(stretches) if len(stretches) > 1 else stretches[0]
    return inputs * mask[:cells].view(inputs.shape)


@lru_cache(maxsize=4)
def _tape(rate: float, dtype: torch.dtype) -> Tensor:
    draws = torch.rand(TAPE_CELLS, generator=torch.Generator().manual_seed(0))
    return draws.ge_(rate).div_(1 - rate).to(dtype)
