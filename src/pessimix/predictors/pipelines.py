"""A transformers pipeline as a predictor, with its own settings and steps."""

from collections.abc import Iterable
from copy import deepcopy
from functools import partial
from typing import Any

from transformers import Pipeline, TextClassificationPipeline, ZeroShotClassificationPipeline

from pessimix.config.settings import DeviceSettings
from pessimix.cues.texts import Row
from pessimix.errors import PessimixError, argument
from pessimix.model.lengths import default_length
from pessimix.predictors.base import Predictor
from pessimix.predictors.function import EachLabelFunction, FunctionPredictor
from pessimix.predictors.hugging_face import labels_of, open_in_memory, require_kind
from pessimix.predictors.own_call import OwnCall, evaluating, naming_failures

# The methods that give a pipeline's output its form, and those that lead up to it.
LAST_STEPS = ("__call__", "_sanitize_parameters", "run_single", "postprocess")
FIRST_STEPS = ("preprocess", "forward", "_forward")
# The tokenizer's settings that the faster path follows too.
FOLLOWED = ("truncation", "max_length", "padding", "add_special_tokens")


def open_pipeline(
    pipeline: Pipeline, labels: Iterable[Any] | None, device: DeviceSettings, several: bool = False
) -> Predictor:
    settings, as_function = pipeline._preprocess_params, EachLabelFunction if several else FunctionPredictor
    if isinstance(pipeline, ZeroShotClassificationPipeline):
        names = settings.get("candidate_labels") or sorted(map(str, () if labels is None else labels))
        if not names:
            raise PessimixError(f"A zero-shot pipeline needs its candidate_labels, or {argument('labels')}.")
        each: dict[str, Any] = {"multi_label": True} if several else {}
        return as_function(partial(_call, pipeline, candidate_labels=names, **each), names)
    if not isinstance(pipeline, TextClassificationPipeline):
        raise PessimixError(
            f"Expected a text-classification or zero-shot-classification pipeline, but found a "
            f"{type(pipeline).__name__}. Wrap it in a function that returns a label for each text."
        )
    is_own = not _has_stock(pipeline, LAST_STEPS)
    has_sigmoid = pipeline._postprocess_params.get("function_to_apply") == "sigmoid"
    if not (is_own and labels is not None) and not (several and has_sigmoid):
        require_kind(pipeline.model, several)
    if is_own:
        return as_function(partial(_call, pipeline), labels_of(pipeline.model) if labels is None else labels)
    names = labels_of(pipeline.model)
    if not (_has_stock(pipeline, FIRST_STEPS) and _is_followed(settings)):
        scale = "sigmoid" if several else "softmax"
        return as_function(partial(_call, pipeline, top_k=None, function_to_apply=scale), names)

    def logits(row: Row, max_length: int) -> list[float]:
        cut = {"truncation": True, "max_length": max_length}
        (scored,) = _call(pipeline, [row[0] if len(row) == 1 else row], top_k=None, function_to_apply="none", **cut)
        by_label = {str(each["label"]): each["score"] for each in scored}
        return [by_label[name] for name in names]

    tokenizer = pipeline.tokenizer
    truncates = not settings.get("padding") if settings.get("truncation") is None else settings["truncation"]
    if settings.get("max_length") and truncates:
        # In the tokenizer, the length also goes with a fixed model into its folder.
        tokenizer = deepcopy(tokenizer)
        tokenizer.model_max_length = settings["max_length"]
    own = OwnCall(pipeline.model, tokenizer, names, default_length(pipeline.model, tokenizer), logits, several)
    return open_in_memory(own, device)


def _has_stock(pipeline: Pipeline, steps: Iterable[str]) -> bool:
    return all(
        getattr(getattr(pipeline, step), "__func__", None) is getattr(TextClassificationPipeline, step)
        for step in steps
    )


def _is_followed(settings: dict[str, Any]) -> bool:
    cuts_as_usual = settings.get("truncation") in (None, False, True, "longest_first")
    return set(settings) <= set(FOLLOWED) and cuts_as_usual and settings.get("add_special_tokens", True)


def _call(pipeline: Pipeline, rows: list[Any], **settings: Any) -> list[Any]:
    if not isinstance(rows[0], str):
        if isinstance(pipeline, ZeroShotClassificationPipeline):
            raise PessimixError(f"A zero-shot pipeline reads one text a row, but {argument('text')} names two.")
        rows = [{"text": first, "text_pair": second} for first, second in rows]
    with evaluating(pipeline.model), naming_failures(pipeline):
        return list(pipeline(rows, **settings))
