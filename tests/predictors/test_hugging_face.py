"""Classifiers that Pessimix did not train: each gives the stock model's answers, or one message."""

import json
import sys

import numpy as np
import pytest
import tiny
import torch
from transformers import (
    AutoConfig,
    AutoModelForSequenceClassification,
    AutoModelForTokenClassification,
    T5Tokenizer,
)

from pessimix import PessimixError, PessimixWarning
from pessimix.config.audit import MiningSettings
from pessimix.config.settings import DeviceSettings
from pessimix.cues.texts import Texts
from pessimix.model.pretrained import load_transformer
from pessimix.model.tokens import tokenize
from pessimix.predictors.hugging_face import load_hugging_face
from pessimix.predictors.opening import as_predictor
from pessimix.shortcuts.alignment import align, pack
from pessimix.shortcuts.gradients import attribute

CPU = DeviceSettings("cpu")
TEXTS = ["the film was good", "a cat is bad", "not very good"]
SMALL = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
GEMMA = SMALL | {"vocab_size": 128, "num_key_value_heads": 1, "head_dim": 8, "pad_token_id": None}
CONFIGS = {
    "gpt2": {"vocab_size": 128, "n_embd": 16, "n_layer": 1, "n_head": 2},
    "gemma3_text": GEMMA,
    "gemma3": {
        "text_config": GEMMA,
        "vision_config": SMALL | {"image_size": 8, "patch_size": 4},
        "mm_tokens_per_image": 4,
    },
    "squeezebert": SMALL | {"vocab_size": 128, "embedding_size": 16},
    "xlnet": {"vocab_size": 128, "d_model": 16, "n_layer": 1, "n_head": 2, "d_inner": 16},
    "t5": {"vocab_size": 128, "d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "decoder_start_token_id": 0},
}


def classifier(family="bert", **options):
    torch.manual_seed(0)
    config = (
        AutoConfig.for_model(family, **CONFIGS[family] | options)
        if family in CONFIGS
        else tiny.config(family, **options)
    )
    model = AutoModelForSequenceClassification.from_config(config).eval()
    for weight in model.parameters():  # large enough for the words to move the prediction
        if weight.dim() > 1:
            weight.data.normal_(std=0.3)
    return model


def saved(folder, model, tokenizer=None):
    model.save_pretrained(folder)
    (tokenizer or tiny.tokenizer()).save_pretrained(folder)
    return folder


def network_of(model, tokenizer, device=CPU):
    return as_predictor((model, tokenizer), device=device).differentiable


def probabilities(predictor, texts):
    return np.exp(predictor.answer(Texts([texts])).log_probs)


def decoder_tokenizer():
    """As GPT-2's is: one special token for every purpose, and none added to a text."""
    tokenizer = tiny.tokenizer()
    tokenizer.mask_token, tokenizer.pad_token, tokenizer.eos_token = None, "[UNK]", "[UNK]"
    tokenizer.backend_tokenizer.post_processor, tokenizer.model_input_names = None, ["input_ids", "attention_mask"]
    return tokenizer


@torch.no_grad()
def stock_answers(model, tokenizer, texts):
    logits = [model(**tokenizer(text, return_tensors="pt")).logits for text in texts]
    return torch.cat(logits).softmax(-1).numpy()


def assert_audited(predictor, model, texts=TEXTS):
    """It answers as the stock model does, and has attributions that add up."""
    expected = stock_answers(model, predictor.tokenizer, texts)
    assert probabilities(predictor, texts) == pytest.approx(expected, abs=1e-5)
    rows = [align(predictor.tokenizer, [text], predictor.max_length) for text in texts]
    for found in attribute(predictor, rows, MiningSettings(steps=32, doublings=4, tolerance=0.01)):
        assert found.error <= 0.01 and np.abs(found.scores).max() > 1e-4
    assert len(predictor.probabilities_of_tokens(pack([row.blank(predictor.mask_id) for row in rows]))) == len(texts)


@pytest.mark.parametrize("family", ["gemma3_text", "gemma3", "squeezebert", "xlnet"])
def test_unusual_families_are_audited(tmp_path, family):
    model = classifier(family)
    predictor = load_hugging_face(saved(tmp_path, model), CPU).differentiable
    assert_audited(predictor, model)
    assert predictor.stock.config.get_text_config().pad_token_id == model.config.get_text_config().pad_token_id


def test_xlnet_is_refused_as_an_encoder(tmp_path):
    with pytest.raises(PessimixError, match=r"xlnet model. Name a BERT-like"):
        load_transformer(saved(tmp_path, classifier("xlnet")))


def test_t5_reads_a_text_that_holds_its_end_token():
    pieces = ["<pad>", "</s>", "<unk>", "▁", *(f"▁{word}" for word in tiny.WORDS)]
    tokenizer, model = T5Tokenizer(vocab=[(piece, -1.0) for piece in pieces], extra_ids=0), classifier("t5")
    texts = ["good film</s>", "a good film"]
    rows, _ = tokenize(tokenizer, [texts], 32)
    assert rows.lengths.tolist() == [4, 4] and (rows.ids == tokenizer.eos_token_id).sum() == 3
    assert_audited(network_of(model, tokenizer), model, texts)


def test_tokens_that_were_added_without_embeddings():
    tokenizer = decoder_tokenizer()
    size = len(tokenizer)
    tokenizer.add_special_tokens({"pad_token": "<pad>"})
    tokenizer.add_tokens(["zebra"])
    model = classifier("gpt2", vocab_size=size, pad_token_id=size)
    predictor = network_of(model, tokenizer)
    assert_audited(predictor, model)
    with pytest.raises(PessimixError, match='no embedding for its tokenizer\'s "zebra"'):
        predictor.answer(Texts([["a zebra"]]))


def test_masking_a_decoders_last_words_does_not_cut_them_off():
    tokenizer = decoder_tokenizer()
    model = classifier("gpt2", pad_token_id=tokenizer.pad_token_id)
    predictor = network_of(model, tokenizer)
    row = align(tokenizer, ["the film was good"], 32).masked([2, 3], predictor.mask_id)
    filled, cut = stock_answers(model, tokenizer, ["the film _ _", "the film"])
    assert predictor.probabilities_of_tokens(pack([row]))[0] == pytest.approx(filled, abs=1e-5)
    assert np.abs(filled - cut).max() > 0.01
    with pytest.raises(PessimixError, match="empty text"):
        predictor.answer(Texts([["good", ""]]))


def test_labels_that_are_counted_from_1_keep_their_order(tmp_path):
    model = classifier(num_labels=3)
    path = saved(tmp_path, model) / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"id2label": {"2": "fair", "1": "poor", "3": "good"}}))
    with pytest.warns(PessimixWarning, match="poor, fair, good, in that order"):
        predictor = load_hugging_face(tmp_path, CPU)
    assert predictor.labels == ["poor", "fair", "good"]


def test_a_missing_package_is_named(tmp_path, monkeypatch):
    saved(tmp_path, classifier())
    (tmp_path / "tokenizer.json").unlink()
    (tmp_path / "vocab.txt").write_text("\n".join([*tiny.SPECIAL, *tiny.WORDS]))
    settings = {"tokenizer_class": "BertJapaneseTokenizer", "word_tokenizer_type": "mecab"}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(settings))
    monkeypatch.setitem(sys.modules, "fugashi", None)
    with pytest.raises(PessimixError, match=r"tokenizer.*package that is not installed.*fugashi"):
        load_hugging_face(tmp_path, CPU)


def test_a_setfit_model_is_named_and_its_body_is_an_encoder(tmp_path):
    (tiny.save_encoder(tmp_path) / "model_head.pkl").touch()
    with pytest.raises(PessimixError, match=r"SetFit.*as a function"):
        load_hugging_face(tmp_path, CPU)
    assert load_transformer(tmp_path).config.model_type == "bert"


def test_a_quantized_model_is_refused(tmp_path):
    model = classifier()
    model.config.quantization_config = {"quant_method": "bitsandbytes", "load_in_4bit": True}
    with pytest.raises(PessimixError, match="is quantized"):
        load_hugging_face(saved(tmp_path, model), CPU)


def test_cut_or_infinite_weights_are_refused(tmp_path):
    model = classifier()
    model.classifier.bias.data[0] = float("inf")
    path = saved(tmp_path, model) / "model.safetensors"
    with pytest.raises(PessimixError, match=r"infinite, in classifier\.bias"):
        load_hugging_face(tmp_path, CPU)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(PessimixError, match="copy the model again"):
        load_hugging_face(tmp_path, CPU)


def test_a_model_that_cannot_classify_its_tokens_gives_one_message():
    tagger = AutoModelForTokenClassification.from_config(tiny.config())
    with pytest.raises(PessimixError, match="Expected a sequence classifier"):
        network_of(tagger, tiny.tokenizer()).answer(Texts([TEXTS]))
    with pytest.raises(PessimixError, match=r"failed on its tokenizer's output.*<eos>"):
        network_of(classifier("t5"), tiny.tokenizer()).answer(Texts([TEXTS]))


@pytest.mark.parametrize("family", ["bert", "distilbert"])
def test_the_precision_reaches_the_stock_model_and_the_identity(family):
    model, seen = classifier(family), []
    if family == "distilbert":
        model.pre_classifier.register_forward_hook(lambda _, __, output: seen.append(output.dtype))
    answers, identities = [], set()
    for precision in ("fp32", "bf16"):
        predictor = network_of(model, tiny.tokenizer(), DeviceSettings("cpu", precision))
        answers.append(probabilities(predictor, TEXTS[:1]))
        identities.add(predictor.identity)
    assert 1e-6 < np.abs(answers[0] - answers[1]).max() < 0.05
    assert len(identities) == 2
    assert seen[-1:] == [torch.bfloat16] * (family == "distilbert")


@pytest.mark.parametrize(("family", "most"), [("bert", 132), ("roberta", 130), ("xlnet", None)])
def test_another_length_is_checked_against_what_the_model_reads(family, most):
    predictor = as_predictor((classifier(family), tiny.tokenizer()))
    short, long = predictor.with_max_length(6), predictor.with_max_length(most or 600)
    texts = Texts([["good " * 4, "good " * 5, "good " * 600]])
    assert short.answer(texts).truncated.tolist() == [False, True, True]
    assert long.answer(texts).truncated.tolist() == [False, False, True]
    assert short.identity != long.identity
    assert short.read(texts).rows[2] == ("good good good good",)
    with pytest.raises(PessimixError, match="at least 5"):
        predictor.with_max_length(2)
    if most:
        with pytest.raises(PessimixError, match=f"at most {most}"):
            predictor.with_max_length(most + 1)


@pytest.mark.parametrize("family", ["bert", "roberta", "distilbert", "gpt2"])
def test_training_the_network_trains_the_stock_model(tmp_path, family):
    predictor = network_of(classifier(family).bfloat16().train(), tiny.tokenizer())
    before, network = probabilities(predictor, TEXTS), predictor.network
    assert set(network.parameters()) == set(predictor.stock.parameters())
    network.train()(tokenize(predictor.tokenizer, [TEXTS], 32)[0]).expert_log_probs[:, 0, 0].sum().backward()
    torch.optim.SGD(network.parameters(), lr=0.01).step()
    after = probabilities(predictor, TEXTS)
    predictor.stock.save_pretrained(tmp_path)
    reopened = AutoModelForSequenceClassification.from_pretrained(tmp_path)
    assert stock_answers(reopened, predictor.tokenizer, TEXTS) == pytest.approx(after, abs=1e-5)
    assert np.abs(after - before).max() > 1e-3


def test_a_model_reads_as_much_as_it_does_for_its_owner():
    model, text = classifier("squeezebert", max_position_embeddings=700), "the " * 600 + "good film"
    answers = as_predictor((model, tiny.tokenizer())).answer(Texts([[text]]))
    assert np.exp(answers.log_probs) == pytest.approx(stock_answers(model, tiny.tokenizer(), [text]), abs=1e-5)
    assert not answers.truncated.any()
