"""Labels that are scores, such as the share of raters who agreed, and no classes."""

from collections.abc import Sequence

import pandas as pd

from pessimix.errors import warn


def warn_of_shares(labels: Sequence[str], source: str) -> None:
    """Not an error, since 0, 0.5 and 1 may be the names of three classes."""
    values = pd.to_numeric(pd.Series(labels).str.replace(",", "."), errors="coerce")
    if len(values) > 2 and values.between(0, 1).all() and values.between(0, 1, inclusive="neither").any():
        warn(
            f"{source}: the labels are {len(values):,} numbers from {values.min():g} to {values.max():g}, and each "
            "counts as a class of its own, in no order. If they are scores, such as shares of raters, cut them at a "
            "threshold first: 0.5 or more as one class, say, and the rest as the other."
        )
