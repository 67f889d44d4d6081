"""A user's own function of a row's texts. A file keeps only its name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from pessimix.cues.cue import Cue
from pessimix.cues.entry import TEXT_COLUMNS, Entry
from pessimix.cues.texts import Texts
from pessimix.errors import PessimixError


@dataclass(frozen=True)
class FunctionCue(Cue):
    """The rows for which a function of the text, or of a pair's two texts, is true."""

    KEYS = ("function",)
    can_be_saved = False

    name: str
    function: Callable[..., object] | None = None  # None where it was read back from a file

    def rows(self, texts: Texts) -> np.ndarray:
        if self.function is None:
            raise PessimixError(f'The cue "{self.name}" was a function, which files do not keep. Give it again.')
        return np.flatnonzero([bool(self.function(*row)) for row in texts.rows])

    def describe(self, pairs: bool) -> str:
        return f"the cue “{self.name}”"

    def short_name(self) -> str:
        return self.name

    def entry(self, columns: Sequence[str] = TEXT_COLUMNS) -> dict[str, Any]:
        return {"function": self.name}

    @classmethod
    def from_entry(cls, entry: Entry) -> Self:
        return cls(entry.fields["function"])

    def headline(self) -> dict[str, Any]:
        return self.entry()
