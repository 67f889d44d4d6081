"""The rows that a comparison looks at apart: a whole set, a cue's rows and a group's."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from pessimix.config.cues import usable_cues
from pessimix.cues.kinds import Cue
from pessimix.cues.texts import Texts
from pessimix.errors import warn

Groups = Mapping[str, Mapping[str, np.ndarray]]  # column -> value -> rows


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


@dataclass(frozen=True)
class Division:
    """How one set is divided. No label and no answer has a part in it."""

    cues: dict[str, Cue]  # those that can sort its rows
    subsets: list[Subset]  # those that have any rows. The whole set comes first


def divide(sets: Mapping[str, tuple[Texts, Groups]], cues: Mapping[str, Cue]) -> dict[str, Division]:
    divisions = {}
    for name, (texts, groups) in sets.items():
        usable = usable_cues(cues, texts, name)
        divisions[name] = Division(usable, [each for each in _subsets(texts, groups, usable) if len(each.rows)])
    tried = {name for each in divisions.values() for name in each.cues}
    matched = {subset.name for each in divisions.values() for subset in each.subsets if subset.is_of_a_cue}
    if unmatched := [name for name in cues if name in tried - matched]:
        warn(f"no row holds these cues, so nothing is shown for them: {', '.join(unmatched[:10])}.")
    return divisions


def _subsets(texts: Texts, groups: Groups, cues: Mapping[str, Cue]) -> Iterator[Subset]:
    yield Subset("all", None, None, every := np.arange(len(texts)))
    for name, cue in cues.items():
        if cue.many_valued:
            values = cue.values(texts)
            for number, value in enumerate(cue.value_names):
                yield Subset("value", name, value, np.flatnonzero(values == number), True)
        elif len(rows := cue.rows(texts)):
            yield Subset("cue", name, None, rows, not cue.can_edit)
            yield Subset("without cue", name, None, np.delete(every, rows), not cue.can_edit)
            yield from (Subset("word", name, word.short_name(), word.rows(texts)) for word in cue.members())
    # A column that is a cue has its slices already, and they are the cue's own cells.
    taken = {str(cue.needed_column).strip().casefold() for cue in cues.values() if cue.many_valued}
    for column, its_groups in groups.items():
        if column.strip().casefold() not in taken:
            yield from (Subset("group", column, value, rows) for value, rows in its_groups.items())
