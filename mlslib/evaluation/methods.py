"""The table of methods: what each is called, how it is built, and where it is compared.

The comparisons are Zhou's on ``complete`` data, on a ``single`` modality, on ``incomplete`` data,
on everyone's ``first`` modality and on that ``first+`` whatever else they have, and ``dong``'s.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from mlslib.baselines.attf import Attf
from mlslib.baselines.cca import CCA
from mlslib.baselines.chcnmf import CHCNMF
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
from mlslib.baselines.pca import PCA
from mlslib.baselines.sae import SAE
from mlslib.baselines.scorecomp import ScoreComp
from mlslib.baselines.svd import SVD
from mlslib.baselines.zero import Zero
from mlslib.evaluation.hlrr_experiments import hlrr_method
from mlslib.evaluation.profiles import Profile
from mlslib.grouping import Modalities
from mlslib.models.base import ModalClassifier
from mlslib.models.imls.cv import IMLSCV
from mlslib.models.linear import COSTS
from mlslib.models.tuning import Tuned


@dataclass(frozen=True)
class Method:
    """One row of the table. ``family`` sets the hue of its colour in every figure."""

    name: str
    family: str
    comparisons: str
    build: Callable[[Modalities, Profile], Any]


def build_all(comparison: str, modalities: Modalities, profile: Profile) -> dict[str, Any]:
    """The estimators of one comparison by name, in the table's order."""
    rows = [method for method in METHODS if comparison in method.comparisons.split()]
    return {method.name: method.build(modalities, profile) for method in rows}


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
    return IMLSCV(modalities, scoring="balanced_accuracy", **path)


def cca(modalities: Modalities, _: Profile) -> Tuned:
    """Zhou's ridges, with the sizes that CMLS searches."""
    return with_svm(CCA(modalities), ridge=powers(-4, 2), n_components=range(10, 81, 10))


def mlan(modalities: Modalities, _: Profile) -> Tuned:
    """Zhou's λ. The published nine neighbours give a noisy vote, so a larger number joins."""
    return Tuned(MLAN(modalities), {"n_neighbors": (9, 25), "lam": [k / 50 for k in range(51)]})


def dmf(modalities: Modalities, profile: Profile) -> Tuned:
    """What matters in γ is its side of 1, where the view weights are undefined."""
    return with_svm(
        DMF(modalities),
        n_components=profile.pick((10,), (10, 30), range(10, 51, 10)),
        beta=profile.pick((0.1,), (0.1, 10.0), powers(-5, 2)),
        gamma=profile.pick((0.1, 10.0), (0.1, 10.0), powers(-5, -1) + powers(1, 2)),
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
        "kappa": profile.pick((4.0,), (1.0, 4.0), (1.0, 4.0, 16.0)),
        "tau": profile.pick((0.2, 0.05), (0.2, 0.05), (0.2, 0.05, 0.01)),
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
        "alpha": profile.pick((1.0, 10.0), powers(0, 1), powers(-2, 2)),
        "refit_predictor": (True, False),
    }
    return Tuned(IMVWL(modalities), grid)


def dmkl(modalities: Modalities, profile: Profile) -> Tuned:
    """A third layer doubles the time and hardly changes the kernel."""
    return with_svm(DMKL(modalities), n_layers=profile.pick((2,), (1, 2), (1, 2, 3)))


# Families: proposed, plain, imputation, fusion, incomplete (learners for incomplete data), deep.
METHODS = (
    Method("ORI", "plain", "complete single first", lambda m, _: with_svm(Zero(m))),
    Method(
        "PCA",
        "plain",
        "complete single first",
        lambda m, _: with_svm(PCA(m), variance=(0.3, 0.5, 0.7, 0.8, 0.9, 0.95)),
    ),
    Method(
        "Lasso",
        "plain",
        "complete single first",
        # Zhou's decades, and the half steps where the selection changes most.
        lambda m, _: with_svm(Lasso(m), lam=sorted([*powers(-4, 2), 3, 30], reverse=True)),
    ),
    Method("CCA", "fusion", "complete", cca),
    Method("MLAN", "fusion", "complete", mlan),
    Method("DMF", "fusion", "complete single", dmf),
    Method("MDCR", "fusion", "complete", mdcr),
    Method("SAE", "deep", "complete single first", sae),
    Method("Zero", "imputation", "incomplete dong", lambda m, _: with_svm(Zero(m))),
    Method(
        "KNN",
        "imputation",
        "incomplete",
        lambda m, _: with_svm(KNN(m, weights="distance"), n_neighbors=(5, 10, 15, 20, 25)),
    ),
    Method(
        "KNN",
        "imputation",
        "dong",
        lambda m, _: with_svm(KNN(m), n_neighbors=(3, 5, 7, 9, 11, 15, 20)),
    ),
    Method("iMSF-R", "incomplete", "incomplete", lambda m, _: imsf(m, "square")),
    Method("iMSF-L", "incomplete", "incomplete", lambda m, _: imsf(m, "logistic")),
    Method("MSC", "incomplete", "incomplete first+", msc),
    Method("DAIMC", "incomplete", "incomplete", daimc),
    Method("iMVWL", "incomplete", "incomplete", imvwl),
    # With half of a block missing, generalised cross-validation (None) can settle on the mean.
    Method("EM", "imputation", "dong", lambda m, _: with_svm(EM(m), ridge=(None, 3.0, 1.0))),
    # Dong's ranks barely constrain 93 missing values from 90 observed ones, so lower ones join.
    Method(
        "SVD",
        "imputation",
        "dong",
        lambda m, _: with_svm(SVD(m), rank=(5, 10, 20, 40, 80, 85, 90, 95)),
    ),
    # Dong defines iMSF-2 by the square loss, and then describes it as ScoreComp. Both are here.
    Method("iMSF-1", "incomplete", "dong", lambda m, _: imsf(m, "logistic")),
    Method("iMSF-2", "incomplete", "dong", lambda m, _: imsf(m, "square")),
    Method(
        "ScoreComp",
        "incomplete",
        "dong",
        lambda m, _: Tuned(ScoreComp(m), {"C": powers(-2, 1), "ridge": powers(-2, 2, 2)}),
    ),
    Method("DMKL", "deep", "dong", dmkl),
    Method(
        "CH-CNMF", "fusion", "dong", lambda m, _: with_svm(CHCNMF(m), n_components=(5, 10, 20, 40))
    ),
    Method("SAE", "deep", "dong", lambda m, profile: sae(m, profile, noise=0.2)),
    Method("LR", "plain", "dong", lambda m, _: Tuned(LR(m), {"C": COSTS})),
    Method(
        "Attf", "imputation", "dong", lambda m, _: with_svm(Attf(m), ridge=(0.0, *powers(0, 3)))
    ),
    Method("CMLS", "proposed", "complete single", imls),
    Method("IMLS", "proposed", "incomplete first+", imls),
    Method("hLRR", "proposed", "dong", hlrr_method),
)
