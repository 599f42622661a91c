"""Convex-hull non-negative matrix factorisation, followed by an SVM."""

from collections.abc import Sequence
from typing import Any

from mlslib._common import Array
from mlslib.baselines.base import Encoder
from mlslib.baselines.coding import NonNegativeCoder, standardised
from mlslib.baselines.filled import FilledSVM
from mlslib.baselines.solvers.hull_nmf import hull_nmf, hull_rows
from mlslib.grouping import Modalities
from mlslib.models.base import draw_seed
from mlslib.models.limits import COUNT, NON_NEGATIVE
from mlslib.models.views import Views


class CHCNMF(FilledSVM):
    """Express each subject through mixtures of extreme subjects, then fit a linear SVM.

    Minimises ½‖X − H·G·S‖² + λΣH over H ≥ 0 and G with rows on the simplex, where the rows of S
    are subjects on the convex hull. This is the convolutive model of Vaz et al. 2016 with a
    window of one, since subjects have no order in time.

    Parameters
    ----------
    modalities : dict or None
    n_components : int
    lam : float
        λ. Larger values give sparser codes.
    C : float
        The SVM's cost.
    n_iter : int
        The method's budget of alternations, not a cap to warn about.
    random_state : int or None
    """

    _limits = {"n_components": COUNT, "lam": NON_NEGATIVE, "n_iter": COUNT}

    def __init__(
        self,
        modalities: Modalities = None,
        n_components: int = 20,
        lam: float = 0.0,
        C: float = 0.01,
        n_iter: int = 100,
        random_state: Any = 0,
    ) -> None:
        self.modalities = modalities
        self.n_components = n_components
        self.lam = lam
        self.C = C
        self.n_iter = n_iter
        self.random_state = random_state

    def _learn(self, views: Views, models: Sequence["CHCNMF"]) -> list[tuple[Encoder, Array]]:
        corners = views.X[hull_rows(views.X)]
        learned = []
        for model in models:
            seed = draw_seed(model.random_state)
            fit = hull_nmf(views.X, corners, model.n_components, model.lam, model.n_iter, seed)
            coder = NonNegativeCoder((fit.mixing @ corners).T, 2 * model.lam)
            learned.append(standardised(coder, coder.encode(views)))
        return learned
