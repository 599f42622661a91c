from dataclasses import astuple, replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from mlslib._common import InputError
from mlslib.baselines.zero import Zero
from mlslib.cohort.adjusting import adjusted, model_input
from mlslib.cohort.cohort import Cohort
from mlslib.models.adjust import Adjuster, UnadjustedWarning
from mlslib.solvers.shrinkage import posterior_mean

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
def test_large_effects_are_those_of_least_squares_on_the_subjects_who_have_each_feature(seed):
    X = table(600, seed)
    step = adjuster().fit(X)
    out = step.transform(X)
    assert list(out) == ["m0", "m1", "p0"]
    assert out.isna().equals(X[list(out)].isna())
    for name in out:
        have = X.dropna(subset=name)
        design = pd.get_dummies(have[["site", "age", "sex"]], drop_first=True)
        residual = have[name] - LinearRegression().fit(design, have[name]).predict(design)
        assert (out[name] - residual).std() < 0.2


def test_shrinking_comes_close_to_knowing_the_prior():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(1, 4000)) * 0.7
    estimates, precision = truth + rng.normal(size=truth.shape), np.ones_like(truth)
    best = estimates * 0.49 / 1.49
    assert np.var(posterior_mean(estimates, precision) - truth) < 1.03 * np.var(best - truth)
    assert np.abs(posterior_mean(estimates - truth, precision)).mean() < 0.03
    np.testing.assert_allclose(posterior_mean(estimates, 1e9 * precision), estimates, atol=1e-4)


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


COLUMNS = {
    "normal": lambda rng, size: rng.normal(size=size),
    "rating": lambda rng, size: rng.integers(3, size=size),
    "count": lambda rng, size: rng.poisson(20, size),
    "mostly zeros": lambda rng, size: rng.exponential(size=size) * (rng.random(size) < 0.3),
    "detection limit": lambda rng, size: rng.normal(size=size).clip(-1.4),
    "skewed": lambda rng, size: rng.lognormal(0, 1.5, size),
    "heavy tails": lambda rng, size: rng.standard_cauchy(size),
    "two clusters": lambda rng, size: rng.integers(2, size=size) + rng.normal(0, 0.01, size),
}


def recovered(values, group):
    """How well a forest that is trained on 300 subjects tells the group of the rest."""
    forest = RandomForestClassifier(15, random_state=0).fit(values[:300], group[:300])
    return roc_auc_score(group[300:], forest.predict_proba(values[300:])[:, 1])


@pytest.mark.parametrize("kind", COLUMNS)
@pytest.mark.parametrize("step", [Adjuster("group"), Adjuster(covariates=["age"])])
def test_adjusting_makes_no_confounder_easier_to_recover(kind, step):
    rng = np.random.default_rng(0)
    group = rng.integers(2, size=1500)
    values = COLUMNS[kind](rng, (1500, 12))
    X = pd.DataFrame(values).add_prefix("x")
    X["group" if step.site else "age"] = group if step.site else rng.normal(70 + 8 * group, 4)
    y = group ^ (rng.random(1500) < 0.15)
    out = step.fit(X[:300], y[:300]).transform(X).to_numpy()
    assert recovered(out, group) < max(recovered(values, group), 0.5) + 0.04


def test_a_floor_or_ceiling_that_the_sites_share_is_not_moved_apart():
    site = np.arange(2000) % 2
    shares = np.random.default_rng(0).random((2000, 12)) ** (1 + 0.4 * site[:, None])
    X = pd.DataFrame(shares).add_prefix("share").assign(site=site)

    def recovered(Z):
        forest = RandomForestClassifier(15, random_state=0).fit(Z[:1500], site[:1500])
        return roc_auc_score(site[1500:], forest.predict_proba(Z[1500:])[:, 1])

    assert recovered(Adjuster("site").fit(X[:1500]).transform(X)) < recovered(shares) + 0.03


def test_a_sites_spread_is_corrected_despite_a_failed_scan():
    rng = np.random.default_rng(0)
    site = rng.integers(2, size=1000)
    values = rng.normal(size=(1000, 12)) * (1 + 2 * site[:, None])
    values[0] = 1000
    X = pd.DataFrame(values).add_prefix("x").assign(site=site)
    out = Adjuster("site").fit(X[:300]).transform(X).to_numpy()
    assert recovered(values, site) > 0.95 and recovered(out, site) < 0.65


def confounded_auc(effect, width, seed):
    """Held-out AUC where two of three sites have one class, and sites shift every feature."""
    rng = np.random.default_rng(seed)
    site = rng.integers(3, size=600)
    y = np.where(site == 2, rng.integers(2, size=600), site)
    values = rng.normal(size=(600, width)) + rng.normal(size=(3, width))[site] + effect * y[:, None]
    X = pd.DataFrame(values).add_prefix("x").assign(site=site)
    model = make_pipeline(Adjuster("site"), RidgeClassifier(100)).fit(X[:200], y[:200])
    return roc_auc_score(y[200:], model.decision_function(X[200:]))


def test_a_confounded_site_does_not_pass_for_disease_and_a_real_signal_stays():
    assert abs(np.mean([confounded_auc(0, 150, seed) for seed in range(8)]) - 0.5) < 0.05
    assert confounded_auc(2, 2, 0) > 0.95  # the best possible is 0.977


def clinics(visitors):
    """Two large sites with no effect, and some patients, who are 2 SD off, at a third."""
    rng = np.random.default_rng(0)
    y = np.r_[np.arange(200) % 2, np.ones(visitors, int)]
    X = pd.DataFrame(rng.normal(size=(len(y), 10)) + 2 * y[:, None]).add_prefix("x")
    return X.assign(site=["a"] * 100 + ["b"] * 100 + ["Lonely"] * visitors), y


@pytest.mark.filterwarnings("ignore::mlslib.models.adjust.UnadjustedWarning")
@pytest.mark.parametrize("visitors", [1, 4, 6])
def test_a_small_site_keeps_its_patients_disease(visitors):
    X, y = clinics(visitors)
    out = Adjuster("site").fit_transform(X, y)
    assert (out - X[list(out)]).tail(visitors).abs().mean(axis=None) < 0.15


@pytest.mark.parametrize("visits", [1, 8])
def test_a_lone_persons_values_and_site_are_not_kept(visits):
    X, y = clinics(visits)
    X.iloc[:100, :10] += 30
    X["hiv"] = (X["site"] == "Lonely").astype(int)
    other = X.copy()
    other.iloc[200:, :10] += 50
    step, person = Adjuster("site", ["hiv"]), np.arange(len(X)).clip(max=200)
    first, second = (astuple(step.fit(own, y, person).adjustment_) for own in (X, other))
    assert first[1] == (("a", "b"), ())
    for a, b in zip(first[2:], second[2:], strict=True):
        np.testing.assert_allclose(a, b, atol=1e-6)


def test_a_rare_numeric_covariate_and_sites_that_are_all_small_get_no_effect():
    X, y = clinics(1)
    X = X.assign(hiv=(X["site"] == "Lonely").astype(int), site=np.arange(201) // 3)
    X.iloc[200, :10] += 4
    assert not Adjuster("site", ["hiv"]).fit(X, y).adjustment_.coef.any()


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
