from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from mlslib import load_cohort
from mlslib.baselines.ordinary import Boosting, Forest, ordinary_classifiers
from mlslib.evaluation import benchmark
from mlslib.evaluation.experiment import NotApplicable
from mlslib.evaluation.profiles import PROFILES
from mlslib.evaluation.runner import evaluate
from mlslib.models.base import ModalClassifier
from mlslib.models.tuning import Tuned, expand

QUICK = PROFILES["quick"]


@pytest.fixture(scope="module")
def cohort():
    return load_cohort("craig-schapiro")


@pytest.mark.parametrize("name", benchmark.ORDINARY)
def test_an_ordinary_classifier_is_tuned_and_learns(name, make_data):
    X, y, modalities = make_data(n=160, effect=3)
    model = ordinary_classifiers(modalities)[name].set_params(cv=2).fit(X[:80], y[:80])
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
    forest = fitted.rules_[0].model
    assert isinstance(forest, RandomForestClassifier) and len(forest.estimators_) == 12


@pytest.mark.parametrize(
    ("profile", "shares", "n_folds"),
    [("quick", [0, 0.5], 5), ("standard", [0, 0.5], 10), ("paper", [0, 0.25, 0.5, 0.75], 100)],
)
def test_each_profile_has_its_shares_and_folds(cohort, profile, shares, n_folds):
    experiments = benchmark.missing_shares(cohort, PROFILES[profile])
    assert [benchmark.share_removed(e.cohort) for e in experiments] == shares
    assert {len(e.splits) for e in experiments} == {n_folds}
    lacking = 1 - experiments[-1].observed.mean(axis=0)
    np.testing.assert_allclose(lacking, [0, shares[-1], shares[-1]], atol=0.005)


def test_one_modality_has_one_share_and_a_simulation_none(cohort):
    assert len(benchmark.missing_shares(cohort.select(["csf"]), QUICK)) == 1
    with pytest.raises(NotApplicable, match="real data"):
        benchmark.missing_shares(replace(cohort, simulated=True), QUICK)


def test_the_summary_pairs_each_method_with_fusion_and_keeps_failures(cohort):
    experiment = benchmark.at_shares(cohort.select(["risk", "csf"]), QUICK, [0.5], n_folds=2)[0]
    kept = {name: experiment.estimators[name] for name in ("Fusion", "IMLS")}
    experiment = replace(experiment, estimators=kept | {"Broken": Boosting(depth=-1)})
    table = benchmark.summarise(evaluate([experiment], n_jobs=1, progress=False))
    fusion, imls, broken = table.itertuples()
    assert (fusion.subjects, fusion.positive, fusion.features, fusion.share) == (
        333,
        91,
        "4 + 3",
        0.5,
    )
    assert imls.lead == pytest.approx(fusion.AUC - imls.AUC) and imls.lead != 0
    assert np.isnan([broken.AUC, broken.lead]).all()
