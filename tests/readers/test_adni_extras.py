import re
import shutil

import numpy as np
import pandas as pd
import pytest

from mlslib import load_cohort
from mlslib._common import InputError
from mlslib.cohort.adni.invented import write_invented_download
from mlslib.readers.study.draft import draft_study

ADNI4 = {
    "DXSUM.csv": "RID,PTID,VISCODE,EXAMDATE,DIAGNOSIS\n10001,901_S_10001,4_bl,2024-01-10,1\n"
    "10002,902_S_10002,4_bl,2024-03-01,3\n10003,902_S_10003,4_bl,2024-03-05,2\n",
    "UCBERKELEY_AMY_6MM_05Nov2025.csv": "RID,VISCODE,SCANDATE,TRACER,qc_flag,CENTILOIDS,"
    "SUMMARY_SUVR,SUMMARY_VOLUME\n10001,4_bl,2024-01-12,FBP,2,-4,0.9,5\n"
    "10002,,2024-04-01,FBB,-1,90,1.6,5\n10003,4_bl,2024-03-09,FBP,0,300,3,5\n"
    "10003,,2025-06-01,FBP,2,50,1.3,5\n",
    "UCBERKELEY_TAU_6MM.csv": "RID,VISCODE,TRACER,META_TEMPORAL_SUVR\n10001,4_bl,FTP,1.1\n"
    "10002,4_bl,MK6240,2.5\n10003,4_bl,FTP,1.3\n",
    "UPENN_PLASMA_FUJIREBIO_QUANTERIX.csv": "RID,VISCODE2,pT217_F,NfL_Q\n10001,bl,0.1,-4\n10002,sc,0.7,30\n",
    "C2N_PRECIVITYAD2_PLASMA.csv": "RID,VISCODE2,pT217_C2N\n10003,bl,4\n",
    "APOERES.csv": "RID,GENOTYPE,APGEN1,APGEN2\n10001,2/3,,\n10002,,4,4\n",
    "All_Subjects_PTDEMOG_05Nov2025.csv": "RID,VISCODE,PTGENDER,PTDOB,PTDOBYY,PTEDUCAT\n"
    "10001,4_sc,-4,,,\n10001,4_init,2,01/1954,1954,16\n10002,4_sc,1,,1944,12\n",
    "MMSE.csv": "RID,VISCODE,MMSCORE\n10001,4_sc,29\n10002,4_sc,21\n10002,4_m12,15\n",
    "FAQ.csv": "RID,VISCODE,FAQTOTAL\n10001,4_bl,0\n10002,4_bl,-1\n",
    "CDR.csv": "RID,VISCODE,CDRSB\n10001,4_sc,0\n10002,4_sc,5\n",
}
ALL = '[adni]\nphases = "all"\n'


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("amyloid = true", {"amyloid_centiloids": {"10001": -4, "10002": 90}}),
        ('amyloid = "fbb"', {"amyloid_summary_suvr_fbb": {"10002": 1.6}}),
        ("tau = true", {"tau_meta_temporal_suvr_ftp": {"10001": 1.1, "10003": 1.3}}),
        ('plasma = "C2N"', {"plasma_pt217_c2n": {"10003": 4}}),
        ("plasma = true", {"plasma_pt217_f": {"10001": 0.1, "10002": 0.7}, "plasma_nfl_q": {"10002": 30}}),
        ("apoe = true", {"apoe_e2": {"10001": 1, "10002": 0}, "apoe_e4": {"10001": 0, "10002": 2}}),
        ("cognition = true", {"cognition_mmse": {"10001": 29, "10002": 21}, "cognition_faq": {"10001": 0}}),
        ('cognition = ["CDRSB"]', {"cognition_cdrsb": {"10001": 0, "10002": 5}}),
    ],
)  # fmt: skip
def test_more_modalities(folder, option, expected):
    X = folder(ADNI4, ALL + option).X
    assert {name: column.dropna().to_dict() for name, column in X.items()} == expected


def test_site_and_covariates_need_no_merged_table(folder):
    more = 'demographics = true\n[subjects]\nsite = "SITE"\ncovariates = ["age", "PTGENDER"]'
    cohort = folder(ADNI4, ALL + more)
    assert (cohort.site, cohort.covariates) == ("site", ("age", "sex"))
    assert cohort.subjects["site"].tolist() == ["901", "902"]
    np.testing.assert_allclose(cohort.X, [[70, 0, 16], [79.7, 1, 12]])


def test_headers_may_be_respelled_as_words(folder):
    merged = "RID,VISCODE,DX_bl,DX,WholeBrain,MidTemp,ICV\n10001,bl,CN,,990000,17000,1480000\n"
    files = {name: text for name, text in ADNI4.items() if name != "DXSUM.csv"}
    files["ADNIMERGE.csv"] = merged
    plain = folder(files, ALL + "tau = true\nplasma = true")
    for name, text in files.items():
        header, rows = text.split("\n", 1)
        files[name] = re.sub("_|(?<=[a-z])(?=[A-Z])", " ", header).title() + "\n" + rows
    assert plain.X.notna().sum(axis=1).to_dict() == {"10001": 4}
    pd.testing.assert_frame_equal(folder(files, ALL + "tau = true\nplasma = true").X, plain.X)


def test_an_empty_table_of_diagnoses_is_named(folder):
    with pytest.raises(InputError, match="DXSUM.csv has no baseline visit"):
        folder(ADNI4 | {"DXSUM.csv": "RID,VISCODE,DIAGNOSIS\n"}, ALL + "tau = true")


def test_any_table_is_a_modality_at_baseline(folder):
    rows = "10001,4_sc,1,7,901\n10001,4_bl,2,,901\n10001,4_m12,3,9,901\n10002,4_init,4,-4,902\n"
    files = ADNI4 | {"NEUROBAT.csv": "RID,VISCODE,CLOCK,AVLT,SITEID\n" + rows}
    cohort = folder(files, ALL + '[modalities.tests]\nfile = "NEUROBAT.csv"')
    assert cohort.X.to_dict("index") == {"10001": {"tests_clock": 2, "tests_avlt": 7}}
    own = ALL + '[modalities.tau]\nfile = "UCBERKELEY_TAU_6MM.csv"\n'
    with pytest.raises(InputError, match="tracers 'FTP', 'MK6240'"):
        folder({}, own)
    assert folder({}, own + 'keep.TRACER = "FTP"').X.iloc[:, 0].tolist() == [1.1, 1.3]


def test_a_custom_table_from_the_download_site(folder):
    rows = "901_S_10001,4_sc,1,71.2,3/4,\n901_S_10001,4_bl,1,71.2,3/4,0.2\n902_S_0002,bl,3,80,3/3,0.9\n"
    files = {
        "All_Subjects_My_Table_05Nov2025.csv": "subject_id,visit,DIAGNOSIS,entry_age,GENOTYPE,pT217_F\n"
        + rows
    }
    cohort = folder(files, ALL + "plasma = true\napoe = true")
    assert cohort.y.to_dict() == {"2": "AD", "10001": "NC"}
    assert cohort.X.loc["10001"].tolist() == [0.2, 0, 1]
    assert cohort.subjects.loc["10001", ["site", "age"]].tolist() == ["901", 71.2]


def test_other_layouts_of_fdg_and_csf(folder):
    files = ADNI4 | {
        "UCBERKELEYFDG.csv": "RID,VISCODE2,ROINAME,MEAN\n10001,bl,metaroi,3\n10001,bl,pons-vermis,2\n",
        "UPENNBIOMK_ROCHE_ELECSYS.csv": "RID,VISCODE2,ABETA40,ABETA42\n10001,bl,20000,2000\n",
    }
    assert folder(files, ALL + "abeta_ratio = true").X.iloc[0].tolist() == [1.5, 1700, 0.1]


def test_clinicas_folders_are_read_where_they_lie(folder):
    def scan(rid, session):
        name = f"sub-ADNI901S{rid}_ses-{session}"
        place = f"caps/subjects/{name.replace('_', '/')}/t1/spm/dartel/group-a/atlas_statistics"
        return f"{place}/{name}_T1w_space-AAL2_map-graymatter_statistics.tsv"

    text = "\tlabel_name\tmean_scalar\n0\tPrecuneus_L\t{}\n".format
    scans = {
        scan(10001, "M000"): text(0.5),
        scan(10001, "M024"): text(0.4),
        scan(10002, "M012"): text(0.3),
    }
    assert folder(ADNI4 | scans).X.iloc[:, 0].to_dict() == {"10001": 0.5}


def test_unreviewed_scans_are_counted_and_impossible_values_dropped(samples, tmp_path):
    shutil.copytree(samples / "adni_current", tmp_path, dirs_exist_ok=True)
    (file,) = tmp_path.glob("*UCSFFSX7*")
    table = pd.read_csv(file).assign(STATUS="partial")
    table.loc[table["RID"] == 1902, "ST10CV"] = 5_000_000
    table.loc[table["RID"] == 1903, "ST29SV"] = 300_000
    table.to_csv(file, index=False)
    cohort = load_cohort(tmp_path, mri="UCSFFSX7")
    gaps = cohort.X[cohort.modalities["mri"]].isna().sum(axis=1)
    assert gaps[["1901", "1902", "1903"]].tolist() == [0, 82, 1]
    notes = "\n".join(cohort.notes)
    assert "such as 5 litres" in notes and "no quality control (STATUS is partial)" in notes


def test_init_offers_what_the_invented_download_has(tmp_path):
    study = write_invented_download(tmp_path / "adni", scale=0.1)
    plain = load_cohort(study)
    (study.parent / "ADNIMERGE_invented.csv").unlink()
    draft = draft_study(study.parent)
    study.write_text(draft)
    assert load_cohort(study).X.equals(plain.X)
    offers = ["amyloid", "tau", "plasma", "apoe", "cognition", "demographics"]
    for name in offers:
        draft = draft.replace(f"# {name} =", f"{name} =")
    study.write_text(draft)
    cohort = load_cohort(study)
    assert list(cohort.modalities) == ["mri", "pet", "csf", *offers] and cohort.group is None
    assert cohort.subjects[cohort.site].nunique() == 8
    assert cohort.subjects["sex"].equals(plain.subjects["sex"])
    np.testing.assert_allclose(cohort.subjects["age"], plain.subjects["age"], atol=0.2)


def test_init_turns_on_what_there_is_without_the_papers_modalities(folder):
    assert list(folder(ADNI4).modalities) == ["amyloid", "tau", "plasma", "apoe"]
