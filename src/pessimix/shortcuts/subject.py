"""The model under audit: a Pessimix model under one rule, or any Hugging Face sequence classifier."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedTokenizerBase

from pessimix.config.settings import require_rule
from pessimix.files import fingerprint
from pessimix.model import manifest
from pessimix.model.classifier import Classifier
from pessimix.model.discount import Discount
from pessimix.model.network import Advance, Network
from pessimix.model.predictions import Predictions
from pessimix.model.rules import log_scores
from pessimix.model.tokens import TokenRows, tokenize
from pessimix.shortcuts.foreign import load_foreign


@dataclass(frozen=True)
class Subject:
    network: Network
    tokenizer: PreTrainedTokenizerBase
    labels: list[str]
    max_length: int
    rule: str
    discount: Discount | None = None

    def predict(self, segments: Sequence[Sequence[str]], advance: Advance = int) -> Predictions:
        """One pass over one list of texts for each segment."""
        return self.network.predict(tokenize(self.tokenizer, segments, self.max_length)[0], advance)

    def probabilities(self, rows: TokenRows) -> np.ndarray:
        """(rows, labels) under the rule."""
        return log_scores(self.network.predict(rows), self.rule).double().softmax(-1).numpy()

    def probabilities_at(self, rows: TokenRows, word_embeddings: Tensor) -> Tensor:
        """The same, as a differentiable function of the tokens' embeddings."""
        return log_scores(self.network(rows, word_embeddings), self.rule).exp()

    @property
    def mask_id(self) -> int:
        return self._first_token_of("mask", "unk", "pad", "eos")

    @property
    def baseline_id(self) -> int:
        return self._first_token_of("pad", "mask", "unk", "eos")

    @cached_property
    def identity(self) -> str:
        """Changes with anything, but for the rule, that could change a prediction."""
        weights = hashlib.sha256()
        for tensor in self.network.state_dict().values():
            weights.update(tensor.cpu().contiguous().numpy())
        backend = getattr(self.tokenizer, "backend_tokenizer", None)
        steps = [str(getattr(backend, step, "")) for step in ("normalizer", "pre_tokenizer", "post_processor")]
        config = self.network.encoder.transformer.config.to_json_string()
        return fingerprint([weights.hexdigest(), config, self.tokenizer.get_vocab(), steps, self.max_length])

    def _first_token_of(self, *roles: str) -> int:
        ids = (getattr(self.tokenizer, f"{role}_token_id") for role in roles)
        return next((token for token in ids if token is not None), 0)


def open_subject(name_or_folder: str | Path, rule: str | None = None) -> Subject:
    if rule is not None:
        require_rule(rule)
    if (Path(name_or_folder) / manifest.FILE_NAME).is_file():
        model = Classifier.from_pretrained(name_or_folder)
        rule = rule or model.manifest.rule
        length = model.manifest.max_length
        subject = Subject(model.network, model.tokenizer, model.labels, length, rule, model.discount)
    else:
        subject = Subject(*load_foreign(name_or_folder), rule or "mixture")
    require_rule(subject.rule, has_discount=subject.discount is not None)
    # The rounding of bfloat16 would swamp the completeness error.
    subject.network.encoder.bfloat16_on_cuda = False
    subject.network.to(torch.float32).requires_grad_(False).eval()
    return subject
