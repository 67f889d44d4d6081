"""A card's set that is merged from several sources."""

import pytest

from pessimix.data.dataset import Dataset
from pessimix.data.prepare import prepare
from pessimix.data.sources import describe_inputs, download
from pessimix.errors import PessimixError

CARD = """
text: text
labels: [a, b]
train: {file: mail.csv}
ood:
  both:
    groups: [source]
    merge:
      mail: {file: mail.csv, take: {a: 2, b: -1}}
      chat: {file: chat.csv, columns: {text: body}}
"""


@pytest.fixture
def merge(write, card_of, tmp_path):
    write("mail.csv", "text,label\n" + "".join(f"mail {number},{label}\n" for number, label in enumerate("abcabab")))
    write("chat.csv", "body,label,source\nchat 0,a,phone\nchat 1,b,web\n")

    def merge(text=CARD):
        download(card := card_of(text), "ood", tmp_path, None, tmp_path / "raw")
        prepare(card, "ood", tmp_path / "raw", tmp_path / "out", max_train_rows=None, max_eval_rows=None)
        return Dataset.open(tmp_path / "out")

    return merge


def test_each_row_knows_its_source_and_keeps_its_own_columns(merge):
    dataset = merge()
    assert dataset.rows("both").to_dict("list") == {
        "text": ["mail 0", "mail 3", "mail 6", "chat 0", "chat 1"],
        "label": list("aabab"),
        "source (2)": ["", "", "", "phone", "web"],
        "source": ["mail"] * 3 + ["chat"] * 2,
    }
    assert dataset.table("both")["source"].tolist() == dataset.rows("both")["source"].tolist()
    assert "mail: 3 of the 7 rows of mail.csv." in dataset.sets["both"].notes


def test_an_edit_to_a_part_is_an_edit_to_the_set(merge, write, card_of, tmp_path):
    seen = [describe_inputs(card_of(text), "ood", tmp_path, None) for text in (CARD, CARD.replace("-1", "1"))]
    write("chat.csv", "body,label\nanother,a\n")
    assert seen[1] != seen[0] != describe_inputs(card_of(CARD), "ood", tmp_path, None)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("b: -1", "b: -4", 'takes 4 "b" rows from mail.csv, which has 3'),
        ("b: -1", "z: 1", 'take names "z"'),
        ("groups: [source]", "drop_empty: true", "goes with each part"),
    ],
)
def test_a_mistake_is_named(merge, old, new, message):
    with pytest.raises(PessimixError, match=message):
        merge(CARD.replace(old, new))
