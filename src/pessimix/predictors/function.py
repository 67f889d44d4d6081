"""A user's function, such as a call to an API, as a predictor."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from pessimix.cues.texts import Texts
from pessimix.data.labels import label_key
from pessimix.errors import PessimixError, argument
from pessimix.limits import MAX_CLASSES, MIN_CLASSES
from pessimix.predictors.base import Advance, Answers, Predictor
from pessimix.predictors.label_scores import LabelScoresReader
from pessimix.predictors.outputs import OutputReader

ROWS_PER_CALL = 256


class FunctionPredictor(Predictor):
    """The function takes a list of texts, or of pairs. It returns scores for each row, or a label."""

    reader, fewest_labels = OutputReader, MIN_CLASSES

    def __init__(self, function: Callable[[list[Any]], Any], labels: Iterable[Any]) -> None:
        is_ordered = not isinstance(labels, set | frozenset)
        names = checked_labels(labels if is_ordered else sorted(labels, key=str), self.fewest_labels)
        # The method of an estimator, such as its predict_proba, knows the order of its own columns.
        classes = list(map(label_key, getattr(getattr(function, "__self__", None), "classes_", ())))
        if classes and sorted(classes) == sorted(map(label_key, names)):
            names, is_ordered = sorted(names, key=lambda name: classes.index(label_key(name))), True
        self.function, self.labels, self._reader = function, names, self.reader(names, is_ordered)

    def answer(self, texts: Texts, advance: Advance = int) -> Answers:
        # The function gets a list of its own, which it may sort or empty.
        calls = map(as_list, in_calls(texts, advance))
        return Answers.joined([self._reader.read(self.function(list(rows)), rows) for rows in calls])


class EachLabelFunction(FunctionPredictor):
    """The function returns a score for each row and label, or a list of labels for each row."""

    reader, fewest_labels, scores_each_label = LabelScoresReader, 1, True


def checked_labels(labels: Iterable[Any], fewest: int = MIN_CLASSES) -> list[str]:
    names = list(map(str, labels))
    if not fewest <= len(set(map(label_key, names))) == len(names) <= MAX_CLASSES:
        raise PessimixError(
            f"A model needs {fewest} to {MAX_CLASSES} different labels, but found {len(names):,}: {names[:10]}. "
            f"A function needs {argument('labels')}, in the order of its output's columns."
        )
    return names


def in_calls(texts: Texts, advance: Advance) -> Iterator[Texts]:
    for some in texts.chunks(ROWS_PER_CALL):
        yield some
        advance(len(some))


def as_list(texts: Texts) -> list[Any]:
    """Of strings, or of pairs of them."""
    return list(texts.segments[0] if len(texts.segments) == 1 else texts.rows)
