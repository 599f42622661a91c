"""CPU seconds for FusionClassifier to fit, score and explain cohorts of several sizes."""

import numpy as np
from timing import race

from mlslib import load_cohort
from mlslib.cohort.simulator import simulate
from mlslib.models.fusion.estimator import FusionClassifier


def problems():
    """Name, X, y and modalities."""
    real = load_cohort("craig-schapiro")
    yield real.name, real.X, real.y, real.modalities
    for name, cohort in (("simulated", simulate()), ("simulated × 10", simulate(scale=10))):
        task = cohort.for_task(next(t for t in cohort.tasks if t.name == "MCI vs NC"))
        yield f"{name}, MCI vs NC", task.X, task.y, task.modalities
    cohort = simulate()
    yield "simulated, three classes", cohort.X, cohort.y, cohort.modalities
    X, y = np.random.default_rng(0).normal(size=(300, 10_003)), np.arange(300) % 2
    X[:, -10:] += y[:, None]
    yield "wide", X, y, {"omics": list(range(10_000)), "markers": [10_000, 10_001, 10_002]}


def seconds(X, y, modalities):
    """Median times. The untimed first fit is the one that the other two calls use."""
    model = FusionClassifier(modalities)
    calls = {
        "fit": lambda: model.fit(X, y),
        "score": lambda: model.predict_proba(X),
        "explain": lambda: model.contributions(X),
    }
    return race(calls, rounds=3).values()


if __name__ == "__main__":
    print("| Cohort | Subjects | Features | `fit` | `predict_proba` | `contributions` |")
    print("|---" * 6 + "|")
    for name, X, y, modalities in problems():
        times = " | ".join(f"{value:.2f}" for value in seconds(X, y, modalities))
        print(f"| {name} | {len(X):,} | {X.shape[1]:,} | {times} |", flush=True)
