"""The tables of an audit whose rows can have several labels. Each gives a two-class task for every label."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from pessimix.api.audit_sets import AuditSet, with_cluster
from pessimix.cues.texts import Texts
from pessimix.data.label_map import LabelMap, match_labels
from pessimix.data.labels import label_key
from pessimix.data.several_labels import SeveralLabels, classes_of, marks_of
from pessimix.data.tables import Table, source_of
from pessimix.errors import PessimixError, argument, warn
from pessimix.names import listed
from pessimix.predictors.base import Advance, Answers, Predictor
from pessimix.predictors.one_label import places_of
from pessimix.predictors.several_labels import open_several
from pessimix.shortcuts.answered import AnsweredSet
from pessimix.shortcuts.several_labels import SideBySide

PLACE = "place"  # the column that has each row's place in the table as it was given


@dataclass
class MarkedPredictor(Predictor):
    """Columns of a model's answers, for one table's rows."""

    labels: list[str]
    chosen: np.ndarray

    takes_new_texts, scores_each_label = False, True

    def answer(self, texts: Texts, advance: Advance = int) -> Answers:
        return Answers.of_labels(self.chosen)


@dataclass(frozen=True)
class SeveralSet(AuditSet):
    gold: SeveralLabels
    said: SeveralLabels | None  # from columns of answers
    places: Mapping[str, list[int]] | None = None  # the model's outputs for each label, once it is matched to them

    @classmethod
    def read(
        cls,
        given: Table,
        role: str,
        text: Sequence[str],
        label: Sequence[str],
        names: Mapping[Any, Any] | None,
        predictions: Sequence[str],
        cluster: str | None,
    ) -> Self:
        name = source_of(given, f"the {role} table")
        gold, said = SeveralLabels.read(given, text, label, name, "ood_" * (role == "ood")), None
        if predictions:
            marks, is_list = marks_of(given, predictions, name)
            if not is_list and len(predictions) != len(label):
                raise PessimixError(
                    f"Expected a column of lists in {argument('predictions')}, or a yes/no column for each of "
                    f"{listed(label)} in that order, but found {listed(predictions)}."
                )
            said = replace(gold, marks=marks if is_list else marks.set_axis(gold.labels, axis=1), is_list=True)
        table = with_cluster(gold.rows.assign(**{PLACE: np.arange(len(gold.rows))}), given, cluster, name)
        return cls(role, name, table, names or {}, gold, said)

    @staticmethod
    def of_columns(sets: Sequence[Any], columns: Sequence[str]) -> Predictor:
        said = [label for each in sets for label in each.said.labels]
        gold = [label for each in sets for label in each.gold.labels]
        if said and set(map(label_key, [*gold, *sets[0].names])).isdisjoint(map(label_key, said)):
            raise PessimixError(
                f'The column "{columns[0]}" holds {listed(said)}, which are not among the labels ({listed(gold)}). '
                f"Name a column of predicted labels, or say which is which with {argument('map')}."
            )
        return MarkedPredictor(list({label_key(label): label for label in [*said, *gold]}.values()), np.empty(0))

    def opened(self, model: Any, rule: str | None, **options: Any) -> Predictor:
        return open_several(model, self.gold.labels, **options)

    def as_probed(self, predictor: Predictor) -> SideBySide:
        """For each label that some of these rows have."""
        present = self.gold.marks.any()
        if not present.any():
            raise PessimixError(f"No row of {self.name} has any label. Check {argument('label')}.")
        if absent := list(present.index[~present]):
            warn(f"no row of {self.name} has the label {listed(absent)}, so it is not audited.")
        places = places_of(predictor.labels, self.gold.labels, self.names, self.name)
        return SideBySide(predictor, {label: places[label] for label in present.index[present]})

    def matched_to(self, predictor: Predictor) -> Self:
        """With the audited labels. Its "label" is the one to search each row under: its rarest, if it has any."""
        assert isinstance(predictor, SideBySide)
        outputs = predictor.whole.labels
        called = match_labels(outputs, self.names, pd.Series(self.gold.labels), self.name).names
        marks = pd.DataFrame({label: self.gold.has(called[outputs[at[0]]]) for label, at in predictor.places.items()})
        has = marks.to_numpy()
        searched = np.where(has.any(1), (has / has.sum(0).clip(min=1)).argmax(1), np.arange(len(has)) % has.shape[1])
        table = self.table.assign(label=np.reshape(predictor.labels, (-1, 2))[searched, has.any(1).astype(int)])
        return replace(self, table=table, gold=replace(self.gold, marks=marks), places=predictor.places)

    def answered_by(
        self, predictor: Predictor, beside: Mapping[str, Predictor], cache: Path | None
    ) -> list[AnsweredSet]:
        """The model is asked once for them all."""
        if said := self.said:
            predictor = MarkedPredictor(predictor.labels, np.column_stack(list(map(said.has, predictor.labels))) * 1)
        whole, tasks = self._answered(predictor, beside, cache), []
        for label, at in (self.places or {}).items():
            classes = classes_of(label)
            present, gold = np.unique(self.gold.has(label)[self.table[PLACE]], return_inverse=True)
            label_map = LabelMap(classes, [classes[each] for each in present.tolist()], {it: it for it in classes})
            shown = {name: each[:, at].max(1) for name, each in whole.shown.items()}
            answers = shown[predictor.rule]
            tasks.append(replace(whole, task=label, gold=gold, label_map=label_map, answers=answers, shown=shown))
        return tasks
