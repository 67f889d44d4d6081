"""The words and features that a shallow model reads, as one column each."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
from scipy import sparse

from pessimix.cues.kinds import Cue, Feature, Trigger, varying_features
from pessimix.cues.texts import Texts
from pessimix.cues.words import words


@dataclass(frozen=True)
class Lexicon:
    words: list[list[str]]  # for each segment
    features: list[Feature]
    others: list[Cue] = field(default_factory=list)  # cues that a user named

    def __len__(self) -> int:
        return sum(map(len, self.words)) + len(self.features) + len(self.others)

    def keep(self, wanted: np.ndarray) -> "Lexicon":
        """Those whose column is marked."""
        *by_segment, of_features = np.split(wanted, np.cumsum([len(part) for part in self.words]))
        kept = [list(compress(part, marks)) for part, marks in zip(self.words, by_segment, strict=True)]
        of_others = of_features[len(self.features) :]
        return Lexicon(kept, list(compress(self.features, of_features)), list(compress(self.others, of_others)))

    def without(self, cues: Iterable[Cue]) -> "Lexicon":
        """Less these cues' words, and every band of what they measure."""
        cues = list(cues)
        removed = [{word for cue in cues for part in cue.phrases(n) for word in words(part)} for n in (0, 1)]
        measures = {cue.measure for cue in cues if isinstance(cue, Feature)}
        kept = [[word for word in part if word not in gone] for part, gone in zip(self.words, removed, strict=False)]
        return Lexicon(kept, [feature for feature in self.features if feature.measure not in measures])

    def held_by(self, texts: Texts) -> sparse.csr_array:
        """Each segment's words in turn, the features, then the others."""
        single = [Trigger.of([*[()] * place, [word]]) for place, part in enumerate(self.words) for word in part]
        return indicators([*single, *self.features, *self.others], texts)


def common_lexicon(texts: Texts, min_rows: int, max_words: int) -> Lexicon:
    """Each segment's commonest words, and the standard features."""
    counts = [Counter(word for text in part for word in sorted(set(words(text)))) for part in texts.segments]
    common = [sorted(word for word, rows in count.most_common(max_words) if rows >= min_rows) for count in counts]
    return Lexicon(common, varying_features(texts))


def indicators(cues: Sequence[Cue], texts: Texts) -> sparse.csr_array:
    """(rows, cues) of 0 and 1."""
    held = [np.empty(0, int), *(cue.rows(texts) for cue in cues)]
    rows, ends = np.concatenate(held).astype(np.int32), np.cumsum(list(map(len, held)), dtype=np.int32)
    return sparse.csc_array((np.ones(len(rows)), rows, ends), (len(texts), len(cues))).tocsr()
