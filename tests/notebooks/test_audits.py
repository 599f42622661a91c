"""The chapters that audit a study, with real fits to cohorts whose answers are known."""

import re

import numpy as np
import pandas as pd
import pytest

from mlslib.cohort import Cohort, Task
from mlslib.evaluation import evaluate

DEFAULT = ["simulated", "craig-schapiro"]


@pytest.fixture
def fitted(read, monkeypatch):
    def fit(experiment, _):
        return evaluate([experiment], n_jobs=1, progress=False)[0]

    monkeypatch.setitem(read.__globals__, "made_up", fit)
    return lambda page, **options: read(page, (), **options)


def made(pet=0.0, has_pet=(0.5, 0.5)):
    """Only pet0 can carry the disease. ``has_pet`` is the share in NC and in AD."""
    rng, y = np.random.default_rng(0), np.arange(240) % 2
    modalities = {name: [f"{name}{k}" for k in range(4)] for name in ("mri", "pet")}
    X = pd.DataFrame(rng.normal(size=(240, 8)), columns=sum(modalities.values(), []))
    X["pet0"] -= pet * y
    X.loc[rng.random(240) >= np.take(has_pet, y), modalities["pet"]] = np.nan
    labels = pd.Series(np.where(y, "AD", "NC"))
    return Cohort("made", X, labels, modalities, (Task("AD vs NC", ("AD",), ("NC",)),))


def dots(ax):
    names = [label.get_text() for label in ax.figure.axes[0].get_yticklabels()]
    points = [line.get_xydata()[0] for line in ax.lines if len(line.get_xdata()) == 1]
    return {names[int(row)]: value for value, row in points}


def test_the_gaps_chapter_says_yes_only_if_the_gaps_follow_the_diagnosis(fitted):
    seen = fitted("beyond_gaps", cohort=made(3, (0.2, 0.8)), draw=["audit-gaps", "audit-patterns"])
    assert "Yes, the gaps" in seen.answer and "Accuracy depends on the pattern" in seen.answer
    assert dots(seen.figures["audit-gaps"][0].axes[0])["AD vs NC"] == pytest.approx(80, abs=6)
    areas = dots(seen.figures["audit-patterns"][0].axes[0])
    assert areas["mri + pet"] > 90 and areas["mri"] < 70
    calm = fitted("beyond_gaps", cohort=made(), method="Zero").answer
    assert "not shown to give the diagnosis away" in calm and "cannot be told" in calm
    assert "bader" not in calm


def test_the_modalities_chapter_finds_the_one_useful_feature(fitted):
    seen = fitted("beyond_modalities", cohort=made(2.5), draw=["audit-gains", "audit-features"])
    assert "AUC, for pet added to mri" in seen.answer and "1 of 8 in made" in seen.answer
    gains = dots(seen.figures["audit-gains"][0].axes[0])
    assert gains["pet added to mri"] > 30 and abs(gains["mri added to pet"]) < 5
    bars = {bar.get_label(): bar[0] for bar in seen.figures["audit-features"][0].axes[0].containers}
    assert bars["negative"].get_width() == 100 and bars["negative"].get_center()[1] == 0
    noise = fitted("beyond_modalities", cohort=made()).answer
    assert "No modality is shown" in noise and "0 of 8 in made" in noise


def test_the_sites_chapter_exposes_noise_and_keeps_a_disease(fitted):
    seen = fitted("beyond_sites", cohort=DEFAULT, draw=["audit-adjustment"])
    assert "report the adjusted AUC" in seen.answer
    assert re.search(r"predicts the diagnosis in .*bader.* not shown to in abide", seen.answer)
    noise, disease, *stored = (
        [dots(ax) for ax in f.axes] for f in seen.figures["audit-adjustment"]
    )
    raw = "Features as measured"
    assert noise[0][raw] > 65 and max(noise[1].values()) < 60 and len(stored) == 2
    assert disease[1]["Features adjusted"] > 75
    assert f"from {noise[0][raw]:.0f}% to {noise[1][raw]:.0f}%" in seen.answer
    edited = fitted(
        "beyond_sites", cohort=DEFAULT, edit=("0.1, 0.3, 0.7, 0.9", "0.5, 0.5, 0.5, 0.5")
    )
    assert "not shown to in pure noise" in edited.answer


def test_the_sites_chapter_speaks_only_of_a_users_own_cohort(fitted):
    answer = fitted("beyond_sites", cohort=made()).answer
    assert "cannot be told here" in answer and "%" not in answer
