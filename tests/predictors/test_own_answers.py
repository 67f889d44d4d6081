"""The contract: every kind of model that docs/models.md names answers for Pessimix as it does for its owner.

Each kind gives what its user would pass, and its answers and scores as she would get them without Pessimix.
"""

from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
import pytest
import tiny
import torch
from peft import LoraConfig, PromptTuningConfig, get_peft_model
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.multiclass import OutputCodeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.svm import LinearSVC
from transformers import AutoModelForSequenceClassification, TextClassificationPipeline, pipeline

import pessimix
from pessimix.cues.texts import Texts
from pessimix.predictors.column import ColumnPredictor
from pessimix.predictors.opening import as_predictor

LABELS = ["ham", "spam"]
_random = np.random.default_rng(0)
TEXTS = [" ".join(_random.choice([*tiny.WORDS, "[URL]", "[SEP]", "[PAD]"], 3 + n % 12)) for n in range(48)]
TABLE = pd.DataFrame({"text": TEXTS, "reply": TEXTS[::-1], "stars": _random.integers(1, 4, len(TEXTS))})
TABLE["label"] = np.where((TABLE["text"].str.contains("bad") | (TABLE["stars"] == 1)) ^ (TABLE.index % 7 == 0), *LABELS)
PAIRS = list(zip(TABLE["text"], TABLE["reply"], strict=True))


@dataclass
class Kind:
    model: Any
    scores: Any  # (rows, LABELS), or None
    answers: Any = None  # where they need not be the highest score
    has_gradients: bool = False
    options: dict = field(default_factory=dict)
    text: tuple = ("text",)


KINDS = {}


def kind(make):
    KINDS[make.__name__] = make
    return make


def tokenizer():
    made = tiny.tokenizer()
    made.add_tokens(["[URL]"], special_tokens=True)
    return made


def classifier(family="bert", labels=LABELS, **options):
    torch.manual_seed(0)
    names = {"id2label": dict(enumerate(labels)), "label2id": {label: n for n, label in enumerate(labels)}}
    config = tiny.config(family, vocab_size=len(tokenizer()), initializer_range=0.5, **names, **options)
    return AutoModelForSequenceClassification.from_config(config).eval()


@torch.no_grad()
def called(model, rows=TEXTS):
    own = tokenizer()
    return torch.cat([model(**own([row], return_tensors="pt")).logits for row in rows]).softmax(-1).numpy()


def in_memory(model, has_gradients=True):
    return Kind((model, tokenizer()), called(model), has_gradients=has_gradients)


def through(pipe, has_gradients, rows=TEXTS, **fields):
    scored = [{each["label"]: each["score"] for each in row} for row in pipe(rows, top_k=None)]
    return Kind(pipe, pd.DataFrame(scored)[LABELS].to_numpy(), has_gradients=has_gradients, **fields)


def classifying(model=None, **settings):
    return pipeline("text-classification", model=model or classifier(), tokenizer=tokenizer(), **settings)


def with_lora(model):
    return get_peft_model(model, LoraConfig(task_type="SEQ_CLS", init_lora_weights=False)).eval()


def saved_adapter(folder):
    """As it usually is: the base has no head, nor an embedding for the token that was added."""
    base = classifier().bert
    base.resize_token_embeddings(len(tiny.tokenizer()))
    base.save_pretrained(folder / "base")
    model = AutoModelForSequenceClassification.from_pretrained(folder / "base")
    model.resize_token_embeddings(len(tokenizer()), mean_resizing=False)
    model.classifier.weight.data.normal_()
    model = with_lora(model)
    model.save_pretrained(folder / "adapter", save_embedding_layers=True)
    tokenizer().save_pretrained(folder / "adapter")
    classifier().config.save_pretrained(folder / "adapter")
    return model


@cache
def trained(encoder):
    options = {"text": "text", "label": "label", "lr": 0.01, "batch_size": 16, "epochs": 3}
    return pessimix.train(TABLE, encoder=encoder, experts=2, rule="argmin", **options)


def of_pessimix(model, given=None):
    answers = [answer["label"] for answer in model.predict(TEXTS)]
    return Kind(given or model, model.predict_proba(TEXTS), answers, has_gradients=True)


@kind
def pessimix_model(encoder, **_):
    return of_pessimix(trained(encoder))


@kind
def pessimix_folder_with_a_threshold(encoder, folder):
    eager = pessimix.threshold(trained(encoder), TABLE, positive="spam", min_recall=0.99)
    eager.save_pretrained(folder / "model")
    return of_pessimix(eager, folder / "model")


@kind
def pessimix_model_with_a_subtraction(encoder, **_):
    return of_pessimix(pessimix.fix(trained(encoder), TABLE, cues={"bad": ["bad"]}, remedy="subtract"))


for family in tiny.FAMILIES:
    KINDS[family] = lambda family=family, **_: in_memory(classifier(family, pad_token_id=0))


@kind
def folder_of_a_classifier(folder, **_):
    classifier().save_pretrained(folder)
    tokenizer().save_pretrained(folder)
    return Kind(str(folder), called(classifier()), has_gradients=True)


@kind
def classifier_with_a_hook(**_):
    model = classifier()
    model.bert.encoder.layer[0].output.dense.register_forward_hook(lambda _, __, output: -output)
    return in_memory(model)


@kind
def lora(**_):
    return in_memory(with_lora(classifier()))


@kind
def lora_that_is_switched_off(**_):
    model = with_lora(classifier())
    model.base_model.disable_adapter_layers()
    return in_memory(model, has_gradients=False)


@kind
def folder_of_an_adapter(folder, **_):
    return Kind(folder / "adapter", called(saved_adapter(folder)), has_gradients=True)


@kind
def pipeline_with_an_adapter(**_):
    model = classifier()
    model.add_adapter(LoraConfig(init_lora_weights=False, modules_to_save=["classifier"]))
    return through(classifying(model.eval()), True)


@kind
def soft_prompt(**_):
    model = get_peft_model(classifier(), PromptTuningConfig(task_type="SEQ_CLS", num_virtual_tokens=3))
    return in_memory(model.eval(), has_gradients=False)


@kind
def quantised(**_):
    return in_memory(torch.ao.quantization.quantize_dynamic(classifier(), {torch.nn.Linear}), has_gradients=False)


@kind
def pipeline_with_a_length(**_):
    return through(classifying(truncation=True, max_length=8), True)


@kind
def pipeline_of_pairs(**_):
    rows = [{"text": first, "text_pair": second} for first, second in PAIRS]
    return through(classifying(), True, rows, text=("text", "reply"))


@kind
def pipeline_with_other_settings(**_):
    return through(classifying(add_special_tokens=False), False)


@kind
def pipeline_with_its_own_preprocess(**_):
    class Cleaning(TextClassificationPipeline):
        def preprocess(self, text):
            return super().preprocess(text.replace("dog", ""))

    return through(classifying(pipeline_class=Cleaning), False)


@kind
def pipeline_with_its_own_threshold(**_):
    class Eager(TextClassificationPipeline):
        def postprocess(self, outputs):
            spam = outputs["logits"][0].softmax(-1)[1].item()
            return {"label": LABELS[spam > cut], "score": spam}

    cut = float(np.median(called(classifier())[:, 1]))
    pipe = classifying(pipeline_class=Eager)
    return Kind(pipe, None, [answer["label"] for answer in pipe(TEXTS)])


@kind
def zero_shot_pipeline(**_):
    parts = {"model": classifier(labels=["contradiction", "entailment"]), "tokenizer": tokenizer()}
    pipe = pipeline("zero-shot-classification", **parts, candidate_labels=LABELS[::-1], hypothesis_template="a {}")
    scored = [dict(zip(row["labels"], row["scores"], strict=True)) for row in pipe(TEXTS)]
    return Kind(pipe, pd.DataFrame(scored)[LABELS].to_numpy())


@kind
def callable_with_a_model_inside(**_):
    class Service:
        model, tokenizer = classifier(), tokenizer()

        def __call__(self, texts):
            return called(self.model, [text.replace("dog", "") for text in texts])

    return Kind(Service(), Service()(TEXTS), options={"labels": LABELS})


def fitted(*steps, on=TEXTS):
    model = make_pipeline(*steps).fit(on, TABLE["label"])
    return Kind(model, model.predict_proba(on) if hasattr(model, "predict_proba") else None, model.predict(on))


@kind
def fixed_threshold(**_):
    return fitted(CountVectorizer(), FixedThresholdClassifier(LogisticRegression(), threshold=0.2))


@kind
def tuned_threshold(**_):
    return fitted(CountVectorizer(), TunedThresholdClassifierCV(LogisticRegression(), cv=2, thresholds=[0.2, 0.8]))


@kind
def estimator_with_margins(**_):
    made = fitted(CountVectorizer(), LinearSVC())
    spam = expit(made.model.decision_function(TEXTS))
    return Kind(made.model, np.column_stack([1 - spam, spam]), made.answers)


@kind
def estimator_with_no_scores(**_):
    return fitted(CountVectorizer(), OutputCodeClassifier(LogisticRegression(), code_size=4, random_state=0))


@kind
def estimator_of_a_series(**_):
    cleaning = FunctionTransformer(lambda texts: texts.str.replace("dog", ""))
    return fitted(cleaning, CountVectorizer(), LogisticRegression(), on=TABLE["text"])


@kind
def estimator_of_a_table(**_):
    columns = make_column_transformer((CountVectorizer(), "text"), (OneHotEncoder(handle_unknown="ignore"), ["stars"]))
    return fitted(columns, LogisticRegression(), on=TABLE)


def scores(texts):
    spam = np.array([expit(len(text) / 20 - 2 + text.count("bad")) for text in texts])
    return np.column_stack([1 - spam, spam])


def named(texts):
    return pd.DataFrame(scores(texts), columns=["HAM", "Spam"]).iloc[:, ::-1]


def function(function, labels=LABELS, **_):
    return Kind(function, scores(TEXTS), options={"labels": labels})


KINDS |= {
    "probabilities": partial(function, scores),
    "percentages": partial(function, lambda texts: 100 * scores(texts)),
    "logits": partial(function, lambda texts: torch.tensor(scores(texts)).log() + 3),
    "scores_that_do_not_sum_to_1": partial(function, lambda texts: scores(texts) / 2),
    "named_columns_and_a_set": partial(function, named, set(LABELS)),
    "rows_in_another_order": partial(function, lambda texts: named(texts).sort_values("Spam")),
    "rows_indexed_by_text": partial(function, lambda texts: named(texts).set_axis(texts).sort_index()),
    "dicts": partial(function, lambda texts: named(texts).to_dict("records")),
}


@kind
def function_that_calls_a_pipeline(**_):
    pipe = classifying()
    return Kind(partial(pipe, top_k=None), called(pipe.model), options={"labels": LABELS})


@kind
def method_of_an_estimator_with_labels_in_another_order(**_):
    made = fitted(CountVectorizer(), LogisticRegression())
    return Kind(made.model.predict_proba, made.scores, options={"labels": LABELS[::-1]})


def answers_of(texts):
    return [LABELS["bad" in text] for text in texts]


KINDS |= {
    "labels_alone": lambda **_: Kind(answers_of, None, answers_of(TEXTS), options={"labels": LABELS}),
    "column": lambda **_: Kind(ColumnPredictor(LABELS, pd.Series(answers_of(TEXTS))), None, answers_of(TEXTS)),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", KINDS)
def test_it_answers_as_it_does_for_its_owner(name, encoder_folder, tmp_path):
    own = KINDS[name](encoder=encoder_folder, folder=tmp_path)
    expected = np.array(LABELS)[own.scores.argmax(1)] if own.answers is None else np.array(own.answers)
    predictor = as_predictor(own.model, columns=own.text, **own.options)
    found = predictor.answer(Texts([TABLE[column].tolist() for column in own.text], {"stars": TABLE["stars"].tolist()}))
    assert np.array(predictor.labels)[found.chosen].tolist() == expected.tolist()
    assert bool(predictor.differentiable) == own.has_gradients

    metrics = pessimix.evaluate(own.model, TABLE, text=own.text, label="label", **own.options).rules[predictor.rule]
    assert metrics.accuracy == pytest.approx((expected == TABLE["label"]).mean())
    if own.scores is None:
        assert found.log_probs is None and metrics.auc is None
        assert set(expected) == set(LABELS)
    else:
        order = [predictor.labels.index(label) for label in LABELS]
        np.testing.assert_allclose(np.exp(found.log_probs)[:, order], own.scores, atol=1e-4)
        assert np.ptp(own.scores[:, 1]) > 0.003  # so that a constant would not pass
        assert metrics.auc == pytest.approx(roc_auc_score(TABLE["label"] == "spam", own.scores[:, 1]), abs=0.01)
