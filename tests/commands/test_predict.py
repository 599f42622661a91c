from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlslib._common import InputError
from mlslib.baselines.zero import Zero
from mlslib.cohort.cohort import Cohort
from mlslib.models.imls.estimator import CMLS
from mlslib.readers.load import load_cohort
from mlslib.saved.file import load_model, save_model
from mlslib.saved.predictor import Predictor
from mlslib.saved.scoring import predictions

CSF = '[modalities.csf]\nfile = "csf.csv"\n'


@pytest.fixture(scope="module")
def model(tmp_path_factory, make_clinic, run):
    folder = make_clinic(tmp_path_factory.mktemp("training")).write()
    run("fit", folder, "--method", "zero", "--out", folder / "model")
    return folder / "model"


def written():
    return pd.read_csv("predictions.csv", dtype={"subject": str}).set_index("subject")


@given(st.permutations(range(5)), st.lists(st.integers(0, 59), min_size=1, unique=True))
def test_order_case_and_company_change_no_prediction(model, columns, rows):
    loaded, cohort = load_model(model), load_cohort(model.parent, labels=False)
    X = cohort.X.iloc[rows, list(columns)].rename(columns=str.upper)
    modalities = {name: [c for c in X if c.startswith(name)] for name in ("CSF", "MRI")}
    found = predictions(loaded, Cohort("new", X, cohort.y.iloc[rows], modalities))[0]
    pd.testing.assert_frame_equal(found, predictions(loaded, cohort)[0].iloc[rows])


def test_no_labels_are_needed_and_a_whole_modality_may_be_missing(model, clinic, run):
    clinic.study = 'id = "subject"\n[modalities.mri]\nfile = "mri.csv"\n'
    assert "has no 'csf'" in run("predict", model, clinic.write()).stderr
    assert written()["modalities"].eq("mri").all() and written()["class"].notna().all()


def test_a_subject_with_no_usable_modality_is_reported(model, clinic, run):
    clinic.mri.loc["0001"] = np.nan
    clinic.mri = clinic.mri.drop(["0002", "0010"])
    clinic.study += '[modalities.eeg]\nfile = "eeg.csv"\n'
    (clinic.write() / "eeg.csv").write_text("subject,alpha\n0002,1.5\n0003,2.5\n")
    result = run("predict", model, clinic.folder)
    found = written()
    assert set(found.index[found["class"].isna()]) == {"0001", "0002"} and len(found) == 60
    assert found["note"].notna().equals(found["class"].isna())
    assert found.loc["0010", "modalities"] == "csf"
    assert all(text in result.stderr for text in ("'0001'", "'0002'", "modality 'eeg'"))


@pytest.mark.parametrize(
    "change, message",
    [
        (lambda mri: mri.drop(columns="insula"), "lacks 1 of the model's 3 columns: 'insula'"),
        (lambda mri: mri.rename(columns={"insula": "insla"}), "Is 'insla' meant to be 'insula'?"),
    ],
)
def test_a_missing_or_misnamed_column_is_no_gap(change, message, model, clinic, run):
    clinic.mri = change(clinic.mri)
    assert message in run("predict", model, clinic.write(), fails=True).stderr
    assert not Path("predictions.csv").exists()


def test_a_column_misnamed_in_one_of_several_files_is_no_gap(model, clinic, run):
    clinic.mri[30:].rename(columns={"insula": "insla"}).to_csv("later.csv")
    clinic.mri = clinic.mri[:30]
    clinic.study = clinic.study.replace('"mri.csv"', '["mri.csv", "../later.csv"]')
    assert "'insla'" in run("predict", model, clinic.write(), fails=True).stderr


def test_a_misnamed_modality_is_not_taken_for_an_absent_one(model, clinic, run):
    clinic.study = clinic.study.replace("modalities.csf", "modalities.fluid")
    assert "call it 'csf'" in run("predict", model, clinic.write(), fails=True).stderr
    clinic.study = clinic.study.replace("modalities.mri", "modalities.scan")
    assert "same names" in run("predict", model, clinic.write(), fails=True).stderr


def test_empty_cells_and_extra_columns_are_called_out(model, clinic, run):
    assert run("predict", model, clinic.write()).stderr == ""
    clinic.mri = clinic.mri.assign(insula=np.nan, thalamus=1.5)
    warnings = run("predict", model, clinic.write()).stderr
    assert "empty: 'mri_insula'" in warnings and "'thalamus'" in warnings
    assert written()["empty_cells"].eq(1).all()


def test_site_is_adjusted_for_and_needed(clinic, run):
    run("fit", clinic.add_sites().write(), "--method", "zero", "--out", "model")
    clinic.diagnosis["Site"] = clinic.diagnosis["Site"].str.upper()
    clinic.study = clinic.study.replace('"Site"', '"site"').replace(CSF, "")
    assert "unadjusted" not in run("predict", "model", clinic.write()).stderr
    assert (written()["class"] == clinic.diagnosis["diagnosis"]).mean() > 0.85
    clinic.diagnosis.loc["0000", "Site"] = "East"
    assert "a new site): '0000'" in run("predict", "model", clinic.write()).stderr
    clinic.study = clinic.study.split("[subjects]")[0]
    assert "adjusts for 'Site'" in run("predict", "model", clinic.write(), fails=True).stderr


def test_adjustment_can_be_turned_off(clinic, run):
    run("fit", clinic.add_sites().write(), "--method", "zero", "--no-adjust", "--out", "model")
    assert "Site" not in load_model("model").feature_names_in_


def test_models_saved_from_python(clinic, run):
    cohort = load_cohort(clinic.write()).complete()
    save_model(CMLS(cohort.modalities, gamma=1.0).fit(cohort.X, cohort.y), "model")
    assert "no probabilities" in run("predict", "model", clinic.folder).stderr
    assert written()["class"].dropna().index.equals(cohort.X.index)
    save_model(Zero().fit(cohort.X, cohort.y), "model")
    run("predict", "model", clinic.folder)
    assert written()["class"].notna().all()
    save_model(Zero().fit(cohort.X.to_numpy(), cohort.y), "model")
    assert "without column names" in run("predict", "model", clinic.folder, fails=True).stderr


def test_a_damaged_model_is_one_line(model, clinic, run):
    Path("cut").write_bytes(model.read_bytes()[:-1])
    assert run("predict", "cut", clinic.write(), fails=True).output.count("\n") == 1


def test_a_few_subjects_whose_ids_do_not_join_get_a_warning(model, clinic, run):
    clinic.study = 'id = "subject"\n[modalities.mri]\nfile = "mri.csv"\n' + CSF
    clinic.mri, clinic.csf = clinic.mri[6:9], clinic.csf[:3]
    assert "spell IDs" not in run("predict", model, clinic.write()).stderr
    clinic.csf.index = "P-" + clinic.csf.index
    assert "spell IDs alike ('0006', 'P-0006')" in run("predict", model, clinic.write()).stderr


@pytest.mark.parametrize("n", [1, 60])
@pytest.mark.parametrize("method", ["fusion", "imls"])
def test_csf_in_another_unit_is_not_scored_and_the_row_says_why(method, n, clinic, run):
    clinic.csf = 300 * np.exp(clinic.csf / 4)
    run("fit", clinic.write(), "--method", method, "--out", "model")
    clinic.study = 'id = "subject"\n[modalities.mri]\nfile = "mri.csv"\n' + CSF
    clinic.csf = clinic.csf[:n] / 1000
    result, found = run("predict", "model", clinic.write()), written()
    assert found.index[found["class"].isna()].equals(clinic.csf.index)
    assert found.loc[clinic.csf.index].filter(like="probability").isna().all(axis=None)
    assert found.loc[clinic.csf.index, "note"].str.contains("training scale: 'csf_tau'").all()
    assert "not scored" in result.stderr


def test_when_nobody_can_be_scored_the_command_fails_and_every_row_says_why(model, clinic, run):
    clinic.mri *= 1000
    assert "Nobody" in run("predict", model, clinic.write(), fails=True).stderr
    assert len(written()) == 60 and written()["note"].notna().all()


def test_a_new_site_is_not_scored_where_it_lies_far_from_the_adjusted_values(clinic, run):
    run("fit", clinic.add_sites().write(), "--method", "zero", "--out", "model")
    clinic.diagnosis["Site"] = clinic.diagnosis["Site"].replace("South", "East")
    run("predict", "model", clinic.write())
    assert written()["class"].isna().equals(clinic.diagnosis["Site"] == "East")
    assert written()["note"].dropna().str.startswith("after adjustment").all()


def test_a_covariate_in_another_unit_is_not_scored(clinic, run):
    clinic.diagnosis["age"] = np.random.default_rng(0).uniform(55, 90, 60).round(1)
    clinic.study += '[subjects]\ncovariates = ["age"]\n'
    run("fit", clinic.write(), "--method", "zero", "--out", "model")
    clinic.diagnosis.loc["0003", "age"] *= 12
    run("predict", "model", clinic.write())
    assert written()["note"].dropna().str.contains("'age'").to_dict() == {"0003": True}


@pytest.mark.parametrize("released", [False, True])
def test_a_model_of_progression_scores_only_those_with_mci(released, clinic, make_clinic, run):
    folder = make_clinic(clinic.folder, labels=("sMCI", "pMCI")).write()
    run("fit", folder, "--method", "zero", "--out", "model")
    if released:
        save_model(replace(load_model("model"), ranges=None, eligible=()), "model")
    new = make_clinic(folder, labels=("CN", "LMCI", "Dementia", "", "mci", "FTD"))
    new.mri, new.csf = clinic.mri, clinic.csf
    run("predict", "model", new.write())
    diagnosis = new.diagnosis["diagnosis"]
    assert written()["class"].notna().equals(diagnosis.isin(["LMCI", "mci", ""]))
    assert written().loc["0002", "note"].startswith("diagnosed Dementia, but the model is for MCI")
    everyone = predictions(load_model("model"), load_cohort(folder, labels=False), True)[0]
    assert everyone["class"].notna().all()


@pytest.mark.parametrize(
    ("labels", "scored"),
    [(("MCI_stable", "MCI_converter"), 1), (("ncMCI", "cMCI"), 1), (("non-MCI", "MCI"), 3)],
)
def test_mci_is_known_in_any_spelling(labels, scored, clinic, make_clinic, run):
    run("fit", make_clinic(clinic.folder, labels=labels).write(), "--method", "zero", "--out", "m")
    clinic.diagnosis["diagnosis"] = ["amnestic MCI", "AD", "CN"] * 20
    run("predict", "m", clinic.write())
    assert written()["class"].notna().tolist() == [k < scored for k in range(3)] * 20


def test_a_task_is_for_its_own_diagnoses_and_a_whole_cohort_for_any(model, clinic, run):
    clinic.diagnosis.loc["0020":"0039", "diagnosis"] = "MCI"
    run("predict", model, clinic.write())
    assert written()["class"].notna().all()
    run("fit", clinic.folder, "--method", "zero", "--task", "MCI vs NC", "--out", "model")
    run("predict", "model", clinic.folder)
    assert written()["class"].isna().equals(clinic.diagnosis["diagnosis"] == "AD")


def test_a_modality_that_too_few_had_is_named_and_not_claimed(clinic, run):
    clinic.csf = clinic.csf[:4]
    assert "'csf' is not used" in run("fit", clinic.write(), "--out", "model").stderr
    assert "'csf' is not used" in run("predict", "model", clinic.folder).stderr
    assert written()["modalities"].eq("mri").all()


def panel(columns, n=40):
    """A guarded model of one modality, its training table, and a way to score other tables."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(n, len(columns))), columns=columns)

    def score(model, table):
        cohort = Cohort("new", table, pd.Series(np.nan, table.index), {"csf": list(table)})
        return predictions(model, cohort)[0]

    return lambda X: Predictor(Zero({"csf": list(X)}).fit(X, np.arange(n) % 2)).knowing(X), X, score


@pytest.mark.parametrize(
    "lacked, other, n_lacking",
    [
        ("p62736_log", "p30050_log", 1),
        ("p62736_log", "p62737_log", 20),
        ("abeta42", "abeta40", 20),
        ("apoe_log", "apod_log", 20),
        ("tau", "ptau", 1),
    ],
)
def test_another_marker_is_no_misspelling(lacked, other, n_lacking):
    fit, X, score = panel([lacked, "nfl", "gfap"])
    model, lacking = fit(X), X.index < n_lacking
    new = X.assign(**{lacked: X[lacked].mask(lacking), other: X[lacked].where(lacking)})
    found = score(model, new)
    assert found["class"].notna().all() and found["empty_cells"].sum() == n_lacking


def test_a_proteome_may_list_only_what_was_detected():
    fit, X, score = panel([f"p{k}" for k in range(20)])
    patchy = X.mask(np.random.default_rng(0).random(X.shape) < 0.1)
    assert score(fit(patchy), X.iloc[:1, 3:])["empty_cells"].tolist() == [3]
    for model, table in [(fit(X), X.iloc[:, 3:]), (fit(patchy), X.iloc[:, 11:])]:
        with pytest.raises(InputError, match="lacks"):
            score(model, table)


def test_a_category_is_coded_as_in_training_whatever_levels_the_new_subjects_have():
    fit, X, score = panel(["tau"])
    X = X.join(pd.get_dummies(np.resize(["a", "b", "c"], 40), "assay", "=", dtype=float))
    model = fit(X)
    assert score(model, X.iloc[:1, :2]).equals(score(model, X.iloc[:1]))
    unknown = X.iloc[:1, :1].assign(**{"assay=d": 1.0})
    assert score(model, unknown)["empty_cells"].tolist() == [3]
    assert score(model, X.iloc[:1, :1].assign(assay=np.nan))["empty_cells"].tolist() == [3]
