"""Every word and two-word phrase with enough rows, and the standard features. These need no model."""

from collections.abc import Iterator

from pessimix.cues.edits import joined
from pessimix.cues.features import varying_features
from pessimix.cues.kinds import Trigger
from pessimix.cues.texts import Texts
from pessimix.shortcuts.candidates import Candidate


def propose(texts: Texts, min_rows: int) -> Iterator[Candidate]:
    for segment, index in enumerate(texts.indexes):
        common = [word for word, rows in index.word_counts.items() if rows >= min_rows]
        # A mark beside a word, as in "no .", makes a twin of the word and no phrase.
        phrases = [joined(pair) for pair in index.common_pairs(min_rows) if all(word[0].isalnum() for word in pair)]
        for phrase in (*common, *phrases):
            yield Candidate(Trigger.of([*[()] * segment, [phrase]]), ["vocabulary"])
    yield from (Candidate(feature, ["features"]) for feature in varying_features(texts))
