import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import roc_auc_score
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

from mlslib._common import InputError
from mlslib.models.hlrr import estimator as hlrr
from mlslib.models.hlrr import group as hlrr_group
from mlslib.models.hlrr.cv import HLRRCV
from mlslib.models.hlrr.estimator import HLRR
from mlslib.models.hlrr.transductive import TransductiveHLRR
from mlslib.models.hlrr.vote import Tally
from mlslib.models.tuning import Tuned
from mlslib.solvers.hlrr.solve import solve_hlrr


def voters(model):
    return [voter.encoder.modalities for voter in model.rules_[0].voters]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning", "ignore::RuntimeWarning")
@pytest.mark.parametrize("model", [HLRR(), HLRRCV(betas=(10,), gammas=(2, 4), Cs=(1, 10), cv=2)])
def test_estimator_checks(model):
    results = check_estimator(model, on_fail=None)
    assert len(results) > 40 and not [r for r in results if r["status"] == "failed"]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"hypergraph": "knn"},
        {"features": "denoised"},
        {"low_rank": False},
        {"beta": 0, "gamma": 1.5},
        {"max_subjects": 40},
    ],
    ids=str,
)
def test_every_variant_classifies_new_subjects_one_at_a_time(make_data, options):
    X, y, modalities = make_data(n=200)
    model = HLRR(modalities, **options).fit(X[:120], y[:120])
    scores = model.decision_function(X[120:])
    assert len(voters(model)) == 7 and roc_auc_score(y[120:], scores) > 0.8
    alone = [model.decision_function(row[None])[0] for row in X[120:126]]
    np.testing.assert_allclose(alone, scores[:6], atol=1e-9)


@pytest.mark.parametrize("width", [1, 3, 183])
def test_the_defaults_suit_narrow_and_wide_groups(width):
    rng, y = np.random.default_rng(0), np.arange(300) % 2
    X = rng.normal(size=(300, width)) + 3.5 * y[:, None] / np.sqrt(width)
    assert HLRR().fit(X[:150], y[:150]).score(X[150:], y[150:]) > 0.85


@settings(max_examples=8)
@given(st.lists(st.integers(1, 4), min_size=1, max_size=8), st.integers(0, 99))
def test_any_modalities_and_any_pattern_get_a_score(make_data, widths, seed):
    X, y, modalities = make_data(n=40, widths=widths, seed=seed)
    model = HLRR(modalities).fit(X, y)
    lonely = np.full((len(widths), X.shape[1]), np.nan)
    for row, columns in zip(lonely, modalities.values(), strict=True):
        row[columns] = np.nanmean(X[:, columns], axis=0)
    assert np.isfinite(model.decision_function(np.vstack([X, lonely]))).all()
    assert 1 <= len(voters(model)) <= len(widths) + 8


def test_the_two_solvers_give_the_same_model(make_data):
    X, y, _ = make_data(n=60, missing=0)
    fast, published = (
        HLRR(solver=solver).fit(X[:40], y[:40]).decision_function(X[40:])
        for solver in ("fast", "published")
    )
    np.testing.assert_allclose(fast, published, atol=0.05 * np.abs(fast).max())


def test_without_a_representation_one_group_is_a_linear_svm(make_data):
    X, y, _ = make_data(missing=0)
    scaled = (X - X.mean(axis=0)) / X.std(axis=0) / np.sqrt(X.shape[1])
    svm = LinearSVC(C=2, intercept_scaling=1e3, tol=1e-10, dual=False).fit(scaled, y)
    ours = HLRR(features="raw", C=2).fit(X, y).decision_function(X)
    np.testing.assert_allclose(ours, svm.decision_function(scaled), atol=1e-4)


def test_the_majority_sets_the_sign_and_the_margins_the_size():
    tally = Tally(4)
    tally.add(np.array([0, 1, 2]), np.array([0.1, 0.2, 0.4]))
    tally.add(np.array([0, 1]), np.array([0.1, -0.6]))
    tally.add(np.array([0]), np.array([-1.1]))
    np.testing.assert_allclose(tally.scores(prior=-0.25), [0.3, -0.2, 0.4, -0.25])


@pytest.mark.parametrize("flaw", ["one class", "too small"])
def test_a_useless_group_does_not_vote_and_its_subjects_get_the_prior(make_data, flaw):
    X, y, modalities = make_data(n=60, widths=(4, 3), missing=0)
    y[:6] = 0, 1, 1, 1, 1, 1
    new = X[:1].copy()
    new[:, :4] = np.nan
    X[y == 0 if flaw == "one class" else np.arange(60) >= 6, 4:] = np.nan
    model = HLRR(modalities).fit(X, y)
    assert voters(model) == [(0,)]
    assert model.decision_function(new)[0] == pytest.approx(2 * y.mean() - 1)


def test_constant_columns_change_nothing(make_data):
    X, y, _ = make_data(n=50, missing=0)
    padded = np.column_stack([X, np.full((50, 20), 0.1)])
    plain, wide = (HLRR(tol=1e-4).fit(A, y).decision_function(A) for A in (X, padded))
    np.testing.assert_allclose(wide, plain, atol=1e-3)


def test_a_large_group_keeps_only_its_subset(make_data):
    X, y, _ = make_data(n=90, missing=0)
    first, again, other = (
        HLRR(max_subjects=30, random_state=seed).fit(X, y).rules_[0].voters[0].encoder.coder
        for seed in (0, 0, 1)
    )
    assert first.dictionary.shape == (14, 30) and first.inverse.shape == (30, 30)
    assert np.array_equal(first.dictionary, again.dictionary)
    assert not np.array_equal(first.dictionary, other.dictionary)


def test_class_weight_moves_the_decisions(make_data):
    X, y, modalities = make_data(effect=0.5)
    light, heavy = (HLRR(modalities, class_weight={0: 1, 1: w}).fit(X, y) for w in (0.2, 5))
    assert heavy.predict(X).mean() > light.predict(X).mean() + 0.3


def test_an_empty_representation_and_a_cap_both_warn(make_data):
    X, y, _ = make_data(missing=0)
    with pytest.warns(UserWarning, match="no representation"):
        assert np.ptp(HLRR(gamma=1e-4).fit(X, y).decision_function(X)) == 0
    with pytest.warns(ConvergenceWarning, match="hLRR stopped"):
        assert HLRR(max_iter=1).fit(X, y).n_iter_ == 1


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (HLRR(gamma=0), "gamma"),
        (HLRR(hypergraph="dense"), "hypergraph"),
        (HLRR(max_subjects=1), "max_subjects"),
        (HLRR(low_rank="no"), "low_rank"),
        (HLRRCV(gammas=()), "gammas"),
        (HLRRCV(solver="newton"), "solver"),
    ],
)
def test_bad_parameters_are_named(make_data, model, name):
    with pytest.raises(InputError, match=f"^{name} must be"):
        model.fit(*make_data()[:2])


def test_a_sweep_without_a_representation_equals_separate_fits(make_data):
    X, y, modalities = make_data(n=150, n_classes=3)
    model = HLRR(modalities, features="raw")
    views, targets = model._prepare(X, y)
    train, test = np.arange(149, 29, -1), np.arange(30)
    swept = model._sweep(views, targets, [{"C": 1e6}], [(train, test)]).scores[0][0]
    model.set_params(C=1e6)
    # At so high a cost, the groups' slightly different scales no longer matter.
    fitted = model._fit(views.take(train), [target.take(train) for target in targets])
    apart = np.column_stack([rule.score(views.take(test)) for rule in fitted])
    assert (np.sign(swept) == np.sign(apart)).mean() > 0.98


def test_held_out_labels_never_reach_their_scores(make_data):
    X, y, modalities = make_data()
    split, changed = (np.arange(60), np.arange(60, 80)), np.append(y[:60], 1 - y[60:])
    model = HLRR(modalities)
    scores = [model._sweep(*model._prepare(X, z), [{}], [split]).scores[0] for z in (y, changed)]
    assert np.array_equal(*scores) and np.ptp(scores[0]) > 0


def test_tuning_builds_each_hypergraph_once_and_starts_warm(make_data, monkeypatch):
    X, y, modalities = make_data(widths=(6, 5))
    graphs, starts = [], []
    build, solve = hlrr_group.hypergraph_laplacian, hlrr_group.solve_problem
    monkeypatch.setattr(hlrr_group, "hypergraph_laplacian", lambda H: graphs.append(H) or build(H))
    monkeypatch.setattr(
        hlrr_group,
        "solve_problem",
        lambda *a, start: starts.append(start) or solve(*a, start=start),
    )
    model = HLRRCV(modalities, betas=(1, 10), gammas=(2, 4), cv=3).fit(X, y)
    assert len(graphs) == 3 and len(starts) == 3 * 4
    assert [start is None for start in starts] == [True, False] * 6
    stages = [model.rules_[0].diagnostics[f"seconds_{stage}"] for stage in hlrr_group.STAGES]
    assert all(seconds > 0 for seconds in stages)


@pytest.mark.parametrize("most_kept", [0, 10**9], ids=["solved again", "kept"])
def test_tuning_avoids_a_useless_setting_and_refits_the_best(make_data, monkeypatch, most_kept):
    monkeypatch.setattr(hlrr, "_MOST_KEPT", most_kept)
    X, y, _ = make_data(n=60, missing=0)
    search = HLRRCV(betas=(10,), gammas=(1e-4, 4, 1e-3), Cs=(1, 3), cv=3).fit(X, y)
    assert search.best_params_["gamma"] == 4
    direct = HLRR(**search.best_params_).fit(X, y)
    np.testing.assert_allclose(
        search.decision_function(X), direct.decision_function(X) + search.offset_, atol=1e-9
    )


def test_a_search_can_change_the_hypergraph(make_data):
    X, y, _ = make_data(n=60, missing=0)
    search = Tuned(HLRR(hypergraph="knn"), {"n_neighbors": (2, 30)}, cv=3).fit(X, y)
    assert np.ptp(search.cv_results_["neg_squared_hinge"]) > 1e-3


def test_transductive_scores_agree_with_inductive_ones_but_depend_on_the_batch(make_data):
    X, y, modalities = make_data(n=140)
    grid = {"betas": (10,), "gammas": (4,), "Cs": (1,), "cv": 2}
    alone, joint = (k(modalities, **grid).fit(X[:100], y[:100]) for k in (HLRRCV, TransductiveHLRR))
    scores = joint.decision_function(X[100:])
    assert np.corrcoef(scores, alone.decision_function(X[100:]))[0, 1] > 0.9
    assert np.abs(joint.decision_function(X[100:110]) - scores[:10]).max() > 1e-3


def test_a_large_cohort_is_tuned_on_a_sample_and_fitted_whole(make_data, monkeypatch):
    X, y, modalities = make_data(n=600, widths=(6,))
    sizes, sweep = [], HLRR._sweep
    monkeypatch.setattr(
        HLRR,
        "_sweep",
        lambda self, views, *rest: sizes.append(len(views)) or sweep(self, views, *rest),
    )
    model = HLRRCV(modalities, betas=(10.0,), gammas=(3.0,), max_subjects=100).fit(X, y)
    whole = HLRR(modalities, max_subjects=100, **model.best_params_).fit(X, y)
    assert 150 < sizes[0] < 250 and sizes[1] == 600
    np.testing.assert_allclose(
        model.decision_function(X), whole.decision_function(X) + model.offset_
    )


def test_gamma_can_weigh_the_error_of_the_standardised_features(make_data):
    X, y, _ = make_data(n=50, missing=0)
    model = HLRR(gamma=0.1, gamma_scale="standardised", tol=1e-5, max_iter=20_000)
    views, targets = model._prepare(X, y)
    learner = hlrr_group.GroupLearner(
        views, *hlrr.voting_groups(views, targets), hlrr_group.Stopwatch()
    )
    laplacian = hlrr_group.hypergraph_laplacian(learner.dictionary(model).incidence)
    direct = solve_hlrr(views.X.T, laplacian, model.lam, model.beta, 0.1)
    assert direct.Z.max() > 0.05
    np.testing.assert_allclose(learner.solve(model).Z, direct.Z, atol=2e-3)
    # With D features of unit variance, the two scales differ by a factor of D.
    same = (model, clone(model).set_params(gamma=0.1 * 14, gamma_scale="group"))
    np.testing.assert_allclose(*(m.fit(X, y).decision_function(X + 1) for m in same), atol=1e-4)
