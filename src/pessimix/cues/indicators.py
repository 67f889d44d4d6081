"""Cues as a matrix of 0 and 1, from which their link with the label is fitted."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from pessimix.cues.cue import Cue
from pessimix.cues.texts import Texts


def indicator_cues(cues: Iterable[Cue]) -> list[Cue]:
    """What each column of `indicators` stands for. A row holds each of these or does not."""
    return list(dict.fromkeys(each for cue in cues for each in (*cue.sides(), *cue.members())))


def indicators(cues: Iterable[Cue], texts: Texts) -> sparse.csr_array:
    """(rows, indicators)."""
    return as_matrix([cue.rows(texts) for cue in indicator_cues(cues)], len(texts))


def as_matrix(columns: Sequence[np.ndarray], size: int) -> sparse.csr_array:
    """(rows, columns), with a 1 in each row that a column lists. Some of scikit-learn takes only 32-bit indices."""
    rows = np.concatenate([np.empty(0, int), *columns]).astype(np.int32)
    ends = np.cumsum([0, *map(len, columns)], dtype=np.int32)
    return sparse.csc_array((np.ones(len(rows)), rows, ends), (size, len(columns))).tocsr()
