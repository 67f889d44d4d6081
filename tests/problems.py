"""Fixes to be made on synthetic rows."""

from simulated import LABELS, rows

from pessimix.cues.kinds import AnyWord
from pessimix.cues.texts import Texts
from pessimix.fixing.problem import Problem, Rows

WORDS = {"signal": (0.1, 0.8), "jew": (0.02, 0.2), "gay": (0.02, 0.2)}
GROUPS = AnyWord(("jew", "gay"), 0)


def as_rows(table):
    return Rows(Texts([table["text"].tolist()]), table["label"].map(LABELS.index).to_numpy())


def problem_of(cues, train=None, dev=None):
    return Problem(
        LABELS,
        cues,
        as_rows(rows(2000, 0, WORDS) if train is None else train),
        as_rows(rows(2000, 1, WORDS) if dev is None else dev),
    )
