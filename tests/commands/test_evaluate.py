import html
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin

from mlslib.baselines.zero import Zero
from mlslib.commands.evaluate import _methods
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.methods import with_svm
from mlslib.evaluation.runner import evaluate
from mlslib.readers.load import load_cohort

ZERO = "--method", "zero", "--jobs", 1
ALONE = *ZERO, "--no-report"


def metrics(metric="AUC"):
    table = pd.read_csv("evaluation/metrics.csv")
    return table[table["metric"] == metric].set_index(["task", "method"])


def test_the_tables_hold_the_evaluators_figures(clinic, make_clinic, run):
    folder = make_clinic(clinic.folder, labels=("NC", "MCI", "AD")).write()
    shown = run("evaluate", folder, *ALONE, "--method", "KNN").stdout
    assert len(metrics()) == 6
    cohort = load_cohort(folder)
    task = cohort.for_task(cohort.tasks[-1])
    experiment = Experiment(task, {"Zero": with_svm(Zero(cohort.modalities))})
    expected = evaluate([experiment], n_jobs=1, progress=False)[0].interval("Zero", "SEN")
    found = metrics("SEN").loc[experiment.task.name, "Zero"]
    np.testing.assert_allclose(list(found[["mean", "low"]]), [expected.estimate, expected.low])
    assert found["high"] == pytest.approx(expected.high)
    expected_auc = metrics().loc[(experiment.task.name, "Zero"), "mean"]
    assert f"{100 * expected_auc:.1f}" in shown
    gaps = pd.read_csv("evaluation/differences.csv").query("metric == 'BAC'")
    means = metrics("BAC")["mean"].unstack().loc[gaps["task"]]
    np.testing.assert_allclose(gaps["estimate"], means["KNN"] - means["Zero"], atol=1e-12)


def test_a_large_cohort_leaves_out_the_costly_defaults_and_says_so(capsys):
    cohort = load_cohort("craig-schapiro")
    assert {"hLRR", "KNN"} < {row.name for row in _methods([], cohort)}
    assert not capsys.readouterr().out
    large = _methods(["sklearn.svm:SVC"], cohort.take(np.arange(2001) % 333))
    assert [row.name for row in large] == ["Fusion", "IMLS", "Zero", "SVC"]
    assert "--method" in capsys.readouterr().out


def test_a_second_run_fits_nothing(clinic, run):
    assert "Fitted" in run("evaluate", clinic.write(), *ALONE).stderr
    assert "Fitted" not in run("evaluate", clinic.folder, *ALONE).stderr


def test_a_site_that_is_the_only_signal_is_adjusted_away(clinic, run):
    rng = np.random.default_rng(0)
    south = (clinic.diagnosis["diagnosis"] == "AD") ^ (np.arange(60) % 15 == 0)
    clinic.add_sites().diagnosis["Site"] = south.map({True: "South", False: "North"})
    clinic.mri[:] = rng.normal(size=clinic.mri.shape) + 5 * south.to_numpy()[:, None]
    clinic.csf[:] = rng.normal(size=clinic.csf.shape)
    run("evaluate", clinic.write(), *ALONE)
    assert metrics()["adjusted_for"].item() == "Site"
    assert metrics()["mean"].item() < 0.7
    run("evaluate", clinic.folder, *ALONE, "--no-adjust")
    assert metrics()["mean"].item() > 0.85


@pytest.mark.parametrize(
    "option, message",
    [
        (["--method", "svm"], "'svm' is not a method. Choose from Fusion"),
        (["--task", "AD vs MCI"], "has 'AD vs NC'"),
    ],
)
def test_a_wrong_choice_lists_the_right_ones(option, message, clinic, run):
    assert message in run("evaluate", clinic.write(), *option, fails=True).stderr
    assert not Path("evaluation").exists()


def test_a_task_that_is_too_small_is_left_out(clinic, run):
    clinic.diagnosis.iloc[:2] = "MCI"
    assert "Left out: Class MCI" in run("evaluate", clinic.write(), *ALONE).stderr
    assert metrics().index.tolist() == [("AD vs NC", "Zero")]
    refusal = run("evaluate", clinic.folder, "--task", "MCI vs NC", fails=True).stderr
    assert "Nothing can be evaluated" in refusal


def test_a_failed_method_is_shown_as_failed(clinic, run, monkeypatch):
    monkeypatch.setattr(Zero, "_represent", lambda *_: 1 / 0)
    result = run("evaluate", clinic.write(), *ALONE, "--method", "knn")
    assert re.search(r"AD vs NC +failed", result.stdout) and "ZeroDivisionError" in result.stderr
    assert metrics()["failed_folds"].tolist() == [5, 0]
    assert "Every method failed" in run("evaluate", clinic.folder, *ALONE, fails=True).stderr


def test_gaps_that_give_the_diagnosis_away_are_a_warning(clinic, run, undrawn):
    clinic.csf = clinic.csf[clinic.diagnosis["diagnosis"][clinic.csf.index] == "AD"]
    result = run("evaluate", clinic.write(), *ZERO, "--permutations", 2)
    remarks = pd.read_csv("evaluation/remarks.csv").groupby("kind")["text"].agg(list)
    assert f"Warning: {remarks['warning'][0]}" in result.stderr
    assert any("pattern of missing modalities alone predicts" in w for w in remarks["warning"])
    page = html.unescape(Path("evaluation/report.html").read_text("utf-8"))
    assert len(remarks["conclusion"]) > 2
    assert all(sentence in page for sentence in remarks["conclusion"] + remarks["warning"])
    study = pd.read_csv("evaluation/study.csv")
    assert study.query("measure == 'Shuffles'")["estimate"].tolist() == [2]
    run("evaluate", clinic.folder, *ALONE)
    assert pd.read_csv("evaluation/study.csv").empty


class GapReader(ClassifierMixin, BaseEstimator):
    """Calls a subject ill unless something is missing."""

    def __init__(self, modalities=None):
        self.modalities = modalities

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def decision_function(self, X):
        return 0.5 - X.isna().any(axis=1).to_numpy()


def test_a_method_that_reads_the_gaps_leads_only_in_the_plain_auc(clinic, make_clinic, run):
    clinic = make_clinic(clinic.folder, n=400)
    rng, ill = np.random.default_rng(0), (clinic.diagnosis["diagnosis"] == "AD").to_numpy()
    clinic.mri[:] = rng.normal(size=(400, 3)) + 0.7 * ill[:, None]
    clinic.csf = pd.DataFrame({"tau": rng.normal(size=400)}, clinic.mri.index)
    clinic.csf = clinic.csf[ill ^ (rng.random(400) < 0.1)]
    result = run("evaluate", clinic.write(), *ALONE, "--method", f"{__name__}:GapReader")
    assert pd.read_csv("evaluation/metrics.csv")["metric"][0] == "adjusted AUC"
    assert metrics("adjusted AUC")["mean"].tolist() == pytest.approx([0.8, 0.5], abs=0.08)
    gaps = pd.read_csv("evaluation/differences.csv").set_index("metric")["estimate"]
    assert gaps["AUC"] > 0 > gaps["adjusted AUC"]
    assert re.search(r"(?s)The adjusted AUC .*GapReader.* \d\d\.\d\*", result.stdout)
    remarks = Path("evaluation/remarks.csv").read_text("utf-8")
    assert re.search(r"The adjusted AUC differs from Zero's .* GapReader −", remarks)
    assert "Warning: AD vs NC: GapReader's AUC of" in result.stderr


def test_without_confounders_the_adjusted_auc_is_written_but_does_not_lead(clinic, run):
    result = run("evaluate", clinic.write(), *ALONE)
    assert metrics("adjusted AUC")["mean"].item() == pytest.approx(
        metrics()["mean"].item(), abs=0.01
    )
    assert "The AUC (%)" in result.stdout and "Warning" not in result.stderr


def test_sites_that_each_have_one_class_decide_no_comparison(clinic, run):
    clinic.add_sites().diagnosis["Site"] = np.tile(["North", "South"], 30)
    result = run("evaluate", clinic.write(), *ALONE, "--method", "knn")
    assert (
        metrics("adjusted AUC")["mean"].isna().all()
        and "*" not in result.stdout.split("\nAD vs")[1]
    )
    assert "alone separate the classes" in result.stderr


def test_a_plain_scikit_learn_class_runs_behind_the_adjustment(clinic, run):
    run(
        "evaluate", clinic.add_sites().write(), *ALONE, "--method", "sklearn.naive_bayes:GaussianNB"
    )
    assert metrics().loc[("AD vs NC", "GaussianNB"), "mean"] > 0.95


def test_the_refitting_analyses_use_the_model_that_fit_saves(clinic, run, undrawn):
    clinic.mri += np.random.default_rng(0).normal(0, 3, clinic.mri.shape)
    clinic.csf += np.random.default_rng(1).normal(0, 3, clinic.csf.shape)
    run("evaluate", clinic.add_sites().write(), "--method", "fusion", "--jobs", 1)
    study = pd.read_csv("evaluation/study.csv")
    assert set(study["method"]) == {"Fusion", "Guess"} and "stability" not in set(study["table"])
    refitted = study.query("row == 'Features adjusted' and measure == 'AUC'")["estimate"].item()
    headline = metrics().loc[("AD vs NC", "Fusion as saved"), "mean"]
    assert refitted == pytest.approx(headline, abs=0.05)
