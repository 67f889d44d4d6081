"""A model of the label from the named cues alone, and the weights under which they say nothing of it."""

from collections.abc import Iterable

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from pessimix.cues.kinds import Cue
from pessimix.cues.lexicon import Lexicon
from pessimix.cues.texts import Texts
from pessimix.model.discount import ShallowModel

INVERSE_PENALTY = 3.0  # weak, so that a word with a few dozen rows gets nearly all of its weight
LARGEST_WEIGHT = 20.0  # a row that weighed more would decide too much alone
DIGITS = 4


def fit_cue_model(cues: Iterable[Cue], texts: Texts, gold: np.ndarray, classes: int) -> ShallowModel:
    """Its logits are log p(label | cues) − log p(label): what the cues say, and not which label is common."""
    columns = list(dict.fromkeys(column for cue in cues for column in (cue, *cue.single_words())))
    lexicon, present = Lexicon([[] for _ in texts.segments], [], columns), np.unique(gold)
    fitted = LogisticRegression(C=INVERSE_PENALTY, max_iter=1000).fit(lexicon.held_by(texts), gold)
    weights, bias = np.zeros((len(columns), classes)), np.zeros(classes)
    # With two classes, scikit-learn gives only the second one's row.
    fitted_classes = present[-len(fitted.intercept_) :]
    weights[:, fitted_classes], bias[fitted_classes] = fitted.coef_.T, fitted.intercept_
    bias[present] -= np.log(np.bincount(gold)[present] / len(gold))
    return ShallowModel(lexicon, weights.round(DIGITS), bias.round(DIGITS))


def neutral_weights(cue_model: ShallowModel, texts: Texts, gold: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """p(label) / p(label | cues) for each row, with a mean of 1. `shares` are the labels' in the training rows."""
    given_cues = softmax(cue_model.logits(texts) + np.log(shares.clip(min=1e-12)), axis=1)[np.arange(len(gold)), gold]
    weights = (shares[gold] / given_cues).clip(max=LARGEST_WEIGHT)
    return weights / weights.mean()
