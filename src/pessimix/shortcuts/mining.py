"""The part of an audit that proposes candidates and asks the model new questions. It sees no OOD rows."""

from collections.abc import Hashable, Sequence
from dataclasses import asdict, replace
from functools import cache
from itertools import zip_longest
from typing import Any, TypeVar

import numpy as np

from pessimix.cues.kinds import Cue, Trigger
from pessimix.cues.words import words
from pessimix.shortcuts import screening
from pessimix.shortcuts.answered import AnsweredSet
from pessimix.shortcuts.budget import PaidProber
from pessimix.shortcuts.cache import cached
from pessimix.shortcuts.candidates import Candidate, Effects, Mined, key_of
from pessimix.shortcuts.probes import Prober
from pessimix.shortcuts.proposers.base import Search
from pessimix.shortcuts.proposers.registry import PROPOSERS
from pessimix.shortcuts.statistics import Z

CUES_PER_CHUNK = 8  # what an interruption can lose
MAX_PROBED_WORDS = 2  # inserting more writes a new sentence, which a model should respond to
LOOKS = 2
MOST_TESTS = 3  # counter-examples, inserting and deleting. A list's word can be swapped too
Item = TypeVar("Item")


def mine(search: Search) -> Mined:
    """Every named cue and suspect is probed, and so are the most promising of the mined ones."""
    proposals = {name: propose(search) for name, propose in PROPOSERS.items()}
    candidates = [replace(each, proposer=name) for name, found in proposals.items() for each in found.candidates]
    searched = [row for found in proposals.values() for row in found.searched]
    mined = Mined(candidates, searched, search.predictor.rule, search.settings, budget=search.budget)
    if not (search.predictor.takes_new_texts and search.settings.probe_rows):
        return mined
    probing, editable = _Probing(search), [each for each in candidates if each.cue.can_edit]
    linked = _most_linked([each.cue for each in editable if not each.is_whole], search.tasks)
    if search.budget:
        chosen = _likeliest_first(editable, linked, search)
    else:
        promising = set(linked[: search.settings.probed])
        chosen = [each for each in editable if each.is_whole or key_of(each.cue) in promising]
    for candidate, probes in zip(chosen, probing.of_candidates(chosen), strict=True):
        candidate.probes = probes
    if search.budget:
        # The answers chose whom to probe, and how far. That is fair if each pays for the tests that it might have had.
        for each in editable:
            each.choices = LOOKS if each.probes else MOST_TESTS + bool(each.part_of)
        if search.budget.skipped and not any(each.probes for each in chosen):  # the rows took it all
            return mined
    return replace(mined, probe=lambda cues: probing.of_candidates(list(map(Candidate, cues))))


def _likeliest_first(editable: list[Candidate], linked: list[Hashable], search: Search) -> list[Candidate]:
    """The named cues. Then in turn a suspect, a list's word and a mined word, by its errors or by its link."""

    def by_errors(some: list[Candidate]) -> list[Candidate]:
        scores = screening.pulls([each.cue for each in some], [[each] for each in search.tasks]).max(1)
        return [some[place] for place in np.argsort(-scores, kind="stable")]

    mined = {key_of(each.cue): each for each in editable if not each.is_whole}
    keys = _in_turn([key_of(each.cue) for each in by_errors([mined[key] for key in linked])], linked)
    words = [mined[key] for key in dict.fromkeys(keys)][: search.settings.probed]
    named = [each for each in editable if each.name and not each.part_of]
    suspects, members = [each for each in editable if each.suspect], [each for each in editable if each.part_of]
    return [*named, *_in_turn(suspects, by_errors(members), words)]


def _in_turn(*lists: Sequence[Item]) -> list[Item]:
    return [item for items in zip_longest(*lists) for item in items if item is not None]


class _Probing:
    """No cue is probed twice: not in one audit, and with a cache not in the next."""

    def __init__(self, search: Search) -> None:
        self.search, self.done = search, dict[Hashable, dict[str, Effects]]()
        given = search.predictor, search.tested.texts, search.settings.seed, search.tested.counting.clusters
        self.prober = PaidProber(*given, search.budget) if search.budget else Prober(*given)
        self.sizes = search.settings.probe_rows, search.settings.intervention_rows
        if search.budget:
            search.budget.named = sum(cue.can_edit for cue in search.named.values())
            self.sizes = search.budget.probe_sizes(self.sizes)

    def of_candidates(self, candidates: Sequence[Candidate]) -> list[dict[str, Effects]]:
        search, prober, sizes = self.search, self.prober, self.sizes
        keys = [(each.cue if each.name else key_of(each.cue), each.part_of) for each in candidates]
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


def _most_linked(cues: list[Cue], tasks: Sequence[AnsweredSet]) -> list[Hashable]:
    """The keys of the short cues, by their link with a label: in turn the strongest, however rare, and the clearest."""
    tested, shape = tasks[0], (len(tasks), max(len(each.class_sizes) for each in tasks))
    classes = np.column_stack([each.gold + shape[1] * number for number, each in enumerate(tasks)])

    def by_class(rows: np.ndarray) -> np.ndarray:
        """(tasks, classes)."""
        weights = tested.counting.weights[rows].repeat(shape[0])
        return np.bincount(classes[rows].ravel(), weights, shape[0] * shape[1]).reshape(shape)

    sizes = np.array([np.pad(each.class_sizes, (0, shape[1] - len(each.class_sizes))) for each in tasks])

    @cache
    def link(cue: Cue) -> tuple[float, float]:
        """The lower end of the log odds ratio, and its z-score."""
        holders = by_class(cue.rows(tested.texts))
        cells = (
            np.array([it for each in (holders, sizes - holders) for it in (each, each.sum(1)[:, None] - each)]) + 0.5
        )
        log_odds, error = np.log(cells[0] * cells[3] / (cells[1] * cells[2])), np.sqrt((1 / cells).sum(0))
        return float((log_odds - Z * error).max()), float((log_odds / error).max())

    links = {}
    for key, cue in {key_of(cue): cue.with_order(False) for cue in cues}.items():
        single = [Trigger.of_phrase(word, n) for n in (0, 1) for phrase in cue.phrases(n) for word in words(phrase)]
        # A pair of words that says no more than one of them does would only take the place of another candidate.
        if len(single) == 1 or (len(single) <= MAX_PROBED_WORDS and link(cue) > max(map(link, single))):
            links[key] = link(cue)
    strongest, clearest = sorted(links, key=lambda key: -links[key][0]), sorted(links, key=lambda key: -links[key][1])
    return list(dict.fromkeys(_in_turn(strongest, clearest)))
