"""The commands that remove a finding, for a reader to copy."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class ShellFix:
    """For an audit's own page, where the reader ticks what to remove."""

    model: str = "MODEL"
    flags: Sequence[str] = ()
    has_ticks = True

    def commands(self, cues: str) -> str:
        fix = ["pessimix", "fix", self.model, "TRAIN", "--cues", cues, *self.flags, "--out", "fixed"]
        compare = ["pessimix", "compare", self.model, "fixed", "TEST", *self.flags, "--out", "proof"]
        return f"{shlex.join(fix)}\n{shlex.join(compare)}"


@dataclass(frozen=True)
class CardFix:
    """For the pipeline's report."""

    task: str
    has_ticks = False

    @property
    def introduction(self) -> str:
        return (
            f"To have it removed, put the first line under `cues` in data/tasks/{self.task}.yaml, and run the second:"
        )


def as_typed(path: str | Path) -> str:
    """From the working folder, since pages get passed around and an absolute path can name its owner."""
    return Path(os.path.relpath(path)).as_posix() if Path(path).is_absolute() else str(path)
