"""Tokenised rows on disk, mapped into memory so that only the rows in use are read."""

import math
import shutil
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from pessimix.errors import PessimixError, argument, inform
from pessimix.files import show_size
from pessimix.model.tokens import TokenRows

ARRAYS = ("ids", "type_ids", "lengths")


def allocate_states(name: str, folder: Path, keep: bool, shape: tuple[int, int]) -> np.ndarray:
    """Room on disk for the output of `with_frozen_states`, which can be larger than memory.

    Unless it is kept the file has no name, so the system frees it however the process ends.
    """
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "states.npy"
    if keep:
        path.unlink(missing_ok=True)  # so that what a killed run left counts as free
    size, free = np.dtype(np.float32).itemsize * math.prod(shape), shutil.disk_usage(folder).free
    if size > free:  # a mapped file that outgrows the disk kills the process, with no message
        raise PessimixError(
            f"{name}: the frozen layers' output needs {show_size(size)} of disk, but {folder} has {show_size(free)} "
            f"free. Free some space, use fewer rows, lower {argument('max_length')}, or set "
            f'{argument("frozen_layers")} to 0 or to "all", which stores one vector a row.'
        )
    inform(f"{name}: the frozen layers' output takes {show_size(size)} of disk.")
    if keep:
        return np.lib.format.open_memmap(path, "w+", np.float32, shape)
    with TemporaryFile(dir=folder) as file:
        return np.memmap(file, np.float32, "w+", shape=shape)


def write_rows(rows: TokenRows, folder: Path) -> None:
    """Write all but the states, which `allocate_states` has put there."""
    for name in ARRAYS:
        np.save(folder / f"{name}.npy", getattr(rows, name))


def read_rows(folder: Path) -> TokenRows:
    files = {name: folder / f"{name}.npy" for name in (*ARRAYS, "states")}
    return TokenRows(**{name: np.load(path, mmap_mode="r") for name, path in files.items() if path.exists()})
