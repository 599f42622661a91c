"""Thresholds, next-test chances and markers, each against an answer worked out another way."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from scipy.stats import norm
from scipy.stats import t as student
from sklearn.metrics import recall_score

from mlslib._common import InputError
from mlslib.models.decision import Decision, DecisionRule
from mlslib.models.markers import marker_effects
from mlslib.models.outlook import Outlook, _normal

SHARES = np.array([0.8, 0.2])


def both(p):
    return np.column_stack([1 - p, p])


def calibrated(seed, n, d=1.5):
    """True probabilities of a class of 20%, whose marker is d standard deviations higher."""
    y = (np.arange(n) % 5 == 0).astype(int)
    x = np.random.default_rng(seed).normal(d * y)
    return both(expit(d * (x - d / 2) + logit(0.2))), y


@pytest.mark.parametrize("aim, label", [("sensitivity", 1), ("specificity", 0)])
def test_a_threshold_from_a_small_sample_meets_its_aim_on_average(aim, label):
    rule, (chances, y) = DecisionRule(**{aim: 0.9}), calibrated(999, 20_000)
    fits = [Decision.fit(rule, 1, SHARES, *calibrated(seed, 100)) for seed in range(300)]
    met = [(fit.apply(chances[y == label]) == label).mean() for fit in fits]
    assert np.mean(met) == pytest.approx(0.9, abs=0.012)


@pytest.mark.parametrize("ratio, miss", [(None, 4), (1, 1), (9, 9)])
def test_no_other_threshold_costs_clearly_less(ratio, miss):
    chances, y = calibrated(0, 50_000)
    called = Decision.fit(DecisionRule(cost_ratio=ratio), 1, SHARES, chances, y).apply(chances)
    others = [chances[:, 1] > cut for cut in np.linspace(0.02, 0.9, 45)]
    cost = [np.mean(np.where(y, miss, 1) * (own != y)) for own in (called, *others)]
    assert cost[0] < min(cost) + 0.004 < max(cost)


@given(st.integers(0, 99), st.floats(0.5, 0.95), st.floats(0.5, 0.95), st.integers(1, 9))
def test_a_band_meets_both_aims_also_with_ties_and_at_any_prevalence(seed, sen, spe, digits):
    chances, y = calibrated(seed, 200)
    p = chances[:, 1].round(digits).clip(0.01, 0.99)
    decision = Decision.fit(DecisionRule(sen, spe), 1, SHARES, both(p), y)
    called = decision.apply(both(p))
    assert recall_score(y, called != 0) >= sen - 1 / 40
    assert recall_score(1 - y, called != 1) >= spe - 1 / 160
    assert ((decision.margin(both(p)) < 0) == (called == -1)).all()
    moved = both(expit(logit(p) - logit(0.2) + logit(0.03)))
    assert (decision.at(np.array([0.97, 0.03])).apply(moved) == called).all()


def test_an_aim_beyond_the_sample_is_called_out():
    with pytest.warns(UserWarning, match="class of 10 is too small.*90.9%"):
        Decision.fit(DecisionRule(0.99), 1, SHARES, *calibrated(0, 50))


@pytest.mark.parametrize(
    "aims", [(90,), (0,), (None, 1), (np.nan,), (None, None, -1), (0.9, None, 2)]
)
def test_a_senseless_rule_is_refused(aims):
    with pytest.raises(InputError):
        DecisionRule(*aims)


def test_the_chance_of_a_change_is_that_of_two_independent_normal_tests():
    y, d = (np.arange(40_000) % 5 == 0).astype(int), np.array([1.5, 2.0])
    ratios = d * (np.random.default_rng(0).normal(np.outer(y, d)) - d / 2)
    everyone = np.ones((len(y), 2), dtype=bool)
    outlook = Outlook.fit(lambda kept: ratios @ kept[:, None], everyone, y, np.arange(len(y)))
    now = np.linspace(-4, 4, 20)
    p, decision = expit(now + logit(0.2)), Decision(DecisionRule(), 1, SHARES, (0.2, 0.2))
    found = outlook.chances(both(p), np.tile([True, False], (20, 1)), decision)
    above = p * norm.sf(0, now + 2, 2) + (1 - p) * norm.sf(0, now - 2, 2)
    np.testing.assert_allclose(found[:, 1], np.where(now > 0, 1 - above, above), atol=0.01)
    assert np.isnan(found[:, 0]).all()


def test_whether_a_test_helps_is_the_one_sided_test_of_an_analysis_of_covariance():
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    pairs = rng.normal(np.outer(y, [1, 0.3])).cumsum(axis=1)
    fit = np.linalg.lstsq(design := np.c_[y, pairs[:, 0], np.ones(200)], pairs[:, 1])
    t = fit[0][0] / np.sqrt(fit[1][0] / 197 * np.linalg.inv(design.T @ design)[0, 0])
    assert _normal(pairs, y, np.arange(200))[2] == pytest.approx(student.sf(t, 197), rel=0.01)
    assert _normal(pairs * [1, -1], y, np.arange(200))[2] == 1


def test_of_many_modalities_an_unseen_set_borrows_the_nearest():
    y = np.arange(600) % 2
    ratios = np.random.default_rng(0).normal(np.outer(y - 0.5, np.ones(7)))
    outlook = Outlook.fit(lambda kept: ratios @ kept[:, None], ratios == ratios, y, np.arange(600))
    has, decision = np.arange(7)[None] % 3 == 0, Decision(DecisionRule(), None, np.full(2, 0.5))
    found = outlook.chances(both(np.array([0.55])), has, decision)
    assert len(outlook.tests) == 13 and ((found[~has] > 0.2) & (found[~has] < 0.5)).all()


@given(st.integers(0, 999), st.integers(1, 60))
def test_a_linear_scores_markers_are_its_largest_terms(seed, p):
    rng = np.random.default_rng(seed)
    X, (w, mean), spread = rng.normal(size=(5, p)), rng.normal(size=(2, p)), 1 + rng.random(p)
    X[0, 0] = np.nan

    def score(values):
        return np.outer(np.nan_to_num(values - mean) @ w, [-1, 1])

    terms = np.nan_to_num(X - mean) * w
    wanted = terms * ((-np.abs(terms)).argsort().argsort() < 20)
    np.testing.assert_allclose(marker_effects(score, X, mean, spread, 1), wanted, atol=1e-9)


def test_a_few_markers_among_thousands_are_found_with_few_rows():
    rng, w, rows = np.random.default_rng(0), np.zeros(4000), []
    w[rng.choice(4000, 10, replace=False)] = rng.normal(size=10)
    X = rng.normal(size=(3, 4000))

    def score(values):
        rows.append(len(values))
        return (values @ w)[:, None]

    np.testing.assert_allclose(marker_effects(score, X, 0 * w, 1 + 0 * w, 0), X * w, atol=1e-9)
    assert sum(rows) < 2100
