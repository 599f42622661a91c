import doctest
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GroupKFold, LeaveOneOut, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import RobustScaler
from sklearn.utils.estimator_checks import check_estimator

from mlslib import CMLS, IMLS, IMLSCV
from mlslib.baselines.zero import Zero
from mlslib.models.imls import cv as imls_cv
from mlslib.models.imls import estimator as imls
from mlslib.models.imls import search
from mlslib.models.imls.latent import NoFeatureSelectedWarning
from mlslib.models.imls.search import has_turned
from mlslib.models.tuning import Tuned, expand
from mlslib.solvers.imls import newton

EACH = pytest.mark.parametrize("make", [IMLS, IMLSCV, lambda m: IMLS(m, solver="alm")])


@pytest.fixture
def frame(make_data):
    X, y, positions = make_data()
    table = pd.DataFrame(X).rename(columns="x{}".format, index="s{}".format)
    modalities = {name: list(table.columns[at]) for name, at in positions.items()}
    return table, np.array(["healthy", "ill"])[y], modalities


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "model",
    [IMLS(), CMLS(), IMLS(solver="alm"), IMLSCV(), Tuned(Zero(), {"C": [0.1, 1]})],
    ids=repr,
)
def test_estimator_checks(model):
    check_estimator(model)


@pytest.mark.parametrize("module", [imls, imls_cv])
def test_docstring_examples(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed


@EACH
def test_weights_by_name_reproduce_the_scores(make, frame):
    X, y, modalities = frame
    model = make(dict(reversed(modalities.items()))).fit(X, y)
    present = sum(X[columns].notna().any(axis=1) for columns in modalities.values())
    scaled = ((X - X.mean()) / X.std(ddof=0)).fillna(0)
    assert_allclose(
        model.decision_function(X), scaled @ model.weights_ / present + model.intercept_
    )
    assert model.selected_features_[0] == model.weights_.abs().idxmax()
    assert model.convergence_.converged
    assert model.objective_ > 0


@EACH
def test_the_latent_representation_gives_the_scores(make, frame):
    X, y, modalities = frame
    model = make(modalities).fit(X, y)
    w = model.rules_[0].W.mean(axis=1)
    assert_allclose(model.transform(X) @ w + model.intercept_, model.decision_function(X))


@EACH
def test_a_score_does_not_depend_on_the_batch_or_the_units(make, frame):
    X, y, modalities = frame
    model = make(modalities).fit(X, y)
    scores = model.decision_function(X)
    assert_allclose([model.decision_function(X.iloc[[k]])[0] for k in range(9)], scores[:9])
    rescaled = X * np.geomspace(1e-6, 1e6, X.shape[1]) + 3
    assert_allclose(
        make(modalities).fit(rescaled, y).decision_function(rescaled), scores, atol=1e-4
    )


@EACH
def test_awkward_columns_give_sensible_scores(make, make_data):
    X, y, modalities = make_data(n=160, widths=(6, 1, 3), effect=2.5)
    X[:, 2], X[:, 3], X[::7, 4] = 0.1, np.nan, np.nan
    X[:80, modalities["m2"]] = np.nan  # nobody in training has it
    X[80:90][np.ix_(~np.isnan(X[80:90, 6]), modalities["m0"])] = np.nan  # a new pattern
    assert make(modalities).fit(X[:80], y[:80]).score(X[80:], y[80:]) > 0.8


@EACH
def test_three_classes(make, make_data):
    X, y, modalities = make_data(n=150, n_classes=3, effect=3)
    model = make(modalities).fit(X, y)
    assert model.score(X, y) > 0.8
    assert model.weights_.shape == (14, 3)


@pytest.mark.parametrize("make", [IMLS, IMLSCV])
def test_class_weight_moves_the_threshold(make, frame):
    X, y, modalities = frame
    plain, heavy = (make(modalities, class_weight=w).fit(X, y) for w in (None, {"ill": 8}))
    assert (heavy.predict(X) == "ill").sum() > (plain.predict(X) == "ill").sum()


@pytest.mark.parametrize("beta", [0.01, 1.0])
def test_a_class_weight_of_two_counts_its_subjects_twice(beta, frame):
    X, y, modalities = frame
    X, twice = (X - X.mean()) / X.std(), np.r_[: len(y), np.flatnonzero(y == "ill")]
    model = IMLS(modalities, beta=beta, gamma=1, standardize=False)
    repeated = model.fit(X.iloc[twice], y[twice]).weights_
    assert repeated.any()
    assert_allclose(
        model.set_params(class_weight={"ill": 2}).fit(X, y).weights_, repeated, atol=1e-4
    )


def test_cmls_is_imls_on_complete_subjects(frame):
    X, y, modalities = frame
    whole = X.notna().all(axis=1).to_numpy()
    fits = [make(modalities).fit(X[whole], y[whole]) for make in (CMLS, IMLS)]
    assert fits[0].objective_ == fits[1].objective_
    with pytest.raises(ValueError, match="needs complete subjects.*'s"):
        CMLS(modalities).fit(X, y)
    with pytest.raises(ValueError, match="needs complete subjects"):
        fits[0].predict(X)


def test_the_tuned_model_is_a_solution_of_eq_8(frame):
    X, y, modalities = frame
    tuned = IMLSCV(modalities).fit(X, y)
    fixed = IMLS(modalities, **tuned.paper_params_).fit(X, y)
    assert fixed.objective_ == pytest.approx(tuned.objective_)
    assert_allclose(fixed.weights_, tuned.weights_, atol=1e-4)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("widths", [(6, 5, 3), (60, 30)], ids=["narrow", "wide"])
def test_folds_walked_together_give_the_scores_of_cold_fits(widths, n_classes, make_data):
    X, y, modalities = make_data(widths=widths, n_classes=n_classes)
    model = IMLSCV(modalities, class_weight="balanced", early_stopping=False)
    settings = expand({"kappa": [0.1, 2.0], "alpha_ratio": [0.5, 0.05, 0.2, 0.01]})
    rows = np.arange(len(y))
    splits = [(rows[:60], rows[60:]), (np.r_[rows[20:], rows[20:40]], rows[:20])]
    arguments, point = (*model._prepare(X, y), settings, splits), model._template()
    cold = super(type(point), point)._sweep(*arguments)
    assert_allclose(point._sweep(*arguments).scores, cold.scores, atol=1e-4)


def test_subjects_whom_the_model_cannot_tell_apart_tie_whatever_their_class(make_data):
    X, y, modalities = make_data(widths=(4, 1))
    X[:, 4], X[60:, :4] = 1.0, np.nan
    model = IMLSCV(modalities, cv=[(np.arange(60), np.arange(60, 80))]).fit(X, y)
    assert set(model.cv_results_["roc_auc"]) == {0.5}


def test_early_stopping_drops_the_dense_end_and_nothing_else(make_data):
    X, y, modalities = make_data(n=150, widths=(80, 40))
    early, whole = (IMLSCV(modalities, early_stopping=on).fit(X, y) for on in (True, False))
    assert len(early.cv_results_["params"]) < 50 < len(whole.cv_results_["params"]) == 60
    reached = [whole.cv_results_["params"].index(each) for each in early.cv_results_["params"]]
    for name in ("roc_auc", "neg_squared_hinge"):
        assert_allclose(early.cv_results_[name], whole.cv_results_[name][reached], atol=1e-6)
    assert early.best_params_ == whole.best_params_
    assert (
        len(IMLSCV(modalities, scoring="neg_squared_hinge").fit(X, y).cv_results_["params"]) == 60
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("standardize", [True, False])
def test_early_stopping_keeps_a_signal_that_enters_late(seed, standardize):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(400, 30))
    y = 1.5 * X[:, 0] + 2 * X[:, 1] + rng.logistic(size=400) > 0
    if standardize:  # the signal is the difference of two features that correlate at 0.98
        X[:, 1] = X[:, 2] + 0.2 * X[:, 1]
    else:
        X[:, 0] *= 20
    assert IMLSCV(standardize=standardize).fit(X, y).best_score_ > 0.83


def test_leave_one_out_walks_a_few_folds_at_a_time(make_data, monkeypatch):
    X, y, modalities = make_data(n=300, widths=(3, 2))
    model, found = IMLSCV(modalities, cv=LeaveOneOut(), n_alphas=1), []
    for most in (300, search._MOST_FOLDS):
        monkeypatch.setattr(search, "_MOST_FOLDS", most)
        tracemalloc.start()
        found.append((model.fit(X, y).cv_results_, tracemalloc.get_traced_memory()[1]))
        tracemalloc.stop()
    (together, more), (apart, less) = found
    assert_allclose(apart["neg_squared_hinge"], together["neg_squared_hinge"], rtol=1e-6)
    assert less < more / 3


@pytest.mark.parametrize(
    ("auc", "loss", "expected"),
    [
        ([0.7, 0.8, 0.79, 0.78, 0.77], [9, 7, 6, 6, 6], True),
        ([0.7, 0.8, 0.79, 0.78, 0.81], [9, 7, 6, 6, 6], False),  # a new best
        ([0.7, 0.7, 0.8, 0.78, 0.77], [9, 7, 6, 6, 6], False),  # too recent a best
        ([0.7, 0.7, 0.7, 0.7, 0.7], [9, 8, 7, 6, 5], False),  # one feature, still growing
        ([np.nan] * 5, [9, 7, 6, 6, 6], False),  # leave-one-out
    ],
)
def test_when_a_path_has_turned(auc, loss, expected):
    assert has_turned(np.geomspace(1, 0.01, 21)[1:6], np.array(auc), np.array(loss)) is expected


@pytest.mark.parametrize("widths", [(6, 5, 3), (60, 30)], ids=["narrow", "wide"])
def test_too_many_hessians_to_keep_change_nothing(widths, make_data, monkeypatch):
    X, y, modalities = make_data(widths=widths)
    expected = IMLSCV(modalities).fit(X, y).cv_results_["neg_squared_hinge"]
    monkeypatch.setattr(newton, "_MOST_KEPT", 100)
    found = IMLSCV(modalities).fit(X, y).cv_results_["neg_squared_hinge"]
    assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("cv", [4, GroupKFold(4)])
def test_groups_keep_tuning_honest(cv):
    rng = np.random.default_rng(0)
    person = np.arange(40).repeat(3)
    X, y = rng.normal(size=(40, 80))[person], person % 2
    leaky = IMLSCV(cv=4, scoring="roc_auc").fit(X, y)
    grouped = IMLSCV(cv=cv, scoring="roc_auc").fit(X, y, groups=person)
    assert leaky.best_score_ > 0.9 > 0.8 > grouped.best_score_


def test_works_in_a_pipeline(make_data):
    X, y, modalities = make_data()
    assert cross_val_score(make_pipeline(RobustScaler(), IMLSCV(modalities)), X, y).mean() > 0.75


def test_warnings(frame):
    X, y, modalities = frame
    with pytest.warns(NoFeatureSelectedWarning):
        assert IMLS(modalities, gamma=1e5).fit(X, y).selected_features_ == []
    for model in IMLS(modalities, solver="alm", max_iter=2), IMLSCV(modalities, max_iter=1):
        with pytest.warns(ConvergenceWarning):
            model.fit(X, y)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"modalities": {"a": ["x0", "x1"], "b": ["x1"]}}, "overlap: 'x1'.*'a', 'b'"),
        ({"modalities": {"a": ["x0", "nope"]}}, "'a' has unknown columns: 'nope'"),
        ({"modalities": {"a": [0, 99]}}, "unknown columns: 99"),
        ({"modalities": {"a": []}}, "'a' has no columns"),
        ({"modalities": ["x0"]}, "must map"),
        ({"lam": 0}, "lam must be a positive number"),
        ({"gamma": float("nan")}, "gamma must be"),
        ({"solver": "newton"}, "'exact' or 'alm'"),
        ({"class_weight": {"ill": 0}}, "class_weight must be positive"),
    ],
)
def test_bad_settings_are_named(settings, message, frame):
    with pytest.raises(ValueError, match=message):
        IMLS(**settings).fit(*frame[:2])


def test_bad_data_are_named(frame):
    X, y, modalities = frame
    model = IMLSCV(modalities).fit(X, y)
    X.loc["s3"] = np.nan
    with pytest.raises(ValueError, match="No usable modality in row 's3'"):
        model.predict(X)
    X.loc["s3", "x2"] = np.inf
    with pytest.raises(ValueError, match="infinite.*row 's3', column 'x2'"):
        model.fit(X, y)
    with pytest.raises(ValueError, match="only one class, 'ill'"):
        model.fit(X[5:], ["ill"] * 75)
    with pytest.raises(ValueError, match="y is missing.*rows 1"):
        model.fit(X[5:8], ["ill", None, "healthy"])


@pytest.mark.parametrize("make", [IMLSCV, Zero])
def test_a_hardly_observed_column_cannot_blow_up_new_scores(make, make_data):
    X, y, _ = make_data(n=200, missing=0)
    X[:100, 3] = [0.50, 0.51] + [np.nan] * 98
    model, moved = make().fit(X[:100], y[:100]), X[100:] + 1000 * (np.arange(14) == 3)
    assert_allclose(model.decision_function(moved), model.decision_function(X[100:]))
    assert model.score(moved, y[100:]) > 0.8


def test_text_outside_the_modalities_is_unused_and_inside_them_is_named(frame):
    X, y, modalities = frame
    expected = IMLS(modalities).fit(X, y).decision_function(X)
    loose = X.assign(note="seen", when=pd.Timestamp(0), x7=X["x7"].astype("Float64").astype(object))
    assert_allclose(IMLS(modalities).fit(loose, y).decision_function(loose), expected)
    assert (loose["note"] == "seen").all()
    with pytest.raises(ValueError, match="'note' is not numeric: row 's0' holds 'seen'"):
        IMLS().fit(loose, y)


def test_ambiguous_pairings_are_refused(frame):
    X, y, _ = frame
    with pytest.raises(ValueError, match="different orders"):
        IMLS().fit(X, pd.Series(y, X.index)[::-1])
    with pytest.raises(ValueError, match="name or its position"):
        IMLS({"a": [1, 2]}).fit(X.set_axis(range(1, 15), axis=1), y)
    assert IMLS({"a": [0, 1]}).fit(X.set_axis(range(14), axis=1), y).selected_features_[0] == 0


def test_the_estimators_load_no_plotting_or_jupyter_package():
    code = "import sys, mlslib; [getattr(mlslib, n) for n in mlslib.__all__]; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "sklearn" in loaded
    assert not {"matplotlib", "seaborn", "IPython", "papermill", "nbformat"} & set(loaded)
