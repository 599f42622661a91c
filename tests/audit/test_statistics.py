import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from mlslib.audit import statistics


@given(st.integers(1, 200), st.floats(0, 1))
def test_a_share_has_scipys_wilson_interval(n, part):
    k = round(part * n)
    found = statistics.share(np.arange(n) < k, np.ones(n))
    expected = stats.binomtest(k, n).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(tuple(expected), abs=1e-7)


def draw(rng, n=80):
    """Outcomes with their true probabilities."""
    y = rng.integers(2, size=n)
    return y, special.expit(rng.normal(y - 0.5))


@pytest.mark.parametrize(
    ("measure", "truth"),
    [
        (statistics.auc, special.ndtr(2**-0.5)),
        (statistics.calibration_gap, 0),
        (statistics.calibration_slope, 1),
    ],
)
def test_intervals_cover_the_truth_about_as_often_as_they_say(measure, truth):
    rng = np.random.default_rng(0)
    found = [measure(*draw(rng), np.ones(80)) for _ in range(200)]
    assert 0.91 <= np.mean([effect.low <= truth <= effect.high for effect in found]) <= 0.99


@given(st.integers(0, 1000), st.integers(2, 5))
def test_repeating_each_person_adds_no_precision(seed, times):
    y, p = draw(np.random.default_rng(seed))
    for measure in (statistics.auc, statistics.calibration_gap, statistics.calibration_slope):
        once = measure(y, p, np.ones(80))
        often = measure(y.repeat(times), p.repeat(times), np.full(80 * times, 1 / times))
        assert (often.low, often.high) == pytest.approx((once.low, once.high), abs=1e-4)


def test_miscalibration_is_found_with_its_direction():
    y, p = draw(np.random.default_rng(0), 2000)
    odds, weight = special.logit(p), np.ones(2000)
    assert statistics.calibration_gap(y, special.expit(odds + 1), weight).low > 0.1
    slope = statistics.calibration_slope(y, special.expit(2 * odds), weight)
    assert slope.low < 0.5 < slope.high and slope.p < 1e-6


def test_perfect_separation_keeps_its_doubt_and_one_class_has_no_answer():
    y, p, weight = np.repeat([0, 1], 6), np.linspace(0.1, 0.9, 12), np.ones(12)
    area = statistics.auc(y, p, weight)
    assert area.low < 0.8 and area.estimate == area.high == 1
    assert np.isnan(statistics.calibration_slope(y, p, weight).estimate)
    assert np.isnan(statistics.auc(0 * y, p, weight).estimate)


def test_association_agrees_with_fishers_test_and_counts_people_not_visits():
    first, second = np.repeat([0, 0, 1, 1], [9, 3, 3, 9]), np.repeat([0, 1, 0, 1], [9, 3, 3, 9])
    exact = stats.fisher_exact([[9, 3], [3, 9]]).pvalue
    person = np.arange(24)
    assert statistics.association(first, second, person).p == pytest.approx(exact, abs=0.008)
    visits = statistics.association(first.repeat(5), second.repeat(5), person.repeat(5))
    assert visits.p == pytest.approx(exact, abs=0.008)
    assert statistics.association(first, first, person).estimate == pytest.approx(1)
    assert statistics.association(first, 0 * first, person).p == 1


@given(st.lists(st.floats(0, 1), min_size=2, max_size=30))
def test_equal_weights_give_the_usual_standard_error(values):
    found = statistics.weighted_mean(np.array(values), np.full(len(values), 3.0))
    half = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    assert found.high - found.estimate == pytest.approx(half, abs=1e-9)


def test_stability_runs_from_random_to_identical():
    selected = np.random.default_rng(0).random((40, 200)) < 0.2
    assert abs(statistics.stability(selected)) < 0.02
    assert statistics.stability(np.tile(selected[0], (5, 1))) == 1
    assert np.isnan(statistics.stability(np.zeros((5, 9), dtype=bool)))


def test_a_p_value_counts_ties_and_never_drops_a_failure():
    assert statistics.exceedance(0.7, np.array([0.5, 0.7, 0.6])) == 0.5
    assert np.isnan(statistics.exceedance(0.7, np.array([0.5, np.nan])))
