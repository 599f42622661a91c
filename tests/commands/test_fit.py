import numpy as np
import pandas as pd
import pytest

from mlslib.models.steps import steps_of
from mlslib.readers.load import load_cohort
from mlslib.saved.file import load_model


@pytest.mark.parametrize("method", ["fusion", "imls", "hlrr", "zero", "knn"])
def test_every_method_gives_new_subjects_a_class_and_a_probability(
    method, clinic, make_clinic, run
):
    fitting = run("fit", clinic.write(), "--method", method, "--out", "model")
    assert ("contains training rows" in fitting.stderr) == (method in ("hlrr", "knn"))
    new = make_clinic(clinic.folder, seed=1)
    run("predict", "model", new.write())
    found = pd.read_csv("predictions.csv", dtype={"subject": str}).set_index("subject")
    assert found.index.equals(new.diagnosis.index)
    assert (found["class"] == new.diagnosis["diagnosis"]).mean() > 0.85
    chances = load_model("model").predict_proba(load_cohort(new.folder).X)
    np.testing.assert_allclose(found[["probability_AD", "probability_NC"]], chances)
    np.testing.assert_allclose(found["probability"], chances.max(axis=1))
    assert 0.8 < found["probability"].mean() < 1


def test_all_classes_by_default_or_the_sides_of_a_task(clinic, make_clinic, run):
    folder = make_clinic(clinic.folder, labels=("NC", "MCI", "AD")).write()
    fit = "fit", folder, "--method", "zero", "--out", "model"
    run(*fit)
    assert load_model("model").counts == {"AD": 20, "MCI": 20, "NC": 20}
    run(*fit, "--task", "mci VS nc")
    assert load_model("model").counts == {"MCI": 20, "NC": 20}
    assert "'AD vs NC'" in run(*fit, "--task", "AD", fails=True).stderr


def test_the_default_is_fusion_and_a_tiny_class_is_called_out(clinic, make_clinic, run):
    result = run("fit", make_clinic(clinic.folder, n=12).write(), "--out", "model")
    assert load_model("model").method == "Fusion" and "unreliable" in result.stderr


def test_a_class_of_one_is_refused_with_its_count(clinic, run):
    clinic.diagnosis.loc["0000", "diagnosis"] = "MCI"
    assert "MCI has 1 subject" in run("fit", clinic.write(), "--out", "model", fails=True).stderr


def test_one_class_is_refused(clinic, make_clinic, run):
    folder = make_clinic(clinic.folder, labels=("AD",)).write()
    assert "two classes" in run("fit", folder, "--out", "model", fails=True).stderr


@pytest.mark.parametrize("method", ["zero", "fusion"])
@pytest.mark.parametrize("subjects", ["", '[subjects]\nsite = "site"\n'], ids=["plain", "site"])
def test_visits_stay_together_in_tuning_and_calibration(subjects, method, clinic, run):
    rng = np.random.default_rng(0)
    person = np.arange(60).repeat(3)
    table = pd.DataFrame(rng.normal(size=(60, 100))[person]).add_prefix("x")
    table = table.assign(subject=person, visit=[1, 2, 3] * 60, diagnosis=person % 2)
    table.assign(site=person // 2 % 2).to_csv("all.csv", index=False)
    clinic.study = (
        'id = "subject"\nvisit = "visit"\n[labels]\nfile = "../all.csv"\ncolumn = "diagnosis"\n'
        f'[modalities.noise]\ncolumns = "x*"\n{subjects}'
    )
    run("fit", clinic.write(), "--method", method, "--out", "model")
    classifier = steps_of(load_model("model"))[1]
    assert getattr(classifier, "best_score_", 0) < 0.7 and classifier.cv == 5
    run("predict", "model", clinic.folder)
    assert pd.read_csv("predictions.csv")["probability"].mean() < 0.8
