"""What the programs in a project's stages/ call. docs/stages.md describes these names, which later releases keep."""

from importlib import import_module
from typing import Any

# Each import waits for its first use, so that a stage loads only the libraries that it needs.
_NAMES = {
    "task": ("Run", "Task", "stage"),
    "steps": ("drop_unused_work", "keep_finished_work"),
    "tables": ("describe_encoder", "download", "validate"),
    "training": ("Recipe", "train"),
    "auditing": ("audit", "diagnose"),
    "scanning": ("scan",),
    "fixing": ("fix",),
    "predicting": ("predict",),
    "recommending": ("export", "recommend"),
    "evaluating": ("evaluate",),
    "reporting": ("report",),
    "shipping": ("describe_gates", "publish", "reasons_not_to_ship"),
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
