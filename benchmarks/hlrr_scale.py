"""Whole hLRR fits on one thread: `python benchmarks/hlrr_scale.py large|subset|tuning`.

large   time and peak memory for 8,000 subjects
subset  what learning Z on a subset costs in accuracy
tuning  what a search saves by sharing work and starting warm
"""

import argparse
import resource
import sys
import time

import numpy as np
from threadpoolctl import threadpool_limits
from timing import race

from mlslib.cohort.simulator import simulate
from mlslib.evaluation.methods import hlrr
from mlslib.evaluation.metrics import seven_metrics
from mlslib.evaluation.profiles import PROFILES
from mlslib.models.hlrr.estimator import HLRR
from mlslib.models.tuning import Tuned, expand


def subjects(n, seed=0):
    """Simulated patients (MCI or AD) against controls, with three incomplete modalities."""
    cohort = simulate(seed, scale=n / 800)
    return cohort.X[:n], (cohort.y[:n] != "NC").to_numpy(dtype=int), cohort.modalities


def timed(call, *arguments):
    start = time.process_time()
    return call(*arguments), time.process_time() - start


def large():
    X, y, modalities = subjects(8000)
    model, fitting = timed(HLRR(modalities).fit, X, y)
    _, scoring = timed(model.decision_function, X[:1000])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    gigabytes = peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
    print(f"Fit: {fitting:.0f} s. Scoring 1,000: {scoring:.1f} s. Peak memory: {gigabytes:.2f} GB.")


def subset(n_train=2400, n_test=2000, seeds=(0, 1)):
    print("| `max_subjects` | Fit | AUC | Balanced accuracy |\n|---|---|---|---|")
    for most in (None, 800, 400, 200):
        rows = []
        for seed in seeds:
            X, y, modalities = subjects(n_train + n_test, seed)
            model = HLRR(modalities, max_subjects=most)
            _, seconds = timed(model.fit, X[:n_train], y[:n_train])
            found = seven_metrics(y[n_train:], model.decision_function(X[n_train:]))
            rows.append((seconds, found["AUC"], found["BAC"]))
        seconds, auc, balanced = np.mean(rows, axis=0)
        print(f"| {most} | {seconds:.0f} s | {auc:.3f} | {balanced:.3f} |", flush=True)


def tuning():
    X, y, modalities = subjects(550)
    for profile in (PROFILES["quick"], PROFILES["standard"]):
        search = hlrr(modalities, profile).set_params(cv=profile.inner)
        grid = {"lam": search.lams, "beta": search.betas, "gamma": search.gammas}
        apart = [
            Tuned(HLRR(modalities, **setting), {"C": search.Cs}, cv=profile.inner)
            for setting in expand(grid)
        ]
        contenders = {
            "shared": lambda search=search: search.fit(X, y),
            "apart": lambda apart=apart: [model.fit(X, y) for model in apart],
        }
        seconds = race(contenders, rounds=3)
        print(
            f"{profile.name}: {len(apart)} settings in {seconds['shared']:.1f} s together, "
            f"{seconds['apart']:.1f} s one at a time."
        )


if __name__ == "__main__":
    measures = {"large": large, "subset": subset, "tuning": tuning}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("measure", choices=measures)
    measure = measures[parser.parse_args().measure]
    with threadpool_limits(1):
        HLRR().fit(*subjects(100)[:2])  # loads the compiled code
        measure()
