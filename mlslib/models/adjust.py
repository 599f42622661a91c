"""Remove the effects of site and covariates from the features, before a model sees them."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_array, check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from mlslib._common import Array, InputError, listing
from mlslib.grouping import Modalities, column_positions, observed_modalities, refuse_infinite

# The share of the labels' variance above which adjusting costs a noticeable part of the signal.
CONFOUNDED = 0.1


class UnadjustedWarning(UserWarning):
    """Some subjects have a site or a covariate whose effect is unknown, so it stays in."""


class ConfoundingWarning(UserWarning):
    """Site and covariates predict the diagnosis, so their effects and its effect overlap."""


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
    seen : ndarray of shape (n_terms, n_features)
        Whether any training subject had both the term and the feature.
    mean, explained : ndarray of shape (n_features,)
        A feature that the terms explain entirely becomes its mean, not rounding noise.
    confounding : float
        The adjusted R² of the labels on the terms; zero if there were no labels.
    """

    columns: tuple[str, ...]
    levels: tuple[tuple[str, ...], ...]
    coef: Array
    centre: Array
    seen: Array
    mean: Array
    explained: Array
    confounding: float

    def apply(self, features: Array, terms: Array) -> Array:
        """Subtract the effects of the terms that are not NaN."""
        effect = np.nan_to_num(terms) @ self.coef - ~np.isnan(terms) @ (self.centre * self.coef)
        return np.where(self.explained & ~np.isnan(features), self.mean, features - effect)


class Adjuster(TransformerMixin, BaseEstimator):
    """Subtract linear covariate effects and site means, and drop those columns from X.

    For each feature j, least squares on the training subjects who have it fits::

        x_ij = μ_j + (c_i − c̄)·β_j + γ_site(i),j + ε_ij

    and ``transform`` returns x_ij − (c_i − c̄)·β_j − γ_site(i),j. The γ average to zero over those
    subjects, so a feature keeps its mean and its units. A covariate that is missing, or a site or
    category that training did not see, contributes nothing and raises ``UnadjustedWarning``.
    Differences in spread between sites remain.

    By default the fit ignores the diagnosis. Where site or age goes with the diagnosis, the shared
    part of the signal is then removed too: accuracy errs low, and ``ConfoundingWarning`` says so.

    Parameters
    ----------
    site : str or None
        A column of X, always taken as categories.
    covariates : sequence of str
        Columns of X. Text and categorical ones get an effect for each level.
    modalities : dict or None
        The modalities among the other columns, to report a site that is new to just one of them.
    keep_diagnosis : bool
        Also fit a mean for each class, and leave it in. This keeps a confounded signal, but with
        many features a model can then read a site's share of patients from the adjusted values,
        even from pure noise. Judge such a model on sites that it has not seen.

    Attributes
    ----------
    adjustment_ : Adjustment

    Examples
    --------
    >>> X = pd.DataFrame({"volume": [1.0, 3.0, 11.0, 13.0], "clinic": ["a", "a", "b", "b"]})
    >>> Adjuster(site="clinic").fit_transform(X)["volume"].round(6).tolist()
    [6.0, 8.0, 6.0, 8.0]
    """

    def __init__(
        self,
        site: str | None = None,
        covariates: Sequence[str] = (),
        modalities: Modalities = None,
        keep_diagnosis: bool = False,
    ) -> None:
        self.site = site
        self.covariates = covariates
        self.modalities = modalities
        self.keep_diagnosis = keep_diagnosis

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the effects from training subjects."""
        features, nuisance = self._separate(X, reset=True)
        levels = _levels(nuisance, self.site)
        terms = _terms(nuisance, levels)
        classes = np.empty((len(features), 0))
        if self.keep_diagnosis and y is None:
            raise InputError("keep_diagnosis needs the diagnosis: pass y to fit.")
        if y is not None and levels:
            check_consistent_length(features, y)
            classes = pd.get_dummies(np.ravel(y)).to_numpy(dtype=float)
        kept = classes if self.keep_diagnosis else classes[:, :0]
        fitted = _fit_features(features, terms, levels, kept)
        share = _explained_share(classes, terms)
        self.adjustment_ = Adjustment(tuple(nuisance), levels, **fitted, confounding=share)
        if share > CONFOUNDED:
            message = confounding_message(listing(nuisance), share, self.keep_diagnosis)
            warnings.warn(message, ConfoundingWarning, stacklevel=2)
        return self

    def transform(self, X: Any) -> Any:
        """The adjusted features: a DataFrame if X is one. No label is used."""
        check_is_fitted(self, "adjustment_")
        features, nuisance = self._separate(X, reset=False)
        for message in self._unadjusted(features, nuisance):
            warnings.warn(message, UnadjustedWarning, stacklevel=3)
        values = self.adjustment_.apply(features, _terms(nuisance, self.adjustment_.levels))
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
            covered = (_terms(nuisance[[name]], [levels]) == 1) @ learned[span]
            new = (has & ~covered & learned[span].any(axis=0)).any(axis=1) & ~missing
            if missing.any():
                messages.append(
                    f"{missing.sum()} subject(s) have no {name!r}, and are not adjusted for it."
                )
            if levels and new.any():
                values = listing(sorted(set(nuisance[name][new].map(_level))))
                messages.append(
                    f"Training had no subject with {name!r} {values}, at least for some modality. "
                    f"There, {new.sum()} subject(s) are left unadjusted for it."
                )
        return messages

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def explained_share(nuisance: pd.DataFrame, site: str | None, y: Array) -> float:
    """The share of the variance in these labels that the columns explain (adjusted R²)."""
    classes = pd.get_dummies(y).to_numpy(dtype=float)
    return _explained_share(classes, _terms(nuisance, _levels(nuisance, site)))


def confounding_message(columns: str, share: float, keep_diagnosis: bool = False) -> str:
    """What it means for adjustment that these columns explain a share of the diagnosis."""
    consequence = (
        "Keeping the diagnosis lets a model use that link, so accuracy errs high."
        if keep_diagnosis
        else "Adjusting removes that part of the disease's signal too, so accuracy errs low."
    )
    return (
        f"Adjustment is confounded: {share:.0%} of the variance in diagnosis is explained by "
        f"{columns}. {consequence}"
    )


def adjusted_for(site: str | None, covariates: Sequence[str]) -> list[str]:
    listed = [covariates] if isinstance(covariates, str) else list(covariates)
    return list(dict.fromkeys(listed if site is None else [site, *listed]))


def _level(value: object) -> str:
    """Site 3 is the same site after a gap in its column has made it 3.0."""
    whole = isinstance(value, Real) and float(value).is_integer()
    return str(value).removesuffix(".0") if whole else str(value)


def _levels(nuisance: pd.DataFrame, site: str | None) -> tuple[tuple[str, ...], ...]:
    found = []
    for name, column in nuisance.items():
        values = column.dropna().infer_objects()
        numeric = pd.api.types.is_numeric_dtype(values) and name != site
        found.append(() if numeric else tuple(sorted({_level(value) for value in values})))
    return tuple(found)


def _spans(levels: Sequence[Sequence[str]]) -> list[slice]:
    bounds = np.cumsum([0, *(max(len(own), 1) for own in levels)])
    return [slice(start, stop) for start, stop in zip(bounds[:-1], bounds[1:], strict=True)]


def _terms(nuisance: pd.DataFrame, levels: Sequence[Sequence[str]]) -> Array:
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


def _fit_features(
    features: Array, terms: Array, levels: Sequence[Sequence[str]], kept: Array
) -> dict[str, Array]:
    """Regress each feature on its own subjects. Features with the same subjects share a solve."""
    shape = terms.shape[1], features.shape[1]
    coef, centre, seen = np.zeros(shape), np.zeros(shape), np.zeros(shape, dtype=bool)
    mean, explained = np.zeros(shape[1]), np.zeros(shape[1], dtype=bool)
    alike: dict[bytes, list[int]] = {}
    for j, column in enumerate(np.isnan(features).T if levels else []):
        alike.setdefault(column.tobytes(), []).append(j)
    for columns in alike.values():
        rows = ~np.isnan(features[:, columns[0]])
        if not rows.any():
            continue
        values = features[:, columns][rows]
        design, middle, spread = _standardized(np.hstack([terms[rows], kept[rows]]))
        mean[columns] = values.mean(axis=0)
        centred = values - mean[columns]
        solution, _, rank, _ = np.linalg.lstsq(design, centred, rcond=1e-10)
        if rank + 1 >= len(values):
            continue  # too few subjects: the fit would be exact, and erase the feature
        own = slice(len(coef))
        left = centred - design[:, own] @ solution[own]
        explained[columns] = np.linalg.norm(left, axis=0) < 1e-9 * np.linalg.norm(centred, axis=0)
        coef[:, columns] = solution[own] / spread[own, None]
        centre[:, columns] = middle[own, None]
        seen[:, columns] = ~np.isnan(terms[rows].T).all(axis=1, keepdims=True)
    for span, own_levels in zip(_spans(levels), levels, strict=True):
        if own_levels:
            # Each level takes in the centring, so that one without subjects has no effect at all.
            seen[span] = centre[span] > 0
            coef[span] = seen[span] * (coef[span] - (centre[span] * coef[span]).sum(axis=0))
            centre[span] = 0
    return {"coef": coef, "centre": centre, "seen": seen, "mean": mean, "explained": explained}


def _standardized(terms: Array) -> tuple[Array, Array, Array]:
    """Terms at mean zero and length one, with gaps at the mean; and those means and lengths."""
    known = ~np.isnan(terms)
    middle = np.nansum(terms, axis=0) / np.maximum(known.sum(axis=0), 1)
    centred = np.where(known, terms - middle, 0)
    length = np.linalg.norm(centred, axis=0)
    length[length <= 1e-10 * np.abs(middle)] = np.inf
    return centred / length, middle, length


def _explained_share(classes: Array, terms: Array) -> float:
    """The adjusted R² of class indicators on the terms."""
    if classes.shape[1] < 2:
        return 0.0
    centred, design = classes - classes.mean(axis=0), _standardized(terms)[0]
    solution, _, rank, _ = np.linalg.lstsq(design, centred, rcond=1e-10)
    left = ((centred - design @ solution) ** 2).sum() / (centred**2).sum()
    return float(max(0, 1 - left * (len(terms) - 1) / max(len(terms) - 1 - rank, 1)))
