"""Equation 8 of Zhou 2020, the objective that both IMLS solvers minimise. Subjects are rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlslib._common import Array
from mlslib.solvers.convergence import Convergence
from mlslib.solvers.erm import ensemble_objective


@dataclass(frozen=True)
class IMLSData:
    """Training data.

    Attributes
    ----------
    X : ndarray of shape (n_subjects, n_features)
        Zero where a modality is absent.
    observed : ndarray of shape (n_subjects, n_modalities)
        True where the subject has the modality.
    bounds : ndarray
        Modality ``m`` is columns ``bounds[m]:bounds[m + 1]``.
    y : ndarray
        Each subject's class, as ±1.
    weight : ndarray
        How many times each subject counts, c_i; once in the paper.

    Examples
    --------
    >>> import numpy as np
    >>> from mlslib.solvers import IMLSData
    >>> X, observed = np.array([[1.0, 2.0], [-1.0, 0.0]]), np.array([[True, True], [True, False]])
    >>> data = IMLSData(X, observed, np.array([0, 1, 2]), np.array([1, -1]), np.ones(2))
    """

    X: Array
    observed: Array
    bounds: Array
    y: Array
    weight: Array

    @property
    def spans(self) -> list[slice]:
        """Each modality's columns."""
        return list(map(slice, self.bounds[:-1], self.bounds[1:]))


@dataclass(frozen=True)
class IMLSSolution:
    """The variables of Eq. 8, and its value there.

    Attributes
    ----------
    V : ndarray of shape (n_features, n_components)
        The modalities' projections, stacked.
    H : ndarray of shape (n_subjects, n_components)
    W : ndarray of shape (n_components, n_classifiers)
    b : ndarray of shape (n_classifiers,)
    """

    V: Array
    H: Array
    W: Array
    b: Array
    objective: float
    convergence: Convergence


def imls_objective(
    data: IMLSData, V: Array, H: Array, W: Array, b: Array, lam: float, beta: float, gamma: float
) -> float:
    """Σ_c Σ_i c_i (1 − y_i(h_i·w_c + b_c))₊² + (λ/2) Σ_k (Σ_c |W_kc|)²
    + β Σ_m Σ_i c_i O_mi ‖h_i − V_mᵀx_im‖² + γ Σ_m ‖V_m‖₂,₁.
    """
    fits = [data.X[has, own] @ V[own] for own, has in zip(data.spans, data.observed.T, strict=True)]
    ensemble = ensemble_objective(H, data.y, data.weight, W, b, lam)
    return float(ensemble + beta * misfit(data, H, fits) + gamma * np.linalg.norm(V, axis=1).sum())


def misfit(data: IMLSData, H: Array, fits: Sequence[Array]) -> float:
    """Σ_m Σ_i c_i O_mi ‖h_i − V_mᵀx_im‖², given X_m V_m for those who have each modality."""
    pairs = zip(data.observed.T, fits, strict=True)
    return sum((data.weight[has] @ (H[has] - fit) ** 2).sum() for has, fit in pairs)
