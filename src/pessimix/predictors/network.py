"""A network with its tokenizer: the one kind of predictor that has gradients."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from torch import Tensor
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from pessimix.config.settings import DEFAULT_RULE
from pessimix.cues.texts import Texts
from pessimix.errors import PessimixError
from pessimix.files import fingerprint
from pessimix.model.devices import precision_of
from pessimix.model.lengths import require_readable_length
from pessimix.model.network import Network
from pessimix.model.predictions import Predictions
from pessimix.model.read_part import read_part
from pessimix.model.rules import log_scores
from pessimix.model.tokens import TokenRows, tokenize
from pessimix.predictors.base import Advance, Answers, Predictor
from pessimix.predictors.mixture import answers_by_rule, require_numbers

PLAIN_FILLER = "_"  # masks a word where the tokenizer has no special token that can


@dataclass
class NetworkPredictor(Predictor):
    network: Network
    tokenizer: PreTrainedTokenizerBase
    labels: list[str]
    max_length: int
    rule: str = DEFAULT_RULE
    # The Hugging Face classifier that `network` runs, if it is one. They share every weight.
    stock: PreTrainedModel | None = field(default=None, repr=False)

    def with_max_length(self, max_length: int) -> Self:
        """The same network, reading this many tokens of each row."""
        require_readable_length(self.network.encoder.transformer, self.tokenizer, max_length)
        return replace(self, max_length=max_length)

    def answer(self, texts: Texts, advance: Advance = int) -> Answers:
        return self.answer_by_rule(texts, advance)[self.rule]

    def answer_by_rule(self, texts: Texts, advance: Advance = int) -> dict[str, Answers]:
        (experts, router), truncated = self.run(texts.segments, advance)
        return answers_by_rule(experts.numpy(), router.numpy(), truncated, self.rule)

    def run(self, segments: Sequence[Sequence[str]], advance: Advance = int) -> tuple[Predictions, np.ndarray]:
        """Every expert's opinion of one list of texts for each segment, and which rows were truncated."""
        rows, truncated = tokenize(self.tokenizer, segments, self.max_length)
        return self._predict(rows, advance), truncated

    def read(self, texts: Texts) -> Texts:
        return read_part(self.tokenizer, texts, self.max_length)

    def probabilities_of_tokens(self, rows: TokenRows) -> np.ndarray:
        return log_scores(self._predict(rows), self.rule).double().softmax(-1).numpy()

    def probabilities_at(self, rows: TokenRows, word_embeddings: Tensor) -> Tensor:
        """The same, as a differentiable function of the tokens' embeddings."""
        return log_scores(self.network(rows, word_embeddings), self.rule).exp()

    @property
    def differentiable(self) -> Self:
        return self

    @property
    def mask_id(self) -> int:
        """Never the pad id: a decoder answers at its last other token, so masking would cut the row short."""
        pad_id = getattr(self.network.encoder.transformer.config.get_text_config(), "pad_token_id", None)
        usable = [token for token in self._tokens_for("mask", "unk") if token != pad_id]
        return usable[0] if usable else self.tokenizer.encode(PLAIN_FILLER, add_special_tokens=False)[-1]

    @property
    def baseline_id(self) -> int:
        """Only its embedding is used, so the model does not take it for padding."""
        return next(iter(self._tokens_for("pad", "mask", "unk", "eos")), 0)

    @property
    def identity(self) -> str:
        return fingerprint([self._model_hash, self.max_length, precision_of(self.network)])

    @cached_property
    def _model_hash(self) -> str:
        weights = hashlib.sha256()
        for tensor in self.network.state_dict().values():
            weights.update(tensor.cpu().contiguous().numpy())
        backend = getattr(self.tokenizer, "backend_tokenizer", None)
        steps = [str(getattr(backend, step, "")) for step in ("normalizer", "pre_tokenizer", "post_processor")]
        config = self.network.encoder.transformer.config.to_json_string()
        return fingerprint([weights.hexdigest(), config, self.tokenizer.get_vocab(), steps])

    @property
    def _embedded_tokens(self) -> int:
        """Fewer than the tokenizer has, if tokens were added to it and the embeddings were not resized."""
        return len(input_embeddings(self.network.encoder.transformer).weight)

    def _tokens_for(self, *roles: str) -> list[int]:
        ids = (getattr(self.tokenizer, f"{role}_token_id") for role in roles)
        return [token for token in ids if token is not None and token < self._embedded_tokens]

    def _predict(self, rows: TokenRows, advance: Advance = int) -> Predictions:
        if not rows.lengths.all():
            raise PessimixError("This model's tokenizer makes no token of an empty text. Leave such rows out.")
        if (highest := int(rows.ids.max(initial=0))) >= self._embedded_tokens:
            raise PessimixError(
                f'The model has no embedding for its tokenizer\'s "{self.tokenizer.convert_ids_to_tokens(highest)}": '
                f"that is token {highest:,}, and it has {self._embedded_tokens:,}. Use the tokenizer that it was "
                "trained with."
            )
        predictions = self.network.predict(rows, advance)
        require_numbers(*(part.numpy() for part in predictions))
        return predictions


def input_embeddings(model: PreTrainedModel) -> Any:
    return (model.get_encoder() if model.config.is_encoder_decoder else model).get_input_embeddings()
