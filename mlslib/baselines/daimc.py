"""Doubly aligned incomplete multi-view clustering, followed by an SVM."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np

from mlslib._common import Array
from mlslib.baselines.base import Learned, RepresentationSVM, baseline, limited
from mlslib.baselines.coding import NonNegativeCoder, standardised
from mlslib.baselines.solvers import nonnegative as nmf
from mlslib.grouping import exact_groups
from mlslib.models.base import draw_seed
from mlslib.models.limits import COUNT, NON_NEGATIVE, POSITIVE
from mlslib.models.views import Views

_CODE_STEPS = 30
Start = tuple[Array, list[Array]]


def solve_sylvester(B: Array, alpha: float, gram: Array, right: Array) -> Array:
    """Solve α·BBᵀ·U + U·gram = right, decomposing only matrices of the size of ``gram``."""
    values, vectors = np.linalg.eigh(gram)
    strengths, mixing = np.linalg.eigh(B.T @ B)
    # A view that few subjects have leaves U undetermined; the floor then acts as a small ridge.
    values = np.maximum(values, 1e-10 * max(values[-1], alpha * strengths[-1], 1e-2))
    spanned, rotated = B @ mixing, right @ vectors
    # Woodbury's identity, for each eigenvalue of the Gram matrix at once.
    weights = alpha / (values + alpha * np.maximum(strengths, 0)[:, None])
    return (rotated - spanned @ (weights * (spanned.T @ rotated))) / values @ vectors.T


def align(U: Array, slack: Array) -> Array:
    """(UUᵀ + diag(1/slack))⁻¹U, by a system of the size of U's columns."""
    scaled = U * slack[:, None]
    system = U.T @ scaled
    system.flat[:: len(system) + 1] += max(1, 1e-13 * system.trace())
    return np.linalg.solve(system, scaled.T).T


def aligned_start(views: Views, size: int, seed: int) -> Start:
    """V and each U_m, from k-means on the mean-filled views."""
    pairs = zip(views.blocks, views.observed.T, strict=True)
    filled = [np.where(has[:, None], X, X[has].mean(axis=0)) for X, has in pairs]
    members, centroids = zip(*(nmf.cluster_start(X, size, seed) for X in filled), strict=True)
    return _normalise(np.mean(members, axis=0) + 0.1, [part.T + 0.1 for part in centroids])


def aligned_nmf(
    views: Views, start: Start, alpha: float, beta: float, n_iter: int = 30, tol: float = 1e-4
) -> nmf.Factors:
    """Update U, V and B in turn. Only the scaling of V's columns can raise the objective."""
    V, U = start[0].copy(), list(start[1])
    B = [align(basis, np.full(len(basis), 1e5)) for basis in U]
    blocks, groups, history = views.blocks, exact_groups(views.observed), list[float]()
    for _ in range(n_iter):
        for m, X in enumerate(blocks):
            seen = V[views.observed[:, m]]
            U[m] = solve_sylvester(B[m], alpha, seen.T @ seen, X.T @ V + alpha * B[m])
        linear = np.sum([nmf.signed_parts(X @ u) for X, u in zip(blocks, U, strict=True)], axis=0)
        grams = np.array([nmf.signed_parts(u.T @ u) for u in U])
        for group in groups:
            codes, gram = V[group.members], grams[list(group.modalities)].sum(axis=0)
            nmf.semi_nmf_steps(codes, linear.take(group.members, axis=1), gram, _CODE_STEPS)
            V[group.members] = codes
        V, U = _normalise(V, U)
        B = [align(u, 2 / beta * _row_norms(b)) for u, b in zip(U, B, strict=True)]
        misfit = views.mask * (views.X - V @ np.vstack(U).T)
        skew = np.array([b.T @ u for b, u in zip(B, U, strict=True)]) - np.eye(V.shape[1])
        penalty = np.vdot(skew, skew) + beta * _row_norms(np.vstack(B)).sum()
        history.append(np.vdot(misfit, misfit) + alpha * penalty)
        if len(history) > 1 and abs(history[-2] - history[-1]) < tol * history[-2]:
            break
    return nmf.Factors(V, U, np.array(history))


def _row_norms(B: Array) -> Array:
    return np.sqrt(np.einsum("ij,ij->i", B, B) + nmf.FLOOR)


def _normalise(V: Array, U: list[Array]) -> Start:
    sums = np.maximum(V.sum(axis=0), nmf.FLOOR)
    return V / sums, [basis * sums for basis in U]


@baseline
class DAIMC(RepresentationSVM):
    """Factorise the available modalities into one non-negative code, then fit a linear SVM.

    Minimises Σ_m ‖O_m(X_m − V·U_mᵀ)‖² + α(‖B_mᵀU_m − I‖² + β‖B_m‖₂,₁) over V ≥ 0, U_m and B_m,
    where O_m marks who has modality m (Hu and Chen 2018). With U frozen, training and new
    subjects alike are coded by non-negative least squares.

    Parameters
    ----------
    $modalities
    n_components : int
        The length of a subject's code.
    alpha, beta : float
        α, the weight of aligning the bases U_m, and β, the weight of the sparsity of B_m.
    $C
    $n_iter
    $random_state
    """

    n_components: int = limited(20, COUNT)
    alpha: float = limited(1.0, NON_NEGATIVE)
    beta: float = limited(1.0, POSITIVE)
    C: float = 1.0
    n_iter: int = limited(30, COUNT)
    random_state: Any = 0
    _along = ("alpha", "beta")

    def _represent_all(self, views: Views, models: Sequence[Self]) -> Iterable[Learned]:
        size = min(self.n_components, len(views))
        start = aligned_start(views, size, draw_seed(self.random_state))
        for model in models:
            fit = aligned_nmf(views, start, model.alpha, model.beta, self.n_iter)
            coder = NonNegativeCoder(np.vstack(fit.bases))
            yield standardised(coder, coder.encode(views))
