"""Each analysis on made-up cohorts whose answer is known, once for each way that it can go."""

import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import RidgeClassifier

from mlslib import audit as study
from mlslib._common import InputError, bundled
from mlslib.audit.permutation import shuffled
from mlslib.audit.visits import SCATTERED, TOGETHER
from mlslib.baselines.zero import Zero
from mlslib.cohort.cohort import Cohort, Task
from mlslib.evaluation import runner
from mlslib.evaluation.balance import propensity
from mlslib.evaluation.methods import METHODS, Method
from mlslib.evaluation.profiles import get_profile
from mlslib.evaluation.store import Store
from mlslib.plotting.audits import audit_figures

QUICK = get_profile("quick")


def made(n=200, mri=1.0, pet=1.0, has_pet=(0.5, 0.5), width=4, seed=0):
    """Each modality's first feature is raised in AD. ``has_pet`` is the share in NC and in AD."""
    rng = np.random.default_rng(seed)
    y = np.arange(n) % 2
    modalities = {name: [f"{name}{k}" for k in range(width)] for name in ("mri", "pet")}
    X = pd.DataFrame(rng.normal(size=(n, 2 * width)), columns=sum(modalities.values(), []))
    X["mri0"] += mri * y
    X["pet0"] += pet * y
    X.loc[rng.random(n) >= np.take(has_pet, y), modalities["pet"]] = np.nan
    X.index = [f"ID{k:04d}" for k in range(n)]
    labels = pd.Series(np.where(y, "AD", "NC"), X.index)
    return Cohort("made", X, labels, modalities, (Task("AD vs NC", ("AD",), ("NC",)),))


def at_sites(cohort, site, shift=0.0):
    codes = pd.factorize(site)[0]
    X = cohort.X + shift * np.random.default_rng(1).normal(size=(99, cohort.X.shape[1]))[codes]
    return replace(cohort, X=X, subjects=cohort.subjects.assign(clinic=site), site="clinic")


def with_visits(cohort, times=3):
    rows = np.arange(len(cohort)).repeat(times)
    X, y = (part.iloc[rows].reset_index(drop=True) for part in (cohort.X, cohort.y))
    subjects = cohort.subjects.iloc[rows].reset_index(drop=True).assign(person=rows)
    return replace(cohort, X=X, y=y, subjects=subjects, group="person")


def run(cohort, *analyses, **options):
    options = {"method": METHODS["IMLS"]} | options  # quicker than the default
    return study.audit_study(cohort, QUICK, analyses=analyses, n_jobs=1, progress=False, **options)


def cell(found, row, measure, table=None):
    records = found.frame
    records = records if table is None else records[records["table"] == table]
    (only,) = records[(records["row"] == row) & (records["measure"] == measure)].itertuples()
    return only


def tables(found):
    return {exhibit.table: found.table(exhibit) for exhibit in found.exhibits}


def draw_sites(n, names="abc"):
    return np.random.default_rng(2).choice(list(names), n)


def test_the_audit_warns_when_gaps_follow_the_diagnosis():
    found = run(made(has_pet=(0.2, 0.8)), study.GAPS)
    assert "alone predicts the diagnosis" in found.warnings[0]
    assert cell(found, "AD vs NC", "AUC").estimate == pytest.approx(0.8, abs=0.06)


def test_the_audit_seldom_warns_of_random_gaps_and_its_auc_is_not_inflated():
    found = [run(made(80, seed=seed), study.GAPS) for seed in range(20)]
    assert sum(bool(own.warnings) for own in found) <= 3
    assert np.mean([cell(own, "AD vs NC", "AUC").estimate for own in found]) < 0.52


def test_the_audit_tells_site_from_diagnosis():
    cohort = made()
    tied = run(at_sites(cohort, np.where(cohort.availability["pet"], "a", "b")), study.GAPS)
    assert ["predicts the site" in warning for warning in tied.warnings] == [True]
    assert run(at_sites(cohort, draw_sites(200)), study.GAPS).warnings == []


def test_each_pattern_gets_its_own_accuracy():
    found = run(made(mri=0, pet=3), study.PATTERNS, method=None)
    assert cell(found, "mri + pet", "AUC").low > 0.85 > cell(found, "mri", "AUC").high
    assert sum(cell(found, row, "People").estimate for row in ("mri", "mri + pet")) == 200
    assert found.method == "Fusion" and len(found.cells("reliability", "Observed")) > 5


def test_probabilities_that_ignore_a_patterns_prevalence_are_flagged():
    found = run(made(mri=0, pet=0, has_pet=(0.1, 0.9)), study.PATTERNS, method=None)
    assert any(re.search(r"too high .* with mri\.", warning) for warning in found.warnings)
    assert any(re.search(r"too low .* with mri \+ pet", warning) for warning in found.warnings)


def test_small_groups_are_withheld_and_nobody_is_named():
    cohort = made(100, has_pet=(1, 1))
    cohort.X.iloc[:3, 4:] = np.nan
    cohort = at_sites(cohort, np.array(["tiny"] * 3 + ["a", "a", "b", "b"] * 24 + ["b"]))
    found = run(cohort, study.GAPS, study.PATTERNS, study.NEW_SITES)
    rare = found.frame[found.frame["row"] == "rarer patterns"]
    assert set(rare["status"]) == {"too few"} and rare["estimate"].isna().all()
    assert tables(found)["gaps-diagnosis"].to_numpy().tolist() == [["withheld"] * 2, ["<5"] * 2]
    assert "patterns" not in tables(found)  # the 97 would give the three away
    assert "tiny" not in found.frame.to_csv() and "ID0" not in found.frame.to_csv()


def test_a_modality_gains_only_if_it_carries_signal():
    found = run(made(400, mri=0, pet=2), study.GAINS)
    assert cell(found, "pet added to mri", "Gain in adjusted AUC").low > 0.2
    useless = cell(found, "mri added to pet", "Gain in adjusted AUC")
    assert useless.low < 0 < useless.high
    assert "rises for pet added to mri" in found.conclusions[0]
    assert "does not clearly change for mri added to pet" in found.conclusions[0]


@pytest.mark.parametrize(("sign", "word"), [(1, "rises"), (-1, "falls")])
def test_incomplete_subjects_help_if_they_are_alike_and_harm_if_not(sign, word):
    cohort = made(1500, mri=0, pet=0, has_pet=(0.14, 0.14), width=200)
    effect = np.where(cohort.availability["pet"], 1, sign) * (cohort.y == "AD")
    cohort.X.iloc[:, :200] += 0.2 * effect.to_numpy()[:, None]
    assert f"the adjusted AUC {word}" in run(cohort, study.INCOMPLETE).conclusions[0]


@given(st.integers(0, 1000))
@settings(max_examples=8)
def test_no_design_tests_on_a_person_that_it_trained_on(seed):
    cohort = with_visits(made(60, seed=seed))
    # Visits differ in pattern and site, so a split by either would cut through people.
    cohort.X.iloc[::3, 4:] = np.nan
    cohort = at_sites(cohort, np.where(np.arange(180) % 20, draw_sites(60).repeat(3), "d"))
    plans = {own: own.plan([cohort], None, QUICK, seed)[0] for own in study.ANALYSES}
    honest = [e for experiments in plans.values() for e in experiments][:-1]  # the last is not
    assert len(honest) == 12
    for experiment in honest:
        person = experiment.cohort.subjects["person"].to_numpy()
        for (train, test), inner in zip(experiment.splits, experiment.inner_splits, strict=True):
            assert not set(person[train]) & set(person[test])
            assert not any(set(person[train[a]]) & set(person[train[b]]) for a, b in inner)
    small, large = plans[study.INCOMPLETE]
    for (few, test), (many, same) in zip(small.splits, large.splits, strict=True):
        assert small.cohort.X.index[test].equals(large.cohort.X.index[same])
        assert set(small.cohort.X.index[few]) < set(large.cohort.X.index[many])


def test_planted_features_are_stable_and_noise_is_not():
    found = run(made(mri=1.5, pet=-2, width=20), study.STABILITY)
    assert "2 of the 40 features are selected stably" in found.conclusions[0]
    assert set(tables(found)["features"].index[:2]) == {"mri0", "pet0"}
    assert (
        cell(found, "mri0", "Mean weight").estimate
        > 0
        > cell(found, "pet0", "Mean weight").estimate
    )
    noise = run(made(mri=0, pet=0, width=20), study.STABILITY)
    assert "none of the 40 features" in noise.conclusions[0]


def test_adjusting_uncovers_a_signal_that_sites_hide():
    cohort = at_sites(made(300, 2, 0, (1, 1)), draw_sites(300, "abcdefghijklmnop"), shift=4)
    found = run(cohort, study.SITES, study.ADJUSTMENT)
    assert found.warnings == []
    assert "not shown to" in found.conclusions[0] and "AUC rises" in found.conclusions[1]


def test_adjusting_exposes_accuracy_that_came_from_the_site():
    cohort = made(300, 0, 0, (1, 1), seed=1)
    site = np.where(np.arange(300) < 100, "mixed", cohort.y.map({"AD": "ward", "NC": "town"}))
    found = run(at_sites(cohort, site, 3), study.SITES, study.ADJUSTMENT, study.NEW_SITES)
    assert "site alone predicts" in found.warnings[0]
    assert cell(found, "Features as measured", "AUC").estimate > 0.85
    assert cell(found, "Features adjusted", "AUC").estimate < 0.7
    for row in ("Features as measured", "Features adjusted"):
        assert cell(found, row, "Adjusted AUC").low < 0.5
    sites = tables(found)["sites"]
    assert sites.loc[["town", "ward"], "AUC, features adjusted"].tolist() == ["undefined"] * 2
    mean = cell(found, "Mean within sites", "AUC, features adjusted").estimate
    assert mean == pytest.approx(cell(found, "mixed", "AUC, features adjusted").estimate)
    (figure,) = audit_figures([found], ["sites"], {"AUC, features adjusted": "AUC"})
    assert [text.get_text() for text in figure.axes[0].texts] == ["undefined"] * 2
    assert figure.axes[0].lines[1].get_xdata() == pytest.approx([100 * mean])


def test_a_real_signal_carries_over_to_new_sites():
    found = run(at_sites(made(mri=2), draw_sites(200, "abcde"), 1), study.NEW_SITES)
    assert cell(found, "Mean within sites", "AUC, features adjusted").low > 0.75


def test_many_sites_share_the_folds_and_each_is_still_unseen():
    cohort = at_sites(made(300, mri=2), draw_sites(300, "abcdefghijkl"))
    (experiment, _), _ = study.NEW_SITES.plan([cohort], None, QUICK)
    site = cohort.subjects["clinic"].to_numpy()
    assert len(experiment.splits) == 5
    assert not any(set(site[train]) & set(site[test]) for train, test in experiment.splits)
    assert len(tables(run(cohort, study.NEW_SITES))["sites"]) == 12


def test_sites_that_each_have_one_class_give_no_number():
    cohort = made(60)
    found = run(at_sites(cohort, cohort.y.map({"AD": "a", "NC": "b"}).to_numpy()), study.NEW_SITES)
    assert cell(found, "Mean within sites", "AUC, features adjusted").status == "undefined"
    assert cell(found, "a", "AUC, features adjusted").status == "undefined"
    assert any("failed on 2 fold(s)" in note for note in found.notes)


def test_a_mean_that_rests_on_one_tiny_site_is_withheld():
    cohort = made(60)
    site = np.where(np.arange(60) < 6, "tiny", cohort.y.map({"AD": "a", "NC": "b"}))
    found = run(at_sites(cohort, site), study.NEW_SITES)
    assert cell(found, "Mean within sites", "AUC, features adjusted").status == "too few"


def test_a_modality_earns_nothing_by_revealing_the_site():
    cohort = made(400, 0, 0, (1, 1))
    site = (cohort.y == "AD").to_numpy() ^ (np.arange(400) % 7 == 0)
    cohort.X["pet0"] = site + np.arange(400) % 3  # a rating, which adjusting leaves alone
    gain = cell(
        run(at_sites(cohort, site), study.GAINS), "pet added to mri", "Gain in adjusted AUC"
    )
    assert gain.low < 0 < gain.high and gain.estimate < 0.1


def test_every_analysis_builds_its_method_from_the_table():
    cohort = with_visits(at_sites(made(60), draw_sites(60)))
    for analysis in set(study.ANALYSES) - {study.GAPS, study.SITES}:
        for experiment in analysis.plan([cohort], None, QUICK)[0]:
            model = experiment.estimators["Fusion"]
            expected = METHODS["Fusion"].build(cohort.modalities, QUICK)
            assert repr(model[-1] if experiment.extra_columns else model) == repr(expected)


def test_a_method_without_weights_or_probabilities_gets_neither():
    ridge = Method("Ridge", "added", lambda *_: RidgeClassifier())
    assert (
        "Ridge gave no weights"
        in run(made(60, has_pet=(1, 1)), study.STABILITY, method=ridge).conclusions[0]
    )
    assert list(tables(run(made(), study.PATTERNS))["patterns"])[-1] == "Specificity"


def test_modalities_that_nobody_has_together_are_named_as_the_reason():
    cohort = made(40)
    cohort.X.loc[cohort.availability["pet"], cohort.modalities["mri"]] = np.nan
    notes = run(cohort, study.GAINS, study.INCOMPLETE).notes
    assert [note.endswith("Nobody in AD vs NC has mri and pet together.") for note in notes] == [
        True
    ] * 2


def test_splitting_visits_would_find_signal_in_noise():
    found = run(with_visits(made(60, 0, 0, (1, 1), width=25)), study.VISITS)
    assert cell(found, TOGETHER, "AUC").low < 0.5 < cell(found, SCATTERED, "AUC").low


def permuted(cohort, **options):
    return run(
        cohort, permutations=19, method=Method("Zero", "plain", lambda m, _: Zero(m)), **options
    )


def test_the_permutation_test_tells_signal_from_noise():
    assert "Zero beats chance (p = 0.05)" in permuted(made(80, mri=2)).conclusions[0]
    assert "not shown to beat" in permuted(made(80, 0, 0)).conclusions[0]


def test_the_permutation_test_gives_no_credit_for_the_pattern():
    cohort = made(80, 0, 0, has_pet=(0.1, 0.9))
    cohort.X["mri0"] += 5 * cohort.availability["pet"]
    found = permuted(cohort)
    assert cell(found, "Zero", "p").estimate > 0.05


def test_the_permutation_test_gives_no_credit_for_a_covariate():
    cohort = made(120, 0, 0, has_pet=(1, 1))
    age = np.random.default_rng(1).normal(70 + 10 * (cohort.y == "AD"), 6)
    cohort.X["mri0"] = (age > 75) * 1.0  # few-valued, so adjusting leaves it alone
    aged = replace(cohort, subjects=cohort.subjects.assign(age=age), covariates=("age",))
    assert cell(permuted(cohort), "Zero", "p").estimate == 0.05
    assert cell(permuted(aged), "Zero", "p").estimate > 0.05


def test_a_failing_model_has_no_p_value():
    ridge = Method("Ridge", "added", lambda *_: RidgeClassifier())  # it cannot take gaps
    found = run(made(40), permutations=2, method=ridge)
    assert "could not be tested" in found.conclusions[0] and "Ridge failed" in found.notes[0]


@given(st.integers(0, 1000))
def test_shuffling_keeps_each_site_pattern_and_person_whole(seed):
    cohort = with_visits(at_sites(made(60), draw_sites(60)))
    cohort.subjects["progression"] = cohort.y.str.lower()
    after = shuffled(
        cohort, propensity(cohort, cohort.is_labelled(["AD"])), np.random.default_rng(seed)
    )
    strata = [cohort.subjects["clinic"], cohort.availability["pet"]]
    assert pd.crosstab(strata, after.y).equals(pd.crosstab(strata, cohort.y))
    assert after.y.groupby(cohort.groups).nunique().max() == 1
    assert not after.y.equals(cohort.y)
    assert after.subjects["progression"].tolist() == after.y.str.lower().tolist()


def test_a_second_run_fits_nothing(tmp_path, monkeypatch):
    options = {"store": Store(tmp_path), "permutations": 2}
    cohort = at_sites(made(60), draw_sites(60))
    first = run(cohort, study.GAPS, study.ADJUSTMENT, **options)
    monkeypatch.setattr(runner, "run_fold", None)
    again = run(cohort, study.GAPS, study.ADJUSTMENT, **options)
    pd.testing.assert_frame_equal(first.frame, again.frame)


def test_what_cannot_apply_says_why():
    tiny = run(made(8).select(["mri"]), *study.ANALYSES[:4], *study.ANALYSES[5:], permutations=9)
    assert tiny.exhibits == [] and len(tiny.notes) == len(study.ANALYSES)
    for reason in ("Nobody lacks", "too small", "one modality", "no site", "one row"):
        assert reason in " ".join(tiny.notes)
    assert "defines no task" in run(replace(made(), tasks=()), study.GAINS).notes[0]


def test_cheap_analyses_cover_every_task_and_costly_ones_the_first():
    cohort = replace(made(60), tasks=(*made().tasks, Task("NC vs AD", ("NC",), ("AD",))))
    assert list(tables(run(cohort, study.GAPS))["gaps"].index) == ["AD vs NC", "NC vs AD"]
    (only,), _ = study.STABILITY.plan(cohort.by_task(), None, QUICK)
    assert only.task.name == "AD vs NC"


@pytest.mark.parametrize("permutations", [-1, 2.5, True])
def test_a_bad_number_of_permutations_is_refused(permutations):
    with pytest.raises(InputError, match="whole number"):
        run(made(), permutations=permutations)


@pytest.mark.parametrize("name", ["bader", "abide"])
def test_stored_results_are_marked_and_credited(name):
    stored = pd.read_csv(bundled("data") / "reference" / f"audit_{name}.csv")
    for analysis in (study.SITES, study.ADJUSTMENT, study.NEW_SITES):
        found = analysis.restored(stored)
        sentences = found.warnings + found.conclusions
        assert sentences and all(name in sentence for sentence in sentences)
        assert found.frame["source"].str.endswith("stored results").all()
        assert "et al." in found.notes[0]


def test_the_findings_load_no_plotting():
    code = "import sys, mlslib.audit.run; print({'matplotlib', 'IPython'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
