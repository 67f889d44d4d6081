"""The part of an audit that proposes candidates and asks the model new questions. It sees no OOD rows."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pessimix.config.audit import MiningSettings
from pessimix.cues.kinds import Cue, Trigger, cue_from_json
from pessimix.cues.texts import Row, Texts
from pessimix.cues.words import words
from pessimix.data.dataset import segments
from pessimix.errors import PessimixError
from pessimix.files import fingerprint
from pessimix.predictors.base import Predictor
from pessimix.shortcuts.cache import cached
from pessimix.shortcuts.candidates import Candidate, Effects, Mined, SearchedRow
from pessimix.shortcuts.probes import Prober
from pessimix.shortcuts.proposers import named, vocabulary
from pessimix.shortcuts.statistics import Z

CUES_PER_CHUNK = 8  # what an interruption can lose
MAX_PROBED_WORDS = 2  # inserting more writes a new sentence, which a model should respond to


def mine(
    predictor: Predictor,
    to_search: pd.DataFrame,
    held_out: pd.DataFrame,
    cues: Mapping[str, Cue],
    settings: MiningSettings,
    cache: Path | None = None,
) -> Mined:
    """Attribution searches a sample of the first table. All else is done on the rows that will test the candidates."""
    searched: list[SearchedRow] = []
    candidates, tests = list(named.propose(cues)), ["counter-examples"]
    if network := predictor.differentiable:
        from pessimix.shortcuts.proposers import attribution  # which needs PyTorch

        if to_search.empty:
            raise PessimixError("There are no rows to find patterns in. Give more in-distribution rows.")
        gold = dict(zip(Texts(segments(to_search)).rows, to_search["label"], strict=True))
        sample = {row: gold[row] for row in shuffled(gold, settings.seed)[: settings.examples]}
        searched = attribution.search(network, sample, settings, cache)
        candidates += attribution.propose(searched)
        tests.append("attribution")
    texts = Texts(segments(held_out))
    candidates += vocabulary.propose(texts, settings.min_rows)
    if predictor.takes_new_texts and settings.probe_rows:
        _probe(predictor, candidates, texts, pd.factorize(held_out["label"])[0], settings, cache)
        tests.append("probes")
    return Mined(candidates, searched, predictor.rule, tests, settings)


def split_for_search(table: pd.DataFrame, settings: MiningSettings) -> tuple[pd.DataFrame, pd.DataFrame]:
    """At most half of the distinct texts for attribution to search, and the rest for testing. Copies stay together."""
    rows = Texts(segments(table)).rows
    distinct = shuffled(set(rows), settings.seed)
    chosen = set(distinct[: min(len(distinct) // 2, settings.examples)])
    is_searched = np.array([row in chosen for row in rows], bool)
    return table[is_searched], table[~is_searched]


def shuffled(rows: Iterable[Row], seed: int) -> list[Row]:
    """Ordered by hash, so that a larger sample begins with the smaller one, whose results are in the cache."""
    return sorted(rows, key=lambda texts: fingerprint([seed, texts]))


def _probe(
    predictor: Predictor,
    candidates: list[Candidate],
    texts: Texts,
    gold: np.ndarray,
    settings: MiningSettings,
    cache: Path | None,
) -> None:
    """Probe every named cue that has words, and the most promising of the mined ones."""
    prober = Prober(predictor, texts, settings.seed)
    lists = {candidate.name: candidate.cue for candidate in candidates if candidate.name and not candidate.part_of}
    promising = _most_linked([c.cue for c in candidates if not c.name], texts, gold)[: settings.probed]
    jobs = []
    for candidate in candidates:
        cue, peers = candidate.cue, lists.get(candidate.part_of or "")
        if cue.has_words if candidate.name else isinstance(cue, Trigger) and _plain(cue) in promising:
            jobs.append((candidate, [(cue if candidate.name else _plain(cue)).to_json(), peers and peers.to_json()]))

    def run(some: list[Any]) -> list[Any]:
        sizes = settings.probe_rows, settings.intervention_rows
        found = (prober.probe(cue_from_json(cue), peers and cue_from_json(peers), *sizes) for cue, peers in some)
        return [{kind: asdict(effects) for kind, effects in each.items()} for each in found]

    context = [predictor.identity, predictor.rule, settings.seed, settings.probe_rows, settings.intervention_rows]
    folder = cache if predictor.identity else None
    results = cached(folder, "Probing", [context, texts.rows], [job for _, job in jobs], run, CUES_PER_CHUNK)
    for (candidate, _), result in zip(jobs, results, strict=True):
        candidate.probes = {kind: Effects(**effects) for kind, effects in result.items()}


def _most_linked(cues: list[Cue], texts: Texts, gold: np.ndarray) -> list[Trigger]:
    """Short triggers by their link with a label: in turn the strongest, however rare, and the clearest."""
    totals = np.bincount(gold)

    def link(cue: Cue) -> tuple[float, float]:
        """The lower end of the log odds ratio, and its z-score."""
        holders = np.bincount(gold[cue.rows(texts)], minlength=len(totals))
        others = totals - holders
        cells = np.array([holders, holders.sum() - holders, others, others.sum() - others]) + 0.5
        log_odds, error = np.log(cells[0] * cells[3] / (cells[1] * cells[2])), np.sqrt((1 / cells).sum(0))
        return float((log_odds - Z * error).max()), float((log_odds / error).max())

    links = {}
    for cue in dict.fromkeys(_plain(cue) for cue in cues if isinstance(cue, Trigger)):
        single = [Trigger.of([*[()] * n, [word]]) for n in (0, 1) for part in cue.parts[n] for word in words(part)]
        # A pair of words that says no more than one of them does would only take the place of another candidate.
        if len(single) == 1 or (len(single) <= MAX_PROBED_WORDS and link(cue) > max(map(link, single))):
            links[cue] = link(cue)
    strongest, clearest = sorted(links, key=lambda cue: -links[cue][0]), sorted(links, key=lambda cue: -links[cue][1])
    return list(dict.fromkeys(chain.from_iterable(zip(strongest, clearest, strict=True))))


def _plain(trigger: Any) -> Trigger:
    return Trigger.of(Trigger.of(trigger.parts).key)
