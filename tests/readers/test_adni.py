import shutil
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlslib import load_cohort
from mlslib._common import InputError
from mlslib.cohort.adni.invented import MRI_SOURCES, PET_SOURCES, write_invented_download
from mlslib.cohort.cohort import ADNI_TASKS
from mlslib.cohort.simulator import simulate
from mlslib.readers.adni.diagnosis import AD, MCI, NC
from mlslib.readers.visits import FollowUp

MERGE = "adni_current/ADNIMERGE_05Nov2025.csv"
DXSUM = "adni_legacy/DXSUM_PDXCONV_ADNIALL.csv"
SOURCES = ["adni_legacy", "adni_current", "tadpole", "clinica", MERGE]
HIPPOCAMPUS = "mri_hippocampus_L_volume_per_icv"
RIDS = [str(rid) for rid in range(1901, 1910)]
SCANNED = ["1901", "1902", "1904", "1906", "1907"]


@pytest.fixture(scope="module")
def load(samples):
    return cache(lambda source, **options: load_cohort(samples / source, **options))


def folder_of(path, **tables):
    tables = {"DXSUM": "RID,VISCODE,EXAMDATE,DIAGNOSIS\n1,bl,2006-03-01,1\n2,bl,,3\n"} | tables
    for name, text in tables.items():
        (path / f"{name}.csv").write_text(text)
    return path


@pytest.mark.parametrize("source", SOURCES)
def test_labels_and_availability(load, source):
    cohort = load(source)
    assert list(cohort.X.index) == RIDS
    assert cohort.y.tolist() == ["NC", "AD", "MCI", "MCI", "MCI", "MCI", "MCI", "AD", "MCI"]
    assert cohort.subjects["outcome"].dropna().to_dict() == {
        "1903": "pMCI", "1904": "pMCI", "1905": "sMCI", "1906": "late converter",
        "1907": "reverter", "1909": "undetermined",
    }  # fmt: skip
    assert cohort.is_labelled(["NC", "AD", "sMCI", "pMCI"]).sum() == 6
    assert {name: list(has.index[has]) for name, has in cohort.availability.items()} == {
        "mri": [rid for rid in RIDS if rid != "1907"],
        "pet": SCANNED,
        "csf": ["1901", "1902", "1905", "1907"],
    }
    assert (cohort.name, cohort.tasks) == ("ADNI", ADNI_TASKS)
    assert "enrolled in ADNI2" in cohort.excluded["5901"]


def test_options(load):
    assert len(load("adni_legacy", phases="all")) == 10
    everyone = load("adni_current", phases="all")
    assert everyone.subjects.loc["91901", "outcome"] == "reverter"
    assert everyone.excluded == {"1910": "no baseline visit"}
    assert list(load("tadpole", phases=("go", "ADNI-2")).y.items()) == [("5901", "NC")]
    assert load(MERGE, min_follow_up=0).subjects.loc["1909", "outcome"] == "sMCI"
    assert load(MERGE, conversion_window=12).subjects.loc["1909", "outcome"] == "sMCI"
    assert load(MERGE, max_follow_up=36).subjects.loc["1906", "outcome"] == "sMCI"
    assert load(MERGE, conversion_window=12).subjects.loc["1904", "outcome"] == "late converter"
    assert list(load(MERGE, pet="none").modalities) == ["mri", "csf"]


@pytest.mark.parametrize("source", SOURCES[:3])
def test_the_right_scan_is_chosen(load, source):
    cohort = load(source, phases="all")
    steps = {rid: int(rid) - 1900 for rid in RIDS if rid != "1907"} | {"5901": 11}
    steps |= {"91901": 12} if source == "adni_current" else {}
    expected = {rid: (3000 + 10 * k) / (1_400_000 + 10_000 * k) for rid, k in steps.items()}
    assert cohort.X[HIPPOCAMPUS].dropna().to_dict() == pytest.approx(expected)
    gaps = cohort.X[cohort.modalities["mri"]].isna().sum(axis=1)
    assert gaps[gaps > 0].to_dict() == {"1905": 1, "1906": 10, "1907": 82}
    assert (cohort.atlas, cohort.regions[HIPPOCAMPUS]) == ("desikan", "hippocampus_L")


@pytest.mark.parametrize("transposed", [False, True])
def test_freesurfer_exports_equal_adnis_table(load, samples, tmp_path, transposed):
    shutil.copy(samples / DXSUM, tmp_path)
    for file in (samples / "freesurfer").iterdir():
        table = pd.read_csv(file, sep=None, engine="python", header=None)
        table = table.T if transposed else table.iloc[:, ::-1]
        table.to_csv(tmp_path / file.name, sep=" ", header=False, index=False)
    (tmp_path / "study.toml").write_text('[adni]\n[modalities.mri]\nfile = "*.txt"')
    ours, theirs = load_cohort(tmp_path), load("adni_legacy")
    columns, rows = theirs.modalities["mri"], ours.X.index.drop("1906")
    assert sorted(ours.X) == sorted(columns) and ours.regions == theirs.regions
    np.testing.assert_allclose(ours.X.loc[rows, columns], theirs.X.loc[rows, columns])


def test_cat12_and_clinicas_statistics(load, samples, tmp_path):
    (tmp_path / "study.toml").write_text(
        f"adni.folder = '{samples / DXSUM}'\n"
        f"modalities.mri.file = '{samples}/cat12/*.csv'\n"
        f"modalities.pet.file = '{samples}/clinica/atlas_statistics/*_pet_*.tsv'\n"
    )
    cohort, merged = load_cohort(tmp_path), load("clinica")
    assert len(cohort.modalities["mri"]) == 4 and "1907" in cohort.excluded
    assert cohort.X.loc["1901", ["mri_left hippocampus", "pet_hippocampus_l"]].tolist() == [
        3.01,
        1.11,
    ]
    assert merged.X.loc["1901", ["mri_hippocampus_l", "pet_hippocampus_l"]].tolist() == [0.41, 1.11]
    assert [len(block) for block in merged.modalities.values()] == [94, 94, 3]
    assert merged.regions["pet_cingulate_post_l"] == "Cingulum_Post_L"


@pytest.mark.parametrize(
    ("source", "table", "width"),
    [
        ("adni_legacy", None, 23),
        ("tadpole", None, 23),
        ("adni_legacy", "UCBERKELEYFDG", 5),
        ("adni_current", None, 1),
        (MERGE, None, 1),
    ],
)
def test_pet(load, source, table, width):
    cohort = load(source, pet=table) if table else load(source)
    pet = cohort.X.loc[SCANNED, cohort.modalities["pet"]]
    assert pet.shape[1] == width
    found = pet["pet_hippl01"] + 0.1 if width == 23 else pet.mean(axis=1)
    np.testing.assert_allclose(found, [1.21, 1.22, 1.24, 1.26, 1.27], atol=1e-3)


def test_alzbio3_is_preferred_and_named(load):
    cohort = load("adni_legacy", phases="all")
    np.testing.assert_array_equal(
        cohort.X[cohort.modalities["csf"]].dropna(how="all"),
        [[250, 60, 20], [126, 134, 46], [205, 52, 17], [230, np.nan, 22], [240, 55, 24]],
    )
    assert any("used UPENNBIOMK_MASTER" in n and "UPENNBIOMK9" in n for n in cohort.notes)


@pytest.mark.parametrize("source", SOURCES)
def test_elecsys(load, source):
    cohort = load(source, csf="UPENNBIOMK9_04_19_17.csv") if "legacy" in source else load(source)
    csf = cohort.X.filter(like="_elecsys").dropna()
    np.testing.assert_array_equal(
        csf, [[1700, 210, 19], [520, 1300, 120], [1100, 80, 8], [1250, 240, 21]]
    )
    flags = cohort.subjects.loc[csf.index].filter(like="_censored")
    np.testing.assert_array_equal(flags, [[1, 0, 0], [0, 1, 1], [0, 1, 1], [0, 0, 0]])


def test_a_download_saved_again_by_a_spreadsheet(load, samples, tmp_path):
    for file in (samples / "adni_current").iterdir():
        table = pd.read_csv(file, dtype=str).rename(columns=str.lower).iloc[::-1, ::-1]
        table = table.replace(r"^(\d+)\.(\d+)$", r"\1,\2", regex=True)
        table = table.replace(r"^(\d{4})-(\d\d)-(\d\d)$", r"\3.\2.\1", regex=True)
        text = "Export\n\n" + table.to_csv(sep=";", index=False)
        (tmp_path / file.name.lower()).write_text(text, encoding="utf-16")
    pd.testing.assert_frame_equal(load_cohort(tmp_path).X, load("adni_current").X)


def test_the_scan_nearest_baseline_is_kept_whole(tmp_path):
    rows = [("2006-01-05", 9, 1), ("2006-03-09", 3, 2)]
    scans = "".join(f"1,bl,{d},MetaROI,{a}\n1,BL.,{d},Top50PonsVermis,{b}\n" for d, a, b in rows)
    folder = folder_of(tmp_path, UCBERKELEYFDG_8mm="RID,VISCODE2,EXAMDATE,ROINAME,MEAN\n" + scans)
    assert load_cohort(folder).X["pet_composite"].to_dict() == {"1": 1.5}


def test_conflicts_withdrawals_and_other_dementia(tmp_path):
    rows = ["1,,bl,1,", "1,,bl,1,", "2,,bl,1,", "2,,bl,3,", "3,,bl,3,2", "10001,381_S_10001,bl,1,"]
    csf = "RID,VISCODE2,TAU\n" + "".join(f"{rid},bl,200\n" for rid in (1, 2, 3, "10.001E+03"))
    dx = "\n".join(["RID,PTID,VISCODE2,DIAGNOSIS,DXDDUE", *rows])
    cohort = load_cohort(folder_of(tmp_path, DXSUM=dx, UPENNBIOMK9=csf), phases="all")
    assert cohort.y.to_dict() == {"1": "NC", "3": "AD"}
    assert cohort.excluded == {"2": "no diagnosis", "10001": "withdrawn by ADNI"}
    notes = "\n".join(cohort.notes)
    assert "conflicting diagnoses" in notes and "another dementia count as AD: '3'" in notes


def test_competing_downloads_need_a_choice(tmp_path):
    csf = "RID,VISCODE2,TAU\n1,bl,{}\n".format
    folder = folder_of(tmp_path, UPENNBIOMK9_old=csf(100), UPENNBIOMK9_new=csf(200))
    with pytest.raises(InputError, match="several downloads of UPENNBIOMK9"):
        load_cohort(folder)
    (folder / "study.toml").write_text('[adni]\ncsf = "UPENNBIOMK9_old.csv"')
    assert load_cohort(folder).X.iloc[0, 0] == 100
    assert load_cohort(folder, csf="UPENNBIOMK9_new.csv").X.iloc[0, 0] == 200


def test_prediction_needs_no_diagnosis_table(load, samples):
    cohort = load_cohort(samples / "adni_legacy/UCSFFSX_11_02_15.csv", labels=False)
    assert list(cohort.X) == load("adni_legacy").modalities["mri"]
    assert cohort.y.isna().all() and set(cohort.excluded) == {"1907", "1910"}


def test_longitudinal_tables_are_refused(samples, tmp_path):
    shutil.copy(samples / "adni_legacy/UCSFFSX_11_02_15.csv", folder_of(tmp_path) / "UCSFFSL.csv")
    with pytest.raises(InputError, match="later scans inform the baseline"):
        load_cohort(tmp_path)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("clinica/participants.tsv", {}, "cannot give sMCI and pMCI"),
        (MERGE, {"phases": "ADNI9"}, "phases must be"),
        (MERGE, {"phases": "ADNI3"}, "no baseline MRI, FDG or CSF for 'ADNI3'"),
        (MERGE, {"phase": "all"}, "Did you mean 'phases'"),
        (MERGE, {"conversion_window": -1}, "conversion_window"),
        (MERGE, {"max_follow_up": 12}, "cannot be less than"),
        (MERGE, {"mri": "UCSFFSX7"}, "not among the tables for mri.*'ADNIMERGE'"),
    ],
)
def test_errors(load, source, options, message):
    with pytest.raises(InputError, match=message):
        load(source, **options)


@given(st.dictionaries(st.integers(1, 96), st.sampled_from([NC, MCI, MCI, AD]), max_size=4))
def test_outcomes_follow_the_course(course):
    stages = [MCI, *(course[month] for month in sorted(course))]
    found = FollowUp(24).outcome(list(course.items()), ("pMCI", "sMCI"))
    assert (found == "sMCI") == (set(course.values()) == {MCI} and max(course) >= 24)
    assert (found == "reverter") == (stages != sorted(stages))
    early = any(stage == AD and month <= 24 for month, stage in course.items())
    assert (found == "pMCI") == (early and found != "reverter")


def test_the_invented_download_reads_back_as_the_simulation(tmp_path):
    cohort, truth = load_cohort(write_invented_download(tmp_path / "adni", seed=3)), simulate(3)
    assert (len(cohort), cohort.simulated, cohort.excluded) == (805, True, {})
    assert cohort.y.tolist() == truth.y.tolist()
    for column in (*truth.demographics, "progression"):
        assert (
            cohort.subjects[column].fillna("").tolist()
            == truth.subjects[column].fillna("").tolist()
        )
    mri = {c: f"mri_{MRI_SOURCES[r[:-2]]}{r[-2:]}" for c, r in cohort.regions.items()}
    pet = {f"pet_{code.lower()}01": f"pet_{region}" for code, region in PET_SOURCES.items()}
    csf = {f"{column}_alzbio3": column for column in truth.modalities["csf"]}
    assert (len(mri), len(pet), cohort.X.shape[1]) == (82, 23, 108)
    for columns, unit in ((mri, 1500), (pet, 1), (csf, 1)):
        np.testing.assert_allclose(
            unit * cohort.X[list(columns)], truth.X[list(columns.values())], 1e-5
        )


def test_the_invented_download_overwrites_nothing(tmp_path):
    with pytest.raises(InputError, match="not empty"):
        write_invented_download(folder_of(tmp_path))
