"""Which of a row's tokens spell which word, so that words are scored and masked whole."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pessimix.cues.words import word_spans
from pessimix.model.tokens import TokenRows, clip

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

Span = tuple[int, int]


class Word(NamedTuple):
    segment: int
    start: int
    end: int


@dataclass(frozen=True)
class Aligned:
    ids: np.ndarray  # (tokens,)
    type_ids: np.ndarray  # (tokens,)
    word_of_token: np.ndarray  # (tokens,); -1 for the special tokens
    words: list[Word]  # those that the model sees, after truncation

    def masked(self, hidden: Collection[int], filler: int) -> Aligned:
        ids = np.where(np.isin(self.word_of_token, list(hidden)), filler, self.ids)
        return Aligned(ids, self.type_ids, self.word_of_token, self.words)

    def blank(self, filler: int) -> Aligned:
        return self.masked(range(len(self.words)), filler)


def pack(rows: Sequence[Aligned]) -> TokenRows:
    ids, type_ids = np.concatenate([r.ids for r in rows]), np.concatenate([r.type_ids for r in rows])
    return TokenRows(ids, type_ids, np.array([len(row.ids) for row in rows]))


def align(tokenizer: PreTrainedTokenizerBase, texts: Sequence[str], max_length: int) -> Aligned:
    """Words that share a token become one, which in Japanese gives the tokenizer's own units."""
    encoded = tokenizer(
        *([clip(tokenizer, text, max_length)] for text in texts),
        truncation=True,
        max_length=max_length,
        return_special_tokens_mask=True,
    )
    ids = np.array(encoded["input_ids"][0], int)
    word_of_token = np.full(len(ids), -1)
    found: list[Word] = []
    for segment, text in enumerate(texts):
        spans = word_spans(text)
        if not spans:
            continue
        if tokenizer.is_fast:
            tokens = [place for place, owner in enumerate(encoded.sequence_ids(0)) if owner == segment]
            offsets = [encoded.encodings[0].offsets[place] for place in tokens]
        else:
            before = sum(bool(tokenizer.tokenize(other)) for other in texts[:segment])
            tokens = [*_content_runs(encoded["special_tokens_mask"][0]), []][before]
            offsets = list(_offsets_by_prefix(tokenizer, text, spans, len(tokens)))
        starts, ends = np.array(spans).T
        for place, (start, end) in zip(tokens, offsets, strict=False):
            # A token that is only white space goes with the next word.
            first = min(int(ends.searchsorted(start, "right")), len(spans) - 1)
            word = Word(segment, spans[first][0], spans[max(first, int(starts.searchsorted(end)) - 1)][1])
            if found and found[-1].segment == segment and word.start < found[-1].end:
                found[-1] = found[-1]._replace(end=max(word.end, found[-1].end))
            else:
                found.append(word)
            word_of_token[place] = len(found) - 1
    type_ids = np.array(encoded["token_type_ids"][0]) if "token_type_ids" in encoded else np.zeros_like(ids)
    return Aligned(ids, type_ids, word_of_token, found)


def _content_runs(is_special: list[int]) -> list[list[int]]:
    runs = groupby(range(len(is_special)), is_special.__getitem__)
    return [list(places) for special, places in runs if not special]


def _offsets_by_prefix(tokenizer: PreTrainedTokenizerBase, text: str, spans: list[Span], count: int) -> Iterator[Span]:
    """For a tokenizer that keeps no offsets: a word ends where cutting the text changes no earlier token."""
    whole = tokenizer.tokenize(text)
    done = start = 0
    for _, end in spans:
        prefix = tokenizer.tokenize(text[:end])
        if prefix == whole[: len(prefix)]:
            yield from [(start, end)] * (len(prefix) - done)
            done, start = max(done, len(prefix)), end
        if done >= count:
            return
    yield from [(start, len(text))] * (len(whole) - done)
