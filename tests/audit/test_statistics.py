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


def fixed():
    """Outcomes and two models' risks that depend on no random generator."""
    k = np.arange(200)
    y = (np.sin(k * k) > 0.4).astype(int)
    first, second = 1.6 * y - 1 + 1.5 * np.sin(7.3 * k), 0.9 * y + 1.5 * np.cos(3.1 * k)
    return y, special.expit(first), special.expit(second)


@pytest.mark.parametrize(
    ("measure", "estimate", "error", "freedom"),
    [
        (statistics.calibration_slope, 1.4998962, 0.2139780, 198),
        (statistics.calibration_intercept, -0.3010713, 0.1725717, 199),
    ],
)
def test_calibration_agrees_with_statsmodels(measure, estimate, error, freedom):
    """The numbers are those of a binomial GLM in statsmodels 0.15.0."""
    found = measure(*fixed()[:2], np.ones(200))
    assert found.estimate == pytest.approx(estimate, abs=1e-5)
    assert found.high - estimate == pytest.approx(stats.t.ppf(0.975, freedom) * error, abs=1e-4)


def test_net_benefit_agrees_with_dcurves():
    """The numbers are from dcurves 1.1.7."""
    y, p, _ = fixed()
    found = [statistics.net_benefit(y, p >= t, t, np.ones(200)) for t in (0.2, 0.4, 0.6)]
    assert found == pytest.approx([0.285, 0.1616667, 0.1375])


@pytest.mark.parametrize("visits", [1, 3])
def test_a_difference_in_auc_agrees_with_delongs_test_and_counts_people(visits):
    """The numbers are from MLstatkit 0.1.91."""
    y, p, q, person = (own.repeat(visits) for own in (*fixed(), np.arange(200)))
    found = statistics.auc_difference(y, p, q, np.full(len(y), 1 / visits), person)
    assert found.estimate == pytest.approx(0.8612267 - 0.6919467)
    assert found.high - found.estimate == pytest.approx(stats.t.ppf(0.975, 198) * 0.0020015837**0.5)
    assert statistics.auc_difference(y, p, p, np.ones(len(y)), person).p == 1
    assert statistics.auc_difference(y, p, p**2, np.ones(len(y)), person).high > 0.01


@pytest.mark.parametrize(
    ("ordered", "expected"),
    [(False, (0.4882923, 0.4155, 0.5610)), (True, (0.6424108, 0.5757, 0.7091))],
)
def test_kappa_agrees_with_statsmodels(ordered, expected):
    """The numbers are from statsmodels 0.15.0, whose interval is the large-sample one."""
    found = statistics.kappa(np.array([[80, 25, 5], [30, 110, 40], [4, 26, 70]]), ordered)
    assert found.estimate == pytest.approx(expected[0])
    assert (found.low, found.high) == pytest.approx(expected[1:], abs=0.008)
