"""FeatConcat+ensemble: Zhou's diversified classifiers without the latent space."""

from mlslib.baselines.base import EncodedSVM
from mlslib.baselines.zero import Concatenation
from mlslib.grouping import Modalities
from mlslib.models.base import ModalClassifier, Rule, warn_unless
from mlslib.models.limits import COUNT, POSITIVE, one_of
from mlslib.models.linear import Hyperplane, fit_svm
from mlslib.models.views import Target, Views
from mlslib.solvers.erm import solve_erm


class FeatConcatEnsemble(ModalClassifier):
    """The exclusivity regularised machine (Guo et al. 2017) on concatenated features.

    Minimises Σ_c Σ_i (1 − y_i(x_i·w_c + b_c))₊² + (λ/2) Σ_k (Σ_c |W_kc|)², and averages the C
    classifiers. The objective is convex and symmetric in them, so that average is one linear SVM
    with cost 1/(λC).

    Parameters
    ----------
    modalities : dict or None
    lam : float
    n_classifiers : int
    solver : {"exact", "alm"}
        Fit that one SVM, or all C classifiers by the augmented Lagrangian method.
    growth : float
        For ``"alm"``, the factor on μ at each iteration. At 1 it reaches the minimum.
    max_steps : int
        For ``"alm"``.
    """

    _limits = {
        "lam": POSITIVE,
        "n_classifiers": COUNT,
        "solver": one_of("exact", "alm"),
        "growth": POSITIVE,
        "max_steps": COUNT,
    }

    def __init__(
        self,
        modalities: Modalities = None,
        lam: float = 10.0,
        n_classifiers: int = 10,
        solver: str = "exact",
        growth: float = 1.0,
        max_steps: int = 5000,
    ) -> None:
        self.modalities = modalities
        self.lam = lam
        self.n_classifiers = n_classifiers
        self.solver = solver
        self.growth = growth
        self.max_steps = max_steps

    def _fit_binary(self, views: Views, target: Target) -> Rule:
        if self.solver == "exact":
            svm = fit_svm(views.X, target, 1 / (self.lam * self.n_classifiers))
        else:
            ensemble = solve_erm(
                views.X, target.y, self.lam, self.n_classifiers, self.growth, self.max_steps
            )
            warn_unless(ensemble.convergence.converged, "FeatConcatEnsemble", "Raise max_steps.")
            svm = Hyperplane(ensemble.W.mean(axis=1), float(ensemble.b.mean()))
        return EncodedSVM(Concatenation(), svm)
