"""The default model and IMLS hold nobody's values."""

import msgspec
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.shipped import shipped
from mlslib.models.anonymity import pooled
from mlslib.models.fusion.estimator import FusionClassifier
from mlslib.models.imls.cv import IMLSCV
from mlslib.models.imls.estimator import IMLS
from mlslib.models.steps import steps_of
from mlslib.saved.codec import encode

BLOCKS = {"mri": [0, 1, 2, 3, 4], "pet": [5, 6], "csf": [7, 8]}
MODELS = {
    "fusion": lambda: FusionClassifier(BLOCKS, cv=2),
    "imls-cv": lambda: IMLSCV(BLOCKS, n_alphas=2, cv=2),
    "imls": lambda: IMLS(BLOCKS, gamma=1.0, standardize=False),
}


def cohort(seed, n_pet=25, n_csf=2, visits=1):
    """A wild value, a column of zeros but for two people, a rare column and two rare modalities."""
    rng = np.random.default_rng(seed)
    y = np.arange(61) % 2
    X = rng.lognormal(3, 0.5, (61, 9)) * (1 + y[:, None] / 2)
    X[7, 1] *= 1e4
    X[2:, 2], X[1:, 3], X[n_pet:, 5:7], X[n_csf:, 7:] = 0, np.nan, np.nan, np.nan
    people = np.arange(61).repeat(visits)
    return X[people], y[people], people


def numbers_in(node):
    """Every array and every single number of a document."""
    if isinstance(node, dict) and "dtype" in node:
        yield np.frombuffer(node["data"], node["dtype"]).reshape(node["shape"], order=node["order"])
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from numbers_in(child)
    elif isinstance(node, float):
        yield np.array([node])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=8)
@given(st.integers(0, 999), st.integers(5, 30), st.integers(1, 4), st.sampled_from([1, 6]))
def test_no_array_of_a_file_holds_a_value(name, seed, n_pet, n_csf, visits):
    X, y, people = cohort(seed, n_pet, n_csf, 1 if name == "imls" else visits)
    model = MODELS[name]().fit(X, y, **({} if name == "imls" else {"groups": people}))
    assert_holds_no_value(model, X)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("method", ["fusion", "imls"])
@settings(max_examples=3)
@given(st.integers(0, 999), st.integers(5, 30), st.integers(1, 4), st.sampled_from([1, 6]))
def test_nor_does_the_file_of_fit_with_sites_and_covariates(method, seed, n_pet, n_csf, visits):
    X, y, people = cohort(seed, n_pet, n_csf, visits)
    age = np.random.default_rng(seed).uniform(55, 90, 61)[people]
    site = np.where(people == 60, "alone", np.where(people % 4 < 2, "north", "south"))
    table = pd.DataFrame(X).add_prefix("x")
    study = Cohort(
        "study",
        table,
        pd.Series(y).astype(str),
        {name: list(table.columns[own]) for name, own in BLOCKS.items()},
        subjects=pd.DataFrame({"age": age, "site": site, "person": people}),
        **{"site": "site", "covariates": ("age",), "group": "person"},
    )
    model = shipped(study, method=method).fit()
    assert b"alone" not in msgspec.msgpack.encode(encode(model))
    assert_holds_no_value(model, X, age)


def assert_holds_no_value(model, X, *others):
    arrays = list(numbers_in(msgspec.msgpack.decode(msgspec.msgpack.encode(encode(model)))))
    assert not [a.shape for a in arrays if a.dtype.kind == "f" and a.shape[0] in (len(X), 61)]
    stored = np.concatenate([a.ravel() for a in arrays if a.dtype == float])
    scaler = steps_of(model)[1].scaler_
    for form in (X, (np.where(X == 0, np.nan, X) - scaler.centre) * scaler.gain, *others):
        values = np.unique(form[np.isfinite(form) & (form != 0)])
        assert not np.isclose(stored[:, None], values, rtol=1e-10, atol=0).any()
    # Nor can a mean and a spread be solved for the values of one or two people.
    assert not scaler.mean[[2, 3, 7, 8]].any() and not scaler.gain[[2, 3, 7, 8]].any()
    assert scaler.mean[1] < 100 and scaler.gain[[0, 4]].all()


def test_fusion_is_the_same_whatever_the_extremes_and_whoever_in_a_pool_had_which_value():
    X, y, people = cohort(0)
    changed = X.copy()
    for values, pools in zip(changed.T, pooled(X, people).T, strict=True):
        for pool in np.unique(pools[~np.isnan(pools)]):
            values[pools == pool] = values[pools == pool][::-1]
        values[np.nanargmax(values)] *= 7
    assert (changed != X)[:, 0].mean() > 0.7
    files = [encode(FusionClassifier(BLOCKS, cv=2).fit(table, y)) for table in (X, changed)]
    assert files[0] == files[1]


def test_fusion_learns_nothing_from_the_only_patient_with_a_modality():
    X, y, _ = cohort(0)
    X[3::2, 5:7] = np.nan
    panel = FusionClassifier(BLOCKS, cv=2).fit(X, y).rules_[0].panels[2]
    assert panel.modalities == (1,)
    np.testing.assert_allclose([panel.ridge.coef, panel.lasso.coef], 0, atol=1e-6)


@given(st.integers(0, 999), st.integers(1, 400), st.sampled_from([0, 1, 8]), st.integers(1, 4))
def test_pools_keep_the_order_and_hold_enough_people(seed, n, decimals, visits):
    rng = np.random.default_rng(seed)
    people = np.arange(n).repeat(rng.integers(1, visits + 1, n))
    x = rng.lognormal(size=len(people)).round(decimals)
    found = pooled(x[:, None], people)[:, 0]
    assert (np.diff(found[np.argsort(x)]) >= 0).all()
    if found.any():
        assert min(len(set(people[found == pool])) for pool in set(found)) >= min(5, max(n // 2, 3))
    if n > 100:
        assert np.corrcoef(x.argsort().argsort(), found)[0, 1] > 0.6


def test_common_levels_of_a_rating_are_kept():
    x = np.repeat([0.0, 0.5, 1, 2], [300, 60, 634, 6])[:, None]
    np.testing.assert_array_equal(pooled(x / 3, np.arange(1000)), x / 3)
