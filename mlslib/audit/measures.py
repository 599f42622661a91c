"""From the results of each study design to its records."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from mlslib._common import Array
from mlslib.audit import experiments as designs
from mlslib.audit import statistics
from mlslib.audit.experiments import people, sites
from mlslib.audit.records import (
    FAILED,
    SMALLEST_GROUP,
    TOO_FEW,
    Record,
    Row,
    crosstab,
    guarded,
    performance,
    pooled,
    predictions,
    row_for,
    weights,
    with_holm,
)
from mlslib.cohort.adjusting import adjusting_columns
from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.results import Results
from mlslib.evaluation.statistics import Effect
from mlslib.grouping import pattern_names

EVERYONE, ALL_SITES, SITE = "Everyone", "Mean within sites", "Site"
GAP, SLOPE = "Predicted − observed", "Calibration slope"
AUC_GAIN, ACC_GAIN, LINK = "AUC gain", "ACC gain", "Cramér's V"
# A feature is stable if this share of the fits have it among their leaders, with one sign.
STABLE = 0.8
_LISTED = 15
_BINS, _SMALLEST_BIN = 5, 20


def pattern_audit(cohort: Cohort, all_results: Sequence[Results]) -> Iterator[Record]:
    """How far the pattern goes with each task's diagnosis and with the site, and the counts."""
    pattern, person = pattern_names(cohort.availability), people(cohort)
    shown = pooled(pattern, person, "rarer patterns")
    tests = [record for results in all_results for record in _guessed("audit", results)]
    yield from crosstab("audit-diagnosis", shown, cohort.y.to_numpy(), person)
    if sites(cohort).nunique() > 1:
        known = sites(cohort).notna().to_numpy()
        site = sites(cohort).to_numpy()[known]
        link = statistics.association(pattern[known], site, person[known])
        tests += _link(Row("audit", "", SITE), link)
        site = pooled(site, person[known], "smaller sites")
        yield from crosstab("audit-sites", site, shown[known], person[known])
    yield from with_holm(tests)


def pattern_accuracy(_: Cohort, all_results: Sequence[Results]) -> Iterator[Record]:
    """Accuracy and calibration for everyone and within each pattern, and the reliability curves."""
    (results,) = all_results
    found = predictions(results, designs.CALIBRATED).reindex(
        columns=["row", "person", "y", "score", "probability"]
    )
    names = pooled(
        pattern_names(results.cohort.availability), people(results.cohort), "rarer patterns"
    )
    by_size = pd.Series(names).value_counts().index
    groups = [(name, found[names[found["row"]] == name]) for name in by_size if len(by_size) > 1]
    records = []
    for name, group in [(EVERYONE, found), *groups]:
        row = row_for("patterns", results, name, designs.CALIBRATED)
        records += [row.count(group["person"]), *performance(row, group), *_calibration(row, group)]
        if not row.status:
            yield from _reliability(replace(row, table="reliability"), group)
    yield from with_holm(records)


def modality_gains(_: Cohort, all_results: Sequence[Results]) -> Iterator[Record]:
    """What each modality adds. A task's AUC gains are one family of tests."""
    by_task: dict[str, list[Record]] = {}
    for results in all_results:
        names = list(results.cohort.modalities)
        for name in (name for name in names if designs.without(name) in results.folds):
            rest = [other for other in names if other != name]
            label = f"{name} added to {' + '.join(rest) if len(rest) < 3 else 'all the others'}"
            pair = {"AUC without": designs.without(name), "AUC with": designs.MODEL}
            row = row_for("gains", results, label, *pair.values())
            records = [row.count(people(results.cohort)), *_gain(row, results, pair)]
            by_task.setdefault(results.task.name, []).extend(records)
    for records in by_task.values():
        yield from with_holm(records)


def incomplete_training(_: Cohort, all_results: Sequence[Results]) -> Iterator[Record]:
    """What the incomplete subjects add to training. The tasks are one family of tests."""
    records = []
    for small, large in zip(all_results[::2], all_results[1::2], strict=True):
        # The test rows are the same. The smaller training set gives the more cautious interval.
        both = Results(small.experiment, small.folds | large.folds)
        pair = {"AUC discarding": designs.DISCARDING, "AUC keeping": designs.KEEPING}
        row = row_for("incomplete", both, both.task.name, *pair.values())
        incomplete = ~large.experiment.observed.all(axis=1)
        records += [
            row.count(people(small.cohort), "Complete"),
            row.count(people(large.cohort)[incomplete], "Incomplete"),
            *_gain(row, both, pair),
        ]
    yield from with_holm(records)


def feature_stability(cohort: Cohort, all_results: Sequence[Results]) -> Iterator[Record]:
    """The features that halves of the cohort rely on most often, and how far the halves agree.

    A fit tuned for accuracy keeps many weak features, so only its q largest weights count. Of p
    features, at most q²/((2π − 1)p) are then expected to reach a share π of the fits by chance
    (Meinshausen and Bühlmann 2010), and q is set so that this is one.
    """
    (results,) = all_results
    fits = results.weights(designs.MODEL)
    q = max(1, int(np.sqrt((2 * STABLE - 1) * fits.shape[1])))
    leading = fits.where(fits.abs().rank(axis=1, ascending=False, method="first") <= q, 0)
    often = np.maximum((leading > 0).mean(), (leading < 0).mean())
    ranked = pd.DataFrame({"often": often, "any": (fits != 0).mean(), "weight": fits.mean()})
    ranked = ranked.iloc[np.lexsort((-ranked["weight"].abs(), -ranked["often"]))]
    stable = ranked.index[ranked["often"] >= STABLE]
    row = row_for("stability", results, designs.MODEL, designs.MODEL)
    yield row.cell("Fits", "count", len(fits))
    yield row.cell("AUC", "percent", results.interval(designs.MODEL, "AUC"))
    yield row.cell("Features", "count", fits.shape[1])
    yield row.cell("Leading in a fit", "count", q)
    yield row.cell("Stable", "count", len(stable))
    yield row.cell("Stability index", "number", statistics.stability(leading.to_numpy() != 0))
    if cohort.planted:
        yield row.cell("Planted", "count", len(cohort.planted))
        yield row.cell("Stable and planted", "count", stable.isin(cohort.planted).sum())
    listed = ranked[ranked["often"] > 0].head(0 if row.status else max(_LISTED, len(stable)))
    for feature, leads, selected, weight in listed.itertuples():
        row = Row("features", results.task.name, feature)
        yield row.cell("Leading", "percent", leads)
        yield row.cell("Selected", "percent", selected)
        yield row.cell("Mean weight", "number", weight)


def site_audit(_: Cohort, all_results: Sequence[Results]) -> Iterator[Record]:
    """How far the site goes with each task's diagnosis."""
    yield from with_holm([r for results in all_results for r in _guessed("site-audit", results)])


def adjustment(_: Cohort, all_results: Sequence[Results]) -> Iterator[Record]:
    """What adjusting changes, how far it is confounded, and whom it cannot reach."""
    records: list[Record] = []
    for results in all_results:
        cohort, name = results.cohort, results.task.name
        row = row_for("adjustment", results, name, *results.folds)
        models = {f"AUC {method.lower()}": method for method in results.folds}
        records += _gain(row, results, models)
        row = Row("confounding", name, ", ".join(adjusting_columns(cohort)))
        yield row.count(people(cohort)[_unadjusted(results)], "Partly unadjusted")
    yield from with_holm(records)


def leave_site_out(_: Cohort, all_results: Sequence[Results]) -> Iterator[Record]:
    """Each held-out site that is large enough to show, and the mean over all that have an AUC."""
    (results,) = all_results
    y, person = results.experiment.y, people(results.cohort)
    tests = [test for _, test in results.experiment.splits]
    sizes = np.array([len(np.unique(person[test])) for test in tests])
    found = {method: predictions(results, method) for method in results.folds}
    for k, test in enumerate(tests):
        if sizes[k] >= SMALLEST_GROUP:
            row = Row("sites", results.task.name, sites(results.cohort).iloc[test[0]])
            yield row.count(person[test])
            for method, own in found.items():
                yield from performance(row, own[own["fold"] == k], f"{method} ")
    # An AUC's precision goes as mn/(m + n), which is zero for a site with one class.
    weight = sizes * np.array([y[test].var() for test in tests])
    row = Row("site-summary", results.task.name, ALL_SITES)
    yield row.cell("Sites", "count", len(tests))
    yield row.cell("With one class", "count", (weight == 0).sum())
    row = row.unless(0 < sizes[weight > 0].sum() < SMALLEST_GROUP, TOO_FEW)
    for method in results.folds:
        areas = results.table("AUC")[method].to_numpy()[weight > 0]
        mean = statistics.weighted_mean(areas, weight[weight > 0])
        yield row.unless(np.isnan(areas).any(), FAILED).cell(f"{method} AUC", "percent", mean)


def repeated_visits(_: Cohort, all_results: Sequence[Results]) -> Iterator[Record]:
    """Accuracy with visits kept together and split. The folds differ, so nothing is paired."""
    for results in all_results:
        (method,) = results.folds
        row = row_for("visits", results, method, method)
        for metric in ("AUC", "ACC"):
            yield row.cell(metric, "percent", results.interval(method, metric))


def _guessed(table: str, results: Results) -> Iterator[Record]:
    row = row_for(table, results, results.task.name, designs.GUESS)
    yield row.cell("AUC", "percent", results.interval(designs.GUESS, "AUC"))
    category = results.cohort.X["category"].to_numpy()
    link = statistics.association(category, results.experiment.y, people(results.cohort))
    yield from _link(replace(row, status=""), link)


def _link(row: Row, link: Effect) -> list[Record]:
    return [row.cell(LINK, "number", link.estimate), row.cell("p", "p", link)]


def _gain(row: Row, results: Results, models: dict[str, str]) -> Iterator[Record]:
    """Each model's AUC, and the last one's lead over the first. Only the AUC's lead is tested."""
    for measure, method in models.items():
        yield row.cell(measure, "percent", results.interval(method, "AUC").estimate)
    before, *_, after = models.values()
    yield row.cell(AUC_GAIN, "points", results.difference(after, before, "AUC"))
    yield row.cell(ACC_GAIN, "points", replace(results.difference(after, before, "ACC"), p=np.nan))


def _calibration(row: Row, group: pd.DataFrame) -> Iterator[Record]:
    whole, by_class = guarded(row, group)
    y, probability = group["y"].to_numpy(), group["probability"].to_numpy()
    arguments, unknown = (y, probability, weights(group)), statistics.UNKNOWN
    gap = unknown if whole.status else statistics.calibration_gap(*arguments)
    slope = unknown if by_class.status else statistics.calibration_slope(*arguments)
    yield whole.cell(GAP, "points", gap)
    yield by_class.cell(SLOPE, "number", slope)
    yield whole.cell("Brier", "number", np.average((probability - y) ** 2, weights=arguments[2]))


def _reliability(row: Row, group: pd.DataFrame) -> Iterator[Record]:
    """The mean prediction and the observed share in bins of equal size, from low to high."""
    n_bins = min(_BINS, group["person"].nunique() // _SMALLEST_BIN)
    if n_bins < 2:
        return
    # A subject's repeats stay in one bin, so that no bin is a few people counted many times.
    rows = group.groupby("row").agg({"person": "first", "y": "first", "probability": "mean"})
    rows = rows.assign(weight=weights(rows)).sort_values("probability", kind="stable")
    for members in np.array_split(np.arange(len(rows)), n_bins):
        part = rows.iloc[members]
        own = row.unless(part["person"].nunique() < SMALLEST_GROUP, TOO_FEW)
        weight = part["weight"].to_numpy()
        yield own.cell("Predicted", "percent", np.average(part["probability"], weights=weight))
        yield own.cell("Observed", "percent", statistics.share(part["y"].to_numpy(), weight))


def _unadjusted(results: Results) -> Array:
    """True for rows that lack a site or covariate, or whose site was new to a training fold."""
    cohort = results.cohort
    found = cohort.subjects[list(adjusting_columns(cohort))].isna().any(axis=1).to_numpy(copy=True)
    codes = designs.site_codes(cohort)
    for train, test in results.experiment.splits:
        found[test] |= ~np.isin(codes[test], codes[train])
    return found
