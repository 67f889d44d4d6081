"""From a few examples, and a table's own rows, to a model of which rows are like them.

Examples that say alike things name a topic, which is looked for clause by clause: a review's one clause about the
waiter is lost in the embedding of the whole. Examples that do not must share a source or a style, and that is a split
of the table's own rows which they only point to.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pessimix.cues.kinds.fitted import Fitted, as_rows, clauses_of
from pessimix.cues.texts import Texts
from pessimix.cues.views import View

ROWS_FITTED, ROWS_FOR_THE_MEAN = 3_000, 300
TOPIC_COSINE = 0.12  # between examples, about the table's mean. Those of one source have up to 0.07
NEAR_ENOUGH = 0.6  # of the score that an example gets from the others
SLANTS = ("good", "great", "excellent", "pleasant", "wonderful"), ("bad", "terrible", "poor", "unpleasant", "awful")
LEAST_LEAN, SLANT_WEIGHT = 0.5, 0.5  # in standard deviations of the clauses, and beside 1 for the topic
ROUNDS, ANCHOR = 10, 0.4  # how hard the examples pull a split towards them, where the rows pull with 1
EXAMPLE_WEIGHT, INVERSE_PENALTY = 20.0, 30.0


def fit_likeness(view: View, texts: Texts, like: Sequence[str], unlike: Sequence[str]) -> Fitted:
    """`view` has an encoder and shapes."""
    texts, meaning = _sample(texts, ROWS_FITTED), replace(view, shapes=())
    examples = _unit(meaning.matrix(as_rows(like, view)) - meaning.matrix(_sample(texts, ROWS_FOR_THE_MEAN)).mean(0))
    cosines = (examples @ examples.T)[np.triu_indices(len(like), 1)]
    if len(cosines) and cosines.mean() < TOPIC_COSINE and (split := _split(view, texts, like, unlike)):
        return split
    return _topic(meaning, texts, like, unlike)


def _topic(view: View, texts: Texts, like: Sequence[str], unlike: Sequence[str]) -> Fitted:
    clauses, starts = clauses_of(texts, view)
    features = view.matrix(clauses)
    examples, example_starts = clauses_of(as_rows([*like, *unlike], view), view)
    parts, mean = np.split(view.matrix(examples), example_starts[1:]), features.mean(0)
    means = np.array([part.mean(0) for part in parts]) - mean
    liked, unliked = np.split(means, [len(like)])
    slant = SLANT_WEIGHT * _slant(view, features - mean, liked)
    direction = _unit(_unit(_direction(liked, unliked)) + slant)
    scores = (features - mean) @ direction
    cut = _best_cut(np.maximum.reduceat(scores, starts))
    if len(like) > 1:  # a rare topic is no half of the table, and its examples show how close its rows lie
        others = (_unit(_direction(np.delete(liked, n, 0), unliked)) + slant for n in range(len(like)))
        held_out = [((part - mean) @ _unit(other)).max() for part, other in zip(parts, others, strict=False)]
        cut = max(cut, NEAR_ENOUGH * float(np.mean(held_out)))
    best = np.array([part[(part @ direction).argmax()] for part in parts])
    return replace(_learned(view, features, scores > cut, best, len(like)), by_clause=True)


def _slant(view: View, clauses: np.ndarray, examples: np.ndarray) -> np.ndarray:
    """The way from blame to praise or back, if the examples all lean that way, and otherwise 0. All are centred.

    An encoder puts "the waiter was rude" next to "the waiter was kind", so likeness alone would take both.
    """
    praise, blame = (view.matrix(as_rows([f"It was {word}." for word in side], view)).mean(0) for side in SLANTS)
    axis = _unit(praise - blame)
    axis *= np.sign((examples @ axis).mean())
    leans = examples @ axis / ((clauses @ axis).std() + 1e-9)
    return axis * (leans.mean() > LEAST_LEAN and leans.min() > -LEAST_LEAN / 2)


def _split(view: View, texts: Texts, like: Sequence[str], unlike: Sequence[str]) -> Fitted | None:
    """Two-means that starts from the examples. None if it ends in a split that they do not point to."""
    features, examples = view.matrix(texts), view.matrix(as_rows([*like, *unlike], view))
    rows, given = features - features.mean(0), examples - features.mean(0)
    # Meaning and style get an equal say, however much each varies.
    blocks = np.split(rows**2, [rows.shape[1] - len(view.shapes)], axis=1)
    scale = np.concatenate([np.full(block.shape[1], 1 / (block.sum(1).mean() + 1e-9)) for block in blocks])
    direction = start = _unit(_direction(given[: len(like)], given[len(like) :]))
    for _ in range(ROUNDS):
        scores = rows @ (direction * scale)
        is_taken = scores > (cut := _best_cut(scores))
        agreeing = (given @ (direction * scale) > cut) == (np.arange(len(given)) < len(like))
        direction = _unit(is_taken @ rows) + ANCHOR * start
    return _learned(view, features, is_taken, examples, len(like)) if agreeing.mean() > 0.5 else None


def _learned(view: View, features: np.ndarray, is_taken: np.ndarray, examples: np.ndarray, like: int) -> Fitted:
    """Each example outweighs the rows around it, so that she can put a wrong row right. `like` of them come first."""
    from sklearn.linear_model import LogisticRegression

    values = np.append(is_taken, np.arange(len(examples)) < like)
    weights = np.append(np.ones(len(features)), np.full(len(examples), EXAMPLE_WEIGHT))
    model = LogisticRegression(C=INVERSE_PENALTY, max_iter=300).fit(np.vstack([features, examples]), values, weights)
    return Fitted.of_classifier(view, model, "")


def _direction(like: np.ndarray, unlike: np.ndarray) -> np.ndarray:
    """Of centred vectors. The table's mean, which is 0, counts as one more that is unlike."""
    return like.mean(0) - unlike.sum(0) / (len(unlike) + 1)


def _best_cut(scores: np.ndarray) -> float:
    """The one that leaves the least variance on its two sides, which is Otsu's."""
    ordered, below = np.sort(scores), np.arange(1, len(scores))
    place = np.argmax(np.cumsum(ordered - ordered.mean())[:-1] ** 2 / (below * (len(scores) - below)))
    return float(ordered[place : place + 2].mean())


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


def _sample(texts: Texts, most: int) -> Texts:
    return texts.take(np.random.default_rng(0).permutation(len(texts))[:most])
