import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from mlslib.solvers.trees import Growth, Trees, grow_boosted, grow_forest

SEEDS = st.integers(0, 1000)
URN = np.arange(4)


def problem(seed, n=60):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, 4)), rng.choice([-1.0, 1.0], n), rng.uniform(0.5, 2, n), rng


@given(SEEDS)
def test_on_complete_data_a_tree_gives_its_leaves_means(seed):
    X, y, weight, rng = problem(seed)
    scores = grow_forest(X, y, weight, 1, Growth(3, 3, 2, 0.0, np.ones(len(y)), URN), rng).predict(
        X
    )
    assert len(np.unique(scores)) > 1
    for score in np.unique(scores):
        leaf = np.average(y[scores == score], weights=weight[scores == score])
        np.testing.assert_allclose(score + np.average(y, weights=weight), leaf, atol=1e-6)


@given(SEEDS)
def test_steps_average_to_zero_over_those_who_have_the_feature(seed):
    X, y, weight, rng = problem(seed)
    X[(y > 0) & (rng.random(60) < 0.8)] = np.nan
    scores = grow_forest(X, y, weight, 5, Growth(3, 1, 1, 0.0, np.ones(len(y)), URN), rng).predict(
        X
    )
    assert scores.any() and not scores[np.isnan(X[:, 0])].any()
    assert abs(weight @ scores) < 1e-5


def test_a_missing_value_follows_both_sides_in_proportion():
    links = np.array([[0, 1], [1, 2], [-1, -1], [-1, -1], [-1, -1]], dtype=np.int32)
    splits = np.array([[0, 0.25, 8], [0, 0.5, 4], *[[0, 0, 0]] * 3], dtype=np.float32)
    X = np.array([[-1, -1], [1, -1], [np.nan, -1], [-1, np.nan]])
    assert Trees(np.array([0]), links, splits).predict(X).tolist() == [8, -2, 0.5, 6]


def test_boosting_recovers_the_log_odds():
    X, _, _, rng = problem(0, n=4000)
    truth = np.sign(X[:, 0]) + np.tanh(X[:, 1])
    y = np.where(rng.random(4000) < expit(truth), 1.0, -1.0)
    trees = grow_boosted(
        X, y, np.ones(4000), 80, 0.1, Growth(4, 3, 3, 1.0, np.ones(len(y)), URN), rng
    )
    assert np.median(np.abs(trees.predict(X) - truth)) < 0.25


@given(SEEDS)
def test_a_leaf_holds_enough_people_however_many_visits_each_has(seed):
    X, y, weight, rng = problem(seed)
    people = rng.integers(0, 15, 60)
    growth = Growth(4, 30, 3, 0.0, 1 / np.bincount(people)[people], URN)
    scores = grow_forest(X[people], y[people], weight, 1, growth, rng).predict(X[people])
    assert min(len(set(people[scores == score])) for score in scores) >= 3


def test_features_are_tried_as_often_as_the_urn_holds_them():
    X, y, weight, rng = problem(0)
    growth = Growth(1, 1, 1, 0.0, np.ones(len(y)), np.array([0, 2, 2, 2]))
    used = grow_forest(X, y, weight, 1000, growth, rng).links[:, 0]
    np.testing.assert_allclose(np.bincount(used[used >= 0]), [250, 0, 750], atol=45)
