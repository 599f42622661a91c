"""The table of methods: what each is called, and how it is built and tuned.

The book, the commands and the audit all build their estimators here, so one name means one
estimator everywhere.
"""

import inspect
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple, TypeAlias

from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags

from mlslib import baselines as b
from mlslib._common import InputError, listing
from mlslib.baselines.base import RepresentationSVM
from mlslib.baselines.ordinary import Boosting, Forest, KernelSVM, Logistic
from mlslib.evaluation.profiles import Profile, get_profile
from mlslib.grouping import Modalities
from mlslib.models.base import ModalClassifier
from mlslib.models.fusion.estimator import FusionClassifier
from mlslib.models.hlrr.cv import HLRRCV
from mlslib.models.imls.cv import IMLSCV
from mlslib.models.linear import COSTS
from mlslib.models.tuning import Tuned

Builder: TypeAlias = Callable[[Modalities, Profile], Any]


@dataclass(frozen=True)
class Method:
    """One row of the table. ``family`` sets the hue of its colour in every figure.

    ``reduced`` says what the method lacks of its source, if that is much. Figures mark such rows.
    """

    name: str
    family: str
    build: Builder
    reduced: str = ""


def build(
    names: str | Iterable[str], modalities: Modalities, profile: Profile | str = "quick"
) -> dict[str, Any]:
    """Unfitted estimators by name, each of which tunes itself when it is fitted.

    Parameters
    ----------
    names : str or sequence of str
        Rows of ``METHODS``, in which letter case, spaces and hyphens do not matter, or your own
        classes as ``package.module:Class``. One string may hold several, with commas between them.
    modalities : dict or None
        The columns of each modality.
    profile : Profile or str
        Sets the size of the grids.

    Examples
    --------
    >>> list(build(["imls", "Zero", "sklearn.svm:SVC"], {"csf": ["tau", "p_tau"]}))
    ['IMLS', 'Zero', 'SVC']
    """
    return {row.name: row.build(modalities, get_profile(profile)) for row in find_methods(names)}


def method_names(names: str | Iterable[str]) -> list[str]:
    """The keys that ``build`` would give.

    Parameters
    ----------
    names : str or sequence of str
        As for ``build``.

    Examples
    --------
    >>> method_names("hlrr, rbf-svm")
    ['hLRR', 'RBF SVM']
    """
    return [row.name for row in find_methods(names)]


def find_methods(names: str | Iterable[str]) -> list[Method]:
    """The row for each name, once. See ``build`` for the forms of a name."""
    rows = {_plain(name): row for name, row in (METHODS | _ALSO_CALLED).items()}
    found: dict[str, Method] = {}
    for name in map(str.strip, names.split(",") if isinstance(names, str) else names):
        if ":" in name:
            row = _imported(name)
            taken = _plain(row.name) in rows or row.name in {r.name for r in found.values()}
            found.setdefault(name, Method(name, row.family, row.build) if taken else row)
        elif known := rows.get(_plain(name)):
            found.setdefault(known.name, known)
        else:
            raise InputError(
                f"{listing([name])} is not a method. Choose from {', '.join(METHODS)}, "
                "or name a class of your own as package.module:Class."
            )
    return list(found.values())


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def _imported(address: str) -> Method:
    # As in a notebook or under `python -m`, a module in the current folder counts.
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    try:
        kind = resolve_name(address)
    except (ImportError, AttributeError, ValueError, SyntaxError) as error:
        raise InputError(f"The method {listing([address])} cannot be imported: {error}") from None
    scores = hasattr(kind, "decision_function") or hasattr(kind, "predict_proba")
    if not (inspect.isclass(kind) and hasattr(kind, "get_params") and scores):
        raise InputError(
            f"{listing([address])} is not a scikit-learn classifier with decision_function or "
            "predict_proba."
        )
    return Method(kind.__name__, "added", partial(_adapted, kind))


def _adapted(kind: type, modalities: Modalities, _: Profile) -> Any:
    """A user's class, given what it needs to face the same data as the others."""
    is_modal = "modalities" in inspect.signature(kind).parameters
    try:
        model = kind(modalities=modalities) if is_modal else kind()
    except TypeError as error:
        raise InputError(f"Every parameter of {kind.__name__} needs a default: {error}") from None
    if is_modal:
        grid = getattr(kind, "grid", None)
        return Tuned(model, grid) if grid and isinstance(model, ModalClassifier) else model
    columns = [column for block in (modalities or {}).values() for column in block]
    steps = [ColumnTransformer([("used", "passthrough", columns)])] if columns else []
    if not get_tags(model).input_tags.allow_nan:
        steps += [SimpleImputer(keep_empty_features=True), StandardScaler()]
    return make_pipeline(*steps, model)


def powers(low: int, high: int, step: int = 1) -> list[float]:
    """Powers of ten, both ends included."""
    return [10.0**power for power in range(low, high + 1, step)]


def with_svm(estimator: ModalClassifier, **grid: Sequence[Any]) -> Tuned:
    """Tune over a grid, and over the final SVM's cost."""
    return Tuned(estimator, {**grid, "C": COSTS})


def imls(modalities: Modalities, profile: Profile) -> IMLSCV:
    """CMLS and IMLS at their optimum, tuned like every other method."""
    # From late fusion to full agreement, and from no feature to almost no penalty.
    wide = {"kappas": (1e-3, 0.1, 0.5, 3.0, 10.0, 100.0), "n_alphas": 40, "eps": 1e-4}
    path: dict[str, Any] = profile.pick({}, {}, wide)
    return IMLSCV(modalities, **path)


def hlrr(modalities: Modalities, profile: Profile) -> HLRRCV:
    """The widest grid is the published one, less the values that repeat its new ends.

    Z is exactly zero for γ ≤ 1/N, and a smaller λ or β changes the objective by less than the
    solver's tolerance.
    """
    return HLRRCV(
        modalities,
        lams=profile.pick((0.1,), (0.1,), tuple(powers(-5, 7))),
        betas=profile.pick((10.0,), (1.0, 10.0), tuple(powers(-4, 7))),
        gammas=profile.pick((3.0, 6.0), (1.5, 3.0, 6.0), tuple(powers(-3, 7))),
    )


class _By(NamedTuple):
    """The values that each profile tries for one parameter."""

    quick: Sequence[Any]
    standard: Sequence[Any]
    paper: Sequence[Any]


def _tuned(estimator: ModalClassifier, **grid: Sequence[Any]) -> Builder:
    """Tune over this grid, and over the SVM's cost if the method has two steps."""

    def tuned(modalities: Modalities, profile: Profile) -> Tuned:
        own = {name: profile.pick(*v) if isinstance(v, _By) else v for name, v in grid.items()}
        model = clone(estimator).set_params(modalities=modalities)
        return with_svm(model, **own) if isinstance(model, RepresentationSVM) else Tuned(model, own)

    return tuned


_SIZES = range(10, 81, 10)
_FIFTIETHS = [k / 50 for k in range(51)]
_RANKS = (5, 10, 20, 40, 80, 85, 90, 95)
# The bottom layer takes most of the time, so the thinned grids share one.
_WIDTHS = _By(
    [(300, 50, 30)],
    [(300, 50, 20), (300, 50, 30)],
    list(product((100, 300, 500), (50, 100), (10, 20, 30))),
)
_IMSF_SHARES = (0.6, 0.3, 0.2, 0.1, 0.03, 0.01, 1e-3, 1e-4)

# Where the papers have two names for one estimator, both are rows.
_FAMILIES: dict[str, dict[str, Builder]] = {
    "proposed": {
        "Fusion": lambda m, _: FusionClassifier(m),
        "CMLS": imls,
        "IMLS": imls,
        "hLRR": hlrr,
    },
    "plain": {
        "ORI": _tuned(b.Zero()),
        "PCA": _tuned(b.PCA(), variance=(0.3, 0.5, 0.7, 0.8, 0.9, 0.95)),
        # Zhou's decades, and the steps where the selection changes most.
        "Lasso": _tuned(b.Lasso(), lam=sorted([*powers(-4, 2), 3, 20, 30], reverse=True), C=COSTS),
        "LR": _tuned(b.LR(), C=COSTS),
        "FeatConcat": _tuned(
            b.FeatConcatEnsemble(n_classifiers=40, growth=1.1),
            lam=_By(powers(-2, 3)[::-1], powers(-2, 3)[::-1], powers(-6, 3)[::-1]),
        ),
        "Clip": _tuned(b.Clip(), level=(None, 3.0, 2.0, 1.5, 1.0)),
    },
    "imputation": {
        "Zero": _tuned(b.Zero()),
        "KNN": _tuned(b.KNN(weights="distance"), n_neighbors=(5, 10, 15, 20, 25)),
        "KNN-mean": _tuned(b.KNN(), n_neighbors=(3, 5, 7, 9, 11, 15, 20)),
        # With half of a block missing, generalised cross-validation (None) can settle on the mean.
        "EM": _tuned(b.EM(), ridge=(None, 3.0, 1.0)),
        # Dong's ranks barely constrain 93 missing values from 90 observed, so lower ones join.
        "SVD": _tuned(b.SVD(), rank=_By(_RANKS[:5], _RANKS, _RANKS)),
        "Attf": _tuned(b.Attf(), ridge=(0.0, *powers(0, 3))),
    },
    "fusion": {
        "CCA": _tuned(
            b.CCA(),
            ridge=_By((0.01, 1.0, 10.0, 100.0), powers(-4, 2), powers(-4, 2)),
            n_components=_By((10, 20, 40, 80), _SIZES, _SIZES),
        ),
        # The published nine neighbours give a noisy vote. A λ above 0.1 makes most votes unanimous.
        "MLAN": _tuned(
            b.MLAN(),
            n_neighbors=(9, 25, 50, 100),
            lam=_By((0.0, 0.02, 0.1), (0.0, 0.02, 0.04, 0.1, 0.2, 1.0), _FIFTIETHS),
        ),
        # The authors' lower layer. What matters in γ is its side of 1, where it is undefined.
        "DMF": _tuned(
            b.DMF(n_hidden=100),
            n_components=_By((10, 30), (10, 30, 50), _SIZES[:5]),
            beta=_By((1.0,), (1.0,), powers(-5, 2)),
            gamma=_By((0.1,), (0.1, 10.0), powers(-5, -1) + powers(1, 2)),
        ),
        "MDCR": _tuned(
            b.MDCR(),
            n_components=_By((10, 20), (10, 20, 40), _SIZES),
            lam=_By((0.5, 2.0), (0.0, 0.5, 1.0, 2.0, 4.0), [k / 2 for k in range(9)]),
        ),
        "CH-CNMF": _tuned(b.CHCNMF(), n_components=(5, 10, 20, 40)),
    },
    "incomplete": {
        "iMSF-R": _tuned(b.IMSF(loss="square"), lam=_IMSF_SHARES),
        "iMSF-L": _tuned(b.IMSF(loss="logistic"), lam=_IMSF_SHARES),
        "iMSF-1": _tuned(b.IMSF(loss="logistic"), lam=_IMSF_SHARES),
        "iMSF-2": _tuned(b.IMSF(loss="square"), lam=_IMSF_SHARES),
        # κ changes little, and the weakest selection costs most.
        "MSC": _tuned(
            b.MSC(),
            lam=_By((0.3, 0.1), (0.3, 0.1), (0.3, 0.1, 0.01)),
            kappa=_By((1.0,), (1.0, 4.0), (1.0, 4.0, 16.0)),
            tau=_By((0.4, 0.2), (0.4, 0.2, 0.05), (0.4, 0.2, 0.05, 0.01)),
        ),
        # The number of components matters far more than either penalty.
        "DAIMC": _tuned(
            b.DAIMC(),
            n_components=_By((10, 20, 40), (10, 20, 40), (2, 10, 20, 40)),
            alpha=_By((10.0,), (0.1, 1000.0), powers(-1, 3, 2)),
            beta=_By((1.0,), (1.0,), powers(-1, 1)),
        ),
        # Many components memorise the labels, so the grids start low.
        "iMVWL": _tuned(
            b.IMVWL(beta=0.1),
            n_components=_By((5,), (5, 10), (5, 10, 20, 40)),
            alpha=_By((3.0,), powers(0, 1), powers(-2, 2)),
            refit_predictor=(True, False),
        ),
        "ScoreComp": _tuned(b.ScoreComp(), C=(0.03, 0.1, 0.3, 1.0, 10.0), ridge=(1.0, 100.0)),
    },
    "deep": {
        "SAE": _tuned(b.SAE(), widths=_WIDTHS),
        "DSAE": _tuned(b.SAE(noise=0.2), widths=_WIDTHS),
        # A third layer doubles the time and hardly changes the kernel.
        "DMKL": _tuned(b.DMKL(), n_layers=_By((2,), (1, 2), (1, 2, 3)), C=COSTS),
    },
    "ordinary": {
        "Logistic": _tuned(Logistic(), C=sorted([*powers(-4, 2), 3e-3, 0.03, 0.3])),
        "RBF SVM": _tuned(KernelSVM(), gamma=(0.03, 0.2, 1.0), C=(0.1, 1.0, 10.0, 100.0)),
        "Forest": _tuned(Forest(), breadth=(1.0, 3.0), min_leaf=(5, 1)),
        "Boosting": _tuned(Boosting(), depth=(1, 3), n_trees=(25, 50, 100, 200)),
    },
}
_REDUCED = {
    "Attf": "It is rebuilt from its abstract, and has no second cohort to draw on.",
    "MLAN": "New subjects join the graph one at a time, which leaves a neighbour vote.",
    "CH-CNMF": "It has no convolution, because subjects have no order in time.",
    "MSC": "It selects features for one target only, and does not select subjects.",
    "iMVWL": "It is rebuilt from its abstract, and has one label in place of many.",
}
METHODS = {
    name: Method(name, family, builder, _REDUCED.get(name, ""))
    for family, rows in _FAMILIES.items()
    for name, builder in rows.items()
}
# The classes' own names, where they differ from a row's by more than case and hyphens.
_ALSO_CALLED = {"IMSF": METHODS["iMSF-L"], "FeatConcatEnsemble": METHODS["FeatConcat"]}
