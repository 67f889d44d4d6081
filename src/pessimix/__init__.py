"""Find the shortcuts that a text classifier uses, and train one that holds up without them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pessimix.errors import PessimixError, PessimixWarning

if TYPE_CHECKING:
    from pathlib import Path

    from torch import Tensor

    from pessimix.model.classifier import Classifier

__all__ = ["PessimixError", "PessimixWarning", "load", "router_penalty"]
__version__ = "0.1.0"

# The imports below wait for their call, so that `pessimix --help` does not load PyTorch.


def load(folder: str | Path) -> Classifier:
    """Open a saved model. This needs no network."""
    from pessimix.model.classifier import Classifier

    return Classifier.from_pretrained(folder)


def router_penalty(weights: Tensor, s: int = 8, form: str = "reference") -> Tensor:
    """The penalty L_aux on an M×K tensor of router weights, in its `paper` or `reference` form."""
    from pessimix.model import penalty

    return penalty.router_penalty(weights, s, form)
