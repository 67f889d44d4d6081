"""Whatever a user calls a model, as a predictor."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from pessimix.config.settings import DeviceSettings
from pessimix.errors import PessimixError
from pessimix.model.manifest import Manifest
from pessimix.predictors.base import Predictor
from pessimix.predictors.budgeted import under_rule

AUTOMATIC = DeviceSettings()


def manifest_of(model: Any) -> Manifest | None:
    """A Pessimix model's, whether it is in memory or in a folder. This loads no weights."""
    if isinstance(model, str | Path):
        return Manifest.saved_in(Path(model))
    manifest = getattr(model, "manifest", None)
    return manifest if isinstance(manifest, Manifest) else None


def as_predictor(model: Any, rule: str | None = None, device: DeviceSettings = AUTOMATIC) -> Predictor:
    """`model` is a Pessimix model, or the folder or hub name of one or of a Hugging Face sequence classifier."""
    if isinstance(model, str | Path):
        model = _load(model, device)
    if isinstance(model, Predictor):
        return under_rule(model, rule, None) if rule else model
    if manifest_of(model):
        return model.predictor(rule)
    raise PessimixError(f"Expected a model, or its folder or hub name, but found a {type(model).__name__}.")


def _load(name: str | Path, device: DeviceSettings) -> Any:
    from pessimix.model.devices import announce
    from pessimix.predictors.classifier import Classifier
    from pessimix.predictors.hugging_face import load_hugging_face

    announce(device)
    if manifest_of(name):
        return Classifier.from_pretrained(name, device.device, device.precision)
    return load_hugging_face(name, device)
