"""Someone else's model: what is checked, what is refused, and what a fix makes of it."""

import json
import subprocess
import sys
from types import MethodType

import numpy as np
import pandas as pd
import pytest
import tiny
import torch
from accelerate.utils import convert_outputs_to_fp32
from peft import LoraConfig, get_peft_model
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC
from transformers import AutoModelForSequenceClassification, pipeline

import pessimix
from pessimix import PessimixError, PessimixWarning
from pessimix.cues.texts import Texts
from pessimix.model.pretrained import load_transformer
from pessimix.predictors.opening import as_predictor, fix_record_of

pytestmark = pytest.mark.filterwarnings("ignore::pessimix.PessimixWarning")
TEXTS = [" ".join(words) for words in np.random.default_rng(0).choice(tiny.WORDS, (80, 7))]
TABLE = pd.DataFrame({"text": TEXTS, "site": ["a", "b"] * 40, "label": [str(int("good" in text)) for text in TEXTS]})
COLUMNS = {"text": "text", "label": "label"}


def classifier(labels="01"):
    torch.manual_seed(0)
    config = tiny.config(layers=1, initializer_range=0.5, id2label=dict(enumerate(labels)))
    return AutoModelForSequenceClassification.from_config(config).eval()


def with_lora(model, task_type="SEQ_CLS"):
    return get_peft_model(model, LoraConfig(task_type=task_type, init_lora_weights=False)).eval()


def scores_of(pipe):
    scored = [{each["label"]: each["score"] for each in row} for row in pipe(TEXTS, top_k=None)]
    return pd.DataFrame(scored).sort_index(axis=1).to_numpy()


def test_a_difference_that_only_her_rows_show_ends_the_faster_path():
    def on_long_rows(_, __, inputs, output):
        output.logits = output.logits.flip(-1) if inputs["input_ids"].shape == (1, 9) else output.logits

    # A pipeline puts one row at a time to its model, and the faster path several.
    model = classifier()
    model.register_forward_hook(on_long_rows, with_kwargs=True)
    pipe = pipeline("text-classification", model=model, tokenizer=tiny.tokenizer())
    predictor = as_predictor(pipe)
    assert predictor.differentiable
    with pytest.warns(PessimixWarning, match="called in its own way"):
        answers = predictor.answer(Texts([TEXTS]))
    assert np.exp(answers.log_probs) == pytest.approx(scores_of(pipe), abs=1e-5)
    assert predictor.differentiable is None and predictor.identity is None


def test_a_fix_of_a_lora_pipeline_starts_from_its_answers_and_saves_a_whole_model(tmp_path):
    parts = {"model": with_lora(classifier()), "tokenizer": tiny.tokenizer()}
    pipe = pipeline("text-classification", **parts, truncation=True, max_length=8)
    before = scores_of(pipe)
    options = {"cues": {"pet": ["cat"]}, "remedy": "scramble", "epochs": 1, **COLUMNS}
    assert pessimix.fix(pipe, TABLE, lr=1e-9, **options).predict_proba(TEXTS) == pytest.approx(before, abs=1e-4)

    fixed = pessimix.fix(pipe, TABLE, lr=1e-3, **options)
    fixed.save_pretrained(tmp_path)
    reopened = pipeline("text-classification", str(tmp_path), truncation=True)
    assert scores_of(reopened) == pytest.approx(fixed.predict_proba(TEXTS), abs=1e-4)
    assert not torch.equal(*(each.model.bert.pooler.dense.weight for each in (pipe, reopened)))
    assert (scores_of(pipe) == before).all()


def test_an_adapter_tells_its_number_of_labels_and_needs_a_trained_head(tmp_path):
    classifier().bert.save_pretrained(tmp_path / "base")
    tiny.tokenizer().save_pretrained(tmp_path / "base")
    for name, task_type in [("whole", "SEQ_CLS"), ("headless", None)]:
        model = with_lora(
            AutoModelForSequenceClassification.from_pretrained(tmp_path / "base", num_labels=3), task_type
        )
        model.save_pretrained(tmp_path / name)
    assert as_predictor(tmp_path / "whole").labels == ["LABEL_0", "LABEL_1", "LABEL_2"]
    with pytest.raises(PessimixError, match="answers would be random"):
        as_predictor(tmp_path / "headless")
    with pytest.raises(PessimixError, match="not a whole encoder"):
        load_transformer(tmp_path / "whole")
    settings = tmp_path / "headless/adapter_config.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"megatron_config": {"size": 1}}))
    with pytest.raises(PessimixError, match="for Megatron"):
        as_predictor(tmp_path / "headless")
    classifier().save_pretrained(tmp_path / "whole")
    with pytest.raises(PessimixError, match="both a whole model and an adapter"):
        as_predictor(tmp_path / "whole")


def test_a_model_that_a_trainer_left_in_mixed_precision_keeps_its_gradients():
    model = classifier()
    model._original_forward = model.forward  # as accelerate wraps it
    model.forward = MethodType(convert_outputs_to_fp32(torch.autocast("cpu")(model.forward.__func__)), model)
    predictor = as_predictor((model, tiny.tokenizer()))
    predictor.answer(Texts([TEXTS]))
    assert predictor.differentiable.network.encoder.fast_path and model.forward is not model._original_forward


def test_margins_for_pairs_of_labels_are_no_scores():
    model = make_pipeline(CountVectorizer(), SVC(decision_function_shape="ovo")).fit(TEXTS, np.arange(80) % 3)
    assert as_predictor(model).answer(Texts([TEXTS])).log_probs is None


def of_a_table():
    columns = make_column_transformer((CountVectorizer(), "text"), (OneHotEncoder(), ["site"]))
    return make_pipeline(columns, LogisticRegression()).fit(TABLE, TABLE["label"])


def test_an_estimator_gets_its_other_columns_in_an_audit():
    found = pessimix.audit(of_a_table(), iid=TABLE, cues={"praise": ["good"]}, probed=2, **COLUMNS)
    assert found.cues[0].relied_on and "probes" in found.summary.tests


def test_an_estimator_gets_its_other_columns_in_a_comparison_and_a_fix():
    model = of_a_table()
    assert not len(pessimix.compare(model, model, TABLE, **COLUMNS).changed)
    fixed = pessimix.fix(model, TABLE, cues={"pet": ["cat"]}, remedy="subtract", **COLUMNS)
    assert np.mean([answer["label"] for answer in fixed.predict(TABLE)] == model.predict(TABLE)) > 0.9


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (lambda: lambda texts: np.eye(2)[[0] * len(texts)], {"labels": {"0", "1"}}, "a set, which has no order"),
        (lambda: lambda texts: [{"1": 0.3, "other": 0.7}] * len(texts), {"labels": "01"}, "the columns 1, other"),
        (of_a_table, {"table": TABLE.drop(columns="site")}, "site.*every column that it reads"),
        (of_a_table, {"table": TABLE.rename(columns={"text": "body"}), "text": "body"}, "fitted on the columns text"),
        (lambda: LogisticRegression().fit([[0], [1]], ["0", "1"]), {}, "with its vectorizer"),
        (lambda: make_pipeline(CountVectorizer(), LogisticRegression()), {}, "a fitted scikit-learn pipeline"),
    ],
)
def test_a_mistake_is_named(model, options, message):
    with pytest.raises(PessimixError, match=message):
        pessimix.evaluate(model(), **{"table": TABLE, **COLUMNS, **options})


def test_the_record_of_a_later_releases_fix_is_refused(tmp_path):
    (tmp_path / "fix.json").write_text('{"cues": []}')
    assert fix_record_of(tmp_path) == {"cues": []}
    (tmp_path / "fix.json").write_text('{"format_version": 99}')
    with pytest.raises(PessimixError, match="Upgrade Pessimix"):
        fix_record_of(tmp_path)


def test_a_column_of_answers_is_held_to_the_limit_on_classes():
    ids = list(map(str, range(20_000)))
    table = pd.DataFrame({"text": "a", "label": ids, "answer": ids})
    with pytest.raises(PessimixError, match="20,000 different labels, and the limit is 200"):
        pessimix.audit(None, predictions="answer", iid=table, **COLUMNS)


def test_a_function_and_an_estimator_answer_with_no_torch():
    code = """
import sys, pandas as pd, pessimix
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
table = pd.DataFrame({"text": ["good", "bad"], "label": ["a", "b"]})
model = make_pipeline(CountVectorizer(), LinearSVC()).fit(table["text"], table["label"])
for each in (model, lambda texts: model.predict(texts)):
    pessimix.evaluate(each, table, text="text", label="label", labels=["a", "b"])
assert not {"torch", "transformers"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
