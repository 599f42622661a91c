"""How well does the model do at a site that it has never seen?"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from mlslib._common import Array
from mlslib.audit import statistics
from mlslib.audit.adjustment import CORRECTED, RAW
from mlslib.audit.analysis import (
    Analysis,
    Audit,
    Exhibit,
    adjusted_experiment,
    holding_out,
    lacks_sites,
    site_codes,
    site_names,
)
from mlslib.audit.cells import (
    FAILED,
    TOO_FEW,
    Cell,
    Row,
    performance,
    predictions,
)
from mlslib.audit.paired import side_by_side
from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.balance import people
from mlslib.evaluation.disclosure import SMALLEST_GROUP, count_text
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.methods import Method
from mlslib.evaluation.metrics import sampling_variance
from mlslib.evaluation.profiles import Profile
from mlslib.evaluation.results import Results
from mlslib.evaluation.statistics import Effect, bounded_mean

MEAN, GAIN = "Mean within sites", "Gain from adjusting"


def _design(
    task: Cohort, method: Method, profile: Profile, seed: int
) -> Iterator[Experiment | str]:
    """One fold for each site, in the order of ``site_codes``. A subject with none only trains."""
    codes = site_codes(task)
    splits = [
        holding_out(task, np.flatnonzero(codes == k)) for k in range(codes.max(initial=0) + 1)
    ]
    if reason := lacks_sites(task):
        yield reason
    elif not all(len(train) for train, _ in splits):
        yield "Everyone was seen at one of its sites, so it cannot be held out."
    else:
        models = {method.name: method.build(task.modalities, profile)}
        yield Experiment(task, models, profile, seed, custom_splits=splits)
        yield adjusted_experiment(task, models, profile, seed, custom_splits=splits)


def _measure(_: Cohort, all_results: Sequence[Results]) -> Iterator[Cell]:
    """Each held-out site that is large enough to show, and the mean over all that have an AUC."""
    results = side_by_side(dict(zip((RAW, CORRECTED), all_results, strict=True)))
    y, person = results.experiment.y, people(results.cohort)
    tests = [test for _, test in results.experiment.splits]
    sizes = np.array([len(np.unique(person[test])) for test in tests])
    found = {name: predictions(results, name) for name in results.methods}
    for k, text in enumerate(count_text(sizes)):
        if sizes[k] >= SMALLEST_GROUP:
            row = Row("sites", results.task.name, site_names(results.cohort).iloc[tests[k][0]])
            yield row.count(person[tests[k]], text=text)
            for name, own in found.items():
                yield from performance(row, own[own["fold"] == k], f", {name}")
    positive = sizes * np.array([y[test].mean() for test in tests])
    mixed = (positive > 0) & (positive < sizes)
    row = Row("site-summary", results.task.name, MEAN)
    yield row.cell("Sites", "count", len(tests))
    yield row.cell("With one class", "count", (~mixed).sum())
    row = row.unless(0 < sizes[mixed].sum() < SMALLEST_GROUP, TOO_FEW)
    yield from _means(row, results.table("AUC")[mixed], positive[mixed], (sizes - positive)[mixed])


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
    own = {cell.measure: cell for cell in audit.cells("site-summary")}
    before, after = own[f"AUC, {RAW}"], own[f"AUC, {CORRECTED}"]
    sentence = (
        f"For {after.task} in {audit.name}, with each of {own['Sites'].text()} sites held out in "
        f"turn, the mean AUC at the held-out site is {before.text('%')} with the {RAW} and "
        f"{after.text('%')} with them adjusted."
    )
    if not after.status:
        sentence += f" Adjusting helps at {own['Helped'].text()} and hurts at {own['Hurt'].text()}."
    if own["With one class"].estimate:
        sentence += (
            f" At {own['With one class'].text()} site(s) everyone has the same diagnosis, so there "
            "is no AUC."
        )
    summary = (
        "The mean AUC (%) over all sites with both classes, weighted by precision, and its gain in "
        "points. The 95% intervals allow for the differences between sites."
    )
    caption = (
        f"{audit.method} trained on the other sites: AUC and accuracy (ACC) in percent, with 95% "
        "intervals. A held-out site's own effect is unknown, so it stays in. Sites of fewer than "
        f"{SMALLEST_GROUP} people are not listed."
    )
    yield Exhibit("site-summary", "Leaving one site out", "Summary", summary, [sentence])
    yield Exhibit("sites", "Each held-out site", "Site", caption)


NEW_SITES = Analysis("Leaving one site out", _design, _measure, _describe, every_task=False)
