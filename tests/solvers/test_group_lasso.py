import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.linear_model import Lasso, LogisticRegression

from mlslib.baselines.solvers.group_lasso import GroupLasso
from mlslib.models.logistic import cost


def problem(seed, n=60):
    rng = np.random.default_rng(seed)
    X = rng.normal(1, 1, size=(n, 8))
    y = np.where(np.arange(n) % 3, 1.0, -1.0)
    X[:, :2] += 0.5 * y[:, None]
    return X, y


@pytest.mark.parametrize("logistic", [False, True])
def test_one_task_matches_scikit_learn(logistic):
    X, y = problem(0)
    oracle = Lasso(0.05, tol=1e-12)
    if logistic:
        oracle = LogisticRegression(
            **cost(1 / 3), l1_ratio=1, solver="saga", tol=1e-10, max_iter=10**5
        )
    oracle.fit(X, y)
    coef, intercept = GroupLasso(X, y, logistic=logistic).path([0.05], tol=1e-8)
    assert 0 < np.count_nonzero(coef) < 8
    np.testing.assert_allclose(coef.ravel(), oracle.coef_.ravel(), atol=1e-5)
    np.testing.assert_allclose(intercept.item(), oracle.intercept_, atol=1e-5)


@given(st.integers(0, 999), st.booleans(), st.floats(0.02, 1.2))
def test_group_optimality(seed, logistic, share):
    X, y = problem(seed)
    task = np.repeat([0, 1, 2], [30, 20, 10])
    X[task == 1, 5:] = 0
    solver = GroupLasso(X, y, task, logistic)
    lam = share * solver.threshold
    coef, intercept = solver.path([lam], tol=1e-7)
    W = coef[0]
    scores = (X * W[task]).sum(axis=1) + intercept[0, task]
    slope = -y * expit(-y * scores) if logistic else scores - y
    by_task = np.eye(3)[task].T * slope / (3 * np.bincount(task)[:, None])
    gradient, sizes = by_task @ X, np.linalg.norm(W, axis=0)
    assert not W[1, 5:].any() and sizes.any() == (share < 1)
    np.testing.assert_allclose(by_task.sum(axis=1), 0, atol=1e-5)
    used = sizes > 0
    np.testing.assert_allclose(gradient[:, used], -lam * W[:, used] / sizes[used], atol=1e-5)
    assert (np.linalg.norm(gradient, axis=0) <= lam + 1e-5).all()
