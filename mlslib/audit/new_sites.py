"""How well does the model do at a site that it has never seen?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from mlslib._common import Array
from mlslib.audit import statistics
from mlslib.audit.adjustment import CORRECTED, RAW
from mlslib.audit.analysis import (
    Analysis,
    Audit,
    Exhibit,
    Setup,
    holding_out,
    in_pairs,
    lacks_sites,
    site_codes,
    site_names,
)
from mlslib.audit.cells import FAILED, TOO_FEW, Cell, Row, area_of, guarded, predictions
from mlslib.audit.paired import side_by_side
from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.disclosure import SMALLEST_GROUP, count_text
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.metrics import sampling_variance
from mlslib.evaluation.results import Results
from mlslib.evaluation.statistics import Effect, bounded_mean

MEAN, GAIN = "Mean within sites", "Gain from adjusting"


def _design(task: Cohort, setup: Setup) -> Iterator[Experiment | str]:
    """A fold for each site, or for several if they outnumber the profile's folds.

    A subject with no site only trains.
    """
    codes, most = site_codes(task), setup.profile.outer * setup.profile.repeats
    fold = np.where(codes < 0, -1, codes % most)
    splits = [holding_out(task, np.flatnonzero(fold == k)) for k in range(fold.max(initial=0) + 1)]
    if reason := lacks_sites(task):
        yield reason
    elif not all(len(train) for train, _ in splits):
        yield "Everyone was seen at one of its sites, so it cannot be held out."
    else:
        for on in (False, True):
            yield replace(setup, adjust=on).experiment(task, custom_splits=splits)


def _measure(_: Cohort, all_results: Sequence[Results]) -> Iterator[Cell]:
    for raw, corrected in in_pairs(all_results):
        yield from _by_site(side_by_side({RAW: raw, CORRECTED: corrected}))


def _by_site(results: Results) -> Iterator[Cell]:
    """Each held-out site that is large enough to show, and the mean over all that have an AUC."""
    site = site_names(results.cohort).to_numpy()
    found = {name: predictions(results, name) for name in results.methods}
    groups = {name: dict(list(own.groupby(site[own["row"]]))) for name, own in found.items()}
    sizes = np.array([group["person"].nunique() for group in groups[RAW].values()])
    areas = pd.DataFrame({k: [area_of(g).estimate for g in v.values()] for k, v in groups.items()})
    for (place, group), size, text in zip(
        groups[RAW].items(), sizes, count_text(sizes), strict=True
    ):
        if size >= SMALLEST_GROUP:
            row = Row("sites", results.task.name, str(place))
            yield row.count(group["person"], text=text)
            for name, own in groups.items():
                area = area_of(own[place])
                yield guarded(row, own[place]).cell(f"AUC, {name}", "percent", area)
    positive = sizes * np.array([group["y"].mean() for group in groups[RAW].values()])
    mixed = (positive > 0) & (positive < sizes)
    row = Row("site-summary", results.task.name, MEAN)
    yield row.cell("Sites", "count", len(sizes))
    yield row.cell("With one class", "count", (~mixed).sum())
    row = row.unless(0 < sizes[mixed].sum() < SMALLEST_GROUP, TOO_FEW)
    yield from _means(row, areas[mixed], positive[mixed], (sizes - positive)[mixed])


def _means(row: Row, areas: pd.DataFrame, m: Array, n: Array) -> Iterator[Cell]:
    """Means over sites with m positives and n negatives. An AUC's precision goes as mn/(m + n)."""
    row, precision = row.unless(areas.isna().any(axis=None), FAILED), m * n / (m + n)
    weight = precision / precision.sum()

    def least(theta: float) -> float:
        own = [sampling_variance("AUC", theta, *sizes) for sizes in zip(m, n, strict=True)]
        return float(weight**2 @ own)

    for name in areas:
        mean = statistics.weighted_mean(areas[name].to_numpy(), weight)
        yield row.cell(f"AUC, {name}", "percent", bounded_mean(mean, least))
    gaps = (areas[CORRECTED] - areas[RAW]).to_numpy()
    gap = statistics.weighted_mean(gaps, weight)
    low, high = np.clip([gap.low, gap.high], -1, 1)
    yield row.cell(GAIN, "points", Effect(gap.estimate, low, high, gap.p))
    yield row.cell("Helped", "count", (gaps > 0).sum())
    yield row.cell("Hurt", "count", (gaps < 0).sum())


def _describe(audit: Audit) -> Iterator[Exhibit]:
    own = {cell.measure: cell for cell in reversed(audit.cells("site-summary"))}
    before, after = own[f"AUC, {RAW}"], own[f"AUC, {CORRECTED}"]
    sentence = (
        f"For {after.task} in {audit.name}, the mean AUC at {own['Sites'].text()} held-out sites "
        f"is {before.text('%')} with the {RAW} and "
        f"{after.text('%')} with them adjusted."
    )
    if not after.status:
        sentence += f" Adjusting helps at {own['Helped'].text()} and hurts at {own['Hurt'].text()}."
    if own["With one class"].estimate:
        sentence += f" At {own['With one class'].text()}, a single diagnosis leaves no AUC."
    summary = (
        "The mean AUC (%) over all sites with both classes, weighted by precision, and its gain in "
        "points. The 95% intervals allow for the differences between sites."
    )
    caption = (
        f"The AUC (%) of {audit.method} at sites that it was not trained on, with 95% intervals. "
        "Where sites outnumber the folds, several are held out at a time. A held-out site's own "
        f"effect stays in. Sites of fewer than {SMALLEST_GROUP} people are not listed."
    )
    yield Exhibit("site-summary", "Leaving one site out", "Summary", summary, [sentence])
    yield Exhibit("sites", "Each held-out site", "Site", caption)


NEW_SITES = Analysis("Leaving one site out", _design, _measure, _describe, every_task=False)
