"""Whatever a user calls a model, as a predictor."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pessimix.config.prompt_paths import is_prompt_file
from pessimix.config.settings import DeviceSettings, require_rule
from pessimix.errors import PessimixError
from pessimix.files import read_json
from pessimix.model.manifest import FIX_FILE, Manifest
from pessimix.predictors.base import Predictor
from pessimix.predictors.estimator import EachLabelEstimator, EstimatorPredictor
from pessimix.predictors.function import EachLabelFunction, FunctionPredictor
from pessimix.predictors.paid_function import PaidFunction

AUTOMATIC = DeviceSettings()
FIX_FORMAT_VERSION = 2


def manifest_of(model: Any) -> Manifest | None:
    """A Pessimix model's, whether it is in memory or in a folder. This loads no weights."""
    if isinstance(model, str | Path):
        return Manifest.saved_in(Path(model))
    manifest = getattr(model, "manifest", None)
    return manifest if isinstance(manifest, Manifest) else None


def fix_record_of(model: Any) -> dict[str, Any] | None:
    """What `fix` recorded in a model, if it made it."""
    record = manifest.training.get("fix") if (manifest := manifest_of(model)) else None
    if not manifest and isinstance(model, str | Path) and Path(model, FIX_FILE).is_file():
        record = read_json(Path(model, FIX_FILE))
    if record and (version := record.get("format_version", 1)) not in range(1, FIX_FORMAT_VERSION + 1):
        raise PessimixError(
            f"The record of this model's fix has format_version {version!r}, and this release reads up to "
            f"{FIX_FORMAT_VERSION}. Upgrade Pessimix."
        )
    return record


def as_predictor(
    model: Any,
    rule: str | None = None,
    device: DeviceSettings = AUTOMATIC,
    *,
    labels: Iterable[Any] | None = None,
    tokenizer: Any = None,
    columns: Sequence[str] = (),
    cache: str | Path | None = None,
    several: bool = False,
) -> Predictor:
    """A function needs its `labels`, a bare Hugging Face model its `tokenizer`, and an estimator or a prompt file the
    text `columns`. `cache` is where a function's or a prompt's answers are kept. `several` is for `open_several`."""
    folder = Path(cache).expanduser() if cache else None
    if is_prompt_file(model):
        from pessimix.predictors.prompted import PromptedPredictor

        model = PromptedPredictor(model, list(columns) or ["text"], folder)
    elif isinstance(model, str | Path):
        model = _load(model, device, several)
    if manifest_of(model):
        return model.predictor(rule)
    if rule:  # which only a model with experts has several of
        require_rule(rule, has_discount=False)
    if isinstance(model, Predictor):
        return model
    found = _someone_elses(model, device, labels, tokenizer, columns, several)
    return PaidFunction(found, folder) if isinstance(found, FunctionPredictor) and found.function is model else found


def _someone_elses(
    model: Any,
    device: DeviceSettings,
    labels: Iterable[Any] | None,
    tokenizer: Any,
    columns: Sequence[str],
    several: bool,
) -> Predictor:
    """Each kind is told without importing its library, so that a function or an estimator never loads PyTorch."""
    if isinstance(model, tuple | list) and len(model) == 2:
        model, tokenizer = model
    if _comes_from(model, "transformers.pipelines."):
        from pessimix.predictors.pipelines import open_pipeline

        return open_pipeline(model, labels, device, several)
    if hasattr(getattr(model, "config", None), "id2label") and hasattr(model, "get_input_embeddings"):
        from pessimix.predictors.hugging_face import open_in_memory, own_call

        return open_in_memory(own_call(model, tokenizer, several), device)
    if hasattr(model, "classes_") and hasattr(model, "predict"):
        return EachLabelEstimator(model, columns, labels) if several else EstimatorPredictor(model, columns)
    if callable(model):
        return (EachLabelFunction if several else FunctionPredictor)(model, () if labels is None else labels)
    raise PessimixError(
        "Expected a Pessimix model, a Hugging Face classifier, the folder or hub name of either, a prompt file, a "
        f"fitted scikit-learn pipeline or a function, but found a {type(model).__name__}."
    )


def _comes_from(model: Any, package: str) -> bool:
    return any(kind.__module__.startswith(package) for kind in type(model).__mro__)


def _load(name: str | Path, device: DeviceSettings, several: bool) -> Any:
    from pessimix.model.devices import announce
    from pessimix.predictors.classifier import Classifier
    from pessimix.predictors.hugging_face import load_hugging_face

    announce(device)
    if manifest_of(name):
        return Classifier.from_pretrained(name, device.device, device.precision)
    return load_hugging_face(name, device, several)
