"""A fitted scikit-learn classifier as a predictor. Its answers are those of `predict`, whatever its scores say."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from scipy.special import log_softmax

from pessimix.cues.texts import Texts
from pessimix.errors import PessimixError, argument
from pessimix.names import TRAINS_ONE_LABEL
from pessimix.predictors.base import Advance, Answers, Predictor
from pessimix.predictors.function import as_list, checked_labels, in_calls
from pessimix.predictors.label_scores import LabelScoresReader, of_logits

PICKS_ONE = "These rows have several labels, but the estimator does not answer 0 or 1 for each."


@dataclass
class EstimatorPredictor(Predictor):
    estimator: Any
    columns: Sequence[str]  # her names for the texts

    def __post_init__(self) -> None:
        self.labels = self._labels()
        self._fitted_on = list(getattr(self.estimator, "feature_names_in_", ()))
        if self._fitted_on and not set(self.columns) <= set(self._fitted_on):
            raise PessimixError(
                f"The estimator was fitted on the columns {', '.join(self._fitted_on[:10])}, but {argument('text')} "
                f"names {', '.join(self.columns)}. Give the table's texts the name that the estimator knows."
            )
        # An estimator does not record whether it was fitted on a list or a Series, nor always that it was on a table.
        self._forms = [self._table] if self._fitted_on else [as_list, self._series, self._table]

    def answer(self, texts: Texts, advance: Advance = int) -> Answers:
        return Answers.joined([self._answer(some) for some in in_calls(texts, advance)])

    def refitted(self, texts: Texts, gold: np.ndarray, weights: np.ndarray) -> "EstimatorPredictor":
        """A copy that is fitted to these rows, given in the form that it answers. This one stays as it is."""
        from pessimix.predictors.refitting import refitted

        self._predict(texts.take([0, 1]))
        form, answers = self._forms[0], np.asarray(self.estimator.classes_)[gold]
        return replace(self, estimator=refitted(self.estimator, lambda rows: form(texts.take(rows)), answers, weights))

    def _labels(self) -> list[str]:
        if EachLabelEstimator.suits(self.estimator):
            raise PessimixError(f"This estimator has several outputs. {TRAINS_ONE_LABEL}.")
        return checked_labels(self.estimator.classes_)

    def _answer(self, texts: Texts) -> Answers:
        chosen = self._predict(texts)
        if hasattr(self.estimator, "predict_proba"):
            return Answers.of_probabilities(np.asarray(self.estimator.predict_proba(self._forms[0](texts))), chosen)
        if hasattr(self.estimator, "decision_function") and not self._scores_pairs_of_labels():
            margins = np.asarray(self.estimator.decision_function(self._forms[0](texts)), float)
            logits = np.column_stack([np.zeros_like(margins), margins]) if margins.ndim == 1 else margins
            return replace(Answers.of_scores(log_softmax(logits, axis=1)), chosen=chosen)
        return Answers.of_labels(chosen)

    def _predict(self, texts: Texts) -> np.ndarray:
        said = self._said(texts, len(texts))
        if (chosen := pd.Index(self.estimator.classes_).get_indexer(said)).min() < 0:
            raise PessimixError(f"The estimator answered {said[chosen.argmin()]!r:.60}, which is not in classes_.")
        return chosen

    def _said(self, texts: Texts, shape: int | tuple[int, int]) -> np.ndarray:
        """From the first form of input that the estimator takes, which it is given from then on."""
        errors = []
        for form in self._forms:
            try:
                said = self.estimator.predict(form(texts))
                said = np.reshape(said.toarray() if issparse(said) else said, shape)
            except (AttributeError, LookupError, TypeError, ValueError) as error:
                errors.append(error)
                continue
            self._forms = [form]
            return said
        cause = str(errors[0]).partition("\n")[0].rstrip(".:")
        raise PessimixError(
            f"The estimator failed on these rows ({type(errors[0]).__name__}: {cause:.200}). Give the whole "
            "pipeline, with its vectorizer, and a table that has every column that it reads."
        ) from errors[0]

    def _series(self, texts: Texts) -> pd.Series:
        return pd.Series(as_list(texts), name=self.columns[0] if self.columns else None)

    def _table(self, texts: Texts) -> pd.DataFrame:
        cells = {**texts.columns, **dict(zip(self.columns, texts.segments, strict=True))}
        return pd.DataFrame({name: list(cells[name]) for name in self._fitted_on or cells if name in cells})

    def _scores_pairs_of_labels(self) -> bool:
        """An SVC can be set to give a margin for each pair of labels, and with three there are as many of those."""
        fitted = getattr(self.estimator, "best_estimator_", self.estimator)
        settings = fitted.get_params() if hasattr(fitted, "get_params") else {}
        return len(self.labels) > 2 and any(
            name.endswith("decision_function_shape") and value == "ovo" for name, value in settings.items()
        )


@dataclass
class EachLabelEstimator(EstimatorPredictor):
    """One that was fitted on a column of 0 and 1 for each label. It does not record their `names`."""

    names: Iterable[Any] | None

    scores_each_label = True

    @staticmethod
    def suits(estimator: Any) -> bool:
        fitted = getattr(estimator, "best_estimator_", estimator)
        fitted = fitted.steps[-1][1] if hasattr(fitted, "steps") else fitted
        return bool(np.ndim(estimator.classes_[0]) or getattr(fitted, "multilabel_", False))

    def _labels(self) -> list[str]:
        outputs = len(self.estimator.classes_)
        if isinstance(self.estimator.classes_[0], str):
            raise PessimixError(PICKS_ONE)
        if (
            self.names is None
            or isinstance(self.names, set | frozenset)
            or len(names := checked_labels(self.names, 1)) != outputs
        ):
            raise PessimixError(
                f"The estimator does not know the names of its {outputs} outputs. Give them as {argument('labels')}, "
                "in the order of the columns that it was fitted on."
            )
        return names

    def _answer(self, texts: Texts) -> Answers:
        reader, said = LabelScoresReader(self.labels), self._said(texts, (len(texts), -1))
        if said.shape[1] != len(self.labels) or not np.isin(said, (0, 1)).all():
            raise PessimixError(PICKS_ONE)
        chosen, rows = said.astype(int), self._forms[0](texts)
        if hasattr(self.estimator, "predict_proba"):
            return replace(reader.read(self.estimator.predict_proba(rows), texts.rows), chosen=chosen)
        if hasattr(self.estimator, "decision_function"):
            return replace(of_logits(np.asarray(self.estimator.decision_function(rows), float)), chosen=chosen)
        return Answers.of_labels(chosen)
