"""The part of an audit that proposes candidates and asks the model new questions. It sees no OOD rows."""

from collections.abc import Hashable, Sequence
from dataclasses import asdict, replace
from itertools import chain
from typing import Any

import numpy as np

from pessimix.cues.kinds import Cue, Trigger
from pessimix.cues.words import words
from pessimix.shortcuts.answered import AnsweredSet
from pessimix.shortcuts.cache import cached
from pessimix.shortcuts.candidates import Candidate, Effects, Mined
from pessimix.shortcuts.probes import Prober
from pessimix.shortcuts.proposers.base import Search
from pessimix.shortcuts.proposers.registry import PROPOSERS
from pessimix.shortcuts.statistics import Z

CUES_PER_CHUNK = 8  # what an interruption can lose
MAX_PROBED_WORDS = 2  # inserting more writes a new sentence, which a model should respond to


def mine(search: Search) -> Mined:
    """Every named cue and suspect is probed, and so are the most promising of the mined ones."""
    proposals = {name: propose(search) for name, propose in PROPOSERS.items()}
    candidates = [replace(each, proposer=name) for name, found in proposals.items() for each in found.candidates]
    searched = [row for found in proposals.values() for row in found.searched]
    mined = Mined(candidates, searched, search.predictor.rule, search.settings)
    if not (search.predictor.takes_new_texts and search.settings.probe_rows):
        return mined
    probing, editable = _Probing(search), [each for each in candidates if each.cue.can_edit]
    promising = set(
        _most_linked([each.cue for each in editable if not each.is_whole], search.tested)[: search.settings.probed]
    )
    chosen = [each for each in editable if each.is_whole or _key(each.cue) in promising]
    for candidate, probes in zip(chosen, probing.of_candidates(chosen), strict=True):
        candidate.probes = probes
    return replace(mined, probe=lambda cues: probing.of_candidates(list(map(Candidate, cues))))


class _Probing:
    """No cue is probed twice: not in one audit, and with a cache not in the next."""

    def __init__(self, search: Search) -> None:
        self.search, self.done = search, dict[Hashable, dict[str, Effects]]()
        self.prober = Prober(
            search.predictor, search.tested.texts, search.settings.seed, search.tested.counting.clusters
        )

    def of_candidates(self, candidates: Sequence[Candidate]) -> list[dict[str, Effects]]:
        search, prober = self.search, self.prober
        sizes = search.settings.probe_rows, search.settings.intervention_rows
        keys = [(each.cue if each.name else _key(each.cue), each.part_of) for each in candidates]
        new = {key: each for key, each in zip(keys, candidates, strict=True) if key not in self.done}
        jobs = [(each.cue, search.named.get(each.part_of or "")) for each in new.values()]

        def run(numbers: list[int]) -> list[Any]:
            found = (prober.probe(*jobs[number], *sizes) for number in numbers)
            return [{kind: asdict(effects) for kind, effects in each.items()} for each in found]

        identity, items = search.predictor.identity, [[cue and cue.to_json() for cue in job] for job in jobs]
        context = [identity, search.predictor.rule, prober.seed, sizes, prober.texts.rows, prober.clusters]
        results = cached(search.cache if identity else None, "Probing", context, items, run, CUES_PER_CHUNK)
        for key, result in zip(new, results, strict=True):
            self.done[key] = {kind: Effects(**effects) for kind, effects in result.items()}
        return [self.done[key] for key in keys]


def _most_linked(cues: list[Cue], tested: AnsweredSet) -> list[Hashable]:
    """The keys of the short cues, by their link with a label: in turn the strongest, however rare, and the clearest."""

    def link(cue: Cue) -> tuple[float, float]:
        """The lower end of the log odds ratio, and its z-score."""
        holders = tested.by_class(cue.rows(tested.texts))
        others = tested.class_sizes - holders
        cells = np.array([holders, holders.sum() - holders, others, others.sum() - others]) + 0.5
        log_odds, error = np.log(cells[0] * cells[3] / (cells[1] * cells[2])), np.sqrt((1 / cells).sum(0))
        return float((log_odds - Z * error).max()), float((log_odds / error).max())

    links = {}
    for key, cue in {_key(cue): cue.with_order(False) for cue in cues}.items():
        single = [Trigger.of_phrase(word, n) for n in (0, 1) for phrase in cue.phrases(n) for word in words(phrase)]
        # A pair of words that says no more than one of them does would only take the place of another candidate.
        if len(single) == 1 or (len(single) <= MAX_PROBED_WORDS and link(cue) > max(map(link, single))):
            links[key] = link(cue)
    strongest, clearest = sorted(links, key=lambda key: -links[key][0]), sorted(links, key=lambda key: -links[key][1])
    return list(dict.fromkeys(chain.from_iterable(zip(strongest, clearest, strict=True))))


def _key(cue: Cue) -> Hashable:
    return cue.with_order(False).key
