"""Matrix shrinkage and completion."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlslib._common import Array
from mlslib.baselines.coding import RidgeCoder
from mlslib.baselines.path import PathClassifier
from mlslib.baselines.solvers.completion import Completion, LabelCompletion
from mlslib.baselines.solvers.group_lasso import GroupLasso
from mlslib.grouping import Modalities, overlapping_groups
from mlslib.models.base import Rule, warn_unless
from mlslib.models.limits import COUNT, FRACTION, POSITIVE
from mlslib.models.linear import Hyperplane
from mlslib.models.tuning import shared_settings
from mlslib.models.views import Target, Views


def select_features(views: Views, y: Array, shares: Sequence[float]) -> Array:
    """Shares × features: true where the lasso keeps the feature in some complete submatrix.

    Each share is a penalty, relative to the smallest that keeps nothing in that submatrix.
    """
    kept = np.zeros((len(shares), views.X.shape[1]), dtype=bool)
    for group in overlapping_groups(views.observed):
        columns = views.columns(group.modalities)
        problem = GroupLasso(views.X[group.members][:, columns], y[group.members])
        path = problem.path([share * problem.threshold for share in shares])
        warn_unless(path.converged, "MSC's feature selection", "Raise lam.")
        kept[:, columns] |= path.coef[:, 0] != 0
    return kept


@dataclass(frozen=True)
class CompletedLabel:
    """Completes the label entry of a new row of the low-rank matrix."""

    coder: RidgeCoder
    label: Hyperplane

    @classmethod
    def of(cls, fit: Completion, kept: Array, tau: float) -> "CompletedLabel":
        """The rule for a completed matrix whose columns are the ``kept`` features and the label."""
        basis = np.zeros((len(kept), fit.loadings.shape[1]))
        basis[kept] = fit.loadings[:-1]
        return cls(RidgeCoder(basis, tau), Hyperplane(fit.loadings[-1], fit.bias))

    def score(self, views: Views) -> Array:
        """z + b, the log odds of the +1 class."""
        return self.label.margin(self.coder.encode(views))


class MSC(PathClassifier):
    """Select features in each complete submatrix, then complete features and labels together.

    Over Z = [Z_x, z] and b, minimises ½ Σ_observed (Z_x − X)² + κ Σ log(1 + exp(−y(z + b))) +
    τ‖Z‖_* on the selected features (after Thung et al. 2014). A new subject's z is what the same
    problem gives an unlabelled row when the loadings are frozen. The original also selects the
    training subjects who resemble the test set, which would make scores depend on the batch.

    Parameters
    ----------
    modalities : dict or None
    lam : float
        The lasso's penalty, as a share of the smallest that keeps no feature.
    tau : float
        τ, as a share of the largest singular value of the zero-filled matrix.
    kappa : float
        κ.
    tol : float
        The relative gain in the objective at which to stop.
    max_steps : int
        For each stage of the continuation.
    """

    _limits = {
        "lam": FRACTION,
        "tau": POSITIVE,
        "kappa": POSITIVE,
        "tol": POSITIVE,
        "max_steps": COUNT,
    }

    def __init__(
        self,
        modalities: Modalities = None,
        lam: float = 0.3,
        tau: float = 0.2,
        kappa: float = 4.0,
        tol: float = 1e-5,
        max_steps: int = 1000,
    ) -> None:
        self.modalities = modalities
        self.lam = lam
        self.tau = tau
        self.kappa = kappa
        self.tol = tol
        self.max_steps = max_steps

    def _fit_path(self, views: Views, target: Target, models: Sequence["MSC"]) -> list[Rule]:
        shares = sorted({model.lam for model in models})
        selected = dict(zip(shares, select_features(views, target.y, shares), strict=True))
        rules = {}
        for _, members in shared_settings([model.get_params() for model in models], "tau"):
            kept, kappa = selected[models[members[0]].lam], models[members[0]].kappa
            problem = LabelCompletion(views.X[:, kept], views.mask[:, kept], target.y, kappa)
            start = None
            for k in sorted(members, key=lambda k: -models[k].tau):
                tau = models[k].tau * problem.top
                fit, record = problem.solve(tau, models[k].tol, models[k].max_steps, start)
                warn_unless(record.converged, "MSC", "Raise max_steps.")
                rules[k], start = CompletedLabel.of(fit, kept, tau), (fit, tau)
        return [rules[k] for k in range(len(models))]
