"""How many tokens a batch may hold, and going on with fewer when the device runs out of memory."""

import os
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np
import torch
from torch import nn

from pessimix.errors import PessimixError, argument, inform
from pessimix.model.tokens import batches_by_length

# The floats that a backward pass keeps for each token, layer and hidden unit, with room to spare. The packed layers
# keep about 8, DistilBERT's 10, and DeBERTa-v3's from 35 on long rows to 90 on rows of 16 tokens.
PACKED_FLOATS, STOCK_FLOATS, DEBERTA_FLOATS = 12, 32, 96

Result = TypeVar("Result")


def token_budget(device: torch.device) -> int:
    """Tokens in a batch without gradients: few enough to stay in a CPU's cache, or enough to fill a GPU."""
    return 2048 if device.type == "cpu" else 32_768


def gradient_token_budget(network: nn.Module) -> int:
    """Tokens in a batch whose activations, kept in float32 for a backward pass, fill half of the free memory."""
    encoder: Any = getattr(network, "encoder", network)
    config = encoder.transformer.config.get_text_config()
    # A model that names its sizes otherwise is taken to be as big as BERT-large.
    units = getattr(config, "num_hidden_layers", 24) * getattr(config, "hidden_size", 1024)
    stock_floats = DEBERTA_FLOATS if config.model_type.startswith("deberta") else STOCK_FLOATS
    floats = PACKED_FLOATS if getattr(encoder, "fast_path", False) else stock_floats
    tokens = max(1, _free_bytes(encoder.device) // 2 // (4 * floats * units))
    # A power of two, so that a small change in the free memory seldom changes the batches and their rounding.
    return min(token_budget(encoder.device), 1 << tokens.bit_length() - 1)


def in_batches(
    lengths: np.ndarray, budget: int, run: Callable[[np.ndarray, int], Result]
) -> Iterator[tuple[np.ndarray, Result]]:
    """Each batch's row numbers, with `run(row numbers, budget)`. Running out of memory halves the token budget."""
    done = np.zeros(len(lengths), bool)
    while not done.all():
        waiting = np.flatnonzero(~done)
        for places in batches_by_length(lengths[waiting], budget):
            batch = waiting[places]
            try:
                result = run(batch, budget)
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
                if budget < 2 * (longest := lengths[batch].max()):
                    raise PessimixError(
                        f"The device ran out of memory on a single row of {longest} tokens. Free some of its memory, "
                        f"or choose another with {argument('device')}."
                    ) from error
                # The failed batch's tensors are freed with the exception, so the retry has to come after this block.
                budget //= 2
                inform(f"The device ran out of memory. Going on with batches of {budget:,} tokens.")
                break
            done[batch] = True
            yield batch, result


def is_out_of_memory(error: BaseException) -> bool:
    """Only CUDA's allocator has an exception of its own. MPS, the CPU and cuBLAS say it in words."""
    signs = ("out of memory", "can't allocate memory", "ALLOC_FAILED", "Invalid buffer size", "bad_alloc")
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or any(sign in str(error) for sign in signs)


def _free_bytes(device: torch.device) -> int:
    if device.type == "cuda":
        cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] + cached
    if device.type == "mps":
        return torch.mps.recommended_max_memory() - torch.mps.current_allocated_memory()
    # Half of all the memory: what is free changes by the second, and the CPU's results must repeat.
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
