import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tiny
import torch
from safetensors.torch import load_file, save_file

import pessimix
from pessimix import PessimixError
from pessimix.model.encoder import Encoder
from pessimix.model.heads import MixtureHead
from pessimix.model.manifest import Manifest
from pessimix.model.network import Network
from pessimix.model.pretrained import load_tokenizer, load_transformer
from pessimix.model.tokens import batches_by_length, clip, tokenize
from pessimix.predictors.classifier import Classifier

FIXTURES = Path(__file__).parents[1] / "fixtures"
PAIRS = [("the cat", "a dog was not very good"), ("bad film", "good"), ("", "is")]


@pytest.fixture
def saved(tmp_path):
    return shutil.copytree(FIXTURES / "model-v1", tmp_path / "model")


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_saving_and_loading_changes_no_answer(tmp_path, family):
    head = MixtureHead(16, 2, 3)
    manifest = Manifest(["no", "yes"], ["a", "b"], 32, head.spec, rule="argmin")
    model = Classifier(Network(Encoder(tiny.transformer(family)), head), tiny.tokenizer(), manifest)
    model.save_pretrained(tmp_path)
    assert pessimix.load(tmp_path).predict(PAIRS) == model.predict(PAIRS, rule="argmin")
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".safetensors", ".md"}


def test_a_rows_answer_does_not_depend_on_its_neighbours(saved, monkeypatch):
    model = pessimix.load(saved)
    alone = [model.predict([pair])[0]["scores"] for pair in PAIRS]
    monkeypatch.setattr("pessimix.predictors.model.ROWS_PER_CHUNK", 4)
    together = model.predict(iter(PAIRS * 3))
    assert [answer["scores"] for answer in together] == [pytest.approx(scores, abs=1e-5) for scores in alone * 3]
    assert model.predict([]) == []


def test_details_count_the_experts_that_disagree(saved):
    answers = pessimix.load(saved).predict([*PAIRS, ("cat " * 99, "dog")], details=True)
    for answer in answers:
        votes = answer["expert_votes"]
        assert answer["disagreement"] == pytest.approx(1 - votes.count(answer["label"]) / len(votes))
        assert sum(answer["router_weights"]) == pytest.approx(1)
    assert any(answer["disagreement"] for answer in answers)
    assert [answer["truncated"] for answer in answers] == [False, False, False, True]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("one text", "list of rows"),
        (pd.DataFrame({"first": ["a"]}), 'no column "second".* `text`'),
        ({"first": ["a"], "second": ["b"]}, "not a dict"),
        (["ab"], "a pair of texts"),
        ([("a", None)], "item 0"),
        ([("a", "b" * 100_001)], "limit is 100,000"),
    ],
)
def test_rows_of_the_wrong_shape_are_refused(saved, rows, message):
    with pytest.raises(PessimixError, match=message):
        pessimix.load(saved).predict(rows)


@pytest.mark.parametrize(("version", "message"), [(4, "Upgrade"), ("x", "No release"), (None, "No release")])
def test_another_format_version_is_refused(saved, version, message):
    path = saved / "pessimix.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": version}))
    with pytest.raises(PessimixError, match=message):
        pessimix.load(saved)


@pytest.mark.parametrize("name", ["head.safetensors", "model.safetensors", "tokenizer.json", "pessimix.json"])
@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:50])])
def test_a_missing_or_cut_file_is_an_error(saved, name, damage):
    damage(saved / name)
    with pytest.raises(PessimixError, match="model"):
        pessimix.load(saved)


@pytest.mark.parametrize("name", ["head.safetensors", "model.safetensors"])
def test_one_missing_weight_is_an_error_that_names_it(saved, name):
    weights = {key: value.clone() for key, value in load_file(saved / name).items()}
    lost, _ = weights.popitem()
    save_file(weights, saved / name, {"format": "pt"})
    with pytest.raises(PessimixError, match=lost):
        pessimix.load(saved)


def test_a_decoder_is_refused_as_an_encoder(tmp_path):
    from transformers import GPT2Config, GPT2Model

    GPT2Model(GPT2Config(n_embd=8, n_head=1, n_layer=1, vocab_size=9)).save_pretrained(tmp_path)
    with pytest.raises(PessimixError, match="BERT-like"):
        load_transformer(tmp_path)


def test_a_length_that_the_encoder_cannot_read_is_refused(encoder_folder):
    with pytest.raises(PessimixError, match="at most 132"):
        load_tokenizer(encoder_folder, 512)


def test_only_rows_past_the_limit_count_as_truncated():
    rows, truncated = tokenize(tiny.tokenizer(), [["cat " * count for count in (5, 6, 7)]], max_length=8)
    assert rows.lengths.tolist() == [7, 8, 8]
    assert truncated.tolist() == [False, False, True]


def test_very_long_texts_give_the_stock_tokens():
    tokenizer, texts = tiny.tokenizer(), ["the unknowable cat was good " * 20, "a dog"]
    rows, truncated = tokenize(tokenizer, [texts, texts[::-1]], max_length=16)
    stock = tokenizer(texts, texts[::-1], truncation=True, max_length=16)["input_ids"]
    assert rows.ids.tolist() == stock[0] + stock[1]
    assert truncated.all()
    assert len(clip(tokenizer, "a " * 50_000, 16)) < 100


def test_a_special_tokens_name_in_a_text_is_text(encoder_folder):
    tokenizer = load_tokenizer(encoder_folder, 32)
    rows, _ = tokenize(tokenizer, [["a [SEP] cat"]], max_length=32)
    assert rows.ids.tolist().count(tokenizer.sep_token_id) == 1


def test_batches_hold_every_row_once_within_the_budget():
    lengths = np.random.default_rng(0).integers(1, 60, 200)
    batches = list(batches_by_length(lengths, 100))
    assert sorted(np.concatenate(batches)) == list(range(200))
    assert max(len(batch) * lengths[batch].max() for batch in batches) <= 100


def test_prediction_computes_what_training_computes():
    network = Network(Encoder(tiny.transformer()), MixtureHead(16, 3, 2))
    rows = tiny.random_rows([5, 31, 3, 12] * 50, pairs=True)
    torch.testing.assert_close(tuple(network.predict(rows)), tuple(network(rows)), atol=1e-5, rtol=0)
