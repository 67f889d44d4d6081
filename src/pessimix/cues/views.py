"""Rows as numbers: what they mean, how they are written, and which words they hold."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
import regex

from pessimix.cues.texts import Texts
from pessimix.cues.words import UNSPACED

LEAST_ROWS = 5  # of a token that a view names, so that it gives no row away
MOST_SHAPES, ROWS_COUNTED = 300, 5_000
STYLE_CHARACTERS = 2_000  # a text's style shows in its start
LONGEST_PLAIN_WORD = 4  # letters. Short words are mostly grammar, and longer ones the subject
_TOKEN = regex.compile(rf"[^\W{UNSPACED}]+|\n|[ ](?=[ .,;:!?])|[^\s]")
_SPACES = {"\n": "<line break>", " ": "<loose space>"}


@dataclass(frozen=True)
class View:
    """Any of three blocks, side by side. A row's part of each has length 1."""

    encoder: str | None = None
    static: bool = False  # the encoder's word embeddings alone, which is far quicker than its layers
    shapes: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    segment: int | None = None  # the one text of a pair that it reads

    @classmethod
    def of_style(cls, texts: Texts, segment: int | None = None) -> Self:
        segment = segment if len(texts.segments) == 2 else 0
        some = cls(segment=segment).read(texts)[:: 1 + len(texts) // ROWS_COUNTED]
        counts = Counter(shape for text in some for shape in dict.fromkeys(shapes_of(text)))
        return cls(shapes=_commonest(counts, MOST_SHAPES), segment=segment)

    @classmethod
    def of_words(cls, texts: Texts, segment: int | None = None, most: int = 2000) -> Self:
        segment = segment if len(texts.segments) == 2 else 0
        indexes = texts.indexes if segment is None else [texts.indexes[segment]]
        counts = sum((Counter(index.word_counts) for index in indexes), Counter[str]())
        return cls(words=_commonest(counts, most), segment=segment)

    def read(self, texts: Texts) -> Sequence[str]:
        return list(map(" ".join, texts.rows)) if self.segment is None else texts.segments[self.segment]

    def check(self, texts: Texts, name: str) -> None:
        """Warn if its encoder cannot read these rows well."""
        from pessimix.model.meaning import check_encoder

        check_encoder(str(self.encoder), self.read(texts), name)

    def matrix(self, texts: Texts) -> Any:
        """(rows, features): an array if the view has an encoder, and otherwise a sparse one."""
        from scipy import sparse

        blocks = [self._shape_counts(texts).sqrt(), self._word_marks(texts)]
        counted = sparse.hstack(list(map(_of_length_one, blocks)), format="csr", dtype=np.float32)
        if not self.encoder:
            return counted
        from pessimix.model.meaning import embed  # which needs PyTorch

        return np.hstack([embed(self.encoder, self.read(texts), self.static), counted.toarray()])

    def _shape_counts(self, texts: Texts) -> Any:
        from pessimix.cues.indicators import as_matrix

        places = {shape: number for number, shape in enumerate(self.shapes)}
        read = self.read(texts) if places else [""] * len(texts)
        found = [np.array([places[shape] for shape in shapes_of(text) if shape in places], int) for text in read]
        counts = as_matrix(found, len(places)).T.tocsr()
        counts.sum_duplicates()
        return counts

    def _word_marks(self, texts: Texts) -> Any:
        from pessimix.cues.indicators import as_matrix

        segments = range(len(texts.segments)) if self.segment is None else [self.segment]
        found = [np.concatenate([texts.indexes[segment].rows(word) for segment in segments]) for word in self.words]
        return as_matrix(list(map(np.unique, found)), len(texts))


def shapes_of(text: str) -> list[str]:
    """Its short words, signs and odd spaces as they are, and the rest as their shapes."""
    return list(map(_shape, _TOKEN.findall(text, 0, STYLE_CHARACTERS)))


@lru_cache(maxsize=2**16)
def _shape(token: str) -> str:
    if token[0].isdigit():
        return "<number>"
    if len(token) > 1 and token.isupper():
        return "<CAPITALS>"
    if len(token) > LONGEST_PLAIN_WORD:
        return "<Word>" if token[0].isupper() else "<word>"
    return _SPACES.get(token, token)


def _commonest(counts: Counter[str], most: int) -> tuple[str, ...]:
    return tuple(token for token, rows in counts.most_common(most) if rows >= LEAST_ROWS and token == token.strip())


def _of_length_one(block: Any) -> Any:
    block.data /= np.repeat(np.sqrt(block.power(2).sum(axis=1)), np.diff(block.indptr))
    return block
