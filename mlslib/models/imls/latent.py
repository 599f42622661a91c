"""The fitted form of CMLS and IMLS, and what it tells a user."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from mlslib._common import Array
from mlslib.models.anonymity import people_of, telling
from mlslib.models.base import ModalClassifier
from mlslib.models.views import Scaler, Target, Views
from mlslib.solvers.convergence import Convergence
from mlslib.solvers.imls.objective import IMLSData, IMLSSolution

# The ALM shrinks rows of V towards zero without reaching it.
_ALM_ZERO = 1e-4


class NoFeatureSelectedWarning(UserWarning):
    """The penalty removed every feature, so every subject gets the same score."""


@dataclass(frozen=True)
class LatentRule:
    """Section 3.5: average a subject's projections, then apply the averaged classifier."""

    V: Array
    W: Array
    b: Array
    selected: Array
    penalties: tuple[float, float, float]  # λ, β and γ
    objective: float
    convergence: Convergence

    @classmethod
    def of(
        cls, solution: IMLSSolution, penalties: tuple[float, float, float], exact: bool = True
    ) -> "LatentRule":
        """Keep what prediction needs, and nothing about single training subjects."""
        size = np.linalg.norm(solution.V, axis=1)
        selected = size > (0 if exact else max(_ALM_ZERO * size.max(), 1e-9))
        outcome = solution.objective, solution.convergence
        return cls(solution.V, solution.W, solution.b, selected, penalties, *outcome)

    @property
    def coef(self) -> Array:
        """The weight of each scaled feature."""
        return self.V @ self.W.mean(axis=1)

    @property
    def diagnostics(self) -> dict[str, Array]:
        """Aggregates for the result store."""
        return {"weights": self.coef * self.selected, "objective": np.array(self.objective)}

    def embed(self, views: Views) -> Array:
        """The latent representation."""
        return views.X @ self.V / views.observed.sum(axis=1, keepdims=True)

    def score(self, views: Views) -> Array:
        """The ensemble's mean margin."""
        return views.X @ self.coef / views.observed.sum(axis=1) + self.b.mean()


class LatentClassifier(TransformerMixin, ModalClassifier):
    """What ``CMLS``, ``IMLS`` and ``IMLSCV`` expose once fitted.

    With more than two classes, ``weights_`` has one column and ``convergence_`` one entry for
    each class, the latent spaces stand side by side, and ``objective_`` is the sum.
    """

    def transform(self, X: ArrayLike) -> Array:
        """Each subject's latent representation: the mean projection of the modalities they have."""
        views = self._views(X)
        return np.hstack([rule.embed(views) for rule in self.rules_])

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """Names for the columns of ``transform``."""
        width = sum(rule.V.shape[1] for rule in self._rules)
        return np.array([f"latent{k}" for k in range(width)], dtype=object)

    @property
    def weights_(self) -> pd.Series | pd.DataFrame:
        """The weight of each scaled feature, by column name (or position)."""
        weights = np.column_stack([rule.coef for rule in self._rules])
        if weights.shape[1] == 1:
            return pd.Series(weights[:, 0], index=self._feature_index, name="weight")
        return pd.DataFrame(weights, index=self._feature_index, columns=self.classes_)

    @property
    def selected_features_(self) -> list[str] | list[int]:
        """The features that the model uses, from the largest weight down."""
        size = np.max([np.abs(rule.coef) * rule.selected for rule in self._rules], axis=0)
        order = np.argsort(-size, kind="stable")
        return self._feature_index[order[size[order] > 0]].tolist()

    @property
    def intercept_(self) -> Array:
        """The ensemble's mean bias, for each rule."""
        return np.array([rule.b.mean() for rule in self._rules])

    @property
    def objective_(self) -> float:
        """The value of the objective, Zhou's equation 8."""
        return sum(rule.objective for rule in self._rules)

    @property
    def convergence_(self) -> Convergence | list[Convergence]:
        """How the solver ended."""
        records = [rule.convergence for rule in self._rules]
        return records[0] if len(records) == 1 else records

    @property
    def n_iter_(self) -> int:
        """Iterations of the solver; at least one, for the check that ends it."""
        return max(1, *(rule.convergence.n_iter for rule in self._rules))

    def _fit_scaler(self, values: Array, positions: Mapping[str, Array], groups: Any) -> Scaler:
        """Leave out the columns whose mean and spread would give someone's value away."""
        scaler = super()._fit_scaler(values, positions, groups)
        kept = ~telling(values, people_of(groups, len(values)))[scaler.columns]
        mean, centre, gain = (kept * own for own in (scaler.mean, scaler.centre, scaler.gain))
        return replace(scaler, mean=mean, centre=centre, gain=gain)

    @property
    def _rules(self) -> Sequence[LatentRule]:
        check_is_fitted(self)
        return self.rules_

    @property
    def _feature_index(self) -> pd.Index:
        names = getattr(self, "feature_names_in_", np.arange(self.n_features_in_))
        return pd.Index(names[self.scaler_.columns], name="feature")


def solver_data(views: Views, target: Target) -> IMLSData:
    """The arrays that the solvers take."""
    return IMLSData(views.X, views.observed, views.bounds, target.y, target.weight)


def warn_if_empty(rule: LatentRule, remedy: str) -> LatentRule:
    """Warn when the model uses no feature."""
    if not rule.selected.any():
        message = f"No feature was selected, so every subject gets the same score. {remedy}"
        warnings.warn(message, NoFeatureSelectedWarning, stacklevel=4)
    return rule
