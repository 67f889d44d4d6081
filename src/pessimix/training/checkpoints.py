"""The state from which a killed training goes on."""

import os
import pickle
import shutil
from pathlib import Path
from typing import Any

import torch

from pessimix.errors import warn

FORMAT_VERSION = 2  # in the folder's name, so that a checkpoint that holds other fields is not read


class Checkpoints:
    """One file for each phase of a run, under the fingerprint of its data, settings and code."""

    def __init__(self, run_folder: Path, fingerprint: str, seconds_between: float = 300) -> None:
        self.run_folder = run_folder
        self.folder = run_folder / f"{fingerprint}-{FORMAT_VERSION}"
        self.seconds_between = seconds_between

    def load(self, phase: str) -> dict[str, Any] | None:
        """None if there is no checkpoint, or only a damaged one."""
        if not (path := self.folder / f"{phase}.pt").exists():
            return None
        with path.open("rb") as file:
            try:
                return torch.load(file, map_location="cpu", weights_only=True)
            except (RuntimeError, EOFError, OSError, ValueError, pickle.UnpicklingError):
                warn(f"The checkpoint {path} is damaged, so {phase} trains from its first step again.")
                return None

    def save(self, phase: str, state: dict[str, Any]) -> None:
        """Replace the phase's checkpoint in one move, so that a kill leaves the old one or the new one."""
        self.folder.mkdir(parents=True, exist_ok=True)
        partial = self.folder / f"{phase}.partial"
        try:
            with partial.open("wb") as file:
                torch.save(state, file)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(self.folder / f"{phase}.pt")
        finally:
            partial.unlink(missing_ok=True)

    def clear(self) -> None:
        """Remove this run's checkpoints, and those that it left under earlier settings."""
        shutil.rmtree(self.run_folder, ignore_errors=True)
