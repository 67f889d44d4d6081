"""Tables that are not flat files of rows: nested exports, class folders, and what `datasets` saves."""

import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from saved_files import INPUTS, read

from pessimix.data.arrow_tables import save_hub_split
from pessimix.data.labelled import read_labelled
from pessimix.errors import PessimixError

FIRST_ROWS = [["The scooter was awful at home!", "negative"], ["The printer was delightful in the office.", "positive"]]


def test_a_list_of_one_is_its_item(write):
    assert read(INPUTS / "label-in-a-list.jsonl")[:2] == FIRST_ROWS
    assert read(write("a.jsonl", '{"text": "x", "label": []}')) == [["x", ""]]


def test_the_paths_that_a_refusal_lists_read_a_nested_export(tmp_path):
    export, paths = INPUTS / "nested-export.json", ["data.text", "annotations.result.value.choices"]
    pd.read_json(export).to_parquet(tmp_path / "a.parquet")
    for file in (export, tmp_path / "a.parquet"):
        with pytest.raises(PessimixError, match='no column "text"') as caught:
            read(file)
        assert all(path in str(caught.value) for path in paths)
        with pytest.raises(PessimixError, match=r'row 1, column "data".*dotted path: data\.text\.$'):
            read(file, ["data"])
        with pytest.raises(PessimixError, match=r'no column "data\.body".*data\.text'):
            read(file, ["data.body"])
        assert read(file, paths)[:2] == FIRST_ROWS


def test_a_path_may_pick_an_item_and_gives_way_to_a_key_with_a_dot(write):
    records = [
        {"a.b": "flat", "a": {"b": "deep"}, "votes": [{"for": "x"}, {"for": "y"}]},
        {"a": {"B": "z"}, "votes": []},
    ]
    path = write("a.json", json.dumps(records))
    assert read(path, ["a.b", "votes.1.for"]) == [["flat", "y"], ["z", ""]]
    with pytest.raises(PessimixError, match=r"row 1.*a list of 2"):
        read(path, ["votes.for"])


def test_a_folder_for_each_class(write, tmp_path):
    files = {"spam/2.txt": "Win\r\nnow\r\n", "ham/1": "\ufeffHello", "ham/.DS_Store": b"\xff", "README.md": "About"}
    for name, content in files.items():
        write(f"mail/{name}", content)
    rows = read(tmp_path / "mail", ["text", "label", "file"])
    assert rows == [["Hello", "ham", "ham/1"], ["Win\nnow", "spam", "spam/2.txt"]]
    with pytest.raises(PessimixError, match=r"holds mail/ham\. Expected a folder for each class"):
        read(tmp_path)
    write("mail/spam/3.txt", b"\xa35")
    with pytest.raises(PessimixError, match=r"spam/3\.txt in .*the byte 0xA3"):
        read(tmp_path / "mail")


@pytest.fixture
def datasets(tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    return datasets


def test_parquet_gives_the_class_names_unless_the_classes_are_known_by_number(datasets, tmp_path):
    classes, path = datasets.ClassLabel(names=["neg", "pos"]), tmp_path / "a.parquet"
    features = datasets.Features(text=datasets.Value("string"), label=classes, tags=datasets.List(classes))
    rows = {"text": ["x", "y", "z"], "label": [1, 0, -1], "tags": [[0], [1], []]}
    datasets.Dataset.from_dict(rows, features).to_parquet(path)
    assert read(path, ["label", "tags"]) == [["pos", "neg"], ["neg", "pos"], ["-1", ""]]
    for known, labels in ((["neg", "pos"], ["pos", "neg", "-1"]), (["0", "1"], ["1", "0", "-1"])):
        assert read_labelled(path, ["text"], "label", known_labels=known)["label"].tolist() == labels
    pq.write_table(pa.table(rows, metadata={"huggingface": "{}"}), path)
    assert read(path, ["label"]) == [["1"], ["0"], ["-1"]]


def test_a_hub_column_of_mixed_types_gives_its_texts_and_a_split_may_be_sliced(datasets, write, tmp_path):
    texts = ['Say "hi", café/bar', 2024, None, "last"]
    lines = [json.dumps({"text": text, "meta": {"title": text}, "label": "a"}) for text in texts]
    folder = write("rows/train.jsonl", "\n".join(lines)).parent  # `datasets` takes a folder for a hub name
    expected = [['Say "hi", café/bar'] * 2, ["2024"] * 2, [""] * 2]
    assert read(f"hub:{folder}:train[:3]", ["text", "meta.title"]) == expected
    save_hub_split(f"{folder}:default:train[1:2]+train[:1]", tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet", ["text", "meta.title"]) == [expected[1], expected[0]]
