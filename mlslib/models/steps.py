"""The parts of a fitted model: its adjusting step, its classifier and its modalities."""

import warnings
from typing import Any

import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from mlslib._common import InputError


def steps_of(model: Any) -> tuple[Any, Any]:
    """The adjusting step, or None, and the classifier of an estimator or a ``Predictor``."""
    estimator = model if isinstance(model, BaseEstimator) else model.estimator
    return (estimator[0], estimator[1]) if isinstance(estimator, Pipeline) else (None, estimator)


def model_modalities(model: Any, used: bool = False) -> dict[str, list[str]]:
    """Each modality's columns; or only those ``used``, which were not too rare or constant."""
    classifier = steps_of(model)[1]
    if not hasattr(classifier, "feature_names_in_"):
        raise InputError(
            "The model was fitted to an array without column names, so no column can be matched "
            "to it. Fit it to a DataFrame, or use mlslib fit."
        )
    scaler = classifier.scaler_
    names, kept = classifier.feature_names_in_[scaler.columns], (scaler.gain != 0) | (not used)
    spans = zip(scaler.modalities, map(slice, scaler.bounds, scaler.bounds[1:]), strict=True)
    return {name: names[span][kept[span]].tolist() for name, span in spans if kept[span].any()}


def availability(model: Any, X: pd.DataFrame) -> pd.DataFrame:
    """Subjects × the modalities that the model uses: true where the subject has one."""
    blocks = model_modalities(model, used=True)
    known = X.notna()
    return pd.DataFrame({name: known[own].any(axis=1) for name, own in blocks.items()}, X.index)


def only(model: Any, X: pd.DataFrame, kept: Any) -> pd.DataFrame:
    """X as if nobody had any modality but those named in ``kept``."""
    gone = [c for name, own in model_modalities(model).items() if name not in kept for c in own]
    return X.drop(columns=gone).reindex(columns=X.columns)


def features(model: Any, X: pd.DataFrame) -> pd.DataFrame:
    """What the classifier sees of X."""
    adjuster = steps_of(model)[0]
    with warnings.catch_warnings(action="ignore"):  # scoring names who is left unadjusted
        return adjuster.transform(X) if adjuster else X
