"""Whether a cue's words stand alone, or come with others that would give it away.

A planted word, or "Android", has nothing to do with the rest of its row, so hiding it ends its false alarms. A harmless
row that names a group is about the same things as a hateful one, and is still flagged once the name is hidden.
"""

import math

import numpy as np

from pessimix.cues.kinds import Cue
from pessimix.cues.words import words
from pessimix.fixing.problem import Problem
from pessimix.fixing.remedies.scramble import Scramble

LEAST_ROWS, MOST_ROWS = 20, 1500  # in each cell: with the cue or without it, and with its label or another
LEAST_AUC, STANDARD_ERRORS = 0.55, 2.5


def keeps_company(cue: Cue, problem: Problem) -> bool:
    """Whether the words that come with it in its label's rows also mark its rows of other labels."""
    gold, generator = problem.train.gold, np.random.default_rng(0)
    distinct = generator.permutation(list({row: place for place, row in enumerate(problem.train.texts.rows)}.values()))
    holds, is_own = cue.values(problem.train.texts) > 0, gold == problem.favoured_label(cue)
    cells = [distinct[(2 * is_own + holds)[distinct] == cell][:MOST_ROWS] for cell in range(4)]
    if min(map(len, cells)) < LEAST_ROWS:
        return False

    from sklearn.feature_extraction import FeatureHasher  # which takes a second
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import roc_auc_score

    used = np.concatenate(cells)
    left = Scramble(problem, {"": cue}).left_of(problem.train.texts.take(used.tolist()))
    hasher = FeatureHasher(2**16, input_type="string", alternate_sign=False)
    found, holds, is_own = hasher.transform(set(words(" ".join(row))) for row in left), holds[used], is_own[used]
    weights = LogisticRegression(C=0.1, solver="liblinear").fit(found[is_own], holds[is_own]).coef_[0]
    # Words that take its place, as "laptop" takes Android's, are not company.
    auc = roc_auc_score(holds[~is_own], found[~is_own] @ weights.clip(min=0))
    error = math.sqrt((1 / len(cells[0]) + 1 / len(cells[1])) / 12)
    return bool(auc > max(LEAST_AUC, 0.5 + STANDARD_ERRORS * error))
