"""The user's own cues. A list is a candidate as a whole, so that its rare words borrow strength, and word by word."""

from collections.abc import Iterator, Mapping

from pessimix.cues.kinds import Cue
from pessimix.shortcuts.candidates import Candidate


def propose(cues: Mapping[str, Cue]) -> Iterator[Candidate]:
    for name, cue in cues.items():
        yield Candidate(cue, ["user"], name=name)
        yield from (Candidate(word, ["user"], name=word.short_name(), part_of=name) for word in cue.single_words())
