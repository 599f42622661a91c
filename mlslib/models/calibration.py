"""Out-of-fold scores of a fitted model, and the probabilities that are learned from them."""

import math
import warnings
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from mlslib._common import Array, InputError, Split, listing
from mlslib.grouping import balanced_folds, most_folds
from mlslib.models.base import warn_unless
from mlslib.models.steps import availability, features, only, steps_of

_FOLDS = 5
# Held-out subjects of the rarest class. This many measure its recall to within three points.
_ENOUGH = 300
# Not the seed of the tuning folds, on which the chosen setting looks better than it is.
_SEED = 1


@dataclass(frozen=True)
class Calibration:
    """P(class k) ∝ exp(slope · score_k + offsets[k]). With two classes this is Platt's sigmoid."""

    slope: float
    offsets: Array

    @classmethod
    def fit(cls, scores: Array, labels: Array, slope: float | None = None) -> Self:
        """Maximise the likelihood of class numbers, given scores of subjects held out of the fit.

        Platt's softened targets keep the slope finite when the scores separate the classes. The
        slope is never negative, so a model without signal gives the classes' shares. A given
        ``slope`` is kept. Subjects whose scores are NaN are left out.
        """
        columns = _by_class(scores)
        scored = ~np.isnan(columns).any(axis=1)
        columns, labels = columns[scored], labels[scored]
        centre = columns.mean(axis=0)
        spread = float((columns - centre).std()) or 1.0
        z, k = (columns - centre) / spread, columns.shape[1]
        doubt = 1 / (np.bincount(labels, minlength=k)[labels, None] + 2)
        targets = np.where(np.eye(k, dtype=bool)[labels], 1 - doubt, doubt / (k - 1))

        def loss(theta: Array) -> tuple[float, Array]:
            log_p = log_softmax(theta[0] * z + theta[1:], axis=1)
            excess = np.exp(log_p) - targets
            return -(targets * log_p).sum(), np.append((excess * z).sum(), excess.sum(axis=0))

        steepness = (0, None) if slope is None else (slope * spread,) * 2
        bounds = [steepness, (0, 0)] + [(None, None)] * (k - 1)
        found = minimize(loss, np.zeros(k + 1), jac=True, bounds=bounds, method="L-BFGS-B")
        warn_unless(found.status != 1, "Calibration", "Its probabilities are approximate.")
        slope = float(found.x[0] / spread)
        return cls(slope, found.x[1:] - slope * centre)

    def probabilities(self, scores: Array) -> Array:
        """Subjects × classes, from the output of ``decision_function``."""
        return softmax(self.slope * _by_class(scores) + self.offsets, axis=1)


def enough_folds(y: Array, observed: Array, groups: Array | None, seed: int) -> list[Split]:
    """Five folds, or as many as the rarest class allows. A large cohort uses only the first few."""
    rarest = most_folds(y, observed, groups)
    if rarest < 2:
        raise InputError(
            f"Probabilities need at least two subjects in each of {listing(np.unique(y), 20)}. "
            "Leave the smallest class out, by choosing a task."
        )
    folds = balanced_folds(y, observed, min(_FOLDS, rarest), seed, groups)
    return folds[: math.ceil(_FOLDS * _ENOUGH / rarest)]


@dataclass
class HeldOut:
    """Scores for a fitted model's own subjects, from copies that were fitted without them.

    Every copy keeps the settings that the model chose, so that its scores have the model's scale.
    """

    model: Any
    X: pd.DataFrame
    y: Array
    groups: Array | None = None

    def scores(self, kept: Any = None) -> Array:
        """From all that a subject has, or from just the modalities ``kept``; else NaN."""
        k = len(self.model.classes_)
        found = np.full(len(self.y) if k == 2 else (len(self.y), k), np.nan)
        for classifier, test, X, has in self._copies:
            usable = has.any(axis=1)
            if kept is not None:
                usable = has.reindex(columns=kept, fill_value=False).all(axis=1)
            if usable.any():
                shown = X[usable] if kept is None else only(classifier, X[usable], kept)
                found[test[usable]] = classifier.decision_function(shown)
        if kept is None and np.isnan(found).all():
            raise InputError("No two subjects share a modality, so there can be no probabilities.")
        return found

    @cached_property
    def _copies(self) -> list[tuple[Any, Array, pd.DataFrame, pd.DataFrame]]:
        X, y, found = self.X.reset_index(drop=True), self.y, []
        observed = availability(self.model, X).to_numpy()
        for train, test in enough_folds(y, observed, self.groups, _SEED):
            copy, groups = deepcopy(self.model), None if self.groups is None else self.groups[train]
            adjuster, classifier = steps_of(copy)
            # A site or a feature that one fold lacks says nothing about the model that is kept.
            with warnings.catch_warnings(action="ignore"):
                if adjuster:
                    adjuster.fit(X.iloc[train], y[train], groups)
                seen = features(copy, X)
                getattr(classifier, "refit", classifier.fit)(seen.iloc[train], y[train], groups)
            found.append((classifier, test, seen.iloc[test], availability(copy, seen.iloc[test])))
        return found


def _by_class(scores: Array) -> Array:
    return np.column_stack([np.zeros(len(scores)), scores]) if scores.ndim == 1 else scores
