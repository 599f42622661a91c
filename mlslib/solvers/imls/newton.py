"""Proximal Newton steps for the convex problem at the heart of IMLS.

    min over v, b of  Σ_i a_i (1 − y_i(f_i + b))₊² + κ Σ_i c_i Σ_m (p_im − f_i)² + α‖v‖₁

The smooth part is quadratic until a subject crosses the margin. So the Hessian and the gradient
last for a whole path, and are corrected for those who cross. Many such problems, one for each fold
and κ, advance together, because reading the data costs more than the arithmetic on it.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.linalg import blas

from mlslib._common import Array
from mlslib.solvers.imls.design import Design, products
from mlslib.solvers.lasso_qp import solve_lasso_qp, vectorised, violation

# A feature joins the working set when its gradient nears α, and may leave when it is far below.
_NEAR, _FAR = 0.95, 0.85
# How many numbers the Hessians may hold together, which is 256 MB. Larger ones are made afresh.
_MOST_KEPT = 2**25


class Iterate:
    """One problem's weights, and what is known about the objective there.

    ``v`` ends with the intercept. ``H`` covers the ``working`` features only. A subject of weight
    zero is held out, but has a ``score`` f_i + b like the others.
    """

    gradient: Array
    score: Array
    loss: float
    alpha, n_iter = 0.0, 0
    _before: tuple[float, Array] | None = None  # the previous α and its gradient
    is_whole = False  # every feature is in the working set, in order

    def __init__(self, design: Design, weight: Array, y: Array, kappa: float) -> None:
        self.y, self.weight, self.kappa = y.astype(float), weight, kappa
        self.a = weight / (1 + 1 / (kappa * design.count))
        self.v = np.zeros(design.U.shape[1])
        # The best b when v = 0 lies in [−1, 1], so everyone is inside the margin.
        self.v[-1] = self.a @ y / self.a.sum()
        self.inside = np.ones(len(y), dtype=bool)
        self._crossed, self._changes = np.empty(len(y), dtype=np.intp), np.empty((2, len(y)))
        self.forget()

    @property
    def residual(self) -> float:
        """The largest violation of the optimality conditions, over α."""
        penalty = np.append(np.full(len(self.v) - 1, self.alpha), 0.0)
        return violation(self.v, self.gradient, penalty) / self.alpha

    def has_converged(self, tol: float, max_iter: int) -> bool:
        """Stopping early above ``tol`` means that no step could be told from rounding error."""
        return self.n_iter < max_iter or self.residual <= tol

    def overlooks(self, tol: float) -> bool:
        """Whether a feature outside the working set should have a weight."""
        size = np.abs(self.gradient)
        size[self.working] = 0
        return size.max() > (1 + tol) * self.alpha

    def forget(self) -> None:
        """Keep only the intercept in the working set."""
        self.working = np.array([len(self.v) - 1])
        self.H = np.array([[2 * self.a @ self.inside]])

    def aim(self, alpha: float) -> Array:
        """Set α, and guess the gradient at its minimum: it is piecewise linear along a path."""
        last, gradient = self._before or (self.alpha, self.gradient)
        self._before = (self.alpha, self.gradient.copy()) if self.alpha else None
        ratio = min((alpha - self.alpha) / (self.alpha - last), 1) if last != self.alpha else 0
        self.alpha, self.n_iter = alpha, 0
        return self.gradient + ratio * (self.gradient - gradient)

    def choose(self, design: Design, gradient: Array) -> Array:
        """Renew the working set: the support, and the largest gradients. Return U on it."""
        size, support = np.abs(gradient), self.v != 0
        size[support] = size[-1] = np.inf
        # Features leave only when α changes, so that none can come and go for ever.
        kept = (size[self.working] >= _FAR * self.alpha * (self.n_iter == 0)).nonzero()[0]
        size[self.working] = 0
        near = (size > _NEAR * self.alpha).nonzero()[0]
        most = 16 + np.count_nonzero(support) // 2 + np.count_nonzero(size[near] == np.inf)
        new = np.sort(near[np.argsort(-size[near])[:most]])
        working = np.concatenate([self.working[kept], new])
        order = np.argsort(working)
        self.working, known = working[order], self.H
        columns = design.U.T[self.working].T
        a, kc = self.a * self.inside, self.kappa * self.weight
        rows = design.hessian_rows(new, self.working, columns, a, kc)
        self.H = np.empty((len(order), len(order)))
        source = np.concatenate([kept, 0 * new])[order]
        _join(known, source, rows, self.working.searchsorted(new), self.H)
        return columns

    def recount(self, columns: Array) -> Array | float:
        """Correct H for those who have crossed the margin, and return the gradient's correction."""
        size = _crossings(self.score, self.a, self.y, self.inside, self._crossed, self._changes)
        if not size:
            return 0.0
        rows, (bend, pull) = columns[self._crossed[:size]], self._changes[:, :size]
        blas.dgemm(1.0, rows.T * bend, rows.T, 1.0, self.H.T, False, True, True)
        return pull @ rows


def begin(
    design: Design,
    weights: Sequence[Array],
    signs: Sequence[Array],
    kappas: Sequence[float],
    start: Array | None = None,
) -> list[Iterate]:
    """An iterate for each fold's c_i, each y and each κ, in that order; by default at v = 0."""
    iterates = [Iterate(design, *problem) for problem in product(weights, signs, kappas)]
    width = design.U.shape[1]
    if design.is_narrow and len(iterates) * width**2 <= _MOST_KEPT:
        hessians = (
            H.copy() for fold in design.hessians(weights, kappas) for _ in signs for H in fold
        )
        for it, H in zip(iterates, hessians, strict=True):
            it.is_whole, it.working, it.H = True, np.arange(width), H
    for it in iterates if start is not None else ():
        it.v[:] = start
    measure(design, iterates)
    for it in iterates:
        it.recount(design.U if it.is_whole else design.U[:, -1:])
    return iterates


def solve(
    design: Design, iterates: Sequence[Iterate], alphas: Sequence[float], tol: float, max_iter: int
) -> None:
    """Move each iterate to the minimum for its α, until the KKT residual is ``tol`` times α."""
    guesses = [it.aim(float(alpha)) for it, alpha in zip(iterates, alphas, strict=True)]
    if iterates[0].is_whole:
        _descend(iterates, design.U, tol, max_iter)
        return
    unfinished = iterates
    while unfinished:
        for it, gradient in zip(unfinished, guesses, strict=True):
            _descend([it], it.choose(design, gradient), tol, max_iter)
            if it.H.size * len(iterates) > _MOST_KEPT:
                it.forget()
        measure(design, unfinished)
        unfinished = [it for it in unfinished if it.n_iter < max_iter and it.overlooks(tol)]
        guesses = [it.gradient for it in unfinished]


def measure(design: Design, iterates: Sequence[Iterate]) -> None:
    """Compute each iterate's scores, smooth loss and whole gradient from the data."""
    V, y = np.array([it.v for it in iterates]), np.array([it.y for it in iterates])
    f, gaps = design.project(V)
    scores = f + V[:, -1:]
    slack = 1 - y * scores
    pull = np.array([it.a for it in iterates]) * np.maximum(slack, 0)
    tension = np.array([it.kappa * it.weight for it in iterates]) * gaps
    losses = np.einsum("ki,ki->k", pull, slack) + np.einsum("mki,mki->k", tension, gaps)
    gradients = 2 * design.gradient(-y * pull, tension)
    for it, *found in zip(iterates, scores, losses, gradients, strict=True):
        it.score, it.loss, it.gradient = found


def _descend(iterates: Sequence[Iterate], columns: Array, tol: float, max_iter: int) -> None:
    """Newton steps on a working set that the iterates share. ``columns`` is U on it."""
    runs = [_Run(it, tol, max_iter) for it in iterates]
    while runs := [run for run in runs if run.propose()]:
        changes = products(np.array([run.new - run.v for run in runs]), columns)
        for run, change in zip(runs, changes, strict=True):
            run.accept(change, columns)


class _Run:
    """An iterate's weights, gradient q and penalties on its working set, during ``_descend``."""

    def __init__(self, it: Iterate, tol: float, max_iter: int) -> None:
        self.it, self.tol, self.max_iter, self.is_stuck = it, tol * it.alpha, max_iter, False
        self.v, self.q = it.v[it.working], it.gradient[it.working]
        self.penalty = it.alpha * (it.working < len(it.v) - 1)

    def propose(self) -> bool:
        """Solve the lasso on the present Hessian, or end the run and return False."""
        it, worst = self.it, violation(self.v, self.q, self.penalty)
        if worst <= self.tol or self.is_stuck or it.n_iter == self.max_iter:
            it.v[it.working], it.gradient[it.working] = self.v, self.q
            return False
        it.n_iter += 1
        self.new, self.new_q = self.v.copy(), self.q.copy()
        solve_lasso_qp(it.H, self.new, self.new_q, self.penalty, self.tol / 2)
        return True

    def accept(self, change: Array, columns: Array) -> None:
        """Step towards the proposal, which would change each f_i + b by ``change``."""
        it, ends = self.it, (self.v, self.new, self.q, self.new_q)
        self.is_stuck = not _line_search(*ends, self.penalty, it.a, it.y, it.score, change)
        self.q += it.recount(columns)


@vectorised
def _line_search(
    v: Array,
    new: Array,
    q: Array,
    new_q: Array,
    penalty: Array,
    a: Array,
    y: Array,
    score: Array,
    change: Array,
) -> bool:
    """Move v, q and score by Armijo's rule. Return False if no step gains anything.

    The gain is the quadratic's, less what those who cross the margin cost. It is never the
    difference of two objectives, in which a small gain would be lost.
    """
    promised, curvature, length = 0.0, 0.0, 1.0
    for j in range(len(v)):
        promised += q[j] * (new[j] - v[j]) + penalty[j] * (abs(new[j]) - abs(v[j]))
        curvature += (new_q[j] - q[j]) * (new[j] - v[j])
    while promised < 0 and length > 1e-18:
        rise = length * promised + length * length * curvature / 2
        for i in range(len(a)):
            moved = 1 - y[i] * (score[i] + length * change[i])
            side = (1.0 if moved > 0 else 0.0) - (1.0 if y[i] * score[i] < 1 else 0.0)
            rise += side * a[i] * moved * moved
        if rise <= 1e-4 * length * promised:
            for j in range(len(v)):
                v[j] = new[j] if length == 1 else v[j] + length * (new[j] - v[j])
                q[j] += length * (new_q[j] - q[j])
            for i in range(len(a)):
                score[i] += length * change[i]
            return True
        length /= 2
    return False


@vectorised
def _crossings(
    score: Array, a: Array, y: Array, inside: Array, crossed: Array, changes: Array
) -> int:
    """List those whose side has changed, with the change in their loss's curvature and slope."""
    size = 0
    for i in range(len(a)):
        if (y[i] * score[i] < 1) != inside[i]:
            inside[i] = not inside[i]
            bend = 2 * a[i] if inside[i] else -2 * a[i]
            crossed[size], changes[0, size], changes[1, size] = i, bend, bend * (score[i] - y[i])
            size += a[i] > 0
    return size


@vectorised
def _join(H: Array, source: Array, rows: Array, places: Array, out: Array) -> None:
    """H in the order ``source``, but with ``rows`` as the rows and columns at ``places``."""
    for j in range(len(out)):
        old = H[source[j]]
        for k in range(len(out)):
            out[j, k] = old[np.uint64(source[k])]
        for k in range(len(places)):
            out[j, np.uint64(places[k])] = rows[k, j]
    for j in range(len(places)):
        for k in range(len(out)):
            out[places[j], k] = rows[j, k]
