"""A permutation test of a whole procedure: folds, adjustment, tuning and fit."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mlslib._common import Array
from mlslib.audit.experiments import people, site_codes
from mlslib.audit.records import FAILED, Record, Row
from mlslib.audit.statistics import exceedance
from mlslib.cohort.cohort import PROGRESSION, Cohort
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.runner import evaluate
from mlslib.evaluation.store import Store
from mlslib.grouping import pattern_codes

# Each experiment holds a copy of the features, so only this many exist at a time.
_BATCH = 50


def shuffled(cohort: Cohort, rng: np.random.Generator) -> Cohort:
    """The cohort with its diagnoses exchanged between comparable people.

    People are comparable if they have as many rows, and the same site and pattern in the first.
    So whatever site and pattern say about the diagnosis survives, and earns no credit.
    """
    pattern, site = pattern_codes(cohort.availability.to_numpy()), site_codes(cohort)
    strata: dict[tuple[int, int, int], list[Array]] = {}
    for rows in pd.Series(pattern).groupby(people(cohort)).indices.values():
        strata.setdefault((len(rows), site[rows[0]], pattern[rows[0]]), []).append(rows)
    source = np.arange(len(cohort))
    for members in strata.values():
        source[np.array(members)] = rng.permutation(np.array(members))
    subjects = cohort.subjects.copy()
    if PROGRESSION in subjects:
        subjects[PROGRESSION] = subjects[PROGRESSION].to_numpy()[source]
    return replace(cohort, y=cohort.y.iloc[source].set_axis(cohort.y.index), subjects=subjects)


def permutation_test(
    experiment: Experiment, permutations: int, store: Store | None = None, **running: Any
) -> Iterator[Record]:
    """Each method's mean AUC against its AUCs with shuffled diagnoses (Ojala and Garriga 2010).

    Every run, the real one too, is one repeat of the cross-validation with folds drawn for its own
    labels. Shuffle k does not depend on their number, so asking for more reuses the stored ones.
    ``running`` goes to ``evaluate``.
    """
    real = replace(experiment, profile=replace(experiment.profile, repeats=1))

    def run(k: int) -> Experiment:
        rng = np.random.default_rng([real.seed, k])
        return replace(real, cohort=shuffled(real.cohort, rng)) if k else real

    means = []
    for start in range(0, permutations + 1, _BATCH):
        batch = [run(k) for k in range(start, min(start + _BATCH, permutations + 1))]
        means += [r.table("AUC").mean(skipna=False) for r in evaluate(batch, store, **running)]
    for method, column in pd.DataFrame(means).items():
        observed, null = column.iloc[0], column.to_numpy()[1:]
        row = Row("permutation", real.task.name, str(method)).unless(column.isna().any(), FAILED)
        yield row.cell("AUC", "percent", observed)
        yield row.cell("Shuffles", "count", permutations)
        yield row.cell("Shuffled mean", "percent", null.mean())
        yield row.cell("Shuffled 95th percentile", "percent", np.quantile(null, 0.95))
        yield row.cell("p", "p", exceedance(observed, null))
