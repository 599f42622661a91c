import shutil

import pandas as pd
import pytest

from mlslib import load_cohort
from mlslib._common import InputError
from mlslib.readers.study.draft import draft_study


def drafted(folder, files, labels=True):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    (folder / "study.toml").write_text(draft_study(folder), encoding="utf-8")
    return load_cohort(folder, labels=labels)


def test_a_clinics_spreadsheets(tmp_path):
    pd.DataFrame({"Patient ID": [1, 3], "tau": [">1300", 80]}).to_excel(
        tmp_path / "CSF.xlsx", index=False
    )
    files = {
        "clinic.csv": "Memory clinic\n\nCode;Sex;Age;Status;MMSE;Centre\n"
        "001;f;70,5;AD;20;A\n002;m;71;control;29;A\n003;m;69;AD;22;B\n",
        "scans/my MRI.tsv": "subject\tvolume\tremark\n002\t1.5\tblurred\n001\t2.5\t2\n003\t2\tok\n",
        "README.txt": "Ask Jo, or Sam.\nThat is all\n",
        "prices.csv": "item,cost\nscan,300\ntube,2\n",
        "~$CSF.xlsx": "lock",
    }
    cohort = drafted(tmp_path, files)
    assert cohort.modalities == {"my_mri": ["my_mri_volume"], "csf": ["csf_tau"]}
    assert cohort.X.loc["001"].tolist() == [2.5, 1300]
    assert [task.name for task in cohort.tasks] == ["AD vs control"]
    assert (cohort.demographics, cohort.site) == (("Sex", "Age"), "Centre")
    assert "# Not read: prices.csv" in draft_study(tmp_path)


def test_one_wide_table_with_unfamiliar_labels(tmp_path):
    wide = "id,group,pet_a,pet_b,mri_a,score\n1,x,1,2,3,4\n2,y,,,5,6\n"
    cohort = drafted(tmp_path, {"all.csv": wide})
    assert cohort.modalities == {"mri": ["mri_a"], "pet": ["pet_a", "pet_b"]}
    text = draft_study(tmp_path)
    assert cohort.tasks[0].positive == ("x",) and '# In no modality: ["score"]' in text
    (tmp_path / "study.toml").write_text(text.replace("# order", "order"))
    assert load_cohort(tmp_path).tasks[0].positive == ("y",)


def test_one_workbook_with_visits(tmp_path):
    with pd.ExcelWriter(tmp_path / "all.xlsx") as book:
        pd.DataFrame({"id": ["a", "b"], "dx": ["AD", "NC"]}).to_excel(book, sheet_name="who")
        scans = pd.DataFrame({"id": list("aab"), "visit": [1, 2, 1], "x": [0.1, 0.2, 0.3]})
        scans.to_excel(book, sheet_name="MRI", index=False)
    cohort = drafted(tmp_path, {})
    assert cohort.X.to_dict() == {"mri_x": {"a/1": 0.1, "a/2": 0.2, "b/1": 0.3}}


@pytest.mark.parametrize(
    "labels", ["adni_legacy/DXSUM_PDXCONV_ADNIALL.csv", "clinica/participants.tsv"]
)
def test_exports(samples, tmp_path, labels):
    for folder in ("freesurfer", "cat12"):
        shutil.copytree(samples / folder, tmp_path / folder)
    shutil.copy(samples / labels, tmp_path)
    cohort = drafted(tmp_path, {})
    assert [len(block) for block in cohort.modalities.values()] == [82, 4]
    assert cohort.X.iloc[0]["mri_hippocampus_L_volume_per_icv"] == 3010 / 1410000
    assert cohort.tasks


def test_an_adni_folder(samples, tmp_path):
    shutil.copytree(samples / "adni_current", tmp_path, dirs_exist_ok=True)
    pd.testing.assert_frame_equal(drafted(tmp_path, {}).X, load_cohort(samples / "adni_current").X)


def test_a_folder_without_labels_serves_for_prediction(tmp_path):
    cohort = drafted(tmp_path, {"mri.csv": "subject,x\na,1\nb,2\n"}, labels=False)
    assert cohort.X["mri_x"].tolist() == [1, 2]


def test_errors(tmp_path):
    with pytest.raises(InputError, match="no table with a column of IDs"):
        draft_study(tmp_path)
    files = {"dx.csv": "subject,dx\na,AD\nb,NC\n", "mri.csv": "subject,x,y\na,1,2\nb,2\n"}
    files |= {"pet.csv": "subject,x\na,1\n", "scans.zip": "", "more.json": "{}"}
    assert list(drafted(tmp_path, files).X) == ["pet_x"]
    for text in ("mri.csv, row 3, column 'y'", "scans.zip", "more.json"):
        assert f"# Not read: {text}" in draft_study(tmp_path)


@pytest.mark.parametrize(
    ("names", "second", "modalities"),
    [
        (("mri_AD", "mri_NC"), "s3,3.5\ns4,4.5", ["mri"]),
        (("north mri", "south mri"), "s3,3.5\ns4,4.5", ["mri"]),
        (("mri1", "mri2"), "s3,3.5\ns4,4.5", ["mri"]),
        (("mri_gm", "mri_wm"), "s2,3.5\ns4,4.5", ["mri_gm", "mri_wm"]),
        (("mri", "pet"), "s3,3.5\ns4,4.5", ["mri", "pet"]),
    ],
)
def test_files_that_only_add_subjects_are_one_modality(tmp_path, names, second, modalities):
    files = {
        "dx.csv": "id,diagnosis\ns1,AD\ns2,AD\ns3,NC\ns4,NC\n",
        f"{names[0]}.csv": "id,a\ns1,1.5\ns2,2.5\n",
        f"{names[1]}.csv": f"id,a\n{second}\n",
    }
    assert list(drafted(tmp_path, files).modalities) == modalities


def test_numbers_beside_the_diagnosis_are_offered(tmp_path):
    files = {"dx.csv": "id,diagnosis,mmse\ns1,AD,20\ns2,NC,29\n", "pet.csv": "id,a\ns1,1\ns2,2\n"}
    assert list(drafted(tmp_path, files).X) == ["pet_a"]
    path = tmp_path / "study.toml"
    path.write_text(
        path.read_text().replace("# [modalities", "[modalities").replace("# col", "col")
    )
    assert list(load_cohort(path).X) == ["pet_a", "clinical_mmse"]


def test_an_id_is_found_inside_longer_ones(tmp_path):
    files = {
        "dx.csv": "id,diagnosis\n50003,AD\n50004,NC\n",
        "mri.csv": "subject,a\nPitt_0050004,2.5\nYale_0050003,1.5\n",
    }
    assert drafted(tmp_path, files).X["mri_a"].to_dict() == {"50003": 1.5, "50004": 2.5}
