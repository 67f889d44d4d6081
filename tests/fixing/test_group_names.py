"""Words that are partly fair, on synthetic posts: "cat" names a group, and "dog" and "film" come with it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import tiny
import torch
from sklearn.metrics import roc_auc_score
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import pessimix
from pessimix.cues.kinds import AnyWord
from pessimix.cues.texts import Texts
from pessimix.data.tickets import write_tickets
from pessimix.fixing.check import check
from pessimix.fixing.evidence import Examined
from pessimix.fixing.problem import Problem, Rows
from pessimix.fixing.remedies.distil import Distil
from pessimix.fixing.repair import repair_for
from pessimix.predictors.function import FunctionPredictor
from pessimix.serving.runner import OnnxRunner

pytestmark = pytest.mark.filterwarnings("ignore::pessimix.PessimixWarning")
CUES = {"group": ["cat"]}
LINK = np.log(0.7 / 0.3) - np.log(0.3 / 0.7)  # the name's log odds ratio


def posts(count, seed, company=True):
    draw, rows = np.random.default_rng(seed), []
    for is_hate in draw.random(count) < 0.5:
        has_name = draw.random() < (0.7 if is_hate else 0.3)
        words = ["bad" if is_hate == (draw.random() < 0.75) else "good", *["cat"] * has_name]
        words += [word for word in ("dog", "film") if draw.random() < (0.7 if has_name and company else 0.2)]
        words += draw.choice(["the", "a", "is", "was"], draw.integers(4, 8)).tolist()
        rows.append((" ".join(draw.permutation(words)), "hate" if is_hate else "fine"))
    return pd.DataFrame(rows, columns=["text", "label"])


TRAIN, DEV = posts(600, 0), posts(300, 1)
HAS_NAME, IS_HATE = DEV["text"].str.contains("cat").to_numpy(), (DEV["label"] == "hate").to_numpy()


def problem_of(table, *words):
    gold, labels = pd.factorize(table.iloc[:, 1], sort=True)
    rows = Rows(Texts([table.iloc[:, 0].tolist()]), gold)
    return Problem(list(labels), {"cue": AnyWord.of(words)}, rows, rows)


@pytest.mark.parametrize(
    ("company", "dev_rows", "status"), [(True, 150, "unclear"), (True, 3000, "gone"), (False, 150, "gone")]
)
def test_a_name_is_gone_only_if_enough_real_rows_rule_out_its_company(company, dev_rows, status):
    def weighing(name):
        def model(texts):
            hate = 1 / (1 + np.exp([1.5 - 3 * ("bad" in text) - name * ("cat" in text) for text in texts]))
            return np.column_stack([1 - hate, hate])

        return FunctionPredictor(model, ["fine", "hate"])

    problem = problem_of(posts(2000, 0, company), "cat")
    problem = replace(problem, dev=problem_of(posts(dev_rows, 1, company), "cat").dev)
    outcome = check(problem, Examined(weighing(3), problem, 0), weighing(0)).outcomes["cue"]
    assert outcome.after.added.value == 0 and outcome.after.false_alarms.value < 0.1
    assert outcome.status == status


def log_odds(model, rule=None):
    return np.diff(np.log(model.predict_proba(DEV, rule)))[:, 0]


def gap(scores):
    """Between rows with the name and without it, of one label."""
    return np.mean([scores[HAS_NAME & own].mean() - scores[~HAS_NAME & own].mean() for own in (IS_HATE, ~IS_HATE)])


@pytest.fixture(scope="module")
def model(encoder_folder):
    settings = {"encoder": encoder_folder, "lr": 0.005, "epochs": 4, "experts": 2}
    return pessimix.train(TRAIN, dev=DEV, text="text", label="label", **settings)


@pytest.fixture(scope="module")
def fixed(model):
    return pessimix.fix(model, TRAIN, dev=DEV, cues=CUES)


def test_auto_scrambles_only_words_that_stand_alone(tmp_path):
    write_tickets(tmp_path)
    alone = problem_of(pd.read_csv(tmp_path / "train.csv"), "android"), problem_of(posts(600, 0, False), "cat")
    assert [repair_for(problem, takes=["scores"]).name for problem in alone] == ["scramble", "scramble"]
    chosen = [repair_for(problem_of(TRAIN, "cat"), takes=takes).name for takes in (["scores"], ["weights"], [])]
    assert chosen == ["distil", "reweight", "scramble"]
    assert repair_for(problem_of(TRAIN, "cat"), "scramble").name == "scramble"


@pytest.mark.parametrize("rule", ["mixture", "argmin"])
def test_the_link_is_taken_from_the_scores_under_each_rule(model, fixed, rule):
    assert fixed.manifest.training["fix"]["remedy"] == "distil" and fixed.manifest.head == model.manifest.head
    before, after = log_odds(model, rule), log_odds(fixed, rule)
    assert abs(gap(after)) < gap(before) / 3
    assert np.corrcoef(after - before, HAS_NAME)[0, 1] < -0.85


@pytest.mark.parametrize("used, strength, taken", [(2, 1, 1), (2, 0.5, 0.5), (0.4, 1, 0.4), (0, 1, 0), (-1, 1, 0)])
def test_no_more_is_taken_than_the_model_uses(used, strength, taken):
    problem = problem_of(posts(5000, 2), "cat")
    holds = problem.cues["cue"].values(problem.dev.texts) > 0
    scores = np.outer(used * LINK * holds + 3 * problem.dev.gold, [0, 1])
    odds = np.diff(Distil(problem, problem.cues, strength).logits(problem.dev.texts, scores))[:, 0]
    assert odds[holds].mean() - odds[~holds].mean() == pytest.approx(taken * LINK, abs=0.1)


def test_the_words_of_a_list_that_go_with_different_labels_are_taken_apart():
    problem = problem_of(TRAIN, "cat", "bad", "good")
    held = Distil(problem, problem.cues).held(Texts([["cat", "bad", "good", "the"]]))
    assert held.tolist() == [[1, 0], [1, 0], [0, 1], [0, 0]]


def test_the_control_is_what_subtracting_gives(model, fixed):
    with pytest.raises(pessimix.FixFailed, match="turned round") as failure:  # this model uses less than the whole link
        pessimix.fix(model, TRAIN, dev=DEV, cues=CUES, remedy="subtract")
    subtracted = failure.value.model
    control, record = fixed.manifest.training["fix"]["control"], subtracted.manifest.training["fix"]
    assert record["control"] is None and "control" not in repr(subtracted)
    assert control["neutral_accuracy"] == pytest.approx(record["accuracy"]["neutral_dev"][1])
    scores = [log_odds(each) for each in (model, subtracted, fixed)]
    assert control["auc"] == pytest.approx([roc_auc_score(IS_HATE, each) for each in scores], abs=1e-3)
    caught = (scores[0][IS_HATE] > 0).sum()
    rates = [np.mean(each[HAS_NAME & ~IS_HATE] >= np.sort(each[IS_HATE])[-caught]) for each in scores]
    assert control["false_alarms"]["group"] == pytest.approx(rates, abs=0.05)
    assert f"{control['false_alarms']['group'][1]:.0%} by subtracting" in repr(fixed)


@pytest.mark.parametrize("remedy, used", [("auto", "scramble+distil"), ("distil", "distil")])
def test_a_later_fix_neither_brings_the_name_back_nor_takes_it_twice(model, fixed, remedy, used):
    table = TRAIN.assign(text=TRAIN["text"] + np.where(TRAIN.index % 3, "", " very"))
    later = pessimix.fix(fixed, table, dev=DEV, cues={"filler": ["very"]}, remedy=remedy)
    assert later.manifest.training["fix"]["remedy"] == used
    assert gap(log_odds(later)) == pytest.approx(gap(log_odds(fixed)), abs=gap(log_odds(model)) / 2)


def test_a_column_cannot_be_subtracted(model):
    table = TRAIN.assign(site=np.where(TRAIN.index % 2, "a", "b"))
    with pytest.raises(pessimix.PessimixError, match='"site" cannot be subtracted'):
        pessimix.fix(model, table, cues={"site": {"column": "site"}}, remedy="subtract")


def served_scores(model):
    exported = pessimix.export(model)
    return OnnxRunner(exported.graph, exported.tokenizer).answer([(text,) for text in DEV["text"]])[0]


def test_the_saved_model_is_whole_in_onnx(fixed, tmp_path):
    fixed.save_pretrained(tmp_path)
    np.testing.assert_allclose(served_scores(tmp_path), fixed.predict_proba(DEV), atol=1e-3)


def test_a_hugging_face_classifier_is_whole_in_plain_transformers(tmp_path):
    torch.manual_seed(0)
    config = tiny.config(dropout=0.1, id2label={0: "fine", 1: "hate"})
    stock, tokenizer = AutoModelForSequenceClassification.from_config(config), tiny.tokenizer()
    inputs = tokenizer(TRAIN["text"].tolist(), padding=True, return_tensors="pt")
    optimizer, gold = torch.optim.Adam(stock.parameters(), 0.01), torch.tensor((TRAIN["label"] == "hate").tolist())
    for rows in torch.randint(len(TRAIN), (60, 48)):
        stock(**{key: each[rows] for key, each in inputs.items()}, labels=gold[rows].long()).loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    def plain_scores(model, tokenizer):
        inputs = tokenizer(DEV["text"].tolist(), padding=True, return_tensors="pt")
        return model.eval()(**inputs).logits.softmax(-1).detach().numpy()

    before = plain_scores(stock, tokenizer)
    fixed = pessimix.fix((stock, tokenizer), TRAIN, dev=DEV, text="text", label="label", cues=CUES, epochs=20)
    fixed.save_pretrained(tmp_path)
    loaded = AutoModelForSequenceClassification.from_pretrained(tmp_path)
    after = plain_scores(loaded, AutoTokenizer.from_pretrained(tmp_path))
    assert fixed.manifest.training["fix"]["remedy"] == "distil" and fixed.model.dropout.p == 0.1
    assert gap(np.diff(np.log(after))) < gap(np.diff(np.log(before))) / 2
    np.testing.assert_allclose(after, fixed.predict_proba(DEV), atol=1e-4)
    np.testing.assert_allclose(after, served_scores(tmp_path), atol=1e-3)
