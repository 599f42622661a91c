"""What each comparison method costs, here and in another checkout, and whether its scores moved.

Run ``python benchmarks/baselines.py [--against FOLDER] [TABLE ...]``, where the folder holds the
other ``mlslib``. The tables are quick, standard, wide and large. ``wide`` downloads the Bader
cohort unless ``MLSLIB_DATA`` holds it, and ``large`` needs several gigabytes.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

SIMULATED = [
    *("Zero", "Clip", "PCA", "Lasso", "LR", "FeatConcat", "FeatConcat by ALM", "KNN-mean", "EM"),
    *("SVD", "Attf", "CCA", "MLAN", "DMF", "MDCR", "CH-CNMF", "iMSF-L", "MSC", "DAIMC", "iMVWL"),
    *("ScoreComp", "DSAE", "DMKL", "Forest", "Boosting"),
]
TABLES = {
    "quick": SIMULATED,
    "standard": SIMULATED,
    "wide": ["EM", "SVD", "CCA", "CH-CNMF"],
    "large": ["DMKL"],
}


def measure(table, name):
    """CPU seconds, the process's peak memory in MB, and the test scores of one outer fold."""
    from mlslib import baselines, load_cohort
    from mlslib.cohort import simulate
    from mlslib.evaluation import Experiment, build
    from mlslib.evaluation.fold import run_fold
    from mlslib.evaluation.profiles import PROFILES

    if table == "wide":
        cohort = load_cohort("builtin:bader")
        task = cohort.for_task(cohort.tasks[0])
    else:
        cohort = simulate(scale=10 if table == "large" else 1)
        task = cohort.for_task(cohort.tasks[1])
    profile = PROFILES.get(table, PROFILES["quick"])
    (model,) = build(name.removesuffix(" by ALM"), task.modalities, profile).values()
    if name.endswith(" by ALM"):
        model.set_params(estimator__solver="alm")
    e = Experiment(task, {name: model}, profile)
    (train, test), inner = e.splits[0], e.inner_splits[0]
    if table == "large":
        model, train = getattr(baselines, name)(task.modalities), np.arange(len(e.y))
    elif table != "wide":
        run_fold(model, e.X, e.y, (train[::20], test), 2)  # loads or compiles the kernels
    start = time.process_time()
    fold = run_fold(model, e.X, e.y, (train, test), inner)
    seconds = time.process_time() - start
    assert fold.converged and not fold.error, fold.error
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, fold.scores.tolist()


def serve(folder):
    """A process that imports the mlslib in a folder, and measures each case that it is sent."""
    return subprocess.Popen(
        [sys.executable, __file__, "--serve"],
        env={**os.environ, "PYTHONPATH": str(folder), "OMP_NUM_THREADS": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def report(table, folders):
    """Print one table. The checkouts take turns, so that they meet the same load."""
    sides = [serve(folder) for folder in folders]
    print(f"\n{table}: seconds, peak MB so far, and the largest move of a score in deviations")
    for name in TABLES[table]:
        found = []
        for side in sides:
            print(json.dumps([table, name]), file=side.stdin, flush=True)
            found.append(json.loads(side.stdout.readline()))
        seconds, memory, scores = map(np.array, zip(*found, strict=True))
        moved = np.ptp(scores, axis=0).max() / scores[0].std()
        cells = [name, *(f"{s:.2f}" for s in seconds), *(f"{m:.0f}" for m in memory)]
        print(f"| {' | '.join(cells)} | {moved:.0e} |", flush=True)
    for side in sides:
        side.communicate()


if __name__ == "__main__" and sys.argv[1:] == ["--serve"]:
    for line in sys.stdin:
        print(json.dumps(measure(*json.loads(line))), flush=True)
elif __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(TABLES))
    parser.add_argument("--against", type=Path, action="append", default=[])
    options = parser.parse_args()
    for table in options.tables:
        report(table, [*map(Path.resolve, options.against), Path(__file__).resolve().parents[1]])
