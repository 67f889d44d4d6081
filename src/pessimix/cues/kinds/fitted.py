"""`fitted`: a small linear model over a view of the rows. `like` becomes one, and a scan's styles and topics are."""

from __future__ import annotations

import base64
import binascii
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import regex

from pessimix.cues.cue import WITHOUT_AND_WITH
from pessimix.cues.entry import TEXT_COLUMNS, Entry, inside
from pessimix.cues.kinds.side import ManyValued
from pessimix.cues.texts import Texts
from pessimix.cues.views import View
from pessimix.errors import PessimixError

STORED = np.dtype("<f2")
INVERSE_PENALTY = 30.0
ROWS_AT_ONCE = 20_000  # of embeddings
MOST_CLAUSES = 40  # of a row
# A saved cue's scores depend on this, so a change to it needs a migration.
_CLAUSE_END = regex.compile(
    r"(?<=\w\w[.!?…؟।]{1,5})\s+|(?<=[。！？，；])|\n|[,;]\s+|\s(?=(?:but|and|though|although|while|however)\s)"
)
_DAMAGED = "weights: they do not fit the rest of the cue. Copy its whole line again"


@dataclass(frozen=True)
class Fitted(ManyValued):
    """A row takes the value with the highest score, and value 0 scores 0."""

    KEYS = ("fitted", "values", "in", "encoder", "static", "by_clause", "origin", "shapes", "terms", "weights")

    about: str  # words that can follow "rows with"
    view: View = field(repr=False)
    weights: bytes = field(repr=False)  # (features + 1, values - 1), with the bias last
    names: tuple[str, ...] = WITHOUT_AND_WITH
    by_clause: bool = False  # a row scores as its best clause does
    origin: str = ""  # a digest of the examples that it was fitted from

    @classmethod
    def of(
        cls, view: View, weights: np.ndarray, bias: np.ndarray, about: str, names: Sequence[str] = WITHOUT_AND_WITH
    ) -> Self:
        """`weights` is (features, values)."""
        both = np.vstack([weights, bias])
        both = both[:, 1:] - both[:, :1]
        return cls(about, view, (both / (np.abs(both).max() or 1)).astype(STORED).tobytes(), tuple(names))

    @classmethod
    def imitating(
        cls, view: View, texts: Texts, values: np.ndarray, about: str, names: Sequence[str] = WITHOUT_AND_WITH
    ) -> Self:
        """Sorts these rows as nearly as it can into the given places in `names`, each of which some row must have."""
        from sklearn.linear_model import LogisticRegression

        model = LogisticRegression(C=INVERSE_PENALTY, class_weight="balanced", max_iter=300)
        return cls.of_classifier(view, model.fit(view.matrix(texts), values), about, names)

    @classmethod
    def of_classifier(cls, view: View, model: Any, about: str, names: Sequence[str] = WITHOUT_AND_WITH) -> Self:
        # With two values, scikit-learn gives only the second one's row.
        both = np.pad(np.vstack([model.coef_.T, model.intercept_]), [(0, 0), (len(names) - len(model.coef_), 0)])
        return cls.of(view, both[:-1], both[-1], about, names)

    def values(self, texts: Texts) -> np.ndarray:
        return self.scores(texts).argmax(axis=1)

    def scores(self, texts: Texts) -> np.ndarray:
        """(rows, values)."""
        parts = texts.chunks(ROWS_AT_ONCE) if self.view.encoder else [texts]
        return texts.remembered(self, lambda: np.vstack([np.empty((0, len(self.names))), *map(self._scores, parts)]))

    def _scores(self, texts: Texts) -> np.ndarray:
        units, starts = clauses_of(texts, self.view) if self.by_clause else (texts, np.arange(len(texts)))
        matrix, weights = self.view.matrix(units), np.frombuffer(self.weights, STORED).astype(float)
        if len(weights) != (matrix.shape[1] + 1) * (len(self.names) - 1):
            raise PessimixError(f"The cue of {self.about} was fitted with another encoder than {self.view.encoder}.")
        weights = np.pad(weights.reshape(-1, len(self.names) - 1), [(0, 0), (1, 0)])
        return np.maximum.reduceat(matrix @ weights[:-1] + weights[-1], starts)

    @property
    def value_names(self) -> Sequence[str]:
        return self.names

    @property
    def key(self) -> Hashable:
        return self.origin or self

    @property
    def can_be_subtracted(self) -> bool:
        return not self.view.encoder

    def obstacle(self, texts: Texts) -> str | None:
        try:
            self.scores(texts.take(range(min(1, len(texts)))))
        except PessimixError as error:
            return f"cannot be sorted by it. {str(error).rstrip('.')}"
        return None

    def describe(self, pairs: bool) -> str:
        return self.about

    def short_name(self) -> str:
        return self.about

    def entry(self, columns: Sequence[str] = TEXT_COLUMNS) -> dict[str, Any]:
        view = self.view
        fields = {
            "fitted": self.about, "values": list(self.names) * self.many_valued, **inside(view.segment, columns),
            "encoder": view.encoder, "static": view.static, "by_clause": self.by_clause, "origin": self.origin,
            "shapes": list(view.shapes), "terms": list(view.words), "weights": base64.b64encode(self.weights).decode(),
        }  # fmt: skip
        return {key: value for key, value in fields.items() if value}

    @classmethod
    def from_entry(cls, entry: Entry) -> Self:
        shapes, terms, names = (tuple(entry.phrases(key)) for key in ("shapes", "terms", "values"))
        view = View(entry.text("encoder") or None, entry.flag("static"), shapes, terms, entry.segment())
        names = names or WITHOUT_AND_WITH
        try:
            weights = base64.b64decode(entry.text("weights"), validate=True)
            stored = np.frombuffer(weights, STORED).reshape(-1, len(names) - 1)
        except (binascii.Error, ValueError):
            raise ValueError(_DAMAGED) from None
        embedded = len(stored) - 1 - len(shapes) - len(terms)
        if embedded < 0 or bool(embedded) != bool(view.encoder) or not np.isfinite(stored).all():
            raise ValueError(_DAMAGED)
        return cls(entry.text("fitted"), view, weights, names, entry.flag("by_clause"), entry.text("origin"))


def clauses_of(texts: Texts, view: View) -> tuple[Texts, np.ndarray]:
    """Each clause that the view reads as a row of its own, and where each row's clauses start."""
    parts = ([part.strip() for part in _CLAUSE_END.split(text) if part.strip()] for text in view.read(texts))
    rows = [clauses[:MOST_CLAUSES] or [""] for clauses in parts]
    return as_rows([clause for row in rows for clause in row], view), np.cumsum([0, *map(len, rows)])[:-1]


def as_rows(texts: Sequence[str], view: View) -> Texts:
    """With these texts where the view reads them."""
    return Texts([texts] * (1 + (view.segment or 0)))
