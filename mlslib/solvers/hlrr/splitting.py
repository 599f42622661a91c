"""The fast solver for hLRR: Douglas-Rachford splitting at two speeds.

Each term of the objective gets its own copy of Z (the error term gets a copy of XZ), so every
step is an exact proximal map and none is linearised. The nuclear norm and the graph couple the
subjects and cost O(N³). Sparsity and the error term treat each subject alone and cost O(N²D), yet
they are the slow ones to settle. So one iteration takes one costly step and several cheap ones.

A copy is stored as one array, its *anchor* S. Its value is prox(S) and its multiplier is
ρ(S − prox(S)).
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.linalg import norm

from mlslib._common import Array
from mlslib.solvers.convergence import Convergence
from mlslib.solvers.hlrr.problem import HLRRProblem, HLRRSolution, Penalties, symmetric_eigen
from mlslib.solvers.kernel import kernel
from mlslib.solvers.proximal import soft_threshold

# Beyond about 1.6, over-relaxation and the two speeds together can oscillate.
RELAXATION = 1.5
# Single precision halves the time, and is accurate enough for any tolerance above this.
_SINGLE_PRECISION_TOL = 5e-4
# Residuals are relative to ‖Z‖, or to this where Z is all but zero.
_SMALLEST_SIZE = 0.1
# Iterations spent well above the smallest residual so far, before the cheap steps are halved.
_PATIENCE = 25


@dataclass
class Copy:
    """One term's anchor, and the penalty ρ that ties its value to Z."""

    anchor: Array
    rho: float

    def balance(self, value: Array, size: float) -> float:
        """The ρ at which the multiplier, over ρ, would be as large as the variable."""
        return self.rho * float(norm(self.anchor - value)) / size

    def retie(self, value: Array, rho: float) -> None:
        """Change ρ, leaving the value and the multiplier as they are."""
        self.anchor = value + (self.anchor - value) * (self.rho / rho)
        self.rho = rho


@dataclass
class SplittingState:
    """Where the iteration stands."""

    Z: Array
    nuclear: Copy
    sparse: Copy
    data: Copy


def solve_splitting(
    problem: HLRRProblem,
    penalties: Penalties,
    tol: float,
    max_iter: int,
    start: SplittingState | None = None,
    record: bool = False,
) -> HLRRSolution:
    """Iterate until every copy is within ``tol`` of Z, relative to the size of Z."""
    precision = np.float32 if tol >= _SINGLE_PRECISION_TOL else np.float64
    solver = _Splitting(problem, penalties, start, precision)
    history, residual, n_iter = [], np.inf, 0
    best, stalled = np.inf, 0
    while residual > tol and n_iter < max_iter:
        # Rebalancing ever more rarely lets the iteration settle.
        residual = solver.iterate(rebalance=n_iter.bit_count() == 1 or n_iter == 3)
        n_iter += 1
        best = min(best, residual)
        stalled = stalled + 1 if residual > 2 * best else 0
        if stalled == _PATIENCE:
            # With one cheap step this is plain Douglas-Rachford, which provably converges.
            solver.n_cheap, stalled = max(solver.n_cheap // 2, 1), 0
        if record:
            history.append(problem.objective(solver.sparse_value(), penalties))
    convergence = Convergence(residual <= tol, n_iter, residual, np.array(history))
    return problem.solution(solver.sparse_value(), convergence, solver.state)


class _Splitting:
    def __init__(
        self,
        problem: HLRRProblem,
        penalties: Penalties,
        start: SplittingState | None,
        precision: type,
    ) -> None:
        self.problem, self.penalties = problem, Penalties(*map(float, penalties))
        arrays: list[Array] = [part.astype(precision) for part in (problem.X, *problem.svd)]
        self.X, self.left, self.values, self.right = arrays
        start = start or _cold_start(problem.X, self.penalties)
        copies = [
            replace(copy, anchor=np.array(copy.anchor, dtype=precision, order="C"))
            for copy in (start.nuclear, start.sparse, start.data)
        ]
        self.state = SplittingState(start.Z.astype(precision), *copies)
        self.n_cheap = int(np.clip(len(start.Z) // len(self.values), 6, 16))
        self.graph = Copy(self.state.Z.copy(), self._graph_rho() if penalties.beta else 0.0)
        if self.graph.rho == 2 * penalties.beta > 0 and start.Z.any():
            # The graph's multiplier is its gradient 2βZL, so a warm start can supply it.
            self.graph.anchor += self.state.Z @ problem.laplacian.astype(precision)

    def sparse_value(self) -> Array:
        sparse = self.state.sparse
        return np.maximum(sparse.anchor - self.penalties.lam / sparse.rho, 0)

    def data_value(self) -> Array:
        data = self.state.data
        return self.X - soft_threshold(self.X - data.anchor, self.penalties.gamma / data.rho)

    def iterate(self, rebalance: bool) -> float:
        """One costly step and several cheap ones. Returns the largest relative residual."""
        state = self.state
        low_rank = _shrink_spectrum(
            state.nuclear.anchor, self.penalties.nuclear / state.nuclear.rho
        )
        if rebalance:
            self._rebalance(low_rank)
        costly = [(state.nuclear, low_rank)]
        if self.graph.rho:
            costly.append((self.graph, self.graph.anchor @ self.filter))
        total = state.sparse.rho + state.nuclear.rho + self.graph.rho
        pull = sum((copy.rho / total) * (2 * value - copy.anchor) for copy, value in costly)
        misfit = self._cheap_steps(np.asarray(pull), total)
        gaps = [norm(state.Z - self.sparse_value())]
        for copy, value in costly:
            gap = state.Z - value
            gaps.append(norm(gap))
            copy.anchor += RELAXATION * gap
        return max(float(np.max(gaps)) / self._size(), misfit / float(norm(self.X)))

    def _size(self) -> float:
        return max(float(norm(self.state.Z)), _SMALLEST_SIZE)

    def _cheap_steps(self, pull: Array, total: float) -> float:
        """Advance the sparse and data copies while the costly ones stay where they are."""
        state, sparse, data = self.state, self.state.sparse, self.state.data
        values = self.values[:, None]
        gain = data.rho * values / (total + data.rho * values**2)
        scalars = np.array([self.penalties.lam / sparse.rho, sparse.rho / total, RELAXATION])
        shift, share, relaxation = scalars.astype(pull.dtype)
        mean = np.empty_like(pull)
        for _ in range(self.n_cheap):
            _weighted_mean(pull, sparse.anchor, shift, share, mean)
            # Z minimises total·‖Z − mean‖² + ρ‖XZ − reflection‖², diagonal in X's singular basis.
            fitted, inside = self.data_value(), self.right @ mean
            correction = gain * (self.left.T @ (2 * fitted - data.anchor) - values * inside)
            np.matmul(self.right.T, correction, out=state.Z)
            _advance(state.Z, mean, sparse.anchor, shift, relaxation)
            misfit = self.left @ (values * (inside + correction)) - fitted
            data.anchor += RELAXATION * misfit
        return float(norm(misfit))

    def _rebalance(self, low_rank: Array) -> None:
        """Follow the ratio of multiplier to variable, which makes the solver blind to scale."""
        state, size = self.state, self._size()
        sparse, fitted = self.sparse_value(), self.data_value()
        smooth = self.graph.anchor @ self.filter if self.graph.rho else state.Z
        wanted = [
            state.nuclear.balance(low_rank, size),
            1.5 * state.sparse.balance(sparse, size),
            3 * state.data.balance(fitted, float(norm(self.X))),
        ]
        graph = self.graph.balance(smooth, size)
        # A term that exerts no pull still needs some tie, or its copy would never catch up.
        least = 0.3 * max(*wanted[:2], graph)
        floors = [least, least, least / float(self.values[0]) ** 2]
        copies, values = [state.nuclear, state.sparse, state.data], [low_rank, sparse, fitted]
        for copy, value, rho, floor in zip(copies, values, wanted, floors, strict=True):
            copy.retie(value, min(max(rho, floor, copy.rho / 10), copy.rho * 10))
        if self.graph.rho:
            self.graph.retie(smooth, self._graph_rho(graph))

    def _graph_rho(self, balance: float = 0.0) -> float:
        """Choose the graph's ρ and its filter: 2β, unless that would drown the other copies.

        ρ is 2β over a power of four, so that many settings share one filter.
        """
        state, curvature = self.state, 2 * self.penalties.beta
        excess = max(curvature / max(state.nuclear.rho + state.sparse.rho, balance), 1.0)
        strength = 4.0 ** round(float(np.log2(excess)) / 2)
        self.filter = self.problem.graph_filter(strength).astype(state.Z.dtype)
        return curvature / strength


def typical_cell(X: Array) -> float:
    """The root mean square of X, leaving out features that are zero throughout."""
    return float(norm(X) / np.sqrt(X.any(axis=1).sum() * X.shape[1]))


def data_rho(X: Array, gamma: float, rho: float) -> float:
    """A ρ for the error term, beside copies of Z that are tied with ``rho``.

    The multiplier is γ·sign(E) until γ is so large that E vanishes, and then it stops growing.
    """
    return min(3 * gamma / typical_cell(X), 10 * rho * X.shape[1] / float(norm(X)) ** 2)


def _cold_start(X: Array, penalties: Penalties) -> SplittingState:
    zeros = np.zeros((X.shape[1],) * 2, dtype=np.float32)
    rho = 10 * max(1.0, penalties.lam)
    data = Copy(np.zeros_like(X), data_rho(X, penalties.gamma, rho))
    return SplittingState(zeros, nuclear=Copy(zeros, 0.4 * rho), sparse=Copy(zeros, rho), data=data)


def _shrink_spectrum(matrix: Array, threshold: float) -> Array:
    """Singular value thresholding through the Gram matrix, at a third of the cost of an SVD."""
    if threshold == 0 or not matrix.any():
        return matrix.copy()
    squares, vectors = symmetric_eigen(matrix.T @ matrix)
    first = np.searchsorted(squares, threshold**2, side="right")
    kept = vectors[:, first:]
    return (matrix @ kept * (1 - threshold / np.sqrt(squares[first:]))) @ kept.T


@kernel(fastmath=True)
def _weighted_mean(pull: Array, anchor: Array, shift: float, share: float, out: Array) -> None:
    """Add the sparse copy's reflection, 2·max(S − shift, 0) − S = |S − shift| − shift."""
    for i in range(len(out)):
        for j in range(len(out)):
            out[i, j] = pull[i, j] + share * (abs(anchor[i, j] - shift) - shift)


@kernel(fastmath=True)
def _advance(Z: Array, mean: Array, anchor: Array, shift: float, relaxation: float) -> None:
    """Complete Z by adding the mean, and move the sparse copy's anchor towards it."""
    for i in range(len(Z)):
        for j in range(len(Z)):
            Z[i, j] += mean[i, j]
            anchor[i, j] += relaxation * (Z[i, j] - (max(anchor[i, j], shift) - shift))
