"""A whole IMLSCV fit over 60 settings against its peers over 20: `python benchmarks/imls.py`.

The peers get filled and scaled data and IMLSCV's folds for free. IMLSCV starts from the raw table.
"""

import argparse
import time
import tracemalloc
import warnings

import numpy as np
from skglm.datafits import Logistic
from skglm.penalties import L1
from skglm.solvers import AndersonCD, ProxNewton
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import LinearSVC, l1_min_c
from timing import race

from mlslib import IMLSCV
from mlslib.grouping import column_positions
from mlslib.models.imls.latent import solver_data
from mlslib.models.views import Scaler, Target
from mlslib.solvers.imls.path import ReducedProblem

N_SETTINGS = 20
PATIENCE = 25  # seconds after which a search is abandoned
DEPTH = 0.01  # the sparse peers walk as far down their paths as IMLSCV does


def make_data(n, width, seed):
    """Two correlated modalities with ten informative features each; half lack the second."""
    rng = np.random.default_rng(seed)
    y = np.where(rng.random(n) < 0.4, 1, -1)
    X = rng.normal(size=(n, width)) + 0.6 * rng.normal(size=(n, 5)) @ rng.random((5, width))
    half = width // 2
    X[:, np.r_[:10, half : half + 10]] += 0.25 * y[:, None]
    X[rng.permutation(n)[: n // 2], half:] = np.nan
    return X, y, {"mri": range(half), "pet": range(half, width)}


def search(path, X, y, folds):
    """Cross-validate a function that yields one linear model per setting, and refit the best."""
    start, accuracy = time.process_time(), np.zeros(N_SETTINGS)
    for train, test in folds:
        for k, (w, b) in enumerate(path(X[train], y[train])):
            accuracy[k] += np.mean(np.sign(X[test] @ w + b) == y[test])
            if time.process_time() - start > PATIENCE:
                return
    list(path(X, y, int(accuracy.argmax())))


def skglm_path(solver):
    def path(X, y, only=None):
        X, y = np.asfortranarray(X), y.astype(float)
        alphas = np.abs(X.T @ y).max() / (2 * len(y)) * np.geomspace(1, DEPTH, N_SETTINGS)
        w, Xw = np.zeros(X.shape[1] + 1), np.zeros(len(y))
        for alpha in alphas if only is None else alphas[[only]]:
            w = solver.solve(X, y, Logistic(), L1(alpha), w, Xw)[0]
            Xw = X @ w[:-1] + w[-1]
            yield w[:-1], w[-1]

    return path


def svc_path(X, y, only=None):
    costs = l1_min_c(X, y) / np.geomspace(1, DEPTH, N_SETTINGS)
    for cost in costs if only is None else costs[[only]]:
        model = LinearSVC(penalty="l1", C=cost).fit(X, y)
        yield model.coef_[0], model.intercept_[0]


def worst_residual(model, views, y, folds):
    """The largest KKT violation, relative to α, on any path of any fold."""
    data = solver_data(views, Target(y.astype(float), np.ones(len(y))))
    ratios = np.array(model.grid_["alpha_ratio"])
    problems = [ReducedProblem(data, train) for train, _ in folds]
    return max(
        problem.path(kappa, ratios * problem.alpha_max(kappa)).residual.max()
        for problem in problems
        for kappa in model.grid_["kappa"]
    )


def compare(n, width, seed, rounds, show=print):
    X, y, modalities = make_data(n, width, seed)
    views = Scaler.fit(X, column_positions(modalities, width)).transform(X)
    Z, folds = views.X, list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))
    model = IMLSCV(modalities, cv=folds)
    seconds = race(
        {
            "IMLSCV": lambda: model.fit(X, y),
            "LogisticRegressionCV": lambda: LogisticRegressionCV(Cs=N_SETTINGS, cv=folds).fit(Z, y),
            "skglm, ProxNewton": lambda: search(skglm_path(ProxNewton()), Z, y, folds),
            "skglm, AndersonCD": lambda: search(skglm_path(AndersonCD()), Z, y, folds),
            "LinearSVC, l1": lambda: search(svc_path, Z, y, folds),
        },
        rounds,
        warm_up=False,
    )
    show(f"{n} x {width}, seed {seed}, {len(model.cv_results_['params'])} settings")
    for name, taken in seconds.items():
        abandoned = " (abandoned)" * (taken > PATIENCE and not name.endswith("CV"))
        show(f"  {name:22}{taken:8.3f} s{taken / seconds['IMLSCV']:7.1f}x{abandoned}")
    show(f"  worst KKT residual / alpha: {worst_residual(model, views, y, folds):.0e}")
    tracemalloc.start()
    model.fit(X, y)
    show(f"  peak memory / input: {tracemalloc.get_traced_memory()[1] / X.nbytes:.1f}")
    tracemalloc.stop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", type=int, nargs=2, default=(530, 186))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    compare(100, 40, 0, 1, show=str)  # compiles everything
    compare(*options.shape, options.seed, options.rounds)
