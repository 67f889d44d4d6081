"""Opening a transformers model or tokenizer, from the hub or a folder.

None of its code runs unless the user trusts it, a folder needs no network, and whatever is wrong is one message.
"""

import pickle
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import torch
from huggingface_hub import try_to_load_from_cache
from torch import nn
from transformers import (
    AutoConfig,
    AutoModel,
    AutoTokenizer,
    PreTrainedConfig,
    PreTrainedModel,
    PreTrainedTokenizerBase,
)
from transformers.utils import CONFIG_NAME, find_adapter_config_file, logging

from pessimix.config.settings import EncoderSettings
from pessimix.errors import PessimixError, argument, warn
from pessimix.model.encoder import Encoder
from pessimix.model.lengths import stated_limit
from pessimix.model.trust import TRUSTED


def load_encoder(settings: EncoderSettings) -> Encoder:
    return as_encoder(load_transformer(settings.name), settings.frozen_layers)


def as_encoder(transformer: PreTrainedModel, frozen_layers: int | Literal["all"] = 0) -> Encoder:
    encoder = Encoder(transformer, frozen_layers)
    # A model's own code may call itself BERT and compute something else.
    encoder.fast_path &= is_built_in(transformer)
    return encoder


def is_built_in(model_or_tokenizer: object) -> bool:
    return type(model_or_tokenizer).__module__.startswith("transformers.")


def load_transformer(name: str | Path) -> PreTrainedModel:
    """The bare encoder. A pooler or a fine-tuned classifier's head is left behind."""
    transformer, missing = load_model(AutoModel, name)
    if not _sums_up_at_position_0(transformer):
        raise PessimixError(f"{name} is a {transformer.config.model_type} model. Name a BERT-like encoder.")
    if missing := [key for key in missing if not key.startswith("pooler")]:
        raise PessimixError(f"{name} lacks {len(missing)} of its encoder's weights, such as {missing[0]}.")
    if getattr(transformer, "pooler", None) is not None:
        transformer.pooler = None
    require_finite_weights(transformer, name)
    return transformer


def load_model(
    auto_class: Any, name: str | Path, revision: str | None = None, **settings: Any
) -> tuple[PreTrainedModel, list[str]]:
    """The model in float32, and the names of the weights that its files lack. `settings` change its config."""
    config = _load_config(name, revision)
    config.update(settings)
    with opening(name):
        model, report = auto_class.from_pretrained(
            name, config=config, dtype=torch.float32, output_loading_info=True, use_kernels=False,
            ignore_mismatched_sizes=bool(settings), **_access(name, revision),
        )  # fmt: skip
    if is_built_in(model) and vars(model.config).pop("auto_map", None):
        _warn_of_unused_code(name, model)
    return model, sorted([*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])])


def load_tokenizer(name: str | Path, max_length: int) -> PreTrainedTokenizerBase:
    """For a model that Pessimix trains."""
    config = _load_config(name)
    tokenizer = open_tokenizer(name, config)
    with opening(name, "the tokenizer of the model"):
        limit = stated_limit(config, tokenizer)
    if limit and max_length > limit:
        raise PessimixError(f"max_length is {max_length}, but {name} reads at most {limit} tokens.")
    tokenizer.split_special_tokens = True  # a "[SEP]" in a user's text is text
    return tokenizer


def open_tokenizer(name: str | Path, config: PreTrainedConfig, revision: str | None = None) -> PreTrainedTokenizerBase:
    """As its owner has it."""
    with opening(name, "the tokenizer of the model"):
        tokenizer = AutoTokenizer.from_pretrained(name, config=config, **_access(name, revision))
    if len(tokenizer) <= len(tokenizer.all_special_ids):  # what transformers builds when it finds no vocabulary
        raise PessimixError(f"{name} has no tokenizer files, such as tokenizer.json.")
    if is_built_in(tokenizer) and tokenizer.init_kwargs.pop("auto_map", None):
        _warn_of_unused_code(name, tokenizer)
    return tokenizer


def revision_of(name: str | Path) -> str | None:
    """The hub's commit that this model was last opened at. None for a folder."""
    cached = None if Path(name).is_dir() else try_to_load_from_cache(str(name), CONFIG_NAME)
    return Path(cached).parent.name if isinstance(cached, str) else None


def require_finite_weights(module: nn.Module, name: str | Path) -> None:
    for key, weight in module.named_parameters():
        if not weight.isfinite().all():
            raise PessimixError(
                f"{name} has weights that are NaN or infinite, in {key}. Its file is damaged, or its training "
                "diverged. Copy the model again, or retrain it."
            )


@contextmanager
def quietly() -> Iterator[None]:
    """Hide transformers' report of unused weights, since the missing ones are checked here, and its bars."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    previous_hook = logging.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True}))
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(previous_hook)


@contextmanager
def opening(name: str | Path, part: str = "the model") -> Iterator[None]:
    """A bad file can raise anything: the tokenizers library, for one, raises a bare Exception."""
    try:
        with quietly():
            yield
    except PessimixError:
        raise
    except Exception as error:
        raise PessimixError(f"Cannot open {part} {name}: {_explain(error, Path(name).is_dir())}") from error


def summarize(error: Exception) -> str:
    return textwrap.shorten(f"{type(error).__name__}: {error}", 300).rstrip(".")


def _explain(error: Exception, is_folder: bool) -> str:
    if "trust_remote_code=True" in str(error):
        return (
            "it needs Python code of its own, which would run with all your rights. If you have read that code and "
            f"trust it, pass {argument('trust_remote_code')}. The pipeline never runs a model's code."
        )
    if isinstance(error, pickle.UnpicklingError):
        return (
            "its weights are a pickle that is damaged or holds more than tensors, and so could run code. "
            "Get a copy in the safetensors format."
        )
    if isinstance(error, ImportError):
        return f"it needs a package that is not installed. {summarize(error)}."
    if is_folder:
        return f"{summarize(error)}. A file may be missing or damaged, so copy the model again."
    return f"{summarize(error)}. Check the name, or give a folder that holds the model."


def _access(name: str | Path, revision: str | None) -> dict[str, Any]:
    """Left unsaid, `trust_remote_code` would make transformers ask on standard output."""
    return {"trust_remote_code": TRUSTED.get(), "local_files_only": Path(name).is_dir(), "revision": revision or "main"}


def _load_config(name: str | Path, revision: str | None = None) -> PreTrainedConfig:
    with opening(name):
        if find_adapter_config_file(str(name)):
            raise PessimixError(
                f"{name} is a PEFT adapter, such as LoRA, and not a whole encoder. Open it with peft, call "
                "merge_and_unload(), and save the result and its tokenizer in a new folder with save_pretrained()."
            )
        config = AutoConfig.from_pretrained(name, **_access(name, revision))
    if getattr(config, "quantization_config", None):
        raise PessimixError(f"{name} is quantized, and Pessimix needs gradients. Name the model that it was made from.")
    # These can name a kernel, which transformers would download and run. Setting them reaches nested configs too.
    config._attn_implementation = "eager" if config._attn_implementation == "eager" else None
    config._experts_implementation = None
    return config


def _warn_of_unused_code(name: str | Path, opened: object) -> None:
    if not TRUSTED.get():
        warn(
            f"{name} comes with Python code, which was not run. It was opened with transformers' own "
            f"{type(opened).__name__}, which may behave differently. To run the code, pass "
            f"{argument('trust_remote_code')}."
        )


def _sums_up_at_position_0(transformer: PreTrainedModel) -> bool:
    """Decoders and XLNet sum a text up at its last token."""
    config = transformer.config
    if config.is_encoder_decoder or getattr(config, "is_decoder", False) or config.model_type == "xlnet":
        return False
    return not any(getattr(module, "is_causal", False) for module in transformer.modules())
