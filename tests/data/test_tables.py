"""A user's table in memory."""

import numpy as np
import pandas as pd
import pytest

from pessimix.data.dataset import other_columns, segments
from pessimix.data.label_map import LabelMap
from pessimix.data.tables import labelled_table
from pessimix.errors import PessimixError

ROWS = {
    "Body": ["x", "y"],
    "queue": [1, 0],
    "label": ["NA", "007"],
    "text_a": [True, False],
    "tags": [["a"], ["a", "b"]],
}
OTHERS = {name: ROWS[name] for name in ("label", "text_a", "tags")}


def test_rows_keep_their_other_columns_whatever_their_names():
    given = pd.DataFrame(ROWS | {3: [1.5, 2], "column:label": ["p", "q"]}, index=[7, 7])
    table = labelled_table(given, ["body"], "queue", "rows")
    assert (segments(table), list(table["label"]), list(table.index)) == ([["x", "y"]], ["1", "0"], [7, 7])
    assert other_columns(table) == OTHERS | {"3": [1.5, 2], "column:label": ["p", "q"]}
    assert other_columns(table.iloc[1:])["text_a"] == [False]


def test_a_dataset_keeps_them_too():
    import datasets

    given = datasets.Dataset.from_dict(ROWS).cast_column("queue", datasets.ClassLabel(names=["bug", "billing"]))
    table = labelled_table(given.select([1, 0]), ["body"], "queue", "rows")
    assert (segments(table), list(table["label"])) == ([["y", "x"]], ["bug", "billing"])
    assert other_columns(table) == {name: cells[::-1] for name, cells in OTHERS.items()}
    bare = labelled_table(given.select_columns(["Body", "queue"]), ["body"], "queue", "rows")
    assert (len(bare), other_columns(bare)) == (2, {})


def test_a_text_column_that_is_wholly_empty_is_refused():
    given = pd.DataFrame({"first": ["x", ""], "second": [None, " "], "label": ["a", "b"]})
    with pytest.raises(PessimixError, match='rows has no text in any row of "second"'):
        labelled_table(given, ["first", "second"], "label", "rows")
    assert len(labelled_table(given, ["first"], "label", "rows")) == 2


@pytest.mark.parametrize(
    ("confusion", "warning"),
    [
        ([[166, 0, 0], [0, 0, 17], [0, 17, 0]], "Accuracy is 83%, and would be 100% reading c as b, b as c."),
        ([[10, 40, 0], [40, 10, 0], [0, 0, 0]], "Accuracy is 20%, and would be 80% reading b as a, a as b."),
        ([[166, 0, 0], [0, 1, 16], [3, 2, 5]], ""),  # a weak model, which takes b for c
        ([[166, 0, 0], [0, 0, 2], [0, 1, 0]], ""),  # too few rows to tell
    ],
)
def test_swapped_classes_are_warned_of_even_if_they_are_rare(confusion, warning, capsys):
    LabelMap("abc", "abc", {}).warn_if_permuted(np.pad(confusion, [(0, 0), (0, 1)]))
    assert capsys.readouterr().err.removeprefix("Warning: ").partition(" Check")[0] == warning
