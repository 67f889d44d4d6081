"""Swapping two folders in one step, which Linux and macOS can do and Python has no call for."""

import ctypes
import os
import sys
from pathlib import Path

AT_FDCWD = -100
SWAP = 2  # RENAME_EXCHANGE on Linux, and RENAME_SWAP on macOS


def exchange(first: Path, second: Path) -> bool:
    """False, with nothing changed, where the system or the file system cannot (NFS, for one)."""
    system, one, other = ctypes.CDLL(None), os.fsencode(first), os.fsencode(second)
    if sys.platform == "darwin":
        return system.renamex_np(one, other, SWAP) == 0
    return hasattr(system, "renameat2") and system.renameat2(AT_FDCWD, one, AT_FDCWD, other, SWAP) == 0
