"""What every kind of cue promises its callers."""

import json
import random

import pytest

from pessimix.cues.edits import add
from pessimix.cues.kinds import cue_from_entry, cue_from_json
from pessimix.cues.texts import Texts

COLUMNS = ["claim", "evidence"]
TEXTS = Texts(
    [["not so", "a b c d", "b then a", "cats purr"], ["so", "never a", "x y z", "cats purr"]],
    {"source": ["web", "news", "web", ""]},
)
KINDS = [
    ({"words": ["not", "never"]}, [1, 1, 0, 0], "“not” or “never”"),
    ({"words": ["so"], "in": "evidence"}, [1, 0, 0, 0], "“so” in the second text"),
    ({"all": ["a", "b"], "in": "claim"}, [0, 1, 1, 0], "“a” + “b” in the first text"),
    ({"all": ["a", "b"], "in": "claim", "ordered": True}, [0, 1, 0, 0], "“a” + “b” in the first text"),
    (
        {"all": ["b"], "in": "claim", "and_in_other": ["y"]},
        [0, 0, 1, 0],
        "“b” in the first text and “y” in the second text",
    ),
    ({"feature": "full_overlap", "low": 1}, [1, 0, 0, 1], "all of the second text's words in the first"),
    (
        {"feature": "low_overlap", "low": 0, "high": 0.3},
        [0, 0, 1, 0],
        "at most 30% of the second text's words in the first",
    ),
    ({"feature": "long_b", "low": 3}, [0, 0, 1, 0], "more than 2 words in the second text"),
    (
        {"feature": "short_a", "low": 3, "high": 3},
        [0, 0, 1, 0],
        "more than 2 and fewer than 4 words in the first text",
    ),
]


@pytest.mark.parametrize(("entry", "values", "description"), KINDS)
def test_a_cue_sorts_rows_and_is_saved_as_it_is_written(entry, values, description):
    cue = cue_from_entry(entry, COLUMNS, TEXTS)
    assert (cue.values(TEXTS).tolist(), cue.describe(pairs=True)) == (values, description)
    assert cue.entry(COLUMNS) == entry
    assert cue_from_json(json.loads(json.dumps(cue.to_json()))) == cue


@pytest.mark.parametrize("entry", [entry for entry, *_ in KINDS if "feature" not in entry])
def test_an_edit_decides_whether_a_row_holds_the_cue(entry):
    cue, draw = cue_from_entry(entry, COLUMNS), random.Random(0).random
    without = TEXTS.with_rows(map(cue.removed_from, TEXTS.rows))
    assert cue.can_edit
    assert not cue.values(without).any()
    for addition in cue.additions(2) * 5:
        assert cue.values(without.with_rows(add(row, addition, draw) for row in without.rows)).all()


@pytest.mark.parametrize(
    ("record", "entry"),
    [
        ({"any_of": ["gay", "trans people"], "segment": None}, {"words": ["gay", "trans people"]}),
        ({"any_of": ["not"], "segment": 1, "name": "denial"}, {"words": ["not"], "in": "text_b"}),
        ({"trigger": [[], ["b", "a"]], "ordered": True}, {"all": ["b", "a"], "in": "text_b", "ordered": True}),
        (
            {
                "feature": "short_a",
                "definition": {"name": "short_a", "description": "", "measure": "length_a", "low": 0, "high": 7},
            },
            {"feature": "short_a", "low": 0, "high": 7},
        ),
        ({"function": "shouts"}, {"function": "shouts"}),
    ],
)
def test_a_cue_in_an_earlier_record_opens_whole(record, entry):
    assert cue_from_json(record).entry() == entry


def test_rows_keep_their_other_columns():
    assert TEXTS.take([3, 1]).columns == {"source": ["", "news"]}
    assert [chunk.columns["source"] for chunk in TEXTS.chunks(3)] == [["web", "news", "web"], [""]]
    edited = TEXTS.take([1]).with_rows([("new", "pair")])
    both = Texts.joined([edited, Texts([["made"], ["up"]])])
    assert (both.rows, both.columns) == ([("new", "pair"), ("made", "up")], {"source": ["news", ""]})
