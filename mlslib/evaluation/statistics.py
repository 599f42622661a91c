"""Intervals and tests for cross-validated results."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import optimize, special, stats

from mlslib._common import Array

LEVEL = 0.95
_Z = float(special.ndtri((1 + LEVEL) / 2))


@dataclass(frozen=True)
class Effect:
    """An estimate, its 95% interval, and the two-sided p-value against zero. NaN if unknown."""

    estimate: float
    low: float
    high: float
    p: float

    def text(self, scale: float = 1, form: str = ".2f", unit: str = "") -> str:
        """The estimate and then its interval, such as ``0.93 (0.81 to 1.05)``."""
        if np.isnan(self.estimate):
            return "undefined"
        mid, low, high = (f"{scale * v:{form}}" for v in (self.estimate, self.low, self.high))
        return (mid + unit + ("" if np.isnan(self.low) else f" ({low} to {high})")).replace(
            "-", "−"
        )

    def points(self) -> str:
        """A difference in percentage points, such as ``+1.2 (−0.4 to +2.8)``."""
        return self.text(100, "+.1f")


UNKNOWN = Effect(np.nan, np.nan, np.nan, np.nan)


def corrected_mean(values: ArrayLike, test_to_train: float) -> Effect:
    """The mean over k folds, allowing for their overlap (Nadeau and Bengio 2003).

    Its variance is (1/k + n_test/n_train) s². A NaN from a failed fold makes everything NaN.
    """
    values = np.asarray(values, dtype=float)
    if len(values) < 2:
        return Effect(float(values.mean()), np.nan, np.nan, np.nan)
    error = np.sqrt((1 / len(values) + test_to_train) * values.var(ddof=1))
    return t_effect(float(values.mean()), float(error), len(values) - 1)


def score_interval(estimate: float, variance: Callable[[float], float]) -> Effect:
    """Every θ from 0 to 1 that is within z·√variance(θ) of the estimate, as in Wilson's interval.

    The variance must be symmetric about one half, and zero at both ends.
    """

    def lower(value: float) -> float:
        if value < 1e-9:
            return 0.0
        top = min(value, 1 - 1e-12)
        if _Z**2 * variance(top) <= (value - top) ** 2:
            return value
        return optimize.brentq(lambda theta: value - theta - _Z * np.sqrt(variance(theta)), 0, top)

    if np.isnan(estimate):
        return UNKNOWN
    return Effect(estimate, lower(estimate), 1 - lower(1 - estimate), np.nan)


def bounded_mean(folds: Effect, least: Callable[[float], float]) -> Effect:
    """Student's interval remade for a metric from 0 to 1, with a variance of at least ``least(θ)``.

    A few folds can agree by luck, and must when each has one patient who is found. Their variance
    is therefore carried to each θ in proportion to θ(1 − θ), and never taken below the least.
    """
    mean = float(np.clip(folds.estimate, 0, 1))
    slope = np.nan_to_num((folds.high - folds.estimate) / _Z) ** 2 / max(mean * (1 - mean), 1e-9)
    return score_interval(mean, lambda theta: max(slope * theta * (1 - theta), least(theta)))


def bounded_difference(values: ArrayLike, test_to_train: float, least: float) -> Effect:
    """``corrected_mean`` for a difference from −1 to 1, with a variance of at least ``least``."""
    folds, freedom = corrected_mean(values, test_to_train), np.size(values) - 1
    if np.isnan(folds.low):
        return folds
    half = max(folds.high - folds.estimate, _Z * least**0.5)
    gap = round(folds.estimate, 12) + 0.0  # rounding must not give a tie a sign
    found = t_effect(gap, half / special.stdtrit(freedom, (1 + LEVEL) / 2), freedom)
    return replace(found, low=max(found.low, -1.0), high=min(found.high, 1.0))


def unpaired_difference(a: ArrayLike, b: ArrayLike, test_to_train: float) -> Effect:
    """The difference between the means of two cross-validations, each corrected for overlap."""
    samples = np.asarray(a, dtype=float), np.asarray(b, dtype=float)
    variance = sum((1 / len(folds) + test_to_train) * folds.var(ddof=1) for folds in samples)
    freedom = min(map(len, samples)) - 1
    return t_effect(float(samples[0].mean() - samples[1].mean()), float(np.sqrt(variance)), freedom)


def t_effect(estimate: float, error: float, freedom: float) -> Effect:
    """Student's interval from a standard error."""
    half = float(special.stdtrit(freedom, (1 + LEVEL) / 2)) * error
    p = float(estimate == 0) if error == 0 else 2 * special.stdtr(freedom, -abs(estimate) / error)
    return Effect(estimate, estimate - half, estimate + half, float(p))


def holm(p_values: ArrayLike) -> Array:
    """Holm's step-down adjustment. A NaN stays NaN, and still counts as a test."""
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p)
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


@dataclass(frozen=True)
class Ranking:
    """Friedman's test, and Nemenyi's critical difference between mean ranks. Rank 1 is best."""

    mean_ranks: pd.Series
    statistic: float
    p: float
    critical_difference: float

    def lead(self, method: str, other: str) -> Effect:
        """How many ranks one method is ahead of another, by Nemenyi's test over all pairs."""
        ranks, half = self.mean_ranks, self.critical_difference
        gap, spread = (
            float(ranks[other] - ranks[method]),
            stats.studentized_range(len(ranks), np.inf),
        )
        p = spread.sf(abs(gap) / half * spread.ppf(LEVEL))
        return Effect(gap, gap - half, gap + half, float(p))


def friedman_nemenyi(table: pd.DataFrame) -> Ranking:
    """Rank k methods (columns) in N blocks (rows) that the test assumes to be independent.

    The critical difference is q √(k(k + 1)/(12N)), with q the studentised range's 95% point.
    """
    n, k = table.shape
    with np.errstate(invalid="ignore"):  # all ties
        statistic, p = stats.friedmanchisquare(*table.to_numpy().T)
    critical = stats.studentized_range.ppf(LEVEL, k, np.inf) * np.sqrt(k * (k + 1) / (12 * n))
    ranks = table.rank(axis=1, ascending=False).mean()
    return Ranking(ranks, float(statistic), float(p), float(critical))
