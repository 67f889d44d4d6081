"""From a few examples and a table's own rows to a model of which rows are like them."""

from collections.abc import Sequence

from pessimix.cues.kinds.fitted import Fitted, as_rows
from pessimix.cues.texts import Texts
from pessimix.cues.views import View


def fit_likeness(view: View, texts: Texts, like: Sequence[str], unlike: Sequence[str]) -> Fitted:
    rows = view.matrix(texts)
    direction = view.matrix(as_rows(like, view)).mean(0) - rows.mean(0)
    scores = rows @ direction
    return Fitted.imitating(view, texts, (scores > scores.mean()).astype(int), "")
