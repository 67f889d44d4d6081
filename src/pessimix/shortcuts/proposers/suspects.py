"""The scan's suspects, each as a whole: a column, a header, a format or a style."""

from pessimix.cues.kinds import varying_features
from pessimix.shortcuts.candidates import Candidate
from pessimix.shortcuts.proposers.base import Proposal, Search


def propose(search: Search) -> Proposal:
    known = {cue.key for cue in (*search.named.values(), *varying_features(search.tested.texts))}
    return Proposal([Candidate(cue, suspect=name) for name, cue in search.suspects.items() if cue.key not in known])
