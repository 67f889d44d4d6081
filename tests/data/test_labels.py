import pandas as pd
import pytest

from pessimix.data.labels import canonical_labels, label_key


@pytest.mark.parametrize(
    ("values", "known", "expected"),
    [
        (["SPAM", "Spam", "Spam ", "ham"], None, ["Spam", "Spam", "Spam", "ham"]),
        (["Spam", "spam"], None, ["spam", "spam"]),
        (["1.0", "1.0", "1", "-2.00"], None, ["1", "1", "1", "-2"]),
        (["007", "7", "1.000", "1", "1.10", "1.1"], None, ["007", "7", "1.000", "1", "1.10", "1.1"]),
        (["not\xa0 sure", "not sure", " "], None, ["not sure", "not sure", ""]),
        (["yes", "1", "other"], ["YES", "1.0"], ["YES", "1.0", "other"]),
        (["us", "US"], ["us", "US"], ["us", "US"]),
    ],
)
def test_spellings_merge_whatever_the_order_of_rows(values, known, expected):
    assert canonical_labels(pd.Series(values), known).tolist() == expected
    assert canonical_labels(pd.Series(values[::-1]), known).tolist() == expected[::-1]


def test_only_a_merge_is_reported(capsys):
    canonical_labels(pd.Series(["a", "b"]))
    assert capsys.readouterr().err == ""
    canonical_labels(pd.Series(["a", "a", "A"]))
    assert '"A" as "a" (1 of 3 rows)' in capsys.readouterr().err


def test_labels_that_differ_in_punctuation_stay_apart_with_a_warning(capsys):
    assert canonical_labels(pd.Series(["spam", "spam.", "1", "-1"])).nunique() == 4
    assert capsys.readouterr().err.startswith('Warning: the labels "spam" and "spam." look alike')


def test_keys_take_numbers_and_either_form_of_an_accent():
    assert label_key(1) == label_key(1.0) == label_key(" 1 ") == label_key("１")
    assert label_key("Cafe\u0301") == label_key("café") != label_key("cafe")


@pytest.mark.parametrize(
    ("labels", "lists"),
    [
        (["negative", "price#negative", "negative#price"], '"negative#price", "price#negative"'),
        (["a, b", "b, a", "c"], '"a, b", "b, a"'),
        (["['joy']", "['joy', 'fear']"], "\"['joy', 'fear']\""),
        (["FOOD#QUALITY", "FOOD#PRICES", "Sci/Tech", "C", "C++", "C#", "A", "A+"], None),
    ],
)
def test_labels_that_look_like_lists_are_reported(capsys, labels, lists):
    assert canonical_labels(pd.Series(labels)).tolist() == labels
    shown = capsys.readouterr().err
    assert f"lists of labels: {lists}." in shown if lists else shown == ""
