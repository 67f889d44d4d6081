"""Telling a mined word that moves the model from one that only keeps company with what does.

Errors gather where "the" is, since long rows have it, and with enough rows the least effect passes a test.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from pessimix.config.audit import ScoringSettings
from pessimix.cues.kinds import Cue
from pessimix.shortcuts import evidence
from pessimix.shortcuts.answered import AnsweredSet
from pessimix.shortcuts.candidates import Effects
from pessimix.shortcuts.findings import Finding
from pessimix.shortcuts.statistics import movement

LENGTH_BANDS, NARROWEST_BAND = 8, 1.2  # at most that many, and each spanning about this ratio of lengths or more
MOST_STRONGER = 2  # rows that hold more of the stronger words count as holding this many


def weak_words(
    flagged: Sequence[Finding], probes: Sequence[dict[str, Effects]], sets: list[AnsweredSet], settings: ScoringSettings
) -> Iterator[Finding]:
    """A word is kept if a probe clearly exceeds the limit. Or else its pull must, and any probes must bear that out.

    That pull is taken among rows that are as long, and that hold as many of the stronger words that were kept.
    """
    limit, labels = settings.pull_that_matters, list(sets[0].label_map.model_labels)
    stronger: dict[int, list[np.ndarray]] = defaultdict(lambda: [np.zeros(len(each.gold), int) for each in sets])
    for finding, effects in sorted(zip(flagged, probes, strict=True), key=lambda pair: -_least_pull(pair[0])):
        label, rows = labels.index(finding.answer), [finding.cue.rows(each.texts) for each in sets]
        moves = [movement(each, label) for each in effects.values()]
        matters = any(least >= limit for _, least in moves)
        if not matters and (not moves or any(size >= limit and least > 0 for size, least in moves)):
            kinds = [
                _length_bands(each, finding.cue) + LENGTH_BANDS * count.clip(max=MOST_STRONGER)
                for each, count in zip(sets, stronger[label], strict=True)
            ]
            test = evidence.reliance(sets, rows, label, settings, kinds)
            matters = (test.interval[0] if test else _least_pull(finding)) >= limit
        if not matters:
            yield finding
        for held, count in zip(rows, stronger[label], strict=True):
            count[held] += matters


def _least_pull(finding: Finding) -> float:
    return finding.reliance.interval[0] if finding.reliance else 0


def _length_bands(answered: AnsweredSet, cue: Cue) -> np.ndarray:
    """Of the text that has the cue. Where lengths hardly vary, bands would only sort the rows by the cue itself."""
    measures = answered.texts.measures
    lengths = measures["length_b" if cue.phrases(1) and "length_b" in measures else "length_a"]
    short, long = np.quantile(lengths, [0.05, 0.95]) + 1
    bands = int(np.clip(np.log(long / short) / np.log(NARROWEST_BAND), 1, LENGTH_BANDS))
    return np.quantile(lengths, np.arange(1, bands) / bands).searchsorted(lengths)
