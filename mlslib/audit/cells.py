"""The one form in which an audit's numbers are shown, exported and stored: cells of tables.

Small groups are withheld here, so nothing downstream can show them.
"""

from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlslib._common import Array
from mlslib.audit.statistics import auc, share
from mlslib.evaluation.balance import people
from mlslib.evaluation.disclosure import SMALL, SMALLEST_CELL, SMALLEST_GROUP, WITHHELD, count_text
from mlslib.evaluation.results import Results
from mlslib.evaluation.statistics import UNKNOWN, Effect, holm
from mlslib.models.anonymity import shares

TOO_FEW, UNDEFINED, FAILED = "too few", "undefined", "failed"
COUNTS = (
    f"People. A count below {SMALLEST_CELL} is hidden, and so is one from which a total would "
    "give it away."
)
_FORMS = {"count": (1, ".0f"), "percent": (100, ".1f"), "points": (100, "+.1f"), "p": (1, ".2g")}
_FORMS["mean"] = 1, ".1f"


class Cell(NamedTuple):
    """One cell of one table.

    ``kind`` is ``count``, ``percent``, ``points``, ``number``, ``mean`` or ``p``; percentages and
    points are held as fractions. ``status`` says why there is no estimate.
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

    @property
    def effect(self) -> Effect:
        """The cell's numbers."""
        return Effect(self.estimate, self.low, self.high, self.p)

    def text(self, unit: str = "") -> str:
        """The value with its interval, or the reason why there is none. A unit is for prose."""
        if self.status and unit:
            return {TOO_FEW: WITHHELD, FAILED: "unknown"}.get(self.status, self.status)
        if self.status:
            return SMALL if (self.kind, self.status) == ("count", TOO_FEW) else self.status
        plain = 1, ".2f" if np.isfinite(self.low) else ".3f"
        return self.effect.text(*_FORMS.get(self.kind, plain), unit)


@dataclass(frozen=True)
class Row:
    """Makes the cells of one row. If ``status`` is set, it replaces every measure."""

    table: str
    task: str
    name: str
    status: str = ""

    def cell(self, measure: str, kind: str, value: Effect | float) -> Cell:
        """A measure."""
        effect = value if isinstance(value, Effect) else replace(UNKNOWN, estimate=float(value))
        status = self.status or (UNDEFINED if np.isnan(effect.estimate) else "")
        numbers = astuple(UNKNOWN if status else effect)
        return Cell._make([self.table, self.task, self.name, measure, kind, *numbers, status])

    def count(self, person: Array, measure: str = "People", text: str = "") -> Cell:
        """The number of different people. ``text`` is its ``count_text`` within a whole table."""
        n = len(np.unique(person))
        status = {SMALL: TOO_FEW, WITHHELD: WITHHELD}.get(text or count_text(n).item(), "")
        return replace(self, status=status).cell(measure, "count", n)

    def unless(self, wrong: object, status: str) -> "Row":
        """The row with a status, if something is wrong and it has none yet."""
        return replace(self, status=self.status or status) if wrong else self


def row_for(table: str, results: Results, name: str, *methods: str) -> Row:
    """A row about these methods, which is marked as failed if any of their folds did."""
    return Row(table, results.task.name, name).unless(
        set(methods) & set(results.failures()), FAILED
    )


def predictions(results: Results, method: str) -> pd.DataFrame:
    """Out-of-fold predictions, with the ``person`` and who is called positive or negative."""
    found = results.predictions(method)
    person, called = people(results.cohort)[found["row"]], found["score"] > 0
    return found.assign(person=person, weight=shares(person), positive=called, negative=~called)


def weights(group: pd.DataFrame) -> Array:
    """Weights under which each person counts once in the whole, of which a group holds a part."""
    return group["weight"].to_numpy()


def guarded(row: Row, group: pd.DataFrame) -> Row:
    """The row for a measure that compares the classes within a group of predictions."""
    sizes = group.groupby("y")["person"].nunique()
    row = row.unless(group["person"].nunique() < SMALLEST_GROUP, TOO_FEW)
    row = row.unless(len(sizes) < 2, UNDEFINED).unless(sizes.min() < SMALLEST_CELL, TOO_FEW)
    return row.unless(group["score"].isna().any(), FAILED)


def area_of(group: pd.DataFrame) -> Effect:
    """The AUC within a group of predictions."""
    return auc(group["y"].to_numpy(), group["score"].to_numpy(), weights(group))


def rate(row: Row, measure: str, group: pd.DataFrame, hits: pd.Series) -> Cell:
    """The share of a group of predictions for which ``hits`` is true."""
    row = row.unless(group.empty, UNDEFINED)
    row = row.unless(group["person"].nunique() < SMALLEST_GROUP, TOO_FEW)
    found = UNKNOWN if row.status else share(hits[group.index].to_numpy(), weights(group))
    return row.cell(measure, "percent", found)


def crosstab(table: str, rows: Array, columns: Array, person: Array) -> Iterator[Cell]:
    """People by two categories. The commonest come first."""
    down, across = (pd.Series(names).value_counts().index for names in (rows, columns))
    members = [[person[(rows == name) & (columns == own)] for own in across] for name in down]
    texts = count_text([[len(np.unique(own)) for own in line] for line in members])
    for (i, j), text in np.ndenumerate(texts):
        yield Row(table, "", down[i]).count(members[i][j], across[j], text)


def as_family(cells: Iterable[Cell]) -> list[Cell]:
    """The same cells, with their p-values adjusted by Holm's method as one family."""
    found = list(cells)
    tested = [k for k, cell in enumerate(found) if not np.isnan(cell.p)]
    for k, p in zip(tested, holm([found[k].p for k in tested]), strict=True):
        found[k] = found[k]._replace(p=p, estimate=p if found[k].kind == "p" else found[k].estimate)
    return found


def pooled(names: Array, person: Array, rest: str) -> Array:
    """Category names, with ``rest`` in place of those that too few people have."""
    sizes = pd.Series(person).groupby(names).nunique()
    return np.where(np.isin(names, sizes.index[sizes < SMALLEST_GROUP]), rest, names)
