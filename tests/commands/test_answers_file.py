"""`predict --out`: the user's own columns with the answers beside them."""

import csv
import json
from datetime import datetime
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from openpyxl.utils.escape import unescape

import pessimix

MODEL = Path(__file__).parents[1] / "fixtures/trained-v1"
TRICKY = ["=1+1", "@home is warm", "- a list", "#N/A", 'é, "quoted"\nand more', "bell\x07 _x0041_"]
TABLE = pd.DataFrame(
    {
        "code": ["007", "-5", "1e3", "", "12345678901234567890", "x"],
        "premise": TRICKY,
        "count": range(6),
        "hypothesis": "The cup was old.",
        "prediction": "mine",
    }
)
SAVE = {
    "csv": lambda table, path: table.to_csv(path, index=False),
    "jsonl": lambda table, path: table.to_json(path, orient="records", lines=True),
    "parquet": lambda table, path: table.to_parquet(path),
}


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SAVE["csv"](TABLE, "in.csv")


@pytest.mark.parametrize("kind", SAVE)
def test_every_column_keeps_its_place_and_type_and_the_answers_are_pythons(run, kind):
    SAVE[kind](TABLE, f"in.{kind}")
    result = run("predict", MODEL, f"in.{kind}", "--out", "new/answers.parquet", "--details")
    assert (result.status, result.out) == (0, "")
    written, expected = pd.read_parquet("new/answers.parquet"), pessimix.load(MODEL).predict(TABLE, details=True)
    own = TABLE.astype(str) if kind == "csv" else TABLE
    assert written.iloc[:, :5].to_dict("records") == own.to_dict("records")
    assert written["prediction (2)"].tolist() == [answer["label"] for answer in expected]
    assert written["score_neutral"].tolist() == pytest.approx([answer["scores"]["neutral"] for answer in expected])
    assert json.loads(written["expert_votes"][0]) == expected[0]["expert_votes"]


def test_a_workbook_holds_text_as_text(run):
    SAVE["parquet"](TABLE.assign(big=2**60, day=datetime(2020, 2, 29)), "in.parquet")
    assert run("predict", MODEL, "in.parquet", "--out", "answers.xlsx").status == 0
    columns = {column[0].value: column[1:] for column in openpyxl.load_workbook("answers.xlsx").active.columns}
    assert [(cell.data_type, unescape(cell.value)) for cell in columns["premise"]] == [("s", text) for text in TRICKY]
    firsts = [columns[name][0].value for name in ("code", "count", "big", "day")]
    assert firsts == ["007", 0, str(2**60), datetime(2020, 2, 29)]

    assert run("predict", MODEL, "answers.xlsx", "--out", "again.jsonl").status == 0
    again = list(map(json.loads, Path("again.jsonl").read_text().splitlines()))
    assert [(row["premise"], row["count"]) for row in again] == list(zip(TRICKY, range(6), strict=True))


def test_no_cell_of_a_csv_starts_a_formula(run):
    assert run("predict", MODEL, "in.csv", "--out", "answers.csv").status == 0
    with Path("answers.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["premise"] for row in rows] == ["'=1+1", "'@home is warm", "'- a list", *TRICKY[3:]]
    assert [row["code"] for row in rows] == TABLE["code"].tolist()


def test_a_file_with_no_rows_gives_a_header(run):
    SAVE["csv"](TABLE[:0], "in.csv")
    assert run("predict", MODEL, "in.csv", "--out", "answers.csv").status == 0
    assert {"premise", "prediction", "score_neutral"} <= set(pd.read_csv("answers.csv"))


@pytest.mark.parametrize(
    ("out", "message"), [("./in.csv", "itself"), ("old.txt", "must end in"), ("old.xlsx", "32,767 characters")]
)
def test_a_refusal_loses_nothing(run, out, message):
    SAVE["csv"](TABLE.assign(note="a" * 40_000), "in.csv")
    for name in ("old.txt", "old.xlsx"):
        Path(name).write_text("mine")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run("predict", MODEL, "in.csv", "--out", out)
    assert (result.status, message in result.err) == (2, True)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
