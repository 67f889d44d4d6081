import pytest
import tiny
from transformers import ByT5Tokenizer

from pessimix.cues.kinds import AnyWord
from pessimix.cues.texts import Texts
from pessimix.model.read_part import read_part


@pytest.mark.parametrize(("side", "read", "holders"), [("right", "The cat was", [1]), ("left", "was not good", [0, 1])])
def test_a_cue_counts_only_where_the_model_reads(side, read, holders):
    tokenizer = tiny.tokenizer()
    tokenizer.truncation_side = side
    texts = Texts([["The cat was not good", "not a dog"]], {"source": ["web", "news"]})
    cut = read_part(tokenizer, texts, max_length=5)  # with [CLS] and [SEP]
    assert (cut.rows, cut.columns) == ([(read,), ("not a dog",)], texts.columns)
    assert AnyWord(("not",)).rows(cut).tolist() == holders


def test_the_longer_text_of_a_pair_gives_way():
    texts = Texts([["a cat " * 500, "a cat"], ["very bad", "the film was very very good"]])
    assert read_part(tiny.tokenizer(), texts, max_length=8).rows == [("a cat a", "very bad"), ("a cat", "the film was")]


@pytest.mark.parametrize(("side", "read"), [("right", "naïve "), ("left", "e reply")])
def test_a_tokenizer_without_offsets(side, read):
    tokenizer = ByT5Tokenizer(truncation_side=side)  # a token for each byte, and one to end each text
    assert read_part(tokenizer, Texts([["naïve reply"], ["ok"]]), max_length=11).rows == [(read, "ok")]
