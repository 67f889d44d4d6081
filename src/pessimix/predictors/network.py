"""A network with its tokenizer: the one kind of predictor that has gradients."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from torch import Tensor
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from pessimix.cues.texts import Texts
from pessimix.errors import PessimixError, argument
from pessimix.files import fingerprint
from pessimix.model.devices import precision_of
from pessimix.model.lengths import longest_input
from pessimix.model.network import Network
from pessimix.model.rules import log_scores
from pessimix.model.tokens import TokenRows, tokenize
from pessimix.predictors.base import Advance, Predictor, Scores
from pessimix.predictors.mixture import scores_of


@dataclass
class NetworkPredictor(Predictor):
    network: Network
    tokenizer: PreTrainedTokenizerBase
    labels: list[str]
    max_length: int
    rule: str = "mixture"
    # The Hugging Face classifier that `network` runs, if it is one. They share every weight.
    stock: PreTrainedModel | None = field(default=None, repr=False)

    def with_max_length(self, max_length: int) -> Self:
        """The same network, reading this many tokens of each row."""
        least = self.tokenizer.num_special_tokens_to_add(pair=True) + 2  # a token of each text of a pair
        most = longest_input(self.network.encoder.transformer, self.tokenizer)
        if max_length < least or (most and max_length > most):
            bound = f"needs at least {least}" if max_length < least else f"reads at most {most}"
            raise PessimixError(f"{argument('max_length')} is {max_length}, but the model {bound} tokens.")
        return replace(self, max_length=max_length)

    def score(self, texts: Texts, advance: Advance = int) -> Scores:
        rows, truncated = tokenize(self.tokenizer, texts.segments, self.max_length)
        return scores_of(self.network.predict(rows, advance), truncated)

    def probabilities_of_tokens(self, rows: TokenRows) -> np.ndarray:
        return log_scores(self.network.predict(rows), self.rule).double().softmax(-1).numpy()

    def probabilities_at(self, rows: TokenRows, word_embeddings: Tensor) -> Tensor:
        """The same, as a differentiable function of the tokens' embeddings."""
        return log_scores(self.network(rows, word_embeddings), self.rule).exp()

    @property
    def differentiable(self) -> Self:
        return self

    @property
    def mask_id(self) -> int:
        return self._first_token_of("mask", "unk", "pad", "eos")

    @property
    def baseline_id(self) -> int:
        return self._first_token_of("pad", "mask", "unk", "eos")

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

    def _first_token_of(self, *roles: str) -> int:
        ids = (getattr(self.tokenizer, f"{role}_token_id") for role in roles)
        return next((token for token in ids if token is not None), 0)
