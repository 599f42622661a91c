import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

from mlslib.models.logistic import cost


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("C", [0.1, 3.0, np.inf])
def test_the_fit_is_optimal_for_the_cost(C, make_data):
    X, y, _ = make_data(missing=0, effect=0.5)
    model = LogisticRegression(**cost(C), solver="newton-cg", tol=1e-10).fit(X, y)
    assert_allclose(X.T @ (y - model.predict_proba(X)[:, 1]), model.coef_[0] / C, atol=1e-5)
