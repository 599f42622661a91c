"""Does the model work as well for each sex, age, site and pattern of modalities?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from mlslib._common import Array, InputError, listing
from mlslib.audit import statistics
from mlslib.audit.analysis import Audit, Exhibit
from mlslib.audit.cells import TOO_FEW, Cell, Row, area_of, as_family, guarded, rate, weights
from mlslib.audit.trial import Trial
from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.claims import ERROR_RATE
from mlslib.evaluation.disclosure import SMALLEST_GROUP, WITHHELD, count_text, too_small
from mlslib.evaluation.metrics import sampling_variance
from mlslib.evaluation.prose import join
from mlslib.evaluation.statistics import UNKNOWN
from mlslib.grouping import pattern_names
from mlslib.readers.tables.cells import canonical

GAP, SLOPE, PATTERN = "Predicted − observed", "Calibration slope", "modalities"
KEY = (
    "Percent, with 95% intervals. The last column is the mean predicted risk minus the observed "
    "share, in points. A star marks an AUC that differs from the other groups', or risks that are "
    "off (p < 0.05 after Holm's correction). Small groups are joined or hidden, and a "
    "measure is undefined in a group that lacks the class it needs."
)
_MOST_GROUPS, _MOST_CODES = 20, 6


def column_of(cohort: Cohort, name: str) -> pd.Series:
    """A column that describes the subjects, or a feature, in any letter case."""
    known = {canonical(own): own for own in [*cohort.X, *cohort.subjects]}
    own = known.get(canonical(name), cohort.site if canonical(name) == "site" else None)
    if own is None:
        raise InputError(
            f"{cohort.name} has no column {name!r}. Besides its features it has "
            f"{listing(cohort.subjects, 20) or 'none'}. To add one, name it in the study file, as "
            "demographics under [subjects]."
        )
    return cohort.subjects[own] if own in cohort.subjects else cohort.X[own]


def is_graded(values: pd.Series) -> bool:
    """Whether a column holds amounts, and not a few codes."""
    return pd.api.types.is_numeric_dtype(values) and values.nunique() > _MOST_CODES


def levels(values: pd.Series) -> Array:
    """Each row's category. Amounts are cut into thirds, at round numbers."""
    if is_graded(values):
        digits = -int(np.floor(np.log10(values.std() / 2)))
        cuts = np.unique(values.quantile([1 / 3, 2 / 3]).round(digits))
        names = [f"under {cuts[0]:g}", f"{cuts[0]:g} to under {cuts[-1]:g}"][: len(cuts)]
        named = np.array([*names, f"{cuts[-1]:g} or more"])[np.digitize(values, cuts)]
    else:
        named = values.map(lambda value: str(value).removesuffix(".0")).to_numpy()
    return np.where(values.isna(), "not recorded", named)


def joined(names: Array, person: Array) -> Array:
    """Category names, with those of small groups joined into one that is large enough to show."""
    sizes = pd.Series(person).groupby(names).nunique()
    rare = sizes.rank(method="first", ascending=False) > _MOST_GROUPS
    hidden = sizes.index[too_small(sizes.mask(rare, 1))]
    return np.where(np.isin(names, hidden), "other groups", names)


def calibration(row: Row, group: pd.DataFrame) -> Iterator[Cell]:
    """How far the risks are off on average, and whether they are too extreme."""
    y, chance, weight = group["y"].to_numpy(), group["probability"].to_numpy(), weights(group)
    whole = row.unless(group["person"].nunique() < SMALLEST_GROUP, TOO_FEW)
    both = guarded(row, group)
    slope = UNKNOWN if both.status else statistics.calibration_slope(y, chance, weight)
    yield whole.cell(GAP, "points", statistics.calibration_gap(y, chance, weight))
    yield both.cell(SLOPE, "number", slope)


def fault(cell: Cell) -> str:
    """What is wrong with the risks, according to a cell of ``calibration``."""
    if cell.measure == GAP:
        points = 100 * cell.estimate
        return f"too {'high' if points > 0 else 'low'} by {abs(points):.0f} points"
    return f"too {'cautious' if cell.estimate > 1 else 'extreme'}, with slope {cell.text()}"


def by_group(row: Row, found: pd.DataFrame, names: pd.Series) -> Iterator[Cell]:
    """A row for each group of predictions, in the order in which ``names`` first has them."""
    own = joined(names[found["row"]].to_numpy(), found["person"].to_numpy())
    order = [name for name in dict.fromkeys([*names, "other groups"]) if name in own]
    groups = [found[own == name] for name in order]
    sizes = np.array([[g["person"][g["y"] == y].nunique() for y in (0, 1)] for g in groups])
    hidden = np.transpose([too_small(side) for side in sizes.T])
    # Another task's count, or a share or an AUC with its interval, would give a hidden count away.
    classes = found.groupby([own, found.get("truth", found["y"])])["person"].nunique().unstack()
    is_open = [all(map(str.isdigit, texts)) for texts in count_text(classes.fillna(0).loc[order])]
    for k, group in enumerate(groups if len(groups) > 1 else []):
        whole = replace(row, name=row.name + order[k])
        line = whole.unless(not is_open[k], TOO_FEW)
        ill, well = group[group["y"] == 1], group[group["y"] == 0]
        yield line.count(group["person"])
        yield line.count(ill["person"], "Positive", "" if is_open[k] else WITHHELD)
        area = replace(area_of(group), p=_differs(group, found.drop(group.index)))
        yield guarded(line, group).cell("AUC", "percent", area)
        yield rate(line.unless(hidden[k, 1], TOO_FEW), "Sensitivity", ill, ~ill["negative"])
        yield rate(line.unless(hidden[k, 0], TOO_FEW), "Specificity", well, ~well["positive"])
        if "probability" in group:
            yield next(calibration(whole, group))


def _differs(group: pd.DataFrame, rest: pd.DataFrame) -> float:
    """The p-value for equal AUCs in two sets of people, with the variance at their common value."""
    areas = [area_of(part).estimate for part in (group, rest)]
    sizes = np.array([np.bincount(part["y"], weights(part), 2) for part in (group, rest)])
    if np.isnan(areas).any():
        return np.nan
    common = np.average(areas, weights=sizes.prod(axis=1) / sizes.sum(axis=1))
    variance = sum(sampling_variance("AUC", common, m, n) for n, m in sizes)
    return float(2 * special.ndtr(-abs(areas[0] - areas[1]) / max(variance, 1e-12) ** 0.5))


def groupings(cohort: Cohort, columns: Sequence[str] = ()) -> dict[str, pd.Series]:
    """Each row's group under each heading, sorted so that groups come in their natural order."""
    found = {}
    for name in [*cohort.demographics, *cohort.covariates, *filter(None, [cohort.site]), *columns]:
        values = column_of(cohort, name).reset_index(drop=True)
        values = values.map(str, na_action="ignore") if values.name == cohort.site else values
        found[str(values.name).strip("_")] = pd.Series(levels(values))[values.sort_values().index]
    return found | {PATTERN: patterns_of(cohort)}


def patterns_of(cohort: Cohort) -> pd.Series:
    """Each row's modalities, with the rows that have most first."""
    order = np.argsort(-cohort.availability.sum(axis=1).to_numpy(), kind="stable")
    return pd.Series(pattern_names(cohort.availability))[order]


def subgroups(trial: Trial, columns: Sequence[str] = ()) -> Audit:
    """The measures within each group of the study's columns, of these, and of the patterns."""
    headings = groupings(trial.cohort, columns)
    cells = as_family(
        cell
        for task in trial.cohort.tasks
        for heading, names in headings.items()
        for cell in by_group(
            Row("subgroups", task.name, f"{heading}: "), trial.predictions(task), names
        )
    )
    clear = sorted((cell for cell in cells if cell.p < ERROR_RATE), key=lambda cell: cell.p)
    several = len(trial.cohort.tasks) > 1

    def some(words: list[str]) -> str:
        return "; ".join(words[:3]) + f"; and {len(words) - 3} more" * (len(words) > 3)

    where = {cell: f"“{cell.row}”" + f" in {cell.task}" * several for cell in clear}
    areas = [f"{c.text('%')} for {where[c]}" for c in clear if c.measure == "AUC"]
    risks = [f"{fault(c)} for {where[c]}" for c in clear if c.measure == GAP]
    warnings = [f"The AUC differs between groups. It is {some(areas)}."] * bool(areas)
    warnings += [f"In some groups the risks are off: {some(risks)}."] * bool(risks)
    tested = (cell for cell in cells if cell.measure == "AUC" and not np.isnan(cell.p))
    shown = join(dict.fromkeys(cell.row.split(": ")[0] for cell in tested), "or")
    calm = f"The AUC is not shown to differ by {shown}. A small group can hide a large difference."
    said = [calm] * bool(shown and not areas)
    return trial.audit(*cells, Exhibit("subgroups", "Subgroups", "Group", KEY, said, warnings))
