"""Whether a tokenizer can read some texts, or turns them into its unknown token or into fragments."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import regex

from pessimix.errors import PessimixError, warn

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

ROWS_SAMPLED = 2000
CHARACTERS_SAMPLED = 1000  # of each text
TOLERATED_SHARE = 0.05  # of the characters, or of the rows. Emoji in English tweets stay under it
MULTILINGUAL = (
    "Use a multilingual encoder, such as sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 or "
    "FacebookAI/xlm-roberta-base."
)
# Shorter words are tokens of any large vocabulary by chance. The scripts left out have a token for each character.
WORD = regex.compile(r"[\p{L}\p{M}--\p{Han}--\p{Hiragana}--\p{Katakana}--\p{Hangul}--\p{Thai}]{4,}", regex.VERSION1)
COMMONEST_WORDS = 50
FOREIGN_SHARE = 2 / 3  # of those. English encoders split up to 12% of English ones, and from 70% of French or German
SMALLEST_VOCABULARY = 5000  # one with fewer tokens splits the words of its own language too


def check_readable(
    tokenizer: PreTrainedTokenizerBase, segments: Sequence[Sequence[str]], name: str, refuse: bool = False
) -> None:
    """Warn of texts that are largely unknown tokens. With `refuse`, it is an error if most rows are unreadable.

    A row is unreadable when unknown tokens cover most of its characters. Counting tokens would hide that, since one
    unknown token can stand for a whole sentence of a script that has no spaces.
    """
    if tokenizer.unk_token_id is None or not (total := len(segments[0])):
        return
    rows = np.random.default_rng(0).permutation(total)[:ROWS_SAMPLED]
    counts = np.sum([_count(tokenizer, [texts[row][:CHARACTERS_SAMPLED] for row in rows]) for texts in segments], 0)
    tokens, unknown_tokens, characters, unknown_characters = counts.T
    lost, unreadable = unknown_characters.sum() / max(characters.sum(), 1), 2 * unknown_characters > characters
    if max(lost, unreadable.mean()) < TOLERATED_SHARE:
        return
    message = (
        f"{name}: {unknown_tokens.sum() / tokens.sum():.0%} of the tokens are unknown to the model, and they stand for "
        f"{lost:.0%} of the text. It cannot read {unreadable.sum():,} of {len(rows):,} "
        f"{'sampled ' if len(rows) < total else ''}rows. {MULTILINGUAL}"
    )
    if refuse and unreadable.mean() > 0.5:
        raise PessimixError(message)
    warn(message)


def check_language(tokenizer: PreTrainedTokenizerBase, segments: Sequence[Sequence[str]], name: str) -> None:
    """Warn of rows in another language than the encoder's, which has a token for each of its own commonest words."""
    rows = np.random.default_rng(0).permutation(len(segments[0]))[:ROWS_SAMPLED]
    sample = (texts[row][:CHARACTERS_SAMPLED] for texts in segments for row in rows)
    counts = Counter(word for text in sample for word in dict.fromkeys(WORD.findall(text.lower())))
    words = [word for word, count in counts.most_common(COMMONEST_WORDS) if count > 1]
    if tokenizer.unk_token_id is None or len(tokenizer) < SMALLEST_VOCABULARY or len(words) < COMMONEST_WORDS / 2:
        return
    split = [word for word in words if all(len(tokenizer.tokenize(f" {form}")) > 1 for form in (word, word.title()))]
    if len(split) > FOREIGN_SHARE * len(words):
        warn(
            f"{name}: the encoder seems made for another language. It has no token for {len(split)} of the rows' "
            f"{len(words)} commonest words, such as {', '.join(split[:3])}, so it will learn less. {MULTILINGUAL}"
        )


def _count(tokenizer: PreTrainedTokenizerBase, texts: list[str]) -> np.ndarray:
    """(texts, 4): tokens, unknown tokens, and the characters that each of those cover."""
    encoded = tokenizer(texts, add_special_tokens=False, return_offsets_mapping=tokenizer.is_fast, verbose=False)
    counts = []
    for row, ids in enumerate(encoded["input_ids"]):
        unknown = np.equal(ids, tokenizer.unk_token_id)
        spans = encoded["offset_mapping"][row] if tokenizer.is_fast else [(0, 1)] * len(ids)
        widths = np.array([end - start for start, end in spans], int)
        counts.append([len(ids), unknown.sum(), widths.sum(), widths[unknown].sum()])
    return np.array(counts)
