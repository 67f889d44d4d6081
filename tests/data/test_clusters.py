"""Which rows count as one."""

import random

import numpy as np
import pandas as pd
import pytest

from pessimix.data.clusters import clusters_of
from pessimix.data.repeats import repeat_numbers
from pessimix.errors import PessimixError, PessimixWarning


def sentences(count, length, vocabulary=200):
    draw = random.Random(0)
    return [" ".join(f"w{draw.randrange(vocabulary)}" for _ in range(length)) for _ in range(count)]


@pytest.mark.parametrize(
    "copy",
    [
        lambda text, n: text,
        lambda text, n: f" {text.upper() if n % 2 else text}{'!' * n}",
        lambda text, n: f"{text} #{n}",
        lambda text, n: f"@user{n} {text} https://example.com/a/{n}",
        lambda text, n: " ".join("other" if place == n - 1 else word for place, word in enumerate(text.split())),
    ],
    ids=["exact", "case and marks", "a counter", "a handle and a link", "any one word"],
)
def test_copies_share_a_number_and_no_others_do(copy):
    texts = [copy(text, n) for n in range(10) for text in sentences(100, 12)]
    assert repeat_numbers([texts]).tolist() == list(range(100)) * 10


def test_a_long_text_may_differ_in_several_words_and_a_short_one_in_none():
    long = sentences(1, 60)[0].split()
    edited = ["other" if place % 12 == 5 else word for place, word in enumerate(long)]
    texts = [" ".join(long), " ".join(edited), "a good film", "a bad film", "", "?", "👍", "👎"]
    assert repeat_numbers([texts]).tolist() == [0, 0, 1, 2, 3, 4, 5, 6]


def test_texts_without_spaces_can_nearly_repeat():
    texts = ["今天的天气真的非常好我们去公园", "今天的天气真的非常好你们去公园", "这部电影太无聊了不值得去看"]
    assert repeat_numbers([texts]).tolist() == [0, 0, 1]


def test_a_small_vocabulary_makes_no_repeats():
    assert repeat_numbers([sentences(500, 40, vocabulary=20)]).max() == 499


def test_a_chain_of_small_edits_does_not_join_its_ends():
    texts = [" ".join(f"{'new' if place < step else 'old'}{place}" for place in range(8)) for step in range(9)]
    assert np.bincount(repeat_numbers([texts])).max() == 2


def test_pairs_repeat_only_if_both_texts_do():
    premise = sentences(1, 60)[0]
    assert repeat_numbers([[premise] * 3, ["It rains.", "It snows.", "it rains"]]).tolist() == [0, 1, 0]


def test_a_text_that_every_cluster_has_does_not_join_them():
    texts, names = [*sentences(40, 8), *["Thanks"] * 20, "one", "two"], [*map(str, [*range(20)] * 3), "", " "]
    assert clusters_of([texts], pd.Series(names), "rows").tolist() == [*range(20), *range(20), *[0] * 20, 20, 21]


def test_too_few_clusters_are_refused_or_said():
    with pytest.raises(PessimixError, match="has too few clusters to test anything: 2,"):
        clusters_of([sentences(100, 8)], pd.Series(["web", "mail"] * 50), "test.csv")
    with pytest.warns(PessimixWarning, match="its 100 rows may count for as few as 4"):
        clusters_of([sentences(4, 8) * 25], None, "test.csv")
