"""A scan from start to end: propose, test, order, describe."""

from collections.abc import Sequence

import numpy as np

from pessimix.cues.texts import Texts
from pessimix.scanning.describing import described, fair_by_label
from pessimix.scanning.finders import columns, formats, parts, styles, words
from pessimix.scanning.finders.base import Candidate, Finder
from pessimix.scanning.ranking import Tested, confirmed, folded
from pessimix.scanning.sample import Sample
from pessimix.scanning.suspects import SetAside, Suspect

FINDERS: tuple[Finder, ...] = (columns.find, parts.find, words.find, formats.find, styles.find)
FEWEST_ROWS, MOST_SUSPECTS = 40, 15


def search(sample: Sample, texts: Texts, gold: np.ndarray) -> tuple[list[Suspect], list[Suspect], list[SetAside]]:
    """The suspects, the probably fair words and the columns set aside. The counts and examples are from `texts`."""
    if not can_be_searched(sample):
        return [], [], []
    found = [each for find in FINDERS for each in find(sample)]
    tested = [Tested(each, sample) for each in found if isinstance(each, Candidate)]
    suspects, fair = folded(confirmed(tested), MOST_SUSPECTS)
    all_described = described([*suspects, *fair_by_label(fair)], texts, gold)
    set_aside = [each for each in found if isinstance(each, SetAside)]
    return all_described[: len(suspects)], all_described[len(suspects) :], set_aside


def can_be_searched(sample: Sample) -> bool:
    return len(sample.texts) >= FEWEST_ROWS and len(np.unique(sample.gold[~sample.finding])) > 1


def suspects_in(
    texts: Texts, gold: np.ndarray, labels: Sequence[str], text_columns: Sequence[str], seed: int = 0
) -> list[Suspect]:
    """With no encoder, and so no lone words: only their meaning tells the unfair ones from the fair."""
    if len(texts) < FEWEST_ROWS:
        return []
    return search(Sample.of(texts, gold, labels, text_columns, seed=seed), texts, gold)[0]
