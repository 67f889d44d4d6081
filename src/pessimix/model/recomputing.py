"""Keeping none of a function's activations, and running it again in the backward pass with the same dropout."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint


def recomputed(device: torch.device, function: Callable[..., Tensor], *arguments: Any) -> Tensor:
    anchor = torch.empty(0, device=device)  # tells `checkpoint` whose autocast to restore
    return checkpoint(
        lambda _, *given: function(*given), anchor, *arguments, use_reentrant=False,
        context_fn=lambda: same_dropout(device),
    )  # fmt: skip


def same_dropout(device: torch.device) -> tuple[AbstractContextManager[None], AbstractContextManager[None]]:
    """The contexts of a checkpoint's first run and of its second. By itself it never restores MPS's generator."""
    return nullcontext(), _RewindGenerator(device)


class _RewindGenerator(AbstractContextManager[None]):
    """Entering it puts a GPU's random generator back to where it was when this was made."""

    def __init__(self, device: torch.device) -> None:
        self.device, self.backend = device, torch.get_device_module(device)
        self.state = self.backend.get_rng_state(device) if hasattr(self.backend, "get_rng_state") else None

    def __enter__(self) -> None:
        if self.state is not None:
            self.backend.set_rng_state(self.state, self.device)

    def __exit__(self, *error: object) -> None:
        pass
