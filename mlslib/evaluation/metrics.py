"""The seven metrics of Dong 2021, a weighted AUC, and how much each varies between samples."""

import numpy as np

from mlslib._common import Array

METRICS = ("ACC", "SEN", "SPE", "BAC", "PPV", "NPV", "AUC")
# The AUC with subjects weighted so that site, covariates and gaps say nothing about the class.
ADJUSTED_AUC = "adjusted AUC"


def seven_metrics(y: Array, scores: Array, accuracy_cutoff: float = 0.0) -> dict[str, float]:
    """Metrics as fractions, for y in {0, 1} and scores that are positive for class 1.

    Accuracy alone can have a cut-off of its own. A metric with an empty denominator is NaN, and so
    is everything if a score is.
    """
    if np.isnan(scores).any():
        return dict.fromkeys(METRICS, np.nan)
    tn, fp, fn, tp = np.bincount(2 * y + (scores > 0), minlength=4).tolist()
    sensitivity, specificity = _ratio(tp, tp + fn), _ratio(tn, tn + fp)
    return {
        "ACC": _ratio(int(((scores > accuracy_cutoff) == y).sum()), len(y)),
        "SEN": sensitivity,
        "SPE": specificity,
        "BAC": (sensitivity + specificity) / 2,
        "PPV": _ratio(tp, tp + fp),
        "NPV": _ratio(tn, tn + fn),
        "AUC": _ratio(*ordered_pairs(y, scores, np.ones(len(y)))),
    }


def ordered_pairs(y: Array, scores: Array, weight: Array) -> tuple[float, float]:
    """The weight of the pairs in which the positive subject scores higher, and that of all pairs.

    Their ratio is the AUC, with a tie as a half. scikit-learn's roc_auc_score spends far longer
    validating than counting, for each of thousands of folds.
    """
    below = weight_below(scores[y == 1], scores[y == 0], weight[y == 0])
    right = np.nan if np.isnan(scores).any() else float(weight[y == 1] @ below)
    return right, float(weight[y == 1].sum() * weight[y == 0].sum())


def weight_below(scores: Array, others: Array, weight: Array) -> Array:
    """For each score, the weight of the others that lie below it, with a tie as a half."""
    order = np.argsort(others)
    lower = np.r_[0, np.cumsum(weight[order])]
    left, right = (others[order].searchsorted(scores, side) for side in ("left", "right"))
    return (lower[left] + lower[right]) / 2


def sampling_variance(metric: str, value: float, m: float, n: float, called: float = 0.5) -> float:
    """The variance of a fixed model's metric θ over samples of m positives and n negatives.

    It is binomial, where ``called`` is the share predicted positive. For an AUC it is Newcombe's
    (2006): θ(1 − θ)[1 + ((m + n)/2 − 1)((1 − θ)/(2 − θ) + θ/(1 + θ))]/(mn).
    """
    shape = (1 - value) / (2 - value) + value / (1 + value)
    sizes = {"ACC": m + n, "SEN": m, "SPE": n, "BAC": 4 * m * n / max(m + n, 1)}
    sizes |= {"PPV": called * (m + n), "NPV": (1 - called) * (m + n)}
    size = sizes[metric] if metric in sizes else m * n / (1 + ((m + n) / 2 - 1) * shape)
    return value * (1 - value) / max(size, 1)


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else np.nan
