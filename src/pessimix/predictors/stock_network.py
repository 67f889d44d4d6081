"""A Hugging Face sequence classifier as a network, which is faster than its own calls and has gradients."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.checkpoint import set_checkpoint_early_stop
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from pessimix.errors import PessimixError
from pessimix.model import packed
from pessimix.model.devices import autocast
from pessimix.model.encoder import Encoder
from pessimix.model.layout import to_device
from pessimix.model.network import Network
from pessimix.model.predictions import Predictions
from pessimix.model.recomputing import recomputed
from pessimix.model.tokens import TokenRows
from pessimix.predictors.network import input_embeddings
from pessimix.predictors.own_call import logits_of

# These are not moved by what is masked at the end of a row.
PADDED_ON_THE_RIGHT = ("albert", "deberta-v2", "distilbert", "electra", "mpnet")


def stock_network(model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> Network:
    """It shares the model's modules."""
    config = model.config
    is_classifier = type(model).__name__.endswith("ForSequenceClassification")
    if is_classifier and config.model_type in packed.MODEL_TYPES and not config.is_decoder and packed.is_plain(model):
        head = StockHead(model.base_model.pooler, getattr(model, "dropout", None), model.classifier)
        return Network(Encoder(model.base_model), head)
    return Network(cast(Encoder, WholeModel(model, "token_type_ids" in tokenizer.model_input_names)), StockHead())


class StockHead(nn.Module):
    """The stock head over position 0. Its first part expects a sequence, so it gets a sequence of one."""

    def __init__(self, *parts: nn.Module | None) -> None:
        super().__init__()
        self.parts = nn.Sequential(*(part for part in parts if part is not None))

    def forward(self, features: Tensor) -> Predictions:
        return Predictions.from_logits(self.logits(features))

    def logits(self, features: Tensor) -> Tensor:
        return self.parts(features[:, None]).flatten(1)


class WholeModel(nn.Module):
    """Stands in for `Encoder`, and gives the stock model's logits. Rows of one length run together, unpadded."""

    def __init__(self, model: PreTrainedModel, has_type_ids: bool) -> None:
        super().__init__()
        self.transformer, self.has_type_ids = model, has_type_ids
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
        # Stopping early raises an exception, which `logits_of` would take for the model's.
        with autocast(self), set_checkpoint_early_stop(False):
            if size is None or len(rows) <= size:
                return run(rows).float()
            parts = np.split(np.arange(len(rows)), range(size, len(rows), size))
            return torch.cat([recomputed(self.device, run, rows.take(part)) for part in parts]).float()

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
        if self.has_type_ids:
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
        with self.embeddings.register_forward_hook(substitute) as hook, self._lending_pad_id():
            return logits_of(self.transformer, tensors)

    @contextmanager
    def _lending_pad_id(self) -> Iterator[None]:
        """Decoders refuse a batch without one, though none is padded. It is only lent: the model may be saved."""
        config = self.transformer.config.get_text_config()
        if lacks_pad_id := getattr(config, "pad_token_id", None) is None:
            config.pad_token_id = -1
        try:
            yield
        finally:
            if lacks_pad_id:
                config.pad_token_id = None
