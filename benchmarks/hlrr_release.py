"""`HLRRCV` against an earlier checkout: `python benchmarks/hlrr_release.py FOLDER time|accuracy`.

Make the folder with `git worktree add FOLDER 3b7baf0`. Each version runs in its own process, on the
same arrays and on one thread, and they take turns.

time      CPU seconds of a tuned fit to simulated subjects, and its AUC on 1,000 others
accuracy  AUC on real cohorts over five folds; half lose each modality but the first, if none has
"""

import argparse
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
from hlrr_scale import subjects
from sklearn.metrics import roc_auc_score

from mlslib import load_cohort
from mlslib.evaluation import with_gaps
from mlslib.grouping import balanced_folds, column_positions

COHORTS = ("craig-schapiro", "bader", "darwin", "breast", "abide")
# Only what both versions have. The first fit loads the compiled code.
WORKER = """
import pickle, sys, time
from threadpoolctl import threadpool_limits
from mlslib import HLRRCV

X, y, modalities, splits = pickle.load(sys.stdin.buffer)
model, found = HLRRCV(modalities, scoring="roc_auc"), []
with threadpool_limits(1):
    few = splits[0][0][:: len(splits[0][0]) // 60]
    model.fit(X[few], y[few])
    for train, test in splits:
        start = time.process_time()
        model.fit(X[train], y[train])
        found.append((time.process_time() - start, model.decision_function(X[test])))
pickle.dump(found, sys.stdout.buffer)
"""


def run(folder, X, y, modalities, splits):
    """The mean seconds and AUC of the version in ``folder``."""
    positions = column_positions(modalities, X.shape[1], list(X.columns))
    given = X.to_numpy(float), y, {name: at.tolist() for name, at in positions.items()}, splits
    output = subprocess.check_output(
        [sys.executable, "-c", WORKER],
        input=pickle.dumps(given),
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(folder)},
    )
    folds = zip(pickle.loads(output), splits, strict=True)
    return np.mean([(t, roc_auc_score(y[test], s)) for (t, s), (_, test) in folds], axis=0)


def row(name, found):
    (before, old), (now, new) = np.mean(found, axis=0)
    times = f"{before:.2f} s | {now:.2f} s | {before / now:.1f}×"
    print(f"| {name} | {times} | {old:.3f} | {new:.3f} |", flush=True)


def timing(folders, sizes, draws):
    for n in sizes:
        split = np.arange(n), np.arange(n, n + 1000)
        cohorts = (subjects(n + 1000, seed) for seed in range(draws))
        row(f"{n:,} simulated", [[run(f, *each, [split]) for f in folders] for each in cohorts])


def accuracy(folders, most=400):
    for name in COHORTS:
        cohort = with_gaps(load_cohort(name))
        task = cohort.tasks[0]
        cohort = cohort.take(np.flatnonzero(cohort.is_labelled(task.positive + task.negative)))
        cohort = cohort.take(np.random.default_rng(0).permutation(len(cohort))[:most])
        y = cohort.is_labelled(task.positive).astype(int)
        splits = balanced_folds(y, cohort.availability.to_numpy(), 5, seed=0)
        found = [run(folder, cohort.X, y, cohort.modalities, splits) for folder in folders]
        row(f"{len(y)} of `{name}`", [found])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("measure", choices=("time", "accuracy"))
    parser.add_argument("--subjects", type=int, nargs="+", default=[550, 5500])
    parser.add_argument("--draws", type=int, default=3)
    arguments = parser.parse_args()
    versions = arguments.folder.resolve(), Path(__file__).resolve().parents[1]
    print("| Subjects | Before | Now | Ratio | AUC before | AUC now |\n|---|---|---|---|---|---|")
    if arguments.measure == "time":
        timing(versions, arguments.subjects, arguments.draws)
    else:
        accuracy(versions)
