"""Styles and topics that nobody named: groups of rows that exist within the labels, and go with one of them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pessimix.cues.kinds import Fitted
from pessimix.scanning.clustering import COMPONENTS, Cut, cuts
from pessimix.scanning.describing import quoted
from pessimix.scanning.fairness import Fairness
from pessimix.scanning.finders.base import Candidate
from pessimix.scanning.links import Link
from pessimix.scanning.sample import Sample
from pessimix.scanning.suspects import Kind
from pessimix.scanning.vocabulary import as_written, common_words, words_of_each_side

UNFAIRNESS = 0.85
FEWEST_ROWS, MOST_ROWS = 100, 6_000
LEAST_BITS, SAME_CUT = 0.05, 0.5
CLEAR_COHERENCE, LEAST_Z, HALVINGS = 0.15, 2.0, 8
LABEL_WORDS = 3
WORDS_IN_A_NAME = 3


def find(sample: Sample) -> Iterator[Candidate]:
    view, matrix = as_written(sample)
    rows = np.flatnonzero(sample.finding)[:MOST_ROWS]
    if len(rows) < FEWEST_ROWS or len(view.words) <= 2 * COMPONENTS:
        return
    kept: list[np.ndarray] = []
    for cut in cuts(matrix[rows], len(view.shapes), sample.strata[rows], sample.seed):
        high = matrix @ cut.weights > cut.threshold
        if _links(sample, high, rows).bits.max() < LEAST_BITS or any(
            abs(np.corrcoef(high, other)[0, 1]) > SAME_CUT for other in kept
        ):
            continue
        kept.append(high)
        sign = 1 if high.mean() <= 0.5 else -1  # the smaller side is the one with something to name
        words, other_words = words_of_each_side(sample, high == (sign > 0))
        kind: Kind = "style" if 2 * len(set(words) & set(view.shapes)) > len(words) else "topic"
        # Without meaning, a topic can be told from the label only by being far from it.
        least = CLEAR_COHERENCE if kind == "topic" and not sample.meaning else 0
        if (
            not words
            or not _exists_within_labels(sample, cut, least)
            or _means_label(sample, high, words + other_words)
        ):
            continue
        about = f"the {kind} of {quoted(words)}"
        weights, bias = np.outer(cut.weights, [0, sign]), np.array([0, -sign * cut.threshold])
        name = f"{kind}: {' '.join(words[:WORDS_IN_A_NAME])}"
        subject = f"{about} and not that of {quoted(other_words)}" if other_words else about
        yield Candidate(Fitted.of(view, weights, bias, about), kind, name, subject, words, other_words, UNFAIRNESS)


def _links(sample: Sample, high: np.ndarray, rows: np.ndarray) -> Link:
    """(sides, labels)."""
    is_label = sample.is_label[rows]
    counts = np.array([side[rows] @ is_label for side in (~high, high)])
    return Link.of_each(counts, is_label.sum(0), sample.labels_a_row)


def _exists_within_labels(sample: Sample, cut: Cut, least: float) -> bool:
    """Whether one half of its words predicts the other among new rows of one label. The label's own words do not."""
    view, matrix = as_written(sample)
    tokens = pd.factorize(pd.Series(view.shapes + view.words).str.lower())[0]  # a short word is in both blocks
    halves = np.random.default_rng(sample.seed).random((len(tokens), HALVINGS))[tokens] < 0.5
    first, second = (
        sample.within_labels(matrix @ (cut.weights[:, None] * half), ~sample.finding) for half in (halves, ~halves)
    )
    coherence = (first * second).sum() / np.sqrt((first**2).sum() * (second**2).sum() + 1e-12)
    return bool(coherence > max(least, LEAST_Z / np.sqrt(len(first))))


def _means_label(sample: Sample, high: np.ndarray, known_by: list[str]) -> bool:
    """Mixed and mild reviews make praise a group within each label too. Only its words show that it is the label."""
    if not sample.meaning:
        return False
    words, marks = common_words(sample)
    favoured = _links(sample, high, sample.finding).z.argmax(1)  # by each side
    means_label = sample.texts.remembered("fairness", lambda: Fairness.of(sample, words, marks)).means_label
    return bool(means_label[np.isin(words, known_by)][:, favoured].any(1).sum() >= LABEL_WORDS)
