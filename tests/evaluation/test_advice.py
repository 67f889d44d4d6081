"""The intervals, the shift control and the recommendation, on synthetic scores whose truth is known."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import log_softmax, ndtr

from pessimix.data.label_map import LabelMap
from pessimix.evaluation.control import shift_control, shift_for_accuracy
from pessimix.evaluation.gold_set import GoldSet
from pessimix.evaluation.intervals import paired_gain
from pessimix.evaluation.recommending import PLAIN, Choice, recommend

ABC = LabelMap("abc", "abc", {name: name for name in "abc"})
GOLD = np.random.default_rng(0).choice(3, 3000, p=[0.6, 0.3, 0.1])
SETS = dict.fromkeys(("dev", "neutral_dev", "diagnosis"), GoldSet(ABC, GOLD))
MOS, FIXED = Choice("mos", "argmin"), Choice("fixed", "mixture")


def scores(skill=1.5, seed=0):
    return log_softmax(skill * np.eye(3)[GOLD] + np.random.default_rng(seed).normal(size=(len(GOLD), 3)), axis=1)


def model(seed, dev=1.5, neutral_dev=1.5, diagnosis=1.5):
    skills = {"dev": dev, "neutral_dev": neutral_dev, "diagnosis": diagnosis}
    return [{name: scores(skill, 10 * seed + run) for name, skill in skills.items()} for run in range(3)]


def coverage(trials, rows, seed_spread, template_size, name_templates=True):
    """Each training and each template has a skill of its own, for each of two methods."""
    generator, template = np.random.default_rng(0), np.arange(rows) // template_size
    spread = np.sqrt(1 + seed_spread**2 + 0.7**2 + 0.5**2)
    truth, covered = ndtr(0.9 / spread) - ndtr(0.7 / spread), 0
    for _ in range(trials):
        shared = generator.normal(0, 0.7, rows)
        ours, theirs = (
            skill
            + shared
            + generator.normal(0, seed_spread, (3, 1))
            + generator.normal(0, 0.5, template[-1] + 1)[template]
            > generator.normal(size=(3, rows))
            for skill in (0.9, 0.7)
        )
        gains = paired_gain(ours, theirs, template % 2, template if name_templates else None).values()
        covered += np.array([gain["low"] <= truth <= gain["high"] for gain in gains])
    return covered / trials


@pytest.mark.parametrize("seed_spread", [0, 0.05, 0.3])
@pytest.mark.parametrize("template_size", [1, 40])
def test_three_seeds_cover_the_true_gain(seed_spread, template_size):
    found = coverage(1000, 800, seed_spread, template_size)
    print(f"seeds' spread {seed_spread}, templates of {template_size}: {found}")
    assert 0.93 <= found.min() < 0.998


def test_templates_that_are_not_named_spoil_the_coverage():
    assert coverage(200, 800, 0, 40, name_templates=False).max() < 0.85


def test_one_seed_has_the_rows_interval_and_equal_rows_have_the_seeds():
    generator = np.random.default_rng(0)
    baseline, gold = generator.random((1, 4000)) < 0.6, np.arange(4000) % 2
    ours = baseline | (generator.random((1, 4000)) < 0.25)
    gain, expected = paired_gain(ours, baseline, gold)["accuracy"], stats.ttest_rel(1.0 * ours[0], 1.0 * baseline[0])
    assert (gain["low"], gain["high"]) == pytest.approx(expected.confidence_interval(), abs=1e-4)

    shares = np.array([0.1, 0.12, 0.2])
    ours = np.array([generator.permutation(40_000) < 40_000 * share for share in shares])
    gain = paired_gain(ours, np.zeros_like(ours), np.arange(40_000) % 2)["accuracy"]
    assert (gain["low"], gain["high"]) == pytest.approx(stats.ttest_1samp(shares, 0).confidence_interval(), abs=1e-3)


@pytest.mark.parametrize("sign", [-1, 1])
@pytest.mark.parametrize("cost", [1, 10, 60])
def test_the_control_gives_up_exactly_the_accuracy_asked_for(cost, sign):
    base = scores()

    def right(shift):
        return ((base + shift).argmax(-1) == GOLD).sum()

    shift = shift_for_accuracy(base, GOLD, 0, (right(0) - cost) / len(GOLD), sign)
    assert (right(shift), np.sign(shift).tolist()) == (right(0) - cost, [sign, 0, 0])
    assert min(right(share * shift) for share in np.linspace(0, 1, 200)) == right(shift)
    assert not shift_for_accuracy(base, GOLD, 0, 0.99, sign).any()


@pytest.mark.parametrize("shift", [[2, 0, 0], [-1, 0, 0], [0, 0, 1.5], [0.7, 0, -1]])
def test_a_moved_threshold_never_beats_the_control(shift):
    """The later rows are mostly of the class that the shift favours, so it gains there."""
    later = np.flatnonzero((np.argmax(shift) == GOLD) | (np.arange(len(GOLD)) % 5 == 0))
    sets = {"dev": SETS["dev"], "later": GoldSet(ABC, GOLD[later])}
    base = {"dev": scores(), "later": scores(seed=1)[later] - shift}
    moved = {name: values + shift for name, values in base.items()}
    (control,) = shift_control([base], [moved], sets)
    before, after, controlled = (sets["later"].balanced_accuracy(each["later"]) for each in (base, moved, control))
    assert after > before + 0.02 and controlled > after - 0.003


@pytest.mark.parametrize(
    ("rivals", "expected", "evidence"),
    [
        ({MOS: model(1), FIXED: model(2)}, PLAIN, None),
        ({MOS: model(1, dev=1.9)}, MOS, "dev"),
        ({MOS: model(1, dev=1.9, diagnosis=0.8)}, PLAIN, None),
        ({MOS: model(1, dev=1.9), FIXED: model(2, dev=1, neutral_dev=1.9)}, FIXED, "neutral_dev"),
        ({MOS: model(1, dev=1.2, diagnosis=3), FIXED: model(2, dev=1, diagnosis=2)}, FIXED, "diagnosis"),  # the budget
    ],
)
def test_anything_but_the_plain_model_must_show_a_benefit(rivals, expected, evidence):
    found = recommend({PLAIN: model(0)} | rivals, SETS, {"mos": 1}, balanced=False)
    assert (found.choice, found.evidence) == (expected, evidence)


def test_cues_that_the_card_names_need_no_benefit():
    rivals = {PLAIN: model(0), MOS: model(1, dev=1.9), FIXED: model(2, dev=1.4)}
    found = recommend(rivals, SETS, {"mos": 1}, balanced=False, fixed_for_card=FIXED)
    assert (found.choice, found.evidence) == (FIXED, "card")


def test_a_benefit_that_a_threshold_gives_is_none():
    plain = model(0)
    moved = [{name: values + np.log([0.6, 0.3, 0.1]) for name, values in run.items()} for run in plain]
    assert SETS["dev"].gain(*([run["dev"] for run in side] for side in (moved, plain)))["accuracy"]["low"] > 0
    assert recommend({PLAIN: plain, MOS: moved}, SETS, {"mos": 1}, balanced=False).choice == PLAIN
