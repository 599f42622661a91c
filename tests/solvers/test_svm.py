import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from mlslib.models.tuning import sweep_costs
from mlslib.models.views import Target
from mlslib.solvers import svm
from mlslib.solvers.svm import SVMDesign, svm_path

COSTS = 10.0 ** np.arange(-5, 3)
SHAPES = [(80, 1), (80, 6), (60, 30), (40, 35), (20, 200)]


def problem(n, width, seed=0, effect=0.5):
    rng = np.random.default_rng(seed)
    y = np.where(np.arange(n) % 3 == 0, 1.0, -1.0)
    return rng.normal(size=(n, width)) + effect * y[:, None] + 3, y, rng.uniform(0.2, 3, n)


@given(
    st.sampled_from(SHAPES),
    st.integers(0, 99),
    st.sampled_from([0, 0.5, 20]),
    st.sampled_from([0, 1e-4, 1, 30]),
)
def test_the_gradient_vanishes_with_weights_twins_and_held_out_subjects(shape, seed, effect, scale):
    X, y, weight = problem(*shape, seed, effect)
    X[-4:], weight[1::5] = X[:4], 0
    X *= scale
    path = svm_path(X, y, weight, COSTS)
    assert path.converged
    for cost, w, b in zip(COSTS, path.coef, path.intercept, strict=True):
        pull = 2 * cost * weight * y * np.maximum(1 - y * (X @ w + b), 0)
        gradient = np.append(pull @ (X - X.mean(axis=0)) - w, pull.sum())
        assert np.abs(gradient).max() <= 1e-5 * cost * max(1, scale * (1 + effect)) ** 2


def test_solving_for_w_and_for_alpha_agree(monkeypatch):
    found = []
    for tall in (0, np.inf):
        monkeypatch.setattr(svm, "_TALL", tall)
        found.append(svm_path(*problem(50, 20), COSTS[::-1]))
    assert_allclose(found[0].coef, found[1].coef, rtol=1e-6, atol=1e-10)
    assert_allclose(found[0].intercept, found[1].intercept, rtol=1e-6)


@pytest.mark.parametrize("shape", SHAPES)
def test_folds_that_share_a_design_equal_fits_to_their_own_rows(shape):
    X, y, weight = problem(*shape)
    rows = np.arange(len(y))
    splits = [(rows[5:], rows[:5]), (np.append(rows[:-5], rows[:3]), rows[-5:])]
    swept = sweep_costs(X, [Target(y, weight), Target(-y, weight)], COSTS, splits)
    for scores, (train, test) in zip(swept, splits, strict=True):
        alone = svm_path(X[train], y[train], weight[train], COSTS)
        assert_allclose(scores[..., 0].T, X[test] @ alone.coef.T + alone.intercept, atol=1e-6)
        assert_allclose(scores[..., 1], -scores[..., 0], atol=1e-9)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("scale", "steps"), [(1, 12), (1, 1), (1e3, 12)])
def test_single_precision_agrees_with_double_or_gives_way_to_it(shape, scale, steps, monkeypatch):
    monkeypatch.setattr(svm, "_SINGLE_STEPS", steps)
    X, y, weight = problem(*shape)
    X = (scale * X / np.sqrt(shape[1])).astype(np.float32)
    single, double = SVMDesign(X).path(y, weight, COSTS), svm_path(X, y, weight, COSTS)
    assert single.converged and (single.coef.dtype == np.float32 or scale > 1 or steps == 1)
    found, wanted = (X @ path.coef.T + path.intercept for path in (single, double))
    assert (np.abs(found - wanted).max(axis=0) < 0.01 * wanted.std(axis=0)).all()


def test_a_capped_path_says_so(monkeypatch):
    monkeypatch.setattr(svm, "_MAX_STEPS", 1)
    X, y, weight = problem(80, 6)
    assert not SVMDesign(X).path(y, weight, [100.0]).converged
