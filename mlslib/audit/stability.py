"""Which features would be selected again in another sample?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from mlslib.audit import statistics
from mlslib.audit.analysis import Analysis, Audit, Exhibit, Setup
from mlslib.audit.cells import Cell, Row, row_for
from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.metrics import ADJUSTED_AUC
from mlslib.evaluation.prose import count, join
from mlslib.evaluation.results import Results

# A feature is stable if this share of the fits have it among their leaders, with one sign.
STABLE = 0.8
_LISTED = 15


def _design(task: Cohort, setup: Setup) -> Iterator[Experiment]:
    """Repeated twofold splits: complementary pairs of halves (Shah and Samworth 2013).

    Ordinary folds share most of their training subjects, and so agree even on noise.
    """
    halves = replace(setup.profile, outer=2, repeats=setup.profile.pick(10, 25, 50))
    yield replace(setup, profile=halves).experiment(task)


def _measure(cohort: Cohort, all_results: Sequence[Results]) -> Iterator[Cell]:
    """The features that halves of the cohort rely on most often, and how far the halves agree.

    A fit tuned for ranking keeps many weak features, so only its q largest weights count. Of p
    features, at most q²/((2π − 1)p) are then expected to reach a share π of the fits by chance
    (Meinshausen and Bühlmann 2010), and q is set so that this is one.
    """
    results, (method,) = all_results[0], all_results[0].methods
    fits = results.weights(method)
    q = max(1, int(np.sqrt((2 * STABLE - 1) * fits.shape[1])))
    leading = fits.where(fits.abs().rank(axis=1, ascending=False, method="first") <= q, 0)
    often = np.maximum((leading > 0).mean(), (leading < 0).mean())
    ranked = pd.DataFrame({"often": often, "any": (fits != 0).mean(), "weight": fits.mean()})
    ranked = ranked.iloc[np.lexsort((-ranked["weight"].abs(), -ranked["often"]))]
    stable = ranked.index[ranked["often"] >= STABLE]
    row = row_for("stability", results, method, method)
    yield row.cell("Fits", "count", len(fits))
    yield row.cell("Adjusted AUC", "percent", results.interval(method, ADJUSTED_AUC))
    row = row.unless(fits.isna().any(axis=None), "no weights")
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


def _describe(audit: Audit) -> Iterator[Exhibit]:
    own = {cell.measure: cell for cell in audit.cells("stability")}
    area, where = own["Adjusted AUC"], f"{own['Fits'].task} in {audit.name}"
    stable = [cell.row for cell in audit.cells("features", "Leading") if cell.estimate >= STABLE]
    sentence = f"For {where}, stability is unknown: {audit.method} gave no weights in some fit."
    if not own["Stable"].status:
        names = f", led by {join(stable[:3])}" if len(stable) > 3 else f": {join(stable)}"
        sentence = (
            f"For {where}, {count(len(stable), round(own['Features'].estimate), 'feature')} "
            f"{'is' if len(stable) == 1 else 'are'} selected stably{names * bool(stable)}."
        )
    if "Planted" in own and stable:
        found, planted = own["Stable and planted"].text(), own["Planted"].text()
        sentence += f" The {planted} that carry the planted disease include {found} of them."
    doubt = (
        f"For {where}, the model is not clearly better than chance on half of the subjects, with "
        f"adjusted AUC {area.text('%')}, so even its stable features may mean nothing."
    )
    summary = (
        f"{audit.method} on random halves of the people. A feature is stable if {STABLE:.0%} of "
        "the fits have it among their leading weights, with the same sign. The index is 0 if the "
        "fits' leaders are unrelated, and 1 if they are the same."
    )
    listed = (
        "The percentage of fits in which a feature leads with its usual sign, and in which it is "
        "selected at all. A positive weight (per standard deviation) points to the positive class."
    )
    warnings = [doubt] if stable and not area.low > 0.5 else []
    yield Exhibit("stability", "Stability of the selection", "Model", summary, [sentence], warnings)
    yield Exhibit("features", "The most often selected features", "Feature", listed)


STABILITY = Analysis("Stable features", _design, _measure, _describe, every_task=False)
