import numpy as np
import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=20, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """Test workers already fill the cores."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def make_data():
    """Return a factory of (X, y, modalities); every modality but the first can be absent."""

    def make(n=80, widths=(6, 5, 3), missing=0.4, effect=1.5, seed=0, n_classes=2):
        rng = np.random.default_rng(seed)
        y = rng.permutation(np.arange(n) % n_classes)
        bounds = np.cumsum([0, *widths])
        X = rng.normal(size=(n, bounds[-1])) + 0.5 * rng.normal(size=(n, 1))
        modalities = {}
        for m, width in enumerate(widths):
            columns = list(range(bounds[m], bounds[m + 1]))
            modalities[f"m{m}"] = columns
            for label in range(1, n_classes):
                X[y == label, columns[(label - 1) % width]] += effect
            X[y == 0, columns[-1]] += effect / 2
            if m:
                X[np.ix_(rng.random(n) < missing, columns)] = np.nan
        return X * rng.uniform(0.5, 20, X.shape[1]) + rng.normal(0, 5, X.shape[1]), y, modalities

    return make
