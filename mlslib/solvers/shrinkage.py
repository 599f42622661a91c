"""Effects of sites and covariates on many features at once, shrunk by empirical Bayes."""

import numpy as np
from scipy.special import log_softmax, softmax

from mlslib._common import Array

# No effect rests on fewer people than this, so none can give a person's values away.
FEWEST = 5
# The variances that an effect may have, in units of the residual's: none, small ones, and any.
_VARIANCES = np.r_[0, 4.0 ** np.arange(-4, 4), 4.0 ** np.arange(4, 24, 4)][:, None, None]
_ROUNDING = 1e-11
# The log-likelihood by which effects must beat none at all. Noise seldom gets that far.
_EVIDENCE = 2


def shrunk_effects(
    values: Array, weight: Array, sites: Array, design: Array
) -> tuple[Array, Array]:
    """Fit x = μ + γ_site + design · β + ε to each feature, and shrink β and γ.

    The last column of the design is estimated first, from what neither the sites nor the other
    columns could explain. Its shrunk effect is subtracted before the next is estimated, so what
    shrinking leaves behind passes to the earlier columns, and at last to the sites.

    Parameters
    ----------
    values, weight : ndarray of shape (n_rows, n_features)
        Each person's weights sum to one, and a gap has weight and value zero.
    sites : ndarray of shape (n_rows, n_sites)
        Indicators, one in each row.
    design : ndarray of shape (n_rows, n_terms)
        Standardized.

    Returns
    -------
    slopes : ndarray of shape (n_terms, n_features)
    offsets : ndarray of shape (n_sites, n_features)
    """
    sizes = sites.T @ weight
    sums = np.zeros((design.shape[1] + 1, *sizes.shape))
    gram = np.zeros((len(sums), len(sums), values.shape[1]))
    for k, term in enumerate(design.T):
        own = weight * term[:, None]
        sums[k], gram[k] = sites.T @ own, np.vstack([design.T @ own, (own * values).sum(axis=0)])
    sums[-1] = sites.T @ (weight * values)
    means = sums / np.maximum(sizes, _ROUNDING)
    total = gram[-1, -1] = (weight * values**2).sum(axis=0)
    gram -= np.einsum("ksj,lsj->klj", sums, means)
    # Gaussian elimination leaves in row k the products of what the earlier terms do not explain.
    free = weight.sum(axis=0) - (sizes > 0).sum(axis=0)
    for k, term in enumerate(design.T):
        usable = (gram[k, k] > 1e-8) & (_people_behind(term, weight) >= FEWEST)
        gram[k], free = gram[k] * usable, free - usable
        ratio = gram[k, k + 1 :] / np.where(usable, gram[k, k], 1)
        gram[k + 1 :, k + 1 :] -= ratio[:, None] * gram[k, k + 1 :]
    noise = np.sqrt(np.maximum(gram[-1, -1], _ROUNDING**2 * total) / np.maximum(free, 1))
    known = (free >= FEWEST) & (noise > 0)
    noise = np.where(known, noise, 1)
    slopes = np.zeros((design.shape[1], values.shape[1]))
    for k in reversed(range(len(slopes))):
        left = gram[k, -1] - (gram[k, k + 1 : -1] * slopes[k + 1 :]).sum(axis=0)
        estimate = left / np.maximum(gram[k, k], _ROUNDING) / noise
        slopes[k] = noise * posterior_mean(estimate[None], known * gram[k, k][None])[0]
    estimates = (means[-1] - np.einsum("ksj,kj->sj", means[:-1], slopes)) / noise
    counted = known * sizes * (sizes > FEWEST - 1e-6)
    return slopes, noise * posterior_mean(estimates, counted, about_mean=True)


def posterior_mean(estimates: Array, precision: Array, about_mean: bool = False) -> Array:
    """E[θ | estimates], where estimate_sj ~ N(μ_j + θ_sj, 1/precision_sj) and θ_sj ~ N(0, τ_j²).

    The τ_j² come from a grid, in shares that EM learns from all the features j together. So
    effects that are no larger than chance vanish, and a few large ones are kept. μ_j is zero, or
    with ``about_mean`` unknown. An estimate with no precision gives zero.
    """
    informed = (precision > 0).sum(axis=0) > about_mean
    found = np.zeros_like(estimates)
    estimates, precision = estimates[:, informed], precision[:, informed]
    inflation = 1 + _VARIANCES * precision
    trust = precision / inflation
    likelihood = -np.log(inflation).sum(axis=1)
    if about_mean:
        total = trust.sum(axis=1, keepdims=True)
        estimates = estimates - (trust * estimates).sum(axis=1, keepdims=True) / total
        likelihood -= np.log(total[:, 0])
    likelihood -= (trust * estimates**2).sum(axis=1)
    # EM tells small variances apart slowly, so it starts near the one that suits all features best.
    shares = np.full((len(likelihood), 1), 0.01)
    shares[likelihood.sum(axis=1).argmax()] = 1
    without = log_softmax(likelihood / 2, axis=0)[0].sum()
    likelihood = softmax(likelihood / 2, axis=0)
    for _ in range(100):
        belief = shares * likelihood / (shares.T @ likelihood)
        shares = belief.sum(axis=1, keepdims=True)
        shares[0] += 1  # one more feature with no effect: a handful cannot talk the prior up
    if np.log(shares.T @ likelihood / shares.sum()).sum() - without > _EVIDENCE:
        found[:, informed] = (belief[:, None] * _VARIANCES * trust * estimates).sum(axis=0)
    return found


def _people_behind(term: Array, weight: Array) -> Array:
    """(Σ d²)²/Σ d⁴ for deviations d from the mean: about k if only k people stand out."""
    n, *sums = (term**power @ weight for power in range(5))
    mean = sums[0] / np.maximum(n, _ROUNDING)
    second = sums[1] - n * mean**2
    fourth = sums[3] - 4 * mean * sums[2] + 6 * mean**2 * sums[1] - 3 * n * mean**4
    return second**2 / np.maximum(fourth, _ROUNDING)
