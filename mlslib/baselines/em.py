"""Imputation by regularised expectation maximisation, followed by an SVM."""

from dataclasses import dataclass
from typing import Self

from mlslib._common import Array
from mlslib.baselines.base import Encoder, RepresentationSVM
from mlslib.baselines.coding import pattern_rows
from mlslib.baselines.solvers.regularised_em import Gaussian, regularised_em
from mlslib.grouping import Modalities
from mlslib.models.base import warn_unless
from mlslib.models.limits import COUNT, NON_NEGATIVE, POSITIVE, optional
from mlslib.models.views import Views


@dataclass(frozen=True)
class GaussianFill:
    """Fills absent modalities by regression under the training mean and covariance."""

    gaussian: Gaussian

    @classmethod
    def fit(
        cls, views: Views, ridge: float | None = None, tol: float = 1e-2, max_steps: int = 500
    ) -> Self:
        """Estimate the mean and covariance from incomplete subjects."""
        found = regularised_em(views.X, views.mask, pattern_rows(views), ridge, tol, max_steps)
        warn_unless(found[1], "EM imputation", "Raise max_steps.")
        return cls(found[0])

    def encode(self, views: Views) -> Array:
        """The features with every absent modality filled in."""
        return self.gaussian.complete(views.X, views.mask, pattern_rows(views))[0]


class EM(RepresentationSVM):
    """Impute absent modalities under a Gaussian model, then fit a linear SVM.

    Missing features m become μ_m + (x_a − μ_a)(C_aa + h²I)⁻¹C_am, given the available ones a and
    on the correlation scale. μ and C are re-estimated until the imputed values settle (Schneider
    2001).

    Parameters
    ----------
    modalities : dict or None
    ridge : float or None
        h. By default generalised cross-validation chooses it for each pattern.
    C : float
        The SVM's cost.
    tol : float
        The relative change in the imputed values at which to stop.
    max_steps : int
    """

    _limits = {"ridge": optional(NON_NEGATIVE), "tol": POSITIVE, "max_steps": COUNT}

    def __init__(
        self,
        modalities: Modalities = None,
        ridge: float | None = None,
        C: float = 0.01,
        tol: float = 1e-2,
        max_steps: int = 500,
    ) -> None:
        self.modalities = modalities
        self.ridge = ridge
        self.C = C
        self.tol = tol
        self.max_steps = max_steps

    def _represent(self, views: Views) -> tuple[Encoder, Array]:
        fill = GaussianFill.fit(views, self.ridge, self.tol, self.max_steps)
        return fill, fill.encode(views)
