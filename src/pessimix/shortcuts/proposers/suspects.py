"""The scan's suspects, each as a whole: a column, a header, a format or a style."""

from pessimix.cues.kinds import varying_features
from pessimix.shortcuts.proposers.base import Proposal, Search


def propose(search: Search) -> Proposal:
    """Less those that are named already, and the scan's own bands of length and overlap."""
    named = {cue.key for cue in search.named.values()}
    features = {feature.short_name() for feature in varying_features(search.tested.texts)}
    return Proposal([it for it in search.suspects if it.cue.key not in named and it.cue.short_name() not in features])
