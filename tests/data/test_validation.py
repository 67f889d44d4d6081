import os
import subprocess
import sys

import pandas as pd
import pytest

from pessimix.data.validation import validate
from pessimix.errors import PessimixError

SOURCES = {"train": "train.csv", "dev": "dev.csv"}


def table(prefix="secret", **changes):
    """Ten rows, numbered from 2. A change is column={row: value}."""
    rows = pd.DataFrame({"text_a": [f"{prefix} {i}" for i in range(10)], "label": ["a", "b"] * 5}, range(2, 12))
    for column, cells in changes.items():
        for row, value in cells.items():
            rows.loc[row, column] = value
    return rows


def test_clean_tables_pass_every_rule_in_silence(capsys):
    checks = validate({"train": table(), "dev": table("other")}, SOURCES, ["a", "b"])
    assert {check.status for check in checks} == {"passed"}
    assert {("train", "every class in train"), ("dev", "no leakage from train")} < {(c.set, c.rule) for c in checks}
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("tables", "labels", "message"),
    [
        ({"train": table(text_a={4: "", 9: " \xa0"})}, "ab", r'train.csv .*"no empty text".*\(rows 4, 9\)'),
        ({"train": table().assign(text_b=["x"] * 9 + [""])}, "ab", r'"no empty second text".*\(row 11\)'),
        ({"train": table(label={5: ""})}, ["", "a", "b"], r'"no empty label".*\(row 5\)'),
        ({"dev": table(label={3: "c"})}, "ab", r'dev.csv .*"known labels".*"c".*\(row 3\)'),
        ({"train": table()}, "abc", r'"every class in train".*"c"'),
        ({"train": table(), "dev": table()}, "ab", r'dev.csv .*"no leakage from train".*train.csv in 10 of 10'),
        ({"train": table()[:0]}, "", r'train.csv .*"has rows"'),
        ({"train": table()[:0], "dev": table()}, "ab", r'^train.csv .*"has rows"[^\n]*$'),
        ({"train": table(), "dev": table()[:0]}, "ab", r'^dev.csv .*"has rows"[^\n]*$'),
        ({"dev": table().assign(label="-1")}, "ab", "dev.csv is unlabelled"),
        ({"train": table().assign(label="-1")}, ["-1"], "train.csv is unlabelled"),
        ({"train": table().assign(label="a")}, "a", "at least 2 classes"),
        ({"train": table()}, map(str, range(201)), "201 different labels, and the limit is 200"),
    ],
)
def test_a_failure_names_the_file_the_rule_and_the_rows(tables, labels, message):
    with pytest.raises(PessimixError, match=message):
        validate(tables, SOURCES, list(labels))


def test_counts_are_of_all_rows_not_of_those_shown():
    train = pd.DataFrame({"text_a": list(map(str, range(2000))), "label": ["a", "b"] * 1000})
    with pytest.raises(PessimixError, match=r"in 1,500 of 1,500 rows \(rows 0, 1, 2, 3, 4, …\)"):
        validate({"train": train, "dev": train[:1500]}, SOURCES, ["a", "b"])


def test_a_fifth_of_the_rows_may_be_in_train_but_no_more():
    def dev(leaked):
        return table("other", text_a=dict.fromkeys(range(2, 2 + leaked), "secret 9"))

    assert validate({"dev": dev(2), "train": table()}, SOURCES, ["a", "b"])
    with pytest.raises(PessimixError, match=r"also in train\.csv in 3 of 10"):
        validate({"dev": dev(3), "train": table()}, SOURCES, ["a", "b"])


def test_a_repeat_with_the_same_label_is_no_conflict():
    checks = validate({"train": table(text_a={4: "secret 0"})}, SOURCES, ["a", "b"])
    assert [check.rule for check in checks if check.status == "warning"] == ["no duplicates"]


def test_minus_one_may_be_a_class():
    assert validate({"dev": table().assign(label="-1")}, SOURCES, ["-1", "1"])


def test_duplicates_and_slight_leakage_warn_without_showing_texts(capsys):
    tables = {"train": table(text_a={3: "SECRET  0"}), "dev": table("other", text_a={7: "secret 9"})}
    warnings = {(c.set, c.rule): c.detail for c in validate(tables, SOURCES, ["a", "b"]) if c.status == "warning"}
    assert {key: detail.partition(" rows ")[2] for key, detail in warnings.items()} == {
        ("train", "no duplicates"): "(rows 2, 3)",
        ("train", "one label for each text"): "(rows 2, 3)",
        ("dev", "no leakage from train"): "(row 7)",
    }
    assert "secret" not in str(warnings).lower()
    assert capsys.readouterr().err.count("Warning: ") == 3


def test_validation_uses_no_network_and_leaves_no_files(tmp_path):
    program = """
import os, sys
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and os._exit(3))
import pandas as pd
from pessimix.data.validation import validate
validate({"train": pd.DataFrame({"text_a": ["x", "y"], "label": ["a", "b"]})}, {"train": "a.csv"}, ["a", "b"])
"""
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    assert subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=environment).returncode == 0
    assert list(tmp_path.iterdir()) == []
