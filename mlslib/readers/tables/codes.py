"""Numbers that stand for a gap, such as -4, 88 and 999."""

import numpy as np

from mlslib._common import Array

_NINES = (-99, -999, -9999, -99999)
_REPEATED = {float(digit * n) for digit in "789" for n in range(3, 9)} | {88, 99}
_FRACTIONS = {float(f"{d * n}.{d * k}") for d in "89" for n in (2, 3, 4) for k in (1, 2, 3, 4)}
CODES = frozenset(
    {sign * code for code in _REPEATED | _FRACTIONS for sign in (1, -1)}
    | {*range(-9, 0), -77, -121, -666, -818, 8, 9, *range(95, 99), *range(995, 999)}
)
_SORTED = np.array(sorted(CODES))
_FEWEST_OTHERS = 5


def stray_codes(values: Array) -> list[float]:
    """The well-known codes in a column that cannot be measurements like its other values.

    Such a code is over twice as large as every other value, or recurs more than their range above
    them, or is negative and well clear of a column that otherwise never is. An age of 88, or a
    score of -1 beside 0 and 1, is no code.
    """
    low, high = (extreme.reduce(values, initial=0) for extreme in (np.fmin, np.fmax))
    if low not in CODES and high not in CODES:
        return []
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    is_code = np.isin(distinct, _SORTED)
    rest, codes = distinct[~is_code], distinct[is_code]
    is_signed = bool((rest < 0).any())
    if len(rest) < 2 or counts[~is_code].sum() < _FEWEST_OTHERS:
        return [] if is_signed or set(codes[codes < 0]) - set(_NINES) else list(codes[codes < 0])
    found = []
    size, floor = np.abs(rest).max(), rest[0]
    # Counts and concentrations have long tails, in which a lone large value is no surprise.
    is_skewed = 2 * counts[np.abs(distinct) < size / 4].sum() > counts.sum()
    step = np.median(np.diff(rest[:10]))
    for code, count in sorted(zip(codes, counts[is_code], strict=True), key=lambda c: abs(c[0])):
        is_lone = count < 3 and (is_skewed or abs(code) < 10)
        is_far = abs(code) > (10 if is_lone else 2) * size
        is_far = is_far or (count >= 3 and code > 9 and code - size > size - floor > size / 5)
        if is_far or (code < 0 and not is_signed and floor - code > 2 * step):
            found.append(code)
        else:
            size, floor = max(size, abs(code)), min(floor, code)
            is_signed = is_signed or floor < -1
    # Beside -4, a lone -1 is the same scheme's other code.
    if floor == -1 and min(found, default=0) < 0 and not is_signed:
        found.append(-1.0)
    return sorted(code for code in found if code != 8 or 9 in found)
