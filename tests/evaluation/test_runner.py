import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator
from sklearn.ensemble import BaggingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from mlslib import IMLS, IMLSCV
from mlslib.baselines.zero import Zero
from mlslib.evaluation import Experiment, Store, evaluate, runner
from mlslib.evaluation.fingerprint import table_digest
from mlslib.evaluation.fold import _with_folds
from mlslib.evaluation.methods import METHODS
from mlslib.evaluation.profiles import PROFILES

QUICK = PROFILES["quick"]


def run(experiment, store=None, n_jobs=1):
    return evaluate([experiment], store, n_jobs, progress=False)[0]


@pytest.fixture
def fits(monkeypatch):
    """The estimators that were fitted, one entry for each fold."""
    seen, real = [], runner.run_fold
    monkeypatch.setattr(
        runner, "run_fold", lambda model, *rest: seen.append(model) or real(model, *rest)
    )
    return seen


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_no_score_depends_on_test_labels_or_other_test_subjects(method, make_cohort):
    cohort = make_cohort(n=60)
    estimators = {"it": method.build(cohort.modalities, QUICK)}
    fixed = {"custom_splits": [(np.arange(48), np.arange(48, 60))]}
    X, y = cohort.X.copy(), cohort.y.copy()
    X.iloc[52:] = 50 - 9 * X.iloc[52:]
    y.iloc[48:] = y.iloc[48:].map({"ill": "well", "well": "ill"})
    before, after = (
        run(Experiment(each, estimators, **fixed)).folds["it"][0]
        for each in (cohort, replace(cohort, X=X, y=y))
    )
    assert before.error is None
    assert_allclose(after.scores[:4], before.scores[:4], atol=1e-9)
    assert not np.allclose(after.scores[4:], before.scores[4:])


def test_every_method_of_the_table_can_be_stored(make_cohort):
    cohort = make_cohort()
    rows = METHODS.values() if isinstance(METHODS, dict) else METHODS
    estimators = {row.name: row.build(cohort.modalities, QUICK) for row in rows}
    experiment = Experiment(cohort, estimators, n_folds=1)
    assert runner.job_keys(experiment) == runner.job_keys(experiment)


def test_pure_noise_scores_at_chance(make_cohort):
    means = []
    for seed in range(4):
        cohort = make_cohort(n=100, widths=(60, 40), effect=0, seed=seed)
        cheap = [method for method in METHODS.values() if method.name in ("IMLS", "Lasso", "PCA")]
        estimators = {method.name: method.build(cohort.modalities, QUICK) for method in cheap}
        means.append(run(Experiment(cohort, estimators)).means()["AUC"])
    assert_allclose(np.mean(means, axis=0), 0.5, atol=0.08)


def test_the_task_names_the_positive_class(make_cohort):
    cohort = make_cohort(effect=3)
    results = run(Experiment(cohort, {"IMLS": IMLS(cohort.modalities)}))
    predictions = results.predictions("IMLS")
    assert predictions["score"][cohort.y[predictions["row"]].to_numpy() == "ill"].mean() > 0.3


def test_weights_follow_the_columns_whatever_the_order_of_modalities(make_cohort):
    cohort = make_cohort(effect=3)
    model = IMLS({"m2": cohort.modalities["m2"], "m0": cohort.modalities["m0"]})
    weights = run(Experiment(cohort, {"IMLS": model})).weights("IMLS").mean()
    assert set(weights.nlargest(2).index) == {"x0", "x11"}
    assert not weights[cohort.modalities["m1"]].any()


def test_visits_stay_together_at_both_levels(make_cohort):
    cohort = make_cohort()
    person = cohort.y + (cohort.y.groupby(cohort.y).cumcount() // 2).astype(str)
    experiment = Experiment(replace(cohort, subjects=person.to_frame("id"), group="id"), {})
    for (train, test), inner in zip(experiment.splits, experiment.inner_splits, strict=True):
        for a, b in [(train, test), *((train[a], train[b]) for a, b in inner)]:
            assert not set(person[a]) & set(person[b])


@pytest.mark.parametrize("wrap", [lambda model: model, make_pipeline])
def test_persons_reach_the_estimator_and_the_key(wrap, make_cohort, tmp_path):
    class Counter(BaseEstimator):
        def fit(self, X, y, groups=None):
            self.persons_ = len(set(groups))
            return self

        def decision_function(self, X):
            return np.full(len(X), self.persons_)

    for visits in (2, 4):
        person = pd.DataFrame({"id": np.arange(80) // visits})
        cohort = replace(make_cohort(), subjects=person, group="id")
        splits = [(np.arange(40), np.arange(40, 80))]
        experiment = Experiment(cohort, {"it": wrap(Counter())}, custom_splits=splits)
        assert run(experiment, Store(tmp_path)).folds["it"][0].scores[0] == 40 / visits


def test_repeats_use_new_folds(make_cohort):
    splits = Experiment(make_cohort(), {}, PROFILES["standard"]).splits
    assert len({test.tobytes() for _, test in splits}) == 30


def test_one_core_and_two_agree(make_cohort):
    cohort = make_cohort()
    experiment = Experiment(cohort, {"IMLS": IMLSCV(cohort.modalities)})
    one, two = (run(experiment, n_jobs=n).predictions("IMLS") for n in (1, 2))
    # Processes that compile at the same time can order a sum differently.
    pd.testing.assert_frame_equal(one, two, rtol=0, atol=1e-12)


def test_the_store_refits_only_what_changed(make_cohort, tmp_path, fits):
    cohort, store = make_cohort(), Store(tmp_path)
    experiment = Experiment(cohort, {"a": Zero(), "b": IMLSCV(cohort.modalities)})
    first, again = run(experiment, store), run(experiment, store)
    assert len(fits) == 10
    assert_array_equal(again.predictions("b"), first.predictions("b"))
    assert again.folds["b"][0].params == first.folds["b"][0].params

    X = cohort.X.copy()
    X.iloc[0, 0] += 1e-9
    for changed, n_new in [
        (replace(experiment, estimators={**experiment.estimators, "a": Zero(C=1)}), 5),
        (replace(experiment, seed=1), 10),
        (replace(experiment, cohort=replace(cohort, X=X)), 10),
    ]:
        fits.clear()
        run(changed, store)
        assert len(fits) == n_new


def test_an_interrupted_or_damaged_store_resumes(make_cohort, tmp_path, fits):
    experiment, store = Experiment(make_cohort(), {"a": Zero()}), Store(tmp_path)
    expected = run(experiment, store).predictions("a")
    lost, cut, *_ = tmp_path.rglob("*.json")
    lost.unlink()
    cut.write_bytes(cut.read_bytes()[:40])
    assert_array_equal(run(experiment, store).predictions("a"), expected)
    assert len(fits) == 5 + 2


@pytest.mark.parametrize(
    "change",
    [
        lambda entry, _: entry["fold"]["scores"].reverse(),
        lambda entry, _: entry["fold"]["scores"].pop(),
        lambda entry, _: entry["fold"].update(seconds=None),
        lambda entry, _: entry.update(format=3),
        lambda entry, _: entry.update(entry.pop("fold"), format=1),
        lambda entry, other: entry.update(other),
    ],
)
def test_a_changed_entry_is_fitted_again(change, make_cohort, tmp_path, fits):
    experiment, store = Experiment(make_cohort(), {"a": Zero()}, n_folds=2), Store(tmp_path)
    expected = run(experiment, store).predictions("a")
    path, other = tmp_path.rglob("*.json")
    entry = json.loads(path.read_text())
    assert json.dumps(entry) == path.read_text()
    change(entry, json.loads(other.read_text()))
    path.write_text(json.dumps(entry))
    assert_array_equal(run(experiment, store).predictions("a"), expected)
    assert len(fits) == 2 + 1


def test_a_table_has_one_digest():
    negative_nan = np.copysign(np.nan, -1)
    plain = pd.DataFrame(
        {"x": [0.0, np.nan], "n": [1, 2], "Aβ": pd.Series(["a", None], dtype=object)}
    )
    alike = plain.assign(x=[-0.0, negative_nan], Aβ=pd.array(["a", None], "string"))
    assert (
        table_digest(plain)
        == table_digest(alike.set_axis([7, 8]))
        == "8963165b8520f8dfc3319bf5d1b7ba28"
    )
    others = (
        plain.assign(x=[5e-324, np.nan]),
        plain.assign(n=["1", "2"]),
        plain.assign(Aβ=["a", "None"]),
    )
    assert len(set(map(table_digest, (plain, plain[::-1], *others)))) == 5


def test_only_the_outermost_search_receives_the_inner_folds(make_cohort):
    cohort = make_cohort()
    tuned = IMLSCV(kappas=(1.0,), n_alphas=2, cv=2)
    search = GridSearchCV(tuned, {"eps": [0.1]}, error_score="raise")
    estimators = {"search": search, "bag": BaggingClassifier(tuned, 2, max_samples=0.7)}
    experiment = Experiment(cohort, estimators, n_folds=1)
    assert [fold.error for (fold,) in run(experiment).folds.values()] == [None, None]
    given = _with_folds(make_pipeline(search), experiment.inner_splits[0])[0]
    assert given.cv is experiment.inner_splits[0] and given.estimator.cv == 2


def test_a_failed_fold_is_never_dropped_or_stored(make_cohort, tmp_path):
    cohort = make_cohort(missing=0)
    cohort.X.iloc[0, 0] = np.nan
    splits = [(np.arange(1, 40), np.arange(40, 80)), (np.arange(40, 80), np.arange(40))]
    experiment = Experiment(
        cohort, {"LR": LogisticRegression(solver="liblinear")}, custom_splits=splits
    )
    results = run(experiment, Store(tmp_path))
    assert results.table("AUC")["LR"].isna().tolist() == [False, True]
    assert results.means().isna().all(axis=None) and np.isnan(results.interval("LR", "AUC").low)
    assert "NaN" in results.failures()["LR"][0]
    assert len(list(tmp_path.rglob("*.json"))) == 1


@pytest.mark.parametrize(
    ("cutoffs", "score", "for_accuracy"),
    [({}, 5, 0), ({"x0": 1.0}, 5, 0), ({"accuracy": [3.0], "balanced_accuracy": [1.0]}, 4, 2)],
)
def test_scores_are_measured_from_the_balanced_cutoff(cutoffs, score, for_accuracy, make_cohort):
    class Five(BaseEstimator):
        def fit(self, X, y):
            self.cutoffs_ = cutoffs

        def decision_function(self, X):
            return np.full(len(X), 5.0)

    (fold,) = run(Experiment(make_cohort(), {"it": Five()}, n_folds=1)).folds["it"]
    assert (fold.scores[0], fold.arrays.get("accuracy_cutoff", 0)) == (score, for_accuracy)


def test_a_cap_is_recorded(make_cohort):
    results = run(
        Experiment(make_cohort(), {"capped": IMLS(solver="alm", max_iter=2), "not": IMLS()})
    )
    assert [folds[0].converged for folds in results.folds.values()] == [False, True]


@pytest.mark.parametrize(("n_ill", "message"), [(0, "only one class"), (4, "ill.*too small for 5")])
def test_a_small_class_is_refused_before_any_fit(n_ill, message, make_cohort, fits):
    cohort = make_cohort()
    small = cohort.take(((cohort.y == "well") | ((cohort.y == "ill").cumsum() <= n_ill)).to_numpy())
    with pytest.raises(ValueError, match=message):
        evaluate([Experiment(each, {"a": Zero()}) for each in (cohort, small)], n_jobs=1)
    assert not fits
