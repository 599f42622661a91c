"""Hypergraph-regularised low-rank representation (Dong 2021, Eq. 14), with either solver."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from mlslib._common import Array, InputError, listing
from mlslib.solvers.convergence import Convergence
from mlslib.solvers.hlrr.problem import HLRRProblem, HLRRSolution, Penalties
from mlslib.solvers.hlrr.published import solve_linearised
from mlslib.solvers.hlrr.splitting import solve_splitting

SOLVERS = ("fast", "published")
MAX_ITER = 5000
# Up to this many subjects an iteration is so cheap that the default tolerance can be tight.
_FEW_SUBJECTS = 100


def solve_hlrr(
    X: ArrayLike,
    laplacian: ArrayLike,
    lam: float,
    beta: float,
    gamma: float,
    *,
    solver: str = "fast",
    tol: float | None = None,
    max_iter: int = MAX_ITER,
    mu: float = 1.0,
    nuclear: float = 1.0,
    start: HLRRSolution | None = None,
    record: bool = False,
) -> HLRRSolution:
    """Minimise ‖Z‖_* + λ‖Z‖₁ + β tr(Z L Zᵀ) + γ‖E‖₁ subject to X = XZ + E and Z ≥ 0.

    With β = 0 this is non-negative sparse low-rank representation. A small γ gives Z = 0, and a
    large one gives E = 0.

    Parameters
    ----------
    X : array of shape (n_features, n_subjects)
        Used as given, with no scaling.
    laplacian : array or sparse matrix of shape (n_subjects, n_subjects)
        Symmetric and positive semidefinite.
    lam, beta, gamma : float
        The weights of sparsity, of the graph and of the error.
    solver : {"fast", "published"}
        Our splitting method, or the paper's linearised ADM.
    tol : float or None
        The relative residual at which to stop. By default 1e-5 for up to 100 subjects. For more it
        is 3e-3 (fast) or 3e-4 (published), which leave the objective within about 0.1%.
    max_iter : int
        The most iterations.
    mu : float
        The published solver's first penalty.
    nuclear : float
        The weight of ‖Z‖_*. Zero removes the low-rank term.
    start : HLRRSolution or None
        The fast solver's solution at other penalties, to start from.
    record : bool
        Keep the objective after each iteration, which costs one more SVD each time.

    Returns
    -------
    HLRRSolution
        ``convergence.converged`` is false if the solver stopped at its cap.

    Examples
    --------
    >>> import numpy as np
    >>> from mlslib.solvers import solve_hlrr
    >>> solution = solve_hlrr(np.eye(3), np.zeros((3, 3)), lam=0.1, beta=0, gamma=2)
    >>> solution.Z.diagonal().round(2).tolist()
    [1.0, 1.0, 1.0]
    """
    problem = HLRRProblem(*_checked_arrays(X, laplacian))
    penalties = Penalties(lam, beta, gamma, nuclear)
    for name, value in penalties._asdict().items():
        if not (math.isfinite(value) and value >= 0):
            raise InputError(f"{name} must be zero or a positive number, not {value!r}.")
    if solver not in SOLVERS:
        raise InputError(f"Unknown solver {solver!r}; choose from {listing(SOLVERS)}.")
    if tol is None:
        loose = 3e-3 if solver == "fast" else 3e-4
        tol = 1e-5 if len(problem.laplacian) <= _FEW_SUBJECTS else loose
    if not (tol > 0 and mu > 0 and max_iter >= 1):
        raise InputError("tol, mu and max_iter must be positive.")
    if start is not None and start.X.shape != problem.X.shape:
        raise InputError(f"start solves data of shape {start.X.shape}, not {problem.X.shape}.")
    return solve_problem(problem, penalties, solver, tol, max_iter, start, mu, record)


def solve_problem(
    problem: HLRRProblem,
    penalties: Penalties,
    solver: str,
    tol: float,
    max_iter: int = MAX_ITER,
    start: HLRRSolution | None = None,
    mu: float = 1.0,
    record: bool = False,
) -> HLRRSolution:
    """Solve a problem that is known to be valid, reusing its factorisations."""
    if problem.is_trivial(penalties):
        zero = np.zeros_like(problem.laplacian)
        history = np.array([problem.objective(zero, penalties)] if record else [])
        return HLRRSolution(zero, problem.X, Convergence(True, 0, 0.0, history))
    if solver == "published":
        return solve_linearised(problem, penalties, tol, max_iter, mu, record)
    state = start.state if start else None
    return solve_splitting(problem, penalties, tol, max_iter, state, record)


def _checked_arrays(X: ArrayLike, laplacian: ArrayLike) -> tuple[Array, Array]:
    if isinstance(laplacian, sparse.sparray | sparse.spmatrix):
        laplacian = laplacian.toarray()
    data, L = np.asarray(X, dtype=np.float64), np.asarray(laplacian, dtype=np.float64)
    if data.ndim != 2 or not data.size or L.shape != (data.shape[1],) * 2:
        raise InputError(
            "X must be features × subjects and the Laplacian subjects × subjects, "
            f"but their shapes are {data.shape} and {L.shape}."
        )
    if not (np.isfinite(data).all() and np.isfinite(L).all()):
        raise InputError("X and the Laplacian must be finite, with no NaN.")
    slack = 1e-6 * (np.abs(L).max() or 1.0)
    if np.abs(L - L.T).max() > slack:
        raise InputError("The Laplacian must be symmetric.")
    try:
        np.linalg.cholesky(L + slack * np.eye(len(L)))
    except np.linalg.LinAlgError:
        raise InputError("The Laplacian must be positive semidefinite.") from None
    return data, L
