"""The cohort's curve, against plain counting; and nothing found on noise."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy.stats import bootstrap
from sklearn.metrics import balanced_accuracy_score

from mlslib._common import InputError
from mlslib.audit.next_test import NextTest, check_plan, what_if
from mlslib.cohort.cohort import Cohort, Task
from mlslib.evaluation.shipped import shipped
from mlslib.plotting.next_test import plot_chances, plot_next_test

BLOCKS = {"mri": ["m"], "pet": ["p"], "csf": ["c"]}


def study(seed, n, effects, k=2):
    rng = np.random.default_rng(seed)
    stage = np.arange(n) % k
    X = pd.DataFrame(rng.normal(size=(n, 3)) + np.outer(stage, effects), columns=list("mpc"))
    y = pd.Series(np.array(["NC", "AD", "FTD"])[stage])
    return Cohort("study", X, y, BLOCKS, (Task("AD vs NC", ("AD",), ("NC",)),))


def tried(effects, k=2, seed=0, n=3000, **plan):
    new = study(seed + 100, n, effects, k)
    model = shipped(study(seed, 300, effects, k), method="imls").fit()
    return what_if(model, new.X, new.y, **plan)


def invented(seed, n):
    rng = np.random.default_rng(seed)
    right = dict(zip(["before", "after", "fully"], rng.random((3, n)) < 0.7, strict=True))
    numbers = dict(zip(["chance", "margin", "cost"], rng.random((3, n)), strict=True))
    words = {"class": np.arange(n) % 3 == 0, "start": "mri", "test": "csf"}
    return pd.DataFrame(right | numbers | words | {"changed": right["before"] != right["after"]})


@pytest.mark.parametrize("k", [2, 3])
def test_a_planted_test_is_named_and_its_chances_come_true(k):
    rows = tried([2, 0, 2], k)
    result = NextTest.of(rows)
    assert (rows["test"] == "csf").mean() > 0.95 and "commonest test is csf" in result.finding
    assert result.effects.loc["Its lead over a random choice", "low"] > 0
    common = result.calibration.query("people > 200")
    assert len(common) > 2 and (common["stated"] - common["changed"]).abs().max() < 0.08
    axes = Figure().subplots(2)
    assert plot_next_test(result, axes[0]).get_xlabel() == "People tested (%)"
    assert len(plot_chances(result, axes[1]).lines[1].get_xdata()) == len(result.calibration)


@pytest.mark.parametrize("effects", [[0, 0, 0], [2, 0, 0]], ids=["all noise", "noisy tests"])
def test_noise_is_neither_ordered_nor_found_to_help(effects):
    found = [tried(effects, seed=seed, n=100) for seed in range(10)]
    assert sum(rows["chance"].notna().any() for rows in found) <= 2
    assert sum("not shown to help" in NextTest.of(rows).finding for rows in found) >= 9


def test_a_dear_test_gives_way_to_a_cheap_one_from_any_start():
    assert (tried([1, 2, 1], n=200, start=["csf"])["test"] == "pet").mean() > 0.7
    rows = tried([1, 2, 1], n=200, start=["csf"], costs={"pet": 200, "mri": 2})
    assert (rows["test"] == "mri").mean() > 0.7
    result = NextTest.of(rows)
    assert result.cost.iloc[-1].to_numpy() == pytest.approx(rows["cost"].mean())
    assert "cost" in plot_next_test(result, Figure().subplots()).get_xlabel()


@settings(max_examples=5)
@given(st.integers(0, 999))
def test_the_curve_is_the_balanced_accuracy_of_testing_those_people(seed):
    rows = invented(seed, 100)
    curve, y = NextTest.of(rows).curve, rows["class"]
    assert len(curve) == 11  # ten people apart
    orders = {
        "Likeliest to change": -rows["chance"] / rows["cost"],
        "Most uncertain": rows["margin"],
    }
    for name, key in orders.items():
        for share in (0, 0.4, 1):
            right = np.where(key.rank() <= 100 * share, rows["after"], rows["before"])
            assert curve.loc[share, name] == pytest.approx(balanced_accuracy_score(y, y == right))


def test_the_interval_is_scipys_and_repeating_people_does_not_narrow_it():
    rows = invented(0, 600)
    sides = [own["after"] * 1.0 - own["before"] for _, own in rows.groupby("class")]
    wanted = bootstrap(
        sides,
        lambda a, b, axis: (a.mean(axis) + b.mean(axis)) / 2,
        n_resamples=2000,
        method="percentile",
        rng=0,
    )
    visits = pd.concat([rows] * 3, ignore_index=True)
    for result in (NextTest.of(rows), NextTest.of(visits, pd.Series(visits.index % 600))):
        np.testing.assert_allclose(
            result.effects.iloc[1, 1:], wanted.confidence_interval, atol=0.01
        )


def test_three_lucky_changes_are_no_evidence():
    rows = invented(0, 100).assign(before=np.arange(100) > 2, after=True)
    assert "not shown to help" in NextTest.of(rows).finding


@pytest.mark.parametrize("rows", [pd.DataFrame(), invented(0, 20)], ids=["none", "few"])
def test_too_few_people_give_no_numbers(rows):
    result = NextTest.of(rows)
    assert "Too few" in result.finding and result.curve.empty and result.summary.empty


@pytest.mark.parametrize(
    "start, costs, words",
    [
        (["eeg"], {}, "'eeg'"),
        (list(BLOCKS), {}, "no test"),
        ([], {"pet": 0}, "positive"),
        ([], {"x": 1}, "'x'"),
    ],
)
def test_a_wrong_plan_is_refused(start, costs, words):
    with pytest.raises(InputError, match=words):
        check_plan(list(BLOCKS), start, costs)
