"""IMLS tuned along its warm-started path."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlslib._common import Array
from mlslib.grouping import Modalities
from mlslib.models.base import ClassWeight, ModalClassifier, Setting
from mlslib.models.imls.latent import LatentClassifier
from mlslib.models.imls.search import PathPoint
from mlslib.models.limits import COUNT, POSITIVE, Limit, each
from mlslib.models.tuning import TunedClassifier
from mlslib.models.views import Views


@dataclass(eq=False, repr=False)
class IMLSCV(LatentClassifier, TunedClassifier):
    """IMLS with its settings chosen by cross-validation.

    At its optimum, Eq. 8 of Zhou et al. 2020 is a sparse linear model with two settings::

        Σ_i a_i (1 − y_i(f_i + b))₊² + κ Σ_i Σ_m (p_im − f_i)² + α‖v‖₁

    Here p_im = v_m·x_im, f_i is its mean over subject i's n_i modalities, and
    a_i = κn_i/(1 + κn_i). For each κ, α walks down from the value that zeroes v. Each point is a
    stationary point of Eq. 8 with one classifier, for the values in ``paper_params_``.

    Parameters
    ----------
    modalities : dict or None
        Each modality's column names or positions. ``None`` is one modality.
    kappas : sequence of float
        How strongly the modalities must agree. It has no effect on a single modality.
    n_alphas : int
        Points on each path, evenly spaced in log α.
    eps : float
        The smallest α, as a share of the largest.
    cv : int, splitter or list of splits
        A number of folds balances class and availability.
    scoring, threshold
        As in ``Tuned``: settings are chosen for AUC, and then the threshold for accuracy.
    standardize, class_weight, tol, max_iter
        As for ``IMLS``.
    random_state : int or None
        Seeds the folds.
    early_stopping : bool
        End a path once α has halved with no gain in held-out AUC, and the held-out loss has
        levelled off. ``cv_results_`` lists only the points that were reached. Every path is walked
        to its end with another ``scoring``, without ``standardize``, with over 50 folds, or if
        subjects outnumber features and a few trials of smaller α find a clearly better model.

    Attributes
    ----------
    best_params_ : dict
        ``kappa``, and ``alpha_ratio``: α as a share of its largest value.
    paper_params_ : dict
        The ``IMLS`` settings for which this model, less ``offset_``, is a stationary point.
    cv_results_, best_score_, offset_, cutoffs_ : see ``TunedClassifier``
    weights_, selected_features_, intercept_, objective_, convergence_ : see ``IMLS``

    Examples
    --------
    >>> from mlslib import IMLSCV, load_cohort
    >>> cohort = load_cohort("craig-schapiro")
    >>> model = IMLSCV(cohort.modalities).fit(cohort.X, cohort.y)
    >>> "Ab_42" in model.selected_features_
    True
    """

    modalities: Modalities = None
    kappas: Sequence[float] = (0.01, 0.5, 3.0)
    n_alphas: int = 20
    eps: float = 0.01
    cv: Any = 5
    scoring: str = "roc_auc"
    standardize: bool = True
    class_weight: ClassWeight = None
    tol: float = 1e-6
    max_iter: int = 200
    random_state: Any = 0
    threshold: str | None = "accuracy"
    early_stopping: bool = True

    _limits = {
        "kappas": each(POSITIVE),
        "eps": Limit(lambda v: POSITIVE.allows(v) and v < 1, "between 0 and 1"),
        "n_alphas": COUNT,
        "tol": POSITIVE,
        "max_iter": COUNT,
    }

    @property
    def paper_params_(self) -> Setting | list[Setting]:
        """λ, β, γ and C; one dict for each class if there are more than two."""
        found = [
            {"lam": lam, "beta": beta, "gamma": gamma, "n_classifiers": 1}
            for lam, beta, gamma in (rule.penalties for rule in self._rules)
        ]
        return found[0] if len(found) == 1 else found

    @property
    def intercept_(self) -> Array:
        """The bias of each rule, with the threshold's offset."""
        return super().intercept_ + getattr(self, "offset_", 0.0)

    def _template(self) -> ModalClassifier:
        stops = self.early_stopping and self.standardize and self.scoring == "roc_auc"
        return PathPoint(early_stopping=stops, tol=self.tol, max_iter=self.max_iter)

    def _grid(self, views: Views) -> Mapping[str, Sequence[float]]:
        # The path's first point, where v = 0, is no candidate.
        ratios = np.geomspace(1, self.eps, self.n_alphas + 1)[1:].tolist()
        kappas = self.kappas if len(self.scaler_.modalities) > 1 else self.kappas[:1]
        return {"kappa": kappas, "alpha_ratio": ratios}
