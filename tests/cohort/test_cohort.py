from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import cross_val_score
from sklearn.svm import LinearSVC

from mlslib import load_cohort
from mlslib.cohort import impose_gaps, simulate
from mlslib.grouping import balanced_folds, exact_groups, most_folds, overlapping_groups

REAL, SIMULATED = load_cohort("craig-schapiro"), load_cohort("simulated")


def test_craig_schapiro():
    assert REAL.y.value_counts().to_dict() == {"Control": 242, "Impaired": 91}
    assert [len(columns) for columns in REAL.modalities.values()] == [124, 3, 4]
    assert REAL.X.notna().all(axis=None)
    assert REAL.tasks[0].positive == ("Impaired",)
    assert REAL.X["APOE_e4"].sum() == 106 + 8 + 2 * 13


def test_the_simulation_has_the_published_counts():
    counts = SIMULATED.availability.groupby(SIMULATED.y).sum()
    assert counts.loc[["NC", "MCI", "AD"]].T.to_numpy().tolist() == [
        [226, 393, 186],
        [101, 185, 93],
        [114, 196, 100],
    ]
    sizes = [len(SIMULATED.for_task(task)) for task in SIMULATED.tasks_of("zhou")]
    assert sizes == [226 + 362, 186 + 362, 205 + 157]
    assert simulate().X.equals(SIMULATED.X) and not simulate(1).X.equals(SIMULATED.X)


def test_the_simulation_has_the_stated_effects():
    large = simulate(scale=12)
    ad, nc = large.X[large.y == "AD"], large.X[large.y == "NC"]
    effect = (nc.mean() - ad.mean()) / np.sqrt((ad.var() + nc.var()) / 2)
    stated = {"mri_Hippocampus_L": 1.6, "mri_Amygdala_R": 1.2, "pet_Precuneus_L": 1.4}
    assert effect[list(stated)].to_dict() == pytest.approx(stated, abs=0.15)
    assert effect.drop(list(large.planted)).abs().max() < 0.2
    assert large.X["csf_tau"].corr(large.X["csf_ptau"]) == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize("task", SIMULATED.tasks_of("dong"), ids=lambda task: task.name)
def test_the_simulation_is_as_hard_as_stated(task):
    part = SIMULATED.for_task(task)
    X = ((part.X - part.X.mean()) / part.X.std()).fillna(0)
    accuracy = cross_val_score(LinearSVC(C=0.003), X, part.y).mean()
    assert accuracy == pytest.approx(0.9 if task.name == "AD vs NC" else 0.725, abs=0.04)


def test_bad_cohorts_are_named():
    with pytest.raises(ValueError, match="infinite.*'CS001', column 'tau'"):
        replace(REAL, X=REAL.X.assign(tau=np.inf))
    with pytest.raises(ValueError, match="Unknown modality 'pet'"):
        REAL.select(["pet"])
    with pytest.raises(ValueError, match="same subjects"):
        replace(REAL, y=REAL.y[::-1])


def test_imposed_gaps_are_seeded_nested_and_recorded():
    half, more = impose_gaps(REAL), impose_gaps(REAL, 0.75)
    assert half.availability.sum().tolist() == [333, 167, 167]
    assert half.imposed_gaps == pytest.approx({"csf": 0.5, "risk": 0.5}, abs=0.01)
    assert half.X.equals(impose_gaps(REAL).X) and not half.X.equals(impose_gaps(REAL, seed=1).X)
    assert not (more.availability & ~half.availability).any(axis=None)
    assert REAL.X.notna().all(axis=None)


@given(st.floats(0, 1), st.integers(0, 99))
def test_nobody_loses_their_last_modality(share, seed):
    thinned = impose_gaps(SIMULATED, share, ["mri", "pet", "csf"], seed)
    assert thinned.availability.any(axis=1).all()


def test_three_modalities_give_seven_overlapping_groups():
    observed = SIMULATED.availability.to_numpy()
    sizes = {group.modalities: len(group.members) for group in overlapping_groups(observed)}
    assert len(sizes) == 7 and len(exact_groups(observed)) == 4
    assert (sizes[(0,)], sizes[0, 1], sizes[(2,)]) == (805, 379, 410)


@given(st.integers(1, 8), st.integers(0, 99))
def test_groups_cover_everyone_and_stay_few(n_modalities, seed):
    observed = np.random.default_rng(seed).random((60, n_modalities)) < 0.5
    observed = observed[observed.any(axis=1)]
    exact, overlapping = exact_groups(observed), overlapping_groups(observed)
    assert sorted(np.concatenate([group.members for group in exact])) == list(range(len(observed)))
    assert all(observed[g.members].sum() == len(g.members) * len(g.modalities) for g in exact)
    assert len(set(np.concatenate([group.members for group in overlapping]))) == len(observed)
    assert all(observed[g.members][:, g.modalities].all() for g in overlapping)
    assert len(overlapping) <= 16


@given(st.integers(2, 10), st.integers(0, 99))
def test_folds_balance_class_and_availability(n_folds, seed):
    y, observed = SIMULATED.y.to_numpy(), SIMULATED.availability.to_numpy()
    folds = balanced_folds(y, observed, n_folds, seed)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(y)))
    for members in (y == "AD", (y == "MCI") & observed.all(axis=1)):
        assert np.ptp([members[test].sum() for _, test in folds]) <= 1


@given(st.integers(0, 99))
def test_folds_keep_visits_together(seed):
    rng = np.random.default_rng(seed)
    person, y, observed = rng.integers(30, size=90), rng.random(90) < 0.2, np.ones((90, 1), bool)
    for train, test in balanced_folds(y, observed, most_folds(y, observed, person), seed, person):
        assert not set(person[train]) & set(person[test])
        assert len(set(y[test])) == 2
