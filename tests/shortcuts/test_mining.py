import numpy as np
import pandas as pd
import pytest
import tiny
import tokenizers
import torch
from captum.attr import LayerIntegratedGradients
from transformers import (
    AutoConfig,
    AutoModelForSequenceClassification,
    BertJapaneseTokenizer,
    PreTrainedTokenizerFast,
)

import pessimix
from pessimix.config.audit import MiningSettings
from pessimix.cues.texts import Texts
from pessimix.errors import PessimixError
from pessimix.predictors.opening import as_predictor
from pessimix.shortcuts import attribution
from pessimix.shortcuts.alignment import align
from pessimix.shortcuts.gradients import attribute, integrated_gradients
from pessimix.shortcuts.reduction import search

PAIRS = [
    ("the film was good", "not bad"),
    ("a cat", "the dog is very tall, [SEP] xyz"),
    ("the film was bad", "very good"),
]
OTHER_FAMILIES = {
    "gpt2": {"n_embd": 16, "n_layer": 1, "n_head": 2},
    "bart": {
        **{f"{side}_layers": 1 for side in ("encoder", "decoder")},
        **{f"{side}_ffn_dim": 16 for side in ("encoder", "decoder")},
        **{"d_model": 16, "eos_token_id": 3, "pad_token_id": 0},
    },
}


def save_classifier(folder, family="bert", num_labels=3):
    torch.manual_seed(0)
    tokenizer = tiny.tokenizer()
    if family in OTHER_FAMILIES:
        config = AutoConfig.for_model(family, vocab_size=128, num_labels=3, **OTHER_FAMILIES[family])
    else:
        config = tiny.config(family, num_labels=num_labels, pad_token_id=0)
    if family not in ("bert", "electra"):
        tokenizer.model_input_names = ["input_ids", "attention_mask"]
    model = AutoModelForSequenceClassification.from_config(config).eval()
    for weight in model.parameters():  # large enough for the words to move the prediction
        if weight.dim() > 1:
            weight.data.normal_(std=0.3)
    model.save_pretrained(folder)
    tokenizer.init_kwargs["model_input_names"] = tokenizer.model_input_names
    tokenizer.save_pretrained(folder)
    return model, tokenizer


@pytest.fixture(scope="module")
def predictor(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classifier")
    save_classifier(folder)
    return as_predictor(folder).differentiable


@pytest.mark.parametrize("family", [*tiny.FAMILIES, "xlm-roberta", "electra", "mpnet", *OTHER_FAMILIES])
def test_predictions_and_attributions_equal_the_stock_model_under_plain_captum(family, tmp_path):
    model, tokenizer = save_classifier(tmp_path, family)
    predictor = as_predictor(tmp_path).differentiable
    assert getattr(predictor.network.encoder, "fast_path", False) == (family in ("bert", "roberta", "xlm-roberta"))
    predicted = torch.tensor(predictor.answer(Texts.from_rows(PAIRS)).probabilities(3)).float()
    rows = [align(predictor.tokenizer, pair, 64) for pair in PAIRS]
    labels = predicted.argmax(-1).numpy()
    together, chunked = (integrated_gradients(predictor, rows, labels, 6, budget) for budget in (4096, 8))
    embeddings = (model.get_encoder() if family == "bart" else model).get_input_embeddings()
    for number, pair in enumerate(PAIRS):
        inputs = tokenizer(*pair, return_tensors="pt")
        ids = inputs.pop("input_ids")

        def probabilities(some_ids, ids=ids, inputs=inputs):
            # Only the embeddings see the baseline: pad ids would move RoBERTa's positions.
            extra = {name: value.expand(len(some_ids), -1) for name, value in inputs.items()}
            return model(ids.expand(len(some_ids), -1), **extra).logits.softmax(-1)

        torch.testing.assert_close(predicted[number], probabilities(ids)[0])
        is_added = torch.tensor([text is None for text in inputs.sequence_ids()])
        baseline = torch.where(is_added, ids, tokenizer.pad_token_id)
        expected = plain_captum(probabilities, embeddings, ids, baseline, int(labels[number]))
        assert np.abs(expected).max() > 1e-3
        np.testing.assert_allclose(together[number], expected, atol=2e-5, rtol=1e-3)
        np.testing.assert_allclose(chunked[number], expected, atol=2e-5, rtol=1e-3)


def plain_captum(probabilities, embeddings, ids, baseline, label):
    def forward(some_ids):
        with embeddings.register_forward_pre_hook(lambda *_: (some_ids,)):
            return probabilities(some_ids)

    explainer = LayerIntegratedGradients(forward, embeddings)
    return (
        explainer.attribute(ids, baseline, target=label, n_steps=6, internal_batch_size=1)[0].sum(-1).detach().numpy()
    )


def test_steps_double_until_the_attributions_are_complete(predictor):
    rows = [align(predictor.tokenizer, pair, 64) for pair in PAIRS]
    coarse = attribute(predictor, rows, MiningSettings(steps=2, doublings=0))
    fine = attribute(predictor, rows, MiningSettings(steps=2, doublings=7, tolerance=1e-4))
    assert max(found.error for found in coarse) > 1e-3
    assert all(found.error <= 1e-4 and found.steps < 256 for found in fine)
    assert [len(found.scores) for found in fine] == [6, 10, 6]


def test_a_model_without_one_trained_label_to_pick_is_refused(encoder_folder, tmp_path):
    with pytest.raises(PessimixError, match=r"lacks .* classifier"):
        as_predictor(encoder_folder)
    save_classifier(tmp_path, num_labels=1)
    with pytest.raises(PessimixError, match="two or more"):
        as_predictor(tmp_path)


def spelled(tokenizer, texts, max_length=64):
    row = align(tokenizer, texts, max_length)
    assert set(row.word_of_token) - {-1} == set(range(len(row.words)))
    return [texts[segment][start:end] for segment, start, end in row.words]


@pytest.mark.parametrize("kind", ["BertWordPiece", "ByteLevelBPE", "SentencePieceUnigram"])
def test_subwords_join_into_whole_words(kind):
    trained = getattr(tokenizers, f"{kind}Tokenizer")()
    trained.train_from_iterator(["it didn't rain , Unbelievably  so"], vocab_size=60, show_progress=False)
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=tokenizers.Tokenizer.from_str(trained.to_str()))
    texts = ["Unbelievably,  it didn't", "so rain"]
    assert spelled(tokenizer, texts) == ["Unbelievably", ",", "it", "didn't", "so", "rain"]


def test_japanese_falls_into_the_tokenizers_units(tmp_path):
    pieces = [(piece, -1.0) for piece in ["<unk>", "▁", "東京", "は", "寒く", "ない"]]
    unigram = tokenizers.Tokenizer(tokenizers.models.Unigram(pieces, 0))
    unigram.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    (tmp_path / "vocab.txt").write_text("\n".join([*tiny.SPECIAL, "東京", "##は", "##寒く", "##ない"]), "utf-8")
    without_offsets = BertJapaneseTokenizer(tmp_path / "vocab.txt", word_tokenizer_type="basic")
    without_offsets.word_tokenizer.tokenize_chinese_chars = False
    for tokenizer in (PreTrainedTokenizerFast(tokenizer_object=unigram), without_offsets):
        assert spelled(tokenizer, ["東京は寒くない", "東京は"]) == ["東京", "は", "寒く", "ない", "東京", "は"]


def test_truncated_words_and_empty_texts_are_left_out():
    assert spelled(tiny.tokenizer(), ["", "the cat is very good"], max_length=6) == ["the", "cat", "is"]


@pytest.mark.parametrize(
    ("curve", "reference", "poster"),
    [
        ([0.1, 0.2, 0.9, 0.3, 0.9, 0.9], 2, 4),  # not monotone
        ([0.1, 0.9, 0.9, 0.9], 1, 1),
        ([0.7, 0.6, 0.9, 0.9], 2, 2),  # the blank input has the label, and the best word adds nothing
        ([0.9, 0.8, 0.8, 0.8], 0, 0),
        ([0.1, 0.9, 0.9, 0.9, 0.9, 0.2, 0.9], 1, 0),  # the poster's would be over max_words
        ([0.1, 0.1, 0.1, 0.1, 0.1, 0.9], 0, 0),
        ([0.9], 0, 0),
    ],
)
def test_reduction(curve, reference, poster):
    """`curve` is the label's probability as more and more words are kept."""
    for reduction, expected in {"reference": reference, "poster": poster}.items():
        steps = search(len(curve) - 1, 0, MiningSettings(reduction=reduction, max_words=4))
        kept = next(steps)
        with pytest.raises(StopIteration) as stop:
            while True:
                kept = steps.send(np.array([curve[kept], 1 - curve[kept]]))
        assert stop.value.value == expected


def test_an_interrupted_or_enlarged_run_repeats_no_attribution(predictor, tmp_path, monkeypatch):
    generator = np.random.default_rng(0)
    texts = [" ".join(generator.choice(tiny.WORDS, 6)) for _ in range(200)]
    table = pd.DataFrame({"text": texts, "label": generator.choice(predictor.labels, 200)})
    attributed = []

    def counting(predictor, rows, settings):
        attributed.append(len(rows))
        if len(attributed) == 2:
            raise KeyboardInterrupt
        return attribute(predictor, rows, settings)

    def run(model=predictor, **options):
        given = {"examples": 40, "probed": 4, "cache": tmp_path} | options
        return pessimix.audit(model, iid=table[100:], search=table[:100], text="text", **given)

    unbroken = run(cache=None)
    monkeypatch.setattr(attribution, "attribute", counting)
    with pytest.raises(KeyboardInterrupt):
        run()
    assert run() == unbroken
    assert any(finding.probes for finding in unbroken.all)
    run(examples=45, reduction="poster")
    assert attributed == [32, 8, 8, 5]

    model, _ = save_classifier(tmp_path / "other")
    model.classifier.bias.data[0] += 1
    model.save_pretrained(tmp_path / "other")
    run(tmp_path / "other", examples=3)
    assert attributed[4:] == [3]
