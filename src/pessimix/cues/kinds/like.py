"""`like` and `unlike`: a topic or a style, by a few examples. Given rows, it becomes a `Fitted` cue, without them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from pessimix.cues.cue import Cue
from pessimix.cues.entry import TEXT_COLUMNS, Entry, inside
from pessimix.cues.kinds.fitted import Fitted
from pessimix.cues.kinds.likeness import fit_likeness
from pessimix.cues.texts import Texts
from pessimix.cues.views import View
from pessimix.errors import PessimixError, inform
from pessimix.files import fingerprint
from pessimix.names import shorten

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MOST_EXAMPLES, LEAST_ROWS = 1_000, 20
WORDS_SHOWN, ROWS_SHOWN = 4, 3


@dataclass(frozen=True)
class Like(Cue):
    KEYS = ("like", "unlike", "in", "encoder")

    like: tuple[str, ...]
    unlike: tuple[str, ...] = ()
    segment: int | None = None
    encoder: str = ENCODER

    def fitted_to(self, texts: Texts) -> Fitted:
        return texts.remembered(self, lambda: self._fit(texts))

    def _fit(self, texts: Texts) -> Fitted:
        if len(texts) < LEAST_ROWS:
            raise PessimixError(f"A cue by examples needs {LEAST_ROWS} rows to fit, and there are {len(texts)}.")
        view = replace(View.of_style(texts, self.segment), encoder=self.encoder)
        view.check(texts, f"The cue like “{shorten(self.like[0])}”")
        cue = replace(fit_likeness(view, texts, self.like, self.unlike), origin=fingerprint(self.entry()))
        scores = cue.scores(texts)[:, 1]
        marks = ", ".join(f"“{word}”" for word in _telling_words(texts, scores > 0, self.segment))
        self._show(view.read(texts), scores)
        return replace(cue, about="the examples' topic or style" + f" ({marks})" * bool(marks))

    def _show(self, read: Sequence[str], scores: np.ndarray) -> None:
        taken, left = np.split(np.argsort(-scores, kind="stable"), [(scores > 0).sum()])
        inform(f"The cue like “{shorten(self.like[0])}” took {len(taken):,} of {len(read):,} rows.")
        for title, rows in (("Most alike", taken), ("Only just taken", taken[::-1]), ("Only just left", left)):
            for row in rows[:ROWS_SHOWN]:
                inform(f"  {title}: {shorten(read[row], 160)}")
        inform("  If it is wrong about some rows, copy them into like or unlike.")

    def rows(self, texts: Texts) -> np.ndarray:
        return self.fitted_to(texts).rows(texts)

    @property
    def can_be_subtracted(self) -> bool:
        return False

    def describe(self, pairs: bool) -> str:
        return "the examples' topic or style"

    def entry(self, columns: Sequence[str] = TEXT_COLUMNS) -> dict[str, Any]:
        optional = {"unlike": list(self.unlike), "encoder": self.encoder * (self.encoder != ENCODER)}
        given = {key: value for key, value in optional.items() if value}
        return {"like": list(self.like), **given, **inside(self.segment, columns)}

    @classmethod
    def from_entry(cls, entry: Entry) -> Self:
        like, unlike = (tuple(dict.fromkeys(entry.phrases(key))) for key in ("like", "unlike"))
        if both := [example for example in like if example in unlike]:
            raise ValueError(f'"{shorten(both[0])}" is in both like and unlike')
        if len(like) + len(unlike) > MOST_EXAMPLES:
            raise ValueError(f"it may have at most {MOST_EXAMPLES:,} examples. Put more than that in a column")
        return cls(like, unlike, entry.segment(), entry.text("encoder") or ENCODER)


def _telling_words(texts: Texts, is_taken: np.ndarray, segment: int | None) -> list[str]:
    """The words that most clearly mark the rows that were taken. They are the table's, and not the examples'."""
    view = View.of_words(texts, segment)
    held = view.matrix(texts) > 0
    rows = held.sum(axis=0)
    excess = (held.T @ is_taken.astype(float) - rows * is_taken.mean()) / np.sqrt(rows)
    return [view.words[number] for number in np.argsort(-excess, kind="stable")[:WORDS_SHOWN] if excess[number] > 0]
