"""The rows that a comparison looks at apart: a whole set, a cue's rows and a group's."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from pessimix.cues.kinds import Cue
from pessimix.evaluation.paired_set import PairedSet


@dataclass(frozen=True)
class Subset:
    """Some of a set's rows, whatever their labels."""

    kind: str  # all, cue, without cue, word, value (of a cue that has many) or group
    name: str | None  # the cue's, or the group column's
    value: str | None  # the word, the value or the group
    rows: np.ndarray = field(repr=False)
    is_a_kind_of_text: bool = False  # such as a source, whose rows differ from the others in more than the cue

    @property
    def is_of_a_cue(self) -> bool:
        return self.kind not in ("all", "group")


def subsets_of(paired: PairedSet, cues: Mapping[str, Cue]) -> list[Subset]:
    """Those that have any rows. The whole set comes first."""

    def every() -> Iterator[Subset]:
        yield Subset("all", None, None, paired.rows)
        for name, cue in cues.items():
            if cue.many_valued:
                values = cue.values(paired.texts)
                for number, value in enumerate(cue.value_names):
                    yield Subset("value", name, value, np.flatnonzero(values == number), True)
            elif len(rows := cue.rows(paired.texts)):
                yield Subset("cue", name, None, rows, not cue.can_edit)
                yield Subset("without cue", name, None, paired.others(rows), not cue.can_edit)
                yield from (Subset("word", name, word.short_name(), word.rows(paired.texts)) for word in cue.members())
        # A column that is a cue has its slices already, and they are the cue's own cells.
        taken = {str(cue.needed_column).strip().casefold() for cue in cues.values() if cue.many_valued}
        for column, groups in paired.groups.items():
            if column.strip().casefold() not in taken:
                yield from (Subset("group", column, value, rows) for value, rows in groups.items())

    return [subset for subset in every() if len(subset.rows)]
