"""Weights under which site, covariates and gaps say nothing about the class."""

import numpy as np
import pandas as pd
from scipy import special
from sklearn.linear_model import LogisticRegression
from sklearn.utils.extmath import randomized_svd

from mlslib._common import Array
from mlslib.cohort.adjusting import adjusting_columns
from mlslib.cohort.cohort import Cohort
from mlslib.grouping import pattern_codes
from mlslib.models.adjust import as_terms, common_levels, standardized
from mlslib.models.logistic import cost

_MOST_ADDED = 15
# The chance that a term is added although none of those on offer goes with the class.
_FALSE_ALARM = 0.1


def people(cohort: Cohort) -> Array:
    """A number for the person behind each row."""
    if cohort.groups is None:
        return np.arange(len(cohort))
    return pd.factorize(cohort.groups, use_na_sentinel=False)[0]


def propensity(cohort: Cohort, y: Array) -> Array:
    """P(y = 1) from everything but the measured values, by logistic regression.

    The site, the covariates, the pattern of modalities and the share of each modality's cells that
    are missing always take part. Curves, interactions and the gaps of single columns are too many
    for that, so they join one at a time, for as long as one clearly goes with the class.
    """
    person = people(cohort)
    weight = 1 / np.bincount(person)[person]
    design, offered = _terms(cohort, person)
    clear = special.chdtri(1, _FALSE_ALARM / max(offered.shape[1], 1))
    for _ in range(_MOST_ADDED + 1):
        model = LogisticRegression(**cost(1e3), tol=1e-7, max_iter=10_000)
        chance = model.fit(design, y, weight).predict_proba(design)[:, 1]
        # Rao's score test of each term, on the part of it that the design does not hold.
        root = np.sqrt(weight * chance * (1 - chance))[:, None]
        basis = np.linalg.qr(root * design)[0]
        information = ((root * offered) ** 2).sum(axis=0)
        information -= ((basis.T @ (root * offered)) ** 2).sum(axis=0)
        evidence = ((weight * (y - chance)) @ offered) ** 2 / np.maximum(information, 0.1)
        if evidence.max(initial=0) < clear:
            break
        design = np.column_stack([design, offered[:, evidence.argmax()]])
    return chance


def overlap_weights(cohort: Cohort, y: Array) -> Array:
    """Each row's chance of being in the other class (Li, Morgan and Zaslavsky 2018).

    Under these weights, every term of the ``propensity`` has the same mean in both classes. A
    person's visits share one weight. If the classes overlap by less than one person, nobody can be
    compared with anybody, and every weight is zero.
    """
    person = people(cohort)
    weight = np.abs(y - propensity(cohort, y)) / np.bincount(person)[person]
    return weight * (weight[y == 1].sum() >= 1)


def _terms(cohort: Cohort, person: Array) -> tuple[Array, Array]:
    """The terms that always take part, beginning with a constant, and those on offer."""
    gaps = cohort.X.isna()
    known = cohort.subjects[list(adjusting_columns(cohort))]
    terms = as_terms(known, common_levels(known, cohort.site, person, fewest=2))
    pattern = pattern_codes(cohort.availability.to_numpy())
    common = np.eye(pattern.max() + 1)[pattern][:, np.bincount(pattern) >= 5]
    shares = [gaps[columns].mean(axis=1) for columns in cohort.modalities.values()]
    main = _distinct(
        np.column_stack([terms, np.isnan(terms), common, *shares, cohort.availability])
    )
    cells = _distinct(gaps.to_numpy())
    together = randomized_svd(cells, 5, random_state=0)[0] if cells.shape[1] > 5 else cells
    graded = [column for column in main.T if len(np.unique(column)) > 2]
    cuts = np.linspace(0.1, 0.9, 9)
    steps = [column[:, None] > np.quantile(column, cuts) for column in graded]
    # Small sites have too few people to show an interaction, and would make thousands.
    wide = main[:, np.argsort((main**4).mean(axis=0), kind="stable")[:30]]
    first, second = np.triu_indices(wide.shape[1])
    offered = np.column_stack([cells, together, *steps, wide[:, first] * wide[:, second]])
    return np.column_stack([np.ones(len(main)), main]), _distinct(offered)


def _distinct(terms: Array) -> Array:
    """The columns that vary, standardized, and each once."""
    found = {column.tobytes(): k for k, column in enumerate(terms.T) if column.any()}
    scaled = standardized(terms[:, list(found.values())].astype(float))[0]
    return scaled[:, scaled.any(axis=0)]
