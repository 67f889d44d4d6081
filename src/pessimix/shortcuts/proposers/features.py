"""The standard features of overlap and length."""

from pessimix.cues.kinds import varying_features
from pessimix.shortcuts.candidates import Candidate
from pessimix.shortcuts.proposers.base import Proposal, Search


def propose(search: Search) -> Proposal:
    return Proposal(list(map(Candidate, varying_features(search.tested.texts))))
