import numpy as np
import pandas as pd
import pytest

from mlslib import load_cohort
from mlslib.readers.study.people import near_copies
from mlslib.readers.tables.codes import stray_codes

N = 200
ILL = np.arange(N) % 2
STUDY = 'id = "id"\n[labels]\nfile = "dx.csv"\ncolumn = "dx"\n[modalities.a]\nfile = "a.csv"\n'
KINDS = {
    "fractions": lambda rng, n: rng.normal(size=(n, 20)),
    "three markers": lambda rng, n: rng.lognormal(5, 0.5, (n, 3)).round(1),
    "whole numbers": lambda rng, n: rng.integers(0, 30, (n, 10)).astype(float),
    "yes or no": lambda rng, n: rng.integers(0, 2, (n, 40)).astype(float),
}


def files(**tables):
    ids = {"id": [f"s{k * 7 % 1009}" for k in range(N)]}
    found = {f"{name}.csv": pd.DataFrame(ids).join(pd.DataFrame(t)) for name, t in tables.items()}
    return found | {"dx.csv": pd.DataFrame(ids | {"dx": np.where(ILL, "AD", "NC")})}


def pairs(X):
    return {tuple(sorted(pair)) for pair in near_copies(X, np.arange(X.shape[1])).tolist()}


@pytest.mark.parametrize("kind", KINDS)
def test_copies_are_found_and_strangers_are_not(kind):
    X = KINDS[kind](np.random.default_rng(0), N)
    assert pairs(X) == set()
    X[100:] = X[:100]
    assert pairs(X) == {(k, k + 100) for k in range(100)}


@pytest.mark.parametrize("n", [60, 2500])
def test_near_copies_with_gaps_are_found(n):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(n, 20))
    X[-25:] = X[:25] + rng.normal(0, 0.1, (25, 20))
    X[rng.random(X.shape) < 0.05] = np.nan
    found = pairs(X)
    assert found <= {(k, n - 25 + k) for k in range(25)} and len(found) >= 23


def test_many_exact_copies_are_found():
    X = np.random.default_rng(6).normal(size=(N, 20))
    X[:15] = X[0]
    assert pairs(X) == {(j, k) for k in range(15) for j in range(k)}


def test_near_copies_in_three_columns_are_found_if_everyone_has_one():
    rng = np.random.default_rng(7)
    X = np.tile(rng.normal(size=(100, 3)), (2, 1)) + rng.normal(0, 0.015, (200, 3))
    assert len(pairs(X) & {(k, k + 100) for k in range(100)}) >= 95


def test_scores_that_agree_by_nature_are_not_copies():
    rng = np.random.default_rng(2)
    severity = rng.normal(size=(600, 1))
    items = (3 * severity + rng.normal(size=(600, 20)) > 0).astype(float)
    imputed = np.where(rng.random((600, 1)) < 0.2, 0.37, rng.normal(size=(600, 6)))
    assert pairs(items) == pairs(imputed) == pairs(items[:, :3]) == set()


def test_the_bundled_cohort_has_no_copies():
    cohort = load_cohort("craig-schapiro")
    for columns in [list(cohort.X), *cohort.modalities.values()]:
        assert pairs(cohort.X[columns].to_numpy()) == set()


def test_copies_in_one_modality_share_a_group(folder):
    a, b = np.random.default_rng(3).normal(size=(2, N, 8))
    b[100:] = b[:100]
    study = STUDY + '[modalities.b]\nfile = "b.csv"\n'
    cohort = folder(files(a=a, b=b), study)
    assert len(set(cohort.groups)) == 100 and (cohort.groups[:100] == cohort.groups[100:]).all()
    assert any("200 IDs" in note and "100 person(s)" in note for note in cohort.notes)
    assert folder({}, study + "[subjects]\ngroup = false").group is None


def test_a_column_that_names_the_person_is_the_group(folder):
    a = {"x": np.random.default_rng(4).normal(size=N), "Patient No": np.arange(N) // 4}
    assert len(set(folder(files(a=a), STUDY).groups)) == 50


def test_what_gives_the_label_away_is_left_out_unless_asked_for(folder):
    rng = np.random.default_rng(5)
    leaks = {
        "CDR": ILL * rng.choice([0, 0.5, 1], N),
        "flag": np.where(np.arange(N) == 3, 0, ILL),
        "stage": ILL * rng.integers(1, 4, N),
        "age_at_onset": np.where(ILL, np.linspace(55, 85, N), np.nan),
        "followup_months": rng.integers(6, 60, N),
        "study_days": 400 * (2 - ILL) + rng.integers(300, size=N),
    }
    honest = {"reaction_time": rng.normal(ILL), "tau": rng.normal(4 * ILL), "cdr1": rng.random(N)}
    honest |= {name: rng.normal(4 * ILL) for name in ("petal_length", "osmo", "percent_complete")}
    cohort = folder(files(a=leaks | honest), STUDY)
    assert list(cohort.X) == [f"a_{name}" for name in honest]
    warnings = " ".join(note for note in cohort.notes if note.startswith("Warning"))
    assert all(repr(name.lower()) in warnings for name in leaks)
    assert folder({}, STUDY + f"columns = {list(leaks)}").X.shape[1] == len(leaks)
    assert folder({}, STUDY, labels=False).X.shape[1] == len(leaks | honest)


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([*range(10, 31), 88, -4], [-4, 88]),
        ([*range(31), -4, -1], [-4, -1]),
        ([*np.linspace(-2.5, 2.5, 12), -999, -1], [-999]),
        ([0, 1, 2, 3] * 5 + [9] * 3, [9]),
        ([0, 1] * 9 + [-1] * 3 + [99] * 3, [99]),
        ([*range(55, 88), 88, 95, 99], []),
        ([*range(-5, 6)], []),
        ([-1, 1] * 9, []),
        ([*range(400, 1700, 50), 888, 999], []),
        ([0] * 30 + [1, 2, 3, 9], []),
        ([1, 2, 3, 2] * 9 + [15, 33, 88], []),
        ([20, 21, 88], []),
        ([*range(200, 600, 20), 999, 999, 999], [999]),
    ],
)
def test_stray_codes(values, codes):
    assert stray_codes(np.array([*values, np.nan])) == codes


def test_codes_are_set_for_one_column(folder):
    a = {"x": [3, 7, 1, 2] * 50, "y": [7, 3, 2, 1] * 50, "z": [99, 0, 1, 1] * 50}
    assert folder(files(a=a), STUDY).X.isna().sum().tolist() == [0, 0, 50]
    assert folder({}, STUDY + "missing = { X = 7, z = [] }").X.isna().sum().tolist() == [50, 0, 0]


@pytest.mark.parametrize(("label", "width"), [("status", 1), ("dx", 2)])
def test_time_beside_a_status_is_the_length_of_follow_up(folder, label, width):
    tables = files(a=dict(zip(("x", "time"), np.random.default_rng(6).random((2, N)), strict=True)))
    tables["dx.csv"] = tables["dx.csv"].rename(columns={"dx": label})
    assert folder(tables, STUDY.replace('"dx"', f'"{label}"')).X.shape[1] == width
