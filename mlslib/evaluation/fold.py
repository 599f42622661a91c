"""Fit one estimator to one outer fold. This is the unit that the result store keeps."""

import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import ThreadpoolController

from mlslib._common import Array, Split
from mlslib.models.threshold import TARGETS


@dataclass(frozen=True)
class Fold:
    """One method's result on one test fold.

    Attributes
    ----------
    scores : ndarray
        One for each test subject; above zero predicts the positive class, by the rule tuned for
        balanced accuracy if the method tunes one. NaN if the fold failed. Beyond two classes, the
        scores and the ``probability`` have a column for each class.
    params, grid : dict
        The settings that tuning chose, and the values that it tried.
    seconds : dict
        ``tune``, ``fit`` and ``predict``.
    converged : bool
        False if any solver, also during tuning, stopped at its cap.
    arrays : dict
        The method's diagnostics, such as feature ``weights``, ``probability`` if it gives one, and
        ``accuracy_cutoff``, which replaces zero in the rule tuned for accuracy.
    error : str or None
    """

    scores: Array
    params: dict[str, Any] = field(default_factory=dict)
    grid: dict[str, list[Any]] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)
    converged: bool = True
    arrays: dict[str, Array] = field(default_factory=dict)
    error: str | None = None

    @classmethod
    def failed(cls, split: Split, error: str) -> Self:
        """The result of a fold that gave no scores."""
        return cls(np.full(len(split[1]), np.nan), error=error)


def run_fold(
    estimator: Any,
    X: pd.DataFrame,
    y: Array,
    split: Split,
    inner: Sequence[Split] | int,
    groups: Array | None = None,
    timed: bool = False,
) -> Fold:
    """Tune and fit on the training rows, and score the test rows, whose labels are never read.

    ``groups`` numbers each row's person, and goes to every step whose ``fit`` takes it.
    Tuning leaves work behind that the final fit reuses, so a ``timed`` fold fits again without it.
    """
    train, test = split
    # One thread, so that sums run in the same order however many cores there are.
    with _threads().limit(limits=1), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            model = _with_folds(estimator, inner)
            start = time.perf_counter()
            fit_steps(model, X.iloc[train], y[train], None if groups is None else groups[train])
            if timed and hasattr(model, "refit"):
                start = time.perf_counter() - model.tune_time_
                model.refit(X.iloc[train], y[train])
            fitted = time.perf_counter()
            scores = _scores(model, X.iloc[test])
            done = time.perf_counter()
            final = model[-1] if isinstance(model, Pipeline) else model
            arrays = _diagnostics(final, X.shape[1])
            cutoffs = getattr(final, "cutoffs_", None)
            binary = scores.ndim == 1
            if binary and isinstance(cutoffs, dict) and set(TARGETS) <= set(cutoffs):
                balanced = cutoffs["balanced_accuracy"][0]
                scores = scores - balanced
                arrays["accuracy_cutoff"] = np.array(cutoffs["accuracy"][0] - balanced)
            if hasattr(model, "predict_proba"):
                chances = model.predict_proba(X.iloc[test])
                arrays["probability"] = chances[:, 1] if binary else chances
        except (Exception, SystemExit) as error:  # a failure is a result, and ends no other fold
            return Fold.failed(split, f"{type(error).__name__}: {error}")
    tuning = getattr(final, "tune_time_", 0.0)
    return Fold(
        scores,
        params=getattr(final, "best_params_", {}),
        grid=getattr(final, "grid_", {}),
        seconds={"tune": tuning, "fit": fitted - start - tuning, "predict": done - fitted},
        converged=not any(issubclass(w.category, ConvergenceWarning) for w in caught),
        arrays=arrays,
    )


def time_fold(
    estimator: Any, X: pd.DataFrame, y: Array, split: Split, inner: Any, groups: Array | None
) -> Fold:
    """Run a timed fold, after a small untimed fit that pays for loading compiled code."""
    train, test = split
    if (kind := repr(estimator)) not in (warm := _warm()):
        warm.add(kind)
        run_fold(estimator, X, y, (train[:: max(len(train) // 60, 1)], test), 2)
    return run_fold(estimator, X, y, split, inner, groups, timed=True)


def fit_steps(model: Any, X: pd.DataFrame, y: Array, groups: Array | None) -> None:
    """Fit a model, giving ``groups`` to it or to each step of its pipeline that takes them."""
    is_pipeline = isinstance(model, Pipeline)
    steps = {f"{name}__": step for name, step in model.steps} if is_pipeline else {"": model}
    takers = [prefix for prefix, step in steps.items() if has_fit_parameter(step, "groups")]
    with config_context(enable_metadata_routing=False):  # as in a worker
        model.fit(X, y, **{f"{prefix}groups": groups for prefix in takers if groups is not None})


def _with_folds(estimator: Any, inner: Sequence[Split] | int) -> Any:
    """A copy whose every ``cv`` is ``inner``, except inside a step that takes other rows."""
    model = clone(estimator)
    names = [name.rpartition("__") for name in model.get_params()]
    takers = {owner + joint for owner, joint, name in names if name in ("cv", "max_samples")}
    owners = [owner + joint for owner, joint, name in names if name == "cv"]
    outermost = [o for o in owners if not any(o.startswith(taker) for taker in takers - {o})]
    return model.set_params(**{f"{owner}cv": inner for owner in outermost})


@cache
def _warm() -> set[str]:
    return set()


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
