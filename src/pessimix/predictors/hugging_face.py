"""A Hugging Face sequence classifier as a predictor."""

from copy import deepcopy
from pathlib import Path

import torch
from torch import nn
from transformers import AutoModelForSequenceClassification, PreTrainedModel, PreTrainedTokenizerBase
from transformers.utils import find_adapter_config_file, has_file

from pessimix.config.settings import DeviceSettings
from pessimix.cues.texts import Texts
from pessimix.errors import PessimixError, argument, warn
from pessimix.model.devices import choose_device, place
from pessimix.model.lengths import default_length
from pessimix.model.pretrained import load_model, open_tokenizer, opening, require_finite_weights
from pessimix.names import TRAINS_ONE_LABEL
from pessimix.predictors.checked import HALF_PRECISION_TOLERANCE, TOLERANCE, Checked
from pessimix.predictors.label_network import EachLabelNetwork, SigmoidHead
from pessimix.predictors.network import NetworkPredictor
from pessimix.predictors.own_call import OwnCall
from pessimix.predictors.several_labels import MULTI_LABEL
from pessimix.predictors.stock_network import stock_network

SETFIT_HEAD = "model_head.pkl"
# Checked on opening, since a caller may ask for gradients before it asks for any answer.
FIRST_CHECK = Texts([["the", "it was not very good"]])


def load_hugging_face(name: str | Path, device: DeviceSettings, several: bool = False) -> Checked:
    """With `several`, it must be a model that scores each label, and without, one that picks a label."""
    with opening(name):
        is_adapter = find_adapter_config_file(str(name))
    if is_adapter:
        from pessimix.predictors.adapters import load_adapter

        model, tokenizer = load_adapter(name)
        return open_in_memory(own_call(model.to(choose_device(device)), tokenizer, several), device)
    model, missing = load_model(AutoModelForSequenceClassification, name)
    if missing:
        with opening(name):
            is_setfit = has_file(name, SETFIT_HEAD)
        if is_setfit:
            raise PessimixError(
                f"{name} is a SetFit model. Its head is a pickle, which could run code, so Pessimix does not open it. "
                "Open it with setfit, and audit its predict_proba as a function or its answers as a column."
            )
        raise PessimixError(
            f"{name} lacks {len(missing)} of a sequence classifier's weights, such as {missing[0]}. "
            "Name a model that was trained to classify."
        )
    return _checked(own_call(model, open_tokenizer(name, model.config), several), model, device, TOLERANCE)


def own_call(model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase | None, several: bool = False) -> OwnCall:
    if tokenizer is None:
        if not model.name_or_path:
            raise PessimixError(f"A Hugging Face model in memory needs its {argument('tokenizer')}.")
        tokenizer = open_tokenizer(model.name_or_path, model.config)
    require_kind(model, several)
    return OwnCall(model, tokenizer, labels_of(model), default_length(model, tokenizer), scores_each_label=several)


def open_in_memory(own: OwnCall, device: DeviceSettings) -> Checked:
    """The owner's model is left as it is. The faster path has a copy, in float32 and with any adapter merged."""
    if _is_quantised(own.model):
        return Checked(own, None)
    model = deepcopy(getattr(own.model, "_orig_mod", own.model))  # out of torch.compile's wrapper
    is_half = model.dtype != torch.float32
    if unwrapped := vars(model).pop("_original_forward", None):  # a Trainer leaves it wrapped in mixed precision
        model.forward, is_half = unwrapped, True
    model.float()
    if getattr(model, "peft_config", None):
        from pessimix.predictors.adapters import merged

        if (model := merged(model)) is None:
            return Checked(own, None)
    return _checked(own, model, device, HALF_PRECISION_TOLERANCE if is_half else TOLERANCE)


def require_kind(model: PreTrainedModel, several: bool) -> None:
    name, kind = model.name_or_path or "The model", model.config.problem_type
    if kind == MULTI_LABEL and not several:
        raise PessimixError(f"{name} is a multi-label classifier. {TRAINS_ONE_LABEL}.")
    if kind != MULTI_LABEL and several:
        raise PessimixError(
            f"These rows have several labels, but {name} picks one label a row ({kind or 'no problem_type'}). If it "
            f'was trained to score each label, set problem_type to "{MULTI_LABEL}" in its config.'
        )


def labels_of(model: PreTrainedModel) -> list[str]:
    config, name = model.config, model.name_or_path or "The model"
    numbers = sorted(config.id2label)
    labels = [str(config.id2label[number]) for number in numbers]
    fewest = 1 if config.problem_type == MULTI_LABEL else 2
    if len(set(labels)) < max(len(labels), fewest) or config.problem_type == "regression":
        raise PessimixError(
            f"{name} has the outputs {', '.join(labels[:10])} ({config.problem_type or 'no problem_type'}). "
            "Pessimix needs a model that picks one of two or more differently named labels, or scores each label."
        )
    if numbers != list(range(len(labels))):
        warn(
            f"{name} does not number its id2label 0, 1, 2 and so on. Its outputs are taken to be "
            f"{', '.join(labels[:10])}, in that order. If they are not, mend id2label in its config.json."
        )
    return labels


def _checked(own: OwnCall, model: PreTrainedModel, device: DeviceSettings, tolerance: float) -> Checked:
    """`model` is put on the device, in evaluation mode."""
    require_finite_weights(model.eval(), model.name_or_path or "The model")
    network = place(stock_network(model, own.tokenizer).eval(), device)
    kind = NetworkPredictor
    if own.scores_each_label:
        kind, network.head = EachLabelNetwork, SigmoidHead(network.head).eval()
    checked = Checked(own, kind(network, own.tokenizer, own.labels, own.max_length, stock=model), tolerance)
    checked.check(FIRST_CHECK)
    return checked


def _is_quantised(model: nn.Module) -> bool:
    """By torch.ao's layers, by a library's own class of weights, or by whatever transformers loaded it with."""
    return (
        getattr(model, "is_quantized", False)
        or any(type(module).__module__.startswith("torch.ao.") for module in model.modules())
        or any(type(weight) is not nn.Parameter or not weight.is_floating_point() for weight in model.parameters())
    )
