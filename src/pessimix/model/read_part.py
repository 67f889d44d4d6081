"""The part of each row that a model reads. A cue that stands beyond it cannot move the model."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from pessimix.cues.texts import Row, Texts
from pessimix.model.tokens import clip, tokenize

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase


def read_part(tokenizer: PreTrainedTokenizerBase, texts: Texts, max_length: int) -> Texts:
    """The rows, cut where the tokenizer truncates them. If it cuts none, they are the same object, with its index."""
    truncated = np.flatnonzero(tokenize(tokenizer, texts.segments, max_length)[1])
    cut, rows = _by_offsets if tokenizer.is_fast else _by_search, list(texts.rows)
    for number in truncated:
        rows[number] = tuple(cut(tokenizer, rows[number], max_length))
    return texts.with_rows(rows) if len(truncated) else texts


def _by_offsets(tokenizer: PreTrainedTokenizerBase, row: Row, max_length: int) -> Iterator[str]:
    clipped = ([clip(tokenizer, text, max_length)] for text in row)
    encoded = tokenizer(*clipped, truncation=True, max_length=max_length).encodings[0]
    for segment, text in enumerate(row):
        kept = [span for span, owner in zip(encoded.offsets, encoded.sequence_ids, strict=True) if owner == segment]
        if not kept:
            yield ""
        else:
            yield text[kept[0][0] :] if tokenizer.truncation_side == "left" else text[: kept[-1][1]]


def _by_search(tokenizer: PreTrainedTokenizerBase, row: Row, max_length: int) -> Iterator[str]:
    """For a tokenizer that keeps no offsets: the shortest end of each text that has the tokens which are kept."""

    def ids(text: str) -> list[int]:
        return tokenizer.encode(text, add_special_tokens=False, verbose=False)

    def shortest(text: str, kept: list[int]) -> str:
        is_left = tokenizer.truncation_side == "left"

        def end(size: int) -> str:
            return text[len(text) - size :] if is_left else text[:size]

        def is_enough(size: int) -> bool:
            found = ids(end(size))
            return (found[max(0, len(found) - len(kept)) :] if is_left else found[: len(kept)]) == kept

        return end(bisect_left(range(len(text)), True, key=is_enough))

    whole = list(map(ids, row))
    excess = sum(map(len, whole)) + tokenizer.num_special_tokens_to_add(pair=len(row) == 2) - max_length
    return map(shortest, row, tokenizer.truncate_sequences(*whole, num_tokens_to_remove=excess))
