"""A column of a model's answers as a predictor. It answers its own rows, and can be asked nothing else."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from pessimix.cues.texts import Texts
from pessimix.data.labels import canonical_labels, label_key
from pessimix.errors import PessimixError, argument, warn
from pessimix.limits import MAX_CLASSES
from pessimix.predictors.base import Advance, Answers, Predictor


@dataclass
class ColumnPredictor(Predictor):
    labels: list[str]
    answers: pd.Series

    takes_new_texts = False

    def answer(self, texts: Texts, advance: Advance = int) -> Answers:
        numbers = pd.Index(map(label_key, self.labels)).get_indexer(self.answers.map(label_key))
        return Answers.of_labels(numbers)


def labels_of_answers(answers: pd.Series, gold: Iterable[str], names: Mapping[Any, Any]) -> list[str]:
    """The labels of the model that gave these answers: those that it used, and the gold ones that it might have."""
    gold = set(gold)
    if (classes := len(set(map(label_key, gold)))) > MAX_CLASSES:
        raise PessimixError(
            f"The rows have {classes:,} different labels, and the limit is {MAX_CLASSES}. Check that "
            f"{argument('label')} names a column of classes, and not of ids, texts or scores."
        )
    renamed, targets = set(map(label_key, names)), set(map(label_key, names.values()))
    unmapped = sorted(label for label in gold if label_key(label) not in targets - renamed)
    known = list({label_key(label): str(label) for label in [*names, *unmapped]}.values())
    used = canonical_labels(answers, known)
    usable = used.map(label_key).isin(renamed | set(map(label_key, gold)))
    others = sorted(set(used[~usable]))
    if usable.mean() < 0.5 or len(others) > MAX_CLASSES:
        raise PessimixError(
            f'The column "{answers.name}" holds {", ".join(others[:5])}, which are not among the labels '
            f"({', '.join(sorted(gold)[:10])}). Name a column of predicted labels, not of scores, or say which "
            f"is which with {argument('map')}."
        )
    if others:
        warn(f'{(~usable).sum():,} answers in "{answers.name}", such as {others[0]}, are no label, and count as wrong.')
    return sorted({*known, *used})
