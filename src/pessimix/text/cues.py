"""The words and features that a shallow model reads, as one column each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy import sparse

from pessimix.text.features import Feature, define_features, measures
from pessimix.text.words import words

Segments = Sequence[Sequence[str]]  # one list of texts for each segment


@dataclass(frozen=True)
class Cues:
    words: list[list[str]]  # for each segment
    features: list[Feature]

    def __len__(self) -> int:
        return sum(map(len, self.words)) + len(self.features)

    def keep(self, wanted: np.ndarray) -> "Cues":
        """Those whose column is marked."""
        *by_segment, of_features = np.split(wanted, np.cumsum([len(part) for part in self.words]))
        kept = [list(compress(part, marks)) for part, marks in zip(self.words, by_segment, strict=True)]
        return Cues(kept, list(compress(self.features, of_features)))

    def held_by(self, segments: Segments) -> sparse.csr_array:
        """(rows, cues) of 0 and 1: each segment's words in turn, then the features."""
        blocks = [_indicators(wanted, texts) for wanted, texts in zip(self.words, segments, strict=True)]
        measured = measures(segments)
        blocks += [sparse.coo_array(feature.holds(measured)[:, None]) for feature in self.features]
        return sparse.hstack(blocks, format="csr", dtype=np.float64)


def common_cues(segments: Segments, min_rows: int, max_words: int) -> Cues:
    """Each segment's commonest words, and the audit's features."""
    counts = [Counter(word for text in texts for word in sorted(set(words(text)))) for texts in segments]
    common = [sorted(word for word, rows in count.most_common(max_words) if rows >= min_rows) for count in counts]
    return Cues(common, define_features(measures(segments)))


def _indicators(wanted: list[str], texts: Sequence[str]) -> sparse.coo_array:
    column = {word: number for number, word in enumerate(wanted)}
    cells = [(row, column[word]) for row, text in enumerate(texts) for word in column.keys() & words(text)]
    return sparse.coo_array(
        (np.ones(len(cells)), np.array(cells, np.int32).reshape(-1, 2).T), (len(texts), len(wanted))
    )
