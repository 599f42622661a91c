"""The one form in which study results are shown, exported and stored: aggregate records.

Small groups are withheld here, so nothing downstream can show them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlslib._common import Array
from mlslib.audit.experiments import people
from mlslib.audit.statistics import UNKNOWN, auc, share
from mlslib.evaluation.results import Results
from mlslib.evaluation.statistics import Effect, holm

# A count below the first is withheld, and so is any measure of a group below the second.
SMALLEST_CELL, SMALLEST_GROUP = 5, 10
TOO_FEW, UNDEFINED, FAILED = "too few", "undefined", "failed"


class Record(NamedTuple):
    """One cell of one table.

    ``kind`` is ``count``, ``percent``, ``points``, ``number`` or ``p``; percentages and points
    are held as fractions. ``status`` says why there is no estimate.
    """

    table: str
    task: str
    row: str
    measure: str
    kind: str
    estimate: float
    low: float
    high: float
    p: float
    status: str


@dataclass(frozen=True)
class Row:
    """Makes the records of one row. If ``status`` is set, it replaces every measure."""

    table: str
    task: str
    name: str
    status: str = ""

    def cell(self, measure: str, kind: str, value: Effect | float) -> Record:
        """A measure. Only differences keep their p-value; shares stay between zero and one."""
        effect = value if isinstance(value, Effect) else replace(UNKNOWN, estimate=float(value))
        if kind == "percent":
            low, high = np.clip([effect.low, effect.high], 0, 1)
            effect = Effect(effect.estimate, low, high, np.nan)
        status = self.status or (UNDEFINED if np.isnan(effect.estimate) else "")
        effect = UNKNOWN if status else effect
        numbers = effect.estimate, effect.low, effect.high, effect.p
        return Record(self.table, self.task, self.name, measure, kind, *numbers, status)

    def count(self, person: Array, measure: str = "People") -> Record:
        """The number of different people."""
        n = len(np.unique(person))
        row = replace(self, status=TOO_FEW if 0 < n < SMALLEST_CELL else "")
        return row.cell(measure, "count", n)

    def unless(self, wrong: object, status: str) -> "Row":
        """The row with a status, if something is wrong and it has none yet."""
        return replace(self, status=self.status or status) if wrong else self


def row_for(table: str, results: Results, name: str, *methods: str) -> Row:
    """A row about these methods, which is marked as failed if any of their folds did."""
    return Row(table, results.task.name, name).unless(
        set(methods) & set(results.failures()), FAILED
    )


def predictions(results: Results, method: str) -> pd.DataFrame:
    """A method's out-of-fold predictions, with the ``person`` behind each."""
    found = results.predictions(method)
    return found.assign(person=people(results.cohort)[found["row"]])


def weights(group: pd.DataFrame) -> Array:
    """Weights under which each person counts once."""
    return 1 / group.groupby("person")["person"].transform("size").to_numpy()


def guarded(row: Row, group: pd.DataFrame) -> tuple[Row, Row]:
    """The row for measures of a whole group of predictions, and for those that compare classes."""
    sizes = group.groupby("y")["person"].nunique()
    whole = row.unless(group["person"].nunique() < SMALLEST_GROUP, TOO_FEW)
    by_class = whole.unless(len(sizes) < 2, UNDEFINED).unless(sizes.min() < SMALLEST_CELL, TOO_FEW)
    failed = group["score"].isna().any()
    return whole.unless(failed, FAILED), by_class.unless(failed, FAILED)


def performance(row: Row, group: pd.DataFrame, prefix: str = "") -> Iterator[Record]:
    """AUC and accuracy within a group of predictions."""
    whole, by_class = guarded(row, group)
    y, scores, weight = group["y"].to_numpy(), group["score"].to_numpy(), weights(group)
    area = UNKNOWN if by_class.status else auc(y, scores, weight)
    yield by_class.cell(f"{prefix}AUC", "percent", area)
    yield whole.cell(f"{prefix}ACC", "percent", share((scores > 0) == y, weight))


def crosstab(table: str, rows: Array, columns: Array, person: Array) -> Iterator[Record]:
    """People by two categories. The commonest come first."""
    for name in pd.Series(rows).value_counts().index:
        for column in pd.Series(columns).value_counts().index:
            yield Row(table, "", name).count(person[(rows == name) & (columns == column)], column)


def with_holm(records: Sequence[Record]) -> list[Record]:
    """The same records, with their p-values adjusted as one family."""
    tested = [k for k, record in enumerate(records) if not np.isnan(record.p)]
    adjusted = dict(zip(tested, holm([records[k].p for k in tested]), strict=True))
    found = [record._replace(p=adjusted.get(k, np.nan)) for k, record in enumerate(records)]
    return [
        record._replace(estimate=record.p) if record.kind == "p" else record for record in found
    ]


def pooled(names: Array, person: Array, rest: str) -> Array:
    """Category names, with ``rest`` in place of those that too few people have."""
    sizes = pd.Series(person).groupby(names).transform("nunique").to_numpy()
    return np.where(sizes < SMALLEST_GROUP, rest, names)
