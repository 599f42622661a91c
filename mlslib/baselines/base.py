"""What the baselines share: how they declare parameters, and how their settings share work."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from inspect import cleandoc
from string import Template
from typing import Any, ClassVar, Protocol, TypeAlias, TypeVar, dataclass_transform

import numpy as np

from mlslib._common import Array, Split
from mlslib.grouping import Modalities
from mlslib.models.base import ModalClassifier, Rule, Setting, Sweep
from mlslib.models.limits import POSITIVE, Limit
from mlslib.models.linear import Hyperplane, fit_svm
from mlslib.models.tuning import shared_settings, sweep_costs
from mlslib.models.views import Target, Views

T = TypeVar("T")

_ENTRIES = {
    "modalities": "dict or None\n    The columns of each modality. None makes one modality of all.",
    "C": "float\n    The SVM's cost. A larger one fits the training subjects more closely.",
    "max_steps": "int\n    The most iterations. Reaching it before converging gives a warning.",
    "n_iter": "int\n    The method's budget of iterations. Using it all gives no warning.",
    "random_state": "int or None\n    Seeds the method's random choices.",
}
_EXAMPLE = """

Examples
--------
>>> from mlslib import load_cohort
>>> from $module import $name
>>> cohort = load_cohort("craig-schapiro")
>>> model = $name(cohort.modalities).fit(cohort.X[:100], cohort.y[:100])
>>> model.predict(cohort.X[100:]).shape
(233,)
"""


def limited(default: T, limit: Limit) -> T:
    """A parameter whose value is checked when the estimator is fitted."""
    return field(default=default, metadata={"limit": limit})


@dataclass_transform(eq_default=False)
def baseline(kind: type[T]) -> type[T]:
    """Give an estimator the constructor and the limits that its annotated attributes describe.

    In its docstring, a line such as ``$C`` becomes that parameter's entry, and an example is added.
    """
    made: Any = dataclass(eq=False, repr=False)(kind)
    made._limits = {own.name: own.metadata["limit"] for own in fields(made) if own.metadata}
    entries = {name: f"{name} : {text}" for name, text in _ENTRIES.items()}
    entries |= {"name": made.__name__, "module": made.__module__}
    made.__doc__ = Template(cleandoc(made.__doc__) + _EXAMPLE).safe_substitute(entries)
    return made


class Encoder(Protocol):
    """A learned representation: a frozen dataclass of arrays and other such dataclasses."""

    def encode(self, views: Views) -> Array:
        """Subjects × codes. A subject's code never depends on the other rows."""


# An encoder, and the codes of the training subjects.
Learned: TypeAlias = tuple[Encoder, Array]
Splits: TypeAlias = Sequence[Split]


@dataclass(frozen=True)
class EncodedSVM:
    """A linear SVM, or any other linear score, on an encoder's output."""

    encoder: Encoder
    svm: Hyperplane

    def score(self, views: Views) -> Array:
        """The margin."""
        return self.svm.margin(self.encoder.encode(views))


@dataclass(eq=False, repr=False)
class Baseline(ModalClassifier):
    """Base of the comparison methods. The values of the parameters ``_along`` can share work."""

    modalities: Modalities = None
    _along: ClassVar[tuple[str, ...]] = ()


class RepresentationSVM(Baseline):
    """Base of the two-step methods, which learn codes without labels and then fit a linear SVM.

    A method has the SVM's cost as its parameter ``C``, and implements ``_represent``. If some
    parameters can share work, it names them in ``_along`` and implements ``_represent_all``.

    Examples
    --------
    >>> from mlslib.baselines.base import RepresentationSVM
    >>> class Signs:
    ...     def encode(self, views):
    ...         return 1.0 * (views.X > 0)
    >>> class SignSVM(RepresentationSVM):
    ...     def __init__(self, modalities=None, C=1.0):
    ...         self.modalities, self.C = modalities, C
    ...     def _represent(self, views):
    ...         return Signs(), Signs().encode(views)
    >>> SignSVM().fit([[1], [2], [8], [9]], [0, 0, 1, 1]).predict([[7]])
    array([1])
    """

    C: float

    def _represent(self, views: Views) -> Learned:
        raise NotImplementedError

    def _represent_all(self, views: Views, models: Sequence[Any]) -> Iterable[Learned]:
        """One representation for each of ``models``, which differ from this one in ``_along``."""
        return [model._represent(views) for model in models]

    def _check_params(self) -> None:
        POSITIVE.check("C", self.C)
        super()._check_params()

    def _fit(self, views: Views, targets: Sequence[Target]) -> list[Rule]:
        (learned,) = self._represent_all(views, [self])
        return _top(*learned, targets, self.C)

    def _sweep(
        self, views: Views, targets: Sequence[Target], settings: Sequence[Setting], splits: Splits
    ) -> Sweep:
        """No labels go into a representation, so all folds and costs share it."""
        models = [self._with(setting) for setting in settings]
        scores = [np.zeros((len(settings), len(test), len(targets))) for _, test in splits]
        learned: dict[int, Learned] = {}
        for _, group in shared_settings(settings, "C", *self._along):
            own = [settings[k] for k in group]
            paths = [np.take(group, at) for _, at in shared_settings(own, "C")]
            found = models[group[0]]._represent_all(views, [models[path[0]] for path in paths])
            for path, (encoder, codes) in zip(paths, found, strict=True):
                learned |= dict.fromkeys(path, (encoder, codes))
                margins = sweep_costs(codes, targets, [models[k].C for k in path], splits)
                for fold, margin in zip(scores, margins, strict=True):
                    fold[path] = margin
        return Sweep(scores, lambda k: _top(*learned[k], targets, models[k].C))


def _top(encoder: Encoder, codes: Array, targets: Sequence[Target], cost: float) -> list[Rule]:
    return [EncodedSVM(encoder, fit_svm(codes, target, cost)) for target in targets]


class PathClassifier(Baseline):
    """Base of the supervised methods in which the values of the parameters ``_along`` share work.

    A method implements ``_fit_path``, which must bear a modality that nobody has.
    """

    def _fit_path(self, views: Views, target: Target, models: Sequence[Any]) -> Iterable[Rule]:
        """One rule for each of ``models``, which differ from this one in ``_along``."""
        raise NotImplementedError

    def _fit_binary(self, views: Views, target: Target) -> Rule:
        return next(iter(self._fit_path(views, target, [self])))

    def _sweep(
        self, views: Views, targets: Sequence[Target], settings: Sequence[Setting], splits: Splits
    ) -> Sweep:
        models = [self._with(setting) for setting in settings]
        scores = [np.zeros((len(settings), len(test), len(targets))) for _, test in splits]
        for _, group in shared_settings(settings, *self._along):
            path = [models[k] for k in group]
            for fold, (train, test) in zip(scores, splits, strict=True):
                fitting, held_out = views.take(train), views.take(test)
                for t, target in enumerate(targets):
                    rules = path[0]._fit_path(fitting, target.take(train), path)
                    fold[group, :, t] = [rule.score(held_out) for rule in rules]
        return Sweep(scores, lambda k: models[k]._fit(views, targets))
