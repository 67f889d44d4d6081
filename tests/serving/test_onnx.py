"""An exported model, served by the lines in the docs, in a process that never imports torch."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
import tiny
import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForSequenceClassification, TextClassificationPipeline, pipeline

import pessimix
from pessimix.serving.runner import ServedTokenizer

pytestmark = pytest.mark.filterwarnings("ignore::pessimix.PessimixWarning")
ROOT = Path(__file__).parents[2]
(SERVER,) = re.findall(r"(?s)```python\n(.+?)```", (ROOT / "docs/how-to/ship-a-model.md").read_text(encoding="utf-8"))
ASK = """
import sys
said, scores = answer([row[0] if len(row) == 1 else tuple(row) for row in json.load(sys.stdin)])
assert not {"torch", "transformers", "pessimix"} & set(sys.modules)
print(json.dumps([said, scores.tolist()]))
"""
WORDS = np.random.default_rng(0).choice(tiny.WORDS, (120, 9))
TEXTS = [" ".join(words[: 1 + number % 9]) for number, words in enumerate(WORDS)]
TABLE = pd.DataFrame({"a": TEXTS, "b": TEXTS[::-1], "label": ["yes" if "good" in text else "no" for text in TEXTS]})
NEW = pd.DataFrame(
    {
        "a": ["good [SEP] film", "the cat " * 300, "a cat " * 400, *TEXTS[:20]],
        "b": ["", "a dog", "a dog " * 300, *TEXTS[20:40]],
    }
)


def served(folder, table):
    rows = json.dumps(table.to_numpy().tolist())
    process = subprocess.run(
        [sys.executable, "-c", SERVER + ASK], input=rows, text=True, cwd=folder, capture_output=True
    )
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout)


def assert_serves_alike(model, folder):
    said, scores = served(folder, NEW[model.manifest.text_columns])
    np.testing.assert_allclose(scores, model.predict_proba(NEW), atol=1e-3)
    assert said == [answer["label"] for answer in model.predict(NEW)]
    assert np.ptp(scores, axis=0).min() > 0.003  # so that a constant would not pass


def train(encoder, text, **options):
    return pessimix.train(TABLE, text=text, label="label", encoder=encoder, lr=0.01, batch_size=16, **options)


def test_a_mixture_for_pairs_under_its_rule(encoder_folder, tmp_path, monkeypatch):
    model = train(encoder_folder, ["a", "b"], experts=3, rule="argmin", epochs=8)
    pessimix.export(model).write(tmp_path / "served")
    assert_serves_alike(model, tmp_path)
    assert str(Path(sys.prefix)).encode() not in (tmp_path / "served/model.onnx").read_bytes()

    # Truncating a pair keeps each combination of its texts' pieces, so both are clipped first.
    long, server = ("the cat " * 5000, "a dog " * 5000), {}
    monkeypatch.chdir(tmp_path)
    exec(SERVER, server)
    ours = ServedTokenizer(Path("served/tokenizer.json").read_text())
    server["tokenizer"] = ours.tokenizer = Mock(wraps=ours.tokenizer)
    server["answer"]([long])
    ours.encode([long], ["input_ids"])
    given = [text for call in ours.tokenizer.encode_batch.call_args_list for text in call.args[0][0]]
    assert [len(text.split()) for text in given] == [2 * model.manifest.max_length + 1] * 4


def test_a_plain_model_then_a_fixed_one_with_a_threshold(run, encoder_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plain = train(encoder_folder, "a", method="erm")
    fixed = pessimix.fix(plain, TABLE, cues={"pet": ["cat"]}, remedy="scramble")
    eager = pessimix.threshold(fixed, TABLE.assign(label=["yes", "no"] * 60), positive="yes", min_recall=0.9)
    assert [a["label"] for a in eager.predict(NEW)] != [a["label"] for a in fixed.predict(NEW)]
    for name, model in {"plain": plain, "eager": eager}.items():
        model.save_pretrained(name)
        assert run("export", name, "--onnx", "served", "--overwrite").status == 0
        assert_serves_alike(model, tmp_path)
    assert json.loads(Path("served/labels.json").read_text())["threshold"]["label"] == "yes"
    assert run("export", "plain", "--onnx", "eager", "--overwrite").status == 2


def test_a_hugging_face_classifier_in_int8_says_how_many_answers_changed(tmp_path):
    stock = AutoModelForSequenceClassification.from_config(tiny.config("distilbert", id2label={0: "no", 1: "yes"}))
    tokenizer = tiny.tokenizer()
    tokenizer.model_input_names = ["input_ids", "attention_mask"]
    exported = pessimix.export(stock, tokenizer=tokenizer, int8=True, rows=TABLE[:16], text="a")
    exported.write(tmp_path / "served")
    said, scores = served(tmp_path, TABLE[["a"]][:16])
    expected = stock.eval()(**tokenizer(TEXTS[:16], padding=True, return_tensors="pt")).logits.softmax(-1).detach()
    assert 0 < np.abs(expected.numpy() - scores).max() < 0.05
    assert f"{np.sum(np.array(['no', 'yes'])[expected.argmax(-1)] != said)} of 16 answers changed" in repr(exported)


def test_a_rule_that_reads_the_text_is_refused_and_others_are_named(run, tmp_path):
    result = run("export", ROOT / "tests/fixtures/trained-v1", "--onnx", tmp_path / "served", "--rule", "budgeted")
    assert (result.status, "--rule, choose one that can: mixture" in result.err) == (2, True)
    assert not (tmp_path / "served").exists()


@pytest.mark.parametrize("folder", ["subtract", "subtract-threshold"])
def test_a_model_with_a_subtraction_is_refused_under_every_rule(folder, tmp_path):
    for part in ("budgeted", folder):  # the first has the weights
        shutil.copytree(ROOT / "tests/fixtures/de52304" / part, tmp_path, dirs_exist_ok=True)
    model = pessimix.load(tmp_path)
    for rule in (None, "mixture", "uniform", "argmin"):
        with pytest.raises(pessimix.PessimixError, match="subtracts a cue"):
            pessimix.export(model, rule=rule)


def classifying(**settings):
    torch.manual_seed(0)
    tokenizer = tiny.tokenizer()
    tokenizer.add_tokens(["[URL]"], special_tokens=True)
    model = AutoModelForSequenceClassification.from_config(tiny.config(layers=1, initializer_range=0.5))
    model = get_peft_model(model, LoraConfig(task_type="SEQ_CLS", init_lora_weights=False)).eval()
    return pipeline("text-classification", model=model, tokenizer=tokenizer, **settings)


def test_a_pipeline_is_served_with_its_adapter_its_length_and_its_special_tokens(tmp_path):
    pipe, table = classifying(truncation=True, max_length=8), "[URL] " + NEW[["a"]]
    exported = pessimix.export(pipe, rows=table, text="a")
    exported.write(tmp_path / "served")
    own = pipe(table["a"].tolist())
    said, scores = served(tmp_path, table)
    assert said == [answer["label"] for answer in own] and exported.changed == 0
    np.testing.assert_allclose(np.max(scores, axis=1), [answer["score"] for answer in own], atol=1e-4)


def test_an_export_that_differs_from_the_model_on_her_rows_is_refused():
    class Cleaning(TextClassificationPipeline):
        def preprocess(self, text):
            return super().preprocess(text.replace("dog", ""))

    with pytest.raises(pessimix.PessimixError, match="steps of its own"):
        pessimix.export(classifying(pipeline_class=Cleaning))

    class Translating(type(tiny.tokenizer())):  # in Python, which tokenizer.json does not hold
        def __call__(self, texts, **settings):
            return super().__call__(np.char.replace(texts, "dog", "cat").tolist(), **settings)

    tokenizer = Translating(vocab=tiny.tokenizer().get_vocab())
    with pytest.raises(pessimix.PessimixError, match="other scores than its own"):
        pessimix.export(classifying().model, tokenizer=tokenizer, rows=TABLE, text="a")
