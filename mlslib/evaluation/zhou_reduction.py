"""Measurements of what Eq. 8 reduces to. They use training fits only, so they need no folds."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd
from sklearn.svm import LinearSVC

from mlslib._common import Array
from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.zhou_experiments import incomplete_tasks
from mlslib.grouping import column_positions
from mlslib.models.imls.latent import solver_data
from mlslib.models.views import Scaler, Target
from mlslib.solvers.imls.alm import solve_imls_alm
from mlslib.solvers.imls.exact import ObjectiveProfile, solve_imls_exact
from mlslib.solvers.imls.objective import IMLSData, IMLSSolution
from mlslib.solvers.imls.path import ReducedProblem

# λ, β and γ, spread over the ranges that section 4.5 recommends.
SETTINGS: tuple[tuple[float, float, float], ...] = (
    (0.01, 0.01, 1),
    (0.01, 0.1, 1),
    (0.1, 0.1, 1),
    (0.1, 1, 10),
    (1, 1, 10),
    (1, 10, 10),
)
CURVES = ((0.1, 0.1, 1), (1, 1, 10), (1, 10, 100), (30, 30, 30))
SIZES = 40, 40  # h and C
_MOST_SUBJECTS = 1000


def example_tasks(cohorts: Sequence[Cohort]) -> list[Cohort]:
    """For each cohort, the first of Zhou's tasks on incomplete data that has both classes."""
    chosen = []
    for cohort in cohorts:
        tasks = incomplete_tasks(cohort) if cohort.tasks_of("zhou") else []
        chosen += [task for task in tasks if not Experiment(task, {}).obstacle][:1]
    return chosen


def training_data(task: Cohort) -> IMLSData:
    """A task's scaled subjects; a seeded sample of them if there are very many."""
    task = task.take(np.sort(np.random.default_rng(0).permutation(len(task))[:_MOST_SUBJECTS]))
    X = task.X.to_numpy(dtype=float)
    positions = column_positions(task.modalities, X.shape[1], list(task.X.columns))
    y = np.where(task.is_labelled(task.tasks[0].positive), 1.0, -1.0)
    return solver_data(Scaler.fit(X, positions).transform(X), Target(y, np.ones(len(y))))


def solver_gaps(data: IMLSData, n_seeds: int = 3) -> pd.DataFrame:
    """For each setting: the minimum, how far above it the ALM stops, and the ALM's structure."""
    rows = []
    for setting in SETTINGS:
        exact = solve_imls_exact(data, *setting, *SIZES)
        runs = [solve_imls_alm(data, *setting, *SIZES, seed=seed) for seed in range(n_seeds)]
        excess = [run.objective / exact.objective - 1 for run in runs]
        rows.append(
            {
                "minimum": exact.objective,
                "least excess": min(excess),
                "most excess": max(excess),
                "correlation": min(_least_correlation(run) for run in runs),
                "first direction": min(_first_direction(run) for run in runs),
            }
        )
    return pd.DataFrame(rows, index=[describe(setting) for setting in SETTINGS])


def alm_histories(data: IMLSData, setting: tuple[float, float, float]) -> dict[str, Array]:
    """The objective's excess over the minimum at each iteration, with μ growing and fixed."""
    minimum = solve_imls_exact(data, *setting, *SIZES).objective
    runs = {
        "μ grows by 1.1": solve_imls_alm(data, *setting, *SIZES),
        "μ fixed at 1": solve_imls_alm(data, *setting, *SIZES, 0.0, 600, growth=1.0),
    }
    return {name: run.convergence.history / minimum - 1 for name, run in runs.items()}


def objective_curve(data: IMLSData, setting: tuple[float, float, float]) -> pd.Series:
    """F(s) as a share of the null model's value."""
    profile = ObjectiveProfile(data, *setting, SIZES[1])
    lengths = np.geomspace(30, 1e-3, 60)
    return pd.Series([profile(np.log(s)).F / profile.null_value for s in lengths], index=lengths)


def equivalent_settings(data: IMLSData) -> pd.DataFrame:
    """Settings with the same λβ and λγ²/C, and how far each one's weights are from the first's."""
    settings = pd.DataFrame(
        [(1, 1, 10, 10, 10), (1, 1, 10, 80, 10), (1, 1, 20, 10, 40), (100, 0.01, 1, 10, 10)],
        columns=["λ", "β", "γ", "h", "C"],
    )
    fits = [solve_imls_exact(data, *row) for row in settings.itertuples(index=False)]
    weights = np.array([fit.V @ fit.W.mean(axis=1) for fit in fits])
    return settings.assign(
        **{
            "Features kept": np.count_nonzero(weights, axis=1),
            "Largest change in a weight": np.abs(weights - weights[0]).max(axis=1),
        }
    )


def distance_from_linear_svc(data: IMLSData) -> float:
    """With the first modality alone, the largest difference in a weight from an ℓ1 LinearSVC."""
    has = data.observed[:, 0]
    X, y = data.X[has, data.spans[0]], data.y[has]
    bounds = np.array([0, X.shape[1]])
    problem = ReducedProblem(IMLSData(X, np.ones((len(y), 1), bool), bounds, y, np.ones(len(y))))
    alpha = 0.2 * problem.alpha_max(1.0)
    svc = LinearSVC(penalty="l1", C=0.5 / alpha, intercept_scaling=1e4, tol=1e-8, max_iter=10_000)
    theirs = svc.set_params(random_state=0).fit(X, y).coef_[0]
    return float(np.abs(problem.path(1.0, [alpha]).coef[0] - theirs).max())


def published_grid() -> tuple[int, int]:
    """The number of settings in section 4.1, and of distinct (λβ, λγ²/C) among them."""
    exponents, sizes = range(-6, 4), range(10, 81, 10)
    settings = list(product(exponents, exponents, exponents, sizes, sizes))
    distinct = {(lam + beta, lam + 2 * gamma, C) for lam, beta, gamma, _, C in settings}
    return len(settings), len(distinct)


def describe(setting: tuple[float, float, float]) -> str:
    """λ, β and γ as a label."""
    return "λ = {:g}, β = {:g}, γ = {:g}".format(*setting)


def _least_correlation(solution: IMLSSolution) -> float:
    return float(np.corrcoef((solution.H @ solution.W).T).min())


def _first_direction(solution: IMLSSolution) -> float:
    energy = np.linalg.svd(solution.H, compute_uv=False) ** 2
    return float(energy[0] / energy.sum())
