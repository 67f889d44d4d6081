"""Whether a fix trains again from the pretrained encoder, or on from the model's own weights.

A model that has learned its rows by heart gets little gradient from them, and so keeps much of its shortcut.
"""

from pessimix.errors import PessimixError, argument, warn
from pessimix.model.encoder import Encoder
from pessimix.model.manifest import Manifest
from pessimix.model.pretrained import load_encoder
from pessimix.predictors.network import NetworkPredictor
from pessimix.training.fitting import Plan

LEAST_SHARE = 0.8  # of the rows and the epochs that the model had. With less, starting again would lose too much


def pretrained_start(start: str, model: NetworkPredictor, manifest: Manifest, plan: Plan, rows: int) -> Encoder | None:
    """None to go on from the model's own weights."""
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
        if _shapes(encoder) != _shapes(model.network.encoder):
            raise PessimixError(f"{plan.encoder.name} is no longer the encoder that the model was trained from.")
    except PessimixError as error:
        if start != "auto":
            raise
        warn(f"{error} So the fix goes on from the model's own weights, which removes a cue less well.")
        return None
    return encoder


def _shapes(encoder: Encoder) -> dict[str, tuple[int, ...]]:
    return {name: tuple(weight.shape) for name, weight in encoder.named_parameters()}
