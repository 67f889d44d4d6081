"""The first step of a fix: the remedies, and which cue gets which."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from problems import GROUPS, WORDS, problem_of
from simulated import LABELS, rows

import pessimix
from pessimix.cues.kinds import AnyWord, Feature, Pattern, Prefixes, Trigger
from pessimix.cues.texts import Texts
from pessimix.cues.words import words
from pessimix.fixing import rewording
from pessimix.fixing.neutral import neutral_dev
from pessimix.fixing.problem import Problem, Rows
from pessimix.fixing.remedies.contrast import Contrast
from pessimix.fixing.remedies.scramble import Scramble
from pessimix.fixing.repair import repair_for

OVERLAP = Feature("high_overlap", low=0.8)


def name(problem, *arguments, **options):
    return repair_for(problem, *arguments, **options).name


def test_under_the_neutral_weights_a_cue_says_nothing_of_the_label():
    dev = neutral_dev(problem_of({"groups": GROUPS}, rows(20_000, 0, WORDS), rows(20_000, 1, WORDS)))
    for word in GROUPS.members():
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


def pairs_problem(cues, gold=(0, 1, 1, 0)):
    pairs = [("it is not red", "it is blue"), ("a cat", "a cat"), ("not now", "not now"), ("a dog", "the sun")] * 5
    train = Rows(Texts.from_rows(pairs, {"source": list("abcd") * 5}), np.array(gold * 5))
    return Problem(LABELS, cues, train, train)


@pytest.mark.parametrize("segment", [0, None])
def test_a_denial_in_pairs_is_mirrored_whether_or_not_its_text_is_named(segment):
    problem = pairs_problem({"not": AnyWord(("is not",), segment)})
    repair = repair_for(problem)
    found = repair.rows()
    assert repair.name == "mirror" and found.texts.rows[:20] == problem.train.texts.rows
    assert found.texts.rows[20:] == [("it is not red",) * 2] * 5 + [("it is blue", "it is not red")] * 5
    assert (set(found.gold[20:]), found.is_denied.tolist()) == ({1}, [False] * 25 + [True] * 5)
    assert found.texts.columns["source"][20:] == ["a"] * 10
    assert found.sources.tolist() == [*range(20), *[0, 4, 8, 12, 16] * 2]
    assert neutral_dev(problem).texts.rows == problem.dev.texts.rows


def test_a_denial_that_cannot_be_mirrored_is_offset_and_any_other_word_is_scrambled():
    assert name(pairs_problem({"not": AnyWord(("not now",))})) == "offset"
    other = pairs_problem({"red": AnyWord(("red",), 0)})
    assert (name(other), name(other, "mirror")) == ("scramble", "mirror")


def test_each_cue_gets_the_remedy_that_suits_it_and_the_trainer():
    pairs = {"red": AnyWord(("red",), 0), "overlap": OVERLAP, "long": Feature("long_a", low=3)}
    problem = pairs_problem(pairs, gold=(0, 1, 1, 0))
    problem = replace(problem, train=replace(problem.train, gold=np.array([0, 1, 1, 0] * 3 + [1, 0, 1, 0] * 2)))
    with pytest.warns(pessimix.PessimixWarning, match="could be reworded"):
        assert name(problem) == "scramble+contrast+offset"
        assert name(problem, takes=["weights"]) == "scramble+contrast+reweight"
    with pytest.raises(pessimix.PessimixError, match='scramble cannot remove the cue "overlap"'):
        repair_for(problem, "scramble")
    with pytest.raises(pessimix.PessimixError, match=r'"long", since .* takes no scores or offsets or weights'):
        repair_for(problem, takes=[])


@pytest.mark.parametrize(
    ("cue", "remedy"),
    [(Prefixes(("je",)), "scramble"), (Pattern(r"j\w+"), "scramble"), (Pattern(r".*jew.*"), "offset")],
)
def test_a_match_is_moved_unless_it_is_the_whole_text(cue, remedy):
    problem = problem_of({"name": (cue := cue.fitted_to(problem_of({}).train.texts))})
    repair = repair_for(problem)
    found = repair.rows()
    assert (repair.name, found.texts.rows == problem.train.texts.rows) == (remedy, remedy == "offset")
    assert found.gold[cue.rows(found.texts)].mean() == pytest.approx(0.5 if remedy == "scramble" else 0.9, abs=0.08)


@pytest.mark.parametrize("strength", [0, 0.5, 1])
def test_the_strength_is_the_share_of_the_link_that_each_remedy_takes(strength):
    def log_odds_ratio(rows):
        cells = np.bincount(2 * cue.values(rows.texts) + rows.gold, rows.weights)
        return np.log(cells[0] * cells[3] / (cells[1] * cells[2]))

    cue = AnyWord(("jew",))
    problem = replace(problem_of({"name": cue}, rows(4000, 0, {"jew": (0.2, 0.8)})), strength=strength)
    whole, held = log_odds_ratio(problem.train), cue.values(problem.train.texts) > 0
    weighted, offset, moved = (repair_for(problem, each).rows() for each in ("reweight", "offset", "scramble"))
    assert log_odds_ratio(weighted) == pytest.approx((1 - strength) * whole, abs=0.05)
    for logits in (offset.offsets, problem.cue_model.logits(problem.train.texts)):
        odds = np.diff(logits)[:, 0]
        assert [odds[held][0], odds[~held][0]] == pytest.approx(np.log([4, 1 / 4]) * strength, abs=0.15)
    assert moved.gold[cue.rows(moved.texts)].mean() == pytest.approx(0.8 - 0.3 * strength, abs=0.03)
    assert (moved.texts.rows == problem.train.texts.rows) == (strength == 0)


@pytest.mark.parametrize(("remedy", "cue"), [("mirror", AnyWord(("not",), 1)), ("contrast", OVERLAP)])
def test_the_strength_is_the_share_of_the_rows_that_are_added(remedy, cue):
    first = [f"The cat{number} saw the dog in the barn." for number in range(400)]
    train = Rows(Texts([first, [*first[:200], *["It did not rain."] * 200]]), np.repeat([1, 0], 200))
    problems = [Problem(LABELS, {"cue": cue}, train, train, strength=strength) for strength in (0, 0.5, 1)]
    none, half, whole = (len(repair_for(problem, remedy).rows().gold) - 400 for problem in problems)
    assert none == 0 and half / whole == pytest.approx(0.5, abs=0.1)
