import shutil

import numpy as np
import pytest

from mlslib import load_cohort
from mlslib._common import InputError
from mlslib.readers.study.draft import draft_study


@pytest.fixture
def load(samples, tmp_path):
    def load(name):
        folder = shutil.copytree(samples / "exports" / name, tmp_path / name)
        if not (folder / "study.toml").exists():
            (folder / "study.toml").write_text(draft_study(folder), encoding="utf-8")
        return load_cohort(folder)

    return load


NAN = np.nan


@pytest.mark.parametrize(
    ("name", "shape", "row", "values"),
    [
        ("atlas_region_twice", (2, 2), "sub-01", [0.41, 0.43]),
        ("clinica_session_ignored", (2, 2), "sub-01/ses-M048", [0.31, 0.32]),
        ("description_row", (6, 1), "s01", [3100]),
        ("enigma_names", (6, 6), "s01", [3.17, 2.94, 1.95, 1500000, 3000, 3399]),
        ("features_in_rows", (6, 4), "s01", [3653, 41000, 58362, 21417]),
        ("gap_becomes_a_control", (9, 1), "s01", [3839]),
        ("init_misses_clinica", (2, 2), "sub-01", [0.31, 0.32]),
        ("mixed_freesurfer_versions", (4, 1), "s02", [6100]),
        ("no_header_row", (12, 2), "s01", [3100, 1.21]),
        ("note_breaks_separator", (6, 2), "2", [210, 655]),
        ("olink_long", (6, 3), "s01", [5.72, 4.25, 5.46]),
        ("olink_wide", (6, 3), "s01", [3.61, 4.25, 2.18]),
        ("other_formats_ignored", (6, 6), "s01", [3246, 1.04, 600, 381, 17, 5]),
        ("pasted_freesurfer_tables", (6, 3), "s01", [2.86, 1.74, 0.002]),
        ("ppmi_style_keys", (8, 1), "9001/BL", [0.71]),
        ("r_row_names", (6, 2), "s01", [3100, 1400]),
        ("r_scientific_id", (6, 2), "3000", [3860, 444]),
        ("redcap_empty_form", (12, 4), "8", [3937, NAN, NAN, NAN]),
        ("redcap_events", (6, 2), "1", [3100, 420]),
        ("registry_missing_codes", (24, 4), "s02", [5.22, 30, 88, NAN]),
        ("single_table_uses_cdr", (40, 2), "s01", [1378, 0.745]),
        ("subfields_left_right", (6, 6), "s01", [510, 133, 3325, 540, 144, 3636]),
        ("visit_columns_differ", (3, 1), "X001/740", [2222]),
        ("workbook_sheets_lost", (6, 5), "s01", np.array([7341, 3130, 7000, 2548, 3000]) / 1.5e6),
    ],
)
def test_values(load, name, shape, row, values):
    cohort = load(name)
    assert cohort.X.shape == shape
    np.testing.assert_allclose(cohort.X.loc[row], values)


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("adni_screening_disagrees", "for 1 subject(s) the screening group differs"),
        ("atlas_region_twice", "Warning: stats/*_statistics.tsv: 'Region-A-L' is listed twice"),
        ("mixed_freesurfer_versions", "different FreeSurfer versions"),
        ("no_header_row", "no header row, so all 12 rows"),
        ("registry_missing_codes", "'NACCMMSE' became 4 gap(s): -4, 88, 96, 97"),
        ("single_table_uses_cdr", "as the diagnosis does: 'cdr'"),
    ],
)
def test_notes(load, name, note):
    assert note in "\n".join(load(name).notes)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("dk_and_dkt_pooled", "two parcellations"),
        ("gap_spellings_refused", r"row 4, column 'il6'.*missing = \[\"<LOD\"\]"),
    ],
)
def test_refusals(load, name, message):
    with pytest.raises(InputError, match=message):
        load(name)


def test_labels_groups_and_regions(load):
    assert load("adni_doubled_quotes").y.to_dict() == {"1901": "NC", "1908": "AD"}
    assert load("gap_becomes_a_control").y.value_counts().to_dict() == {"NC": 5, "AD": 4}
    assert len(set(load("sample_id_beats_subject").groups)) == 20
    assert len(set(load("ppmi_style_keys").groups)) == 4
    assert {"insula_L", "hippocampus_L"} <= set(load("enigma_names").regions.values())
    assert load("pasted_freesurfer_tables").X.columns[-1].endswith("hippocampus_L_volume_per_icv")
    scores = load("registry_missing_codes")
    means = scores.X["cognition_naccmmse"].groupby(scores.y).mean().round(1)
    assert means.to_dict() == {"AD": 19.3, "NC": 28.5}
