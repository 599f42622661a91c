"""A model's training range, and the new subjects whose values must be on another scale.

A value's distance from the range is the log of a factor. With w = high − low, it is the larger of::

    log(1 + how far it lies outside / w)    and, for a positive column,    log(low / |x|)

The second finds a value in a larger unit, which a skewed marker's spread would hide.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from mlslib._common import Array, listing
from mlslib.models.anonymity import FEWEST, headcount, pooled

# Distances. For a normal column these lie about 5 and 9 standard deviations from the mean.
_ODD, _LEAST_REACH = 0.5, 1.0
# Divided by the number of people, this is added to both: few people span a narrow range.
_DOUBT = 20
# Heavy tails excuse no more than a factor of 250.
_MOST_REACH = 5.5
_MANY, _MANY_SHARE, _LEAST_SHIFT = 5, 0.4, 0.3
_Z_ROUNDING, _STRAYS = 0.003, 0.01


@dataclass(frozen=True)
class Ranges:
    """Where each column's training values lay. The ends are pooled, so they are nobody's values.

    Attributes
    ----------
    columns : ndarray of str
    block : ndarray
        The number of each column's modality.
    low, high, small : ndarray
        The lowest and highest pools, and the first decile of magnitude. Equal ends mean no check.
    odd, reach : ndarray
        The distances at which a value is odd, and impossible. The second grows with the distances
        of the modality's own training subjects, which allows for heavy tails and many columns.
    """

    columns: Array
    block: Array
    low: Array
    high: Array
    small: Array
    odd: Array
    reach: Array

    @classmethod
    def fit(cls, X: pd.DataFrame, blocks: Mapping[str, Sequence[str]], people: Array) -> Self:
        """Learn from the training table, before any adjustment."""
        columns, block = _layout(blocks)
        values = _numbers(X[columns])
        pools = pd.DataFrame(pooled(values, people))
        small = pools.abs().where(pools != 0).quantile(0.1, interpolation="lower")
        low, high, small = np.nan_to_num([pools.min(), pools.max(), small])
        doubt = _DOUBT / headcount(values, people).clip(min=1)
        ranges = cls(columns, block, low, high, small, _ODD + doubt, doubt)
        farthest = pd.DataFrame(ranges._distance(values, ranges._luck).T).groupby(block).max().T
        third = np.sort(farthest.groupby(people).max().fillna(0), axis=0)[-FEWEST:][0]
        tails = np.ceil(6 * third)[block] / 4  # in steps, which tell nobody's value
        return replace(ranges, reach=(_LEAST_REACH + doubt + tails).clip(max=_MOST_REACH))

    @classmethod
    def guess(cls, blocks: Mapping[str, Sequence[str]], mean: Array, spread: Array) -> Self:
        """Looser ranges, for a model that knows only each column's mean and standard deviation."""
        columns, block = _layout(blocks)
        ends = mean - 2 * spread, mean + 2 * spread
        small = np.where(np.abs(mean) > spread, np.abs(mean) / 10, 0)
        return cls(columns, block, *ends, small, *np.outer([1, 4.5], np.ones(len(block))))

    def screen(self, X: pd.DataFrame, patchy: Sequence[str] = ()) -> tuple[pd.Series, pd.DataFrame]:
        """For each subject, why their values cannot be on the training scale, or ""; and strays.

        Among the columns ``patchy``, in which gaps were usual, one wrong value in a hundred of a
        modality is only a stray, to be left out. Some of a proteome differs at any new site.
        """
        wrong = self._wrong(_numbers(X[self.columns]))
        share = pd.DataFrame(wrong.T).groupby(self.block).transform("mean").to_numpy().T
        stray = wrong & (share <= _STRAYS) & pd.Index(self.columns).isin(patchy)
        reasons = [self._reason(np.flatnonzero(row)) for row in wrong & ~stray]
        return pd.Series(reasons, X.index, object), pd.DataFrame(stray, X.index, self.columns)

    def _wrong(self, values: Array) -> Array:
        """The values that cannot be on the training scale.

        One value is beyond its reach; or most of a modality's are odd; or the subject has a column
        that lies outside in many of these subjects, or that has been turned into z-scores.
        """
        seen, distance = ~np.isnan(values) & (self.high > self.low), self._distance(values)
        logged = (distance > self.odd) & self._like_logs(values)
        n_columns = np.bincount(self.block)[self.block]
        size = np.where((values != 0) & (self.low <= 0), np.abs(values), np.inf)
        # With under fifty people, a column that crosses zero can end just above it by chance.
        clear = (self.odd - _ODD - _DOUBT / 50).clip(min=0) * (self.high - self.low)
        negative = seen & (values <= 0) & (self.low > clear)
        strange = negative | seen & (5 * size < self.small)
        # Of only two or three columns that cross zero, most can be near it by chance.
        odd = negative | strange & (100 / n_columns * size < self.small) | (distance > self.odd)
        wrong = self._distance(values, self._luck) + logged > self.reach
        for block in np.unique(self.block):
            own = self.block == block
            most = odd[:, own].sum(axis=1) > np.maximum(seen[:, own].sum(axis=1) / 2, 1)
            wrong |= odd & np.outer(most, own)
        # Many subjects are better evidence than one, but a site shifts some of many columns.
        shift = self.odd - _ODD + np.maximum(_LEAST_SHIFT, np.log(n_columns) / 4)
        shifted = strange | (distance + logged > shift)
        # Where a fifth are in range, plainly wrong values are one source's and condemn nobody else.
        judged = seen & ~(wrong & (5 * (distance == 0).sum(axis=0) >= seen.sum(axis=0)))
        many = (shifted & judged).sum(axis=0) >= np.maximum(_MANY_SHARE * judged.sum(axis=0), _MANY)
        return wrong | seen & (many | self._z_scored(pd.DataFrame(values)))

    @property
    def _luck(self) -> Array:
        """Among k columns whose range nears zero, some value is k times nearer to it by chance."""
        near = (self.low > 0) & (2 * self.low < self.high)
        return np.where(near, np.bincount(self.block, near)[self.block] / FEWEST, 1).clip(min=1)

    def _distance(self, values: Array, luck: Array | float = 1.0) -> Array:
        """NaN for a gap, and in a column that is not checked."""
        width = np.where(self.high > self.low, self.high - self.low, np.nan)
        outside = np.maximum(self.low - values, values - self.high).clip(min=0)
        # Zero is in no unit, and a small whole number is more often a low score than a conversion.
        size = np.where(values == 0, np.inf, np.abs(values) * np.where(values % 1 == 0, 10, 1))
        return np.maximum(np.log1p(outside / width), np.log((self.low / size / luck).clip(min=1)))

    def _like_logs(self, values: Array) -> Array:
        """Values below the range that are the log of one within it, to base e, 2 or 10."""
        with np.errstate(over="ignore"):
            undone = np.power.outer([np.e, 2, 10], values)
        inside = ((undone > self.low / 2) & (undone < 2 * self.high)).any(axis=0)
        apart = self.low > np.minimum(2, self.high / 2)  # or every value near zero would seem a log
        return inside & apart & (values < self.low) & (values % 1 != 0)

    def _z_scored(self, values: pd.DataFrame) -> Array:
        """Columns with a mean of 0 and a standard deviation of 1, where training's had neither."""
        unit = np.minimum(*(abs(values.std(ddof=ddof) - 1) for ddof in (0, 1))) < _Z_ROUNDING
        now = unit & (values.mean().abs() < _Z_ROUNDING) & (values.count() >= FEWEST)
        width = self.high - self.low
        return np.asarray(now) & ~((self.low < 0) & (self.high > 0) & (width > 2) & (width < 8))

    def _reason(self, wrong: Array) -> str:
        if not len(wrong):
            return ""
        low, high = (f"{float(f'{end[wrong[0]]:.2g}'):g}" for end in (self.low, self.high))
        return (
            f"not on the training scale: {listing(self.columns[wrong], 3)}; "
            f"{'the first' if len(wrong) > 1 else 'it'} ran from about {low} to {high}, so look "
            "for another unit, a log, z-scores or a code for a missing value"
        )


def _numbers(X: pd.DataFrame) -> Array:
    """Text and infinity are left for the estimator to refuse."""
    if any(kind.kind not in "biuf" for kind in X.dtypes):
        X = X.apply(pd.to_numeric, errors="coerce")
    values = X.to_numpy(dtype=float, na_value=np.nan)
    return np.where(np.isinf(values), np.nan, values)


def _layout(blocks: Mapping[str, Sequence[str]]) -> tuple[Array, Array]:
    columns = np.array([column for block in blocks.values() for column in block], dtype=object)
    return columns, np.arange(len(blocks)).repeat([len(block) for block in blocks.values()])
