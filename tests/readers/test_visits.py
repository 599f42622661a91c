import pytest

from mlslib._common import InputError


def toml(top="", labels="", mri=""):
    return (
        f'id = "id"\n{top}\n[labels]\nfile = "dx.csv"\ncolumn = "dx"\n{labels}\n'
        f'[modalities.mri]\nfile = "mri.csv"\n{mri}\n'
    )


def table(header, *rows):
    return "\n".join([header, *rows]).replace(" ", ",") + "\n"


@pytest.mark.parametrize(
    "name",
    [
        "sub-{}_ses-{}",
        "OAS2_000{}_MR{}",
        "P{}_V{}",
        "P{}_m0{}",
        "S{}-visit{}",
        "P{}_{}",
        "P{}V{}",
        "V{1}_P{0}",
        "sub-{}_run-{}",
        "P{}_2011030{}",
    ],
)
def test_the_person_is_found_inside_an_id(folder, name):
    ids = [name.format(person, visit) for person in range(1, 7) for visit in (1, 2)]
    files = {
        "dx.csv": table("id dx", *(f"{i} {['AD', 'NC'][k // 6]}" for k, i in enumerate(ids))),
        "mri.csv": table("id x", *(f"{i} {k * k}.5" for k, i in reversed([*enumerate(ids)]))),
    }
    cohort = folder(files, toml())
    assert cohort.X["mri_x"].to_dict() == {i: k * k + 0.5 for k, i in enumerate(ids)}
    assert len(set(cohort.groups)) == 6 and (cohort.groups[::2] == cohort.groups[1::2]).all()


def test_subjects_numbered_within_a_site_are_not_one_person(folder):
    ids = [f"site{site}_m{k:02d}" for site in (1, 2, 3) for k in range(1, 9)]
    rows = [f"{i} {['AD', 'NC'][k % 2]} {k * k}.5" for k, i in enumerate(ids)]
    assert folder({"all.csv": table("id dx x", *rows)}).group is None


def test_two_sessions_are_never_one_row(folder):
    files = {
        "dx.csv": table("id dx", "sub-01_ses-1 NC", "sub-02_ses-1 AD"),
        "mri.csv": table("id x", "sub-01_ses-2_T1w.nii 1", "sub-02_ses-01_T1w.nii 2"),
    }
    cohort = folder(files, toml())
    assert cohort.X["mri_x"].to_dict() == {"sub-02_ses-1": 2}
    assert sorted(cohort.excluded) == ["sub-01_ses-1", "sub-01_ses-2_T1w.nii"]


DATED = {
    "dx.csv": table("id visit date dx", "a bl 2020-01-10 NC", "a m24 2022-01-20 AD", "b bl 2020-03-01 NC"),
    "mri.csv": table("id scan_date x", "a 2021-12-01 3", "a 2020-03-20 2", "a 2020-01-01 1", "b 2020-07-01 4"),
}  # fmt: skip


def test_a_row_goes_to_the_nearest_visit_within_the_window(folder):
    nearest = {"a/bl": 1, "a/m24": 3, "b/bl": 4}
    assert folder(DATED).X["mri_x"].to_dict() == nearest
    assert folder(DATED, toml('visit = "visit"')).X["mri_x"].to_dict() == nearest
    narrow = folder(DATED, toml('visit = "visit"', mri="window = 30"))
    assert narrow.X["mri_x"].to_dict() == {"a/bl": 1}
    assert any("3 row(s) are not the nearest" in note for note in narrow.notes)
    new = folder(DATED, toml('visit = "visit"'), labels=False)
    assert new.X["mri_x"].to_dict() == nearest


def test_visits_that_cannot_be_compared_are_refused(folder):
    files = DATED | {"mri.csv": table("id session x", "a first 1", "b first 2")}
    with pytest.raises(InputError, match="cannot be matched.*visit = false"):
        folder(files, toml('visit = "visit"'))
    assert folder(files, toml('visit = "visit"', mri="visit = false")).X["mri_x"].sum() == 4


@pytest.mark.parametrize(
    ("visits", "expected"),
    [
        ("m12 bl sc", {"a": 2, "b": 3}),
        ("m12 m00 m24", {"a": 2}),
        ("Y2 Y1 Y1", {"a": 2, "b": 3}),
        ("1.5 1 1", {"a": 2, "b": 3}),
        ("enrolment check enrolment", {"a": 1, "b": 3}),
        ("V10 V2 V3", {"a": 2, "b": 3}),
        ("02/03/2021 25/12/2020 01/01/2021", {"a": 2, "b": 3}),
    ],
)
def test_a_table_is_reduced_to_baseline(folder, visits, expected):
    rows = [
        f"{who} {visit} {k}" for k, who, visit in zip("123", "aab", visits.split(), strict=True)
    ]
    files = {"dx.csv": table("id dx", "a AD", "b NC"), "mri.csv": table("id visit x", *rows)}
    assert folder(files, toml(mri="baseline = true")).X["mri_x"].to_dict() == expected


def test_a_study_is_reduced_to_each_first_visit(folder):
    files = DATED | {"mri.csv": table("id visit x", "a m24 3", "b bl 4")}
    cohort = folder(files, toml('visit = "visit"\nbaseline = true'))
    assert (cohort.X["mri_x"].to_dict(), list(cohort.excluded)) == ({"b": 4}, ["a"])
    assert cohort.group is None


def test_rows_are_kept_by_value(folder):
    files = {
        "dx.csv": table("id arm dx", "a 1 AD", "b 2.0 NC", "c 3 NC"),
        "mri.csv": table("id qc x", "a fail 9", "a Pass 1", "b pass 2", "c pass 3"),
    }
    cohort = folder(files, toml("", "keep = { arm = [1, 2] }", 'keep.qc = "pass"'))
    assert cohort.X["mri_x"].to_dict() == {"a": 1, "b": 2}
    assert cohort.excluded == {"c": "left out by keep"}
    with pytest.raises(InputError, match="no row has 'ok' in 'qc'.*'fail'"):
        folder(files, toml(mri='keep.qc = "ok"'))


@pytest.mark.parametrize(
    ("column", "times", "keys"),
    [
        ("visit", ["bl", "m12", "m24", "m36"], ""),
        ("months", [0, 12, 24, 36], ""),
        ("date", ["2020-01-15", "2021-01-20", "2022-01-10", "2023-02-01"], ""),
        ("lag", [0, 370, 725, 1100], 'time_unit = "days"'),
    ],
)
def test_conversion_is_derived_from_follow_up(folder, column, times, keys):
    courses = {
        "pMCI": "MCI MCI AD",
        "sMCI": "MCI MCI MCI",
        "undetermined": "MCI MCI",
        "late converter": "MCI MCI MCI AD",
        "reverter": "MCI NC MCI",
        "control": "NC MCI AD",
    }
    rows = [
        f"{who},{time},{label}"
        for who, course in courses.items()
        for time, label in zip(times, course.split(), strict=False)
    ]
    files = {
        "dx.csv": "\n".join([f"id,{column},dx", *reversed(rows)]),
        "mri.csv": "id,x\n" + "\n".join(f"{who},{len(who)}" for who in courses),
    }
    cohort = folder(files, toml(f'visit = "{column}"', f"conversion_window = 24\n{keys}"))
    assert cohort.subjects["outcome"].dropna().to_dict() == {k: k for k in list(courses)[:-1]}
    assert sorted(cohort.by_task(name="pMCI vs sMCI")[0].X.index) == ["pMCI", "sMCI"]
    assert cohort.y["control"] == "NC"


def test_conversion_needs_times(folder):
    files = {"dx.csv": table("id visit dx", "a 1 MCI", "a 2 AD"), "mri.csv": table("id x", "a 1")}
    with pytest.raises(InputError, match="needs the time of every diagnosis"):
        folder(files, toml('visit = "visit"', "conversion_window = 24"))


def test_forms_years_apart_are_not_one_assessment(folder):
    rows = ["a baseline_arm_1 NC ", "a 48_month_arm_1  5", "b baseline_arm_1 AD 6"]
    cohort = folder({"all.csv": table("id redcap_event_name dx x", *rows)})
    assert cohort.X["all_x"].tolist() == [6]


def test_the_site_is_cut_out_of_the_id(folder):
    files = {"dx.csv": table("id dx", "NYU_1 AD", "Yale_2 NC"), "mri.csv": table("id x", "NYU_1 1")}
    cohort = folder(files, toml() + "[subjects]\nsite_pattern = '^[A-Za-z]+'")
    assert cohort.subjects[cohort.site].tolist() == ["NYU"]


def test_a_table_of_samples_is_joined_through_the_labels(folder):
    files = {
        "dx.csv": table("id visit sample_id dx", "a 1 S9 NC", "a 2 S7 AD", "b 1 S8 NC"),
        "mri.csv": table("sample_id x", "S7 7", "S8 8", "S6 6"),
    }
    cohort = folder(files, toml('visit = "visit"', mri='id = "sample_id"'))
    assert cohort.X["mri_x"].to_dict() == {"a/2": 7, "b/1": 8}
    assert cohort.excluded["S6"] == "no diagnosis"


def test_a_scan_years_after_the_only_visit_is_not_drafted_as_its_own(folder):
    files = {
        "dx.csv": table("id visit_date dx", "a 2020-01-13 AD", "b 2020-01-14 NC"),
        "mri.csv": table("id scan_date x", "a 2020-02-13 1", "b 2023-01-14 2"),
    }
    assert folder(files).X["mri_x"].tolist() == [1]


@pytest.mark.parametrize("header", ["code rep dx x", "code other dx x"])
def test_repeated_codes_under_any_name_are_people(folder, header):
    second = [1, 2] * 8 if "rep" in header else [1] * 16
    rows = [f"Q{k // 2} {n} {['AD', 'NC'][k // 8]} {k * k}.5" for k, n in enumerate(second)]
    assert len(set(folder({"all.csv": table(header, *rows)}).groups)) == 8


def test_measures_from_two_visits_stay_with_their_own(folder):
    files = DATED | {"mri.csv": table("id visit x y", "a V1 1 ", "a V5  2")}
    files["dx.csv"] = table("id visit dx", "a V1 NC", "a V5 AD")
    assert folder(files, toml('visit = "visit"')).X.count().tolist() == [1, 1]


def test_a_date_under_any_name_places_the_row_or_is_an_error(folder):
    scans = table("id date_of_scan x", "a 2022-01-13 3", "b unknown 4")
    assert list(folder(DATED | {"mri.csv": scans}, toml('visit = "visit"')).X.index) == ["a/m24"]
    with pytest.raises(InputError, match="'soon' is not a date"):
        folder({"mri.csv": scans.replace("unknown", "soon")}, toml('visit = "visit"'))


@pytest.mark.parametrize("column", ["date", "scan_date"])
def test_a_table_far_from_every_visit_is_not_given_to_them_all(folder, column):
    files = DATED | {"mri.csv": table(f"id {column} x", "a 2005-01-13 3", "stranger 2005-01-13 4")}
    with pytest.raises(InputError, match="mri.csv: no row lies within 180 days.*visit = false"):
        folder(files, toml('visit = "visit"'))
    assert "a/m24" not in folder(files, toml('visit = "visit"'), labels=False).X.index
    cohort = folder(files, toml('visit = "visit"', mri="visit = false"))
    assert len(cohort) > 1 and set(cohort.X["mri_x"]) == {3}


def test_dates_that_the_visits_lack_are_ignored_with_a_warning(folder):
    files = {
        "dx.csv": table("id visit dx", "a bl NC", "a m24 AD"),
        "mri.csv": table("id date x", "a 2005-01-13 3"),
    }
    notes = folder(files, toml('visit = "visit"')).notes
    assert any(note.startswith("Warning: mri.csv: its 'date' cannot be compared") for note in notes)


def test_baseline_comes_before_screening_and_a_named_time_before_codes(folder):
    rows = ["a sc 2010-01-01 MCI", "a bl 2010-01-21 MCI", "a m12 2016-01-21 AD"]
    files = {"dx.csv": table("id visit date dx", *rows), "mri.csv": table("id visit x", "a bl 1")}
    assert folder(files, toml('visit = "visit"\nbaseline = true')).X["mri_x"].to_dict() == {"a": 1}
    files["dx.csv"] = table("id visit date dx", *rows[1:])
    cohort = folder(files, toml('visit = "visit"', 'conversion_window = 24\ntime = "date"'))
    assert cohort.subjects["outcome"].tolist() == ["late converter"]


def test_follow_up_is_timed_by_the_visit_and_not_by_another_date(folder):
    courses = {"a": "MCI MCI MCI AD", "b": "MCI MCI MCI MCI", "c": "MCI AD AD AD"}
    rows = [
        f"{who} {k} 2009-05-01 {2010 + 2 * k}-01-15 {dx}"
        for who, course in courses.items()
        for k, dx in enumerate(course.split())
    ]
    files = {
        "dx.csv": table("id visit diagnosis_date visit_date dx", *rows),
        "mri.csv": table("id x", "a 1", "b 2", "c 3"),
    }
    cohort = folder(files, toml('visit = "visit"', "conversion_window = 24"))
    assert cohort.subjects["outcome"].tolist() == ["late converter", "sMCI", "pMCI"]


TWO_VISITS = table(
    "id visit visit_date dx",
    "a 1 2010-01-01 NC",
    "a 2 2012-01-01 AD",
    "b 1 2010-01-01 NC",
    "b 2 2012-01-01 NC",
)


@pytest.mark.parametrize("other", ["analysis_date", "shipping_date"])
def test_a_sample_goes_to_the_visit_at_which_it_was_taken(folder, other):
    rows = [f"{who} 2012-02-01 2010-01-02 {x}" for who, x in (("a", 1), ("b", 4))]
    files = {"dx.csv": TWO_VISITS, "mri.csv": table(f"id {other} collection_date x", *rows)}
    assert folder(files, toml('visit = "visit"')).X["mri_x"].to_dict() == {"a/1": 1, "b/1": 4}


def test_a_dated_table_of_subjects_describes_every_visit(folder):
    files = {
        "dx.csv": TWO_VISITS,
        "mri.csv": table("id x", "a 1", "b 4"),
        "who.csv": table("id interview_date site", "a 2010-01-01 N", "b 2005-01-01 S"),
    }
    study = toml('visit = "visit"') + '[subjects]\nfile = "who.csv"\nsite = "site"\n'
    assert folder(files, study).subjects["site"].tolist() == ["N", "N", "S", "S"]


def test_a_name_is_a_person_and_an_age_is_no_row_number(folder):
    rows = [
        f"S{4 * k + year},{'ABCDEFGH'[k]} Doe,{['AD', 'NC'][k % 2]},{50.5 + 5 * k + year}"
        for k in range(8)
        for year in range(4)
    ]
    cohort = folder({"all.csv": "\n".join(["sample_id,Patient Name,dx,smoked", *rows])})
    assert list(cohort.X) == ["all_smoked"] and len(set(cohort.groups)) == 8
