"""Where to cut a tuned model's scores, estimated from the inner folds' held-out subjects."""

from collections.abc import Sequence

import numpy as np

from mlslib._common import Array
from mlslib.models.calibration import Calibration

TARGETS = ("accuracy", "balanced_accuracy")
# In log odds per standard deviation of the scores. A flat curve would put the cut at infinity.
_LEAST_SLOPE = 0.1


def best_cutoffs(scores: Sequence[Array], labels: Sequence[Array], weights: Array) -> Array:
    """The cut-offs for each of ``TARGETS``: an array of shape (2, rules).

    A logistic curve is fitted to the held-out scores, and cut where w_k · P(class k | score) is
    equal between the classes. For accuracy w is ``weights``, and for balanced accuracy it is one
    over each class's size. This varies far less than the cut that does best on these subjects.

    Parameters
    ----------
    scores, labels : list of ndarray
        For each fold, subjects × rules, and the subjects' class numbers.
    weights : ndarray
        How many times a subject of each class counts.
    """
    y, centre = np.concatenate(labels), np.concatenate(scores).mean(axis=0)
    # Under a strong penalty the folds' intercepts differ by more than the subjects' scores do.
    centred = np.concatenate([fold - fold.mean(axis=0) for fold in scores])
    sizes, spread = np.bincount(y, minlength=len(weights)), centred.std()
    if spread < 1e-12 or not sizes.all():
        return np.zeros((len(TARGETS), len(centre)))
    curve = Calibration.fit(centred[:, 0] if len(centre) == 1 else centred, y)
    lead = curve.offsets + np.log([weights, 1 / sizes])
    lead = np.diff(lead) if len(centre) == 1 else lead - lead.mean(axis=1, keepdims=True)
    return centre - lead / max(curve.slope, _LEAST_SLOPE / spread)
