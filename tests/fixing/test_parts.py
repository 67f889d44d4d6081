"""The remedies and the guards, on function models whose behaviour is known."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit
from simulated import LABELS, rows, weighing

import pessimix
from pessimix.cues.kinds import AnyWord, Feature, Trigger
from pessimix.cues.texts import Texts
from pessimix.cues.words import words
from pessimix.fixing import rewording
from pessimix.fixing.costs import cost_of
from pessimix.fixing.neutral import neutral_dev
from pessimix.fixing.outcomes import Checker
from pessimix.fixing.problem import Problem, Rows
from pessimix.fixing.remedies.choices import name_of, treatments
from pessimix.fixing.remedies.contrast import Contrast
from pessimix.fixing.remedies.scramble import Scramble
from pessimix.model.discount import Discount
from pessimix.predictors.function import FunctionPredictor

WORDS = {"signal": (0.1, 0.8), "jew": (0.02, 0.2), "gay": (0.02, 0.2)}
GROUPS = AnyWord(("jew", "gay"), 0)
OVERLAP = Feature("high_overlap", "", "overlap", low=0.8)


def as_rows(table):
    return Rows(Texts([table["text"].tolist()]), table["label"].map(LABELS.index).to_numpy())


def problem_of(cues, train=None, dev=None):
    return Problem(
        LABELS,
        cues,
        as_rows(rows(4000, 0, WORDS) if train is None else train),
        as_rows(rows(4000, 1, WORDS) if dev is None else dev),
    )


def predictor(**weights):
    return FunctionPredictor(weighing(**weights), LABELS)


def test_under_the_neutral_weights_a_cue_says_nothing_of_the_label():
    dev = neutral_dev(problem_of({"groups": GROUPS}, rows(20_000, 0, WORDS), rows(20_000, 1, WORDS)))
    for word in GROUPS.single_words():
        held = word.rows(dev.texts)
        assert dev.gold[held].mean() > 0.85
        assert np.average(dev.gold[held], weights=dev.weights[held]) == pytest.approx(0.5, abs=0.08)


def test_a_cue_that_dev_never_contradicts_is_scrambled_there():
    perfect = rows(3000, 0, {"jew": (0, 0.3)})
    dev = neutral_dev(problem_of({"groups": GROUPS}, perfect, perfect))
    assert dev.gold[GROUPS.rows(dev.texts)].mean() == pytest.approx(0.5, abs=0.06)


def test_scrambling_keeps_every_word_and_breaks_only_the_cues_link():
    problem = problem_of({"groups": GROUPS})
    remedy, before = Scramble(problem, problem.cues), problem.train
    first, second = (remedy.rewrite(before, np.random.default_rng(epoch)) for epoch in (0, 1))
    assert Counter(words(" ".join(first.texts.segments[0]))) == Counter(words(" ".join(before.texts.segments[0])))
    assert first.gold[GROUPS.rows(first.texts)].mean() == pytest.approx(0.5, abs=0.05)
    assert AnyWord(("signal",)).rows(first.texts).tolist() == AnyWord(("signal",)).rows(before.texts).tolist()
    assert first.texts.rows != second.texts.rows


@pytest.mark.parametrize(
    ("first", "second", "left_behind"),
    [
        ("It broke on my pc.", "It broke on Android.", "It broke."),
        ("It broke on the web.", "It broke on the Android.", "It broke."),
        ("Well, it broke.", "Well, it Android broke.", "Well, it broke."),  # a gap that other rows have too
        ("It broke.", "I hate Android.", "I hate."),  # a neighbour that tells the label
    ],
)
def test_scrambling_leaves_no_gap_that_gives_the_word_away(first, second, left_behind):
    others = [first, "It broke.", "It broke.", "I hate it."] * 10 + [first, "It broke."] * 10
    train = Rows(Texts([others + [second] * 20]), np.array([0, 1, 0, 1] * 10 + [1, 0] * 10 + [1] * 20))
    cues = {"phone": AnyWord(("android",), 0)}
    texts = Scramble(Problem(LABELS, cues, train, train), cues).rewrite(train, np.random.default_rng(0)).texts
    assert {text for text in texts.segments[0][60:] if "android" not in text.lower()} == {left_behind}


def test_scrambling_shows_the_model_a_rare_word_and_keeps_to_a_cues_own_text():
    train = Rows(Texts([["Not a b"] * 200, ["a NOT b", *["a b"] * 199]]), np.arange(200) % 2)
    cues = {"denial": AnyWord(("not", "never"), 1), "both": Trigger.of([["zebra"], ["yak"]])}
    texts = Scramble(Problem(LABELS, cues, train, train), cues).rewrite(train, np.random.default_rng(0)).texts
    first, second = (Counter(" ".join(part).split()) for part in texts.segments)
    assert (first["Not"], second["NOT"], second["not"], second["never"], first["never"]) == (200, 1, 29, 30, 0)
    assert AnyWord(("zebra",), 0).rows(texts).tolist() == AnyWord(("yak",), 1).rows(texts).tolist() != []


@pytest.mark.parametrize(
    ("edit", "text", "expected"),
    [
        (rewording.swap_roles, "Did the cat see the dog?", "Did the dog see the cat?"),
        (rewording.swap_roles, "Flights from Paris to Rome", "Flights from Rome to Paris"),
        (rewording.swap_roles, "I like the cats and the dogs", None),
        (rewording.keep_meaning, "They sell tea and coffee.", "They sell coffee and tea."),
        (rewording.keep_meaning, "We met twice in Oslo.", "In Oslo, we met twice."),
        (rewording.keep_meaning, "", None),
    ],
)
def test_rewording(edit, text, expected):
    assert edit(text, np.random.default_rng(0)) == expected


def test_a_sentence_is_put_under_a_clause_or_a_noun_with_its_words_in_order():
    generator = np.random.default_rng(1)
    changed, kept = rewording.under_a_noun("The cat slept.", "I fed the dog.", generator)
    link = changed.removeprefix("The dog ").removesuffix(" the cat slept.")
    assert link in rewording.NOUN_LINKS and kept == f"The cat {link} the dog slept."
    for _ in range(20):
        pair = rewording.under_a_clause("The {cat} slept.", "I ran.", generator)
        assert pair[0] != pair[1] and all("the {cat} slept" in text.lower() for text in pair)


def test_contrast_adds_overlapping_pairs_of_both_labels():
    first = [f"The cat{number} saw the dog in the barn." for number in range(40)]
    train = Rows(Texts([first, [*first[:20], *["It rained."] * 20]]), np.repeat([1, 0], 20))
    cues = {"overlap": OVERLAP}
    found = Contrast(Problem(LABELS, cues, train, train), cues).prepare(train, np.random.default_rng(0))
    assert found.texts.rows[:40] == train.texts.rows
    assert set(range(40, len(found.gold))) <= set(OVERLAP.rows(found.texts))
    assert len(found.gold) > 40 and found.is_denied[40:].mean() == 0.75 and set(found.gold[40:]) == {1}


def test_a_denial_in_one_text_of_a_pair_is_mirrored_and_any_other_is_scrambled():
    pairs = [("it is not red", "it is blue"), ("a cat", "a cat"), ("not now", "not now"), ("a dog", "the sun")] * 5
    train, cues = Rows(Texts.from_rows(pairs), np.array([0, 1, 1, 0] * 5)), {"not": AnyWord(("is not",), 0)}
    other = Problem(LABELS, {"red": AnyWord(("red",), 0)}, train, train)
    assert [name_of(treatments(other, asked, True)[0]) for asked in ("auto", "mirror")] == ["scramble", "mirror"]
    (mirror,) = treatments(Problem(LABELS, cues, train, train), "auto", True)[0]
    found = mirror.prepare(train, np.random.default_rng(0))
    assert found.texts.rows[20:] == [("it is not red",) * 2] * 5 + [("it is blue", "it is not red")] * 5
    assert (set(found.gold[20:]), found.is_denied.tolist()) == ({1}, [False] * 25 + [True] * 5)


def test_each_cue_gets_the_remedy_that_suits_it():
    cues = {"groups": GROUPS, "overlap": OVERLAP, "long": Feature("long_a", "", "length_a", low=9)}
    problem = problem_of(cues)
    assert list(map(name_of, treatments(problem, "auto", True))) == ["scramble+contrast+reweight"]
    assert list(map(name_of, treatments(problem_of({"groups": GROUPS}), "auto", True))) == ["scramble", "reweight"]
    with pytest.raises(pessimix.PessimixError, match='scramble cannot remove the cue "overlap"'):
        treatments(problem, "scramble", True)
    with pytest.raises(pessimix.PessimixError, match=r'ignores row weights.* "long"'):
        treatments(problem, "auto", False)


def test_a_fair_cue_draws_a_warning_with_its_cost_and_a_shortcut_does_not():
    def cost(word):
        train, dev = (rows(3000, seed, {"signal": (0.02, 0.95), "jew": (0.02, 0.2)}) for seed in (0, 1))
        problem, model = problem_of({word: AnyWord((word,), 0)}, train, dev), predictor(signal=6, jew=2)
        found = cost_of(problem.cues[word], problem, model, model.score(problem.dev.texts).by_rule["mixture"])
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
    found = cost_of(problem.cues["awful"], problem, model, model.score(problem.dev.texts).by_rule["mixture"])
    assert "looks fair" in found.caution("awful")


@pytest.mark.parametrize(
    ("after", "status", "turned"),
    [({}, "gone", []), ({"jew": 3, "gay": 3}, "remains", []), ({"gay": -7}, "reversed", ["gay"])],
)
def test_the_check_tells_a_fix_from_none_and_from_an_overshoot(after, status, turned):
    def smooth(**weights):  # with no noise, as a network has none
        def model(texts):
            toxic = expit([sum(weights.get(word, 0) for word in text.split()) - 2 for text in texts])
            return np.column_stack([1 - toxic, toxic])

        return FunctionPredictor(model, LABELS)

    models = smooth(signal=5, jew=3, gay=3), smooth(signal=5, **after)
    outcome = Checker(problem_of({"groups": GROUPS}), *models, seed=0).outcome(GROUPS)
    assert (outcome.label, outcome.status, outcome.reversed_words) == ("toxic", status, turned)
    assert ("Do not ship" in " ".join(outcome.sentences("groups"))) == (status == "reversed")


def test_the_check_sees_a_model_that_knows_the_cue_only_in_its_context():
    def reacting_to(phrase):
        return FunctionPredictor(lambda texts: [LABELS[phrase in text] for text in texts], LABELS)

    train, dev = (rows(4000, seed, WORDS) for seed in (0, 1))
    for table in (train, dev):
        table["text"] = table["text"].str.replace("jew", "(jew)")
    cue = AnyWord(("jew",), 0)
    outcome = Checker(problem_of({"jew": cue}, train, dev), reacting_to("jew"), reacting_to("(jew)"), 0).outcome(cue)
    assert (outcome.status, outcome.pull_before, outcome.pull_after) == ("remains", 1, 1)
    assert "real rows that hold it are still taken for toxic" in outcome.sentences("jew")[1]


def test_the_check_sees_a_move_to_a_word_that_travels_with_the_cue():
    train = rows(4000, 0, WORDS)
    train["text"] = train["text"].str.replace("jew", "jew synagogue")
    problem = problem_of({"groups": GROUPS}, train)
    outcomes = [Checker(problem, predictor(jew=4, gay=4), predictor(synagogue=w), 0).outcome(GROUPS) for w in (0, 4)]
    assert [outcome.moved_to for outcome in outcomes] == [[], ["synagogue"]]


def test_any_function_can_have_a_cue_subtracted():
    train, model = rows(30_000, 0, {"jew": (0.02, 0.2)}), weighing(jew=np.log(10))
    options = {"text": "text", "labels": LABELS, "cues": {"group": ["jew"]}}
    with pytest.raises(pessimix.PessimixError, match="`remedy` to subtract"):
        pessimix.fix(model, train, **options)
    fixed = pessimix.fix(model, train, dev=rows(500, 1, {"jew": (0.02, 0.2)}), remedy="subtract", **options)
    texts = ["a jew", "a"]
    taken = np.diff(np.log(model(texts)) - np.log(fixed.predict_proba(texts)))[:, 0]
    assert taken == pytest.approx([np.log(0.2 / 0.02), np.log(0.8 / 0.98)], abs=0.2)


def test_a_discount_of_format_2_opens():
    discount = Discount.read(Path(__file__).parents[1] / "fixtures/discount-v2.json")
    assert discount.on([["trans people", "b a", "c"]]).tolist() == [[0, 2], [1, 0], [0, 0]]
