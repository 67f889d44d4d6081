"""Tokenised rows, stored end to end with no padding."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

ROWS_PER_TOKENIZER_CALL = 1024
# WordPiece reads a word of over 100 characters as one unknown token, so cutting a longer one changes nothing.
LONGEST_WORD = 128


@dataclass(frozen=True)
class TokenRows:
    ids: np.ndarray  # (tokens,)
    type_ids: np.ndarray  # (tokens,)
    lengths: np.ndarray  # (rows,)
    states: np.ndarray | None = None  # (tokens, hidden): the frozen layers' output, where it is known

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.lengths) - self.lengths

    @property
    def positions(self) -> np.ndarray:
        """Each token's place in its own row."""
        return np.arange(len(self.ids)) - np.repeat(self.starts, self.lengths)

    def token_index(self, rows: np.ndarray) -> np.ndarray:
        """Where the tokens of these rows lie, row after row."""
        lengths = self.lengths[rows]
        new_starts = np.cumsum(lengths) - lengths
        return np.arange(lengths.sum()) + np.repeat(self.starts[rows] - new_starts, lengths)

    def take(self, rows: np.ndarray) -> TokenRows:
        tokens = self.token_index(rows)
        states = None if self.states is None else self.states[tokens]
        return TokenRows(self.ids[tokens], self.type_ids[tokens], self.lengths[rows], states)

    def states_by_row(self) -> list[np.ndarray]:
        """Views, which copy nothing from a mapped file."""
        return [] if self.states is None else np.split(np.asarray(self.states), self.starts[1:])

    def first_tokens(self) -> TokenRows:
        """The rows cut down to position 0, which is all that is read above a wholly frozen encoder."""
        return TokenRows(self.ids[self.starts], self.type_ids[self.starts], np.ones_like(self.lengths))


def tokenize(
    tokenizer: PreTrainedTokenizerBase, segments: Sequence[Sequence[str]], max_length: int
) -> tuple[TokenRows, np.ndarray]:
    """Tokenise one list of texts for each segment. Returns the rows, and which of them were truncated.

    Whether a "[SEP]" in a text is a special token is the tokenizer's own setting, `split_special_tokens`.
    """

    def encode(rows: Iterable[list[str]], limit: int) -> dict[str, list[list[int]]]:
        texts = map(list, zip(*rows, strict=True))
        return tokenizer(*texts, truncation=True, max_length=limit, return_attention_mask=False)

    count = len(segments[0])
    ids, type_ids = [np.empty(0, np.int32)], [np.empty(0, np.int8)]
    lengths, truncated = np.zeros(count, np.int64), np.zeros(count, bool)
    for start in range(0, count, ROWS_PER_TOKENIZER_CALL):
        rows = range(start, min(start + ROWS_PER_TOKENIZER_CALL, count))
        clipped = {row: [clip(tokenizer, texts[row], max_length) for texts in segments] for row in rows}
        encoded = encode(clipped.values(), max_length)
        lengths[rows] = [len(row) for row in encoded["input_ids"]]
        ids.append(np.concatenate(encoded["input_ids"]).astype(np.int32))
        types = encoded.get("token_type_ids")
        type_ids.append((np.concatenate(types) if types else np.zeros_like(ids[-1])).astype(np.int8))
        truncated[rows] = [clipped[row] != [texts[row] for texts in segments] for row in rows]
        if unsure := [row for row in rows if lengths[row] == max_length and not truncated[row]]:
            longer = encode((clipped[row] for row in unsure), max_length + 1)
            truncated[unsure] = [len(row) > max_length for row in longer["input_ids"]]
    return TokenRows(np.concatenate(ids), np.concatenate(type_ids), lengths), truncated


def clip(tokenizer: PreTrainedTokenizerBase, text: str, max_length: int) -> str:
    """Drop the end of a text that is far past the limit, having tokenised little more than its start.

    A fast tokenizer keeps all that it truncates, and for a pair every combination of the two texts' pieces.
    """
    if len(text) <= 4 * max_length or not tokenizer.is_fast or tokenizer.truncation_side == "left":
        return text
    start, size = "", 12 * max_length  # in characters, which is enough for twice the limit in most prose
    while len(start) < len(text):
        start = text[:size] + re.split(r"\s", text[size : size + LONGEST_WORD])[0]
        encoded = tokenizer(start, return_offsets_mapping=True, verbose=False)
        ends = [end for _, end in encoded["offset_mapping"] if end]
        if len(ends) > 2 * max_length:
            return text[: ends[2 * max_length]]
        size *= 2
    return text


def batches_by_length(lengths: np.ndarray, token_budget: int) -> Iterator[np.ndarray]:
    """Row numbers, longest rows first, in batches that stay within the budget even if they are padded."""
    order = np.argsort(-lengths, kind="stable")
    start = 0
    while start < len(order):
        size = max(1, token_budget // int(lengths[order[start]]))
        yield order[start : start + size]
        start += size


def groups_by_length(lengths: np.ndarray, shortest_share: float) -> Iterator[np.ndarray]:
    """Row numbers in groups whose shortest row has at least this share of the longest one's length."""
    order = np.argsort(-lengths, kind="stable")
    while len(order):
        size = int((lengths[order] >= shortest_share * lengths[order[0]]).sum())
        yield order[:size]
        order = order[size:]
