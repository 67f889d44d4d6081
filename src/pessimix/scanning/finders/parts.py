"""One text of a pair that predicts the label without the other."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.sparse import csr_array
from sklearn.linear_model import Ridge

from pessimix.cues.kinds import Fitted
from pessimix.cues.views import View
from pessimix.scanning.finders.base import Candidate
from pessimix.scanning.links import Link
from pessimix.scanning.ranking import giveaway
from pessimix.scanning.sample import Sample
from pessimix.scanning.vocabulary import WORDS_SHOWN

PENALTY = 3.0


def find(sample: Sample) -> Iterator[Candidate]:
    """Its cue sorts rows by the label that a linear model of that text's words would guess."""
    if len(sample.segments) < 2:
        return
    finding, is_label = sample.finding, sample.is_label[sample.finding]
    sizes = is_label.sum(0)
    for segment, column in zip(sample.segments, sample.text_columns, strict=True):
        view, whole = sample.texts.remembered(("part", segment), partial(_words, sample, segment))
        if not view.words:
            continue
        matrix = whole[finding]
        model = Ridge(PENALTY).fit(matrix, is_label, sample_weight=sizes.mean() / (is_label @ sizes))
        names = [f"looks {label}" for label in sample.labels]
        cue = Fitted.of(view, model.coef_.T, model.intercept_, f"the label that {column} alone suggests", names)
        label, _ = giveaway(sample.counts(cue.values(sample.texts), finding), many_valued=True)
        z = Link.of_each(matrix.sign().T @ is_label, sizes).z[:, label]
        words = [view.words[place] for place in np.argsort(-z)[:WORDS_SHOWN]]
        yield Candidate(cue, "part", f"{column} alone", f"a {column} that points to the label", words)


def _words(sample: Sample, segment: int) -> tuple[View, csr_array]:
    view = View.of_words(sample.texts, segment)
    return view, view.matrix(sample.texts)
