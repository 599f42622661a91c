"""A permutation test of a whole procedure: folds, adjustment, tuning and fit."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mlslib._common import Array
from mlslib.audit.analysis import Audit, Exhibit, Setup, framed, site_codes
from mlslib.audit.cells import Cell, Row
from mlslib.audit.statistics import exceedance
from mlslib.cohort.cohort import PROGRESSION, Cohort
from mlslib.evaluation.balance import people, propensity
from mlslib.evaluation.claims import ERROR_RATE
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.metrics import ADJUSTED_AUC
from mlslib.evaluation.prose import caveats
from mlslib.evaluation.results import Results
from mlslib.evaluation.runner import evaluate
from mlslib.evaluation.store import Store
from mlslib.grouping import pattern_codes

# Each experiment holds a copy of the features, so only this many exist at a time.
_BATCH = 50


def shuffled(cohort: Cohort, chance: Array, rng: np.random.Generator) -> Cohort:
    """The cohort with its diagnoses exchanged between comparable people.

    People are comparable if they have as many rows, and in the first the same site, the same
    pattern and the same fifth of ``chance``, which is the ``propensity``. So whatever site,
    covariates and gaps say about the diagnosis survives, and earns no credit.
    """
    fifth = np.searchsorted(np.quantile(chance.round(9), [0.2, 0.4, 0.6, 0.8]), chance.round(9))
    kinds = np.c_[pattern_codes(cohort.availability.to_numpy()), site_codes(cohort), fifth]
    strata: dict[tuple[int, ...], list[Array]] = {}
    for rows in pd.Series(fifth).groupby(people(cohort)).indices.values():
        strata.setdefault((len(rows), *kinds[rows[0]]), []).append(rows)
    source = np.arange(len(cohort))
    for members in strata.values():
        source[np.array(members)] = rng.permutation(np.array(members))
    subjects = cohort.subjects.copy()
    if PROGRESSION in subjects:
        subjects[PROGRESSION] = subjects[PROGRESSION].to_numpy()[source]
    return replace(cohort, y=cohort.y.iloc[source].set_axis(cohort.y.index), subjects=subjects)


def permutation_test(
    task: Cohort, setup: Setup, permutations: int, store: Store | None, running: dict[str, Any]
) -> Audit:
    """The adjusted AUC against those with shuffled diagnoses (Ojala and Garriga 2010).

    Every run, the real one too, is one repeat of the cross-validation with folds drawn for its own
    labels. Shuffle k does not depend on their number, so asking for more reuses the stored ones.
    For a model of every diagnosis, the statistic is the mean over the cohort's tasks.
    """
    real = replace(setup, profile=replace(setup.profile, repeats=1)).experiment(task)
    if real.obstacle:
        return Audit(notes=[f"Permutation test: left out for {task.name}. {real.obstacle}"])
    chance = propensity(task, task.is_labelled(task.tasks[0].positive).astype(int))

    def run(k: int) -> Experiment:
        return replace(real, cohort=shuffled(task, chance, np.random.default_rng([setup.seed, k])))

    first = evaluate([real], store, **running)
    areas = [_area(first[0])]
    for start in range(1, permutations + 1, _BATCH):
        batch = evaluate(
            [run(k) for k in range(start, permutations + 1)[:_BATCH]], store, **running
        )
        areas += map(_area, batch)
    row = Row("permutation", real.task.name, setup.method.name)
    cells = list(_measure(row, areas[0], areas[1:]))
    frame = framed(cells, task, setup.profile, setup.method.name)
    return Audit(frame, [_describe(Audit(frame).name, cells[-1], permutations)], caveats(first))


def _area(results: Results) -> float:
    return float(np.mean([own.table(ADJUSTED_AUC).to_numpy() for own in results.by_task()]))


def _measure(row: Row, observed: float, null: list[float]) -> Iterator[Cell]:
    yield row.cell("Adjusted AUC", "percent", observed)
    yield row.cell("Shuffles", "count", len(null))
    yield row.cell("Shuffled mean", "percent", float(np.mean(null)))
    yield row.cell("Shuffled 95th percentile", "percent", float(np.quantile(null, 0.95)))
    yield row.cell("p", "p", exceedance(observed, np.array(null)))


def _describe(name: str, test: Cell, shuffles: int) -> Exhibit:
    verdict = "beats" if test.estimate <= ERROR_RATE else "is not shown to beat"
    verdict = "could not be tested against" if test.status else verdict
    sentences = [f"For {test.task} in {name}, {test.row} {verdict} chance (p = {test.text()})."]
    if 1 / (1 + shuffles) > ERROR_RATE:
        sentences.append(f"With {shuffles} shuffle(s), p cannot reach {ERROR_RATE}; ask for more.")
    caption = (
        "The adjusted AUC (%) of one cross-validation. The whole procedure is redone for each "
        "shuffle of the diagnoses among people who are alike in site, covariates and gaps."
    )
    return Exhibit("permutation", "Permutation test", "Model", caption, sentences)
