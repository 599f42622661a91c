"""hLRR's grids, and the experiments that take it apart: Dong 2021's Figs. 3-5 and our ablations."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from mlslib._common import Array
from mlslib.baselines.zero import Zero
from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.experiment import Experiment, per_task, with_gaps
from mlslib.evaluation.profiles import Profile
from mlslib.grouping import Modalities
from mlslib.models.hlrr.cv import HLRRCV
from mlslib.models.hlrr.estimator import HLRR
from mlslib.models.hlrr.transductive import TransductiveHLRR
from mlslib.models.linear import COSTS
from mlslib.models.tuning import Tuned

FULL, SVM = "hLRR", "Zero"
NO_GRAPH, NO_LOW_RANK = "hLRR (no hypergraph)", "hLRR (no low-rank term)"
RAW = "hLRR (no representation)"
TRANSDUCTIVE, DENOISED = "hLRR (transductive)", "hLRR (SVMs on XZ)"
BALANCED, BALANCED_SVM = "hLRR (balanced classes)", "Zero (balanced classes)"

SYMBOLS = {"lam": "λ", "beta": "β", "gamma": "γ"}
CENTRE = {name: getattr(HLRR(), name) for name in SYMBOLS}
# Section 4.5 finds the results comparably good across this range of each parameter.
RECOMMENDED = (0.1, 1.0, 10.0)
PUBLISHED = tuple(10.0**power for power in range(-7, 8))
# The share of cells that get a gross error, and its size in standard deviations.
CORRUPTED_SHARE, CORRUPTION_SIZE = 0.05, 5.0

_QUICK = {"lams": (0.1,), "betas": (10.0,), "gammas": (3.0, 6.0)}
_STANDARD: dict[str, Any] = {"lams": (0.1,), "betas": (1.0, 10.0), "gammas": (1.5, 3.0, 6.0)}
# The published grid, less the values that repeat its new ends. Z is exactly zero for γ ≤ 1/N, and
# a smaller λ or β changes the objective by less than the solver's tolerance.
_PAPER = {"lams": PUBLISHED[2:], "betas": PUBLISHED[3:], "gammas": PUBLISHED[4:]}


def hlrr_method(modalities: Modalities, profile: Profile) -> HLRRCV:
    """hLRR as the comparisons tune it."""
    grid: dict[str, Any] = profile.pick(_QUICK, _STANDARD, _PAPER)
    return HLRRCV(modalities, **grid)


def against_svm(cohort: Cohort, profile: Profile) -> list[Experiment]:
    """Tuned hLRR and a linear SVM on zero-filled features, on the folds of Tables 4-6."""
    return [
        Experiment(t, {FULL: hlrr_method(t.modalities, profile), SVM: _svm(t.modalities)}, profile)
        for t in _tasks(cohort)
    ]


def ablation(cohort: Cohort, profile: Profile) -> list[Experiment]:
    """Remove the hypergraph, the low-rank term and the whole representation in turn."""
    return _variants(
        cohort,
        profile,
        lambda m, grid: {
            # Without the graph's shrinkage the useful γ is lower, so its grid is too.
            NO_GRAPH: HLRRCV(m, **{**grid, "betas": (0.0,), "gammas": (1.0, 1.5, 2.25)}),
            NO_LOW_RANK: HLRRCV(m, **grid, low_rank=False),
            RAW: _raw(m),
        },
    )


def readings(cohort: Cohort, profile: Profile) -> list[Experiment]:
    """Other ways to fill the paper's gaps, to see whether ours holds hLRR back."""
    return _variants(
        cohort,
        profile,
        lambda m, grid: {
            TRANSDUCTIVE: TransductiveHLRR(m, **grid),
            DENOISED: HLRRCV(m, **grid, features="denoised"),
            BALANCED: HLRRCV(m, **grid, class_weight="balanced"),
            SVM: _svm(m),
            BALANCED_SVM: _svm(m, _BalancedZero),
        },
    )


def corrupted(cohort: Cohort, profile: Profile) -> list[Experiment]:
    """The first task of the ablation, with gross errors in training and test subjects alike."""
    clean = ablation(cohort, profile)[0]
    X = clean.cohort.X.astype(float)
    noisy = replace(
        clean.cohort, X=X + X.std().fillna(0).to_numpy() * gross_errors(X.shape, seed=0)
    )
    return [replace(clean, cohort=noisy, estimators={k: clean.estimators[k] for k in (FULL, RAW)})]


def gross_errors(shape: tuple[int, ...], seed: int) -> Array:
    """Zero in most cells, and a large error of either sign in the rest."""
    rng = np.random.default_rng(seed)
    return CORRUPTION_SIZE * rng.choice([-1, 1], shape) * (rng.random(shape) < CORRUPTED_SHARE)


def sweep_values(name: str, profile: Profile) -> list[float]:
    """One parameter's values in Figs. 3-5."""
    outer = profile.pick((1e-3, 1e3), (1e-7, 1e-2, 1e2, 1e7), PUBLISHED)
    return sorted({*outer, *RECOMMENDED, CENTRE[name]})


def sweep_name(name: str, value: float) -> str:
    """A point's name in the results."""
    return f"{FULL} ({SYMBOLS[name]} = {value:g})"


def parameters(cohort: Cohort, profile: Profile) -> list[Experiment]:
    """Figs. 3-5: one parameter varies, the others keep their defaults, and the cost is tuned."""
    points = [(name, value) for name in SYMBOLS for value in sweep_values(name, profile)]

    def estimators(modalities: Modalities) -> dict[str, Any]:
        return {
            sweep_name(name, value): Tuned(
                HLRR(modalities, **{**CENTRE, name: value}), {"C": COSTS}
            )
            for name, value in points
        }

    return [
        Experiment(task, estimators(task.modalities), profile, n_folds=profile.sweep_folds)
        for task in _tasks(cohort)
    ]


DESIGNS = (against_svm, ablation, readings, corrupted, parameters)


class _BalancedZero(Zero):
    class_weight = "balanced"


def _tasks(cohort: Cohort) -> list[Cohort]:
    return per_task(with_gaps(cohort), "dong")


def _svm(modalities: Modalities, kind: type[Zero] = Zero) -> Tuned:
    return Tuned(kind(modalities), {"C": COSTS})


def _raw(modalities: Modalities) -> Tuned:
    return Tuned(HLRR(modalities, features="raw"), {"C": COSTS})


def _variants(
    cohort: Cohort, profile: Profile, others: Callable[[Modalities, dict[str, Any]], dict[str, Any]]
) -> list[Experiment]:
    """hLRR beside some variants on the first repeat's folds, each retuned."""
    grid: dict[str, Any] = profile.pick(_QUICK, _QUICK, _STANDARD)
    return [
        Experiment(
            task,
            {FULL: HLRRCV(task.modalities, **grid), **others(task.modalities, grid)},
            profile,
            n_folds=profile.outer,
        )
        for task in _tasks(cohort)
    ]
