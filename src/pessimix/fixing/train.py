"""A fix's second step: train the model on a repair's rows."""

from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from pessimix.config.params import parse_settings
from pessimix.config.settings import DeviceSettings, EncoderSettings, TrainingSettings
from pessimix.errors import PessimixError, argument, inform, warn
from pessimix.files import fingerprint
from pessimix.fixing.neutral import neutral_dev
from pessimix.fixing.repair import Repair
from pessimix.fixing.retraining import Retrainer
from pessimix.model.encoder import Encoder
from pessimix.model.manifest import Manifest
from pessimix.model.pretrained import load_encoder, revision_of
from pessimix.predictors.network import NetworkPredictor
from pessimix.training.checkpoints import Checkpoints
from pessimix.training.fitting import Plan
from pessimix.training.methods.registry import method_class
from pessimix.training.monitor import Monitor
from pessimix.training.run import Run

# For a model that keeps no record of its training. It is tuned already, so the rate is a gentle one.
UNRECORDED = TrainingSettings(epochs=2, learning_rate=2e-5, max_grad_norm=1.0)
LEAST_SHARE = 0.8  # of the rows and the epochs that the model had. With less, starting again would lose too much


def train(
    model: NetworkPredictor,
    repair: Repair,
    plan: Plan,
    pretrained: Encoder | None = None,
    device: DeviceSettings | None = None,
    monitor: Monitor | None = None,
    checkpoints: Path | None = None,
) -> tuple[NetworkPredictor, Run]:
    """From the `pretrained` encoder, or else on from the model's weights."""
    problem, store = repair.problem, None
    dev = neutral_dev(problem)
    retrainer = Retrainer(model, pretrained, plan, problem, dev, device or DeviceSettings(), checkpoints)
    if checkpoints:
        key = [model.identity, pretrained is None, plan.params(), problem.identity, repair.name]
        store = Checkpoints(checkpoints, fingerprint(key))
    origin = f"again from {plan.encoder.name}" if pretrained else "on from the model's own weights"
    inform(f"Training with {repair.name}, {origin}. On its dev rows the cues say nothing of the label.")
    return retrainer.retrain(repair, monitor or Monitor(), store)


def plan_for(manifest: Manifest, seed: int, frozen_layers: int | str | None = None, **training: Any) -> Plan:
    """As the model was trained, but for the settings that are given and not None."""
    params = manifest.training.get("params", {})
    name = params.get("method", "erm")
    settings = {each.name: params[each.name] for each in fields(method_class(name)) if each.name in params}
    encoder = {"name": "the given model", **params.get("encoder", {}), "max_length": manifest.max_length}
    plan = Plan(
        name,
        parse_settings(method_class(name), settings, "The model's record"),
        parse_settings(EncoderSettings, encoder | _given({"frozen_layers": frozen_layers}), "The encoder's settings"),
        parse_settings(TrainingSettings, params.get("training", asdict(UNRECORDED)) | _given(training), "The settings"),
        seed,
    )
    plan.method.check(plan.training)
    return plan


def pretrained_start(start: str, model: NetworkPredictor, manifest: Manifest, plan: Plan, rows: int) -> Encoder | None:
    """None to go on from the model's own weights. One that knows its rows by heart then keeps much of its shortcut."""
    params, data = manifest.training.get("params"), manifest.training.get("data", {})
    if start == "model" or (start == "auto" and (not params or model.stock is not None)):
        return None
    if not params or model.stock is not None:
        raise PessimixError(f"Only a model that Pessimix trained knows its encoder. Leave out {argument('start')}.")
    shares = rows / data.get("train", {}).get("rows", rows), plan.training.epochs / params["training"]["epochs"]
    if start == "auto" and min(shares) < LEAST_SHARE:
        return None
    try:
        encoder = load_encoder(plan.encoder)
        revisions = {manifest.training.get("encoder_revision"), revision_of(plan.encoder.name)} - {None}
        if len(revisions) > 1 or _shapes(encoder) != _shapes(model.network.encoder):
            raise PessimixError(f"{plan.encoder.name} is no longer the encoder that the model was trained from.")
    except PessimixError as error:
        if start != "auto":
            raise
        warn(f"{error} So the fix goes on from the model's own weights, which removes a cue less well.")
        return None
    return encoder


def _given(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value is not None}


def _shapes(encoder: Encoder) -> dict[str, tuple[int, ...]]:
    return {name: tuple(weight.shape) for name, weight in encoder.named_parameters()}
