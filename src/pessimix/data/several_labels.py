"""Rows with several labels, from yes/no columns or from one column of lists. Each label is a task with two classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from pessimix.data.dataset import OTHER
from pessimix.data.label_lists import (
    LISTS,
    Items,
    are_flags,
    flag_of,
    holds_lists,
    is_fraction,
    is_written_list,
    items_of,
)
from pessimix.data.labels import canonical_labels, label_key
from pessimix.data.tables import Table, column_cells, text_table, unlabelled_table
from pessimix.errors import PessimixError, argument
from pessimix.limits import MAX_CLASSES
from pessimix.names import TRAINS_ONE_LABEL, Label, column_key, label_columns, shorten

MOST_COMBINATIONS = 32


def classes_of(label: str) -> list[str]:
    """The classes of one label's task. Their numbers are 0 for no and 1 for yes."""
    return [f"not {label}", label]


def require_one_label(table: Table, label: str, name: str) -> None:
    """For training, which would take each list that was saved as text for a class."""
    if holds_lists(column_cells(table, label, "label", name).tolist()):
        raise PessimixError(f'{name} has lists of labels in "{label}". {TRAINS_ONE_LABEL}.')


@dataclass(frozen=True)
class SeveralLabels:
    name: str  # what messages call the table
    rows: pd.DataFrame  # as `labelled_table` gives them, with no label. No label is among the other columns
    marks: pd.DataFrame  # True or False, in a column for each label
    is_list: bool

    @classmethod
    def read(cls, table: Table, text: Sequence[str], label: Label, name: str, prefix: str = "") -> Self:
        rows = unlabelled_table(table, text, label_columns(label), name, prefix)
        marks, is_list = marks_of(table, label, name, prefix)
        # A table often has its labels twice: as a list, and as a column for each.
        again = {column_key(OTHER + each) for each in marks}
        return cls(name, rows[[column for column in rows if column_key(column) not in again]], marks, is_list)

    @property
    def labels(self) -> list[str]:
        return list(self.marks)

    def has(self, label: str) -> np.ndarray:
        """Which rows have it. It may be another table's label, which no list here happens to hold."""
        if found := [own for own in self.marks if label_key(own) == label_key(label)]:
            return self.marks[found[0]].to_numpy()
        if not self.is_list:
            raise PessimixError(f'{self.name} has no column for the label "{label}".')
        return np.zeros(len(self.marks), bool)


def marks_of(table: Table, label: Label, name: str, prefix: str = "") -> tuple[pd.DataFrame, bool]:
    """True or False for each row and label, and whether they came from lists. A column of names is lists of one."""
    columns, role = label_columns(label), f"{prefix}label"
    cells = [column_cells(table, column, role, name) for column in columns]
    if not len(cells[0]):
        raise PessimixError(f"{name} has no rows. Check that it is the right file.")
    if is_list := len(columns) == 1 and not is_yes_no(cells[0]):
        marks = _from_lists(cells[0], name)
    else:
        texts = text_table(table, columns, role, name)
        marks = pd.DataFrame({column: _from_flags(texts[column], name) for column in columns}, texts.index)
    if marks.shape[1] > MAX_CLASSES:
        raise _too_many(name, marks.shape[1])
    return marks, is_list


def require_some(labels: Sequence[str], name: str) -> None:
    """One table of several may have none, as a set of harmless rows does."""
    if not labels:
        raise PessimixError(f"{name}: every list of labels is empty. Check {argument('label')}.")


def is_yes_no(cells: pd.Series) -> bool:
    """Whether it is meant to be. Its blanks and fractions are refused when it is read."""
    if any(isinstance(cell, LISTS) for cell in cells):
        return False
    texts = set(map(str, cells.dropna().tolist())) - {""}
    return all(flag_of(text) is not None or is_fraction(text) for text in texts)


def _from_flags(texts: pd.Series, name: str) -> np.ndarray:
    numbers, spellings = pd.factorize(texts)
    flags = list(map(flag_of, spellings))
    if None not in flags:
        return np.array(flags)[numbers]
    text = spellings[place := flags.index(None)]
    if not text.strip():
        problem = "it is blank, which may mean no, or that nobody looked. Fill it in, or remove the row"
    elif is_fraction(text):
        problem = f"{shorten(text)} is a fraction. Choose how much counts as yes, and save the column as 0 and 1"
    else:
        problem = (
            f'expected 0 or 1, true or false, or yes or no, but found "{shorten(text)}". Several labels are a yes/no '
            "column each, or one column of lists"
        )
    raise _refusal(name, texts, int(np.argmax(numbers == place)), problem)


def _from_lists(cells: pd.Series, name: str) -> pd.DataFrame:
    lists = [_items(cell, name, cells, place) for place, cell in enumerate(cells.tolist())]
    if (is_written := cells.map(is_written_list)).any() and not is_written.all():
        found = shorten(str(cells.iloc[place := int(is_written.argmin())]))
        raise _refusal(name, cells, place, f'expected a list, as in other rows, but found "{found}". Mend the cell')
    if are_flags(lists):  # such labels are known only by their places
        flags = pd.DataFrame(lists, cells.index)
        return pd.DataFrame({str(at): _from_flags(flags[at].rename(cells.name), name) for at in flags}, cells.index)
    items = pd.Series([item for items in lists for item in items], dtype=str)
    if (count := items.nunique()) > 10 * MAX_CLASSES:
        raise _too_many(name, count)
    numbers, labels = pd.factorize(canonical_labels(items), sort=True)
    marks = np.zeros((len(lists), len(labels)), bool)
    marks[np.repeat(np.arange(len(lists)), list(map(len, lists))), numbers] = True
    return pd.DataFrame(marks, cells.index, list(labels))


def _items(cell: Any, name: str, cells: pd.Series, place: int) -> Items:
    try:
        items = items_of(cell)
    except ValueError as error:
        raise _refusal(name, cells, place, f"{error}. A list holds the labels' names") from None
    if items is None:
        raise _refusal(
            name, cells, place, "it is blank, which may mean no label, or that nobody looked. Write [] for none"
        )
    if not all(map(str.strip, items)):
        raise _refusal(name, cells, place, "an item of the list is blank. Take it out: [] means no label")
    return items


def _refusal(name: str, cells: pd.Series, place: int, problem: str) -> PessimixError:
    return PessimixError(f'{name}, row {cells.index[place]}, column "{cells.name}": {problem}.')


def _too_many(name: str, count: int) -> PessimixError:
    return PessimixError(f"{name} has {count:,} labels, and the limit is {MAX_CLASSES}. Check {argument('label')}.")


def combinations(marks: np.ndarray) -> np.ndarray:
    """One class for each row: its set of labels if that is a common one, or else its rarest label."""
    _, sets, counts = np.unique(np.packbits(marks, axis=1), axis=0, return_inverse=True, return_counts=True)
    is_common = np.isin(sets, np.argsort(-counts, kind="stable")[:MOST_COMBINATIONS]) | ~marks.any(1)
    rarest = np.where(marks, marks.sum(0), np.inf).argmin(1)
    return np.unique(np.where(is_common, sets, -1 - rarest), return_inverse=True)[1]
