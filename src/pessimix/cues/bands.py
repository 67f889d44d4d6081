"""Cutting a column of many numbers or dates into a few bands of about equal size."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

BANDS = 5
MAX_UNBANDED = 20  # so that ratings, months and small codes stay as they are
_NEEDLESS_DIGITS = re.compile(r"(\.0*\d{4})\d+|\.0$|[ T]00:00:00$")


def bands_of(cells: pd.Series) -> list[pd.Series]:
    """Where each band's cells lie on their scale, lowest band first. A column of other things has no band."""
    many = max(MAX_UNBANDED, cells.nunique() // 2)
    scales = (scale(cells).dropna() for scale in (_numbers, _dates))
    positions = next((found for found in scales if found.nunique() > many), pd.Series([], dtype=float))
    # Equal values share their middle rank, so a value that most rows have is a band of its own.
    return [band for _, band in positions.groupby((positions.rank() - 0.5) * BANDS // len(positions))]


def band_numbers(cells: Sequence[str], cuts: Sequence[str]) -> np.ndarray:
    """How many of the cuts each cell has reached, or -1 if it is not on their scale."""
    for scale in (_numbers, _dates):
        edges = scale(pd.Series(cuts, dtype=str))
        if edges.notna().all() and edges.is_unique and edges.is_monotonic_increasing:
            positions = scale(pd.Series(cells, dtype=str))
            return np.where(positions.isna(), -1, np.searchsorted(edges, positions, side="right"))
    raise ValueError("cuts: expected numbers, or dates such as 2024-06-30, from the lowest up")


def rounded(cell: str) -> str:
    return _NEEDLESS_DIGITS.sub(r"\1", cell)


def _numbers(cells: pd.Series) -> pd.Series:
    return pd.to_numeric(cells.mask(cells.str.match(r"0\d")), errors="coerce").astype(float)  # 007 is a code


def _dates(cells: pd.Series) -> pd.Series:
    dates = pd.to_datetime(cells.where(cells.str.match(r"\d{4}[-/]\d")), format="ISO8601", errors="coerce", utc=True)
    return (dates - pd.Timestamp("1970-01-01", tz="UTC")).dt.total_seconds()
