"""A Hugging Face classifier called as its owner calls it, with none of Pessimix's own paths."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from scipy.special import log_softmax
from torch import Tensor
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from pessimix.cues.texts import Row, Texts
from pessimix.errors import PessimixError
from pessimix.model.lengths import require_readable_length
from pessimix.model.memory import is_out_of_memory
from pessimix.model.pretrained import summarize
from pessimix.model.read_part import read_part
from pessimix.model.tokens import clip, tokenize
from pessimix.predictors.base import Advance, Answers, Predictor
from pessimix.predictors.label_scores import of_logits


@dataclass
class OwnCall(Predictor):
    """It takes one row at a time, since padding moves some models, and a batch moves a quantised one."""

    model: PreTrainedModel
    tokenizer: PreTrainedTokenizerBase
    labels: list[str]
    max_length: int
    # Its pipeline, if it has one, from a row and a length to logits.
    pipeline: Callable[[Row, int], list[float]] | None = None
    scores_each_label: bool = False

    def answer(self, texts: Texts, advance: Advance = int) -> Answers:
        call, logits = self.pipeline or self._logits, np.empty((len(texts), len(self.labels)))
        with evaluating(self.model):
            for number, row in enumerate(texts.rows):
                logits[number] = call(
                    tuple(clip(self.tokenizer, text, self.max_length) for text in row), self.max_length
                )
                advance(1)
        if not np.isfinite(logits).all():
            raise PessimixError("The model's scores are NaN or infinite. Its weights are damaged, or they overflow.")
        truncated = tokenize(self.tokenizer, texts.segments, self.max_length)[1]
        if self.scores_each_label:
            return of_logits(logits, truncated)
        return Answers.of_scores(log_softmax(logits, axis=1), truncated)

    def read(self, texts: Texts) -> Texts:
        return read_part(self.tokenizer, texts, self.max_length)

    def with_max_length(self, max_length: int) -> Self:
        require_readable_length(self.model, self.tokenizer, max_length)
        return replace(self, max_length=max_length)

    def _logits(self, row: Row, max_length: int) -> list[float]:
        # In lists, as the tokenizer takes a lone empty second text for none.
        inputs = self.tokenizer(*([text] for text in row), truncation=True, max_length=max_length, return_tensors="pt")
        return logits_of(self.model, inputs.to(self.model.device))[0].tolist()


def logits_of(model: PreTrainedModel, inputs: Mapping[str, Tensor]) -> Tensor:
    """(rows, labels). As under transformers' Trainer, an input that the model does not take is left out."""
    parameters = inspect.signature(model.forward).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    with naming_failures(model):
        output = model(**{name: values for name, values in inputs.items() if takes_any or name in parameters})
        logits = output if isinstance(output, Tensor) else output["logits" if isinstance(output, Mapping) else 0]
    if logits.shape != (len(inputs["input_ids"]), model.config.num_labels):
        raise PessimixError(
            f"Expected a sequence classifier, with one score for each row and label, but this "
            f"{type(model).__name__} gives scores of shape {tuple(logits.shape)}."
        )
    return logits


@contextmanager
def naming_failures(model: Any) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if is_out_of_memory(error):
            raise
        raise PessimixError(
            f"This {type(model).__name__} failed on its tokenizer's output ({summarize(error)}). "
            "Check that it classifies these texts outside Pessimix."
        ) from error


@contextmanager
def evaluating(model: PreTrainedModel) -> Iterator[None]:
    """With no dropout. The model is its owner's, and is left as it was."""
    modes = {module: module.training for module in model.modules()}
    model.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        for module, mode in modes.items():
            module.training = mode
