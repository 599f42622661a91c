"""Split a score among modalities, by asking the model what it would say without them."""

from collections import defaultdict
from collections.abc import Callable
from itertools import permutations

import numpy as np

from mlslib._common import Array
from mlslib.grouping import exact_groups
from mlslib.models.views import Views

_EXACT_UP_TO = 6
_SAMPLED_ORDERS = 16


def shapley_values(score: Callable[[Views], Array], views: Views) -> Array:
    """Subjects × modalities: the change in score on adding a modality, averaged over orders.

    A row sums to the subject's score minus the score with no modality, and an absent modality
    gets zero. For a subject with more than six modalities, a fixed sample of orders stands in
    for all of them; the row's sum stays exact.
    """
    values = np.zeros(views.observed.shape)
    for group in exact_groups(views.observed):
        members = views.take(group.members)
        for known, weights in _coalitions(group.modalities, len(views.bounds) - 1).items():
            values[group.members] += np.outer(score(_only(members, known)), weights)
    return values


def _only(views: Views, modalities: frozenset[int]) -> Views:
    """The same subjects, as if they had no modality but these."""
    kept = np.isin(np.arange(views.observed.shape[1]), list(modalities))
    return Views(views.X * kept.repeat(np.diff(views.bounds)), views.observed & kept, views.bounds)


def _coalitions(present: tuple[int, ...], n_modalities: int) -> dict[frozenset[int], Array]:
    """The weight with which each subset's score enters each modality's value."""
    if len(present) <= _EXACT_UP_TO:
        orders = list(permutations(present))
    else:
        rng = np.random.default_rng(0)
        orders = [tuple(rng.permutation(present).tolist()) for _ in range(_SAMPLED_ORDERS)]
        orders += [order[::-1] for order in orders]
    weights: dict[frozenset[int], Array] = defaultdict(lambda: np.zeros(n_modalities))
    for order in orders:
        for k, modality in enumerate(order):
            weights[frozenset(order[: k + 1])][modality] += 1 / len(orders)
            weights[frozenset(order[:k])][modality] -= 1 / len(orders)
    return weights
