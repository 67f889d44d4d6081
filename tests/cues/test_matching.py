import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pessimix.cues.kinds import Trigger, varying_features
from pessimix.cues.texts import Texts, overlap
from pessimix.cues.words import first_words, occurrences, words


def match(triggers, segments, ordered=False):
    texts = Texts(segments)
    return (Trigger.of(parts, ordered).rows(texts) for parts in triggers)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("He DIDN’T go, 'ever'.", ["he", "didn't", "go", ",", "'", "ever", "'", "."]),
        ("cafe\u0301 Café\u00a0x", ["café", "café", "x"]),
        ("iPhoneは高い", ["iphone", "は", "高", "い"]),
        ("यह नहीं है", ["यह", "नहीं", "है"]),
        ("ok👍🏽👍", ["ok", "👍", "🏽", "👍"]),
        (" \t\x1c", []),
    ],
)
def test_words(text, expected):
    assert words(text) == expected


def test_a_trigger_matches_whole_words_in_its_own_segment():
    segments = [["not here", "x", "x", "x"], ["x", "NOT!", "nothing", "cannot"]]
    assert next(match([[[], ["not"]]], segments)).tolist() == [1]


def test_order_counts_only_when_asked():
    segments = [["is very popular", "popular it is", "is", "popular"]]
    assert next(match([[["is", "popular"]]], segments)).tolist() == [0, 1]
    assert next(match([[["is", "popular"]]], segments, ordered=True)).tolist() == [0]


def test_occurrences_point_into_the_text_as_written():
    text = "Straße? NOT a knot, 東京"
    assert [text[a:b] for a, b in occurrences(text, ["not", "strasse", "東京"])] == ["Straße", "NOT", "東京"]


def brute_force(text, part, ordered):
    """Every word here is one character, so a plain string search is the truth."""
    text, start = text.replace(" ", "").lower(), 0
    for word in part:
        place = text.find(word, start)
        if place < 0:
            return False
        start = place + len(word) if ordered else 0
    return True


texts = st.lists(st.sampled_from(["a ", "A ", "b ", "c ", "東", "京", "!", " "]), max_size=7).map("".join)
parts = st.lists(st.sampled_from(["a", "b", "z", "東", "京", "東京", "京東", "東京東", "!", "!!"]), max_size=3)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.tuples(texts, texts), max_size=8), st.lists(st.tuples(parts, parts).filter(any)), st.booleans())
def test_the_index_equals_a_brute_force_search(rows, triggers, ordered):
    segments = [[row[segment] for row in rows] for segment in (0, 1)]
    expected = [
        [n for n, row in enumerate(rows) if all(map(brute_force, row, trigger, [ordered] * 2))] for trigger in triggers
    ]
    assert [found.tolist() for found in match(triggers, segments, ordered)] == expected


def test_overlap_ignores_order_case_and_punctuation():
    assert overlap("The doctor saw the actor.", "the actor saw the doctor!") == 1
    assert overlap("a b c", "a d d e f") == 0.25
    assert overlap("a", "?") == 0


def test_length_features_lie_beyond_the_quartiles():
    texts = Texts([["word " * count for count in range(1, 10)]])
    assert {f.name: f.rows(texts).tolist() for f in varying_features(texts)} == {"short_a": [0, 1], "long_a": [7, 8]}


def test_a_text_is_cut_after_whole_words():
    assert [first_words("one, two three", count) for count in (2, 3, 4)] == ["one, ", "one, two ", "one, two three"]
