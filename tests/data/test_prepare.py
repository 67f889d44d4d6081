import io
import json
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pessimix.data.dataset import Dataset, segments, texts_of
from pessimix.data.prepare import prepare
from pessimix.data.sources import download
from pessimix.errors import PessimixError

BASE = "text: text\nlabels: [b, a]\n"
TRAIN = "train: {file: data/t.csv}\n"


def rows(count, prefix="t"):
    return "text,label\n" + "".join(f"{prefix} {i},{'ab'[i % 2]}\n" for i in range(count))


@pytest.fixture
def build(card_of, tmp_path):
    def run(text, kind="iid", out="out", **options):
        card = card_of(text)
        download(card, kind, tmp_path, None, tmp_path / "raw")
        options = {"max_train_rows": None, "max_eval_rows": None, **options}
        prepare(card, kind, tmp_path / "raw", tmp_path / out, **options)
        return Dataset.open(tmp_path / out)

    return run


def sizes(dataset):
    assert all(len(dataset.table(name)) == info.rows for name, info in dataset.sets.items())
    return {name: info.rows for name, info in dataset.sets.items()}


def test_one_file_becomes_three_disjoint_sets_with_the_same_bytes_each_time(build, write, tmp_path):
    write("data/t.csv", rows(200))
    dataset = build(BASE + TRAIN + "ood: {x: {file: absent.csv}}")
    assert sizes(dataset) == {"train": 180, "dev": 10, "test": 10}
    assert (dataset.text_columns, dataset.labels) == (["text"], ["b", "a"])
    assert len({text for name in dataset.sets for text in segments(dataset.table(name))[0]}) == 200
    assert dataset.sets["dev"].source == "data/t.csv" and "Held out from train" in dataset.sets["dev"].notes[0]
    again = build(BASE + TRAIN, out="again")
    for path in dataset.folder.iterdir():
        assert path.read_bytes() == (again.folder / path.name).read_bytes()
        assert str(tmp_path).encode() not in path.read_bytes()


def test_given_sets_are_kept_and_capped(build, write):
    write("data/t.csv", rows(100))
    write("d.csv", rows(40, "d"))
    write("e.csv", rows(10, "e"))
    card, caps = BASE + TRAIN + "dev: {file: d.csv}\n", {"max_train_rows": 50, "max_eval_rows": 30}
    assert sizes(build(card + "test: {file: e.csv}", **caps)) == {"train": 50, "dev": 30, "test": 10}
    assert sizes(build(card, **caps)) == {"train": 50, "dev": 20, "test": 20}
    copied = build(card, separate_test=False, **caps)
    assert len(copied.table("dev")) == 30 and copied.table("test").equals(copied.table("dev"))


def test_too_few_rows_for_a_test_set_names_the_ways_round(build, write):
    write("data/t.csv", rows(3))
    with pytest.raises(PessimixError, match=r"too few to hold out a test set.*separate_test"):
        build(BASE + TRAIN)


def test_failures_name_the_users_file_and_cover_rows_outside_the_sample(build, write):
    write("data/t.csv", rows(100) + "late,c\n")
    with pytest.raises(PessimixError, match=r'^data/t.csv breaks the rule "known labels".*\(row 102\)'):
        build(BASE + TRAIN, max_train_rows=4)
    with pytest.raises(PessimixError, match=r'^data/t.csv has no column "body".*columns: \{text: NAME\}'):
        build(BASE + "train: {file: data/t.csv, columns: {text: body}}")


def test_the_train_source_decides_the_classes_of_both_kinds(build, write):
    write("t.csv", rows(100).replace(",a\n", ",0\n").replace(",b\n", ",1.0\n") + "unsure,-1\n ,0\n")
    write("o.csv", "text,label,Topic\nx,a,p\ny,other,q\n")
    card = """
text: text
labels: [a, c, b]
train: {file: t.csv, label_names: {0: a, 1: b}, drop_labels: [-1], drop_empty_texts: true}
ood:
  mapped: {file: o.csv, title: Mapped, labels: [a, other], label_map: {b: other, c: other}, groups: [topic]}
  narrow: {file: o.csv, labels: [a], drop_labels: [other]}
"""
    iid, ood = build(card), build(card, "ood", out="ood")
    assert iid.labels == ood.labels == ["a", "b"] and sum(sizes(iid).values()) == 100
    assert iid.sets["train"].notes[:2] == [
        'Dropped 1 of 102 rows, those labelled "-1".',
        "Dropped 1 of 102 rows, those with an empty text.",
    ]
    assert [info.label_map for info in ood.sets.values()] == [{"a": "a", "b": "other"}, {"a": "a"}]
    assert list(ood.table("mapped")["topic"]) == ["p", "q"]
    assert ood.rows("mapped").to_dict("list") == {"text": ["x", "y"], "label": ["a", "other"], "topic": ["p", "q"]}


def test_prepared_rows_keep_their_other_columns_whatever_their_names(build, write):
    write("t.csv", "body,stars,label,text_a\n" + "".join(f"t {i},{'ab'[i % 2]},L{i},00{i}\n" for i in range(40)))
    dataset = build(BASE + "train: {file: t.csv, columns: {text: body, label: stars}}")
    texts = texts_of(dataset.table("dev"))
    numbers = [text.removeprefix("t ") for text in texts.segments[0]]
    assert texts.columns == {"label": [f"L{n}" for n in numbers], "text_a": [f"00{n}" for n in numbers]}
    assert list(dataset.rows("dev")) == ["text", "label", "label (2)", "text_a"]


def test_a_card_without_ood_sets_gives_an_empty_dataset(build):
    assert build(BASE + TRAIN, "ood").sets == {}


def test_bytes_literals_nested_lists_and_zip_members(build, write):
    write("literals.tsv", "text\tlabel\nb'caf\\xc3\\xa9'\ta\nb\"it's\"\tb\n")
    write("nested.jsonl", json.dumps({"text": [["Page", "0", "One."], ["Page", "4", "Two."]], "label": "a"}))
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name in ("dev", "test", "train"):
            archive.writestr(f"v1/{name}.csv", rows(1, name))
    write("all.zip", buffer.getvalue())
    sets = """
ood:
  literals: {file: literals.tsv, bytes_literals: true}
  nested: {file: nested.jsonl, nested_item: {text: 2}}
  zipped: {file: all.zip, members: [v1/dev.csv, v1/test.csv]}
"""
    dataset = build(BASE + TRAIN + sets, "ood")
    texts = [segments(dataset.table(name))[0] for name in dataset.sets]
    assert texts == [["café", "it's"], ["One. Two."], ["dev 0", "test 0"]]
    with pytest.raises(PessimixError, match=r'no member "v2/dev.csv". It holds v1/dev.csv'):
        build(BASE + TRAIN + sets.replace("v1", "v2"), "ood")


def test_a_folder_of_classes_is_a_source_whose_checksum_follows_its_files(build, write):
    for number in range(40):
        write(f"mail/{'ab'[number % 2]}/{number}.txt", f"t {number}")
    before = build(BASE + "train: {file: mail}")
    write("mail/a/0.txt", "changed")
    after = build(BASE + "train: {file: mail}", out="after")
    assert sum(sizes(before).values()) == sum(sizes(after).values()) == 40
    assert before.sets["train"].sha256 != after.sets["train"].sha256


def test_label_names_by_number_still_decide_over_those_that_parquet_records(build, tmp_path):
    features = {"label": {"_type": "ClassLabel", "names": ["a", "other"]}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(pa.table({"text": ["x", "y"], "label": [0, 1]}, metadata=metadata), tmp_path / "o.parquet")
    dataset = build(BASE + TRAIN + "ood: {x: {file: o.parquet, label_names: {0: b, 1: a}}}", "ood")
    assert dataset.table("x")["label"].tolist() == ["b", "a"]
