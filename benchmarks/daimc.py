"""Our DAIMC against imml's, for the same iterations on the simulated cohort.

Run ``python benchmarks/daimc.py``; it needs the ``benchmarks`` extra. Each side is timed from its
k-means start to its last iteration. imml chooses when to stop, so its outer iterations are counted
and ours does as many. Ours always takes all 30 inner steps, where imml may take fewer.
"""

from unittest.mock import patch

import numpy as np
import pandas as pd
from imml.cluster import DAIMC as Theirs
from timing import race

from mlslib import load_cohort
from mlslib.baselines.daimc import aligned_nmf, aligned_start
from mlslib.models.views import Scaler


def scaled_views():
    """AD against MCI, with all three modalities."""
    cohort = load_cohort("simulated")
    task = cohort.for_task(cohort.tasks[1])
    X = task.X.to_numpy()
    positions = {name: task.X.columns.get_indexer(cols) for name, cols in task.modalities.items()}
    return Scaler.fit(X, positions).transform(X)


def misfit(views, codes, bases):
    """The share of the observed cells' energy that a factorisation leaves unexplained."""
    residual = views.mask * (views.X - codes @ np.vstack(bases).T)
    return (residual**2).sum() / (views.X**2).sum()


def compare(views, size):
    """Print one row of the table."""
    pairs = zip(views.blocks, views.observed.T, strict=True)
    tables = [pd.DataFrame(np.where(has[:, None], block, np.nan)) for block, has in pairs]

    def theirs():
        return Theirs(n_clusters=size, alpha=1, beta=1, random_state=0).fit(tables)

    with patch.object(Theirs, "_update_v_daimc", wraps=Theirs._update_v_daimc) as update:
        reference = theirs()

    def ours():
        start = aligned_start(views, size, 0)
        return aligned_nmf(views, start, 1.0, 1.0, n_iter=update.call_count, tol=0)

    fit, seconds = ours(), race({"ours": ours, "imml": theirs}, rounds=3)
    print(
        f"| {size} | {update.call_count} | {seconds['ours']:.3f} | {seconds['imml']:.2f} "
        f"| {seconds['imml'] / seconds['ours']:.0f}× | {misfit(views, fit.codes, fit.bases):.3f} "
        f"| {misfit(views, reference.embedding_, reference.U_):.3f} |"
    )


if __name__ == "__main__":
    views = scaled_views()
    print(f"{len(views)} subjects × {views.X.shape[1]} features")
    print("| Components | Iterations | Ours (s) | imml (s) | Ratio | Our misfit | imml's misfit |")
    for size in (10, 20, 40):
        compare(views, size)
