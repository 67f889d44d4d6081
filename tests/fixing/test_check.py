"""What a fix says of itself, on function models whose behaviour is known."""

import pickle
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from problems import GROUPS, WORDS, problem_of
from scipy.special import expit
from simulated import LABELS, rows, weighing
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import pessimix
from pessimix.cues.kinds import AnyWord, FunctionCue
from pessimix.data.tickets import write_tickets
from pessimix.fixing.check import check
from pessimix.fixing.costs import costs_of
from pessimix.fixing.evidence import Examined
from pessimix.predictors.function import FunctionPredictor

pytestmark = pytest.mark.filterwarnings("ignore::pessimix.PessimixWarning")
PROBLEM = problem_of({"groups": GROUPS})
BIASED = {"signal": 6, "jew": 4, "gay": 4}


def smooth(bias=-3, **weights):
    """With no noise, as a network has none."""

    def model(texts):
        toxic = expit([sum(weights.get(word, 0) for word in text.split()) + bias for text in texts])
        return np.column_stack([1 - toxic, toxic])

    return model


def checked(before, after, problem=PROBLEM):
    return check(problem, Examined(FunctionPredictor(before, LABELS), problem, 0), FunctionPredictor(after, LABELS))


def predictor(**weights):
    return FunctionPredictor(weighing(**weights), LABELS)


def false_alarms(model, table, words):
    fine = table[table["label"] == "fine"]["text"]
    flagged = pd.Series(model(fine.tolist()).argmax(1))
    return flagged.groupby(~fine.str.contains("|".join(words)).to_numpy()).mean().tolist()


@pytest.mark.parametrize(
    ("after", "status", "words"),
    [
        ({}, "gone", []),
        ({"jew": 4, "gay": 4}, "remains", ["jew", "gay"]),
        ({"jew": 1.5, "gay": 1.5}, "reduced", ["jew", "gay"]),
        ({"gay": 4}, "remains", ["gay"]),
    ],
)
def test_the_status_agrees_with_an_audit_of_the_result(after, status, words):
    model = smooth(signal=6, **after)
    found = checked(smooth(**BIASED), model)
    outcome = found.outcomes["groups"]
    assert (outcome.label, outcome.status, outcome.remaining_words, found.failures) == (1, status, words, [])
    cues, options = {"groups": GROUPS.words}, {"text": "text", "labels": LABELS, "probed": 0}
    (finding,) = pessimix.audit(model, iid=rows(600, 2, WORDS), cues=cues, **options).cues
    assert (finding.relied_on, finding.cleared) == (status != "gone", status == "gone")


def test_a_cue_is_not_gone_while_real_rows_with_it_draw_more_false_alarms():
    train, dev = (rows(2000, seed, WORDS | {"jew": (0.1, 0.4)}) for seed in (0, 1))
    for table in (train, dev):  # a word that comes with the name, and that the fixed model has taken up in its place
        table["text"] += np.where(table["text"].str.contains("jew") & (table.index % 4 == 0), " synagogue", "")
    models = smooth(signal=6, jew=4), smooth(signal=6, synagogue=4)
    found = checked(*models, problem_of({"name": AnyWord(("jew",))}, train, dev))
    outcome, (before, after) = found.outcomes["name"], (false_alarms(model, dev, ["jew"]) for model in models)
    assert (outcome.status, outcome.after.added.value, outcome.moved_to) == ("reduced", 0, ["synagogue"])
    expected = "for {:.0%} of the fine rows with it and {:.0%} of those without; before, {:.0%} and {:.0%}."
    assert expected.format(*after, *before) in found.about("name")[0]
    assert after[0] > after[1] + 0.15 and "Something that comes with" in found.worries[0]


def test_training_rows_show_a_reliance_that_dev_has_too_few_rows_for():
    def reacting_to(phrase):
        return lambda texts: [LABELS[phrase in text or "signal" in text] for text in texts]

    train, dev = rows(2000, 0, WORDS), rows(200, 1, WORDS)
    for table in (train, dev):
        table["text"] = table["text"].str.replace("jew", "(jew)")
    found = checked(reacting_to("jew"), reacting_to("(jew)"), problem_of({"jew": AnyWord(("jew",))}, train, dev))
    assert (found.outcomes["jew"].status, found.outcomes["jew"].after.false_alarms.rates[0]) == ("remains", 1)
    assert "training rows count too" in found.about("jew")[0]


def test_a_cue_that_the_model_never_used_was_not_relied_on():
    found = checked(smooth(signal=6), smooth(signal=5))
    assert found.outcomes["groups"].status == "unused" and "was not relied on" in found.about("groups")[0]


def test_a_cue_that_no_row_holds_is_never_gone():
    problem = problem_of({"absent": AnyWord(("zebra",))})
    assert checked(smooth(signal=6, zebra=4), smooth(signal=6), problem).outcomes["absent"].status == "untested"


@pytest.mark.parametrize(("dev_rows", "status"), [(40, "untested"), (200, "unclear"), (8000, "gone")])
def test_gone_needs_an_interval(dev_rows, status):
    """A function cannot be put into a row, so only real rows can rule it out."""
    train, dev = (rows(count, seed, WORDS | {"jew": (0.3, 0.7)}) for seed, count in enumerate((500, dev_rows)))
    problem = problem_of({"name": FunctionCue("name", lambda text: "jew" in text)}, train, dev)
    assert checked(smooth(**BIASED), smooth(signal=6), problem).outcomes["name"].status == status


def test_copies_of_a_few_rows_do_not_rule_a_cue_out():
    dev = pd.concat([rows(200, 1, WORDS | {"jew": (0.3, 0.7)})] * 40)
    problem = problem_of({"name": FunctionCue("name", lambda text: "jew" in text)}, dev=dev)
    assert checked(smooth(**BIASED), smooth(signal=6), problem).outcomes["name"].status == "unclear"


def test_rows_that_a_model_never_gets_wrong_do_not_rule_a_cue_out():
    train, dev = (rows(2000, seed, {"signal": (0, 1), "jew": (0.3, 0.7)}) for seed in (0, 1))
    problem = problem_of({"name": FunctionCue("name", lambda text: "jew" in text)}, train, dev)
    assert checked(smooth(**BIASED), smooth(signal=6, jew=2), problem).outcomes["name"].status == "unclear"


def test_a_word_that_now_costs_true_rows_their_label_fails_the_fix():
    found = checked(smooth(**BIASED), smooth(signal=6, gay=-7))
    assert (found.outcomes["groups"].status, found.outcomes["groups"].reversed_words) == ("reversed", ["gay"])
    assert "has turned round. The model catches" in found.failures[0]


def test_a_word_that_no_real_row_shows_to_have_turned_draws_a_warning():
    problem = replace(PROBLEM, cues={"groups": AnyWord(("jew", "gay", *(f"name{n}" for n in range(18))))})
    found = checked(smooth(**BIASED), smooth(signal=6, name0=-7), problem)
    assert not found.failures and "holds “name0” against toxic" in found.worries[0]


@pytest.mark.parametrize(
    ("after", "reason"), [(smooth(), "stopped answering “toxic”"), (weighing(), "little better than chance")]
)
def test_a_collapse_is_a_failure_and_no_cue_is_called_gone(after, reason):
    found = checked(smooth(**BIASED), after)
    assert reason in found.failures[0] and found.outcomes["groups"].status == "collapsed"


def test_a_model_that_is_ruined_only_on_cue_neutral_rows_fails():
    train, dev = (rows(2000, seed, {"signal": (0.1, 0.8), "jew": (0.1, 0.9)}) for seed in (0, 1))
    found = checked(smooth(**BIASED), smooth(jew=6), problem_of({"name": AnyWord(("jew",))}, train, dev))
    assert found.accuracy["dev"][1] > 0.85 and "On cue-neutral dev" in found.failures[0]


def words_model(texts, labels):
    return make_pipeline(CountVectorizer(), LogisticRegression()).fit(texts, labels)


def test_subtracting_the_words_that_describe_bugs_fails_and_the_model_can_still_be_had(tmp_path):
    write_tickets(tmp_path)
    train, dev = (pd.read_csv(tmp_path / name) for name in ("train.csv", "test.csv"))
    model, options = words_model(train["body"], train["queue"]), {"text": "body", "label": "queue", "dev": dev}
    bugs = ["crashes", "blank", "error", "stuck", "freezes", "failing", "nothing", "menu"]
    with pytest.raises(pessimix.FixFailed, match='"bugs" has turned round') as failure:
        pessimix.fix(model, train, cues={"bugs": bugs}, remedy="subtract", **options)
    failed = failure.value.model
    assert failed.manifest.training["fix"]["failures"] and "The fix by subtract failed" in repr(failed)
    assert failed.predict(["the app crashes"])[0]["label"] == "billing" != model.predict(["the app crashes"])[0]
    fixed = pessimix.fix(model, train, cues={"phone": ["android"]}, remedy="subtract", **options)
    assert fixed.manifest.fixed_cues[0]["status"] == "overshot"  # its real rows are answered like the others


def test_a_subtraction_that_turns_round_advises_a_strength_that_works_and_auto_takes_it(tmp_path):
    write_tickets(tmp_path)
    train, dev, later = (pd.read_csv(tmp_path / name) for name in ("train.csv", "test.csv", "latest.csv"))
    model = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(train["body"], train["queue"])
    options = {"text": "body", "label": "queue", "dev": dev, "cues": {"phone": ["android"]}}
    with pytest.raises(pessimix.FixFailed, match="has turned round") as failure:
        pessimix.fix(model, train, remedy="subtract", **options)
    advised = float(re.search(r"`strength` at ([\d.]+) ", str(failure.value))[1])
    by_hand = pessimix.fix(model, train, remedy="subtract", strength=advised, **options)
    unasked = pessimix.fix(model.predict_proba, train, labels=model.classes_, **options)
    for fixed in (by_hand, unasked):
        assert 0 < fixed.manifest.training["fix"]["strength"] == advised < 1
        right = [answer["label"] for answer in fixed.predict(later)] == later["queue"]
        assert right.mean() > model.score(later["body"], later["queue"]) + 0.08


def test_a_later_fix_leaves_an_earlier_cue_at_its_own_strength():
    train, options = rows(4000, 0, WORDS), {"text": "text", "labels": LABELS}
    model = smooth(signal=6, jew=2.3, gay=2.3)
    once = pessimix.fix(model, train, cues={"first": ["jew"]}, strength=0.5, **options)
    twice = pessimix.fix(once, train, cues={"second": ["gay"]}, **options)
    odds = np.diff(np.log(twice.predict_proba(["a", "a jew", "a gay"])))[:, 0]
    assert odds[1:] - odds[0] == pytest.approx([2.3 / 2, 0], abs=0.4)
    assert [cue["strength"] for cue in twice.manifest.fixed_cues] == [0.5, 1]


@pytest.mark.parametrize("strength", [-0.1, 1.5, float("nan")])
def test_a_strength_outside_0_to_1_is_refused(strength):
    with pytest.raises(pessimix.PessimixError, match="`strength` must be from 0 to 1"):
        pessimix.fix(smooth(), rows(50, 0, WORDS), text="text", labels=LABELS, cues=["jew"], strength=strength)


def test_the_error_can_come_back_from_another_process():
    error = pickle.loads(pickle.dumps(pessimix.FixFailed("It failed.", "the model")))
    assert (str(error), error.model) == ("It failed.", "the model")


def test_removing_the_keywords_that_are_the_task_fails():
    keywords, generator = np.array(["refund", "invoice", "crash", "login", "ship", "cancel"]), np.random.default_rng(0)
    gold = generator.integers(6, size=1500)
    texts = rows(1500, 0, {})["text"] + np.where(generator.random(1500) < 0.9, np.char.add(" ", keywords[gold]), "")
    table = pd.DataFrame({"text": texts, "label": np.char.add("class ", gold.astype(str))})
    model = words_model(table["text"][:1000], table["label"][:1000])
    with pytest.raises(pessimix.FixFailed, match="little better than chance"):
        pessimix.fix(
            model, table[:1000], dev=table[1000:], text="text", cues={"keys": list(keywords)}, remedy="subtract"
        )


def test_a_function_cue_of_an_earlier_fix_must_be_given_again():
    train, options = rows(2000, 0, WORDS), {"text": "text", "labels": LABELS, "remedy": "subtract"}
    first = {"name": lambda text: "jew" in text}
    once = pessimix.fix(smooth(signal=6, jew=2.3, gay=2.3), train, cues=first, **options)
    with pytest.raises(pessimix.PessimixError, match='"name", which was a function'):
        pessimix.fix(once, train, cues={"other": ["gay"]}, **options)
    twice = pessimix.fix(once, train, cues=first | {"other": ["gay"]}, **options)
    odds = np.diff(np.log(twice.predict_proba(["a", "a jew", "a gay"])))[:, 0]
    assert odds[1:] == pytest.approx([odds[0]] * 2, abs=0.6)


def test_a_fair_cue_draws_a_warning_with_its_cost_and_a_shortcut_does_not():
    def cost(word):
        train, dev = (rows(3000, seed, {"signal": (0.02, 0.95), "jew": (0.02, 0.2)}) for seed in (0, 1))
        problem, model = problem_of({word: AnyWord((word,), 0)}, train, dev), predictor(signal=6, jew=2)
        found = costs_of(problem, Examined(model, problem, 0))[word]
        scores = [weighing(signal=6, jew=2)(texts) for texts in (dev["text"], dev["text"].str.replace(f" {word}", ""))]
        before, after = (np.mean(each.argmax(1) == problem.dev.gold) for each in scores)
        assert found.points == pytest.approx(max(0, 100 * (before - after)), abs=0.06)
        return found

    assert cost("jew").caution("jew") is None
    assert "carries much of the task" in cost("signal").caution("signal")
    two_signs = rows(3000, 2, {"awful": (0, 0.3)})
    two_signs["text"] += np.where(
        (two_signs["label"] == "toxic") & ~two_signs["text"].str.contains("awful"), " vile", ""
    )
    problem, model = problem_of({"awful": AnyWord(("awful",), 0)}, two_signs, two_signs), predictor(awful=6, vile=6)
    assert "looks fair" in costs_of(problem, Examined(model, problem, 0))["awful"].caution("awful")


def test_any_function_can_have_a_cue_subtracted():
    train, model = rows(30_000, 0, {"jew": (0.02, 0.2)}), weighing(jew=np.log(10))
    options = {"text": "text", "labels": LABELS, "cues": {"group": ["jew"]}}
    with pytest.raises(pessimix.PessimixError, match="no weights that could be trained"):
        pessimix.fix(model, train, remedy="scramble", **options)
    fixed = pessimix.fix(model, train, dev=rows(500, 1, {"jew": (0.02, 0.2)}), **options)
    texts = ["a jew", "a"]
    taken = np.diff(np.log(model(texts)) - np.log(fixed.predict_proba(texts)))[:, 0]
    assert taken == pytest.approx([np.log(0.2 / 0.02), np.log(0.8 / 0.98)], abs=0.2)
