"""Attribute and example fusion, followed by an SVM."""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LinearRegression, Ridge

from mlslib._common import Array
from mlslib.baselines.base import Learned, RepresentationSVM, baseline, limited
from mlslib.baselines.coding import coded
from mlslib.grouping import exact_groups, having
from mlslib.models.limits import NON_NEGATIVE
from mlslib.models.views import Views


@dataclass(frozen=True)
class RegressionFill:
    """Predicts each absent modality from the modalities that all training subjects have.

    A subject with none of those is predicted from whatever they have. The regressions depend
    only on the training subjects, who are kept so that any pattern can be served.
    """

    training: Views
    ridge: float

    def encode(self, views: Views) -> Array:
        """The features with every absent modality filled in."""
        filled, shared = views.X.copy(), np.flatnonzero(self.training.observed.all(axis=0))
        for group in exact_groups(views.observed):
            sources = [m for m in group.modalities if m in shared] or list(group.modalities)
            known = views.X[np.ix_(group.members, views.columns(sources))]
            for m in np.flatnonzero(~views.observed[group.members[0]]).tolist():
                filled[np.ix_(group.members, views.columns([m]))] = self._predict(known, sources, m)
        return filled

    def _predict(self, known: Array, sources: list[int], absent: int) -> Array | float:
        donors = self.training.take(having(self.training.observed, [*sources, absent]))
        if not len(donors):
            return 0.0
        model = Ridge(self.ridge) if self.ridge else LinearRegression()
        model.fit(donors.select(sources).X, donors.blocks[absent])
        return model.predict(known).reshape(len(known), -1)


@baseline
class Attf(RepresentationSVM):
    """Predict absent modalities by linear regression, pool all subjects, and fit a linear SVM.

    Modality m minimises ‖X_m − X_shared·B_m − intercept‖² + r‖B_m‖² over the subjects who have it
    (after Bosnić et al. 2020). The fitted model contains the training subjects.

    Parameters
    ----------
    $modalities
    ridge : float
        r. Zero gives the original's plain regression, and a very large value mean imputation.
    $C
    """

    ridge: float = limited(10.0, NON_NEGATIVE)
    C: float = 0.01

    def _represent(self, views: Views) -> Learned:
        return coded(RegressionFill(views, self.ridge), views)
