"""The ceiling of a simulated world: the score that no classifier can beat."""

import numpy as np
import pandas as pd
import scipy

from mlslib._common import Array, InputError, listing
from mlslib.cohort.cohort import Task
from mlslib.cohort.simulator import STAGES, draw
from mlslib.cohort.world import ADNI_SHAPED, World


def ceiling(
    task: Task,
    seed: int = 0,
    scale: float = 1.0,
    world: World = ADNI_SHAPED,
    test_scale: float = 0.0,
) -> pd.Series:
    """The Bayes score of each subject in a task, for the cohort that ``simulate`` would draw.

    It is log p(x | positive) - log p(x | negative), exactly, for the modalities x that the subject
    has. No score has a higher expected AUC, or balanced accuracy when cut at zero. It is told the
    world's settings and each scanner's offset, and sees the values before any gross error, so it
    is an upper bound that a classifier cannot quite reach. It is not told severity or subtype.
    It takes no evidence from a gap, so with ``gaps="severity"`` a method that does can pass it.

    Parameters
    ----------
    task : Task
        One of the simulated cohort's tasks, or another among its labels.
    seed, scale, world, test_scale
        As they were given to ``simulate``.

    Examples
    --------
    >>> from mlslib.cohort import Task, ceiling
    >>> len(ceiling(Task("AD vs NC", ("AD",), ("NC",)), seed=1))
    412
    """
    names = {name: {name, stage.diagnosis} for name, stage in STAGES.items()}
    known = set().union(*names.values())
    if not known >= {*task.positive, *task.negative}:
        raise InputError(f"The labels of a simulated task are among {listing(sorted(known), 6)}.")
    cohort, blocks = draw(seed, scale, world, test_scale)
    # For each subject and subtype, the log-likelihood of severity s is c + us - as²/2.
    total = np.zeros((3, len(cohort), len(world.subtypes)))
    for block, has in zip(blocks, cohort.availability.to_numpy().T, strict=True):
        weights = np.linalg.solve(block.covariance, block.effects.T)
        a = np.diag(block.effects @ weights)
        total[:, has] += _blur(block.clean[has] @ weights, a, world.private_spread)
    c, u, a = _blur(total[1], total[2], world.shared_spread)

    def log_likelihood(labels: tuple[str, ...]) -> Array:
        stages = [STAGES[name] for name, own in names.items() if own & set(labels)]
        s, size = np.array([(stage.severity, stage.size) for stage in stages]).T[..., None, None]
        prior = size / size.sum() * [share for share, _, _ in world.subtypes]
        return np.asarray(
            scipy.special.logsumexp(total[0] + c + u * s - a * s**2 / 2, (0, 2), prior)
        )

    scores = pd.Series(
        log_likelihood(task.positive) - log_likelihood(task.negative), cohort.X.index
    )
    return scores[cohort.is_labelled(task.positive + task.negative)]


def _blur(u: Array, a: Array, spread: float) -> Array:
    """Average exp(ub - ab²/2) over b ~ N(s, spread²), which gives exp(c + u's - a's²/2)."""
    shrink = 1 / (1 + a * spread**2)
    c = (np.log(shrink) + shrink * (u * spread) ** 2) / 2
    return np.stack(np.broadcast_arrays(c, shrink * u, shrink * a))
