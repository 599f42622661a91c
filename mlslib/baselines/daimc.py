"""Doubly aligned incomplete multi-view clustering, followed by an SVM."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from mlslib._common import Array
from mlslib.baselines.base import Encoder, RepresentationSVM
from mlslib.baselines.coding import NonNegativeCoder, pattern_rows, standardised
from mlslib.baselines.solvers.aligned_nmf import AlignedNMF
from mlslib.grouping import Modalities
from mlslib.models.base import Setting, draw_seed
from mlslib.models.limits import COUNT, NON_NEGATIVE, POSITIVE
from mlslib.models.views import Views


class DAIMC(RepresentationSVM):
    """Factorise the available modalities into one non-negative code, then fit a linear SVM.

    Minimises Σ_m ‖O_m(X_m − V·U_mᵀ)‖² + α(‖B_mᵀU_m − I‖² + β‖B_m‖₂,₁) over V ≥ 0, U_m and B_m,
    where O_m marks who has modality m (Hu and Chen 2018). With U frozen, training and new
    subjects alike are coded by non-negative least squares.

    Parameters
    ----------
    modalities : dict or None
    n_components : int
    alpha, beta : float
    C : float
        The SVM's cost.
    n_iter : int
        The method's budget of outer iterations, not a cap to warn about.
    random_state : int or None
        Seeds the k-means starts.
    """

    _limits = {"n_components": COUNT, "alpha": NON_NEGATIVE, "beta": POSITIVE, "n_iter": COUNT}

    def __init__(
        self,
        modalities: Modalities = None,
        n_components: int = 20,
        alpha: float = 1.0,
        beta: float = 1.0,
        C: float = 1.0,
        n_iter: int = 30,
        random_state: Any = 0,
    ) -> None:
        self.modalities = modalities
        self.n_components = n_components
        self.alpha = alpha
        self.beta = beta
        self.C = C
        self.n_iter = n_iter
        self.random_state = random_state

    def _represent(self, views: Views) -> tuple[Encoder, Array]:
        return self._represent_all(views, [{}])[0]

    def _represent_all(
        self, views: Views, settings: Sequence[Setting]
    ) -> list[tuple[Encoder, Array]]:
        problem = AlignedNMF(views.blocks, views.observed, pattern_rows(views))
        starts = cache(problem.start)
        learned = []
        for model in map(self._with, settings):
            start = starts(min(model.n_components, len(views)), draw_seed(model.random_state))
            fit = problem.solve(start, model.alpha, model.beta, model.n_iter)
            coder = NonNegativeCoder(np.vstack(fit.bases))
            learned.append(standardised(coder, coder.encode(views)))
        return learned
