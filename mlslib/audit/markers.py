"""Which markers move the model's predictions, and do they go with the diagnosis?"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from mlslib._common import Array
from mlslib.audit.analysis import Audit, Exhibit
from mlslib.audit.cells import Cell, Row, guarded
from mlslib.audit.statistics import auc
from mlslib.audit.trial import Trial
from mlslib.evaluation.balance import people
from mlslib.evaluation.claims import ERROR_RATE
from mlslib.evaluation.disclosure import SMALLEST_GROUP
from mlslib.evaluation.prose import count, join
from mlslib.evaluation.statistics import UNKNOWN, Effect

PUSH, ALONE = "Mean push", "Adjusted AUC alone"
_LISTED, _MOST_ROWS = 15, 500


def markers(trial: Trial) -> Audit:
    """The markers that push the tested people's log odds furthest.

    Every model leans on something, even on noise. So a marker counts as confirmed only if its own
    values also go with the class, by Bonferroni's correction for all the markers and tasks. A
    fixed model chose its leading ones without these people's classes, so only those count.
    """
    (leading, n_markers), tasks, cells = _leading(trial), trial.cohort.tasks, []
    tests = (n_markers if trial.profile else len(leading)) * len(tasks)
    sides = {task: trial.predictions(task).drop_duplicates("row") for task in tasks}
    balance = {task: trial.results(task, {}).balance for task in tasks}
    for name, push in leading.items():
        row, options = Row("markers", "", str(name)), list[Cell]()
        for task, found in sides.items():
            values = trial.X[name].to_numpy()[found["row"]]
            group = found.assign(score=values).dropna(subset="score")
            area = _alone(group, balance[task][group["row"]], tests)
            measure = ALONE if len(tasks) == 1 else f"{ALONE}, {task.name}"
            options.append(guarded(row, group).cell(measure, "percent", area))
        cells += [row.cell(PUSH, "number", push), *options]
    clear = list(dict.fromkeys(cell.row for cell in cells if cell.p < ERROR_RATE))
    some = count(len(clear), len(leading), "leading marker")
    end = f". The model relies most on {join(clear[:3])}." if clear else ", so they may be chance."
    sentence = f"A marker's own values go clearly with the diagnosis for {some}{end}"
    caption = (
        "The push is how far a marker moves the log odds of a tested person who has it, on "
        "average. An AUC (%, with its 95% interval) above 50 means higher values in the "
        f"first-named class. A star marks p < 0.05 after Bonferroni's correction for {tests} tests."
    )
    return trial.audit(
        *cells, Exhibit("markers", "The leading markers", "Marker", caption, [sentence])
    )


def _leading(trial: Trial) -> tuple[pd.Series, int]:
    """The largest mean pushes in an even sample of the rows, and the number of markers."""
    step, folds = -(-len(trial.cohort) // _MOST_ROWS), trial.folds(repeats=False)
    pushes = pd.concat([m.markers(X[::step]).set_axis(rows[::step]) for m, X, rows in folds])
    measured = trial.X[pushes.columns].iloc[pushes.index].notna().set_axis(pushes.index)
    sizes = measured.groupby(people(trial.cohort)[pushes.index]).any().sum()
    mean = pushes.abs().where(measured).mean()[sizes >= SMALLEST_GROUP]
    return mean[mean > 0].nlargest(_LISTED), pushes.shape[1]


def _alone(group: pd.DataFrame, weight: Array, tests: int) -> Effect:
    """A marker's weighted AUC, with Mann and Whitney's test at Kish's effective sample sizes."""
    y, person = group["y"].to_numpy(), group["person"].to_numpy()
    totals = [np.bincount(person, weight * (y == side)) for side in (0, 1)]
    if not all(own.any() for own in totals):
        return UNKNOWN
    n, m = sizes = np.array([own.sum() ** 2 / (own @ own) for own in totals])
    scale = sizes / [own.sum() for own in totals]
    area = auc(y, group["score"].to_numpy(), weight * scale[y])
    p = 2 * special.ndtr(-abs(area.estimate - 0.5) * np.sqrt(12 * m * n / (m + n + 1)))
    return replace(area, p=min(1.0, p * tests))
