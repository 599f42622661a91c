"""The chapters' experiments on fresh draws and on a panel of real cohorts, from stored results.

``long_runs/evidence.py`` makes them, by running each chapter's own ``experiment`` cells.
"""

import json
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import pandas as pd

from mlslib.evaluation.evidence import Evidence, Sample
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.fingerprint import digest
from mlslib.publish.summary import REFERENCE, data_digest

DRAWS, PANEL = "draws", "panel"
# A draw's test set is this many times the size of the cohort.
TEST_SCALE = 2.0
DECLARED = REFERENCE / "declared.json"


@cache
def stored_rows(kind: str) -> pd.DataFrame:
    """The metrics for each ``unit``, ``design``, ``task``, ``fold`` and ``method``."""
    return pd.read_csv(REFERENCE / f"{kind}.csv", dtype={"unit": str})


def stored_evidence(design: str) -> list[Evidence]:
    """What is stored for a design, from the strongest kind of evidence to the weakest."""
    found = []
    if len(rows := stored_rows(PANEL).query("design == @design")):
        name = f"{rows['unit'].nunique()} real cohorts"
        pooled = Sample.of(
            rows, "unit", name, "real data · gaps imposed where needed · stored results"
        )
        found.append(Evidence(name, [pooled], {}))
    if len(rows := stored_rows(DRAWS).query("design == @design")):
        name = f"{rows['unit'].nunique()} simulated cohorts"
        origin = "simulated data with ADNI's shape · stored results"
        tasks = {
            str(task): Sample.of(own, "unit", str(task), f"{name} · stored results")
            for task, own in rows.groupby("task", sort=False)
        }
        found.append(Evidence(name, [Sample.of(rows, "unit", name, origin)], tasks, simulated=True))
    return found


def is_stored(design: str, declaration: str) -> bool:
    """Whether the stored results come from an experiment that was declared in just this way."""
    return DECLARED.exists() and declaration in json.loads(DECLARED.read_bytes()).get(design, ())


def declaration(experiments: Iterable[Experiment], ignored: set[int]) -> str:
    """A hash of the data, folds and settings, which is the same on every machine.

    Estimators whose id is in ``ignored`` do not count.
    """
    parts = []
    for e in experiments:
        own = {name: model for name, model in e.estimators.items() if id(model) not in ignored}
        parts += [data_digest(e.cohort), repr((e.task.name, e.profile, e.seed, e.n_folds))]
        parts += [
            repr(e.extra_columns),
            *(repr(test.tolist()) for _, test in e.custom_splits or ()),
        ]
        parts.append(repr(_settings(own)))
    return digest(*parts)[:16]


def _settings(value: Any) -> Any:
    if hasattr(value, "get_params"):
        return type(value).__name__, _settings(value.get_params(deep=False))
    if isinstance(value, Mapping):
        return {key: _settings(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_settings(item) for item in value]
    return f"{value:.6g}" if isinstance(value, float) else value
