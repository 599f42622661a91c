"""The chance that a test which a subject lacks would change their decision.

A subject's *evidence* is e_k = log(p_k / share_k), relative to the first class. For a set of
modalities and one more test, held-out subjects who have them all are scored without the test (e)
and with it (e′). Within each class, (e, e′) is taken to be normal, with one covariance. Then::

    P(change | e) = Σ_k P(class k | e) · P(decision(e′) ≠ decision(e) | e, class k)

Only the classes' means and the covariance are kept.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Self

import numpy as np
from scipy import stats
from scipy.special import ndtri, softmax

from mlslib._common import Array
from mlslib.grouping import exact_groups
from mlslib.models.anonymity import CROWD, shares
from mlslib.models.decision import Decision

_ALL_STARTS_UP_TO, _COMMON_STARTS = 5, 4
_DRAWS, _ROWS_AT_ONCE = 1024, 256
_LEVEL, _JITTER = 0.05, 1e-6


@dataclass(frozen=True)
class Outlook:
    """What each test does to the evidence. Every array has a row for each start and test.

    Attributes
    ----------
    starts, tests : ndarray
        The modalities at hand, as true or false for each, and the number of the one added.
    means, covariances : ndarray
        Of e and e′ side by side.
    helps : ndarray
        Whether the test told the classes apart any further, at p < 0.05 with Bonferroni's
        correction for the tests on offer.
    """

    starts: Array
    tests: Array
    means: Array
    covariances: Array
    helps: Array

    @classmethod
    def fit(
        cls, scored: Callable[[Array], Array], observed: Array, labels: Array, people: Array
    ) -> Self | None:
        """``scored(kept)`` is everyone's held-out evidence from those modalities, or NaN."""
        known, found = cache(lambda kept: scored(np.array(kept))), []
        for start in _starts(observed):
            for test in np.flatnonzero(~start):
                more = start | (np.arange(len(start)) == test)
                pairs = np.hstack([known(tuple(start)), known(tuple(more))])
                rows = ~np.isnan(pairs).any(axis=1)
                heads = [len(set(people[rows & (labels == k)])) for k in range(labels.max() + 1)]
                if min(heads) >= CROWD:
                    *moments, p = _normal(pairs[rows], labels[rows], people[rows])
                    found.append((start, test, *moments, p * (~start).sum() < _LEVEL))
        return cls(*map(np.array, zip(*found, strict=True))) if found else None

    def chances(self, chances: Array, observed: Array, decision: Decision) -> Array:
        """Subjects × modalities. NaN for a test that they have, or that is not known to help."""
        found = np.full(observed.shape, np.nan)
        for group in exact_groups(observed):
            has = observed[group.members[0]]
            for test in np.intersect1d(np.flatnonzero(~has), self.tests):
                own = np.flatnonzero(self.tests == test)
                step = own[(self.starts[own] != has).sum(axis=1).argmin()]
                parts = np.array_split(group.members, 1 + len(group.members) // _ROWS_AT_ONCE)
                for rows in parts if self.helps[step] else ():
                    found[rows, test] = self._change(step, chances[rows], decision)
        return found

    def _change(self, step: int, chances: Array, decision: Decision) -> Array:
        d, prior = chances.shape[1] - 1, np.log(decision.shares)
        means, covariance = self.means[step], self.covariances[step]
        precision = np.linalg.inv(covariance[:d, :d])
        slope = precision @ covariance[:d, d:]
        root = np.linalg.cholesky(covariance[d:, d:] - covariance[d:, :d] @ slope)
        away = evidence(chances, decision.shares)[:, None] - means[:, :d]
        weights = softmax(prior - (away @ precision * away).sum(axis=2) / 2, axis=1)
        # Fixed and evenly spread draws: the same subject always gets the same answer.
        draws = ndtri(stats.qmc.Sobol(d, scramble=False).random(_DRAWS) + 0.5 / _DRAWS)
        later = (means[:, d:] + away @ slope)[:, :, None] + draws @ root.T
        after = decision.apply(softmax(np.insert(later, 0, 0, axis=3) + prior, axis=3))
        return (weights * (after != decision.apply(chances)[:, None, None]).mean(axis=2)).sum(1)


def evidence(chances: Array, class_shares: Array) -> Array:
    """Log likelihood ratios against the first class, which a new prevalence leaves unchanged."""
    ratios = np.log(chances.clip(1e-300) / class_shares)
    return ratios[:, 1:] - ratios[:, :1]


def _starts(observed: Array) -> Array:
    """Every set; or, of many modalities, the first alone, all but one, and the commonest sets."""
    n = observed.shape[1]
    if n <= _ALL_STARTS_UP_TO:
        return np.array(list(product([False, True], repeat=n))[1:])
    groups = sorted(exact_groups(observed), key=lambda group: -len(group.members))
    common = observed[[group.members[0] for group in groups[:_COMMON_STARTS]]]
    return np.unique(np.vstack([np.arange(n) == 0, ~np.eye(n, dtype=bool), common]), axis=0)


def _normal(pairs: Array, labels: Array, people: Array) -> tuple[Array, Array, float]:
    """The classes' means, their covariance, and a p-value for e′ adding to e. People count once."""
    weight, k = shares(people), labels.max() + 1
    means = np.array([np.average(pairs, 0, weight * (labels == c)) for c in range(k)])
    d, n, jitter = k - 1, weight.sum(), _JITTER * np.eye(pairs.shape[1])
    within, total = (
        np.cov(values.T, aweights=weight, ddof=0) + jitter
        for values in (pairs - means[labels], pairs)
    )
    # Bartlett's test of Wilks's partial lambda: do the classes differ in e′, given e?
    both, before = (
        np.linalg.det(total[:m, :m]) / np.linalg.det(within[:m, :m]) for m in (2 * d, d)
    )
    p = stats.chi2.sf((n - d - 1 - (d + k) / 2) * np.log(both / before), d * d)
    # Held-out scores of noise can point the wrong way, which is no help.
    beyond = means[:, d:] - means[:, :d] @ np.linalg.solve(within[:d, :d], within[:d, d:])
    beyond = np.insert(beyond, 0, 0, axis=1)
    return means, within * n / (n - k), p / 2 if beyond.trace() > beyond.sum() / k else 1.0
