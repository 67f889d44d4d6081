"""The few words that carry each of a network's answers (Haraguchi et al., steps 1 and 2)."""

from pessimix.cues.kinds import Trigger
from pessimix.cues.words import normalize
from pessimix.shortcuts.candidates import Candidate
from pessimix.shortcuts.proposers.base import Proposal, Search
from pessimix.shortcuts.several_labels import SideBySide


def propose(search: Search) -> Proposal:
    if not search.spare:
        return Proposal([])
    from pessimix.shortcuts.attribution import search_rows  # which needs PyTorch

    predictor, searched, candidates = search.predictor, [], []
    for own, rows in (
        predictor.shares(search.spare) if isinstance(predictor, SideBySide) else [(predictor, search.spare)]
    ):
        if rows and (network := own.differentiable):
            searched += search_rows(network, rows, search.settings, search.cache)
    for row in searched:
        parts: list[list[str]] = [[], []]
        for segment, start, end, _, is_kept in row.words:
            parts[segment] += [normalize(row.texts[segment][start:end])] * is_kept
        if any(parts):  # in the row's order, which judging may ignore
            candidates.append(Candidate(Trigger.of(parts, ordered=True), row.label, row))
    return Proposal(candidates, searched)
