"""hLRR with its penalties and its SVM cost chosen by cross-validation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mlslib.grouping import Modalities
from mlslib.models.base import ClassWeight
from mlslib.models.hlrr.estimator import HLRR, MAX_SUBJECTS
from mlslib.models.limits import NON_NEGATIVE, POSITIVE, each
from mlslib.models.linear import COSTS
from mlslib.models.tuning import TunedClassifier
from mlslib.models.views import Views


@dataclass(eq=False, repr=False)
class HLRRCV(TunedClassifier):
    """``HLRR``, tuned over every combination of ``lams``, ``betas``, ``gammas`` and ``Cs``.

    A group's hypergraph and factorisations are computed once, and each setting starts from the
    solution of the last. A representation uses no labels, so it is learned from all the subjects
    passed to ``fit`` and shared by the inner folds and the costs. A cohort above twice
    ``max_subjects`` is tuned on a sample of that size, and then fitted whole.

    Parameters
    ----------
    lams, betas, gammas, Cs : sequence of float
        The values to try for ``HLRR``'s ``lam``, ``beta``, ``gamma`` and ``C``. Below about 0.1,
        ``lam`` matters little, so by default it is not searched. Rising ``gammas`` are quickest.
    features, low_rank, hypergraph, n_neighbors, max_subjects, solver, tol, max_iter
        As in ``HLRR``, and the same for every setting.
    random_state : int or None
        Seeds the inner folds, and the subset of a group larger than ``max_subjects``.

    Examples
    --------
    >>> from mlslib import HLRRCV, load_cohort
    >>> cohort = load_cohort("craig-schapiro")
    >>> model = HLRRCV(cohort.modalities).fit(cohort.X[:100], cohort.y[:100])
    >>> sorted(model.best_params_)
    ['C', 'beta', 'gamma', 'lam']
    """

    modalities: Modalities = None
    lams: Sequence[float] = (0.1,)
    betas: Sequence[float] = (1.0, 10.0)
    gammas: Sequence[float] = (1.5, 3.0, 6.0)
    Cs: Sequence[float] = COSTS
    cv: Any = 5
    scoring: str = "roc_auc"
    features: str = "codes"
    low_rank: bool = True
    hypergraph: str = "sparse"
    n_neighbors: int = 10
    max_subjects: int | None = MAX_SUBJECTS
    solver: str = "fast"
    tol: float | None = None
    max_iter: int = 1000
    class_weight: ClassWeight = None
    standardize: bool = True
    random_state: Any = 0
    threshold: str | None = "accuracy"

    _limits = {
        "lams": each(NON_NEGATIVE),
        "betas": each(NON_NEGATIVE),
        "gammas": each(POSITIVE),
        "Cs": each(POSITIVE),
    }

    n_iter_ = HLRR.n_iter_

    def _most_for_tuning(self) -> int | None:
        return None if self.max_subjects is None else 2 * self.max_subjects

    def _template(self) -> HLRR:
        shared = self.get_params(deep=False).keys() & HLRR().get_params().keys()
        return HLRR(**{name: getattr(self, name) for name in shared})

    def _grid(self, views: Views) -> Mapping[str, Sequence[Any]]:
        return {"lam": self.lams, "beta": self.betas, "gamma": self.gammas, "C": self.Cs}
