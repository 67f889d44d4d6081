import itertools
import math

import numpy as np
import pytest
from scipy import stats

from pessimix.data.clusters import likeness, worth_of_a_row
from pessimix.shortcuts.candidates import Effects
from pessimix.shortcuts.statistics import Link, general_retention, probe_test, reliance_test, spuriousness_test
from pessimix.shortcuts.verdicts import both_claims_q_values


@pytest.mark.parametrize(
    ("hits", "rows", "other_hits", "other_rows"), [(9, 20, 10, 200), (0, 10, 0, 50), (2100, 5000, 20000, 50000)]
)
def test_one_stratum_is_fishers_exact_test(hits, rows, other_hits, other_rows):
    table = [[hits, rows - hits], [other_hits, other_rows - other_hits]]
    found = reliance_test(np.array([[hits, rows]]), np.array([[other_hits, other_rows]]))
    assert found.p_value == pytest.approx(stats.fisher_exact(table, alternative="greater").pvalue)


def test_two_strata_equal_a_full_enumeration():
    strata = [([1, 1, 1, 0, 0, 0, 0], 3), ([1, 1, 1, 1, 0], 3)]  # outcomes, and how many rows hold the trigger
    draws = itertools.product(*(map(sum, itertools.combinations(*stratum)) for stratum in strata))
    expected = np.mean([sum(draw) >= 5 for draw in draws])
    found = reliance_test(np.array([[2, 3], [3, 3]]), np.array([[1, 4], [1, 2]]))
    assert found.p_value == pytest.approx(expected)


def test_the_pull_has_newcombes_interval():
    found = reliance_test(np.array([[56, 70]]), np.array([[48, 80]]))
    (low, high), (other_low, other_high) = (
        stats.binomtest(*counts).proportion_ci(method="wilson") for counts in [(56, 70), (48, 80)]
    )
    assert found.pull == pytest.approx(0.2)
    assert found.interval == pytest.approx(
        [0.2 - math.hypot(0.8 - low, other_high - 0.6), 0.2 + math.hypot(high - 0.8, 0.6 - other_low)]
    )


def test_a_trigger_that_only_sits_in_the_harder_class_has_no_pull():
    found = reliance_test(np.array([[450, 900], [10, 100]]), np.array([[50, 100], [90, 900]]))
    assert found.pull == pytest.approx(0)
    assert found.p_value > 0.4


def test_the_intervals_cover_the_truth():
    generator = np.random.default_rng(0)
    pulls, weakenings = [], []
    for _ in range(400):
        holders, others = np.array([30, 15]), np.array([200, 60])
        hits, other_hits = generator.binomial(holders, [0.5, 0.3]), generator.binomial(others, [0.3, 0.1])
        low, high = reliance_test(np.c_[hits, holders], np.c_[other_hits, others]).interval
        pulls.append(low < 0.2 < high)
        iid, ood = (generator.multinomial([100, 500], [[p, 1 - p], [0.5, 0.5]]) for p in (0.8, 0.5))
        low, high = spuriousness_test(Link.of(iid, ood), 0.5).interval
        weakenings.append(low < 4 < high)
    assert 0.92 < np.mean(pulls) < 0.98
    assert 0.92 < np.mean(weakenings) < 0.98


def test_a_shift_in_the_labels_shares_is_not_a_weaker_link():
    iid = np.array([[900, 100], [3000, 6000]])
    found = spuriousness_test(Link.of(iid, iid * [1, 5]), 1)
    assert found.weakening == pytest.approx(1, abs=0.01)
    assert found.p_value > 0.4


def test_a_link_that_is_absent_in_distribution_cannot_weaken():
    link = Link.of(np.array([[100, 100], [500, 500]]), np.array([[10, 190], [500, 500]]))
    assert spuriousness_test(link, 0.5).p_value == 0.5


@pytest.mark.parametrize("borrow", [False, True])
def test_a_link_that_keeps_exactly_the_bar_is_convicted_at_the_nominal_rate(borrow):
    generator = np.random.default_rng(0)  # odds of 9, then of 3, against 1
    draws = ([generator.multinomial([400, 300], [[p, 1 - p], [0.5, 0.5]]) for p in (0.9, 0.75)] for _ in range(2000))
    rate = np.mean([spuriousness_test(Link.of(*tables, borrow), 0.5).p_value < 0.05 for tables in draws])
    assert 0.035 < rate < 0.065


def test_shortcuts_do_not_set_the_allowance_for_general_weakening():
    def links(*kept):
        return [Link(3, 3 * share, (0.01, 0.01, 0)) for share in kept]

    assert general_retention(links(0.6, 0.7, 0.8, 0, 0, 0, -1), 0.5) == pytest.approx(0.7)
    assert general_retention(links(0.6, 0, 0, 0), 0.5) == 1
    assert general_retention(links(0.3, 0.3, 0.3), 0.5) == 0.5


def test_a_probe_is_students_test_against_the_margin():
    changes, effects = np.array([0.3, 0.5, 0.4, 0.9, 0.6]), np.array([0.1, 0.4, 0.2, 0.9, 0.3])
    found = probe_test(Effects(5, *([f(v)] for v in (changes, effects) for f in (np.mean, stats.sem))), 0, 0.02)
    assert found.interval == pytest.approx(list(stats.ttest_1samp(effects, 0).confidence_interval()))
    assert found.p_value == pytest.approx(stats.ttest_1samp(effects, 0.02, alternative="greater").pvalue)


def test_rows_of_one_cluster_count_for_less():
    generator, clusters = np.random.default_rng(0), np.repeat(np.arange(2000), 5)
    values = generator.normal(size=2000)[clusters] + 3**0.5 * generator.normal(size=10_000)
    assert likeness(values, clusters) == pytest.approx(0.25, abs=0.03)
    assert worth_of_a_row(clusters, 0.25) == 0.5


def test_needing_both_claims_keeps_the_false_discovery_rate_and_finds_more():
    """Of 2,000 candidates, 100 meet one claim alone, 100 the other alone, and 20 both."""
    generator, false, found, plain = np.random.default_rng(0), [], [], []
    means = np.zeros((2, 2000))
    means[0, :100], means[1, 100:200], means[:, 200:220] = 6, 6, 3.5
    for _ in range(300):
        first, second = stats.norm.sf(generator.normal(means))
        flagged = both_claims_q_values(first, second) <= 0.05
        found.append(flagged[200:220].sum())
        false.append(1 - found[-1] / flagged.sum() if flagged.any() else 0)
        plain.append((stats.false_discovery_control(np.maximum(first, second)) <= 0.05)[200:220].sum())
    assert np.mean(false) < 0.055
    assert np.mean(found) > 2 * np.mean(plain)
