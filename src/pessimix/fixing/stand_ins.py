"""A subtraction reads only the text. So a column, or a cue that needs an encoder, is guessed from a row's words."""

from dataclasses import replace

import numpy as np

from pessimix.cues.kinds import Cue, Fitted
from pessimix.cues.views import View
from pessimix.fixing.problem import Problem


def with_stand_ins(problem: Problem) -> Problem:
    cues = {name: cue if cue.can_be_subtracted else _stand_in(cue, problem) for name, cue in problem.cues.items()}
    return replace(problem, cues=cues)


def _stand_in(cue: Cue, problem: Problem) -> Cue:
    """Values that go with the same label are pooled, since a thousand authors cannot be told apart."""
    texts, favoured = problem.train.texts, (problem.counts(cue) / problem.shares.clip(min=1e-12)).argmax(1)
    labels, pooled = np.unique(favoured[cue.values(texts)], return_inverse=True)
    if len(labels) == 1:
        return cue
    view = replace(View.of_words(texts), shapes=View.of_style(texts).shapes)
    return Fitted.imitating(view, texts, pooled, cue.describe(False), [problem.labels[label] for label in labels])
