"""IMLSCV against glmnet: `python benchmarks/imls.py [shapes | cohorts | alm]`.

Both tune on the same five folds and then fit all subjects. glmnet walks one path of 20 penalties,
as far down as IMLSCV's three, on data that it gets filled and scaled for free. Its own loop over
folds scores each penalty slowly in Python, so ``fit_glmnet`` replaces that with one product.
"""

import sys
import time
import warnings
from itertools import product

import numpy as np
from glmnet import LogitNet
from scipy.signal import lfilter
from scipy.stats import rankdata
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedKFold
from threadpoolctl import threadpool_limits
from timing import race

from mlslib import IMLS, IMLSCV, load_cohort
from mlslib.baselines import FeatConcatEnsemble
from mlslib.grouping import column_positions
from mlslib.models.views import Scaler

SHAPES = ((600, 183), (20_000, 303), (400, 8_003))
# How many features matter, and the correlation of neighbouring features.
KINDS = {"Sparse": (10, 0.0), "Sparse, correlated": (10, 0.7), "Diffuse": (150, 0.0)}
COHORTS = ("craig-schapiro", "darwin", "abide", "bader", "breast")
INNER = StratifiedKFold(5, shuffle=True, random_state=0)


def make_data(n, width, n_informative, correlation, seed):
    """Labels from a logistic model. Half lack the second modality, and half the small third."""
    rng = np.random.default_rng(seed)
    X = lfilter([1], [1, -correlation], rng.normal(size=(n, width)))
    signal = X[:, rng.permutation(width)[:n_informative]] @ rng.normal(size=n_informative)
    y = (3 * signal / signal.std() + rng.logistic(size=n) > 0.5).astype(int)
    half = (width - 3) // 2
    X[rng.random(n) < 0.5, half:-3] = X[rng.random(n) < 0.5, -3:] = np.nan
    return X, y, {"mri": range(half), "pet": range(half, width - 3), "csf": range(width - 3, width)}


def fit_glmnet(Z, y, folds):
    """The weights at the penalty with the best held-out AUC."""
    whole, auc = LogitNet(n_lambda=20, min_lambda_ratio=0.01, n_splits=0).fit(Z, y), 0
    for train, test in folds:
        path = LogitNet(lambda_path=whole.lambda_path_, n_splits=0).fit(Z[train], y[train])
        ranks = rankdata(Z[test] @ path.coef_path_[0], axis=0)
        auc += ranks[y[test] == 1].mean(axis=0) / (y[test] == 0).sum()
    return whole.coef_path_[0][:, np.argmax(auc)]


def contest(X, y, modalities, rounds):
    """Median seconds, the two fitted IMLSCVs, and a function that gives glmnet's scores."""
    values, folds, found = np.asarray(X, dtype=float), list(INNER.split(X, y)), {}
    positions = column_positions(modalities, X.shape[1], getattr(X, "columns", None))
    scaler = Scaler.fit(values, positions)
    Z = scaler.transform(values).X
    early, whole = (IMLSCV(modalities, cv=folds, early_stopping=on) for on in (True, False))
    contenders = {
        "early": lambda: early.fit(X, y),
        "whole": lambda: whole.fit(X, y),
        "glmnet": lambda: found.update(coef=fit_glmnet(Z, y, folds)),
    }
    seconds = list(race(contenders, rounds, warm_up=False).values())
    return seconds, early, whole, lambda new: scaler.transform(np.asarray(new)).X @ found["coef"]


def shapes():
    print("| Shape | Signal | Settings tried | IMLSCV | All 60 | glmnet | Speed over glmnet's |")
    for (n, width), (kind, signal) in product(SHAPES, KINDS.items()):
        rows = []
        for seed in (3, 4, 5):
            seconds, early, *_ = contest(*make_data(n, width, *signal, seed), 1 + 2 * (n == 600))
            rows.append([len(early.cv_results_["params"]), *seconds, seconds[2] / seconds[0]])
        tried, early, whole, glmnet, ratio = np.median(rows, axis=0)
        low, *_, high = sorted(row[-1] for row in rows)
        print(
            f"| {n:,} × {width:,} | {kind} | {tried:.0f} | {early:.3f} | {whole:.3f} | {glmnet:.3f}"
            f" | {ratio:.1f}× ({low:.1f} to {high:.1f}) |",
            flush=True,
        )


def first_task(cohort):
    task = cohort.tasks[0]
    cohort = cohort.for_task(task)
    return cohort.X, np.asarray(cohort.is_labelled(task.positive), dtype=int), cohort.modalities


def cohorts():
    print("| Cohort | Shape | IMLSCV: s | AUC | All 60: s | AUC | glmnet: s | AUC |")
    for name in COHORTS:
        (X, y, modalities), rows = first_task(load_cohort(name)), []
        for train, test in RepeatedStratifiedKFold(n_repeats=4, random_state=0).split(X, y):
            seconds, early, whole, glmnet = contest(X.iloc[train], y[train], modalities, 1)
            scorers = early.decision_function, whole.decision_function, glmnet
            rows.append([seconds, [roc_auc_score(y[test], f(X.iloc[test])) for f in scorers]])
        cells = " | ".join(f"{value:.3f}" for value in np.mean(rows, axis=0).T.ravel())
        print(f"| `{name}` | {len(X):,} × {X.shape[1]:,} | {cells} |", flush=True)


def alm():
    """One fit by each published solver, to wide data, over settings of the published grid."""
    cohort = load_cohort("bader")
    X, y, modalities = first_task(cohort.select(cohort.pair).complete())
    settings = 10.0 ** np.random.default_rng(0).integers(-6, 4, (20, 3))
    for models in (
        [IMLS(modalities, *setting, 40, 40, solver="alm") for setting in settings],
        [FeatConcatEnsemble(modalities, lam, 40, solver="alm") for lam in (10.0, 100.0)],
    ):
        start = time.process_time()
        for model in models:
            model.fit(X, y)
        print(type(model).__name__, X.shape, f"{(time.process_time() - start) / len(models):.2f} s")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        for width in (23, 203):  # compiles everything
            contest(*make_data(100, width, 10, 0, 0), rounds=1)
        for name in sys.argv[1:] or ("shapes", "cohorts", "alm"):
            {"shapes": shapes, "cohorts": cohorts, "alm": alm}[name]()
