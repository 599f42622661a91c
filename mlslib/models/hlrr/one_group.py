"""One group's problem on its own, for looking at hLRR's solvers and matrices."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mlslib._common import Array
from mlslib.models.hlrr.group import hyperedges
from mlslib.models.views import Scaler
from mlslib.solvers.hlrr.hypergraph import hypergraph_laplacian


class OneGroup(NamedTuple):
    """What ``HLRR`` gives ``solve_hlrr`` for one group.

    ``X`` is features × subjects: the standardised features, divided by ``length``. ``HLRR`` also
    divides its γ by ``length``, the root of the number of features that vary.
    """

    X: Array
    incidence: Array
    laplacian: Array
    length: float


def one_group(values: ArrayLike, most: int | None = None) -> OneGroup:
    """Prepare subjects × features, or a seeded sample of at ``most`` so many subjects."""
    rows = np.asarray(values, dtype=float)
    rows = rows[np.sort(np.random.default_rng(0).permutation(len(rows))[:most])]
    scores = Scaler.fit(rows, {"all": np.arange(rows.shape[1])}).transform(rows).X
    length = float(np.sqrt(scores.var(axis=0).sum())) or 1.0
    X = np.ascontiguousarray(scores.T / length)
    incidence = hyperedges(X, None)
    return OneGroup(X, incidence, hypergraph_laplacian(incidence), length)
