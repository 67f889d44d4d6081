"""The user's own cues. A list is a candidate as a whole, so that its rare words borrow strength, and word by word."""

from pessimix.shortcuts.candidates import Candidate
from pessimix.shortcuts.proposers.base import Proposal, Search


def propose(search: Search) -> Proposal:
    candidates = []
    for name, cue in search.named.items():
        candidates.append(Candidate(cue, name=name))
        candidates += (Candidate(word, name=word.short_name(), part_of=name) for word in cue.members())
    return Proposal(candidates)
