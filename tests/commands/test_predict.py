from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlslib.baselines.zero import Zero
from mlslib.cohort.cohort import Cohort
from mlslib.commands.predict import predictions
from mlslib.models.imls.estimator import CMLS
from mlslib.readers.load import load_cohort
from mlslib.saved.file import load_model, save_model

CSF = '[modalities.csf]\nfile = "csf.csv"\n'


@pytest.fixture(scope="module")
def model(tmp_path_factory, make_clinic, run):
    folder = make_clinic(tmp_path_factory.mktemp("training")).write()
    run("fit", folder, "--method", "zero", "--out", folder / "model")
    return folder / "model"


def written():
    return pd.read_csv("predictions.csv", dtype={"subject": str}, index_col=0)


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


def test_empty_cells_extra_columns_and_other_units_are_called_out(model, clinic, run):
    assert run("predict", model, clinic.write()).stderr == ""
    clinic.mri = clinic.mri.assign(insula=np.nan, thalamus=1.5)
    clinic.csf["tau"] *= 1000
    warnings = run("predict", model, clinic.write()).stderr
    assert "empty: 'mri_insula'" in warnings and "'thalamus'" in warnings
    assert "Most values of 'csf_tau' lie" in warnings
    assert written()["empty_cells"].eq(1).all()


def test_site_is_adjusted_for_and_needed(clinic, run):
    run("fit", clinic.add_sites().write(), "--method", "zero", "--out", "model")
    clinic.diagnosis["Site"] = clinic.diagnosis["Site"].str.upper()
    clinic.study = clinic.study.replace('"Site"', '"site"').replace(CSF, "")
    assert "unadjusted" not in run("predict", "model", clinic.write()).stderr
    assert (written()["class"] == clinic.diagnosis["diagnosis"]).mean() > 0.85
    clinic.diagnosis.loc["0000", "Site"] = "East"
    assert "'East'" in run("predict", "model", clinic.write()).stderr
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


def test_one_absurd_value_names_its_subject(model, clinic, run):
    assert not run("predict", model, clinic.write()).stderr.strip()
    clinic.mri.loc["0007", "insula"] = 999
    assert "For '0007', a value of 'mri_insula'" in run("predict", model, clinic.write()).stderr
    clinic.mri.loc["0010":, "insula"] = np.nan
    assert "deviations" not in run("predict", model, clinic.write()).stderr


def test_a_few_subjects_whose_ids_do_not_join_get_a_warning(model, clinic, run):
    clinic.study = 'id = "subject"\n[modalities.mri]\nfile = "mri.csv"\n' + CSF
    clinic.mri, clinic.csf = clinic.mri[6:9], clinic.csf[:3]
    assert "spell IDs" not in run("predict", model, clinic.write()).stderr
    clinic.csf.index = "P-" + clinic.csf.index
    assert "spell IDs alike ('0006', 'P-0006')" in run("predict", model, clinic.write()).stderr
