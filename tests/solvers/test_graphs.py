import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.neighbors import NearestNeighbors

from mlslib.baselines.solvers.graphs import HeatKernel, median_distance, nearest


@pytest.mark.parametrize("new", [None, np.eye(4)])
def test_links_match_scikit_learn(new):
    X = np.random.default_rng(0).normal(size=(30, 4))
    distances = NearestNeighbors(n_neighbors=3).fit(X).kneighbors_graph(new, mode="distance")
    distances.data = np.exp(-(distances.data**2) / (2 * np.median(pdist(X)) ** 2))
    links = HeatKernel(X, 3, median_distance(X)).links(new)
    np.testing.assert_allclose(links.toarray(), distances.toarray(), atol=1e-9)


def test_affinity_links_either_way():
    affinity = HeatKernel(np.array([[0.0], [1.0], [3.0]]), 1, 2.0).affinity().toarray()
    near, far = np.exp(-1 / 8), np.exp(-4 / 8)
    np.testing.assert_allclose(affinity, [[0, near, 0], [near, 0, far], [0, far, 0]])


def test_identical_subjects():
    assert median_distance(np.ones((4, 2))) == 1
    assert nearest(np.zeros((3, 3)), 9, skip_self=True).tolist() == [[1, 2], [0, 2], [0, 1]]
    assert nearest(np.zeros((1, 1)), 9, skip_self=True).shape == (1, 0)
