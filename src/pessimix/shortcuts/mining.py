"""The part of an audit that asks the model new questions. It sees in-distribution rows alone."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from pessimix.config.audit import MiningSettings
from pessimix.cues.features import varying_features
from pessimix.cues.kinds import Trigger
from pessimix.cues.texts import Row, Texts
from pessimix.data.dataset import segments
from pessimix.errors import PessimixError
from pessimix.files import fingerprint
from pessimix.predictors.base import Predictor
from pessimix.shortcuts.cache import cached
from pessimix.shortcuts.candidates import Candidate, Mined
from pessimix.shortcuts.findings import Intervention
from pessimix.shortcuts.intervention import MIN_ROWS, intervene
from pessimix.shortcuts.proposers import attribution


def mine(
    predictor: Predictor,
    to_search: pd.DataFrame,
    held_out: pd.DataFrame,
    settings: MiningSettings,
    cache: Path | None = None,
) -> Mined:
    """Attribution searches a sample of the first table. All else is done on the rows that will test the candidates."""
    if to_search.empty:
        raise PessimixError("There are no rows to find patterns in. Give more in-distribution rows.")
    gold = dict(zip(Texts(segments(to_search)).rows, to_search["label"], strict=True))
    sample = {row: gold[row] for row in shuffled(gold, settings.seed)[: settings.examples]}
    network, texts = predictor.differentiable, Texts(segments(held_out))
    assert network
    searched = attribution.search(network, sample, settings, cache)
    candidates = list(attribution.propose(searched))
    if network.rule == predictor.rule:  # masked tokens cannot reach a rule that reads the text

        def mask(jobs: list[Any]) -> list[Any]:
            found = (intervene(network, Trigger.of(parts), label, rows, settings.seed) for parts, label, rows in jobs)
            return [each and asdict(each) for each in found]

        jobs = []
        for candidate in candidates:
            trigger = Trigger.of(cast(Trigger, candidate.cue).parts)
            rows = np.random.default_rng(settings.seed).permutation(trigger.rows(texts))[: settings.intervention_rows]
            some = texts.take(rows).rows if len(rows) >= MIN_ROWS else []
            jobs.append((trigger.key, predictor.labels.index(str(candidate.label)), some))
        results = cached(cache, "Masking triggers", [network.identity, network.rule, settings.seed], jobs, mask, 4)
        for candidate, result in zip(candidates, results, strict=True):
            candidate.intervention = result and Intervention(**result)
    return Mined([*candidates, *map(Candidate, varying_features(texts))], searched, predictor.rule, settings)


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
