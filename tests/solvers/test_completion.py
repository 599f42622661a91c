import cvxpy as cp
import numpy as np
import pytest
from scipy.special import expit

from mlslib.baselines.msc import LabelCompletion
from mlslib.solvers.proximal import singular_value_threshold

rng = np.random.default_rng(0)
y = np.tile([1.0, -1.0, 1.0, 0.0], 4)
X = rng.normal(size=(16, 4)) + y[:, None]
MASK = rng.random(X.shape) < 0.8


@pytest.mark.parametrize("kappa", [1.0, 16.0])
def test_descends_to_the_convex_optimum(kappa):
    problem = LabelCompletion(np.where(MASK, X, np.nan), MASK, y, kappa)
    fit = problem.solve(1.5, 1e-13, 1000, None)
    Z, b = cp.Variable((16, 5)), cp.Variable()
    loss = np.abs(y) @ cp.logistic(-cp.multiply(y, Z[:, 4] + b))
    misfit = cp.sum_squares(cp.multiply(MASK, Z[:, :4] - X)) / 2
    best = cp.Problem(cp.Minimize(misfit + kappa * loss + 1.5 * cp.normNuc(Z))).solve("CLARABEL")
    assert problem.objective(fit, 1.5) == pytest.approx(best, rel=1e-6)

    pull = kappa * y * expit(-y * (fit.Z[:, -1] + fit.bias))
    moved = fit.Z + np.column_stack([MASK * (X - fit.Z[:, :4]), pull])
    np.testing.assert_allclose(singular_value_threshold(moved, 1.5), fit.Z, atol=1e-4)


def test_a_large_penalty_leaves_only_the_prior():
    problem = LabelCompletion(X, MASK, y, 1.0)
    fit = problem.solve(2 * problem.top, 1e-14, 1000, None)
    assert not fit.Z.any() and fit.bias == pytest.approx(np.log(2), abs=1e-5)
