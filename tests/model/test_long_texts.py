import pytest
import tiny

from pessimix.model.tokens import tokenize

TEXTS = {
    "prose": "the unknowable cat was good " * 400,
    "sparse": ("cat" + " " * 90) * 60,
    "sparse and within the limit": ("cat" + " " * 90) * 14,
    "huge words": ("x" * 150 + "\n") * 40,
    "no spaces": "猫" * 900,
}


@pytest.mark.parametrize("side", ["right", "left"])
@pytest.mark.parametrize("name", TEXTS)
def test_a_long_text_gives_the_stock_tokens(name, side):
    tokenizer, text = tiny.tokenizer(), TEXTS[name]
    tokenizer.truncation_side = side
    for texts in ([text], [text, "a dog"], ["a dog", text]):
        rows, truncated = tokenize(tokenizer, [[text] for text in texts], max_length=16)
        assert rows.ids.tolist() == tokenizer(*texts, truncation=True, max_length=16)["input_ids"]
        assert truncated[0] == (len(tokenizer(*texts)["input_ids"]) > 16)


def test_the_tokenizer_reads_only_the_start_of_a_long_text(monkeypatch):
    tokenizer, read = tiny.tokenizer(), []
    call = type(tokenizer).__call__

    def counting(self, text, **options):
        read.append(len("".join(text)))
        return call(self, text, **options)

    monkeypatch.setattr(type(tokenizer), "__call__", counting)
    tokenize(tokenizer, [["the film was very good " * 400]], max_length=16)
    assert sum(read) < 400
