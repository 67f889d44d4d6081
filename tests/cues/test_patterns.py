"""`pattern` and `prefixes`."""

import json
import random

import pytest

from pessimix.config.cues import cue_line, named_cues
from pessimix.cues import search
from pessimix.cues.edits import add
from pessimix.cues.kinds import cue_from_json
from pessimix.cues.texts import Texts
from pessimix.errors import PessimixError

POSTS = Texts([["See https://a.org/secret now.", "No link", "http://b.org", "One\ntwo"]])
GERMAN = Texts([["Die FLÜCHTLINGE kommen", "#Flüchtlingskrise heute", "Kriegsflüchtling", "neuen Migranten", "flucht"]])


def named(entry, texts=POSTS):
    return named_cues({"cue": entry}, ["text", "reply"][: len(texts.segments)], texts)["cue"]


@pytest.mark.parametrize(
    ("entry", "texts", "values", "first_without"),
    [
        ({"pattern": r"https?://\S+"}, POSTS, [1, 0, 1, 0], "See now."),
        ({"prefixes": ["flüchtling", "migrant*"]}, GERMAN, [1, 1, 0, 1, 0], "Die kommen"),
        ({"prefixes": ["die flücht"]}, GERMAN, [1, 0, 0, 0, 0], "kommen"),
    ],
)
def test_a_match_is_found_deleted_inserted_and_saved(entry, texts, values, first_without, tmp_path):
    cue, draw = named(entry, texts), random.Random(0).random
    without = texts.with_rows(map(cue.removed_from, texts.rows))
    assert (cue.values(texts).tolist(), cue.can_edit, without.rows[0]) == (values, True, (first_without,))
    assert not cue.values(without).any()
    for addition in cue.additions(1):
        assert any(addition[0][1].lower() in text.lower() for text in texts.segments[0])  # a real match
        assert cue.values(without.with_rows(add(row, addition, draw) for row in without.rows)).all()
    (tmp_path / "cues.yaml").write_text(cue_line("cue", cue, ["text"]), "utf-8")
    assert named_cues(tmp_path / "cues.yaml", ["text"], texts) == {"cue": cue} == {"cue": cue_from_json(cue.to_json())}
    assert not any(word in json.dumps(cue.to_json()) for word in ("secret", "krise", "migranten"))


def test_a_pattern_may_look_in_one_text_of_a_pair():
    pairs = Texts([["1", "a"], ["b", "2"]])
    assert named({"pattern": r"\d"}, pairs).rows(pairs).tolist() == [0, 1]
    assert named({"pattern": r"\d*", "in": "reply"}, pairs).rows(pairs).tolist() == [1]


def test_white_space_and_parts_of_words_are_found_but_not_moved():
    breaks = named({"pattern": r"\n"})
    assert (breaks.rows(POSTS).tolist(), breaks.removed_from(POSTS.rows[3])) == ([3], ("One two",))
    assert not breaks.can_edit
    assert not named({"pattern": "[A-Z]"}).can_edit


@pytest.mark.parametrize(
    ("pattern", "problem"),
    [
        ("(open", "not a regular expression .missing \\)"),
        ("(" * 2000 + ")" * 2000, "not a regular expression"),
        ("((a{1000}){1000}){1000}", "repeats are too large"),
        ("(" * 40 + "a" + ")+" * 40, "repeats are too large"),
        (["A-Z"], "single quotes"),
        ("\bword\b", "backspace"),
    ],
    ids=range(6),
)
def test_an_invalid_pattern_is_refused(pattern, problem):
    with pytest.raises(PessimixError, match=f'mistake in the cue "cue": pattern: .*{problem}'):
        named({"pattern": pattern})


@pytest.mark.parametrize("texts", [["a" * 80 + "!"], ["a" * 20 + "!"] * 5000], ids=["one row", "a little on each row"])
def test_a_pattern_that_would_never_end_is_stopped(texts, monkeypatch):
    monkeypatch.setattr(search, "MOST_SECONDS", 0.1)
    with pytest.raises(PessimixError, match="takes too long, and was stopped"):
        named({"pattern": "(a|aa)+$"}, Texts([texts]))
    assert named({"pattern": "(a|aa)+$"}, fine := Texts([["aa"]])).rows(fine).tolist() == [0]
