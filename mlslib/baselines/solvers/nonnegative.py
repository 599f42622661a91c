"""Steps that the non-negative factorisations share."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import nnls
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from mlslib._common import Array
from mlslib.solvers.kernel import kernel

FLOOR = 1e-10


@dataclass(frozen=True)
class Factors:
    """The subjects' codes, each view's basis, the objective at each iteration, and any further
    weights that the solver learns."""

    codes: Array
    bases: list[Array]
    history: Array
    weights: Any = None


def nonnegative_code(gram: Array, linear: Array, shift: Array | float = 0.0) -> Array:
    """For each row c of ``linear``, minimise ½ vᵀ(gram + shift·I)v − c·v over v ≥ 0.

    ``shift`` is one number or one for each row. A further 1e-7 of the largest eigenvalue makes
    the answer unique when the basis has more vectors than dimensions.
    """
    values, vectors = np.linalg.eigh(gram)
    values = np.maximum(values, 0) + max(1e-7 * values[-1], 1e-100)
    roots = np.sqrt(values + np.broadcast_to(shift, len(linear))[:, None])
    rotation = np.ascontiguousarray(vectors.T)
    codes = np.zeros(linear.shape)
    for i, (root, right) in enumerate(zip(roots, linear @ vectors / roots, strict=True)):
        codes[i] = nnls(root[:, None] * rotation, right, maxiter=100 * len(gram))[0]
    return codes


def least_squares(codes: Array, X: Array) -> Array:
    """pinv(codes)·X by the normal equations, with just enough ridge to make them definite."""
    gram = codes.T @ codes
    gram.flat[:: len(gram) + 1] += max(1e-12 * gram.trace(), 1e-100)
    return lapack.dposv(gram, codes.T @ X)[1]


def signed_parts(values: Array) -> Array:
    """A⁺ stacked on A⁻, both non-negative, with A = A⁺ − A⁻."""
    parts = np.empty((2, *values.shape), values.dtype)
    np.subtract(np.maximum(values, 0, out=parts[0]), values, out=parts[1])
    return parts


def rescale(codes: Array, pull: Array, push: Array) -> Array:
    """The multiplicative step V ⊙ √(N ⊘ P), where the gradient is 2(P − N) and N, P ≥ 0."""
    return codes * np.sqrt(pull / np.maximum(push, FLOOR))


@kernel(fastmath=True, error_model="numpy")
def semi_nmf_steps(codes: Array, linear: Array, gram: Array, n_steps: int) -> None:
    """Repeat ``rescale`` in place on tr(V·gram·Vᵀ) − 2⟨V, linear⟩, given their signed parts."""
    flat, gain, loss = codes.ravel(), linear[0].ravel(), linear[1].ravel()
    for _ in range(n_steps):
        pull, push = np.dot(codes, gram[1]).ravel(), np.dot(codes, gram[0]).ravel()
        for i in range(len(flat)):
            flat[i] *= np.sqrt((gain[i] + pull[i]) / max(loss[i] + push[i], FLOOR))


def project_simplex(values: Array) -> Array:
    """For each row v, the nearest point s with s ≥ 0 and Σs = 1.

    The answer is (v − θ)₊, where θ is the largest of (sum of the j biggest entries − 1) / j.
    """
    # Shifting changes nothing, and keeps the 1 from being lost beside huge entries.
    shifted = values - values.max(axis=1, keepdims=True)
    totals = np.cumsum(np.sort(shifted, axis=1)[:, ::-1], axis=1)
    level = ((totals - 1) / np.arange(1, values.shape[1] + 1)).max(axis=1, keepdims=True)
    return np.maximum(shifted - level, 0)


def cluster_start(X: Array, n_clusters: int, seed: int) -> tuple[Array, Array]:
    """The indicator matrix and the centroids of k-means."""
    # With fewer distinct rows than clusters some stay empty, which a start can bear.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        clusters = KMeans(n_clusters, n_init=1, random_state=seed).fit(X)
    return np.eye(n_clusters)[clusters.labels_], clusters.cluster_centers_
