import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from mlslib.baselines.ordinary import Boosting, Forest
from mlslib.evaluation import build
from mlslib.models.base import ModalClassifier
from mlslib.models.tuning import Tuned, expand


@pytest.mark.parametrize("name", ["Logistic", "RBF SVM", "Forest", "Boosting"])
def test_an_ordinary_classifier_is_tuned_and_learns(name, make_data):
    X, y, modalities = make_data(n=160, effect=3)
    model = build(name, modalities)[name].set_params(cv=2).fit(X[:80], y[:80])
    assert np.ptp(model.cv_results_["roc_auc"]) > 0
    assert roc_auc_score(y[80:], model.decision_function(X[80:])) > 0.9


def test_boosting_stages_equal_separate_fits(make_data):
    X, y, modalities = make_data()
    model = Boosting(modalities, "balanced")
    settings = expand({"depth": (1, 2), "n_trees": (3, 8)})
    problem = *model._prepare(X, y), settings, [(np.arange(50), np.arange(50, 80))]
    separate = ModalClassifier._sweep(model, *problem)
    np.testing.assert_allclose(model._sweep(*problem).scores, separate.scores)


def test_the_final_forest_has_all_its_trees(make_data):
    X, y, modalities = make_data()
    fitted = Tuned(Forest(modalities, n_trees=12), {"min_leaf": (1, 5)}, cv=2).fit(X, y)
    assert len(fitted.rules_[0].trees) == 12


def test_the_forest_is_scikit_learns(make_data):
    X, y, _ = make_data(n=300, missing=0)
    ours = Forest(class_weight={0: 1, 1: 3}, min_leaf=5, n_trees=100).fit(X[:150], y[:150])
    forest = RandomForestClassifier(100, max_features=4, min_samples_leaf=5, random_state=0)
    theirs = forest.fit(X[:150], y[:150], 1 + 2 * y[:150]).predict_proba(X[150:])[:, 1]
    assert np.abs(ours.decision_function(X[150:]) + 0.5 - theirs).mean() < 0.03 < theirs.std() / 4
