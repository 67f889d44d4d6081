"""Tokenised rows on disk, mapped into memory so that only the rows in use are read."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from pessimix.model.tokens import TokenRows

ARRAYS = ("ids", "type_ids", "lengths")


def states_allocator(folder: Path) -> Callable[[tuple[int, int]], np.ndarray]:
    """For `with_frozen_states`, whose output can be larger than memory."""
    folder.mkdir(parents=True, exist_ok=True)
    return lambda shape: np.lib.format.open_memmap(folder / "states.npy", "w+", np.float32, shape)


def write_rows(rows: TokenRows, folder: Path) -> None:
    """Write all but the states, which `states_allocator` has put there."""
    for name in ARRAYS:
        np.save(folder / f"{name}.npy", getattr(rows, name))


def read_rows(folder: Path) -> TokenRows:
    files = {name: folder / f"{name}.npy" for name in (*ARRAYS, "states")}
    return TokenRows(**{name: np.load(path, mmap_mode="r") for name, path in files.items() if path.exists()})
