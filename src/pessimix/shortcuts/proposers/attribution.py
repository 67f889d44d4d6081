"""The few words that carry each of a network's answers (Haraguchi et al., steps 1 and 2)."""

from pessimix.cues.kinds import Trigger
from pessimix.cues.words import normalize
from pessimix.shortcuts.candidates import Candidate
from pessimix.shortcuts.proposers.base import Proposal, Search


def propose(search: Search) -> Proposal:
    if not (search.spare and (network := search.predictor.differentiable)):
        return Proposal([])
    from pessimix.shortcuts.attribution import search_rows  # which needs PyTorch

    searched, candidates = search_rows(network, search.spare, search.settings, search.cache), []
    for row in searched:
        parts: list[list[str]] = [[], []]
        for segment, start, end, _, is_kept in row.words:
            parts[segment] += [normalize(row.texts[segment][start:end])] * is_kept
        if any(parts):  # in the row's order, which judging may ignore
            candidates.append(Candidate(Trigger.of(parts, ordered=True), row.label, row))
    return Proposal(candidates, searched)
