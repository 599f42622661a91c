import re

import pandas as pd


def test_init_drafts_a_study_that_reads_and_never_replaces_one(clinic, run):
    folder = clinic.write()
    assert "already exists" in run("init", folder, fails=True).stderr
    assert (folder / "study.toml").read_text() == clinic.study
    (folder / "study.toml").unlink()
    assert "60 subjects, 5 features" in run("init", folder).stdout
    assert "AD vs NC" in run("inspect", folder).stdout


def test_init_leaves_nothing_in_a_folder_without_tables(tmp_path, run):
    assert "no table" in run("init", tmp_path, fails=True).stderr
    assert not list(tmp_path.iterdir())


def test_inspect_accounts_for_everyone(clinic, run):
    clinic.diagnosis = clinic.diagnosis.drop("0007")
    clinic.mri = clinic.mri.drop("0001")
    shown = run("inspect", clinic.write(), "--out", "who.csv").stdout
    assert re.search(r"mri \+ csf +20 +21 +41", shown) and re.search(r"Everyone +28 +30 +58", shown)
    who = pd.read_csv("who.csv", dtype=str).set_index("subject")
    assert len(who) == 60 and who.loc["0006", "modalities"] == "mri + csf"
    reasons = who.loc[who["included"] == "no", "reason"].to_dict()
    assert reasons == {"0001": "no value in any modality", "0007": "no diagnosis"}
    assert "59 subjects" in run("inspect", clinic.folder, "--no-labels").stdout


def test_labels_stay_text(make_clinic, tmp_path, run):
    clinic = make_clinic(tmp_path, labels=("[/bold]:smile:", "=1+1", "a\x1b[2Jb", "All"))
    clinic.study = 'name = "c\\u001b[2Jd"\n' + clinic.study
    result = run("inspect", clinic.write(), "--out", tmp_path / "who.csv")
    assert "[/bold]:smile:" in result.stdout and r"c\x1b[2Jd" in result.stdout
    assert "\x1b" not in result.output
    assert ",'=1+1," in (tmp_path / "who.csv").read_text()


def test_a_subject_entered_twice_is_one_person(clinic, run):
    for table in (clinic.mri, clinic.csf):
        table.loc["0008"] = table.loc["0006"]
    result = run("inspect", clinic.write())
    assert "2 IDs, such as '0006', '0008'" in result.stderr
    assert "60 rows in 59 groups" in result.stdout


def test_thin_and_disjoint_modalities_are_remarked(clinic, run):
    clinic.csf, clinic.mri = clinic.mri[:4], clinic.mri[4:]
    warnings = run("inspect", clinic.write()).stderr
    assert "Only 4 of 60 subjects have csf" in warnings and "(56 mri, 4 csf, 0 both)" in warnings


def test_init_leaves_nothing_on_a_full_disk(clinic, run, monkeypatch):
    folder = clinic.write()
    (folder / "study.toml").unlink()
    before = set(folder.iterdir())

    def fill(path, *_):
        path.touch()
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("pathlib.Path.write_text", fill)
    assert "study.toml cannot be written: No space" in run("init", folder, fails=True).stderr
    assert set(folder.iterdir()) == before
