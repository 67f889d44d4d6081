"""The scan that every audit runs. It has no encoder, so it needs no download, and it never sees the model's answers."""

from collections.abc import Collection, Sequence

import numpy as np

from pessimix.config.audit import MiningSettings
from pessimix.cues.texts import Texts
from pessimix.names import column_key, distinct_names
from pessimix.predictors.records import AnswerColumns
from pessimix.scanning.search import suspects_in
from pessimix.scanning.several_labels import suspects_in_several
from pessimix.shortcuts.answered import AnsweredSet, choosing_rows
from pessimix.shortcuts.candidates import Candidate
from pessimix.shortcuts.echoes import echoes_answers
from pessimix.shortcuts.several_labels import gold_marks


def scanned_suspects(
    tasks: list[list[AnsweredSet]],
    columns: Sequence[str],
    ignored: Collection[str],
    taken: Collection[str],
    settings: MiningSettings,
) -> list[Candidate]:
    """Under names that are not `taken`. It looks at every other column but the `ignored` and the model's output."""
    iid, of_each_label = tasks[0][0], [sets[0] for sets in tasks]
    written_by_predict = AnswerColumns((), iid.label_map.model_labels, details=True).kinds
    ignored = set(map(column_key, [*ignored, *written_by_predict]))
    drawn = np.random.default_rng(settings.seed).permutation(np.flatnonzero(choosing_rows(tasks[0])))
    if not len(rows := np.sort(drawn[: settings.scan_rows])):
        return []
    texts = iid.texts.take(rows)
    others = {
        name: cells
        for name, cells in texts.columns.items()
        if column_key(name) not in ignored and not echoes_answers(name, cells, of_each_label, rows)
    }
    texts = Texts(texts.segments, others)
    if iid.task:
        found = suspects_in_several(texts, gold_marks(of_each_label).iloc[rows], columns, settings.seed)
        found = [it for place, it in enumerate(found) if all(it.cue != other.cue for other in found[:place])]
    else:
        found = suspects_in(texts, iid.gold[rows], iid.label_map.labels, columns, settings.seed)
    names = distinct_names([*taken, *(suspect.name for suspect in found)])[len(taken) :]
    return [
        Candidate(it.cue.fitted_to(iid.texts), suspect=name, kind=it.kind)
        for name, it in zip(names, found, strict=True)
    ]
