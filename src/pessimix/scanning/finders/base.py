"""What a finder gives. It proposes from the labels of `sample.finding` alone, and `ranking` tests on the rest."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from pessimix.cues.cue import Cue
from pessimix.scanning.sample import Sample
from pessimix.scanning.suspects import Kind, SetAside


@dataclass(frozen=True, eq=False)
class Candidate:
    cue: Cue
    kind: Kind
    name: str
    subject: str  # what it is, as words that can follow "Rows with"
    words: Sequence[str] = ()
    other_words: Sequence[str] = ()
    unfairness: float = 1.0  # how unfair it looks, whatever is at stake
    is_fair: bool = False
    is_boilerplate: bool = False  # several words that stand in rows as one block
    among: Cue | None = None  # a column's value, if the link holds only in its rows


Finder = Callable[[Sample], Iterable[Candidate | SetAside]]
