"""The fast solver for hLRR: splitting at two speeds.

The nuclear norm and the graph couple the subjects and cost O(N³), so each gets its own copy of Z,
as in ADMM. What is left treats each subject alone: with B the copies' pull and ρ their total tie,

    minimise ½ρ‖Z − B/ρ‖² + λ‖Z‖₁ + γ‖X − XZ‖₁ over Z ≥ 0.

Its solution is Z = (B − λ + XᵀG)₊/ρ for a multiplier G of the size of X, and a step on G costs only
O(N²D). So one iteration takes one costly step and several cheap ones. The early costly steps
threshold singular values roughly, which needs no eigenvectors. The solver stops only after an exact
one, so its residual is that of the true problem.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.linalg import norm
from scipy.linalg import get_blas_funcs

from mlslib._common import Array
from mlslib.solvers.convergence import Convergence
from mlslib.solvers.hlrr.problem import HLRRProblem, HLRRSolution, Penalties, symmetric_eigen
from mlslib.solvers.linalg import solve_definite

# Single precision halves the time, and is accurate enough for any tolerance above this.
_SINGLE_PRECISION_TOL = 5e-4
# Residuals are relative to ‖Z‖, or to this where Z is all but zero.
_SMALLEST_SIZE = 0.1
# Rough thresholding stops helping at this residual, or after this many iterations.
_ROUGH_RESIDUAL, _MOST_ROUGH = 0.048, 8
# Iterations without a new smallest residual, before the steps are made more cautious.
_PATIENCE = 25


@dataclass(frozen=True)
class Copy:
    """One term's copy of Z, a subgradient of the term there, and the ρ that ties it to Z."""

    value: Array
    multiplier: Array
    rho: float

    def step(self, Z: Array, prox: Callable[[Array], Array], relaxation: float) -> "Copy":
        """Follow Z. ``prox`` is the term's proximal map at this ρ."""
        anchor = _combine(
            (1 / self.rho, self.multiplier), (relaxation, Z), (1 - relaxation, self.value)
        )
        value = prox(anchor)
        return Copy(value, _combine((self.rho, anchor), (-self.rho, value)), self.rho)


@dataclass
class SplittingState:
    """Where the iteration stands.

    ``data`` is the error E, with G clipped to ±γ as its multiplier. ``exact_for`` holds the
    weights of the two copies' terms, or None after rough thresholding.
    """

    Z: Array
    G: Array
    nuclear: Copy
    graph: Copy
    data: Copy
    exact_for: tuple[float, float] | None


def solve_splitting(
    problem: HLRRProblem,
    penalties: Penalties,
    tol: float,
    max_iter: int,
    start: SplittingState | None = None,
    record: bool = False,
) -> HLRRSolution:
    """Iterate until every copy is within ``tol`` of Z, relative to the size of Z."""
    solver = _Splitting(problem, penalties, start, tol)
    state, history, residual, best, stalled = solver.state, [], np.inf, np.inf, 0
    for n_iter in range(max_iter):
        is_close = residual < max(_ROUGH_RESIDUAL, tol) or n_iter > _MOST_ROUGH
        # Rebalancing ever more rarely lets the iteration settle.
        if n_iter.bit_count() == 1 or n_iter == 3:
            solver.rebalance()
        if n_iter:
            solver.move_copies(is_close, guess=n_iter % 3 != 2)
        residual = solver.advance(is_close)
        if record:
            history.append(problem.objective(state.Z, penalties))
        if converged := residual <= tol and state.exact_for == _weights(penalties):
            break
        best, stalled = min(best, residual), 0 if residual < best else stalled + 1
        if stalled == _PATIENCE:
            solver.boldness, stalled = solver.boldness / 2, 0
    convergence = Convergence(converged, n_iter + 1, residual, np.array(history))
    return HLRRSolution(state.Z.astype(float), problem.X, convergence, state)


class _Splitting:
    def __init__(
        self, problem: HLRRProblem, penalties: Penalties, start: SplittingState | None, tol: float
    ) -> None:
        self.problem, self.penalties, self.tol = problem, Penalties(*map(float, penalties)), tol
        precision = np.float32 if tol >= _SINGLE_PRECISION_TOL else np.float64

        def cast(array: Array) -> Array:
            return np.asarray(array, precision, order="C")

        self.X, self.left, self.squares = map(cast, (problem.X, *problem.spectrum))
        start = start or _cold_start(problem.X, self.penalties)
        # Z will move far from where it starts, so at first it is tied loosely.
        nuclear, graph, data = (
            Copy(cast(copy.value), cast(copy.multiplier), share * copy.rho)
            for copy, share in ((start.nuclear, 0.3), (start.graph, 0), (start.data, 1))
        )
        Z, G = cast(start.Z), cast(start.G)
        self.state = SplittingState(Z, G, nuclear, graph, data, start.exact_for)
        # XᵀG and B − λ. The second is set by ``advance``.
        self.push, self.pull = self.X.T @ G, Z
        # At zero nothing is over-relaxed, and the steps on G are the provably safe ones.
        self.boldness = 0.7
        self._tie_graph()

    @property
    def size(self) -> float:
        return max(float(norm(self.state.Z)), _SMALLEST_SIZE)

    def move_copies(self, exactly: bool, guess: bool) -> None:
        """The costly step. If it need not be exact, it may ``guess`` how the graph's copy moves."""
        state = self.state
        threshold = self.penalties.nuclear / state.nuclear.rho

        def prox(anchor: Array) -> Array:
            is_rough = not exactly and norm(anchor) < 5 * threshold * len(anchor) ** 0.5
            state.exact_for = None if is_rough else _weights(self.penalties)
            return (shrink_roughly if is_rough else shrink_spectrum)(anchor, threshold)

        state.nuclear = state.nuclear.step(state.Z, prox, 1 + 0.8 * self.boldness)
        if state.graph.rho:
            is_guess = guess and state.exact_for is None and self.is_flat
            smooth = self._guess_smooth if is_guess else lambda anchor: anchor @ self.filter
            state.graph = state.graph.step(state.Z, smooth, 1 + self.boldness)

    def _guess_smooth(self, anchor: Array) -> Array:
        """Filter the change in the anchor as if L had one zero eigenvalue and the rest alike."""
        graph, level = self.state.graph, float(self.filter.diagonal().mean())
        change, top = anchor - graph.value - graph.multiplier / graph.rho, self.filter.sum(axis=0)
        along_top = np.outer(change @ top, top * ((1 - level) / (top @ top)))
        return graph.value + level * change + along_top

    def advance(self, is_close: bool) -> float:
        """Move Z while the copies stay. Returns the largest relative residual."""
        state = self.state
        copies = [copy for copy in (state.nuclear, state.graph) if copy.rho]
        total = sum(copy.rho for copy in copies)
        self.pull = _combine(*(t for c in copies for t in ((c.rho, c.value), (-1, c.multiplier))))
        self.pull -= self.penalties.lam
        misfit = self._cheap_steps(total, is_close)
        state.Z = np.maximum(self.pull + self.push, 0) * (1 / total)
        gaps = [(copy.rho / total) ** 0.5 * float(norm(state.Z - copy.value)) for copy in copies]
        return max(max(gaps) / self.size, misfit)

    def _cheap_steps(self, total: float, is_close: bool) -> float:
        """Preconditioned ascent on G, with a copy that keeps it within ±γ. Returns the misfit."""
        state, X, gamma = self.state, self.X, self.penalties.gamma
        softness = 1 / state.data.rho
        # The curvature in G would be XXᵀ/ρ if no entry of Z were zero, but about half are.
        gain = 1 / ((1 - self.boldness / 2) * self.squares / total + softness)
        anchor, size = state.data.multiplier + state.data.rho * state.data.value, float(norm(X))
        # The narrower X is, the less these steps cost, and the further they go.
        care = min((4 * len(X) / X.shape[1]) ** 0.65, 1.0)
        goal = 0.13 * care * self.tol * size
        precondition = _preconditioner(self.left, gain, state.data.rho)
        for n_steps in range(min(max(9 * X.shape[1] // len(X), 3), 16)):
            scaled, G = self.pull + self.push, state.G
            error = X - X @ np.maximum(scaled, 0, out=scaled) / total - softness * G
            # This part costs only O(ND²), so for narrow data it is worth repeating.
            for _ in range(2 if 2 * len(X) <= X.shape[1] else 1):
                clipped = np.clip(anchor, -gamma, gamma)
                slope = error + softness * (2 * clipped - anchor)
                state.G = G + precondition(slope)
                anchor += (1 + self.boldness) * (state.G - clipped)
            np.matmul(X.T, state.G, out=self.push)
            misfit = float(max(norm(slope), softness * norm(state.G - clipped)))
            if misfit <= goal:
                break
            if not (n_steps or is_close):
                goal = max(goal, 0.45 * care * misfit)
        clipped = np.clip(anchor, -gamma, gamma)
        state.data = Copy(softness * (anchor - clipped), clipped, state.data.rho)
        return misfit / size

    def rebalance(self) -> None:
        """Follow the ratio of multiplier to variable, which makes the solver blind to scale."""
        state, lam = self.state, self.penalties.lam
        sparse = norm(np.minimum(self.pull + self.push, 0) + lam)
        # A term that exerts no pull still needs some tie, or its copy would never catch up.
        rho = max(2.3 * norm(state.nuclear.multiplier), 0.3 * sparse) / self.size
        state.nuclear = _retied(state.nuclear, rho)
        least = state.nuclear.rho / self.squares.max()
        state.data = _retied(state.data, max(3.5 * norm(state.G) / norm(self.X), least))
        self._tie_graph()

    def _tie_graph(self) -> None:
        """Choose the graph's ρ and its filter: 2β, unless that would drown the other terms.

        ρ is 2β over a power of four, so that many settings share one filter.
        """
        state, curvature = self.state, 2 * self.penalties.beta
        if curvature:
            rival = max(4 * state.nuclear.rho, float(norm(state.graph.multiplier)) / self.size)
            strength = 4.0 ** round(float(np.log2(max(curvature / rival, 1.0))) / 2)
            self.filter = self.problem.graph_filter(strength, state.Z.dtype)
            state.graph = replace(state.graph, rho=curvature / strength)
            # Wide data give an L whose eigenvalues are nearly all close to one.
            self.is_flat = abs((1 + strength) * self.filter.diagonal().mean() - 1) < 0.1


def _combine(first: tuple[float, Array], *others: tuple[float, Array]) -> Array:
    """A weighted sum of matrices, without the temporary arrays that NumPy would make."""
    total = np.multiply(*first, order="C")
    axpy = get_blas_funcs("axpy", [total])
    for weight, matrix in others:
        axpy(matrix.ravel(), total.ravel(), a=weight)
    return total


def _weights(penalties: Penalties) -> tuple[float, float]:
    return penalties.nuclear, penalties.beta


def _retied(copy: Copy, rho: float | np.floating) -> Copy:
    return replace(copy, rho=min(max(float(rho), copy.rho / 10), copy.rho * 10))


def _preconditioner(left: Array, gain: Array, elsewhere: float) -> Callable[[Array], Array]:
    """Multiplies by ``gain`` along the columns of ``left``, and by ``elsewhere`` across them."""
    if len(left) == len(gain):
        return ((left * gain) @ left.T).dot
    scaled = left * (gain - elsewhere)
    return lambda slope: elsewhere * slope + scaled @ (left.T @ slope)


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
    copy = Copy(zeros, zeros, 10 * max(1.0, penalties.lam))
    data = Copy(X, 0 * X, data_rho(X, penalties.gamma, copy.rho))
    return SplittingState(zeros, 0 * X, copy, copy, data, _weights(penalties))


def shrink_spectrum(matrix: Array, threshold: float) -> Array:
    """Singular value thresholding through the Gram matrix, at a third of the cost of an SVD."""
    if threshold == 0:
        return matrix
    squares, vectors = symmetric_eigen(matrix.T @ matrix)
    first = np.searchsorted(squares, threshold**2, side="right")
    root = vectors[:, first:] * np.sqrt(1 - threshold / np.sqrt(squares[first:]))
    return matrix @ (root @ root.T)


def shrink_roughly(matrix: Array, threshold: float) -> Array:
    """Nearly ``shrink_spectrum``, with one Cholesky solve in place of the eigenvectors.

    In units of the threshold, a singular value σ loses σ(0.08 + 3/(σ² + 2.75)). Up to σ = 10 that
    is within 0.12 of the min(σ, 1) that it should lose.
    """
    system = matrix.T @ matrix
    system.ravel()[:: len(system) + 1] += 2.75 * threshold**2
    return _combine((0.92, matrix), (-3 * threshold**2, solve_definite(system, matrix.T).T))
