import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from mlslib._common import InputError
from mlslib.baselines.zero import Zero
from mlslib.cohort.adjusting import adjusted, model_input
from mlslib.cohort.cohort import Cohort
from mlslib.models.adjust import Adjuster, ConfoundingWarning, UnadjustedWarning

MODALITIES = {"mri": ["m0", "m1"], "pet": ["p0"]}


def table(n=90, seed=0):
    rng = np.random.default_rng(seed)
    site, age, sex = rng.choice(list("abc"), n), rng.normal(70, 8, n), rng.choice(["f", "m"], n)
    effect = 0.2 * age + 2 * (sex == "f") + 3 * (site == "a")
    X = pd.DataFrame(rng.normal(size=(n, 3)) + effect[:, None], columns=["m0", "m1", "p0"])
    X.loc[rng.random(n) < 0.4, "p0"] = np.nan
    return X.assign(site=site, age=age, sex=sex)


def adjuster():
    return Adjuster("site", ["age", "sex"], MODALITIES)


def test_passes_the_estimator_checks():
    check_estimator(Adjuster(), on_skip=None)


@given(st.integers(0, 1000))
def test_gives_least_squares_residuals_on_the_subjects_who_have_each_feature(seed):
    X = table(seed=seed)
    out = adjuster().fit_transform(X)
    assert list(out) == ["m0", "m1", "p0"]
    assert out.isna().equals(X[list(out)].isna())
    for name in out:
        have = X.dropna(subset=name)
        design = pd.get_dummies(have[["site", "age", "sex"]], drop_first=True)
        residual = have[name] - LinearRegression().fit(design, have[name]).predict(design)
        np.testing.assert_allclose(out[name].dropna(), residual + have[name].mean(), atol=1e-8)


@given(st.integers(0, 89), st.floats(1e-6, 1e6))
def test_a_subject_depends_on_neither_the_batch_nor_the_covariates_unit(row, unit):
    X = table()
    scaled = X.assign(age=X["age"] * unit)
    alone = adjuster().fit(scaled).transform(scaled.iloc[[row]])
    np.testing.assert_allclose(alone, adjuster().fit_transform(X).iloc[[row]], atol=1e-8)


def test_an_unseen_site_is_left_unadjusted_and_named():
    X = table().drop(columns=["age", "sex"])
    new = X.head(4).assign(site="elsewhere")
    with pytest.warns(UnadjustedWarning, match="'elsewhere'.* 4 subject"):
        out = Adjuster("site").fit(X).transform(new)
    pd.testing.assert_frame_equal(out, new.drop(columns="site"))


def test_a_site_new_to_one_modality_is_adjusted_in_the_others():
    X = table().drop(columns=["age", "sex"])
    train = X.assign(p0=X["p0"].where(X["site"] != "a"))
    new = X[X["site"] == "a"].dropna()
    with pytest.warns(UnadjustedWarning, match="'a'"):
        out = Adjuster("site", modalities=MODALITIES).fit(train).transform(new)
    np.testing.assert_allclose(out["p0"], new["p0"])
    assert (new["m0"] - out["m0"]).min() > 1


def test_a_missing_covariate_counts_as_average():
    X = table()
    X.loc[:9, "age"], X.loc[5:14, "sex"] = np.nan, None
    step = adjuster().fit(X)
    with pytest.warns(UnadjustedWarning, match="10 subject.* have no '(age|sex)'"):
        out = step.transform(X)
    average = step.transform(X.head(5).assign(age=X["age"].mean()))
    np.testing.assert_allclose(out["m0"].head(5), average["m0"])
    assert out["m0"].notna().all() and out["m0"].std() < 0.7 * X["m0"].std()


def test_numbered_sites_are_categories_whatever_their_type():
    X = table()
    numbered = X.assign(site=X["site"].map({"a": 2, "b": 1, "c": 30}))
    out = adjuster().fit(numbered).transform(numbered.astype({"site": float, "sex": "category"}))
    np.testing.assert_allclose(out, adjuster().fit_transform(X))


def test_degenerate_features_stay_sensible():
    X = table()
    X["m1"] = X["age"] - X["age"].mean()
    X["p0"] = X["m0"].head(2)
    out = Adjuster("site", ["age", "sex"]).fit_transform(X)
    assert out["m1"].nunique() == 1
    pd.testing.assert_series_equal(out["p0"], X["p0"])


def confounded_auc(step, effect, width):
    """Held-out AUC where two of three sites have one class, and sites shift every feature."""
    rng = np.random.default_rng(0)
    site = rng.integers(3, size=600)
    y = np.where(site == 2, rng.integers(2, size=600), site)
    values = rng.normal(size=(600, width)) + rng.normal(size=(3, width))[site] + effect * y[:, None]
    X = pd.DataFrame(values).add_prefix("x").assign(site=site)
    with pytest.warns(ConfoundingWarning, match="'site'"):
        model = make_pipeline(step, Zero()).fit(X[:200], y[:200])
    return roc_auc_score(y[200:], model.decision_function(X[200:]))


def test_by_default_a_confounded_site_cannot_pass_for_disease():
    assert abs(confounded_auc(Adjuster("site"), 0, 150) - 0.5) < 0.08
    assert confounded_auc(Adjuster("site", keep_diagnosis=True), 0, 150) > 0.75


def test_keeping_the_diagnosis_keeps_a_confounded_signal():
    kept = confounded_auc(Adjuster("site", keep_diagnosis=True), 2, 2)
    assert kept > 0.95 > 0.85 > confounded_auc(Adjuster("site"), 2, 2)


def test_labels_change_nothing_by_default_and_unrelated_ones_raise_no_warning():
    X = table(300)
    with warnings.catch_warnings(action="error"):
        labelled = adjuster().fit_transform(X, np.arange(300) % 2)
    pd.testing.assert_frame_equal(labelled, adjuster().fit_transform(X))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X: X.drop(columns="age"), "column 'age'"),
        (lambda X: X.to_numpy(), "DataFrame"),
        (lambda X: X.assign(age="old"), "'age' must be a finite number.*'old'"),
        (lambda X: X.assign(age=np.inf), "'age' must be a finite number"),
        (lambda X: X.assign(m0=np.inf), "infinite"),
        (lambda X: pd.concat([X, X["age"]], axis=1), "'age' twice"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(InputError, match=message):
        adjuster().fit(table()).transform(change(table()))


def test_adjusted_builds_the_cohorts_pipeline():
    X = table()
    y = pd.Series(np.tile(["AD", "NC"], 45))
    plain = Cohort("made", X.iloc[:, :3], y, MODALITIES, subjects=X.iloc[:, 3:])
    model = Zero(MODALITIES)
    assert adjusted(model, plain) is model
    cohort = replace(plain, site="site", covariates=("age", "sex"))
    pipeline = adjusted(model, cohort).fit(model_input(cohort), y)
    assert pipeline["adjust"].adjustment_.columns == ("site", "age", "sex")
    assert list(pipeline["model"].feature_names_in_) == ["m0", "m1", "p0"]
    with pytest.raises(InputError, match="both a feature"):
        adjusted(model, replace(plain, covariates=("m0",)))
