"""A whole audit of one model, from labelled tables to findings."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from pessimix.config.audit import MiningSettings, ScoringSettings
from pessimix.data.labels import canonical_labels, label_key
from pessimix.errors import PessimixError
from pessimix.evaluation.label_maps import name_map, require_known, warn_if_permuted
from pessimix.model.predictions import Predictions
from pessimix.shortcuts.cache import remembered
from pessimix.shortcuts.corpus import Corpus, Tally
from pessimix.shortcuts.mining import mine, shuffled
from pessimix.shortcuts.scoring import Audit, score
from pessimix.shortcuts.subject import Subject
from pessimix.text.words import segments_of

ROWS_PER_CHUNK = 512
MINING_SHARE = 0.2  # at least, since the features' labels and cut-offs come from these rows too

# A file's name, its rows, and what the user said its labels are called.
Source = tuple[str, pd.DataFrame, Mapping[str, str]]


def run_audit(
    subject: Subject,
    iid: Source,
    ood: Source | None,
    mining: MiningSettings,
    scoring: ScoringSettings,
    cache: Path | None = None,
) -> Audit:
    name, table, label_map = _with_labels_matched(subject, *iid)
    outside = None if ood is None else _with_labels_matched(subject, *ood)
    found_in, held_out = split_for_mining(table, mining)
    if found_in.empty:
        raise PessimixError(f"{name} has one distinct row. The audit needs some to search and others to test.")
    # Predictions come first, so that a mistaken label map is reported before the slow part.
    iid_corpus = _corpus(subject, name, held_out, label_map, cache)
    ood_corpus = None if outside is None else _corpus(subject, *outside, cache)
    return score(mine(subject, found_in, held_out, mining, cache), iid_corpus, ood_corpus, scoring)


def split_for_mining(table: pd.DataFrame, settings: MiningSettings) -> tuple[pd.DataFrame, pd.DataFrame]:
    """At most half of the distinct texts for mining, and the rest for testing. Copies stay together."""
    texts = list(zip(*segments_of(table), strict=True))
    distinct = shuffled(set(texts), settings.seed)
    chosen = set(distinct[: min(len(distinct) // 2, max(settings.examples, int(MINING_SHARE * len(distinct))))])
    is_mined = np.array([row in chosen for row in texts])
    return table[is_mined], table[~is_mined]


def _with_labels_matched(subject: Subject, name: str, table: pd.DataFrame, given: Mapping[str, str]) -> Source:
    """A pair counts only for a file that has its label, so one map serves MNLI and HANS alike."""
    name_map(subject.labels, given)  # refuses a label that the model lacks
    present = set(map(label_key, table["label"].unique()))
    label_map = name_map(subject.labels, {k: v for k, v in given.items() if label_key(v) in present})
    table = table.assign(label=canonical_labels(table["label"], list(label_map.values())))
    require_known(table["label"], label_map, name)
    return name, table, label_map


def _corpus(
    subject: Subject, name: str, table: pd.DataFrame, label_map: Mapping[str, str], cache: Path | None
) -> Corpus:
    def predict(rows: list[tuple[str, ...]]) -> list[tuple]:
        parts = subject.predict(list(zip(*rows, strict=True)))
        return list(zip(*(part.tolist() for part in parts), strict=True))

    rows = list(zip(*segments_of(table), strict=True))
    stored = remembered(cache, f"Predicting {name}", subject.identity, rows, predict, ROWS_PER_CHUNK)
    predictions = Predictions(*map(torch.tensor, zip(*stored, strict=True)))
    discounts = subject.discount.on(segments_of(table)) if subject.discount else None
    corpus = Corpus(Path(name).name, table, predictions, dict(label_map), discounts=discounts)
    tally = Tally(corpus, subject.labels, subject.rule)
    warn_if_permuted(tally.confusion(tally.total), tally.classes)
    return corpus
