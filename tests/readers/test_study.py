import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mlslib import load_cohort
from mlslib._common import InputError

PET = '[modalities.pet]\nfile = "pet.csv"\n'


def toml(top="", labels="", mri='file = "mri.csv"'):
    return (
        f'id = "subject"\n{top}\n[labels]\nfile = "dx.csv"\ncolumn = "diagnosis"\n{labels}\n'
        f"[modalities.mri]\n{mri}\n"
    )


def sides(cohort):
    return [(task.positive, task.negative) for task in cohort.tasks]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.integers(1, 9), min_size=1, unique=True),
    st.lists(st.integers(1, 9), min_size=1, unique=True),
    st.sampled_from(["{}", "{:04d}", " {}.0", "sub-{:02d}", "sub-{}_ses-1_T1w.nii.gz"]),
)
def test_values_follow_ids_and_everyone_is_accounted_for(study, mri, pet, spelling):
    cohort = study(
        PET,
        dx="subject,diagnosis\n"
        + "".join(f"{k:03d},{'AD' if k % 2 else 'NC'}\n" for k in range(1, 10)),
        mri="subject,x\n" + "".join(f"{k:03d},{k}.5\n" for k in mri),
        pet="x,Subject\n" + "".join(f"{k}.25,{spelling.format(k)}\n" for k in pet),
    )
    assert cohort.X["mri_x"].dropna().to_dict() == {f"{k:03d}": k + 0.5 for k in mri}
    assert cohort.X["pet_x"].dropna().to_dict() == {f"{k:03d}": k + 0.25 for k in pet}
    assert sorted([*cohort.X.index, *cohort.excluded]) == [f"{k:03d}" for k in range(1, 10)]


def test_exclusions_have_reasons(study):
    cohort = study(
        dx="subject,diagnosis\na,AD\nb,NC\nc,n/a\nd,NC\ne,AD\n",
        mri="subject,x\n,ml\na,1\nb,2\nc,3\nd,\nf,5\nTotal,11\n",
    )
    none = "no value in any modality"
    assert cohort.excluded == {"c": "no diagnosis", "f": "no diagnosis", "d": none, "e": none}
    notes = "\n".join(cohort.notes)
    assert "(no diagnosis): 'c', 'f'" in notes and "row 2, which holds units" in notes
    assert "row 8, which is a summary" in notes
    assert cohort.name == "study"


def test_ids_that_a_table_tells_apart_stay_apart(study):
    dx = "subject,diagnosis\n007,AD\n7,NC\n"
    assert study(dx=dx, mri="subject,x\n7,1\n007,2\n").X["mri_x"].to_dict() == {"007": 2, "7": 1}
    with pytest.raises(InputError, match="cannot tell how '07' match '007', '7'"):
        study(dx=dx, mri="subject,x\n07,1\n")


def test_a_wide_table_gives_the_same_names_as_separate_files(study):
    wide = "subject,diagnosis,MRI_A,mri_b,pet_a,other\n1,AD,1,2,3,9\n2,NC,4,5,,9\n"
    cohort = study('[modalities.pet]\ncolumns = "pet_*"', toml(mri='columns = ["mri_*"]'), dx=wide)
    assert cohort.modalities == {"mri": ["mri_a", "mri_b"], "pet": ["pet_a"]}
    assert cohort.modalities["mri"] == study().modalities["mri"]
    assert cohort.availability["pet"].tolist() == [True, False]
    assert "dx.csv: no modality takes 'other'." in cohort.notes


def test_files_can_add_subjects_and_columns(study):
    files = {"m1": "subject,a\n007,1\n", "m2": "subject,a\n008,2\n", "m3": "subject,b\n007,3\n"}
    spec = toml(mri='file = "m*.csv"')
    cohort = study(toml=spec, mri=None, **files)
    np.testing.assert_array_equal(cohort.X, [[1, 3], [2, np.nan]])
    with pytest.raises(InputError, match="'m1.csv', 'm4.csv' disagree on 'a' for subject '007'"):
        study(toml=spec, mri=None, m4="subject,a\n007,9\n")


def test_labels_and_ids_never_become_features(study):
    rows = [
        f"{k},P{100 + k},{k % 2},{k * k % 7},{2 - k % 2},{100 + k},{k},4300{k % 9},ok"
        for k in range(14)
    ]
    wide = "\n".join([",subject,diagnosis,x,ill,number,RID,scan date,remark", *rows])
    cohort = study(toml=toml(mri=""), dx=wide)
    assert list(cohort.X) == ["mri_x"]
    notes = "\n".join(cohort.notes)
    assert all(name in notes for name in ("'ill'", "'number'", "'RID'", "'scan date'", "'remark'"))


def test_two_valued_text_is_a_feature_when_named(study):
    cohort = study(
        toml=toml(mri='file = "mri.csv"\ncolumns = "sex"'), mri="subject,sex\n7,M\n8,f\n"
    )
    assert cohort.X["mri_sex"].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("written", "keys", "expected"),
    [
        ("ad|cn|Mci", "", [(("AD",), ("CN",)), (("AD",), ("MCI",)), (("MCI",), ("CN",))]),
        ("AD| ad.|NC", "", [(("AD",), ("NC",))]),
        ("CN|NC|Dementia", "", [(("Dementia",), ("CN",))]),
        ("0|1.0|1", "", [(("1",), ("0",))]),
        ("control|PD|PD", "", [(("PD",), ("control",))]),
        ("smci|pmci|pMCI", "", [(("pMCI",), ("sMCI",))]),
        ("1|2|0", "", [(("2",), ("0", "1")), (("1",), ("0", "2")), (("0",), ("1", "2"))]),
        ("b|a|a", "", [(("b",), ("a",))]),
        ("None|Mild|Mild", "", [(("Mild",), ("None",))]),
        ("None|Mild|Mild", 'positive = "mild"', [(("Mild",), ("None",))]),
        ("1|2|2", "order = [2, 1]", [(("1",), ("2",))]),
        ("1|2|2", 'rename = { 1 = "AD", 2 = "NC" }', [(("AD",), ("NC",))]),
    ],
)
def test_the_more_severe_class_is_positive(study, written, keys, expected):
    rows = "".join(f"00{k},{label}\n" for k, label in enumerate(written.split("|"), start=7))
    cohort = study(toml=toml(labels=keys), dx="subject,diagnosis\n" + rows)
    assert sides(cohort) == expected
    assert len(cohort) == 3


def test_tasks_and_progression(study):
    dx = "subject,diagnosis,later\n007,MCI,pMCI\n008,NC,\n009,MCI,smci\n"
    spec = toml(labels='progression = "later"')
    assert sides(study(toml=spec, dx=dx)) == [(("MCI",), ("NC",)), (("pMCI",), ("sMCI",))]
    cohort = study('[[tasks]]\npositive = "pMCI"\nnegative = ["CN", "sMCI"]', spec, dx=dx)
    assert sides(cohort) == [(("pMCI",), ("NC", "sMCI"))]
    assert cohort.is_labelled(["pMCI"]).tolist() == [True, False, False]


def test_subject_columns(study):
    cohort = study(
        '[subjects]\nsite = "site"\ncovariates = "age"\ndemographics = ["sex"]\ngroup = "family"\n'
        'rename.sex = { 1 = "male", 2 = "female" }',
        toml(mri=""),
        dx="subject,diagnosis,Site,age,sex,family,x\na,AD,Bonn,70,1,,1\nb,NC,bonn,71,2,,2\nc,NC,01,,2,F,3\n",
    )
    assert list(cohort.X) == ["mri_x"]
    assert (cohort.site, cohort.covariates, cohort.demographics) == ("site", ("age",), ("sex",))
    assert cohort.subjects["site"].tolist() == ["Bonn", "Bonn", "01"]
    assert cohort.subjects["sex"].tolist() == ["male", "female", "female"]
    assert len(set(cohort.groups)) == 3


def test_repeated_visits(study):
    mri = "subject,visit,x\n007,BL,1\n007,m12,2\n008,bl,3\n"
    cohort = study(PET, toml('visit = "visit"'), mri=mri, pet="subject,x\n007,5\n009,6\n")
    assert cohort.y.to_dict() == {"007/BL": "AD", "007/m12": "AD", "008/BL": "NC", "009": "MCI"}
    assert cohort.groups.tolist() == ["007", "007", "008", "009"]
    np.testing.assert_array_equal(cohort.X, [[1, 5], [2, 5], [3, np.nan], [np.nan, 6]])


def test_prediction_needs_no_labels_and_keeps_feature_names(study, tmp_path):
    trained = study(PET, pet="subject,a\n007,1\n")
    (tmp_path / "dx.csv").unlink()
    new = study(labels=False, dx=None, mri="SUBJECT;B;A\nn1;;1,5\nn2;;\n")
    assert sorted(new.X) == trained.modalities["mri"]
    assert new.y.isna().all() and new.tasks == ()
    assert new.excluded == {"n2": "no value in any modality"}
    bare = study(toml='id = "subject"\nmodalities.mri.file = "mri.csv"', labels=False, dx=None)
    assert len(bare) == 3


def test_prediction_uses_the_labels_table_only_for_its_own_subjects(study):
    assert list(study(labels=False, mri="subject,a\n007,1\n").excluded) == ["008", "009"]
    assert study(labels=False).subjects["known_diagnosis"].to_dict()["007"] == "AD"
    assert study(labels=False, mri="subject,a\nnew,1\n").excluded == {}


def test_a_column_may_share_a_short_name_with_a_subject(study):
    cohort = study(dx="subject,diagnosis\nP3,AD\n", mri="subject,Fz,Cz,P3\nP3,1,2,3\n")
    assert list(cohort.X) == ["mri_fz", "mri_cz", "mri_p3"]


def test_atlas_is_recognised(study):
    cohort = study(mri="subject,Precuneus_L,Right Temporal Mid,other\n007,1,2,3\n")
    assert cohort.atlas == "aal"
    assert cohort.regions == {
        "mri_precuneus_l": "Precuneus_L",
        "mri_right temporal mid": "Temporal_Mid_R",
    }
    assert study().atlas is None


MANY = "subject,diagnosis,name\n" + "".join(
    f"{k},{'AD' if k % 2 else 'NC'},N{k}\n" for k in range(25)
)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (
            {"mri": "subject,a\n007,1\n\n007,2\n"},
            "mri.csv, row 4, column 'subject': duplicate ID '007', also in row 2",
        ),
        ({"mri": "subject,a\n007,1\n,2\n"}, "mri.csv, row 3, column 'subject': the row has no ID"),
        ({"mri": "subject,a\nx,1\n"}, "mri.csv, column 'subject': no IDs in common"),
        ({"mri": ",a\n7,1\n8,2\n"}, "mri.csv has no column 'subject'"),
        ({"mri": "subject,a\n007,1\n008,oops\n"}, "mri.csv, row 3, column 'a': 'oops'"),
        ({"mri": "subject,a,b\n007,1,3 ml\n008,2,4 ml\n"}, "row 2, column 'b': '3 ml'"),
        ({"mri": "subject,a,A\n007,1,2\n"}, "duplicate column 'A'"),
        ({"mri": "subject,a,b\n007,1,<LOD\n"}, "row 2, column 'b': '<LOD'"),
        ({"mri": bytes(range(256))}, "mri.csv is not readable text"),
        ({"toml": toml(mri='file = "data\\new.csv"')}, "with forward slashes"),
        ({"toml": toml(mri='file = "~scan.csv"')}, "no such file"),
        ({"mri": None}, "mri.csv: there is no such file"),
        ({"dx": "subject,diagnosis\n"}, "dx.csv has a header, but no subjects"),
        (
            {"dx": "subject,diagnosis\nP1,AD\nP2,NC\n", "mri": "subject,P1,P2\nP1,1,2\n"},
            "header holds subject IDs",
        ),
        ({"toml": toml().replace('"diagnosis"', '"subject"')}, "holds subject IDs, not diagnoses"),
        ({"toml": toml().replace('"diagnosis"', '"name"'), "dx": MANY}, "25 different values"),
        (
            {"more": '[subjects]\ndemographics = "name"', "dx": MANY},
            "different text for most subjects",
        ),
        ({"more": '[subjects]\ncovariates = "diagnosis"'}, "diagnosis cannot be a covariate"),
        (
            {"more": 'colums = ["a"]'},
            r"\[modalities.mri\], line 8: unknown key 'colums'. Did you mean 'columns'",
        ),
        ({"more": 'atlas = "aal"'}, "Move it above the first section"),
        ({"more": "[label]"}, "unknown key 'label'. Did you mean 'labels'"),
        ({"more": 'exclude = "bb"'}, "has no column 'bb'"),
        (
            {"more": 'columns = ["a", "diagnosis"]', "mri": "subject,a,diagnosis\n7,1,1\n"},
            "cannot be a feature",
        ),
        ({"more": PET.replace("pet.csv", "mri.csv")}, "'a' is in both mri and pet"),
        ({"more": "log = true", "mri": "subject,a\n7,0\n"}, "row 2, column 'a': log"),
        ({"more": "log = 3"}, "log: Expected `bool`"),
        ({"more": "file = mri.csv"}, "not valid TOML.*line 8"),
        ({"more": '[[tasks]]\npositive = "pMCI"\nnegative = "sMCI"'}, "need follow-up"),
        ({"toml": toml("version = 2")}, "needs a newer mlslib"),
        ({"toml": toml('name = "/home/me"')}, "cannot hold a slash"),
        ({"toml": toml('pair = ["mri", "pet"]')}, "Unknown modality 'pet'"),
        ({"toml": toml().replace('"subject"', "false")}, "needs everything in one table"),
    ],
)
def test_errors(study, given, message):
    with pytest.raises(InputError, match=message):
        study(**given)


def test_sources_and_options_that_do_not_apply(tmp_path):
    with pytest.raises(InputError, match="Unknown cohort 'simulted'.*'simulated'"):
        load_cohort("simulted")
    with pytest.raises(InputError, match="are for ADNI"):
        load_cohort("simulated", phases="all")
    with pytest.raises(InputError, match="mlslib init"):
        load_cohort(tmp_path)


def test_loading_imports_no_heavy_package(samples):
    code = (
        "import sys, mlslib; mlslib.load_cohort(sys.argv[1]);"
        "print({'sklearn', 'numba', 'matplotlib'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, samples / "tadpole"], text=True)
    assert printed.strip() == "set()"


def sorted_tables(labels=("NC", "AD"), **columns):
    """Twenty-four subjects in order of diagnosis, with one measurement and these columns."""
    rng = np.random.default_rng(0)
    ids = {"subject": [f"s{k}" for k in rng.permutation(24)]}
    dx = pd.DataFrame(ids | {"diagnosis": np.repeat(labels, 24 // len(labels))})
    mri = pd.DataFrame(ids | {"a": rng.normal(size=24)} | columns)
    return {"dx": dx.to_csv(index=False), "mri": mri.to_csv(index=False)}


@pytest.mark.parametrize("rows", [range(24), range(101, 125), [k for k in range(30) if k % 5]])
def test_a_row_number_under_any_name_is_no_feature(study, rows):
    cohort = study(**sorted_tables(X=rows, age=[70, 71, 72, 73] * 6))
    assert list(cohort.X) == ["mri_a", "mri_age"]
    assert any("numbers the rows: 'x'" in note for note in cohort.notes)


def test_other_records_ids_dates_and_diagnoses_are_no_features(study):
    barred = ["scan_id", "ImageUID", "SubjectNum", "AcqDate", "dx_m24", "Final diagnosis"]
    kept = ["caudate", "fluid", "amyloid", "ippocampo_dx"]
    values = np.random.default_rng(1).integers(900, size=24)
    cohort = study(**sorted_tables(**dict.fromkeys(barred + kept, values)))
    assert list(cohort.X) == [f"mri_{name}" for name in ["a", *kept]]


@pytest.mark.parametrize(
    ("labels", "key", "codes"),
    [
        (["NC", "EMCI", "LMCI", "AD"], 'rename = {EMCI = "MCI", LMCI = "MCI"}', [0, 1, 2, 3]),
        (["NC", "sMCI", "pMCI"], 'progression = "diagnosis"', [0, 0, 1]),
        (["FTD", *["NC"] * 11, *["AD"] * 12], "", [2, *[0] * 11, *[1] * 12]),
    ],
)
def test_no_form_of_the_label_is_a_feature(study, labels, key, codes):
    tables = sorted_tables(labels, stage=np.repeat(codes, 24 // len(codes)))
    assert list(study(toml=toml(labels=key), **tables).X) == ["mri_a"]


@pytest.mark.parametrize("others", [np.nan, 0, 9])
def test_the_progression_is_no_feature(study, others):
    tables = sorted_tables(["NC", "MCI"], converted=[others] * 12 + [0, 1] * 6)
    outcomes = ["outcome", *[""] * 12, *["sMCI", "pMCI"] * 6]
    tables["dx"] = "\n".join(map(",".join, zip(tables["dx"].split(), outcomes, strict=True)))
    assert list(study(toml=toml(labels='progression = "outcome"'), **tables).X) == ["mri_a"]


@pytest.mark.parametrize("gap", ["-999", "-99.0", "TBD", "N.A", "not available", "9.0", "9.00"])
def test_a_missing_label_is_no_class(study, gap):
    cohort = study(toml=toml(labels="missing = 9"), dx=f"subject,diagnosis\n7,1\n8,0\n9,{gap}\n")
    assert cohort.excluded == {"9": "no diagnosis"}


@pytest.mark.parametrize(
    ("labels", "keys", "classes"),
    [
        ("0 1 -1", "", "0 1"),
        ("1 2 9", "", "1 2"),
        ("AD NC 88", "", "AD NC"),
        ("1 -1 -1", "", "-1 1"),
        ("0 1 2", "", "0 1 2"),
        ("0 1 -1", "order = [-1, 0, 1]", "-1 0 1"),
        ("0 1 9", 'rename = { 9 = "FTD" }', "0 1 FTD"),
    ],
)
def test_a_code_is_no_diagnosis_unless_the_study_names_it(study, labels, keys, classes):
    dx = "subject,diagnosis\n7,{}\n8,{}\n9,{}\n".format(*labels.split())
    assert sorted(set(study(toml=toml(labels=keys), dx=dx).y)) == classes.split()


@pytest.mark.parametrize(
    ("labels", "keys", "classes", "warning"),
    [
        ("12348", "", "1234", "'8' in 'diagnosis' is a code"),
        ("1234589", "", "12345", "'8', '9' in 'diagnosis' is a code"),
        ("123456789", "", "123456789", "'8', '9' in 'diagnosis' counts as a class"),
        ("468", "", "468", "'8' in 'diagnosis' counts as a class"),
        ("468", "missing = [8]", "46", ""),
        ("12348", "rename = { 8 = '8' }", "12348", ""),
    ],
)
def test_a_code_near_the_classes_never_passes_in_silence(study, labels, keys, classes, warning):
    dx = "subject,diagnosis\n" + "".join(f"s{label},{label}\n" for label in labels)
    mri = "subject,a\n" + "".join(f"s{label},0.{label}\n" for label in labels)
    cohort = study(toml=toml(labels=keys), dx=dx, mri=mri)
    assert "".join(cohort.y) == classes
    warnings = [note for note in cohort.notes if note.startswith("Warning: dx.csv")]
    assert [warning in note for note in warnings] == [True] * bool(warning)


def test_codes_saved_as_floats_keep_their_meaning(study):
    more = '[subjects]\nsite = "site"\ndemographics = "sex"\nrename.sex = {1 = "m", 2 = "f"}\n'
    cohort = study(more, dx="subject,diagnosis,site,sex\n7,AD,1.0,2.0\n8,NC,2.0,1.0\n9,NC,1,2\n")
    assert cohort.subjects[["site", "sex"]].sum(axis=1).tolist() == ["1f", "2m", "1f"]


@pytest.mark.parametrize("sheet", [None, "Volumes"])
def test_demographics_are_no_features_in_a_workbook_of_several_sheets(study, tmp_path, sheet):
    with pd.ExcelWriter(tmp_path / "mri.xlsx") as book:
        pd.DataFrame({"Read me": ["Exported in May"]}).to_excel(book, sheet_name="Notes")
        table = pd.DataFrame({"subject": [7, 8], "a": [1.5, 2.5], "age": [70, 80]})
        table.to_excel(book, sheet_name="Volumes", index=False)
    source = 'file = "mri.xlsx"\n' + (f'sheet = "{sheet}"\n' if sheet else "")
    cohort = study(f'[subjects]\n{source}demographics = "age"', toml(mri=source))
    assert list(cohort.X) == ["mri_a"]


@pytest.mark.parametrize("second", ["", ",L,R,L\n"])
def test_measurements_without_a_name_are_refused(study, second):
    mri = f"subject,hippocampus,,amygdala\n{second}7,1.5,2.5,3.5\n8,1.6,2.6,3.6\n"
    with pytest.raises(InputError, match="mri.csv, row .*, column 3: .* no name"):
        study(mri=mri)


@pytest.mark.parametrize("separator", [";", "\t"])
def test_points_that_may_separate_thousands_are_refused(study, separator):
    mri = "subject;a\n007;968\n008;1.204\n009;1.090\n".replace(";", separator)
    with pytest.raises(InputError, match="row 3, column 'a': '1.204' can mean 1.204 or 1204"):
        study(mri=mri)
    assert study('decimal = ","', mri=mri).X["mri_a"].tolist() == [968, 1204, 1090]
    assert study('decimal = "."', mri=mri).X["mri_a"].tolist() == [968, 1.204, 1.09]


@pytest.mark.parametrize(
    ("footer", "n_subjects"), [("Mean SD Min Max", 1), ("N Average Std.", 1), ("Max", 2)]
)
def test_a_block_of_summaries_is_skipped(study, footer, n_subjects):
    mri = "subject,a\n7,1\n" + "".join(f"{word},2\n" for word in footer.split())
    assert len(study(mri=mri, dx=None, labels=False)) == n_subjects


def test_a_table_without_visits_is_noted(study):
    cohort = study(toml=toml('visit = "visit"'), dx="subject,visit,diagnosis\n7,1,NC\n7,2,AD\n")
    assert any(note.startswith("mri.csv") and "every visit" in note for note in cohort.notes)
