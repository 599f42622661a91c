"""Several linear models that select their features together.

Subjects are split into T tasks, and task t has weights w_t and an intercept b_t. Minimise

    (1/T) Σ_t (1/n_t) Σ_{i in t} loss(y_i, x_i·w_t + b_t) + λ Σ_j ‖(w_1j, …, w_Tj)‖

with the loss ½(y − f)² or log(1 + exp(−y f)). One task gives the lasso or ℓ1 logistic regression.
A feature that is zero throughout a task keeps a zero weight there.
"""

from collections.abc import Sequence

import numpy as np

from mlslib._common import Array
from mlslib.models.base import warn_unless
from mlslib.solvers.kernel import kernel


def null_score(y: Array, logistic: bool) -> float:
    """The best constant score for labels ±1. Log odds of a single class are kept finite."""
    return float(2 * np.arctanh(np.clip(y.mean(), -0.9999, 0.9999)) if logistic else y.mean())


class GroupLasso:
    """The problem for labels ±1. ``task`` numbers each subject's task from zero.

    ``threshold`` is the smallest λ at which every weight is zero.
    """

    def __init__(self, X: Array, y: Array, task: Array | None = None, logistic: bool = False):
        self._task = np.zeros(len(X), np.intp) if task is None else task.astype(np.intp)
        self._y, self._logistic = y.astype(float), logistic
        sizes = np.bincount(self._task)
        self._share = 1 / (len(sizes) * sizes[self._task])
        member = self._task == np.arange(len(sizes))[:, None]
        # Centring within tasks leaves the optimum alone and uncouples the intercepts.
        self._means = member @ X / sizes[:, None]
        self._X = np.ones((len(X), X.shape[1] + 1))
        self._X[:, :-1] = X - self._means[self._task]
        self._null = np.zeros((len(sizes), X.shape[1] + 1))
        self._null[:, -1] = [null_score(y[rows], logistic) for rows in member]
        slope = (member * self._share * y) @ self._X[:, :-1] / (2 if logistic else 1)
        self.threshold = float(np.linalg.norm(slope, axis=0).max())

    def path(
        self, lams: Sequence[float], tol: float = 1e-4, max_iter: int = 20_000
    ) -> tuple[Array, Array]:
        """Solve for each λ, from the largest down, by accelerated proximal gradient.

        A fit stops when no feature's gradient mapping exceeds ``tol`` times the threshold.
        Returns the weights, penalties × tasks × features, and the intercepts, penalties × tasks.
        """
        found = np.repeat(self._null[None], len(lams), axis=0)
        data = (self._X, self._task, self._y, self._share, self._logistic)
        W, enough = self._null, max(tol * self.threshold, 1e-12)
        for k in np.argsort(lams)[::-1]:
            if lams[k] < self.threshold:
                W, done = _descend(data, W, float(lams[k]), enough, max_iter)
                warn_unless(done, "The sparse linear model", "Raise its penalty, or max_steps.")
                found[k] = W
        coef = found[..., :-1]
        return coef, found[..., -1] - (coef * self._means).sum(axis=2)


@kernel(fastmath=True)
def _descend(data: tuple, W: Array, lam: float, tol: float, max_iter: int) -> tuple[Array, bool]:
    X, task, y, share, logistic = data
    scores = _scores(X, task, W)
    ahead, ahead_scores, step, age = W, scores, 1.0, 0
    slope, unused = np.empty(len(y)), np.empty(len(y))
    for _ in range(max_iter):
        loss = _loss(ahead_scores, y, share, logistic, slope)
        gradient = np.zeros(W.shape)
        for i in range(len(X)):
            row, total, factor = X[i], gradient[task[i]], slope[i]
            for j in range(len(row)):
                total[j] += factor * row[j]
        # Trying a longer step each time follows the logistic loss as it flattens.
        step *= 1.1
        while True:
            new, bound, largest, uphill = _shrink(ahead, W, gradient, step, lam)
            new_scores = _scores(X, task, new)
            if _loss(new_scores, y, share, logistic, unused) <= loss + bound + 1e-14:
                break
            step /= 2
        if largest <= tol * step:
            return new, True
        age = 0 if uphill else age + 1
        momentum = age / (age + 3)
        ahead = new + momentum * (new - W)
        ahead_scores = new_scores + momentum * (new_scores - scores)
        W, scores = new, new_scores
    return W, False


@kernel(fastmath=True)
def _scores(X: Array, task: Array, W: Array) -> Array:
    scores = np.empty(len(X))
    for i in range(len(X)):
        row, weights, total = X[i], W[task[i]], 0.0
        for j in range(len(row)):
            total += row[j] * weights[j]
        scores[i] = total
    return scores


@kernel(fastmath=True)
def _loss(scores: Array, y: Array, share: Array, logistic: bool, slope: Array) -> float:
    """The loss. Its derivative by each score goes into ``slope``."""
    total = 0.0
    for i in range(len(y)):
        if logistic:
            margin = y[i] * scores[i]
            small = np.exp(-abs(margin))
            total += share[i] * (np.log(1 + small) + max(-margin, 0.0))
            slope[i] = -share[i] * y[i] * (small if margin > 0 else 1.0) / (1 + small)
        else:
            slope[i] = share[i] * (scores[i] - y[i])
            total += slope[i] * (scores[i] - y[i]) / 2
    return total


@kernel(fastmath=True)
def _shrink(
    start: Array, last: Array, gradient: Array, step: float, lam: float
) -> tuple[Array, float, float, bool]:
    """A proximal step, the change in loss that it may cause, its largest move for one feature,
    and whether it opposes the momentum."""
    new = np.empty(start.shape)
    bound = largest = opposed = 0.0
    for j in range(start.shape[1]):
        size = moved = 0.0
        for t in range(len(start)):
            size += (start[t, j] - step * gradient[t, j]) ** 2
        cut = step * lam if j < start.shape[1] - 1 else 0.0
        keep = 1 - cut / np.sqrt(size) if size > cut * cut else 0.0
        for t in range(len(start)):
            new[t, j] = keep * (start[t, j] - step * gradient[t, j])
            change = new[t, j] - start[t, j]
            moved += change * change
            bound += change * (gradient[t, j] + change / (2 * step))
            opposed -= change * (new[t, j] - last[t, j])
        largest = max(largest, moved)
    return new, bound, np.sqrt(largest), opposed > 0
