"""The one rule for small counts, which every table that may be shared follows."""

import numpy as np
from numpy.typing import ArrayLike

from mlslib._common import Array

# No count of people below the first is shown, and no measure of a group below the second.
SMALLEST_CELL, SMALLEST_GROUP = 5, 10
SMALL, WITHHELD = f"<{SMALLEST_CELL}", "withheld"


def count_text(counts: ArrayLike) -> Array:
    """Counts of people as text that is safe to share, in the same shape.

    A count from 1 to 4 becomes ``<5``. A total would give it away, so wherever a row or a column
    hides just one count, its next smallest is ``withheld`` too. Pass a whole table at once.

    Examples
    --------
    >>> count_text([1, 40, 109, 0]).tolist()
    ['<5', 'withheld', '109', '0']
    """
    table = np.atleast_2d(counts).astype(int)
    small = (table > 0) & (table < SMALLEST_CELL)
    hidden, cost = small.copy(), np.where(table > 0, table, table.max(initial=0) + 1)
    lines = [*zip(hidden, cost, strict=True), *zip(hidden.T, cost.T, strict=True)]
    while exposed := [(line, own) for line, own in lines if line.sum() == 1 < len(line)]:
        line, own = exposed[0]
        line[np.where(line, np.inf, own).argmin()] = True
    text = np.where(small, SMALL, np.where(hidden, WITHHELD, table.astype(str)))
    return text.reshape(np.shape(counts))


def too_small(sizes: ArrayLike) -> Array:
    """Which parts of a whole get no measure of their own, given their numbers of people.

    The whole's measure would give away that of the hidden parts together, so the next smallest
    join them until they make a group.

    Examples
    --------
    >>> too_small([2, 40, 109, 0]).tolist()
    [True, True, False, False]
    """
    counts = np.asarray(sizes)
    hidden = (counts > 0) & (counts < SMALLEST_GROUP)
    for k in np.argsort(counts, kind="stable"):
        hidden[k] |= bool(counts[k]) and 0 < counts[hidden].sum() < SMALLEST_GROUP
    return hidden
