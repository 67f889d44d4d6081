"""`pessimix repair` gives her own table back, with the cues' link to the label taken out."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from merged import COLUMN, NAMES, merged_rows

import pessimix

WORD = {"pet": ["dog"]}


def share_of_yes(rows, held):
    return np.average(rows["label"][held] == "yes", weights=rows["weight"][held])


@pytest.fixture
def repair(run, tmp_path):
    def repair(table, out, cues=COLUMN, *flags, text="text", label="label"):
        (tmp_path / "cues.yaml").write_text(json.dumps(cues))
        names = ["--text", text, "--label", label, "--cues", tmp_path / "cues.yaml"]
        return run("repair", tmp_path / table, *names, "--out", tmp_path / out, *flags)

    return repair


@pytest.mark.parametrize("cues", [COLUMN, WORD, {"pet": {"pattern": r"d\wg"}}, {"pet": {"prefixes": ["do"]}}])
def test_the_cue_says_less_of_the_label_as_the_strength_grows(cues):
    table, shares = merged_rows(), []
    for strength in (0, 0.5, 1):
        rows = pessimix.repair(table, cues=cues, strength=strength, **NAMES)
        shares.append(share_of_yes(rows, rows["text"].str.contains("dog")))
        assert rows["weight"].mean() == pytest.approx(1)
        assert rows["repair"].tolist() == np.where(rows["text"] == table["text"], "kept", "edited").tolist()
    assert shares[0] == 0.9 and 0.6 < shares[1] < 0.8 and shares[2] == pytest.approx(0.5, abs=0.06)


def test_a_data_frame_keeps_its_types_index_and_own_weight_and_is_not_changed():
    table = merged_rows().astype("category").assign(weight=pd.array([7, None] * 300, "Int8"), tags=[["a"]] * 600)
    table.index = [f"row {number // 2}" for number in range(600)]
    before = table.copy(deep=True)
    with pytest.warns(pessimix.PessimixWarning, match=r'the new one is "weight \(2\)"'):
        rows = pessimix.repair(table, cues=WORD, **NAMES)
    pd.testing.assert_frame_equal(table, before)
    pd.testing.assert_frame_equal(rows.iloc[:, 1:-2], before.iloc[:, 1:])
    assert list(rows)[-2:] == ["weight (2)", "repair"] and rows["text"].dtype == "category"
    assert rows["text"].notna().all() and (rows["repair"] == "edited").any()


def test_an_added_pair_has_her_labels_and_the_cells_of_its_row():
    kinds = [("the {} sat", 0), ("the {} never sat", 2), ("a bird flew by {}", 1)]
    pairs = [(f"the w{n} sat", second.format(f"w{n}"), label) for n in range(40) for second, label in kinds]
    table = pd.DataFrame(pairs, columns=["a", "b", "y"]).astype({"y": "int8"}).assign(id=range(120))
    rows = pessimix.repair(table, text=["a", "b"], label="y", cues={"no": ["never"]}, remedy="mirror")
    pd.testing.assert_frame_equal(rows[:120][list(table)], table, check_index_type=False)
    added = rows[120:]
    assert (added["repair"] == "added").all() and (added["id"] == added.index).all() and (added["id"] % 3 == 1).all()
    agreeing, swapped = added[added["a"] == added["b"]], added[added["a"] != added["b"]]
    assert set(agreeing["y"]) == {0} and swapped["y"].value_counts().to_dict() == {1: 40, 2: 40}
    assert swapped["weight"].sum() == pytest.approx(agreeing["weight"].sum())


def test_parquet_keeps_every_type_and_a_data_set_its_class_numbers(repair, tmp_path):
    from datasets import ClassLabel, Dataset

    dataset = Dataset.from_pandas(merged_rows()).cast_column("label", ClassLabel(names=["yes", "no"]))
    table = dataset.with_format("arrow")[:]
    odd = {
        "when": (datetime(2024, 1, 2, tzinfo=UTC), pa.timestamp("ns", "Europe/Paris")),
        "price": (Decimal("1.10"), pa.decimal128(5, 2)),
        "big": (2**63 + 1, pa.uint64()),
        "meta": ({"ids": [1, 2]}, pa.struct({"ids": pa.list_(pa.int16())})),
    }
    for name, (value, kind) in odd.items():
        table = table.append_column(name, pa.array([value, None] * 300, kind))
    pq.write_table(table, tmp_path / "in.parquet")
    assert repair("in.parquet", "out.parquet", WORD).status == 0
    before, after = (pq.read_table(tmp_path / name) for name in ("in.parquet", "out.parquet"))
    assert after.drop_columns(["text", "weight", "repair"]).equals(before.drop_columns("text"), check_metadata=True)
    rows = pessimix.repair(dataset, cues=WORD, **NAMES)
    assert rows["text"].tolist() == after["text"].to_pylist() != before["text"].to_pylist()
    assert rows["label"].tolist() == before["label"].to_pylist()


def test_a_nested_text_is_edited_in_its_place(repair, tmp_path):
    table = merged_rows()
    records = [{"data": {"text": text, "id": 2**60 + 1}, "label": [label]} for text, label, _ in table.to_numpy()]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert repair("in.jsonl", "out.jsonl", WORD, text="data.text").status == 0
    expected = pessimix.repair(table, cues=WORD, **NAMES)
    assert list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())) == [
        record | {"data": {"text": text, "id": 2**60 + 1}, "weight": 1, "repair": mark}
        for record, text, mark in zip(records, expected["text"], expected["repair"], strict=True)
    ]


def test_her_text_stays_text_in_a_spreadsheet(repair, tmp_path):
    merged_rows().assign(code="007", note="=1+1").to_csv(tmp_path / "in.csv", index=False)
    assert repair("in.csv", "out.xlsx").status == 0
    *_, code, note, weight, _ = openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]
    assert [(cell.value, cell.data_type) for cell in (code, note)] == [("007", "s"), ("=1+1", "s")]
    assert weight.data_type == "n"
    assert "600 cells start with a sign" in repair("in.csv", "out.csv").err
    assert ",007,'=1+1," in (tmp_path / "out.csv").read_text("utf-8")


def test_no_file_of_hers_is_overwritten(repair, tmp_path):
    merged_rows().to_csv(tmp_path / "in.csv", index=False)
    before = (tmp_path / "in.csv").read_bytes()
    (tmp_path / "link.csv").symlink_to("in.csv")
    (tmp_path / "old.csv").write_text("mine")
    assert repair("in.csv", "link.csv", COLUMN, "--overwrite").status == repair("in.csv", "old.csv").status == 2
    assert ((tmp_path / "in.csv").read_bytes(), (tmp_path / "old.csv").read_text()) == (before, "mine")
    assert repair("in.csv", "old.csv", COLUMN, "--overwrite").status == 0
    assert len(pd.read_csv(tmp_path / "old.csv")) == 600


def test_where_weights_cannot_do_it_she_is_told_and_can_have_offsets():
    table = merged_rows({("cat", "no"): 200, ("cat", "so-so"): 100, ("dog", "so-so"): 100, ("dog", "yes"): 200})
    with pytest.warns(pessimix.PessimixWarning, match="offset"):
        pessimix.repair(table, cues=COLUMN, **NAMES)
    rows = pessimix.repair(table, cues=COLUMN, remedy="offset", **NAMES)
    cat = rows[rows["source"] == "cat"].iloc[0]
    assert set(rows["weight"]) == {1} and cat["offset_yes"] < cat["offset_so-so"] - 3
    assert cat["offset_no"] - cat["offset_so-so"] == pytest.approx(np.log(2), abs=0.1)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (merged_rows({("cat", "no"): 99, ("dog", "yes"): 99}), {}, "(?i)collect"),
        (merged_rows().drop(columns="source"), {}, 'no column "source"'),
        (merged_rows().assign(label="yes"), {}, '"label" has 1'),
        (merged_rows()[:0], {}, '"label" has 0'),
        (merged_rows(), {"remedy": "subtract"}, "cannot hold the remedy"),
        (merged_rows(), {"strength": 1.5}, "from 0 to 1"),
    ],
)
def test_a_mistake_is_named(table, options, message):
    with pytest.raises(pessimix.PessimixError, match=message):
        pessimix.repair(table, cues=COLUMN, **NAMES, **options)


def test_it_loads_no_pytorch(tmp_path):
    merged_rows().to_csv(tmp_path / "in.csv", index=False)
    (tmp_path / "cues.yaml").write_text(json.dumps(COLUMN | {"word": ["very"]}))
    flags = "repair in.csv --text text --label label --cues cues.yaml --out out.parquet"
    command, environment = [sys.executable, "-m", "pessimix", *flags.split()], {"PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | environment, capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "pandas" in loaded and not loaded & {"torch", "transformers"}
