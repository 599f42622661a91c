"""When a visit took place, and what became of those followed up: for study files and ADNI alike."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from mlslib._common import InputError
from mlslib.readers.tables.cells import keyword, number, readings

# Time is counted in months from baseline, and screening comes just before it.
BASELINE, SCREENING = 0, -1
DAY = 12 / 365.25
UNITS = {"day": DAY, "week": 7 * DAY, "month": 1, "year": 12}
WINDOW_DAYS = 180
MILDER, SAME, CONVERTED = range(3)
_UNIT = r"(d|days?|wk|weeks?|m|mo|months?|y|yr|years?)"
_WORDS = dict.fromkeys(("bl", "baseline"), BASELINE)
_WORDS |= dict.fromkeys(("sc", "scmri", "screen", "screening"), SCREENING)


@dataclass(frozen=True)
class FollowUp:
    """How conversion is judged, in months.

    Attributes
    ----------
    window : int
        Conversion by this month counts.
    least : int or None
        Stable means followed this long, by default to the end of the window.
    most : int or None
        What happens after this month is ignored.
    """

    window: int
    least: int | None = None
    most: int | None = None

    def __post_init__(self) -> None:
        if self.most is not None and self.most < max(self.window, self.least or 0):
            raise InputError(
                "max_follow_up cannot be less than conversion_window or min_follow_up."
            )

    def outcome(self, later: Sequence[tuple[float, float]], names: Sequence[str]) -> str:
        """What the month and stage of each later diagnosis amount to.

        ``names`` are those of a converter and of someone stable.
        """
        seen = sorted(visit for visit in later if self.most is None or visit[0] <= self.most)
        if any(after < before for before, after in pairwise([SAME, *(s for _, s in seen)])):
            return "reverter"
        if converted := [month for month, stage in seen if stage == CONVERTED]:
            return names[0] if converted[0] <= self.window else "late converter"
        least = self.window if self.least is None else self.least
        is_stable = any(stage == SAME and month >= least for month, stage in later)
        return names[1] if is_stable else "undetermined"


@cache
def month_of(code: str) -> float:
    """The month that a code such as ``bl``, ``ses-M012``, ``6 months`` or ``MR_d0755`` names."""
    text = _bare(code)
    if found := re.fullmatch(rf"(?:.*[ _-])?{_UNIT}[ _-]?(\d+)", text):
        unit, count = found.groups()
    elif found := re.fullmatch(rf"(\d+)[ _-]?{_UNIT}(?:[ _-].*)?", text):
        count, unit = found.groups()
    else:
        return _WORDS.get(text, np.nan)
    return int(count) * next(size for name, size in UNITS.items() if name[0] == unit[0])


def visit_key(code: str) -> str:
    """The form in which visits are compared: ``ses-01`` is ``1``, and ``M000`` is ``bl``."""
    text = _bare(code)
    if re.fullmatch(r"bl|baseline|m0+", text):
        return "bl"
    return re.sub(r"(?<![\d.])0+(?=\d)", "", text)


def natural_order(code: str) -> str:
    """A key that sorts ``V2`` before ``V10`` and ``pre`` before ``post``. Other words tie."""
    text = _bare(code)
    if not re.search(r"\d", text):
        return "~" * text.startswith(("post", "follow"))
    if readings(text):
        return f"{number(text) + 1e9:020.6f}"
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), text)


def _bare(code: str) -> str:
    return re.sub(r"^(ses-|(session|visit)[ _-]?(?=.))|([ _]visit)?_arm_\d+$", "", keyword(code))
