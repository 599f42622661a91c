"""Intervals for subgroups of out-of-fold predictions, and tests on tables of counts.

Where a function takes ``weight``, each person's weights sum to one. Repeats of the
cross-validation and repeated visits then add no false precision.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import optimize, special, stats
from sklearn.linear_model import LogisticRegression

from mlslib._common import Array
from mlslib.evaluation.metrics import ordered_pairs, sampling_variance, weight_below
from mlslib.evaluation.statistics import UNKNOWN, Effect, score_interval, t_effect
from mlslib.models.logistic import cost

_TABLES = 9999
_CERTAIN = 1e-6


def share(hits: Array, weight: Array) -> Effect:
    """A proportion with Wilson's interval, from the variance θ(1 − θ)/n."""
    estimate = float(np.average(hits, weights=weight))
    return score_interval(estimate, lambda theta: theta * (1 - theta) / weight.sum())


def auc(y: Array, scores: Array, weight: Array) -> Effect:
    """The AUC with Newcombe's (2006) score interval, which stays wide at an AUC of one."""
    m, n = weight[y == 1].sum(), weight[y == 0].sum()
    if not (m and n):
        return UNKNOWN
    right, pairs = ordered_pairs(y, scores, weight)
    return score_interval(right / pairs, lambda theta: sampling_variance("AUC", theta, m, n))


def auc_difference(y: Array, first: Array, second: Array, weight: Array, person: Array) -> Effect:
    """One fixed model's weighted AUC minus another's on the same people, with DeLong's variance.

    Each row's placement is the share of the other class that it is rightly ordered against. A
    person's placements are summed, as in Obuchowski's (1997) form for clustered data.
    """
    variance, gap, one = 0.0, np.nan, 0.0
    for side, sign in ((1, 1), (0, -1)):
        own, other = y == side, y != side
        if not (weight[own].any() and weight[other].any()) or len(set(person[own])) < 2:
            return UNKNOWN
        ahead, behind = (weight_below(s[own], s[other], weight[other]) for s in (first, second))
        lead = sign * (ahead - behind) / weight[other].sum()
        part = weight[own] / weight[own].sum()
        gap, k = float(part @ lead), len(set(person[own]))
        variance += k / (k - 1) * (np.bincount(person[own], part * (lead - gap)) ** 2).sum()
        one += 1 / (3 * k)
    # Models that rank these people alike could still differ on the next, by as much as one counts.
    variance = max(variance, one**2 * (not np.array_equal(first, second)))
    found = t_effect(round(gap, 12) + 0.0, variance**0.5, len(set(person)) - 2)
    return Effect(found.estimate, max(found.low, -1), min(found.high, 1), found.p)


def net_benefit(y: Array, treated: Array, threshold: float, weight: Array) -> float:
    """(TP − FP · t/(1 − t))/n, where t is the risk from which one would act (Vickers 2006)."""
    worth = np.where(y, 1, -threshold / (1 - threshold))
    return float(np.average(treated * worth, weights=weight))


def kappa(table: Array, ordered: bool) -> Effect:
    """Cohen's κ for a square table of people, with quadratic weights if the classes are ordered.

    It is one minus the disagreement over that expected by chance. The interval is the bootstrap's.
    """
    steps = np.subtract.outer(*[np.arange(len(table))] * 2)
    cost, shares, n = steps**2 if ordered else steps != 0, table / table.sum(), round(table.sum())
    drawn = np.random.default_rng(0).multinomial(n, shares.ravel(), _TABLES) / n
    tables = np.r_[shares[None], drawn.reshape(-1, *table.shape)]
    chance = np.einsum("bi,ij,bj->b", tables.sum(axis=2), cost, tables.sum(axis=1))
    values = 1 - (tables * cost).sum(axis=(1, 2)) / np.maximum(chance, 1e-12)
    low, high = np.quantile(values[1:], [0.025, 0.975])
    return Effect(float(values[0]), float(low), float(high), np.nan)


def calibration_intercept(y: Array, probability: Array, weight: Array) -> Effect:
    """The a in logit P(y = 1) = a + logit p, with Wald's interval. Below zero, p is too high."""
    x = special.logit(np.clip(probability, _CERTAIN, 1 - _CERTAIN))
    shift = optimize.brentq(lambda a: weight @ (y - special.expit(x + a)), -50, 50)
    information = weight @ (special.expit(x + shift) * special.expit(-x - shift))
    return replace(t_effect(shift, float(information**-0.5), weight.sum() - 1), p=np.nan)


def calibration_gap(y: Array, probability: Array, weight: Array) -> Effect:
    """The mean predicted probability minus the observed share.

    The variance is the larger of the observed one and the mean of p(1 − p), because a small
    group in which no surprise happened shows almost none.
    """
    gap = float(np.average(probability - y, weights=weight))
    spreads = [(probability - y - gap) ** 2, probability * (1 - probability)]
    variance = np.average(spreads, axis=1, weights=weight).max()
    return t_effect(gap, float(np.sqrt(variance / weight.sum())), weight.sum() - 1)


def calibration_slope(y: Array, probability: Array, weight: Array) -> Effect:
    """The b in logit P(y = 1) = a + b · logit p, with Wald's interval and a test against one.

    Below one, the probabilities are too extreme. If p separates the classes, there is no slope.
    """
    x = special.logit(np.clip(probability, _CERTAIN, 1 - _CERTAIN))
    positive, negative = x[y == 1], x[y == 0]
    if not (len(positive) and len(negative)):
        return UNKNOWN
    if positive.min() >= negative.max() or negative.min() >= positive.max():
        return UNKNOWN
    model = LogisticRegression(**cost(np.inf), tol=1e-8, max_iter=1000)
    model.fit(x[:, None], y, weight)
    fitted = model.predict_proba(x[:, None])[:, 1]
    curvature = weight * fitted * (1 - fitted)
    information = curvature @ (x - np.average(x, weights=curvature)) ** 2
    off = t_effect(float(model.coef_[0, 0]) - 1, float(information**-0.5), weight.sum() - 2)
    return Effect(off.estimate + 1, off.low + 1, off.high + 1, off.p)


def weighted_mean(values: Array, weight: Array) -> Effect:
    """The mean of k independent values, with the variance k/(k − 1) · Σ w²(v − mean)²/(Σ w)²."""
    if len(values) < 2:
        return Effect(float(values[0]), np.nan, np.nan, np.nan) if len(values) else UNKNOWN
    mean, k = float(np.average(values, weights=weight)), len(values)
    error = np.sqrt(k / (k - 1)) * np.linalg.norm(weight * (values - mean)) / weight.sum()
    return t_effect(mean, float(error), k - 1)


def association(first: Array, second: Array, person: Array) -> Effect:
    """Cramér's V for two categories (corrected for bias, Bergsma 2013), and a p-value.

    The p-value compares Pearson's χ² with random tables that have the same margins, so it holds
    for rare categories too. Visits are not independent, so one is drawn for each person.
    """
    rng = np.random.default_rng(0)
    order = rng.permutation(len(person))
    rows = order[np.unique(person[order], return_index=True)[1]]
    table = pd.crosstab(first[rows], second[rows]).to_numpy()
    n = table.sum()
    if min(table.shape) < 2 or max(table.shape) == n:
        return Effect(0.0, np.nan, np.nan, 1.0)
    expected = stats.contingency.expected_freq(table)
    null = stats.random_table(table.sum(axis=1), table.sum(axis=0), seed=rng)

    def chi2(tables: Array) -> Array:
        return ((tables - expected) ** 2 / expected).sum(axis=(-2, -1))

    # In batches, because many sites by many patterns by all the tables would fill the memory.
    drawn = np.concatenate([chi2(null.rvs(_TABLES // 99)) for _ in range(99)])
    free = np.array(table.shape) - 1
    phi2 = max(0, chi2(table) / n - free.prod() / (n - 1))
    size = min(1.0, float(np.sqrt(phi2 / (free - free**2 / (n - 1)).min())))
    return Effect(size, np.nan, np.nan, exceedance(float(chi2(table)), drawn))


def exceedance(observed: float, null: Array) -> float:
    """The p-value (1 + #{null ≥ observed})/(1 + #null). NaN if any value is."""
    if np.isnan(observed) or np.isnan(null).any():
        return np.nan
    return float((1 + (null >= observed - 1e-9).sum()) / (1 + len(null)))


def stability(selected: Array) -> float:
    """Nogueira, Sechidis and Brown's (2018) index for fits × features: 1 − mean s²/(q(1 − q)).

    Here q is the share selected. The index is one for identical selections and zero for random
    ones, and undefined if everything or nothing is always selected.
    """
    q = selected.mean()
    return float(1 - selected.var(axis=0, ddof=1).mean() / (q * (1 - q))) if 0 < q < 1 else np.nan
