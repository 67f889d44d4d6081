"""A Hugging Face sequence classifier as a predictor."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint, set_checkpoint_early_stop
from transformers import AutoModelForSequenceClassification, PreTrainedModel, PreTrainedTokenizerBase
from transformers.utils import has_file

from pessimix.config.settings import DeviceSettings
from pessimix.errors import PessimixError, warn
from pessimix.model import packed
from pessimix.model.devices import autocast, place
from pessimix.model.encoder import Encoder
from pessimix.model.layout import to_device
from pessimix.model.lengths import longest_input
from pessimix.model.memory import is_out_of_memory
from pessimix.model.network import Network
from pessimix.model.predictions import Predictions
from pessimix.model.pretrained import (
    is_built_in,
    load_model,
    load_tokenizer,
    opening,
    require_finite_weights,
    summarize,
)
from pessimix.model.tokens import TokenRows
from pessimix.predictors.network import NetworkPredictor, input_embeddings

MAX_LENGTH = 512
PADDED_ON_THE_RIGHT = (
    "albert",
    "deberta-v2",
    "distilbert",
    "electra",
    "mpnet",
)  # and not moved by what is masked there
SETFIT_HEAD = "model_head.pkl"


def load_hugging_face(name: str | Path, device: DeviceSettings) -> NetworkPredictor:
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
    return wrap_hugging_face(model, load_tokenizer(name, 1), device)


def wrap_hugging_face(
    model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, device: DeviceSettings
) -> NetworkPredictor:
    """The predictor shares the model's modules, and puts them on the device, in float32 and in evaluation mode."""
    config, name = model.config, model.name_or_path or "The model"
    labels = _labels(model, name)
    require_finite_weights(model.float().eval(), name)
    is_stock_classifier = is_built_in(model) and type(model).__name__.endswith("ForSequenceClassification")
    if is_stock_classifier and config.model_type in packed.MODEL_TYPES and not config.is_decoder:
        head = _Head(model.base_model.pooler, getattr(model, "dropout", None), model.classifier)
        network = Network(Encoder(model.base_model), head)
    else:
        network = Network(cast(Encoder, _WholeModel(model)), _Head())
    max_length = min(longest_input(model, tokenizer) or MAX_LENGTH, MAX_LENGTH)
    return NetworkPredictor(place(network.eval(), device), tokenizer, labels, max_length, stock=model)


def _labels(model: PreTrainedModel, name: str) -> list[str]:
    config = model.config
    numbers = sorted(config.id2label)
    labels = [str(config.id2label[number]) for number in numbers]
    if len(set(labels)) < max(len(labels), 2) or config.problem_type not in (None, "single_label_classification"):
        raise PessimixError(
            f"{name} has the outputs {', '.join(labels[:10])} ({config.problem_type or 'no problem_type'}). "
            "The audit needs a model that picks one of two or more differently named labels."
        )
    if numbers != list(range(len(labels))):
        warn(
            f"{name} does not number its id2label 0, 1, 2 and so on. Its outputs are taken to be "
            f"{', '.join(labels[:10])}, in that order. If they are not, mend id2label in its config.json."
        )
    return labels


class _Head(nn.Module):
    """The stock head over position 0. Its first part expects a sequence, so it gets a sequence of one."""

    def __init__(self, *parts: nn.Module | None) -> None:
        super().__init__()
        self.parts = nn.Sequential(*(part for part in parts if part is not None))

    def forward(self, features: Tensor) -> Predictions:
        return Predictions.from_logits(self.parts(features[:, None]).flatten(1))


class _WholeModel(nn.Module):
    """Stands in for `Encoder`, and gives the stock model's logits. Rows of one length run together, unpadded."""

    def __init__(self, model: PreTrainedModel) -> None:
        super().__init__()
        self.transformer = model
        try:
            self.embeddings = input_embeddings(model)
        except NotImplementedError:
            raise PessimixError(f"A {model.config.model_type} model has no word embeddings to attribute to.") from None

    @property
    def device(self) -> torch.device:
        return self.transformer.device

    def word_embeddings(self, rows: TokenRows) -> Tensor:
        return self.embeddings(to_device(rows.ids, self.device, torch.long))

    def forward(self, rows: TokenRows, word_embeddings: Tensor | None = None) -> Tensor:
        shapes = np.stack([rows.lengths, self._end_tokens(rows)], axis=1)
        groups = [np.flatnonzero((shapes == shape).all(1)) for shape in np.unique(shapes, axis=0)]
        logits = [self._run(rows, rows.token_index(group).reshape(len(group), -1), word_embeddings) for group in groups]
        return torch.cat(logits)[np.argsort(np.concatenate(groups))]

    def by_micro_batch(self, rows: TokenRows, size: int | None) -> Tensor:
        """For training, where a random batch has few rows of one length. So it is padded, if the model allows."""
        run = self._padded if self.transformer.config.model_type in PADDED_ON_THE_RIGHT else self
        # Stopping early raises an exception, which `_calling` would take for the model's.
        with autocast(self), set_checkpoint_early_stop(False):
            if size is None or len(rows) <= size:
                return run(rows).float()
            anchor = torch.empty(0, device=self.device)  # tells `checkpoint` whose generator to restore
            parts = np.split(np.arange(len(rows)), range(size, len(rows), size))
            return torch.cat(
                [checkpoint(lambda some, _: run(some), rows.take(part), anchor, use_reentrant=False) for part in parts]
            ).float()

    def _padded(self, rows: TokenRows) -> Tensor:
        mask = np.arange(rows.lengths.max()) < rows.lengths[:, None]
        tokens = rows.starts[:, None] + mask * np.arange(mask.shape[1])
        return self._run(rows, tokens, None, mask)

    def _end_tokens(self, rows: TokenRows) -> np.ndarray:
        """T5 and BART want as many in each row of a batch, and T5's tokenizer makes one of a "</s>" in a text."""
        config = self.transformer.config
        is_end = np.isin(rows.ids, getattr(config, "eos_token_id", []) if config.is_encoder_decoder else [])
        return np.add.reduceat(is_end.astype(int), rows.starts)

    def _run(
        self, rows: TokenRows, tokens: np.ndarray, word_embeddings: Tensor | None, mask: np.ndarray | None = None
    ) -> Tensor:
        inputs = {"input_ids": rows.ids[tokens], "attention_mask": np.ones_like(tokens) if mask is None else mask}
        if rows.type_ids.any():
            inputs["token_type_ids"] = rows.type_ids[tokens]

        # The model still reads the ids, so whatever it derives from them, such as positions, stays right.
        def substitute(_: nn.Module, __: Any, output: Tensor) -> Tensor:
            hook.remove()  # a decoder may share these embeddings
            if word_embeddings is None:
                return output
            if self.transformer.config.model_type == "xlnet":  # which puts the positions first
                return word_embeddings[tokens.T]
            return torch.cat([word_embeddings[tokens], output[:, tokens.shape[1] :]], dim=1)

        tensors = {key: to_device(values, self.device, torch.long) for key, values in inputs.items()}
        with self.embeddings.register_forward_hook(substitute) as hook, self._calling():
            logits = self.transformer(**tensors, return_dict=True).logits
        if logits.shape != (len(tokens), self.transformer.config.num_labels):
            raise PessimixError(
                f"Expected a sequence classifier, with one score for each row and label, but this "
                f"{type(self.transformer).__name__} gives scores of shape {tuple(logits.shape)}."
            )
        return logits

    @contextmanager
    def _calling(self) -> Iterator[None]:
        config = self.transformer.config.get_text_config()
        # Decoders refuse a batch without a pad id, though none is padded. It is only lent: the model may be saved.
        if lacks_pad_id := getattr(config, "pad_token_id", None) is None:
            config.pad_token_id = -1
        try:
            yield
        except Exception as error:
            if is_out_of_memory(error):
                raise
            raise PessimixError(
                f"This {type(self.transformer).__name__} failed on its tokenizer's output ({summarize(error)}). "
                "Check that it classifies a text under transformers' own pipeline."
            ) from error
        finally:
            if lacks_pad_id:
                config.pad_token_id = None
