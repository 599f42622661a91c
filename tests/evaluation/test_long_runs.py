import os
import signal
import subprocess
import sys
import time
from dataclasses import replace

import pandas as pd
import pytest
from distributed import LocalCluster

from mlslib import IMLS, IMLSCV
from mlslib.baselines.zero import Zero
from mlslib.evaluation import Experiment, Store, evaluate
from mlslib.evaluation.estimate import estimate
from mlslib.evaluation.fold import Fold
from mlslib.evaluation.profiles import PROFILES

RUN = """
import sys
from mlslib import IMLS, load_cohort
from mlslib.evaluation import Experiment
from mlslib.evaluation import Store
from mlslib.evaluation import evaluate
from mlslib.evaluation.profiles import PROFILES
cohort = load_cohort("craig-schapiro")
experiment = Experiment(cohort, {"it": IMLS(solver="alm")}, PROFILES["standard"])
print(evaluate([experiment], Store(sys.argv[1]), 1, False)[0].means().loc["it", "AUC"])
"""


def test_a_cluster_gives_the_same_results_though_a_worker_dies(make_cohort, tmp_path):
    cohort = make_cohort()
    estimators = {"it": IMLS(cohort.modalities, solver="alm")}
    experiment = Experiment(cohort, estimators, PROFILES["standard"])
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as workers:
        victim, stored = next(iter(workers.workers.values())).pid, []

        class Deadly(Store):
            def put(self, key, fold):
                stored.append(key)
                if len(stored) == 5:
                    os.kill(victim, signal.SIGKILL)

        address = workers.scheduler_address
        remote = evaluate([experiment], Deadly(tmp_path), progress=False, scheduler=address)[0]
    local = evaluate([experiment], n_jobs=1, progress=False)[0]
    assert len(set(stored)) == 30
    pd.testing.assert_frame_equal(remote.predictions("it"), local.predictions("it"))


def test_a_killed_run_keeps_its_folds_and_two_runs_share_a_store(tmp_path):
    command = [sys.executable, "-c", RUN, tmp_path]
    with subprocess.Popen(command) as run:
        while len(list(tmp_path.rglob("*.json"))) < 3 and run.poll() is None:
            time.sleep(0.005)
        run.kill()
    kept = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.json")}
    both = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    first, second = (float(run.communicate()[0]) for run in both)
    assert first == second > 0.8
    assert len(kept) >= 3 and kept == {path: path.stat().st_mtime_ns for path in kept}
    assert len(list(tmp_path.rglob("*.json"))) == 30


def test_a_full_disk_leaves_the_stored_fold_whole(tmp_path, monkeypatch):
    store, fold = Store(tmp_path), Fold(pd.Series([1.0]).to_numpy())
    store.put("key", fold)

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        store.put("key", replace(fold, scores=-fold.scores))
    assert store.get("key").scores.tolist() == [1.0]
    assert len([path for path in tmp_path.rglob("*") if path.is_file()]) == 1


def test_the_estimate_counts_what_is_left(make_cohort, tmp_path):
    cohort, store = make_cohort(), Store(tmp_path)
    experiment = Experiment(cohort, {"tuned": IMLSCV(cohort.modalities), "fixed": Zero()})
    before = estimate([experiment], store, n_jobs=1)
    assert before[:2] == (10, 5 * (60 * 3 + 1) + 5) and before.seconds > 0
    evaluate([experiment], store, n_jobs=1, progress=False)
    assert estimate([experiment], store, n_jobs=1) == (0, 0, 0.0)
