"""How long a run will take, from a small sample of its work."""

import time
import warnings
from collections.abc import Sequence
from dataclasses import replace
from numbers import Number
from typing import Any, NamedTuple

import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone

from mlslib._common import Array, Split
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.runner import Job, distinct_jobs, evaluate, job_keys
from mlslib.evaluation.store import Store
from mlslib.identity import Identifier
from mlslib.models.tuning import TunedClassifier, expand, shared_settings

_PATHS = ("C", "alpha_ratio")
_MOST_PIECES = 32


class Estimate(NamedTuple):
    """Outer folds still to run, the models that they fit, and their seconds on one core."""

    folds: int
    fits: int
    seconds: float

    def __str__(self) -> str:
        return (
            f"{self.folds:,} outer folds to run, with {self.fits:,} fits. "
            f"Estimate: {self.seconds / 3600:,.1f} core-hours, from a sample of each method."
        )


def estimate(experiments: Sequence[Experiment], store: Store | None, n_jobs: int = -1) -> Estimate:
    """Time one fold of each method, on a few middling settings, and scale up."""
    alike: dict[str, list[Job]] = {}
    kinds = {id(m): _kind(m) for e in experiments for m in e.estimators.values()}
    identify = Identifier()
    keys = [job_keys(experiment, identify) for experiment in experiments]
    for key, job in distinct_jobs(experiments, keys).items():
        if not (store and store.get(key)):
            alike.setdefault(kinds[id(job.estimator)], []).append(job)
    middling = {kind: jobs[len(jobs) // 2] for kind, jobs in alike.items()}
    tuned = {k: job for k, job in middling.items() if isinstance(job.estimator, TunedClassifier)}
    timings = Parallel(n_jobs, max_nbytes=None)(
        delayed(_sample)(*job.arguments[:-1]) for job in tuned.values()
    )
    samples = dict(zip(tuned, timings, strict=True))
    # Any other method runs one whole fold, where a crash is only a failed fold.
    whole = [
        replace(job.experiment, estimators={kind: job.estimator}, n_folds=1)
        for kind, job in middling.items()
        if kind not in tuned
    ]
    for results in evaluate(whole, None, n_jobs, progress=False):
        samples |= {k: (1, sum(own[0].seconds.values())) for k, own in results.folds.items()}
    scaled = [(len(jobs), *(len(jobs) * n for n in samples[kind])) for kind, jobs in alike.items()]
    return Estimate(*map(sum, zip((0, 0, 0.0), *scaled, strict=True)))


def _kind(estimator: Any) -> str:
    """Estimators that differ only in single numbers, such as a sweep's, share one timing."""
    params = {"": estimator, **estimator.get_params()}
    return repr(
        {
            name: type(value) if hasattr(value, "get_params") else value
            for name, value in params.items()
            if not isinstance(value, Number)
        }
    )


def _sample(
    model: Any, X: pd.DataFrame, y: Array, split: Split, inner: list[Split]
) -> tuple[int, float]:
    """The fits and seconds of one outer fold."""
    model, train = clone(model), split[0]
    views, targets = model._prepare(X.iloc[train], y[train])
    settings = expand(model._grid(views))
    template = model._template()
    # A whole path of costs or of α is one piece of work. The pieces in a group share a start.
    groups = shared_settings(settings, *_PATHS, *getattr(template, "_along", ()))
    group = [settings[k] for k in groups[len(groups) // 2][1]]
    pieces = [members for _, members in shared_settings(group, *_PATHS)]
    sample = [group[k] for piece in pieces[:: -(-len(pieces) // _MOST_PIECES)] for k in piece]
    with warnings.catch_warnings(action="ignore"):
        template._sweep(views, targets, sample[:1], inner[:1])  # compiling is paid for only once
        start = time.process_time()
        template._sweep(views, targets, sample, inner)
    seconds = (time.process_time() - start) * len(settings) / len(sample)
    return len(settings) * len(inner) + 1, seconds
