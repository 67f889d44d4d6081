"""What texts mean, as a sentence encoder has it: the mean of its last states."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch

from pessimix.errors import inform
from pessimix.model.devices import default_device
from pessimix.model.lengths import stated_limit
from pessimix.model.pretrained import load_tokenizer, load_transformer
from pessimix.model.readability import check_language, check_readable
from pessimix.model.tokens import TokenRows, batches_by_length, tokenize

MAX_LENGTH, TOKENS_IN_A_BATCH = 128, 2048
MOST_KEPT = 200_000  # embeddings
TEXTS_BETWEEN_NOTES = 5_000


def embed(encoder: str, texts: Sequence[str], static: bool = False) -> np.ndarray:
    """(texts, hidden), each of length 1. `static` averages the word embeddings, and runs none of the layers."""
    return _embedder(str(encoder)).embed(texts, static)


def check_encoder(encoder: str, texts: Sequence[str], name: str) -> None:
    """Warn if it was made for another language or script than these texts have."""
    for check in (check_readable, check_language):
        check(_embedder(str(encoder)).tokenizer, [texts], name)


class _Embedder:
    """A run asks about the same rows in many groupings, so each text's embedding is kept."""

    def __init__(self, name: str) -> None:
        self.transformer = load_transformer(name).eval().to(default_device())
        self.tokenizer = load_tokenizer(name, max_length=1)
        self.max_length = min(MAX_LENGTH, stated_limit(self.transformer.config, self.tokenizer) or MAX_LENGTH)
        self.kept: dict[str, np.ndarray] = {}

    @torch.inference_mode()
    def embed(self, texts: Sequence[str], static: bool) -> np.ndarray:
        if len(self.kept) > MOST_KEPT:
            self.kept.clear()
        kept = {} if static else self.kept
        new = [text for text in dict.fromkeys(texts) if text not in kept]
        for start in range(0, len(new), TEXTS_BETWEEN_NOTES):
            if start and not static:
                inform(f"Embedded {start:,} of {len(new):,} texts.")
            some = new[start : start + TEXTS_BETWEEN_NOTES]
            rows = tokenize(self.tokenizer, [some], self.max_length)[0]
            for batch in batches_by_length(rows.lengths, TOKENS_IN_A_BATCH):
                kept.update(zip((some[row] for row in batch), self._means(rows.take(batch), static), strict=True))
        return np.array([kept[text] for text in texts], np.float32)

    def _means(self, rows: TokenRows, static: bool) -> np.ndarray:
        is_token = np.arange(rows.lengths.max()) < rows.lengths[:, None]
        padded = np.full(is_token.shape, self.tokenizer.pad_token_id or 0)
        padded[is_token] = rows.ids
        ids, mask = (torch.as_tensor(each, device=self.transformer.device).long() for each in (padded, is_token))
        if static:
            states = self.transformer.get_input_embeddings()(ids)
        else:
            states = self.transformer(input_ids=ids, attention_mask=mask)[0]
        return torch.nn.functional.normalize((states * mask[..., None]).sum(1)).cpu().numpy()


_embedder = lru_cache(maxsize=2)(_Embedder)
