"""Opening encoders and tokenizers, from the hub or a folder, with missing weights as an error."""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from safetensors import SafetensorError
from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase
from transformers.utils import logging

from pessimix.config.settings import EncoderSettings
from pessimix.errors import PessimixError
from pessimix.model.devices import default_device as default_device
from pessimix.model.encoder import Encoder


def load_encoder(settings: EncoderSettings) -> Encoder:
    return Encoder(load_transformer(settings.name), settings.frozen_layers)


def load_transformer(name: str | Path) -> PreTrainedModel:
    """The bare encoder. A pooler or a fine-tuned classifier's head is left behind."""
    with opening(name):
        transformer, report = AutoModel.from_pretrained(name, dtype=torch.float32, output_loading_info=True)
    config = transformer.config
    if config.is_encoder_decoder or getattr(config, "is_decoder", False) or _is_causal(transformer):
        raise PessimixError(f"{name} is a {config.model_type} model. Name a BERT-like encoder.")
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler")):
        raise PessimixError(f"{name} lacks {len(missing)} of its encoder's weights, such as {missing[0]}.")
    if getattr(transformer, "pooler", None) is not None:
        transformer.pooler = None
    return transformer


def load_tokenizer(name: str | Path, max_length: int) -> PreTrainedTokenizerBase:
    with opening(name):
        tokenizer = AutoTokenizer.from_pretrained(name)
        config = AutoConfig.from_pretrained(name)
    if len(tokenizer) <= len(tokenizer.all_special_ids):  # what transformers builds when it finds no vocabulary
        raise PessimixError(f"{name} has no tokenizer files, such as tokenizer.json.")
    limit = min(tokenizer.model_max_length, getattr(config, "max_position_embeddings", max_length))
    if max_length > limit:
        raise PessimixError(f"max_length is {max_length}, but {name} reads at most {limit} tokens.")
    return tokenizer


def _is_causal(transformer: PreTrainedModel) -> bool:
    return any(getattr(module, "is_causal", False) for module in transformer.modules())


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
def opening(name: str | Path) -> Iterator[None]:
    try:
        with quietly():
            yield
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        cause = textwrap.shorten(str(error), 300)
        remedy = "" if Path(name).is_dir() else " Check the name, or give a folder that holds the model."
        raise PessimixError(f"Cannot open the model {name}: {cause}{remedy}") from error
