"""FeatConcat+ensemble: Zhou's diversified classifiers without the latent space."""

from mlslib.baselines.base import Baseline, EncodedSVM, baseline, limited
from mlslib.baselines.coding import Concatenation
from mlslib.models.base import Rule, warn_unless
from mlslib.models.limits import COUNT, POSITIVE, one_of
from mlslib.models.linear import Hyperplane, fit_svm
from mlslib.models.views import Target, Views
from mlslib.solvers.erm import solve_erm


@baseline
class FeatConcatEnsemble(Baseline):
    """The exclusivity regularised machine (Guo et al. 2017) on concatenated features.

    Minimises Σ_c Σ_i (1 − y_i(x_i·w_c + b_c))₊² + (λ/2) Σ_k (Σ_c |W_kc|)², and averages the C
    classifiers. The objective is convex and symmetric in them, so that average is one linear SVM
    with cost 1/(λC).

    Parameters
    ----------
    $modalities
    lam : float
        λ. Larger values shrink the weights more.
    n_classifiers : int
        C, the size of the ensemble.
    solver : {"exact", "alm"}
        Fit that one SVM, or all C classifiers by the augmented Lagrangian method.
    growth : float
        For ``"alm"``, the factor on μ at each iteration. At 1 it reaches the minimum.
    $max_steps
    """

    lam: float = limited(10.0, POSITIVE)
    n_classifiers: int = limited(10, COUNT)
    solver: str = limited("exact", one_of("exact", "alm"))
    growth: float = limited(1.0, POSITIVE)
    max_steps: int = limited(5000, COUNT)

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
