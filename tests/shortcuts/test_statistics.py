import itertools
import math

import numpy as np
import pytest
from scipy import stats

from pessimix.shortcuts.statistics import mean_interval, reliance_test, spuriousness_test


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
        low, high = spuriousness_test(iid, ood).interval
        weakenings.append(low < 4 < high)
    assert 0.92 < np.mean(pulls) < 0.98
    assert 0.92 < np.mean(weakenings) < 0.98


def test_a_shift_in_the_labels_shares_is_not_a_weaker_link():
    iid = np.array([[900, 100], [3000, 6000]])
    found = spuriousness_test(iid, iid * [1, 5])
    assert found.weakening == pytest.approx(1, abs=0.01)
    assert found.p_value > 0.4


def test_a_link_that_is_absent_in_distribution_cannot_weaken():
    assert spuriousness_test(np.array([[100, 100], [500, 500]]), np.array([[10, 190], [500, 500]])).p_value == 0.5


def test_the_mean_has_students_interval():
    values = np.array([0.1, 0.4, 0.2, 0.9, 0.3])
    assert mean_interval(values) == pytest.approx(list(stats.ttest_1samp(values, 0).confidence_interval()))
