"""Find the shortcuts that a text classifier uses, remove them, and prove the fix."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pessimix.errors import FixFailed, PessimixError, PessimixWarning

if TYPE_CHECKING:
    from pathlib import Path

    from torch import Tensor

    from pessimix.api.audit import Audit, audit
    from pessimix.api.compare import Comparison, compare
    from pessimix.api.evaluate import Evaluation, evaluate
    from pessimix.api.export import export
    from pessimix.api.fix import fix
    from pessimix.api.repair import repair
    from pessimix.api.scan import Scan, scan
    from pessimix.api.threshold import threshold
    from pessimix.api.train import train
    from pessimix.predictors.classifier import Classifier
    from pessimix.scanning.suspects import Suspect
    from pessimix.shortcuts.findings import Finding

__version__ = "0.2.0"
__all__ = [
    "Audit", "Classifier", "Comparison", "Evaluation", "Finding", "FixFailed", "PessimixError", "PessimixWarning",
    "Scan", "Suspect",
    "audit", "compare", "evaluate", "export", "fix", "load", "repair", "router_penalty", "scan", "threshold", "train",
]  # fmt: skip

# Each import waits for its first use, so that `import pessimix` and `pessimix --help` load no heavy library.
_MODULES = {
    "scan": "api.scan",
    "Scan": "api.scan",
    "Suspect": "scanning.suspects",
    "train": "api.train",
    "evaluate": "api.evaluate",
    "Evaluation": "api.evaluate",
    "export": "api.export",
    "fix": "api.fix",
    "repair": "api.repair",
    "threshold": "api.threshold",
    "audit": "api.audit",
    "Audit": "api.audit",
    "compare": "api.compare",
    "Comparison": "api.compare",
    "Finding": "shortcuts.findings",
    "Classifier": "predictors.classifier",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def load(
    folder: str | Path, *, device: str = "auto", precision: str = "auto", trust_remote_code: bool = False
) -> Classifier:
    """Open a saved model. This needs no network, and runs no code from the folder unless you trust it."""
    from pessimix.config.prompt_paths import refuse_prompt_file
    from pessimix.model.trust import trusting_remote_code
    from pessimix.predictors.classifier import Classifier

    refuse_prompt_file(folder, "load")
    with trusting_remote_code(trust_remote_code):
        return Classifier.from_pretrained(folder, device, precision)


def router_penalty(weights: Tensor, s: int = 8, form: str = "reference") -> Tensor:
    """The penalty L_aux on an M×K tensor of router weights, in its `paper` or `reference` form."""
    from pessimix.model import penalty

    return penalty.router_penalty(weights, s, form)
