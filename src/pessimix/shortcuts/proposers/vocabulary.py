"""Every word and two-word phrase that is in enough different texts."""

from pessimix.cues.edits import joined
from pessimix.cues.kinds import Trigger
from pessimix.shortcuts.candidates import Candidate
from pessimix.shortcuts.proposers.base import Proposal, Search


def propose(search: Search) -> Proposal:
    tested, min_rows, cues = search.tested, search.settings.min_rows, list[Trigger]()
    for segment, index in enumerate(tested.texts.indexes):
        common = [word for word, rows in index.word_counts.items() if rows >= min_rows]
        # A mark beside a word, as in "no .", makes a twin of the word and no phrase.
        phrases = [joined(pair) for pair in index.common_pairs(min_rows) if all(word[0].isalnum() for word in pair)]
        cues += (Trigger.of_phrase(phrase, segment) for phrase in (*common, *phrases))
    return Proposal([Candidate(cue) for cue in cues if tested.counting.distinct(cue.rows(tested.texts)) >= min_rows])
