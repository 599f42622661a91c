"""Match IDs that different programs have written differently, and cut the visits out of them."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import cast

import pandas as pd

from mlslib._common import InputError, listing
from mlslib.readers.tables.table import Table

_ADNI = re.compile(r"(?:sub-)?(?:adni)?\d{3}_?s_?(\d{4,5})(?:_.*)?")
_BIDS = re.compile(r"sub-([^\W_]+)(?:_(?:[a-z]+-|t1w).*)?")
_FILE = re.compile(r"(?:_t1w?)?(?:\.(?:nii|mgz|mzml|mzxml|raw|wiff|d|cel|bam|edf)(?:\.gz)?)?$")
_WHOLE = re.compile(r"0*(\d+?)(?:\.0)?")
_SCIENTIFIC = re.compile(r"[1-9](\.\d{1,4})?e\+?0?\d")
# The first kind of suffix is surely a visit. The second is one if many people share each.
_SESSION = re.compile(
    r"(.+?)[_/\\-](?:(ses-[^\W_]+|(?:session|visit)[_-]?\d+|baseline|mr\d\d?|[a-z]+\d*_d\d{4})"
    r"|(bl|sc|(?:v|m|tp|y|fu)\d{1,3}))([_./\\].*)?",
    re.IGNORECASE,
)


def bare_id(subject: str) -> str:
    """An ID without letter case, leading zeros, and what BIDS, ADNI, R and file names add."""
    text = subject.lower()
    if not text.isalnum():
        is_path = text.startswith(("/", "./", "../")) or text.endswith("/") or "\\" in text
        if is_path or "/sub-" in text or "." in _FILE.search(text)[0]:  # type: ignore[index]
            text = re.split(r"[/\\]", text.rstrip("/\\"))[-1]
        match = _ADNI.fullmatch(text) or _BIDS.fullmatch(text)
        text = match[1] if match else _FILE.sub("", text)
    if _SCIENTIFIC.fullmatch(text) and float(text).is_integer():
        return str(int(float(text)))
    whole = _WHOLE.fullmatch(text)
    return whole[1] if whole else text


def split_sessions(ids: Sequence[str]) -> dict[str, tuple[str, str]]:
    """The person and visit in each ID that names both, such as ``sub-01_ses-2`` or ``P01_m12``."""
    if "".join(ids).isalnum():
        return {}
    found = {text: m for text in ids if (m := _SESSION.fullmatch(text))}
    unsure = [m for m in found.values() if m[3] and not _ADNI.fullmatch(m[1].lower())]
    people = {m[1] for m in unsure if re.search(r"\d", m[1])}
    if len(people) < max(2, len({m[3] for m in unsure})):
        found = {text: m for text, m in found.items() if m not in unsure}
    # Two runs in one session stay two rows.
    runs = Counter((m[1], m[2] or m[3]) for m in found.values())
    return {
        text: (m[1], (m[2] or m[3]) + (m[4] or "") * (runs[m[1], m[2] or m[3]] > 1))
        for text, m in found.items()
    }


class Roster:
    """Everyone seen so far, each under the spelling of the first table that listed them."""

    def __init__(self) -> None:
        self._exact: dict[str, str] = {}  # by their lower case
        self._bare: dict[str, list[str]] = defaultdict(list)
        self._unindexed: list[str] = []  # Most studies never match loosely, so indexing waits.
        self._sessions: dict[str, tuple[str, str]] = {}

    def __contains__(self, subject: str) -> bool:
        return subject.lower() in self._exact

    def __len__(self) -> int:
        return len(self._exact)

    def first(self, n_people: int) -> list[str]:
        """The first people who were seen."""
        return list(islice(self._exact.values(), n_people))

    def enrol(self, ids: Sequence[str], table: Table) -> tuple[pd.Index, list[str]]:
        """The person in each of a table's IDs, and the visits if any ID names one."""
        # An ID is cut the same way in every table, whatever its neighbours there suggest.
        new = {text.lower(): cut for text, cut in split_sessions(ids).items() if text not in self}
        self._sessions = new | self._sessions
        cuts = [self._sessions.get(t.lower(), (t, "")) for t in ids] if self._sessions else []
        people, loose = self.settle([person for person, _ in cuts] or ids, table.name)
        for own, known in islice(loose.items(), 1):
            table.note(f"{len(loose)} ID(s) matched another spelling, such as {own!r} = {known!r}.")
        visits = [visit for _, visit in cuts]
        return pd.Index(people, dtype=object), visits if any(visits) else []

    def settle(self, subjects: Sequence[str], source: str) -> tuple[list[str], dict[str, str]]:
        """Give each person's ID its settled spelling, and list the loose matches.

        IDs that one table tells apart, such as ``007`` and ``7``, stay apart.
        """
        lowered = list(map(str.lower, subjects))
        if not self._exact:
            self._exact = dict(zip(lowered, subjects, strict=True))
            self._unindexed = list(self._exact.values())
            if len(self) == len(subjects):
                return list(subjects), {}
        if None not in (settled := list(map(self._exact.get, lowered))):
            return cast(list[str], settled), {}
        new = {low: s for low, s in zip(lowered, subjects, strict=True) if low not in self._exact}
        loose = self._match_loosely(new, set(lowered), source)
        added = {low: subject for low, subject in new.items() if low not in loose}
        self._exact |= added
        self._unindexed += added.values()
        people = [loose.get(low) or self._exact[low] for low in lowered]
        return people, {new[low]: known for low, known in loose.items()}

    def _match_loosely(self, new: dict[str, str], own: set[str], source: str) -> dict[str, str]:
        for subject in self._unindexed:
            self._bare[bare_id(subject)].append(subject)
        self._unindexed.clear()
        by_bare, loose = defaultdict(list), {}
        for low in new:
            by_bare[bare_id(low)].append(low)
        for bare, alike in by_bare.items():
            if rivals := [old for old in self._bare[bare] if old.lower() not in own]:
                if len(rivals) + len(alike) > 2:
                    raise InputError(
                        f"{source}: cannot tell how {listing(new[low] for low in alike)} match "
                        f"{listing(rivals)} in the other tables. Keep one row for each subject, "
                        "and spell the IDs alike."
                    )
                loose[alike[0]] = rivals[0]
        return loose
