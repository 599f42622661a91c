"""Probabilities for methods that give only margins, learned from out-of-fold scores."""

import math
import warnings
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.pipeline import Pipeline

from mlslib._common import Array, InputError, Split, listing
from mlslib.grouping import balanced_folds, most_folds
from mlslib.models.base import warn_unless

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
    def fit(cls, scores: Array, labels: Array) -> Self:
        """Maximise the likelihood of class numbers, given scores of subjects held out of the fit.

        Platt's softened targets keep the slope finite when the scores separate the classes. The
        slope is never negative, so a model without signal gives the classes' shares.
        """
        columns = _by_class(scores)
        centre = columns.mean(axis=0)
        spread = float((columns - centre).std()) or 1.0
        z, k = (columns - centre) / spread, columns.shape[1]
        doubt = 1 / (np.bincount(labels, minlength=k)[labels, None] + 2)
        targets = np.where(np.eye(k, dtype=bool)[labels], 1 - doubt, doubt / (k - 1))

        def loss(theta: Array) -> tuple[float, Array]:
            log_p = log_softmax(theta[0] * z + theta[1:], axis=1)
            excess = np.exp(log_p) - targets
            return -(targets * log_p).sum(), np.append((excess * z).sum(), excess.sum(axis=0))

        bounds = [(0, None), (0, 0)] + [(None, None)] * (k - 1)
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


def calibrate(
    model: Any, X: pd.DataFrame, y: Array, observed: Array, groups: Array | None = None
) -> Calibration:
    """Calibrate a tuned model, or a pipeline that ends in one, on the data it was fitted to.

    Every fold keeps the settings that the model chose, so that its scores have the model's scale.
    """
    labels = np.unique(y, return_inverse=True)[1]
    scores, scored = [], []
    for train, test in enough_folds(y, observed, groups, _SEED):
        usable = test[observed[np.ix_(test, observed[train].any(axis=0))].any(axis=1)]
        if len(usable):
            training = X.iloc[train], y[train], None if groups is None else groups[train]
            scores.append(_held_out_scores(model, *training, X.iloc[usable]))
            scored.append(usable)
    if not scored:
        raise InputError("No two subjects share a modality, so there can be no probabilities.")
    return Calibration.fit(np.concatenate(scores), labels[np.concatenate(scored)])


def _held_out_scores(
    model: Any, X: pd.DataFrame, y: Array, groups: Any, held_out: pd.DataFrame
) -> Array:
    copy = deepcopy(model)
    with warnings.catch_warnings():
        # A site or a feature that one fold lacks says nothing about the model that is kept.
        warnings.simplefilter("ignore")
        if isinstance(copy, Pipeline):
            copy[-1].refit(copy[0].fit(X, y, groups).transform(X), y, groups)
        else:
            copy.refit(X, y, groups)
        return copy.decision_function(held_out)


def _by_class(scores: Array) -> Array:
    return np.column_stack([np.zeros(len(scores)), scores]) if scores.ndim == 1 else scores
