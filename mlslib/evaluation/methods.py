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
from typing import Any

from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags

from mlslib._common import InputError, listing
from mlslib.baselines.attf import Attf
from mlslib.baselines.cca import CCA
from mlslib.baselines.chcnmf import CHCNMF
from mlslib.baselines.clip import Clip
from mlslib.baselines.concat import FeatConcatEnsemble
from mlslib.baselines.daimc import DAIMC
from mlslib.baselines.dmf import DMF
from mlslib.baselines.dmkl import DMKL
from mlslib.baselines.em import EM
from mlslib.baselines.imsf import IMSF
from mlslib.baselines.imvwl import IMVWL
from mlslib.baselines.knn import KNN
from mlslib.baselines.lasso import Lasso
from mlslib.baselines.lr import LR
from mlslib.baselines.mdcr import MDCR
from mlslib.baselines.mlan import MLAN
from mlslib.baselines.msc import MSC
from mlslib.baselines.ordinary import Boosting, Forest, KernelSVM, Logistic
from mlslib.baselines.pca import PCA
from mlslib.baselines.sae import SAE
from mlslib.baselines.scorecomp import ScoreComp
from mlslib.baselines.svd import SVD
from mlslib.baselines.zero import Zero
from mlslib.evaluation.profiles import Profile, get_profile
from mlslib.grouping import Modalities
from mlslib.models.base import ModalClassifier
from mlslib.models.fusion.estimator import FusionClassifier
from mlslib.models.hlrr.cv import HLRRCV
from mlslib.models.imls.cv import IMLSCV
from mlslib.models.linear import COSTS
from mlslib.models.tuning import Tuned


@dataclass(frozen=True)
class Method:
    """One row of the table. ``family`` sets the hue of its colour in every figure.

    ``reduced`` says what the method lacks of its source, if that is much. Figures mark such rows.
    """

    name: str
    family: str
    build: Callable[[Modalities, Profile], Any]
    reduced: str = ""


def build(
    names: str | Iterable[str], modalities: Modalities, profile: Profile | str = "quick"
) -> dict[str, Any]:
    """Unfitted estimators by name, each of which tunes itself when it is fitted.

    Parameters
    ----------
    names : str or sequence of str
        Rows of ``METHODS`` in any letter case, or your own classes as ``package.module:Class``.
        One string may hold several, with commas between them.
    modalities : dict or None
    profile : Profile or str
        Sets the size of the grids.

    Examples
    --------
    >>> list(build(["imls", "Zero", "sklearn.svm:SVC"], {"csf": ["tau", "p_tau"]}))
    ['IMLS', 'Zero', 'SVC']
    """
    return {row.name: row.build(modalities, get_profile(profile)) for row in find_methods(names)}


def method_names(names: str | Iterable[str]) -> list[str]:
    """The keys that ``build`` would give."""
    return [row.name for row in find_methods(names)]


def find_methods(names: str | Iterable[str]) -> list[Method]:
    """The row for each name, once. See ``build`` for the forms of a name."""
    rows = {name.lower(): row for name, row in METHODS.items()}
    found: dict[str, Method] = {}
    for name in map(str.strip, names.split(",") if isinstance(names, str) else names):
        if ":" in name:
            row = _imported(name)
            taken = row.name.lower() in rows or row.name in {r.name for r in found.values()}
            found.setdefault(name, Method(name, row.family, row.build) if taken else row)
        elif name.lower() in rows:
            found.setdefault(name.lower(), rows[name.lower()])
        else:
            raise InputError(
                f"{listing([name])} is not a method. Choose from {', '.join(METHODS)}, "
                "or name a class of your own as package.module:Class."
            )
    return list(found.values())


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


def cca(modalities: Modalities, profile: Profile) -> Tuned:
    """Zhou's ridges, with the sizes that CMLS searches."""
    ridges, sizes = powers(-4, 2), range(10, 81, 10)
    return with_svm(
        CCA(modalities),
        ridge=profile.pick((0.01, 1.0, 10.0, 100.0), ridges, ridges),
        n_components=profile.pick((10, 20, 40, 80), sizes, sizes),
    )


def svd(modalities: Modalities, profile: Profile) -> Tuned:
    """Dong's ranks barely constrain 93 missing values from 90 observed ones, so lower ones join."""
    ranks = (5, 10, 20, 40, 80, 85, 90, 95)
    return with_svm(SVD(modalities), rank=profile.pick(ranks[:5], ranks, ranks))


def mlan(modalities: Modalities, profile: Profile) -> Tuned:
    """The published nine neighbours give a noisy vote. A λ above 0.1 makes most votes unanimous."""
    lams = profile.pick(
        (0.0, 0.02, 0.1), (0.0, 0.02, 0.04, 0.1, 0.2, 1.0), [k / 50 for k in range(51)]
    )
    return Tuned(MLAN(modalities), {"n_neighbors": (9, 25, 50, 100), "lam": lams})


def dmf(modalities: Modalities, profile: Profile) -> Tuned:
    """The authors' lower layer. What matters in γ is its side of 1, where it is undefined."""
    return with_svm(
        DMF(modalities, n_hidden=100),
        n_components=profile.pick((10, 30), (10, 30, 50), range(10, 51, 10)),
        beta=profile.pick((1.0,), (1.0,), powers(-5, 2)),
        gamma=profile.pick((0.1,), (0.1, 10.0), powers(-5, -1) + powers(1, 2)),
    )


def mdcr(modalities: Modalities, profile: Profile) -> Tuned:
    """Zhou's λ runs from 0 to 4 in halves."""
    return with_svm(
        MDCR(modalities),
        n_components=profile.pick((10, 20), (10, 20, 40), range(10, 81, 10)),
        lam=profile.pick((0.5, 2.0), (0.0, 0.5, 1.0, 2.0, 4.0), [k / 2 for k in range(9)]),
    )


def sae(modalities: Modalities, profile: Profile, noise: float = 0.0) -> Tuned:
    """The bottom layer takes most of the time, so the thinned grids share one."""
    bottom = profile.pick((300,), (300,), (100, 300, 500))
    middle = profile.pick((50,), (50,), (50, 100))
    top = profile.pick((30,), (20, 30), (10, 20, 30))
    return with_svm(SAE(modalities, noise=noise), widths=list(product(bottom, middle, top)))


def imsf(modalities: Modalities, loss: str) -> Tuned:
    """Penalties as shares of the one that removes every feature."""
    return Tuned(IMSF(modalities, loss), {"lam": (0.6, 0.3, 0.2, 0.1, 0.03, 0.01, 1e-3, 1e-4)})


def msc(modalities: Modalities, profile: Profile) -> Tuned:
    """κ changes little, and the weakest selection costs most."""
    grid = {
        "lam": profile.pick((0.3, 0.1), (0.3, 0.1), (0.3, 0.1, 0.01)),
        "kappa": profile.pick((1.0,), (1.0, 4.0), (1.0, 4.0, 16.0)),
        "tau": profile.pick((0.4, 0.2), (0.4, 0.2, 0.05), (0.4, 0.2, 0.05, 0.01)),
    }
    return Tuned(MSC(modalities), grid)


def daimc(modalities: Modalities, profile: Profile) -> Tuned:
    """The number of components matters far more than either penalty."""
    return with_svm(
        DAIMC(modalities),
        n_components=profile.pick((10, 20, 40), (10, 20, 40), (2, 10, 20, 40)),
        alpha=profile.pick((10.0,), (0.1, 1000.0), powers(-1, 3, 2)),
        beta=profile.pick((1.0,), (1.0,), powers(-1, 1)),
    )


def imvwl(modalities: Modalities, profile: Profile) -> Tuned:
    """Many components memorise the labels, so the grids start low."""
    grid = {
        "n_components": profile.pick((5,), (5, 10), (5, 10, 20, 40)),
        "alpha": profile.pick((3.0,), powers(0, 1), powers(-2, 2)),
        "refit_predictor": (True, False),
    }
    return Tuned(IMVWL(modalities, beta=0.1), grid)


def dmkl(modalities: Modalities, profile: Profile) -> Tuned:
    """A third layer doubles the time and hardly changes the kernel."""
    return with_svm(DMKL(modalities), n_layers=profile.pick((2,), (1, 2), (1, 2, 3)))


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


def concatenation(modalities: Modalities, profile: Profile) -> Tuned:
    """Zhou's forty classifiers without the latent space, at their optimum."""
    lams = profile.pick(powers(-2, 3), powers(-2, 3), powers(-6, 3))
    return Tuned(FeatConcatEnsemble(modalities, n_classifiers=40, growth=1.1), {"lam": lams[::-1]})


def ordinary(kind: type, **grid: Sequence[Any]) -> Callable[[Modalities, Profile], Tuned]:
    """One of scikit-learn's classifiers, on the same grid in every profile."""
    return lambda modalities, _: Tuned(kind(modalities), grid)


# Families: proposed, plain, imputation, fusion, incomplete (learners for incomplete data), deep
# and ordinary. Where the papers have two names for one estimator, both are rows.
_ROWS = (
    Method("Fusion", "proposed", lambda m, _: FusionClassifier(m)),
    Method("CMLS", "proposed", imls),
    Method("IMLS", "proposed", imls),
    Method("hLRR", "proposed", hlrr),
    Method("ORI", "plain", lambda m, _: with_svm(Zero(m))),
    Method("PCA", "plain", lambda m, _: with_svm(PCA(m), variance=(0.3, 0.5, 0.7, 0.8, 0.9, 0.95))),
    Method(
        "Lasso",
        "plain",
        # Zhou's decades, and the steps where the selection changes most.
        lambda m, _: with_svm(Lasso(m), lam=sorted([*powers(-4, 2), 3, 20, 30], reverse=True)),
    ),
    Method("LR", "plain", lambda m, _: Tuned(LR(m), {"C": COSTS})),
    Method("FeatConcat", "plain", concatenation),
    Method("Clip", "plain", lambda m, _: with_svm(Clip(m), level=(None, 3.0, 2.0, 1.5, 1.0))),
    Method("Zero", "imputation", lambda m, _: with_svm(Zero(m))),
    Method(
        "KNN",
        "imputation",
        lambda m, _: with_svm(KNN(m, weights="distance"), n_neighbors=(5, 10, 15, 20, 25)),
    ),
    Method(
        "KNN-mean",
        "imputation",
        lambda m, _: with_svm(KNN(m), n_neighbors=(3, 5, 7, 9, 11, 15, 20)),
    ),
    # With half of a block missing, generalised cross-validation (None) can settle on the mean.
    Method("EM", "imputation", lambda m, _: with_svm(EM(m), ridge=(None, 3.0, 1.0))),
    Method("SVD", "imputation", svd),
    Method(
        "Attf",
        "imputation",
        lambda m, _: with_svm(Attf(m), ridge=(0.0, *powers(0, 3))),
        reduced="It is rebuilt from its abstract, and has no second cohort to draw on.",
    ),
    Method("CCA", "fusion", cca),
    Method(
        "MLAN",
        "fusion",
        mlan,
        reduced="New subjects join the graph one at a time, which leaves a neighbour vote.",
    ),
    Method("DMF", "fusion", dmf),
    Method("MDCR", "fusion", mdcr),
    Method(
        "CH-CNMF",
        "fusion",
        lambda m, _: with_svm(CHCNMF(m), n_components=(5, 10, 20, 40)),
        reduced="It has no convolution, because subjects have no order in time.",
    ),
    Method("iMSF-R", "incomplete", lambda m, _: imsf(m, "square")),
    Method("iMSF-L", "incomplete", lambda m, _: imsf(m, "logistic")),
    Method("iMSF-1", "incomplete", lambda m, _: imsf(m, "logistic")),
    Method("iMSF-2", "incomplete", lambda m, _: imsf(m, "square")),
    Method(
        "MSC",
        "incomplete",
        msc,
        reduced="It selects features for one target only, and does not select subjects.",
    ),
    Method("DAIMC", "incomplete", daimc),
    Method(
        "iMVWL",
        "incomplete",
        imvwl,
        reduced="It is rebuilt from its abstract, and has one label in place of many.",
    ),
    Method(
        "ScoreComp",
        "incomplete",
        lambda m, _: Tuned(ScoreComp(m), {"C": (0.03, 0.1, 0.3, 1.0, 10.0), "ridge": (1.0, 100.0)}),
    ),
    Method("SAE", "deep", sae),
    Method("DSAE", "deep", partial(sae, noise=0.2)),
    Method("DMKL", "deep", dmkl),
    Method(
        "Logistic",
        "ordinary",
        ordinary(Logistic, C=(1e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1.0, 10.0, 100.0)),
    ),
    Method(
        "RBF SVM",
        "ordinary",
        ordinary(KernelSVM, gamma=(0.03, 0.2, 1.0), C=(0.1, 1.0, 10.0, 100.0)),
    ),
    Method("Forest", "ordinary", ordinary(Forest, breadth=(1.0, 3.0), min_leaf=(5, 1))),
    Method("Boosting", "ordinary", ordinary(Boosting, depth=(1, 3), n_trees=(25, 50, 100, 200))),
)
METHODS = {row.name: row for row in _ROWS}
