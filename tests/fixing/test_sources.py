"""Removing a column's link with the label, on synthetic tables that are merged from several sources."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tiny
import torch
from scipy.special import expit
from simulated import LABELS
from transformers import AutoModelForSequenceClassification

import pessimix
from pessimix.cues.kinds import Column
from pessimix.cues.texts import Texts
from pessimix.fixing.check import check
from pessimix.fixing.evidence import Examined
from pessimix.fixing.problem import Problem, Rows
from pessimix.predictors.function import FunctionPredictor

pytestmark = pytest.mark.filterwarnings("ignore::pessimix.PessimixWarning")
CUES, COLUMNS = {"source": {"column": "source"}}, {"text": "text", "label": "label"}
STYLES = {"forum": ["the", "cat", "is"], "shop": ["a", "dog", "was"]}
SIGNS = {"high": "good", "low": "bad"}


def merged(seed, **cells):
    """Each source has words of its own, and one word gives the label in 85% of the rows."""
    generator, found = np.random.default_rng(seed), []
    for source, counts in cells.items():
        for label in (label for label, count in counts.items() for _ in range(count)):
            said = label if generator.random() < 0.85 else next(other for other in SIGNS if other != label)
            words = [SIGNS[said], *generator.choice(STYLES[source], generator.integers(4, 9))]
            found.append((" ".join(generator.permutation(words)), label, source))
    return pd.DataFrame(found, columns=["text", "label", "source"]).sample(frac=1, random_state=0, ignore_index=True)


TRAIN = merged(0, forum={"high": 30, "low": 420}, shop={"high": 420, "low": 30})
EVEN = merged(1, forum={"high": 150, "low": 150}, shop={"high": 150, "low": 150})
SETTINGS = {"lr": 0.005, "epochs": 3, "batch_size": 16}


def accuracy(model, table=EVEN):
    return np.mean([answer["label"] for answer in model.predict(table["text"].tolist())] == table["label"])


@pytest.fixture(scope="module")
def model(encoder_folder):
    return pessimix.train(TRAIN, encoder=encoder_folder, experts=2, **COLUMNS, **SETTINGS)


def test_naming_the_column_fixing_and_proving_take_three_commands(run, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.save_pretrained("model")
    TRAIN.to_csv("train.csv", index=False)
    EVEN.to_csv("even.csv", index=False)
    Path("cues.yaml").write_text("source: {column: source}")
    fixing = run(*["fix", "model", "train.csv", "--cues", "cues.yaml", "--out", "fixed"])
    proof = run(*["compare", "model", "fixed", "even.csv", "--fail-on-regression", "--out", "proof"])

    assert (fixing.status, proof.status, "Fixed by offset." in fixing.out) == (0, 0, True), fixing.err + proof.out
    assert accuracy(model) < 0.6 and accuracy(pessimix.load("fixed")) > 0.8  # from the texts alone
    assert run(*["compare", "fixed", "model", "even.csv", "--fail-on-regression", "--out", "back"]).status == 1
    assert (
        json.loads(Path("fixed/pessimix.json").read_text())["training"]["fix"]["cues"][0]["cue"]["column"] == "source"
    )


def test_the_offset_works_where_a_class_has_no_rows_against_the_source_and_weights_do_not(model):
    train = merged(0, forum={"high": 0, "low": 300}, shop={"high": 450, "low": 150})
    unseen = EVEN[(EVEN["source"] == "forum") & (EVEN["label"] == "high")]
    assert accuracy(pessimix.fix(model, train, cues=CUES), unseen) > 0.7
    with pytest.warns(pessimix.PessimixWarning, match="hardly any high rows with source “forum”"):
        assert accuracy(pessimix.fix(model, train, cues=CUES, remedy="reweight"), unseen) < 0.3


def test_a_hugging_face_classifier_unlearns_a_source():
    torch.manual_seed(0)
    stock = AutoModelForSequenceClassification.from_config(tiny.config(id2label={0: "high", 1: "low"}))
    options = {"cues": CUES, "tokenizer": tiny.tokenizer(), **COLUMNS, **SETTINGS}
    plain = pessimix.fix(stock, TRAIN, strength=0, **options)
    fixed = pessimix.fix(plain, TRAIN, cues=CUES)
    assert accuracy(plain) < 0.6 and accuracy(fixed) > 0.8


def test_a_function_has_a_source_subtracted_and_then_predicts_without_the_column():
    def function(texts):
        high = expit(
            [
                1.7 * (-1) ** ("bad" in text) + 2.6 * (-1) ** ({*text.split()} & {*STYLES["shop"]} == set())
                for text in texts
            ]
        )
        return np.column_stack([high, 1 - high])

    assert np.mean(np.array(list(SIGNS))[function(EVEN["text"]).argmax(1)] == EVEN["label"]) == 0.5
    assert accuracy(pessimix.fix(function, TRAIN, cues=CUES, labels=list(SIGNS), **COLUMNS)) > 0.8


@pytest.mark.parametrize("remedy", ["auto", "reweight"])
def test_a_source_that_coincides_with_the_label_is_refused_with_the_rows_to_collect(model, remedy):
    table = merged(0, forum={"high": 2, "low": 200}, shop={"high": 200, "low": 0})
    with pytest.raises(pessimix.PessimixError, match='These rows cannot repair the cue "source"') as error:
        pessimix.fix(model, table, cues=CUES, remedy=remedy)
    assert "high rows with source “forum”" in str(error.value) and "low rows with source “shop”" in str(error.value)


@pytest.mark.parametrize(
    ("table", "options", "words"),
    [
        (TRAIN.drop(columns="source"), {}, 'no column "source"'),
        (TRAIN.assign(source="shop"), {}, "in every row"),
        (TRAIN.assign(source=[f"row {number}" for number in TRAIN.index]), {}, "no value that"),
        (TRAIN.assign(source=TRAIN["label"]), {}, "cannot repair"),
        (TRAIN, {"dev": EVEN.drop(columns="source")}, "cannot be checked"),
    ],
)
def test_a_column_that_cannot_serve_is_refused(model, table, options, words):
    with pytest.raises(pessimix.PessimixError, match=words):
        pessimix.fix(model, table, cues=CUES, **options)


def test_a_value_that_only_dev_has_is_no_obstacle_and_a_later_fix_keeps_the_source_removed(model):
    dev = EVEN.assign(source=np.where(EVEN.index % 3, EVEN["source"], "blog"))
    once = pessimix.fix(model, TRAIN, dev=dev, cues=CUES)
    later = TRAIN.assign(text=TRAIN["text"] + np.where(TRAIN.index % 5, "", " very"))
    twice = pessimix.fix(once, later, cues={"filler": ["very"]})
    assert [cue["remedy"] for cue in twice.manifest.fixed_cues] == ["offset", "scramble"]
    assert accuracy(twice) > 0.8


def problem_from(train, dev, labels):
    train, dev = (
        Rows(
            Texts([table["text"].tolist()], {"source": table["source"].tolist()}),
            table["label"].map(labels.index).values,
        )
        for table in (train, dev)
    )
    return Problem(labels, {"source": Column.of("source", train.texts)}, train, dev)


def simulated(generator, count, toxic, clarity, sources):
    """A row's text is two numbers: the log odds of toxic that its content gives, and those that its source gives."""
    gold = generator.random(count) < toxic
    side = gold == (generator.random(count) < 0.85)
    apart = np.where(side, *clarity)
    content = apart * (generator.normal(size=count) + apart * (gold - 0.5)) + np.log(toxic / (1 - toxic))
    texts = [f"{fair} {unfair}" for fair, unfair in zip(content, np.where(side, 1.73, -1.73), strict=True)]
    names = [f"site {number}" for number in 2 * generator.integers(sources // 2, size=count) + side]
    return pd.DataFrame({"text": texts, "label": np.array(LABELS)[1 * gold], "source": names})


def leaning(share):
    def model(texts):
        toxic = expit(np.array([text.split() for text in texts], float) @ [1, share])
        return np.column_stack([1 - toxic, toxic])

    return FunctionPredictor(model, LABELS)


def checked(share, seed=0, rows=4000, toxic=0.5, clarity=(1.5, 1.5), sources=2):
    generator = np.random.default_rng(seed)
    problem = problem_from(*(simulated(generator, count, toxic, clarity, sources) for count in (1000, rows)), LABELS)
    return check(problem, Examined(leaning(1), problem, 0), leaning(share))


@pytest.mark.parametrize("sources", [2, 40])
@pytest.mark.parametrize(("share", "status"), [(1, "remains"), (0.25, "reduced"), (0, "gone"), (-0.6, "reversed")])
def test_the_status_of_a_source_is_how_much_the_model_still_leans_on_it(sources, share, status):
    found = checked(share, rows=8000, sources=sources)
    assert (found.outcomes["source"].status, bool(found.failures)) == (status, status == "reversed")
    assert ("“site " in found.about("source")[0]) == (sources == 2)  # many values may be people


@pytest.mark.parametrize(
    "options",
    [{"rows": 200}, {"rows": 2000, "clarity": (0.8, 2.5)}, {"rows": 2000, "clarity": (1, 2.5), "toxic": 0.15}],
)
def test_a_sound_fix_does_not_fail_on_few_rows_or_where_one_source_is_harder(options):
    assert not any(checked(0, seed, **options).failures for seed in range(10))
