"""CMLS and IMLS at fixed settings."""

from dataclasses import dataclass
from typing import Any

from mlslib.grouping import Modalities
from mlslib.models.base import ClassWeight, draw_seed, warn_unless
from mlslib.models.imls.latent import LatentClassifier, LatentRule, solver_data, warn_if_empty
from mlslib.models.limits import COUNT, POSITIVE, one_of
from mlslib.models.views import Target, Views
from mlslib.solvers.imls.alm import solve_imls_alm
from mlslib.solvers.imls.exact import solve_imls_exact


@dataclass(eq=False, repr=False)
class IMLS(LatentClassifier):
    """Incomplete multi-modal latent space classifier (Zhou et al. 2020, Eq. 8).

    Projects each modality that a subject has into one latent space H, and trains C classifiers
    there, by minimising over V, H, W and b::

        Σ_c Σ_i (1 − y_i(h_i·w_c + b_c))₊² + (λ/2) Σ_k (Σ_c |W_kc|)²
            + β Σ_m ‖O_m(H − X_m V_m)‖² + γ Σ_m ‖V_m‖₂,₁

    O_m keeps the subjects who have modality m. At the minimum the predictor depends only on λβ
    and λγ²/C. ``IMLSCV`` chooses the settings for you.

    Parameters
    ----------
    modalities : dict or None
        Each modality's column names or positions. ``None`` is one modality. Columns that are in
        no modality are not used.
    lam, beta, gamma : float
        λ keeps the classifiers' weights small, β makes the modalities agree, and γ drops features.
        A larger λ or γ gives a model with fewer features.
    n_components : int
        h, the size of the latent space.
    n_classifiers : int
        The number C of classifiers in the ensemble.
    solver : {"exact", "alm"}
        The global minimum, or the published augmented Lagrangian method.
    standardize : bool
        Scale each feature by its observed training values.
    class_weight : dict, "balanced" or None
        How many times each subject of a class counts.
    tol : float
        For ``"exact"``, the KKT residual relative to the ℓ1 weight. For ``"alm"``, the root mean
        square violation of the constraints.
    max_iter : int
        The most iterations of the ALM, or Newton steps in each convex problem of ``"exact"``.
    random_state : int or None
        Seeds the start of ``"alm"``.

    Attributes
    ----------
    weights_ : Series
        The weight of each scaled feature, by name.
    selected_features_ : list
    intercept_ : ndarray
    objective_ : float
    convergence_ : Convergence

    Examples
    --------
    >>> from mlslib import IMLS, load_cohort
    >>> cohort = load_cohort("craig-schapiro")
    >>> model = IMLS(cohort.modalities).fit(cohort.X, cohort.y)
    >>> model.transform(cohort.X).shape
    (333, 10)
    """

    modalities: Modalities = None
    lam: float = 1.0
    beta: float = 1.0
    gamma: float = 10.0
    n_components: int = 10
    n_classifiers: int = 10
    solver: str = "exact"
    standardize: bool = True
    class_weight: ClassWeight = None
    tol: float = 1e-6
    max_iter: int = 500
    random_state: Any = 0

    _limits = {
        **dict.fromkeys(("lam", "beta", "gamma", "tol"), POSITIVE),
        **dict.fromkeys(("n_components", "n_classifiers", "max_iter"), COUNT),
        "solver": one_of("exact", "alm"),
    }

    def _fit_binary(self, views: Views, target: Target) -> LatentRule:
        data = solver_data(views, target)
        sizes = self.n_components, self.n_classifiers
        penalties = float(self.lam), float(self.beta), float(self.gamma)
        problem = data, *penalties, *sizes, self.tol, self.max_iter
        if self.solver == "exact":
            solution = solve_imls_exact(*problem)
        else:
            seed = draw_seed(self.random_state)
            solution = solve_imls_alm(*problem, seed=seed)
        warn_unless(solution.convergence.converged, type(self).__name__)
        rule = LatentRule.of(solution, penalties, exact=self.solver == "exact")
        return warn_if_empty(rule, "Lower gamma or lam.")


class CMLS(IMLS):
    """Complete multi-modal latent space classifier (Zhou et al. 2020, Eq. 7).

    ``IMLS`` with nothing missing, and with the same parameters and attributes. It refuses
    subjects who lack a modality.

    Examples
    --------
    >>> from mlslib import CMLS, load_cohort
    >>> cohort = load_cohort("simulated").complete()
    >>> model = CMLS(cohort.modalities).fit(cohort.X, cohort.y == "AD")
    """

    _needs_complete = True
