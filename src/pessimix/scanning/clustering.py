"""Ways to cut rows in two that follow how their words go together, and are not simply the label."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.sparse.linalg import LinearOperator, svds
from scipy.special import expit, logit
from sklearn.linear_model import Ridge

from pessimix.scanning.links import Link

COMPONENTS, OWN_COMPONENTS, LABEL_DIRECTIONS = 20, 4, 3
PENALTY, ROUNDS, STEPS = 1.0, 3, 5
SHAPE_SCALE, LEAST_Z = 0.4, 3.0
LABEL_SCALE = 10  # so that the penalty hardly touches the labels' own weights


@dataclass(frozen=True)
class Cut:
    """A row is on the high side if its features times these weights pass the threshold."""

    weights: np.ndarray
    threshold: float


def cuts(matrix: csr_array, shapes: int, is_label: np.ndarray, seed: int) -> Iterator[Cut]:
    """Of those that go with a label. The first features, as many as `shapes`, are of style, and the rest are words."""
    with_labels = hstack([matrix, csr_array(LABEL_SCALE * is_label)], format="csr")
    for places in _axes(matrix, shapes, is_label, seed):
        high, _ = _two_groups(places, np.ones((len(places), 1)), (places > places.mean()).astype(float))
        if Link.of_each(np.array([high, 1 - high]) @ is_label, is_label.sum(0)).z.max() < LEAST_Z:
            continue
        high, threshold = _two_groups(places, is_label, high)
        # The labels are fitted beside the words and then dropped, so a word that only means a label gets no weight.
        # That keeps the few rows which go against the link on their true side, and a fix rests on those.
        for _ in range(ROUNDS):
            weights = Ridge(PENALTY, tol=1e-3).fit(with_labels, high).coef_[: matrix.shape[1]]
            high, threshold = _two_groups(matrix @ weights, is_label, high)
        yield Cut(weights, threshold)


def _axes(matrix: csr_array, shapes: int, is_label: np.ndarray, seed: int) -> Iterator[np.ndarray]:
    """Each row's place along some of the main ways in which rows differ: first those that best follow the labels.

    Words that mean a label seldom stand together, so the main components hold little of them. A source's words do.
    """
    squares = matrix.power(2).sum(0)
    scales = 1 / np.sqrt(squares + np.median(squares[shapes:]) + 1e-9)  # or the commonest words would drown the rest
    scales[:shapes] *= SHAPE_SCALE
    scaled = matrix.multiply(scales).tocsr()
    # Length would be the first component, and has a finder of its own.
    plain = np.linalg.qr(np.column_stack([np.ones(len(is_label)), matrix[:, shapes:].sum(1)]))[0]

    def rest(values: np.ndarray) -> np.ndarray:
        return values - plain @ (plain.T @ values)

    operator = LinearOperator(scaled.shape, lambda v: rest(scaled @ v), lambda v: scaled.T @ rest(v), dtype=float)
    places, sizes, components = svds(operator, COMPONENTS, tol=1e-2, random_state=seed)
    contrasts = (is_label - is_label.mean(0)) / np.sqrt(is_label.sum(0).clip(min=1))
    directions = np.linalg.svd(sizes[:, None] * (places.T @ contrasts), full_matrices=False)[0]
    places = scaled @ components.T
    yield from (places @ directions[:, : min(LABEL_DIRECTIONS, is_label.shape[1] - 1)]).T
    yield from places[:, np.argsort(-sizes)[:OWN_COMPONENTS]].T


def _two_groups(scores: np.ndarray, strata: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, float]:
    """Each row's chance to be in the higher of two normal groups, and the score half way between them.

    `strata` is (rows, strata), and each stratum has its own shares of the groups.
    """
    for _ in range(STEPS):
        top, bottom = (side @ scores / (side.sum() + 1e-9) for side in (high, 1 - high))
        variance = np.mean(high * (scores - top) ** 2 + (1 - high) * (scores - bottom) ** 2) + 1e-12
        prior = strata @ ((high @ strata + 1) / (strata.sum(0) + 2))
        high = expit((top - bottom) / variance * (scores - (top + bottom) / 2) + logit(prior))
    return high, float(top + bottom) / 2
