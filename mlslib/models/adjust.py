"""Remove the effects of site and covariates from the features, before a model sees them."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_array, check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from mlslib._common import Array, InputError, listing
from mlslib.grouping import Modalities, column_positions, observed_modalities, refuse_infinite
from mlslib.models.anonymity import people_of
from mlslib.solvers.shrinkage import FEWEST, shrunk_effects

# A column is few-valued if two people have the same value more often than this.
_TIES = 0.03
# Quantiles, close together in the tails: shifting a floor or a ceiling leaves one site alone there.
_CUTS = np.array([0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 0.99])
# How far a χ² over those bins may rise by chance when its data hardly move.
_JITTER = 6
_NARROWEST = 0.05


class UnadjustedWarning(UserWarning):
    """Some subjects have a site or a covariate whose effect is unknown, so it stays in."""


@dataclass(frozen=True)
class Adjustment:
    """Everything that an ``Adjuster`` learns. It holds no training row.

    A term is one numeric column, or one level of a categorical column.

    Attributes
    ----------
    columns : tuple of str
        The columns consumed.
    levels : tuple of tuple of str
        The levels of each; none for a numeric one.
    coef, centre : ndarray of shape (n_terms, n_features)
        A known term of value d has the effect (d − centre) · coef.
    spread : ndarray of shape (n_terms, n_features)
        The logarithm of the factor by which a site stretches the feature about its ``mean``.
    seen : ndarray of shape (n_terms, n_features)
        Whether enough training subjects had both the term and the feature.
    mean, explained : ndarray of shape (n_features,)
        A feature that the terms explain entirely becomes its mean, not rounding noise.
    """

    columns: tuple[str, ...]
    levels: tuple[tuple[str, ...], ...]
    coef: Array
    centre: Array
    seen: Array
    mean: Array
    explained: Array
    spread: Array

    def effect(self, terms: Array) -> Array:
        """How far the terms that are not NaN shift each feature."""
        return np.nan_to_num(terms) @ self.coef - ~np.isnan(terms) @ (self.centre * self.coef)

    def apply(self, features: Array, terms: Array) -> Array:
        """Undo the shifts and the stretching."""
        gain = np.exp(-np.nan_to_num(terms) @ self.spread) * ~self.explained
        return (features - self.effect(terms)) * gain + self.mean * (1 - gain)


class Adjuster(TransformerMixin, BaseEstimator):
    """Remove the effects of site and covariates, and drop those columns from X.

    For each feature j, the training subjects who have it are fitted by::

        x_ij = μ_j + δ_class(i),j + (c_i − c̄)·β_j + γ_site(i),j + s_site(i),j · ε_ij

    and ``transform`` returns μ_j + (x_ij − μ_j − (c_i − c̄)·β_j − γ_site(i),j)/s_site(i),j. The
    diagnosis's effect δ stays in, so a site full of patients does not lose its disease. It is
    learned only from subjects who are alike in site and covariates.

    Subtracting an effect that is not there would write the site into the feature. So δ, β, γ and
    s are shrunk by empirical Bayes, as in ComBat (Johnson et al. 2007), and the more so the smaller
    the site. A feature is left as it is if it has few values or a pile of equal ones, as ratings,
    counts and detection limits give, or if adjusting would tie it more closely to the effects.

    A site or category with fewer than five people gets no effect, and its name is not kept. It
    raises ``UnadjustedWarning`` in ``transform``, as do a new one and a missing covariate.

    Parameters
    ----------
    site : str or None
        A column of X, always taken as categories.
    covariates : sequence of str
        Columns of X. Text and categorical ones get an effect for each level.
    modalities : dict or None
        The modalities among the other columns, to report a site that is new to just one of them.

    Attributes
    ----------
    adjustment_ : Adjustment

    Examples
    --------
    >>> volume = np.random.default_rng(0).normal(size=100) + np.repeat([0, 10], 50)
    >>> X = pd.DataFrame({"volume": volume, "clinic": np.repeat(["a", "b"], 50)})
    >>> adjusted = Adjuster(site="clinic").fit_transform(X)
    >>> adjusted["volume"].groupby(X["clinic"]).mean().round().tolist()
    [5.0, 5.0]
    """

    # With metadata routing on, scikit-learn's cross-validation passes the groups on unasked.
    __metadata_request__fit = {"groups": True}

    def __init__(
        self, site: str | None = None, covariates: Sequence[str] = (), modalities: Modalities = None
    ) -> None:
        self.site = site
        self.covariates = covariates
        self.modalities = modalities

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Learn the effects. Rows that share a value in ``groups`` count as one person."""
        features, nuisance = self._separate(X, reset=True)
        check_consistent_length(features, y, groups)
        person = people_of(groups, len(features))
        levels = common_levels(nuisance, self.site, person)
        terms = as_terms(nuisance, levels)
        has = pd.DataFrame(~np.isnan(features), dtype=float)
        weight = (has / has.groupby(person).transform("sum").clip(lower=1)).to_numpy()
        labels = np.zeros(len(features)) if y is None or not levels else np.ravel(y)
        classes = pd.get_dummies(labels, drop_first=True).to_numpy(dtype=float)
        n_sites = 0 if self.site is None else len(levels[0])
        fitted = _fit_features(features, weight, terms, n_sites, classes)
        full = Adjustment(tuple(nuisance), levels, **fitted)
        versions = features.T, full.apply(features, terms).T, full.effect(terms).T, weight.T
        safe = np.array([_is_safe(*own) for own in zip(*versions, strict=True)]) | full.explained
        used = {"coef": safe, "spread": safe, "mean": safe, "centre": safe & (full.coef != 0)}
        self.adjustment_ = replace(full, **{name: fitted[name] * used[name] for name in used})
        return self

    def transform(self, X: Any) -> Any:
        """The adjusted features: a DataFrame if X is one. No label is used."""
        check_is_fitted(self, "adjustment_")
        features, nuisance = self._separate(X, reset=False)
        for message in self._unadjusted(features, nuisance):
            warnings.warn(message, UnadjustedWarning, stacklevel=3)
        values = self.adjustment_.apply(features, as_terms(nuisance, self.adjustment_.levels))
        if not isinstance(X, pd.DataFrame):
            return values
        return pd.DataFrame(values, index=X.index, columns=X.columns.drop(list(nuisance)))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The columns of X that are neither site nor covariate."""
        check_is_fitted(self, "adjustment_")
        numbered = [f"x{k}" for k in range(self.n_features_in_)]
        names = getattr(self, "feature_names_in_", numbered)
        return np.array([name for name in names if name not in self.adjustment_.columns], object)

    def _separate(self, X: Any, reset: bool) -> tuple[Array, pd.DataFrame]:
        """The features as numbers, and the columns to consume."""
        names = adjusted_for(self.site, self.covariates)
        columns = X.columns if isinstance(X, pd.DataFrame) else pd.Index([])
        if absent := [name for name in names if name not in columns]:
            raise InputError(
                f"X must be a DataFrame with the column {listing(absent)} to adjust for."
            )
        if columns.has_duplicates:
            raise InputError(f"X has the column {listing(columns[columns.duplicated()])} twice.")
        rest = X.drop(columns=names) if names else X
        features = check_array(rest, dtype=np.float64, ensure_all_finite=False, estimator=self)
        validate_data(self, X, reset=reset, skip_check_array=True)
        labels = (rest.index, rest.columns) if isinstance(X, pd.DataFrame) else (None, None)
        refuse_infinite(features, *labels)
        return features, X[names] if names else pd.DataFrame(index=range(len(features)))

    def _unadjusted(self, features: Array, nuisance: pd.DataFrame) -> list[str]:
        """A sentence for each column that leaves some subjects unadjusted."""
        state = self.adjustment_
        if not state.columns:
            return []
        names = list(self.get_feature_names_out())
        blocks = column_positions(self.modalities, len(names), names).values()
        has = observed_modalities(np.isnan(features), blocks)
        learned = observed_modalities(~state.seen, blocks)
        messages = []
        for name, levels, span in zip(nuisance, state.levels, _spans(state.levels), strict=True):
            missing = nuisance[name].isna().to_numpy()
            covered = (as_terms(nuisance[[name]], [levels]) == 1) @ learned[span]
            new = (has & ~covered & learned[span].any(axis=0)).any(axis=1) & ~missing
            if missing.any():
                messages.append(
                    f"{missing.sum()} subject(s) have no {name!r}, and are not adjusted for it."
                )
            if levels and new.any():
                values = listing(sorted(set(nuisance[name][new].map(_level))))
                messages.append(
                    f"Training had too few subjects with {name!r} {values}, at least for some "
                    f"modality. There, {new.sum()} subject(s) are left unadjusted for it."
                )
        return messages

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def adjusted_for(site: str | None, covariates: Sequence[str]) -> list[str]:
    """The columns that an ``Adjuster`` consumes, with the site first."""
    listed = [covariates] if isinstance(covariates, str) else list(covariates)
    return list(dict.fromkeys(listed if site is None else [site, *listed]))


def _level(value: object) -> str:
    """Site 3 is the same site after a gap in its column has made it 3.0."""
    whole = isinstance(value, Real) and float(value).is_integer()
    return str(value).removesuffix(".0") if whole else str(value)


def common_levels(
    nuisance: pd.DataFrame, site: str | None, person: Array, fewest: int = FEWEST
) -> tuple[tuple[str, ...], ...]:
    """Each column's levels that enough people have. A numeric column has none."""
    found: list[tuple[str, ...]] = []
    for name, column in nuisance.items():
        if pd.api.types.is_numeric_dtype(column.dropna().infer_objects()) and name != site:
            found.append(())
            continue
        names = column.astype(object).map(_level, na_action="ignore").to_numpy()
        people = pd.Series(person).groupby(names).nunique()
        # A level that nobody has keeps the column categorical.
        found.append(tuple(people.index[people >= fewest]) or ("",))
    return tuple(found)


def _spans(levels: Sequence[Sequence[str]]) -> list[slice]:
    bounds = np.cumsum([0, *(max(len(own), 1) for own in levels)])
    return [slice(start, stop) for start, stop in zip(bounds[:-1], bounds[1:], strict=True)]


def as_terms(nuisance: pd.DataFrame, levels: Sequence[Sequence[str]]) -> Array:
    """Subjects × terms, with NaN where a value is missing or a level is new."""
    blocks = [np.empty((len(nuisance), 0))]
    for (name, column), own in zip(nuisance.items(), levels, strict=True):
        if own:
            codes = pd.Index(own).get_indexer(column.astype(object).map(_level, na_action="ignore"))
            blocks.append(np.where(codes[:, None] < 0, np.nan, np.eye(len(own))[codes]))
            continue
        numbers = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
        if (wrong := ~np.isfinite(numbers) & column.notna().to_numpy()).any():
            raise InputError(
                f"Covariate {name!r} must be a finite number or missing, but row "
                f"{listing(column.index[wrong], 1)} has {listing(column[wrong], 1)}."
            )
        blocks.append(numbers[:, None])
    return np.hstack(blocks)


def standardized(terms: Array) -> tuple[Array, Array, Array]:
    """Terms with mean zero and variance one, and gaps at the mean; and those means and spreads."""
    known = ~np.isnan(terms)
    middle = np.nansum(terms, axis=0) / np.maximum(known.sum(axis=0), 1)
    centred = np.where(known, terms - middle, 0)
    spread = centred.std(axis=0)
    spread[spread <= 1e-10 * np.abs(middle)] = np.inf
    return centred / spread, middle, spread


def _fit_features(
    features: Array, weight: Array, terms: Array, n_sites: int, classes: Array
) -> dict[str, Array]:
    """The arrays of an ``Adjustment``. The first ``n_sites`` terms are the sites."""
    sites = np.nan_to_num(terms[:, :n_sites])
    sites = np.column_stack([sites, 1 - sites.sum(axis=1)])  # the last pools those with no site
    design, middle, unit = standardized(np.hstack([terms[:, n_sites:], classes]))
    own = slice(terms.shape[1] - n_sites)
    # A mean over everyone, less the large sites' means, would be the small sites' rows.
    counted = weight * (sites @ (sites.T @ weight > FEWEST - 1e-6))

    def average(values: Array) -> Array:
        return (counted * values).sum(axis=0) / np.maximum(counted.sum(axis=0), 1)

    fenced = _fenced(features, sites.argmax(axis=1))
    level = average(np.nan_to_num(fenced))
    values = np.nan_to_num(fenced - level)
    slopes, offsets = shrunk_effects(values, weight, sites, design)
    left = values - sites @ offsets - design[:, own] @ slopes[own]
    mean, diagnosis = average(left), design[:, own.stop :] @ slopes[own.stop :]
    distance = np.abs(left - diagnosis - average(left - diagnosis)) * (weight > 0)
    extra = shrunk_effects(distance, weight, sites, design)[1]
    usual = np.maximum(average(distance - sites @ extra), np.finfo(float).tiny)
    spread = np.log(np.clip(usual + extra, usual * _NARROWEST, usual / _NARROWEST) / usual)
    flat, rest = np.zeros_like(slopes[own]), np.nan_to_num(left - mean + features - fenced)
    return {
        "coef": np.vstack([offsets[:-1], slopes[own] / unit[own, None]]),
        "centre": np.vstack([0 * offsets[:-1], flat + middle[own, None]]),
        "spread": np.vstack([spread[:-1], flat]),
        "seen": np.vstack([sites[:, :-1].T, ~np.isnan(terms[:, n_sites:].T)]) @ weight
        > FEWEST - 1e-6,
        "mean": level + mean,
        "explained": average(np.abs(rest)) < 1e-6 * average(np.abs(values)),
    }


def _fenced(features: Array, site: Array) -> Array:
    """Values cut off at Tukey's far fences in each site, so that no failed scan sets an effect."""
    by_site = pd.DataFrame(features).groupby(site)
    low, high = (by_site.quantile(share).loc[site].to_numpy() for share in (0.25, 0.75))
    return np.clip(features, low - 3 * (high - low), high + 3 * (high - low))


def _is_safe(raw: Array, adjusted: Array, effect: Array, weight: Array) -> bool:
    """Whether a feature can be adjusted without a learner reading the effect from it."""
    raw, adjusted, effect, weight = (own[weight > 0] for own in (raw, adjusted, effect, weight))
    people, n = np.bincount(np.unique(raw, return_inverse=True)[1], weight), weight.sum()
    if n < FEWEST or people @ people - n > _TIES * n * (n - 1) + n:
        return False
    beside = np.r_[1, people, 1]
    if (people >= 3 * np.maximum(beside[:-2], beside[2:]) + max(3, n / 100)).any():
        return False
    effect = effect - effect.mean()

    def told(values: Array) -> float:
        """The sum of squares of the effect that the values' quantiles explain."""
        bins = _CUTS.searchsorted(np.sort(values).searchsorted(values) / len(values), "right")
        return float((np.bincount(bins, effect) ** 2 / np.bincount(bins).clip(1)).sum())

    # Where values crowd together, the smallest shift shows, so adjusting must clearly help.
    crowded = np.diff(np.sort(raw)[len(raw) * np.arange(1, 10, 2) // 10]).min() < raw.std() / 4
    return bool(told(adjusted) <= told(raw) + (-1 if crowded else 1) * _JITTER * effect.var())
