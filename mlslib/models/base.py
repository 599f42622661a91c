"""What every estimator shares: validation, scaling, classes and prediction."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from mlslib._common import Array, InputError, Split, listing
from mlslib.grouping import Modalities, column_positions, refuse_infinite
from mlslib.models.limits import Limit
from mlslib.models.views import Scaler, Target, Views

ClassWeight: TypeAlias = Mapping[Any, float] | str | None
Setting: TypeAlias = dict[str, Any]


class Rule(Protocol):
    """A fitted two-class model: a frozen dataclass of arrays and other such dataclasses.

    It may also have ``diagnostics``, a dict of aggregate arrays that evaluation stores.
    """

    def score(self, views: Views) -> Array:
        """One score for each subject, positive for the +1 class."""


@dataclass(frozen=True)
class Sweep:
    """Validation scores for a list of settings.

    ``scores`` has one array for each split, of shape (settings, held-out subjects, targets).
    ``refit(k)`` fits setting ``k`` to all subjects, reusing whatever the sweep computed.
    A sweep that ends early lists the settings that it ``tried``, and the others count only those.
    """

    scores: list[Array]
    refit: Callable[[int], Sequence[Rule]]
    tried: list[Setting] | None = None


class ModalClassifier(ClassifierMixin, BaseEstimator):
    """Base of every estimator. A method implements ``_fit_binary``, or ``_fit`` to share work.

    More than two classes are fitted one against the rest.

    Parameters
    ----------
    modalities : dict or None
        Each modality's column names or positions. ``None`` means one modality.
    class_weight : dict, "balanced" or None
        How many times a subject of each class counts. ``"balanced"`` evens out the classes.
    standardize : bool
        Give each feature mean 0 and standard deviation 1 in the training subjects.
    random_state : int or None
        Seeds whatever the method draws at random, such as its inner folds.

    Attributes
    ----------
    classes_ : ndarray
        The classes, in sorted order.
    scaler_ : Scaler
        The training subjects' statistics, which scale new subjects too.
    rules_ : list
        The fitted model: one rule for two classes, and otherwise one for each class.

    Examples
    --------
    >>> from mlslib.models.base import ModalClassifier
    >>> from mlslib.models.linear import Hyperplane
    >>> class Means(Hyperplane):
    ...     def score(self, views):
    ...         return self.margin(views.X)
    >>> class NearerMean(ModalClassifier):
    ...     def __init__(self, modalities=None):
    ...         self.modalities = modalities
    ...     def _fit_binary(self, views, target):
    ...         return Means(target.y @ views.X, 0.0)
    >>> NearerMean().fit([[0], [1], [4], [5]], ["a", "a", "b", "b"]).predict([[6]]).tolist()
    ['b']
    """

    modalities: Modalities
    class_weight: ClassWeight = None
    standardize: bool = True
    _limits: ClassVar[Mapping[str, Limit]] = {}
    _needs_complete: ClassVar[bool] = False

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to subjects in rows, with NaN for anything missing."""
        views, targets = self._prepare(X, y)
        self.rules_: list[Any] = list(self._fit(views, targets))
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        """Scores: positive for ``classes_[1]``, or one column for each of more than two classes."""
        views = self._views(X)
        scores = np.column_stack([rule.score(views) for rule in self.rules_])
        return scores[:, 0] if len(self.rules_) == 1 else scores

    def predict(self, X: ArrayLike) -> Array:
        """The predicted class of each subject."""
        scores = self.decision_function(X)
        return self.classes_[predicted_index(scores.reshape(len(scores), -1))]

    def _fit_binary(self, views: Views, target: Target) -> Rule:
        raise NotImplementedError

    def _fit(self, views: Views, targets: Sequence[Target]) -> Sequence[Rule]:
        return [self._fit_binary(views, target) for target in targets]

    def _sweep(
        self,
        views: Views,
        targets: Sequence[Target],
        settings: Sequence[Setting],
        splits: Sequence[Split],
    ) -> Sweep:
        """Fit every setting to every split. Methods that can share work override this."""
        candidates = [self._with(setting) for setting in settings]
        scores = []
        for train, test in splits:
            present = views.select(np.flatnonzero(views.observed[train].any(axis=0)))
            usable = present.observed[test].any(axis=1)
            fitting, held_out = present.take(train), present.take(test[usable])
            fold = np.zeros((len(settings), len(test), len(targets)))
            for k, candidate in enumerate(candidates):
                rules = candidate._fit(fitting, [target.take(train) for target in targets])
                fold[k, usable] = np.column_stack([rule.score(held_out) for rule in rules])
            scores.append(fold)
        return Sweep(scores, lambda k: candidates[k]._fit(views, targets))

    def _with(self, setting: Setting) -> Self:
        """An unfitted copy with some parameters changed."""
        changed = type(self)(**{**self.get_params(deep=False), **setting})
        changed._check_params()
        return changed

    def _check_params(self) -> None:
        for name, limit in self._limits.items():
            limit.check(name, getattr(self, name))

    def _prepare(self, X: Any, y: Any, groups: Any = None) -> tuple[Views, list[Target]]:
        """Validate, learn the scaling and the classes, and return what a method fits to."""
        self._check_params()
        if y is None:
            raise InputError("This estimator requires y to be passed, but the target y is None.")
        names = list(X.columns) if isinstance(X, pd.DataFrame) else None
        if names is not None:
            _refuse_reordered(X, y)
            used = column_positions(self.modalities, len(names), names).values()
            X = _as_numbers(X, np.concatenate(list(used)))
        values = self._values(X, reset=True)
        check_consistent_length(values, y, groups)
        targets = self._learn_classes(y)
        names = getattr(self, "feature_names_in_", names)
        positions = column_positions(self.modalities, values.shape[1], names)
        self.scaler_ = self._fit_scaler(values, positions, groups)
        unseen = [name for name in positions if name not in self.scaler_.modalities]
        if unseen and (self._needs_complete or not self.scaler_.modalities):
            raise InputError(f"Every subject is incomplete: nobody has {listing(unseen)}.")
        return self._usable(self.scaler_.transform(values), X), targets

    def _fit_scaler(self, values: Array, positions: Mapping[str, Array], groups: Any) -> Scaler:
        return Scaler.fit(values, positions, self.standardize)

    def _learn_classes(self, y: Any) -> list[Target]:
        y = column_or_1d(y, warn=True)
        if y.dtype.kind in "fO" and (unlabelled := np.flatnonzero(pd.isna(y))).size:
            raise InputError(f"y is missing (NaN) in rows {listing(unlabelled.tolist())}.")
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError(f"y has only one class, {listing(self.classes_)}; two are needed.")
        weights = compute_class_weight(self.class_weight, classes=self.classes_, y=y)
        if not (np.isfinite(weights).all() and (weights > 0).all()):
            raise InputError(f"class_weight must be positive, not {self.class_weight!r}.")
        sides = [1] if len(self.classes_) == 2 else range(len(self.classes_))
        return [Target(np.where(labels == k, 1.0, -1.0), weights[labels]) for k in sides]

    def _views(self, X: Any) -> Views:
        """Validate and scale new subjects."""
        check_is_fitted(self, "rules_")
        return self._usable(self.scaler_.transform(self._values(X, reset=False)), X)

    def _values(self, X: Any, reset: bool) -> Array:
        if not reset and isinstance(X, pd.DataFrame):
            X = _as_numbers(X, self.scaler_.columns)
        values = validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite=False)
        refuse_infinite(values, _row_names(X), getattr(X, "columns", None))
        return values

    def _usable(self, views: Views, X: Any) -> Views:
        def rows(mask: Any) -> str:
            names = _row_names(X)
            return listing((np.flatnonzero(mask) if names is None else names[mask]).tolist())

        if (empty := ~views.observed.any(axis=1)).any():
            raise InputError(
                f"No usable modality in row {rows(empty)}: every cell of "
                f"{listing(self.scaler_.modalities, 20)} is missing."
            )
        if self._needs_complete and (incomplete := ~views.observed.all(axis=1)).any():
            raise InputError(
                f"{type(self).__name__} needs complete subjects, but {incomplete.sum()} are "
                f"incomplete, with a whole modality missing: row {rows(incomplete)}. "
                "Use IMLS, or leave them out."
            )
        return views

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "rules_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def predicted_index(scores: Array) -> Array:
    """Class numbers from scores whose last axis has one entry for each target."""
    return (scores[..., 0] > 0).astype(np.intp) if scores.shape[-1] == 1 else scores.argmax(axis=-1)


def class_index(targets: Sequence[Target]) -> Array:
    """Each subject's position in ``classes_``."""
    return predicted_index(np.column_stack([target.y for target in targets]))


def draw_seed(random_state: Any) -> int:
    """An integer seed from any of scikit-learn's forms of ``random_state``."""
    return int(check_random_state(random_state).randint(2**31))


def warn_unless(converged: bool, method: str, remedy: str = "Raise max_iter.") -> None:
    """Warn that a solver stopped at its iteration cap."""
    if not converged:
        message = f"{method} stopped at its iteration cap before converging. {remedy}"
        warnings.warn(message, ConvergenceWarning, stacklevel=3)


def _refuse_reordered(X: pd.DataFrame, y: Any) -> None:
    """Rows are paired by position, which would silently give subjects each other's labels."""
    differs = isinstance(y, pd.Series) and len(y) == len(X) and not y.index.equals(X.index)
    if differs and y.index.isin(X.index).all():
        raise InputError(
            "X and y list the same subjects in different orders. Pass y.loc[X.index] to pair them "
            "by subject, or y.to_numpy() to pair them by position."
        )


def _as_numbers(X: pd.DataFrame, used: Array) -> pd.DataFrame:
    """Convert the columns that are not numeric. Those in no modality become gaps."""
    others = [at for at, kind in enumerate(X.dtypes) if kind.kind not in "biuf"]
    X = X.copy(deep=False) if others else X
    for at in others:
        column = X.iloc[:, at]
        numbers = pd.to_numeric(column.astype(object), errors="coerce").astype(float)
        if at in used and (text := column[numbers.isna() & column.notna()]).size:
            raise InputError(
                f"Column {X.columns[at]!r} is not numeric: row {listing(text.index[:1].tolist())} "
                f"holds {listing(text[:1])}."
            )
        X.isetitem(at, numbers if at in used else np.nan)
    return X


def _row_names(X: Any) -> Any:
    return X.index if isinstance(X, pd.DataFrame) else None
