"""PEFT adapters, such as LoRA: opening one's folder, and folding one into the weights of its base."""

import re
from pathlib import Path
from typing import Any

from peft import PeftConfig, PeftModel, load_peft_weights
from peft.tuners.tuners_utils import BaseTunerLayer
from torch import nn
from transformers import AutoModelForSequenceClassification, PreTrainedConfig, PreTrainedModel, PreTrainedTokenizerBase
from transformers.utils import CONFIG_NAME, SAFE_WEIGHTS_NAME, has_file

from pessimix.errors import PessimixError
from pessimix.model.pretrained import load_model, open_tokenizer, opening

LAST_LAYER = re.compile(r"(^|\.)(score|logits_proj|classifier|(classifier|classification_head)\.out_proj)\.weight$")


def load_adapter(name: str | Path) -> tuple[PeftModel, PreTrainedTokenizerBase]:
    """On the base that it names. Its own tokenizer and label names come before those of the base."""
    with opening(name):
        if has_file(name, SAFE_WEIGHTS_NAME):
            raise PessimixError(
                f"{name} holds both a whole model and an adapter, and the adapter may be part of that model already. "
                "Keep each in a folder of its own."
            )
        adapter, weights = PeftConfig.from_pretrained(str(name)), load_peft_weights(str(name), "cpu")
        saved = PreTrainedConfig.get_config_dict(name)[0] if has_file(name, CONFIG_NAME) else {}
        has_tokenizer = has_file(name, "tokenizer_config.json")
    if not (base := adapter.base_model_name_or_path):
        raise PessimixError(f"{name} does not name its base. Set base_model_name_or_path in its adapter_config.json.")
    if getattr(adapter, "megatron_config", None):  # peft would import whatever module its megatron_core names
        raise PessimixError(f"{name} is an adapter for Megatron, which Pessimix does not open. Merge it with peft.")
    settings: dict[str, Any] = {key: saved[key] for key in ("problem_type", "pad_token_id") if key in saved}
    if "id2label" in saved:
        settings["id2label"] = {int(number): label for number, label in saved["id2label"].items()}
        settings["label2id"] = {label: number for number, label in settings["id2label"].items()}
    elif heads := [len(weight) for key, weight in weights.items() if LAST_LAYER.search(key)]:
        settings["num_labels"] = heads[-1]
    model, missing = load_model(AutoModelForSequenceClassification, base, adapter.revision, **settings)
    if untrained := [key for key in missing if not any(own.endswith(key) for own in weights)]:
        raise PessimixError(
            f"Neither the adapter {name} nor its base {base} has {untrained[0]}, so its answers would be random. "
            "Train it with task_type SEQ_CLS, or with that layer among its modules_to_save."
        )
    tokenizer = (
        open_tokenizer(name, model.config) if has_tokenizer else open_tokenizer(base, model.config, adapter.revision)
    )
    with opening(name):
        if len(tokenizer) > len(model.get_input_embeddings().weight):
            model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
        return PeftModel.from_pretrained(model, str(name), config=adapter, torch_device="cpu"), tokenizer


def merged(model: PreTrainedModel | PeftModel) -> PreTrainedModel | None:
    """The same model with no adapter, made in place. None for a kind that cannot be merged, such as a soft prompt."""
    if any(config.is_prompt_learning for config in model.peft_config.values()):
        return None
    # peft's merge_and_unload does not reach an adapter that transformers loaded, as it does for a pipeline.
    model = model.get_base_model() if isinstance(model, PeftModel) else model
    try:
        _merge_below(model)
    except NotImplementedError:
        return None
    vars(model).pop("peft_config", None)
    model._hf_peft_config_loaded = False
    return model.requires_grad_(True)


def _merge_below(parent: nn.Module) -> None:
    for name, child in list(parent.named_children()):
        if unload := getattr(type(child), "unload_and_optionally_merge_module", None):
            setattr(parent, name, unload(child, merge=True, safe_merge=False, adapter_names=None))
        elif isinstance(child, BaseTunerLayer):
            child.merge()
            setattr(parent, name, child.get_base_layer())
        else:
            _merge_below(child)
