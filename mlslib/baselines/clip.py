"""Robust clipping of outliers, followed by an SVM."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import median_abs_deviation

from mlslib._common import Array
from mlslib.baselines.base import Learned, RepresentationSVM, baseline, limited
from mlslib.baselines.coding import coded, standardised
from mlslib.models.limits import POSITIVE, optional
from mlslib.models.views import Views


@dataclass(frozen=True)
class Clipping:
    """Holds each feature between two limits."""

    low: Array
    high: Array

    def encode(self, views: Views) -> Array:
        """Absent modalities are NaN, so that standardising gives them the clipped mean."""
        return np.where(views.mask, views.X.clip(self.low, self.high), np.nan)


@baseline
class Clip(RepresentationSVM):
    """Clip each feature to median ± level · s, standardise it, and fit a linear SVM.

    s is 1.48 times the median absolute deviation of the observed training values: their standard
    deviation if they are normal, and hardly moved by gross errors. A feature with s = 0, such as a
    rare yes-or-no item, is left alone. Anything missing becomes the mean, as in ``Zero``.

    Parameters
    ----------
    $modalities
    level : float or None
        How many times s a value may lie from the median. None clips nothing.
    $C
    """

    level: float | None = limited(2.0, optional(POSITIVE))
    C: float = 0.01

    def _represent(self, views: Views) -> Learned:
        seen = [block[rows] for block, rows in zip(views.blocks, views.observed.T, strict=True)]
        median = np.concatenate([np.median(block, axis=0) for block in seen])
        spread = np.concatenate([median_abs_deviation(block, scale="normal") for block in seen])
        reach = np.where(spread > 0, spread, np.inf) * (self.level or np.inf)
        return standardised(*coded(Clipping(median - reach, median + reach), views))
