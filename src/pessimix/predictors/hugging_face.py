"""A Hugging Face sequence classifier as a predictor."""

from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModelForSequenceClassification, PreTrainedModel, PreTrainedTokenizerBase

from pessimix.config.settings import DeviceSettings
from pessimix.errors import PessimixError
from pessimix.model import packed
from pessimix.model.devices import place
from pessimix.model.encoder import Encoder
from pessimix.model.layout import to_device
from pessimix.model.lengths import longest_input
from pessimix.model.network import Network
from pessimix.model.predictions import Predictions
from pessimix.model.pretrained import load_tokenizer, opening
from pessimix.model.tokens import TokenRows
from pessimix.predictors.network import NetworkPredictor

MAX_LENGTH = 512


def load_hugging_face(name: str | Path, device: DeviceSettings) -> NetworkPredictor:
    with opening(name):
        model, report = AutoModelForSequenceClassification.from_pretrained(
            name, dtype=torch.float32, output_loading_info=True
        )
    if missing := sorted(report["missing_keys"]):
        raise PessimixError(
            f"{name} lacks {len(missing)} of a sequence classifier's weights, such as {missing[0]}. "
            "Name a model that was trained to classify."
        )
    return wrap_hugging_face(model, load_tokenizer(name, 1), device)


def wrap_hugging_face(
    model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, device: DeviceSettings
) -> NetworkPredictor:
    """The predictor takes the model over, so give it a copy of one that is still wanted."""
    config, name = model.config, model.name_or_path or "The model"
    labels = [str(config.id2label[number]) for number in range(config.num_labels)]
    if len(set(labels)) < max(len(labels), 2) or config.problem_type not in (None, "single_label_classification"):
        raise PessimixError(
            f"{name} has the outputs {', '.join(labels[:10])} ({config.problem_type or 'no problem_type'}). "
            "The audit needs a model that picks one of two or more differently named labels."
        )
    max_length = min(longest_input(model, tokenizer) or MAX_LENGTH, MAX_LENGTH)
    if config.model_type in packed.MODEL_TYPES and not config.is_decoder:
        network = Network(Encoder(model.base_model), _Head(model.base_model.pooler, model.classifier))
    else:
        network = Network(cast(Encoder, _WholeModel(model)), _Head(None, None))
    return NetworkPredictor(place(network.float().eval(), device), tokenizer, labels, max_length, stock=model)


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
            self.embeddings = (model.get_encoder() if model.config.is_encoder_decoder else model).get_input_embeddings()
        except NotImplementedError:
            raise PessimixError(f"A {model.config.model_type} model has no word embeddings to attribute to.") from None
        if getattr(model.config, "pad_token_id", None) is None:
            model.config.pad_token_id = -1  # decoders refuse a batch without one, though none is padded

    @property
    def device(self) -> torch.device:
        return self.transformer.device

    def word_embeddings(self, rows: TokenRows) -> Tensor:
        return self.embeddings(to_device(rows.ids, self.device, torch.long))

    def forward(self, rows: TokenRows, word_embeddings: Tensor | None = None) -> Tensor:
        groups = [np.flatnonzero(rows.lengths == length) for length in np.unique(rows.lengths)]
        logits = [self._run(rows, rows.token_index(group).reshape(len(group), -1), word_embeddings) for group in groups]
        return torch.cat(logits)[np.argsort(np.concatenate(groups))]

    def _run(self, rows: TokenRows, tokens: np.ndarray, word_embeddings: Tensor | None) -> Tensor:
        inputs = {"input_ids": rows.ids[tokens], "attention_mask": np.ones_like(tokens)}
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

        with self.embeddings.register_forward_hook(substitute) as hook:
            return self.transformer(**{k: to_device(v, self.device, torch.long) for k, v in inputs.items()}).logits
