"""Fitting the shallow model: a lasso, which keeps only the cues that clearly go with a label."""

from collections.abc import Iterable

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.utils.class_weight import compute_sample_weight

from pessimix.cues.kinds import Cue
from pessimix.cues.lexicon import common_lexicon
from pessimix.cues.texts import Texts
from pessimix.model.discount import ShallowModel
from pessimix.predictors.base import Advance

MAX_ROWS = 50_000
MIN_ROWS_OF_A_WORD = 5
MAX_VOCABULARY = 5000  # of each segment
INVERSE_PENALTY = 0.1
DIGITS = 4
STEPS_BEFORE_FITTING = 3  # each a pass over the words. Then each class is a step


def fit_shallow(
    texts: Texts,
    gold: np.ndarray,
    classes: int,
    max_words: int | None = None,
    advance: Advance = int,
    ignored: Iterable[Cue] = (),
) -> ShallowModel:
    """Classes weigh the same, so the model holds what the text says and not which label is common."""
    rows = np.sort(np.random.default_rng(0).permutation(len(gold))[:MAX_ROWS])
    texts, gold = texts.take(rows).cut_to(max_words), gold[rows]
    advance(1)
    cues, present = common_lexicon(texts, MIN_ROWS_OF_A_WORD, MAX_VOCABULARY).without(ignored), np.unique(gold)
    advance(1)
    weights, bias = np.zeros((len(cues), classes)), np.zeros(classes)
    held, balance = cues.held_by(texts), compute_sample_weight("balanced", gold)
    advance(1)
    if len(cues) and len(present) > 1:
        # liblinear penalises the intercept like any weight, unless its column is scaled up.
        lasso = LogisticRegression(
            C=INVERSE_PENALTY, l1_ratio=1, solver="liblinear", intercept_scaling=10, random_state=0
        )
        for label in present:
            lasso.fit(held, gold == label, balance)
            weights[:, label], bias[label] = lasso.coef_[0], lasso.intercept_[0]
            advance(1)
        bias[present] -= bias[present].mean()
    # Log odds against the rest are about n / (n - 1) times a softmax's logits, and exactly so for two classes.
    weights, bias = (np.round(values * (1 - 1 / len(present)), DIGITS) for values in (weights, bias))
    kept = np.abs(weights).sum(1) > 0
    return ShallowModel(cues.keep(kept), weights[kept], bias, max_words)
