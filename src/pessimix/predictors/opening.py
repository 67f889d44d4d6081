"""Whatever a user calls a model, as a predictor."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

from pessimix.config.settings import DeviceSettings
from pessimix.errors import PessimixError, argument
from pessimix.files import read_json
from pessimix.model.manifest import FIX_FILE, Manifest
from pessimix.predictors.base import Predictor
from pessimix.predictors.budgeted import under_rule
from pessimix.predictors.function import FunctionPredictor, from_scikit_learn

AUTOMATIC = DeviceSettings()


def manifest_of(model: Any) -> Manifest | None:
    """A Pessimix model's, whether it is in memory or in a folder. This loads no weights."""
    if isinstance(model, str | Path):
        return Manifest.saved_in(Path(model))
    manifest = getattr(model, "manifest", None)
    return manifest if isinstance(manifest, Manifest) else None


def fix_record_of(model: Any) -> dict[str, Any] | None:
    """What `fix` recorded in a model, if it made it."""
    if manifest := manifest_of(model):
        return manifest.training.get("fix")
    return (
        read_json(Path(model, FIX_FILE)) if isinstance(model, str | Path) and Path(model, FIX_FILE).is_file() else None
    )


def as_predictor(
    model: Any,
    rule: str | None = None,
    device: DeviceSettings = AUTOMATIC,
    *,
    labels: Iterable[Any] | None = None,
    tokenizer: Any = None,
    columns: Sequence[str] = (),
) -> Predictor:
    """A function needs its `labels`, a bare Hugging Face model its `tokenizer`, and an estimator the text `columns`."""
    if isinstance(model, str | Path):
        model = _load(model, device)
    if manifest_of(model):
        return model.predictor(rule)
    if isinstance(model, Predictor):
        predictor = model
    elif pair := _hugging_face_pair(model, tokenizer):
        from pessimix.predictors.hugging_face import wrap_hugging_face

        predictor = wrap_hugging_face(deepcopy(pair[0]), pair[1], device)
    elif hasattr(model, "classes_"):
        predictor = from_scikit_learn(model, columns)
    elif callable(model):
        predictor = FunctionPredictor(model, list(map(str, () if labels is None else labels)))
    else:
        raise PessimixError(
            "Expected a Pessimix model, a Hugging Face classifier, the folder or hub name of either, a fitted "
            f"scikit-learn pipeline or a function, but found a {type(model).__name__}."
        )
    return under_rule(predictor, rule, None) if rule and rule != predictor.rule else predictor


def _hugging_face_pair(model: Any, tokenizer: Any) -> tuple[Any, Any] | None:
    """Told by their attributes, so that other kinds of model never import transformers."""
    if isinstance(model, tuple | list) and len(model) == 2:
        model, tokenizer = model
    elif hasattr(model, "model") and hasattr(model, "tokenizer"):  # a pipeline
        model, tokenizer = model.model, model.tokenizer
    if not hasattr(getattr(model, "config", None), "id2label"):
        return None
    if tokenizer is None:
        if not model.name_or_path:
            raise PessimixError(f"A Hugging Face model in memory needs its {argument('tokenizer')}.")
        from pessimix.model.pretrained import load_tokenizer

        tokenizer = load_tokenizer(model.name_or_path, 1)
    return model, tokenizer


def _load(name: str | Path, device: DeviceSettings) -> Any:
    from pessimix.model.devices import announce
    from pessimix.predictors.classifier import Classifier
    from pessimix.predictors.hugging_face import load_hugging_face

    announce(device)
    if manifest_of(name):
        return Classifier.from_pretrained(name, device.device, device.precision)
    return load_hugging_face(name, device)
