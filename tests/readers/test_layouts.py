"""A known cohort, written in random layouts, is drafted and read back."""

import warnings

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata
from hypothesis import given, settings
from hypothesis import strategies as st

from mlslib import load_cohort
from mlslib._common import InputError
from mlslib.readers.study.draft import draft_study
from mlslib.readers.tables.limits import LIMITS

WRITERS = {
    "csv": lambda t, path: t.to_csv(path, index=False),
    "txt": lambda t, path: t.to_csv(path, index=False, sep=";", decimal=",", na_rep="NA"),
    "tsv.gz": lambda t, path: t.to_csv(path, index=False, sep="\t"),
    "csv.xz": lambda t, path: t.to_csv(path, index=False),
    "xlsx": lambda t, path: t.to_excel(path, index=False, startrow=2),
    "parquet": lambda t, path: t.set_index(t.columns[0]).to_parquet(path),
    "dta": lambda t, path: t.to_stata(path, write_index=False),
    "sav": lambda t, path: pyreadstat.write_sav(t, str(path)),
    "rds": lambda t, path: rdata.write_rds(
        path, t.astype(dict.fromkeys(t.select_dtypes(exclude="number"), object))
    ),
}
SHAPES = {
    "wide": lambda t: t.reset_index(),
    "transposed": lambda t: t.T.rename_axis("marker").reset_index(),
    "long": lambda t: t.reset_index().melt("subject", var_name="analyte", value_name="result"),
}
MODALITY = st.tuples(st.sampled_from(list(WRITERS)), st.sampled_from(list(SHAPES)))


def known(seed, n=14):
    rng = np.random.default_rng(seed)
    ids = pd.Index([f"s{k:02d}" for k in rng.permutation(60)[:n]], name="subject")
    X = pd.DataFrame(rng.lognormal(3, 1, (n, 6)).round(2) + 0.0001, ids, list("abcdef"))
    X.iloc[rng.permutation(n)[:5], 3:] = np.nan
    X.iloc[0, 0] = np.nan
    return X, pd.Series(np.resize(["AD", "NC"], n), ids, name="diagnosis")


def drafted(path, labels=True):
    (path / "study.toml").write_text(draft_study(path), encoding="utf-8")
    return load_cohort(path, labels=labels)


def write(table, path, suffix):
    with warnings.catch_warnings(action="ignore"):
        WRITERS[suffix](table.reset_index(drop=True).rename_axis(columns=None), f"{path}.{suffix}")


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from(list(WRITERS)), MODALITY, MODALITY)
def test_any_file_type_and_shape(tmp_path_factory, seed, labels, mri, csf):
    path, (X, y) = tmp_path_factory.mktemp("layout"), known(seed)
    write(y.reset_index(), path / "people", labels)
    for name, (suffix, shape), block in (("mri", mri, X.iloc[:, :3]), ("csf", csf, X.iloc[:, 3:])):
        write(
            SHAPES[shape](block.dropna(how="all").sample(frac=1, random_state=seed)),
            path / name,
            suffix,
        )
    cohort = drafted(path)
    assert list(cohort.X) == ["mri_a", "mri_b", "mri_c", "csf_d", "csf_e", "csf_f"]
    assert cohort.y.to_dict() == y.to_dict() and cohort.group is None
    np.testing.assert_allclose(cohort.X.loc[X.index], X)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.permutations("abcdef"), st.booleans(), st.sampled_from(["", "-999"]))
def test_columns_that_go_missing_together_are_a_modality(
    tmp_path_factory, seed, order, has_id, gap
):
    path, (X, y) = tmp_path_factory.mktemp("wide"), known(seed)
    X[order].join(y).to_csv(path / "all.csv", index=has_id, na_rep=gap)
    cohort = drafted(path)
    found = [sorted(column[-1] for column in block) for block in cohort.modalities.values()]
    assert found == [list("abc"), list("def")]
    np.testing.assert_allclose(cohort.X[sorted(cohort.X, key=lambda c: c[-1])], X)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from(["column", "id", "days", "dates"]))
def test_any_way_of_naming_visits(tmp_path_factory, seed, way):
    path, rng = tmp_path_factory.mktemp("visits"), np.random.default_rng(seed)
    rows = pd.DataFrame(
        [(f"sub-{k}", m) for k in range(8) for m in (0, 12, 24)], columns=["id", "m"]
    )
    rows = rows.assign(dx=rng.choice(["NC", "AD"], 24), x=rng.normal(size=24).round(5))
    rows["days"] = 30 * rows["m"]
    rows["date"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rows["days"], "D")
    rows["visit"] = [f"m{m:02d}" if m else "bl" for m in rows["m"]]
    scans = rows.sample(15, random_state=seed)
    lag, session = rng.integers(0, 60, 15), [f"ses-M{m:03d}" for m in scans["m"]]
    columns = {
        "column": {"id": scans["id"], "session": session},
        "id": {"id": scans["id"] + "_" + session + "_T1w"},
        "days": {"id": scans["id"], "days_from_entry": scans["days"] + lag},
        "dates": {"id": scans["id"], "scan_date": scans["date"] + pd.to_timedelta(lag, "D")},
    }
    pd.DataFrame(columns[way] | {"x": scans["x"]}).to_csv(path / "mri.csv", index=False)
    rows[["id", "visit", "date", "dx"]].to_csv(path / "dx.csv", index=False)
    cohort, scans = drafted(path), scans.set_index(scans["id"] + "/" + scans["visit"])
    assert cohort.X["mri_x"].to_dict() == scans["x"].to_dict()
    assert cohort.y.to_dict() == scans["dx"].to_dict()


def test_a_file_for_each_site_or_class(folder):
    X, y = known(0)
    table = X.join(y).reset_index()
    cohort = folder(
        {
            "north.csv": table[y.to_numpy() == "AD"],
            "south.csv": table[y.to_numpy() == "NC"].iloc[:, ::-1],
        }
    )
    assert cohort.y.to_dict() == y.to_dict() and cohort.X.shape == X.shape


def test_a_chosen_header_row_and_r_row_names(folder):
    dx = '"","subtype"\n"a","Basal"\n"b","LumA"\n"c","Her2"\n'
    cohort = folder({"dx.csv": dx, "m.txt": "x y\na 1 2\nb 3 4\nc 5 6\n"})
    assert cohort.X.loc["b"].tolist() == [3, 4]
    assert sorted(t.name for t in cohort.tasks) == ["Basal vs rest", "Her2 vs rest", "LumA vs rest"]
    study = 'id = "k"\n[modalities.m]\nfile = "n.csv"\nheader = 2'
    assert list(folder({"n.csv": "k,p\nk,q\na,1\n"}, study, labels=False).X) == ["m_q"]


def test_value_labels_name_classes_but_leave_scores_alone(tmp_path):
    table = pd.DataFrame({"id": [1.0, 2, 3], "dx": [1.0, 2, 2], "mmse": [20.0, 99, 28]})
    labels = {"dx": {1: "AD", 2: "control"}, "mmse": {99: "refused"}}
    pyreadstat.write_sav(
        table, str(tmp_path / "t.sav"), variable_value_labels=labels, missing_ranges={"mmse": [99]}
    )
    cohort = drafted(tmp_path)
    assert (cohort.y.to_dict(), cohort.X["t_mmse"].tolist()) == (
        {"1": "AD", "3": "control"},
        [20, 28],
    )


@pytest.mark.parametrize("suffix", ["parquet", "dta", "sav", "rds", "tsv.gz", "csv.xz"])
def test_a_damaged_file_is_named(tmp_path, suffix):
    write(known(0)[0].reset_index(), tmp_path / "t", suffix)
    file = tmp_path / f"t.{suffix}"
    file.write_bytes(file.read_bytes()[:150])
    with pytest.raises(InputError, match=f"t.{suffix} (is not a readable|cannot be)"):
        draft_study(tmp_path)


def test_compressed_text_is_measured_unpacked(tmp_path, monkeypatch):
    write(pd.DataFrame({"id": ["a"] * 999}), tmp_path / "t", "tsv.gz")
    monkeypatch.setitem(LIMITS, "bytes", 500)
    with pytest.raises(InputError, match="too large"):
        draft_study(tmp_path)


GENES = 'id = "id"\n[labels]\nfile = "g.csv"\ncolumn = "dx"\n[modalities.g]\ncolumns = ["apoe", "sex"]\ncategories = "hand"\n'


def test_categories_are_coded_alike_for_new_subjects(folder):
    rows = "id,dx,apoe,hand,sex,remark\na,AD,3/4,Left,F,late\nb,NC,2/3,right,M,\nc,NC,4/4,999,f,\n"
    trained = folder({"g.csv": rows}, GENES).X
    assert list(trained) == [
        f"g_{n}" for n in ("apoe=e2", "apoe=e3", "apoe=e4", "sex", "hand=left", "hand=right")
    ]
    np.testing.assert_array_equal(
        trained, [[0, 1, 1, 0, 1, 0], [1, 1, 0, 1, 0, 1], [0, 0, 2, 0, np.nan, np.nan]]
    )
    new = folder({"g.csv": "id,apoe,hand,sex\nb,3/2,Right,m\n"}, GENES, labels=False).X
    pd.testing.assert_frame_equal(new, trained.loc[["b"]].drop(columns="g_hand=left"))


def test_new_subjects_may_lack_a_table_or_its_columns(study, tmp_path):
    more = '[modalities.pet]\nfile = "pet.csv"\n[modalities.csf]\nfile = "csf.csv"\ncolumns = "tau"'
    cohort = study(more, labels=False, dx=None, csf="subject,other\n7,1\n")
    assert list(cohort.modalities) == ["mri"]
    assert any(note.startswith("Warning: pet.csv: there is no such") for note in cohort.notes)
    (tmp_path / "mri.csv").unlink()
    with pytest.raises(InputError, match="none of its modalities.*mri.csv"):
        study(more, labels=False, dx=None, mri=None)


@pytest.mark.parametrize("shape", ["long", "transposed"])
def test_the_diagnosis_can_be_in_a_table_of_any_shape(folder, shape):
    X, y = known(1)
    X = X.fillna(2.5)
    table = SHAPES["transposed"](y.to_frame().join(X))
    if shape == "long":
        table = SHAPES["long"](X).join(y, on="subject").rename(columns={"analyte": "LBTESTCD"})
    cohort = folder({"all.csv": table})
    assert cohort.y.to_dict() == y.to_dict()
    np.testing.assert_allclose(cohort.X, X)


def test_a_category_of_yes_and_no_keeps_its_levels(folder):
    study = 'id = "id"\n[modalities.g]\nfile = "g.csv"\ncategories = "smoker"'
    assert list(folder({"g.csv": "id,smoker\na,yes\n"}, study, labels=False).X) == ["g_smoker=yes"]


def test_text_with_gaps_in_a_typed_file(tmp_path):
    dx = pd.array(["AD", None, "NC"], "string")
    pd.DataFrame({"id": list("abc"), "dx": dx, "note": dx, "x": [1.5, 2, 3]}).to_parquet(
        tmp_path / "t.parquet"
    )
    assert drafted(tmp_path).y.to_dict() == {"a": "AD", "c": "NC"}


def test_a_long_table_is_named_by_what_is_unique_and_has_one_unit(folder):
    rows = "".join(
        f"{who},O{k},IL6,0.1,{k},{unit},{k + 1}.5\n"
        for who, unit in (("a", "pg"), ("b", "pg"))
        for k in (0, 1)
    )
    files = {"dx.csv": "id,dx\na,AD\nb,NC\n", "m.csv": "id,code,assay,freq,lod,unit,value\n" + rows}
    assert folder(files).X.loc["a"].to_dict() == {"m_o0": 1.5, "m_o1": 2.5}
    with pytest.raises(InputError, match="another unit"):
        folder({"m.csv": files["m.csv"].replace("pg", "ng", 1)})


def test_a_wide_table_beside_the_labels_is_divided_too(folder):
    X, y = known(2)
    cohort = folder({"dx.csv": y.reset_index(), "all.csv": X.reset_index()})
    assert cohort.availability.sum().tolist() == [14, 9]


@pytest.mark.parametrize(("status", "box"), [("LP_Complete", "BOX___1"), ("Lp Complete", "Box 1")])
def test_an_empty_form_is_found_in_any_order_and_spelling(folder, status, box):
    csf = f"{status},{box},TAU,record_id\n2,0,310,1\n0,0,,2\n2,1,200,3\n4,1,510,Total\n"
    cohort = folder({"dx.csv": "record_id,dx\n1,AD\n2,NC\n3,NC\n", "csf.csv": csf})
    assert cohort.X.to_dict("list") == {f"csf_{box.lower()}": [0, 1], "csf_tau": [310, 200]}


def test_mixed_units_still_get_a_draft(tmp_path):
    (tmp_path / "dx.csv").write_text("id,dx\na,AD\nb,NC\n")
    rows = "a,tau,pg,300\na,nfl,pg,20\nb,tau,ng,0.3\nb,nfl,pg,25\n"
    (tmp_path / "m.csv").write_text("id,assay,unit,value\n" + rows)
    assert 'names = "assay"' in draft_study(tmp_path)


def test_yes_and_no_beside_a_third_answer_must_be_a_category(study):
    mri = "subject,smoker\n007,yes\n008,no\n009,former\n"
    with pytest.raises(InputError, match="List it in categories"):
        study('columns = "smoker"', mri=mri)
    trained = study('categories = "smoker"', mri=mri)
    new = study('categories = "smoker"', labels=False, mri="subject,smoker\n007,yes\n008,no\n")
    assert set(new.X) == set(trained.X) - {"mri_smoker=former"}
