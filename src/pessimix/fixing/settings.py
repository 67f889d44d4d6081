"""How a model is trained again: as it was the first time, unless the user says otherwise."""

from dataclasses import asdict, fields
from typing import Any

from pessimix.config.params import parse_settings
from pessimix.config.settings import EncoderSettings, TrainingSettings
from pessimix.model.manifest import Manifest
from pessimix.training.fitting import Plan
from pessimix.training.methods.registry import method_class

# For a model that keeps no record of its training. It is tuned already, so the rate is a gentle one.
UNRECORDED = TrainingSettings(epochs=2, learning_rate=2e-5, max_grad_norm=1.0)


def plan_for(manifest: Manifest, seed: int, encoder: dict[str, Any], training: dict[str, Any]) -> Plan:
    """`encoder` and `training` hold the user's settings, with None for each that she left out."""
    params = manifest.training.get("params", {})
    experts = manifest.head.get("experts", 1)
    name = params.get("method", "mos" if experts > 1 else "erm")
    known = {"experts": experts} | params
    settings = {field.name: known[field.name] for field in fields(method_class(name)) if field.name in known}
    recorded = {"name": "the given model", **params.get("encoder", {}), "max_length": manifest.max_length}
    return Plan(
        name,
        parse_settings(method_class(name), settings, "The model's record"),
        parse_settings(EncoderSettings, recorded | _given(encoder), "The encoder's settings"),
        parse_settings(TrainingSettings, params.get("training", asdict(UNRECORDED)) | _given(training), "The settings"),
        seed,
    )


def _given(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value is not None}
