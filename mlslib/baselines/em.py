"""Imputation by regularised expectation maximisation, followed by an SVM."""

from mlslib.baselines.base import Learned, RepresentationSVM, baseline, limited
from mlslib.baselines.coding import coded
from mlslib.baselines.solvers.regularised_em import regularised_em
from mlslib.models.limits import COUNT, NON_NEGATIVE, POSITIVE, optional
from mlslib.models.views import Views


@baseline
class EM(RepresentationSVM):
    """Impute absent modalities under a Gaussian model, then fit a linear SVM.

    Missing features m become μ_m + (x_a − μ_a)(C_aa + h²I)⁻¹C_am, given the available ones a and
    on the correlation scale. μ and C are re-estimated until the imputed values settle (Schneider
    2001).

    Parameters
    ----------
    $modalities
    ridge : float or None
        h. By default generalised cross-validation chooses it for each pattern.
    $C
    tol : float
        The relative change in the imputed values at which to stop.
    $max_steps
    """

    ridge: float | None = limited(None, optional(NON_NEGATIVE))
    C: float = 0.01
    tol: float = limited(1e-2, POSITIVE)
    max_steps: int = limited(500, COUNT)

    def _represent(self, views: Views) -> Learned:
        return coded(regularised_em(views, self.ridge, self.tol, self.max_steps), views)
