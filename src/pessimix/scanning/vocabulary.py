"""Which rows hold which words, and the words by which some rows are known."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from pessimix.cues.indicators import as_matrix
from pessimix.cues.views import View
from pessimix.scanning.sample import Sample

WORDS_SHOWN, LEAST_Z = 8, 2.0


def marks_of(sample: Sample, phrases: Sequence[str], segment: int) -> csr_array:
    """(rows, phrases), of 0 and 1."""
    return as_matrix(list(map(sample.texts.indexes[segment].rows, phrases)), len(sample.texts))


def common_words(sample: Sample) -> tuple[Sequence[str], csr_array]:
    """The commonest words in either text, and the rows that hold each."""

    def count() -> tuple[Sequence[str], csr_array]:
        view = View.of_words(sample.texts)
        return view.words, view.matrix(sample.texts).sign()

    return sample.texts.remembered("common words", count)


def words_of_each_side(sample: Sample, held: np.ndarray) -> tuple[list[str], list[str]]:
    """Those that mark the rows that hold something, and the rest. Rows of one label are compared, where they can be."""
    words, marks = common_words(sample)
    contrast = sample.within_labels(held.astype(float), np.arange(len(held)))
    contrast += 0.1 * (held - held.mean())
    # Longer rows hold more of every word, so each side is held against its own number of words.
    lengths = marks.sum(1)
    totals = marks.sum(0)
    excess = marks.T @ contrast - totals * (lengths @ contrast) / max(lengths.sum(), 1)
    z = excess / np.sqrt(totals * np.mean(contrast**2) + 1e-9)
    ends = np.argsort(-z)[:WORDS_SHOWN], np.argsort(z)[:WORDS_SHOWN]
    own, other = (
        [words[place] for place in end if sign * z[place] > LEAST_Z] for sign, end in zip((1, -1), ends, strict=True)
    )
    return own, other


def as_written(sample: Sample) -> tuple[View, csr_array]:
    """The rows by their shapes and their words, which a cue can read with no encoder."""

    def count() -> tuple[View, csr_array]:
        view = View(shapes=View.of_style(sample.texts).shapes, words=tuple(common_words(sample)[0]))
        return view, view.matrix(sample.texts)

    return sample.texts.remembered("as written", count)
