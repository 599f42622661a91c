"""The seven metrics of Dong 2021."""

import numpy as np

from mlslib._common import Array

METRICS = ("ACC", "SEN", "SPE", "BAC", "PPV", "NPV", "AUC")


def seven_metrics(y: Array, scores: Array) -> dict[str, float]:
    """Metrics as fractions, for y in {0, 1} and scores that are positive for class 1.

    A metric with an empty denominator is NaN, and so is everything if a score is.
    """
    if np.isnan(scores).any():
        return dict.fromkeys(METRICS, np.nan)
    tn, fp, fn, tp = np.bincount(2 * y + (scores > 0), minlength=4).tolist()
    sensitivity, specificity = _ratio(tp, tp + fn), _ratio(tn, tn + fp)
    # scikit-learn's roc_auc_score spends far longer validating than counting, for each of
    # thousands of folds.
    negatives = np.sort(scores[y == 0])
    below = sum(negatives.searchsorted(scores[y == 1], side).sum() for side in ("left", "right"))
    return {
        "ACC": _ratio(tp + tn, len(y)),
        "SEN": sensitivity,
        "SPE": specificity,
        "BAC": (sensitivity + specificity) / 2,
        "PPV": _ratio(tp, tp + fp),
        "NPV": _ratio(tn, tn + fn),
        "AUC": _ratio(float(below) / 2, (tp + fn) * (tn + fp)),
    }


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else np.nan
