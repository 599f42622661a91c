"""Decision rules, recalibration and the next test, as a user meets them."""

import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from mlslib import Cohort, InputError, Task, WithheldWarning, load_cohort, load_model
from mlslib.evaluation.shipped import shipped
from mlslib.models.decision import DecisionRule
from mlslib.saved.matching import true_classes

RELEASED = Path(__file__).parents[1] / "saved" / "format1"


def study(seed, n, every=10, shift=0.0):
    """One in ``every`` has AD, which sorts before NC and raises two markers."""
    ill = np.arange(n) % every == 0
    values = np.random.default_rng(seed).normal(np.outer(ill, [1, 0, 1]) + shift)
    X, y = pd.DataFrame(values, columns=["a", "b", "tau"]), pd.Series(np.where(ill, "AD", "NC"))
    blocks = {"mri": ["a", "b"], "csf": ["tau"]}
    return Cohort("study", X, y, blocks, (Task("AD vs NC", ("AD",), ("NC",)),))


def recalls(model, cohort):
    return (model.predict(cohort) == cohort.y).groupby(cohort.y).mean()


def written():
    return pd.read_csv("predictions.csv", dtype={"subject": str}).set_index("subject")


@pytest.fixture(scope="module")
def sensitive():
    return shipped(study(0, 2000), method="imls", rule=DecisionRule(0.9)).fit()


@pytest.mark.parametrize("method", ["fusion", "imls"])
def test_with_few_patients_the_default_finds_most_of_them(method):
    recipe, new = shipped(study(0, 500), method=method), study(1, 5000)
    assert recalls(recipe.fit(next_test=False), new).between(0.65, 0.87).all()
    likeliest = replace(recipe, rule=DecisionRule(cost_ratio=1)).fit(next_test=False)
    assert recalls(likeliest, new)["AD"] < 0.4


def test_a_sensitivity_holds_for_new_subjects_and_at_any_prevalence(sensitive):
    new = study(1, 6000, every=2)
    assert recalls(sensitive, new)["AD"] == pytest.approx(0.9, abs=0.04)
    moved = sensitive.recalibrated(prevalence=0.5)
    assert (moved.predict(new) == sensitive.predict(new)).all()
    assert moved.predict_proba(new)[:, 0].mean() == pytest.approx(0.5, abs=0.03)
    back = moved.recalibrated(prevalence={"NC": 0.9})
    np.testing.assert_allclose(back.predict_proba(new), sensitive.predict_proba(new))


def test_a_new_site_gets_a_logistic_regressions_probabilities_and_its_sensitivity_back(sensitive):
    site, later = (study(seed, 3000, every=3, shift=-0.7) for seed in (1, 2))
    moved = sensitive.recalibrated(site)
    assert recalls(sensitive, later)["AD"] < 0.8
    assert recalls(moved, later)["AD"] == pytest.approx(0.9, abs=0.03)
    odds = logit(sensitive.predict_proba(site)[:, :1])
    wanted = LogisticRegression(C=1e6).fit(odds, site.y).predict_proba(odds)
    np.testing.assert_allclose(moved.predict_proba(site.X), wanted, atol=0.005)


def test_few_subjects_move_only_the_level_and_fewer_are_refused(sensitive):
    site = study(1, 60, every=3, shift=-0.7)
    moved = sensitive.recalibrated(site.X, site.y)
    assert moved.calibration.slope == pytest.approx(sensitive.calibration.slope)
    assert moved.predict_proba(site)[:, 0].mean() == pytest.approx(1 / 3, abs=0.02)
    with pytest.raises(InputError, match="'AD' has 3"):
        sensitive.recalibrated(study(1, 30))
    with pytest.raises(InputError, match="same order"):
        sensitive.recalibrated(site.X, site.y[::-1])


def test_a_cohort_is_matched_as_the_command_does(sensitive):
    new = study(1, 50)
    blocks = {"CSF": ["CSF_Tau"], "MRI": ["B", "A"]}
    X = new.X.set_axis(["A", "B", "CSF_Tau"], axis=1).iloc[:, ::-1]
    spelled = replace(new, X=X, modalities=blocks, pair=(), y=new.y.replace("NC", "cn"))
    np.testing.assert_array_equal(sensitive.predict_proba(spelled), sensitive.predict_proba(new.X))
    assert true_classes(sensitive, spelled).tolist() == new.y.tolist()
    with pytest.warns(UserWarning, match="has no 'csf'"):
        assert set(sensitive.next_test(new.select(["mri"]))["next_test"]) == {"csf"}
    with pytest.warns(WithheldWarning, match="diagnosed NC"):
        replace(sensitive, eligible=("AD",)).predict(new)
    with pytest.raises(InputError, match="'AD', 'NC'.*'yes', 'no'"):
        true_classes(sensitive, replace(new, y=new.y.map({"AD": "yes", "NC": "no"})))


@pytest.mark.parametrize(
    "classes, wanted",
    [
        (["AD", "AD + VaD", "NC"], ["AD", "AD + VaD", "", "NC"]),
        (["AD", "AD + VaD"], ["AD", "AD + VaD", "AD + VaD", ""]),
        (["AD + AD + VaD", "NC"], ["AD + AD + VaD"] * 3 + ["NC"]),
    ],
)
def test_a_diagnosis_with_a_plus_keeps_its_class(classes, wanted):
    cohort = replace(study(0, 4), y=pd.Series(["ad", "AD + vad", "VaD", "CN"]))
    assert true_classes(SimpleNamespace(classes_=classes), cohort).fillna("").tolist() == wanted
    with pytest.raises(InputError, match="'VaD' could be any"):
        true_classes(SimpleNamespace(classes_=["AD + VaD", "NC + VaD"]), cohort)


def test_predict_gives_the_band_the_next_test_and_the_markers(clinic, run):
    clinic.mri[:] = np.random.default_rng(0).normal(size=(60, 3))
    clinic.mri["insula"] += np.arange(60) % 2 * 1.5
    rule = "--sensitivity", 0.95, "--specificity", 0.95
    assert "uncertain" in run("fit", clinic.write(), "--method", "zero", *rule, "--out", "m").stdout
    run("predict", "m", clinic.folder)
    found, alone = written(), ~clinic.mri.index.isin(clinic.csf.index)
    assert set(found["class"]) == {"AD", "NC", "uncertain"}
    assert found["class"].tolist() == load_model("m").predict(load_cohort(clinic.folder)).tolist()
    assert found["next_test"].eq("csf").tolist() == alone.tolist()
    assert found["next_test_chance"].between(0, 1).tolist() == alone.tolist()
    leading = found["markers"][alone].str.split().str[0]
    assert leading.mode()[0].endswith("insula") and not leading.str.contains("tau|abeta").any()
    run("predict", "m", clinic.folder, "--no-explain")
    assert "markers" not in written()
    assert "'pet'" in run("predict", "m", clinic.folder, "--cost", "pet=3", fails=True).stderr


def test_several_classes_are_balanced_and_other_aims_need_a_task(clinic, make_clinic, run):
    fit = "fit", make_clinic(clinic.folder, labels=("NC", "MCI", "AD")).write(), "--method", "zero"
    assert "--task" in run(*fit, "--sensitivity", 0.9, "--out", "m", fails=True).stderr
    assert "such as 0.9" in run(*fit, "--sensitivity", 90, "--out", "m", fails=True).stderr
    run(*fit, "--out", "m")
    assert (
        "Name the class"
        in run("recalibrate", "m", "--prevalence", 0.1, "--out", "n", fails=True).stderr
    )
    run("recalibrate", "m", "--prevalence", "AD=0.02", "--prevalence", "MCI=0.08", "--out", "n")
    old, new, cohort = load_model("m"), load_model("n"), load_cohort(clinic.folder)
    assert (old.predict(cohort) == new.predict(cohort)).all()
    assert (new.predict_proba(cohort)[:, 2] > old.predict_proba(cohort)[:, 2]).all()


def test_recalibrating_saves_a_new_model_and_keeps_the_old(clinic, make_clinic, run):
    run("fit", clinic.write(), "--method", "zero", "--cost-ratio", 4, "--out", "m")
    site = make_clinic(Path("site"), seed=1).write()
    run("recalibrate", "m", site, "--prevalence", 0.1, "--out", "n")
    decision = load_model("n").decision
    assert [*decision.shares, *decision.thresholds] == pytest.approx([0.1, 0.9, 0.2, 0.2])
    assert "another --out" in run("recalibrate", "n", site, "--out", "n", fails=True).stderr
    assert "or both" in run("recalibrate", "m", "--out", "o", fails=True).stderr
    other = make_clinic(Path("other"), labels=("well", "ill")).write()
    assert "must match" in run("recalibrate", "m", other, "--out", "o", fails=True).stderr
    assert not Path("o").exists()
    assert "training sizes" in run("recalibrate", "m", clinic.folder, "--out", "n").stderr
    run("recalibrate", "m", "--prevalence", 0.3, "--out", "n")
    assert load_model("n").decision.shares[0] == pytest.approx(0.3)


def test_a_released_model_is_recalibrated_and_still_gives_the_most_probable_class(clinic, run):
    shutil.copy(RELEASED / "predictor.model", "old")
    run("recalibrate", "old", "--prevalence", "AD=0.1", "--prevalence", "NC=0.6", "--out", "new")
    old, new = load_model("old"), load_model("new")
    X = pd.DataFrame({"site": "north", "age": 70, "m0": np.linspace(0, 2, 9)})
    X = X.reindex(columns=old.feature_names_in_)
    wanted = old.predict_proba(X) * [0.1, 0.3, 0.6]
    np.testing.assert_allclose(new.predict_proba(X), wanted / wanted.sum(axis=1, keepdims=True))
    assert (new.predict(X) == new.classes_[wanted.argmax(axis=1)]).all()
    assert new.next_test(X).isna().all(axis=None)
