"""Fit one estimator to one outer fold. This is the unit that the result store keeps."""

import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline
from threadpoolctl import ThreadpoolController

from mlslib._common import Array, Split


@dataclass(frozen=True)
class Fold:
    """One method's result on one test fold.

    Attributes
    ----------
    scores : ndarray
        One for each test subject; above zero predicts the positive class. NaN if the fold failed.
    params, grid : dict
        The settings that tuning chose, and the values that it tried.
    seconds : dict
        ``tune``, ``fit`` and ``predict``.
    converged : bool
        False if any solver, also during tuning, stopped at its cap.
    arrays : dict
        The method's diagnostics, such as feature ``weights``, and ``probability`` if it gives one.
    error : str or None
    """

    scores: Array
    params: dict[str, Any] = field(default_factory=dict)
    grid: dict[str, list[Any]] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)
    converged: bool = True
    arrays: dict[str, Array] = field(default_factory=dict)
    error: str | None = None


def run_fold(
    estimator: Any,
    X: pd.DataFrame,
    y: Array,
    split: Split,
    inner: Sequence[Split] | int,
    timed: bool = False,
) -> Fold:
    """Tune and fit on the training rows, and score the test rows, whose labels are never read.

    Tuning leaves work behind that the final fit reuses, so a ``timed`` fold fits again without it.
    """
    train, test = split
    model = clone(estimator)
    model.set_params(**{name: inner for name in model.get_params() if name.split("__")[-1] == "cv"})
    # One thread, so that sums run in the same order however many cores there are.
    with _threads().limit(limits=1), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            start = time.perf_counter()
            model.fit(X.iloc[train], y[train])
            if timed and hasattr(model, "refit"):
                start = time.perf_counter() - model.tune_time_
                model.refit(X.iloc[train], y[train])
            fitted = time.perf_counter()
            scores = _scores(model, X.iloc[test])
            done = time.perf_counter()
            final = model[-1] if isinstance(model, Pipeline) else model
            arrays = _diagnostics(final, X.shape[1])
            if hasattr(model, "predict_proba"):
                arrays["probability"] = model.predict_proba(X.iloc[test])[:, 1]
        except Exception as error:  # a failure is a result, and must not end the other folds
            return Fold(np.full(len(test), np.nan), error=f"{type(error).__name__}: {error}")
    tuning = getattr(final, "tune_time_", 0.0)
    return Fold(
        scores,
        params=getattr(final, "best_params_", {}),
        grid=getattr(final, "grid_", {}),
        seconds={"tune": tuning, "fit": fitted - start - tuning, "predict": done - fitted},
        converged=not any(issubclass(w.category, ConvergenceWarning) for w in caught),
        arrays=arrays,
    )


@cache
def _threads() -> ThreadpoolController:
    return ThreadpoolController()


def _scores(model: Any, X: pd.DataFrame) -> Array:
    if hasattr(model, "decision_function"):
        scores = np.asarray(model.decision_function(X), dtype=float)
    else:
        scores = model.predict_proba(X)[:, 1] - 0.5
    if not np.isfinite(scores).all():
        raise FloatingPointError("some scores are not finite")
    return scores


def _diagnostics(model: Any, n_columns: int) -> dict[str, Array]:
    """The rule's named arrays, with ``weights`` put back in the order of X's columns."""
    arrays = dict(getattr(getattr(model, "rules_", [None])[0], "diagnostics", {}))
    if "weights" in arrays and len(arrays["weights"]) == len(model.scaler_.columns):
        arrays["weights"] = np.bincount(model.scaler_.columns, arrays["weights"], n_columns)
    return arrays
