"""Fitting a copy of a scikit-learn classifier to weighted rows, whatever it is wrapped in."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import ClassifierMixin, clone
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.utils.validation import has_fit_parameter

from pessimix.errors import inform

MOST_GROWTH = 4  # of a table whose rows are repeated in place of weights


def refitted(estimator: Any, inputs: Callable[[np.ndarray], Any], answers: np.ndarray, weights: np.ndarray) -> Any:
    """`inputs` gives the rows of those numbers, in the form that the estimator takes."""
    rows = np.arange(len(answers))
    if not np.allclose(weights, 1):
        # Routing also takes the weights to a search's scorer, which would otherwise reward the shortcut.
        with config_context(enable_metadata_routing=True), suppress(NotImplementedError, UnsetMetadataPassedError):
            if _request_weights(copy := _unfitted(estimator)):
                return copy.fit(inputs(rows), answers, sample_weight=weights)
        inform("This estimator cannot be given row weights, so each row is repeated in proportion to its weight.")
        rows = _repeated(weights)
    return _unfitted(estimator).fit(inputs(rows), answers[rows])


def _unfitted(estimator: Any) -> Any:
    """A frozen classifier is thawed, or nothing would change. A frozen transformer stays as it is."""
    copy = clone(estimator.estimator if isinstance(estimator, FrozenEstimator) else estimator)
    for name, part in copy.get_params().items():
        if isinstance(part, FrozenEstimator) and hasattr(part, "classes_") and hasattr(part, "predict"):
            copy.set_params(**{name: _unfitted(part)})
    return copy


def _request_weights(estimator: Any) -> bool:
    """Have each part that takes weights ask for them. False if a classifier at the end of it all takes none."""
    for part in _parts(estimator):
        if has_fit_parameter(part, "sample_weight") and hasattr(part, "set_fit_request"):
            part.set_fit_request(sample_weight=True)
        elif hasattr(part, "predict") and not any(hasattr(inner, "predict") for inner in list(_parts(part))[1:]):
            return False
        if isinstance(part, ClassifierMixin) and hasattr(part, "set_score_request"):
            part.set_score_request(sample_weight=True)
        if isinstance(scoring := getattr(part, "scoring", None), str) and scoring in get_scorer_names():
            part.set_params(scoring=get_scorer(scoring).set_score_request(sample_weight=True))
    return True


def _parts(value: Any) -> Iterator[Any]:
    """It and each estimator in its settings, such as a pipeline's steps and those that a search tries."""
    if hasattr(value, "get_params") and not isinstance(value, type | FrozenEstimator):
        yield value
        value = value.get_params(deep=False)
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ():
        yield from _parts(inner)


def _repeated(weights: np.ndarray) -> np.ndarray:
    """Row numbers. A row's copies are neighbours, so that unshuffled folds do not test on the rows that they fit."""
    ends = np.cumsum(weights / max(weights.min(), weights.mean() / MOST_GROWTH))
    return np.searchsorted(ends, np.arange(0.5, ends[-1]))
