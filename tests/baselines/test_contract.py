"""What every exported baseline promises."""

import dataclasses
import inspect
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import check_estimator

from mlslib import baselines
from mlslib._common import InputError
from mlslib.models.tuning import Tuned, expand

# Smaller budgets keep the many fits quick.
BRIEF = {
    "CHCNMF": {"n_components": 6, "n_iter": 10},
    "DAIMC": {"n_components": 8, "n_iter": 3},
    "DMF": {"n_components": 8, "n_hidden": 10, "n_iter": 8},
    "DMKL": {"n_iter": 1},
    "IMVWL": {"n_iter": 25},
    "SAE": {"widths": (24, 16), "n_epochs": 6, "learning_rate": 0.02},
}
VARIANTS = [
    ("IMSF", {"loss": "square"}),
    ("IMVWL", {"beta": 0.1, "refit_predictor": False}),
    ("SAE", {"noise": 0.2}),
    ("SAE", {"fine_tune": True, "append_raw": True}),
]
GRIDS = {
    "CCA": {"ridge": [0.1, 10], "n_components": [1, 3]},
    "CHCNMF": {"n_components": [2, 4]},
    "DAIMC": {"n_components": [2, 4], "alpha": [0.1, 10]},
    "DMF": {"n_components": [3, 4], "gamma": [0.1, 10]},
    "DMKL": {"n_layers": [1, 2], "C": [0.1, 10]},
    "IMSF": {"lam": [0.1, 0.3], "loss": ["square", "logistic"]},
    "IMVWL": {"alpha": [0.1, 10], "refit_predictor": [True, False]},
    "Clip": {"level": [None, 1.5], "C": [1, 0.01]},
    "Lasso": {"lam": [1, 10], "C": [1, 0.01]},
    "LR": {"C": [1, 0.01]},
    "MDCR": {"lam": [0, 2], "n_components": [2, 3]},
    "MLAN": {"lam": [0, 0.05], "n_neighbors": [5, 9]},
    "MSC": {"tau": [0.1, 0.3], "lam": [0.1, 0.5], "tol": [1e-10]},
    "SAE": {"widths": [(8, 4), (8, 3)]},
    "ScoreComp": {"C": [1, 0.1], "ridge": [1, 100]},
}
# Any other class, such as a new one, is swept over its own ``grid`` if it has one.
GRIDS = {name: getattr(getattr(baselines, name), "grid", {}) for name in baselines.__all__} | GRIDS


def build(name, **changes):
    return getattr(baselines, name)(**{**BRIEF.get(name, {}), **changes})


@pytest.fixture(
    params=[(name, {}) for name in baselines.__all__] + VARIANTS,
    ids=lambda case: "-".join([case[0], *case[1]]),
)
def model(request):
    return build(request.param[0], **request.param[1])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("name", baselines.__all__)
def test_estimator_checks(name):
    # SAE alone is too slow to check with its defaults.
    check_estimator(build(name) if name == "SAE" else getattr(baselines, name)())


@pytest.mark.parametrize("name", baselines.__all__)
def test_the_docstring_describes_each_parameter_in_order(name):
    kind = getattr(baselines, name)
    entries = re.findall(r"^(\w[\w, ]*) : .+\n    \S", kind.__doc__, re.MULTILINE)
    assert ", ".join(entries).split(", ") == list(inspect.signature(kind).parameters)


def test_a_new_file_is_exported_without_further_edits(tmp_path):
    copy = tmp_path / "mlslib"
    shutil.copytree(
        Path(baselines.__path__[0]).parent, copy, ignore=shutil.ignore_patterns("*.nb?")
    )
    (copy / "baselines" / "mine.py").write_text(
        "from mlslib.baselines.zero import Zero\nclass Mine(Zero): ...\nclass _Helper(Zero): ..."
    )
    code = "from mlslib.baselines import Mine, __all__; print(*__all__)"
    found = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert found.split() == sorted([*baselines.__all__, "Mine"])
    assert "Zero" in baselines.__all__ and "RepresentationSVM" not in baselines.__all__


def test_scores_are_informative_and_ignore_the_batch(model, make_data):
    X, y, modalities = make_data(n=260, effect=3)
    scores = (
        model.set_params(modalities=modalities).fit(X[:160], y[:160]).decision_function(X[160:])
    )
    assert roc_auc_score(y[160:], scores) > 0.8
    alone = [model.decision_function(row[None])[0] for row in X[160:172]]
    np.testing.assert_allclose(alone, scores[:12], atol=1e-7)


def test_constant_columns_a_single_feature_and_an_unseen_pattern(model, make_data):
    X, y, modalities = make_data(n=200, widths=(5, 4, 1, 2), effect=3)
    X[:, 2] = 7.0
    X[:, modalities["m3"]] *= 0
    model.set_params(modalities=modalities).fit(X[:140], y[:140])
    assert roc_auc_score(y[140:], model.decision_function(X[140:])) > 0.7
    # Everyone in training has the first modality.
    unseen = X[~np.isnan(X[:, 5:10]).all(axis=1)]
    unseen[:, :5] = np.nan
    scores = model.decision_function(unseen)
    assert np.abs(scores).max() < 10 * np.abs(model.decision_function(X)).max()


@pytest.mark.parametrize("n", [2, 5])
def test_tiny_input_and_no_variation(model, n):
    X, y = np.random.default_rng(0).normal(size=(n, 3)), np.arange(n) % 2
    X[0, 2] = np.nan
    model.set_params(modalities={"a": [0, 1], "b": [2]})
    for table in (X, 0 * X):
        assert np.isfinite(model.fit(table, y).decision_function(X)).all()


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", baselines.__all__)
@settings(max_examples=8)
@given(seed=st.integers(0, 10**6))
def test_awkward_tables_give_finite_scores(name, seed):
    """Few subjects, repeated values and any pattern of modalities."""
    rng = np.random.default_rng(seed)
    n, widths = rng.integers(4, 25), rng.integers(1, 12, size=3)
    X = rng.normal(0, rng.choice([0.4, 9]), (n, widths.sum())).round()
    absent = rng.random((n, 3)) < rng.random(3)
    absent[np.arange(n), rng.integers(3, size=n)] = False
    X[absent.repeat(widths, axis=1)] = np.nan
    columns = np.split(np.arange(widths.sum()), widths.cumsum()[:-1])
    model = build(name, modalities=dict(zip("abc", columns, strict=True)))
    assert np.isfinite(model.fit(X, np.arange(n) % 2).decision_function(X + 1)).all()


def test_fitted_state_is_frozen_dataclasses_of_arrays(model, make_data):
    def check(value):
        if dataclasses.is_dataclass(value):
            assert value.__dataclass_params__.frozen
            value = tuple(vars(value).values())
        if isinstance(value, tuple | list):
            for item in value:
                check(item)
        else:
            assert isinstance(value, np.ndarray | np.number | int | float | str | dict | None)

    X, y, modalities = make_data(n=30)
    check(model.set_params(modalities=modalities).fit(X, y).rules_)


@pytest.mark.parametrize("name", GRIDS)
def test_tuning_shares_work_without_changing_the_fits(name, make_data):
    X, y, modalities = make_data(n=90)
    template = build(name, modalities=modalities)
    views, targets = template._prepare(X, y)
    choices, everyone = expand(GRIDS[name]), np.arange(len(y))
    sweep = template._sweep(views, targets, choices, [(everyone, everyone)])
    for k, setting in enumerate(choices):
        direct = clone(template).set_params(**setting).fit(X, y).decision_function(X)
        np.testing.assert_allclose(sweep.refit(k)[0].score(views), direct, atol=1e-7)
        # DMF links a training subject to the others only, but a new copy of them to themselves.
        if name != "DMF":
            np.testing.assert_allclose(sweep.scores[0][k, :, 0], direct, atol=0.02)


@pytest.mark.parametrize("name", GRIDS)
def test_tuning_bears_a_modality_that_a_fold_lacks(name, make_data):
    X, y, modalities = make_data(n=36, missing=0)
    X[1:, modalities["m2"]] = np.nan
    X[0, :11] = np.nan
    tuned = Tuned(build(name, modalities=modalities), GRIDS[name], cv=2).fit(X, y)
    assert np.isfinite(tuned.cv_results_["neg_squared_hinge"]).all()
    assert np.isfinite(tuned.decision_function(X)).all()


@pytest.mark.parametrize("name", ["EM", "IMSF", "MDCR", "MSC", "SVD"])
def test_stopping_at_the_cap_warns(name, make_data):
    X, y, modalities = make_data()
    small = {"MDCR": {"n_components": 2}, "SVD": {"rank": 2}}.get(name, {})
    with pytest.warns(ConvergenceWarning, match="max_steps"):
        build(name, modalities=modalities, max_steps=1, **small).fit(X, y)


@pytest.mark.parametrize(
    ("name", "parameter", "value"),
    [("DMF", "gamma", 1), ("SAE", "noise", 1), ("SAE", "widths", ()), ("IMSF", "loss", "hinge")],
)
def test_bad_parameters_are_named(name, parameter, value, make_data):
    with pytest.raises(InputError, match=parameter):
        build(name, **{parameter: value}).fit(*make_data()[:2])
