"""With metadata routing on, scikit-learn's cross-validation hands the persons on unasked."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.model_selection import GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline

from mlslib import IMLSCV, FusionClassifier
from mlslib.models import tuning
from mlslib.models.adjust import Adjuster


@pytest.mark.parametrize(
    "model", [IMLSCV(), FusionClassifier(), make_pipeline(Adjuster(covariates=["x0"]), IMLSCV())]
)
def test_inner_folds_keep_a_persons_visits_together(model, monkeypatch):
    person, seen, deal = np.arange(80) // 2, [], tuning.balanced_folds
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3))).add_prefix("x")
    monkeypatch.setattr(
        tuning, "balanced_folds", lambda *given: seen.append(given[-1]) or deal(*given)
    )
    with sklearn.config_context(enable_metadata_routing=True):
        cross_validate(model, X, person < 20, cv=GroupKFold(2), params={"groups": person})
    assert [len(set(groups)) for groups in seen] == [20, 20]
