"""Check that a decoded model's parts fit together, before anyone predicts with it."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from mlslib.models.fusion.estimator import FusionRule
from mlslib.models.steps import model_modalities, steps_of
from mlslib.saved.predictor import Predictor
from mlslib.solvers.trees import Trees

_MOST_FEATURES = 10_000_000


def check_model(model: Any) -> None:
    """Raise some error unless the model is safe to run and scores an average subject."""
    classifier = steps_of(model)[1]
    scaler = classifier.scaler_
    widths = np.diff(scaler.bounds)
    _require(len(scaler.columns) <= classifier.n_features_in_ <= _MOST_FEATURES)
    _require(scaler.bounds[0] == 0 and scaler.bounds[-1] == len(scaler.columns))
    _require(len(widths) == len(scaler.modalities) and (widths > 0).all())
    for rule in classifier.rules_:
        for panel in rule.panels if isinstance(rule, FusionRule) else ():
            _require(min(panel.modalities) >= 0)
            for trees in (panel.forest, panel.boosting):
                _check_trees(trees, widths[list(panel.modalities)].sum())
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the average subject has no site
        X = _average_subject(model)
        estimator = model.estimator if isinstance(model, Predictor) else model
        scores = estimator.decision_function(X)
        model.predict(X)
        if isinstance(model, Predictor) and model.calibration:
            _require(np.isfinite(model.calibration.probabilities(scores)).all())
        if isinstance(model, Predictor) and model.decision:
            _check_decision(model)
    n_classes = len(model.classes_)
    _require(scores.size == (1 if n_classes == 2 else n_classes) and np.isfinite(scores).all())


def _check_decision(model: Any) -> None:
    decision, outlook, k = model.decision, model.outlook, len(model.classes_)
    _require(decision.shares.shape == (k,) and (decision.shares > 0).all())
    if decision.positive is not None:
        low, high = decision.thresholds
        _require(k == 2 and decision.positive in (0, 1) and 0 <= low <= high <= 1)
    if outlook:
        steps, d = len(outlook.tests), 2 * (k - 1)
        _require(outlook.starts.shape == (steps, len(model_modalities(model, used=True))))
        _require(outlook.means.shape == (steps, k, d) and outlook.helps.shape == (steps,))
        _require(np.linalg.cholesky(outlook.covariances).shape == (steps, d, d))


def _check_trees(trees: Trees, n_features: int) -> None:
    """Compiled code walks the trees with no bounds checks, so every link must be sound."""
    n_nodes = len(trees.links)
    _require(trees.links.shape == (n_nodes, 2) and trees.splits.shape == (n_nodes, 3))
    _require(trees.links.dtype.kind == trees.roots.dtype.kind == "i")
    feature, step = trees.links.T.astype(np.int64)
    inner = np.flatnonzero(feature >= 0)
    _require((feature < n_features).all() and (step[inner] > 0).all())
    # Each node is a root or one parent's child, so no walk leaves the table or returns to a node.
    low = inner + step[inner]
    _require(np.array_equal(np.sort(np.r_[trees.roots, low, low + 1]), np.arange(n_nodes)))


def _average_subject(model: Any) -> Any:
    adjuster, classifier = steps_of(model)
    row = np.full((1, classifier.n_features_in_), np.nan)
    row[0, classifier.scaler_.columns] = classifier.scaler_.mean
    first = adjuster or classifier
    if not hasattr(first, "feature_names_in_"):
        return row
    features = pd.DataFrame(row, columns=classifier.feature_names_in_)
    return features.reindex(columns=first.feature_names_in_)


def _require(holds: Any) -> None:
    if not holds:
        raise ValueError("The model's parts do not fit together.")
