"""The commands that remove a finding, for a reader to copy."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pessimix.config.cues import cue_line
from pessimix.shortcuts.cue_file import FILE_NAME
from pessimix.shortcuts.findings import Finding, Findings

ONE_CUE_FILE = "one-cue.yaml"


@dataclass(frozen=True)
class ShellFix:
    """For an audit's own page."""

    model: str = "MODEL"
    flags: Sequence[str] = ()
    introduction = "To remove it, run this, with your training file for TRAIN:"

    def for_all(self, folder: str) -> str:
        return self._fix(f"{folder}/{FILE_NAME}")

    def for_one(self, finding: Finding, found: Findings) -> str | None:
        line = _line(finding, found)
        return line and f"printf '%s\\n' {shlex.quote(line)} > {ONE_CUE_FILE}\n{self._fix(ONE_CUE_FILE)}"

    def comparison(self) -> str:
        return shlex.join(["pessimix", "compare", self.model, "fixed", "TEST", *self.flags, "--out", "proof"])

    def _fix(self, cues: str) -> str:
        return shlex.join(["pessimix", "fix", self.model, "TRAIN", "--cues", cues, *self.flags, "--out", "fixed"])


@dataclass(frozen=True)
class CardFix:
    """For the pipeline's report."""

    task: str

    @property
    def introduction(self) -> str:
        return (
            f"To have it removed, put the first line under `cues` in data/tasks/{self.task}.yaml, and run the second:"
        )

    def for_one(self, finding: Finding, found: Findings) -> str | None:
        line = _line(finding, found)
        return line and f"{line}\ndvc repro"


def _line(finding: Finding, found: Findings) -> str | None:
    return cue_line(finding.name or finding.cue.short_name(), finding.cue, found.summary.text_columns)


def as_typed(path: str | Path) -> str:
    """From the working folder, since pages get passed around and an absolute path can name its owner."""
    return Path(os.path.relpath(path)).as_posix() if Path(path).is_absolute() else str(path)
