"""Other columns that predict the label, as far as the text reveals them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.sparse import hstack
from sklearn.linear_model import Ridge

from pessimix.cues.columns import column_names, values_of
from pessimix.cues.entry import FLAGS
from pessimix.cues.kinds import Column
from pessimix.cues.texts import Texts
from pessimix.data.dataset import texts_of
from pessimix.scanning.finders.base import Candidate
from pessimix.scanning.ranking import Tested, confirmed
from pessimix.scanning.sample import Sample, cross_counts, dealt
from pessimix.scanning.suspects import SetAside
from pessimix.scanning.vocabulary import as_written, words_of_each_side

UNFAIRNESS = 2.0  # a column names the cause, of which a style or a word is the effect
LEAST_BITS, LEAST_Z = 0.01, 3.0
UNIQUE, PURE = 0.95, 0.99
FEWEST_AGAINST, REVEALED_Z, ROWS_READ = 10, 2.0, 10_000
RESTATES = "only restates the label"


def find(sample: Sample) -> Iterator[Candidate | SetAside]:
    for found in _linked(sample):
        if isinstance(found, SetAside):
            yield found
        elif _text_reveals(sample, found.held):
            own, other = words_of_each_side(sample, found.held)
            cue, name = found.candidate.cue, found.candidate.name
            # Of two columns that say the same, the one with fewer values is the likelier cause.
            yield Candidate(cue, "column", name, name, own, other, UNFAIRNESS / len(cue.value_names) ** 0.02)
        else:
            yield SetAside(found.candidate.name, "goes with the label, but the text does not reveal it")


def telling_column(table: pd.DataFrame) -> str | None:
    """A sentence on the column of a `labelled_table` that best predicts its label. It reads no text, so it is quick."""
    table = table.sample(min(len(table), ROWS_READ), random_state=0).drop_duplicates(list(table.filter(regex="^text_")))
    gold, labels = pd.factorize(table["label"], sort=True)
    sample = Sample(texts_of(table), gold, list(labels), (), dealt(gold))
    linked = [found for found in _linked(sample) if isinstance(found, Tested)]
    if not (best := confirmed(linked)):
        return None
    return (
        f'The column "{best[0].candidate.name}" alone predicts the label, with a balanced accuracy of '
        f"{best[0].alone:.0%} where chance is {1 / len(labels):.0%}."
    )


def _linked(sample: Sample) -> Iterator[Tested | SetAside]:
    for name in column_names(sample.texts.columns):
        cue = Column.of(name, sample.texts)
        if reason := _reason_to_set_aside(cue, sample.texts, sample):
            yield SetAside(name, reason)
            continue
        tested = Tested(Candidate(cue, "column", name, name), sample)
        if (link := tested.link(sample.finding)).bits >= LEAST_BITS and link.z >= LEAST_Z:
            yield tested


def _reason_to_set_aside(cue: Column, texts: Texts, sample: Sample) -> str | None:
    cells = values_of(texts.column(cue.name) or [])
    names, numbers = pd.Series(cells.categories, dtype=str), cells.codes
    if len(names) < 2:
        return "has the same value in every row"
    amounts = pd.to_numeric(names, errors="coerce")
    is_number = amounts.notna().mean() >= PURE
    if not cue.values(texts).any() or (len(names) >= UNIQUE * len(texts) and is_number and not (amounts % 1).any()):
        return "has a different value in almost every row, as an id has"
    counts = cross_counts(numbers, sample.gold, len(names), len(sample.labels))
    if is_number and len(names) > len(sample.labels):
        return RESTATES if _is_cut_from(amounts.to_numpy()[numbers], sample.gold) else None
    # By class, or a common label alone would make any column look pure.
    sizes = counts.sum(0)
    if np.mean(counts.max(0)[sizes > 0] / sizes[sizes > 0]) >= PURE and len(set(counts.argmax(0)[sizes > 0])) > 1:
        return RESTATES
    spelled = {label.casefold() for label in sample.labels if label.casefold() not in FLAGS and not label.isdigit()}
    is_a_label = names.str.casefold().isin(spelled).to_numpy()
    agrees = (
        names.str.casefold().to_numpy()[numbers] == np.array([label.casefold() for label in sample.labels])[sample.gold]
    )
    if is_a_label[numbers].mean() >= PURE and agrees.mean() >= UNIQUE:
        return RESTATES
    return None


def _is_cut_from(amounts: np.ndarray, gold: np.ndarray) -> bool:
    """Whether each label has a range of these numbers to itself, as with the stars that it was made from."""
    ranges = pd.Series(amounts).groupby(gold).quantile(np.array([1 - PURE, PURE])).unstack().sort_values(PURE)
    return bool((ranges.iloc[1:, 0].to_numpy() > ranges.iloc[:-1, 1].to_numpy()).all())


def _text_reveals(sample: Sample, held: np.ndarray) -> bool:
    """Among rows of one label, since the text reveals the label anyway. With too few rows to tell, it may."""
    known, unseen = (np.flatnonzero(rows)[:ROWS_READ] for rows in (sample.finding, ~sample.finding))
    truth = sample.within_labels(held.astype(float), unseen)
    if truth @ truth < FEWEST_AGAINST:
        return True
    matrix = hstack([as_written(sample)[1], 10 * sample.is_label], format="csr")
    model = Ridge(alpha=3.0).fit(matrix[known], held[known])
    guess = sample.within_labels(model.predict(matrix), unseen)
    return bool(guess @ truth > REVEALED_Z * np.sqrt(guess**2 @ truth**2))
