"""Robust clipping of outliers, followed by an SVM."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import median_abs_deviation

from mlslib._common import Array
from mlslib.baselines.base import Encoder, RepresentationSVM
from mlslib.grouping import Modalities
from mlslib.models.limits import POSITIVE, optional
from mlslib.models.views import Scaler, Views


@dataclass(frozen=True)
class Clipping:
    """Holds each feature between two limits, and then standardises it again."""

    low: Array
    high: Array
    scaler: Scaler

    def encode(self, views: Views) -> Array:
        """Absent modalities are zero, which is the mean of the clipped training values."""
        return self.scaler.transform(_clipped(views, self.low, self.high)).X


class Clip(RepresentationSVM):
    """Clip each feature to median ± level · s, standardise it, and fit a linear SVM.

    s is 1.48 times the median absolute deviation of the observed training values: their standard
    deviation if they are normal, and hardly moved by gross errors. A feature with s = 0, such as a
    rare yes-or-no item, is left alone. Anything missing becomes the mean, as in ``Zero``.

    Parameters
    ----------
    modalities : dict or None
    level : float or None
        None clips nothing.
    C : float
        The SVM's cost.
    """

    _limits = {"level": optional(POSITIVE)}

    def __init__(
        self, modalities: Modalities = None, level: float | None = 2.0, C: float = 0.01
    ) -> None:
        self.modalities = modalities
        self.level = level
        self.C = C

    def _represent(self, views: Views) -> tuple[Encoder, Array]:
        seen = [block[rows] for block, rows in zip(views.blocks, views.observed.T, strict=True)]
        median = np.concatenate([np.median(block, axis=0) for block in seen])
        spread = np.concatenate([median_abs_deviation(block, scale="normal") for block in seen])
        reach = np.where(spread > 0, spread, np.inf) * (self.level or np.inf)
        low, high = median - reach, median + reach
        scaler = Scaler.fit(_clipped(views, low, high), {"all": np.arange(len(median))})
        clipping = Clipping(low, high, scaler)
        return clipping, clipping.encode(views)


def _clipped(views: Views, low: Array, high: Array) -> Array:
    return np.where(views.mask, views.X.clip(low, high), np.nan)
