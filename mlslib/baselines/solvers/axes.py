"""Decompositions that work in the smaller of a table's two dimensions."""

import numpy as np
from scipy.linalg import lapack

from mlslib._common import Array


def principal_axes(X: Array) -> tuple[Array, Array]:
    """The eigenvalues of XᵀX from the largest down, and their eigenvectors as columns.

    A wide table gives one for each row, and a zero vector where the eigenvalue is only rounding.
    """
    is_wide = len(X) < X.shape[1]
    values, vectors = np.linalg.eigh(X @ X.T if is_wide else X.T @ X)
    if is_wide:
        real = values > 10 * np.finfo(X.dtype).eps * values.max(initial=0)
        vectors = X.T @ (vectors / np.sqrt(np.where(real, values, np.inf)))
    return np.maximum(values[::-1], 0), vectors[:, ::-1]


def compact(X: Array) -> Array:
    """A matrix R with RᵀR = XᵀX, and only as many rows as X has rank."""
    if len(X) < X.shape[1]:
        values, vectors = np.linalg.eigh(X @ X.T)
        return vectors[:, values > 1e-13 * values.max(initial=0)].T @ X
    upper, order, rank, _ = lapack.dpstrf(X.T @ X)
    return np.triu(upper[:rank])[:, np.argsort(order)]
