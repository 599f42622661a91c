"""A model scores what is like its training data, and nothing on another scale."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlslib._common import InputError
from mlslib.baselines.zero import Zero
from mlslib.cohort.craig_schapiro import craig_schapiro
from mlslib.models.ranges import Ranges
from mlslib.saved.file import load_model, save_model
from mlslib.saved.predictor import Predictor, WithheldWarning

BLOCKS = {"mri": ["hippocampus", "thickness"], "csf": ["abeta", "tau", "ptau"], "score": ["mmse"]}
CHANGES = {
    "times 1000": lambda x: x * 1000,
    "over 1000": lambda x: x / 1000,
    "log": np.log,
    "log10": np.log10,
    "z": lambda x: (x - x.mean()) / x.std(),
}


def clinic(seed, n=200, ill=0.5):
    rng = np.random.default_rng(seed)
    y = rng.random(n) < ill
    z = rng.normal(size=(6, n)) + 1.5 * y
    columns = [3800 - 400 * z[0], 2.6 - 0.15 * z[1], 1100 * np.exp(-0.35 * z[2])]
    columns += [
        220 * np.exp(0.4 * z[3]),
        20 * np.exp(0.45 * z[4]),
        (29 - 3 * z[5]).clip(0, 30) // 1,
    ]
    return pd.DataFrame(np.transpose(columns), columns=sum(BLOCKS.values(), [])), y


def ranges_of(X, blocks=BLOCKS):
    return Ranges.fit(X, blocks, np.arange(len(X)))


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    X, y = clinic(0)
    path = tmp_path_factory.mktemp("model") / "model"
    save_model(Predictor(Zero(BLOCKS).fit(X, y), eligible=("MCI",)).knowing(X), path)
    return load_model(path)


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("columns", [BLOCKS["csf"], BLOCKS["mri"], ["tau"], ["hippocampus"]])
def test_another_scale_is_withheld_from_many_subjects_and_from_one(loaded, change, columns):
    X = clinic(1)[0]
    X[columns] = CHANGES[change](X[columns])
    assert loaded.withheld(X).str.contains("|".join(columns)).all()
    assert all(loaded.withheld(X.iloc[[row]]).item() for row in range(3))


def test_a_small_change_of_unit_shows_in_many_subjects(loaded):
    X = clinic(1)[0]
    assert loaded.withheld(X.assign(abeta=X["abeta"] / 4.5)).all()  # pmol/L for pg/mL


@given(st.integers(1, 999), st.sampled_from([30, 300]), st.sampled_from([0, 0.5, 1]))
def test_another_case_mix_passes(seed, n_train, ill):
    found = ranges_of(clinic(seed, n_train)[0]).screen(clinic(seed + 1000, 500, ill)[0])[0]
    assert (found != "").mean() < 0.01


def test_real_subjects_pass_whether_patients_or_controls():
    cohort = craig_schapiro()
    refused = 0
    for half in (0, 1):
        ranges, new = ranges_of(cohort.X[half::2], cohort.modalities), slice(1 - half, None, 2)
        for _, rows in cohort.X[new].groupby(cohort.y[new]):
            refused += (ranges.screen(rows)[0] != "").sum()
    assert refused < 0.01 * len(cohort)


def test_heavy_tails_and_many_columns_near_zero_pass():
    rng = np.random.default_rng(0)
    kinds = [rng.lognormal(0, 2, (600, 100)), rng.normal(2.5, 1, (600, 100))]
    kinds += [rng.standard_t(3, (600, 100)) ** 3, rng.poisson(0.3, (600, 100))]
    for X in map(pd.DataFrame, kinds):
        assert (ranges_of(X[:300], {"all": list(X)}).screen(X[300:])[0] != "").mean() <= 0.01


def test_a_small_training_set_that_happened_to_be_positive_condemns_no_batch():
    train = pd.DataFrame({"signed": np.linspace(-0.03, 0.7, 27), "level": np.linspace(4, 6, 27)})
    new = pd.DataFrame({"signed": np.linspace(-0.3, 0.4, 30), "level": np.linspace(4, 6, 30)})
    ranges = ranges_of(train, {"all": list(train)})
    assert ranges.low[0] > 0 and (ranges.screen(new)[0] != "").mean() < 0.1
    assert ranges.screen(new.assign(level=new["level"] - 5))[0].all()


def test_a_signed_column_that_has_shrunk_is_withheld():
    X = pd.DataFrame(np.random.default_rng(0).normal(0, 50, (200, 3)))
    ranges = ranges_of(X[:100], {"all": [0, 1, 2]})
    assert ranges.screen(X[100:] / [1, 1, 1000])[0].all()
    assert ranges.screen(X[100:101] / 1000)[0].all()


def test_one_source_in_another_unit_leaves_the_other_scored(loaded):
    X = clinic(1)[0]
    X.loc[:119, "tau"] /= 1000
    assert (loaded.withheld(X) != "").tolist() == [True] * 120 + [False] * 80


def test_python_gets_no_prediction_and_the_rest_are_as_without_those_subjects(loaded):
    X, diagnosis = clinic(1, 5)[0], ["mci", None, "AD", "MCI", "MCI"]
    X.loc[3, "tau"] /= 1000
    X.loc[4] = np.nan
    with pytest.warns(WithheldWarning, match="2, 3, 4 .diagnosed AD"):
        scores, classes = loaded.decision_function(X, diagnosis), loaded.predict(X, diagnosis)
    assert np.isnan(scores[2:]).all() and classes[2:].tolist() == [None] * 3
    np.testing.assert_allclose(scores[:2], loaded.estimator.decision_function(X[:2]))


def test_diagnoses_under_another_index_are_refused_and_not_taken_for_unknown(loaded):
    X, diagnosis = clinic(1, 2)[0], pd.Series(["AD", "MCI"], [1, 0])
    assert (loaded.withheld(X, diagnosis) == "").tolist() == [True, False]
    for index in (["a", "b"], [1, 2]):
        with pytest.raises(InputError, match="X's index"):
            loaded.predict(X.to_numpy(), diagnosis.set_axis(index))


@pytest.mark.parametrize("change", CHANGES)
def test_a_model_that_holds_no_ranges_works_them_out(loaded, change):
    X, bare = clinic(1)[0], Predictor(loaded.estimator)
    assert not bare.withheld(X).any()
    X[BLOCKS["csf"]] = CHANGES[change](X[BLOCKS["csf"]])
    assert bare.withheld(X).all()


@pytest.mark.parametrize("width", [2, 3])
def test_a_few_centred_columns_are_near_zero_by_chance_but_not_by_a_change_of_unit(width):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(5300, width))).add_prefix("z")
    ranges = ranges_of(X[:300], {"scores": list(X)})
    assert (ranges.screen(X[300:])[0] == "").all()
    assert np.mean([ranges.screen(X[k : k + 1] / 1000)[0].item() != "" for k in range(50)]) > 0.9


@pytest.mark.parametrize("gaps", [0, 0.2])
def test_one_stray_column_of_a_patchy_proteome_is_left_out_and_many_are_refused(gaps):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.lognormal(8, 0.3, (120, 200))).add_prefix("p")
    X, y = X.mask(rng.random(X.shape) < gaps), np.arange(120) % 2
    model, new = Predictor(Zero().fit(X[:90], y[:90])).knowing(X[:90]), X[90:].fillna(3000)
    shifted = new.assign(p0=1000 * new["p0"])
    if gaps:
        with pytest.warns(UserWarning, match=r"30 subject.*without their values of 'p0'"):
            found = model.decision_function(shifted)
        np.testing.assert_allclose(found, model.decision_function(new.assign(p0=np.nan)))
        shifted[["p1", "p2"]] *= 1000
    assert model.withheld(shifted).str.contains("not on the training scale").all()
