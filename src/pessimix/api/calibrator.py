"""Setting the budgeted rule, with a progress bar."""

from collections.abc import Iterable, Sequence

import pandas as pd

from pessimix.cues.kinds import Cue
from pessimix.progress import progress
from pessimix.training.calibration import Calibrator
from pessimix.training.shallow import STEPS_BEFORE_FITTING


def fit_calibrator(
    train: pd.DataFrame,
    dev: pd.DataFrame,
    labels: Sequence[str],
    budget: float,
    max_length: int | None,
    ignored: Iterable[Cue] = (),
) -> Calibrator:
    """`max_length` is the model's. A word takes at least one token, so it reads no more words than that."""
    with progress("Fitting the shallow model", STEPS_BEFORE_FITTING + len(labels)) as advance:
        return Calibrator(train, dev, labels, budget, max_length, advance, ignored)
