"""Match subject IDs that different programs have written differently."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

from mlslib._common import InputError, listing

_ID_NAME = re.compile(
    r"((subject|subj|sub|participant|patient|pat|person|record|case|sample|study)[ _.-]?)?"
    r"(id|identifier)|(subject|participant|patient|case)[ _.-]?(no\.?|nr\.?|number|code)"
    r"|subjects?|subj|participant|patient|rid|ptid|eid|mrn"
)
_ADNI = re.compile(r"(?:sub-)?(?:adni)?\d{3}_?s_?(\d{4,5})(?:_.*)?")
_BIDS = re.compile(r"sub-([^\W_]+)(?:_(?:ses-|acq-|run-|t1w).*)?")
_IMAGE = re.compile(r"(?:_t1w?)?(?:\.nii(?:\.gz)?)?$")
_WHOLE = re.compile(r"0*(\d+?)(?:\.0)?")


def is_id_name(column: str) -> bool:
    """Whether a column's name says that it identifies people."""
    return bool(_ID_NAME.fullmatch(column.lower()))


def bare_id(subject: str) -> str:
    """An ID without letter case, leading zeros, and what BIDS, ADNI and image names add."""
    text = subject.lower()
    if not text.isalnum():
        if text.startswith(("/", "./", "../")) or text.endswith("/"):
            text = text.rstrip("/").rpartition("/")[2]
        match = _ADNI.fullmatch(text) or _BIDS.fullmatch(text)
        text = match[1] if match else _IMAGE.sub("", text)
    whole = _WHOLE.fullmatch(text)
    return whole[1] if whole else text


class Roster:
    """Everyone seen so far, each under the spelling of the first table that listed them."""

    def __init__(self) -> None:
        self._exact: dict[str, str] = {}
        self._bare: dict[str, list[str]] = {}
        self._n_indexed = 0

    def __contains__(self, subject: str) -> bool:
        return subject.lower() in self._exact

    def __len__(self) -> int:
        return len(self._exact)

    def examples(self) -> str:
        """The first few IDs, for a message."""
        return listing(self._exact.values(), 3)

    def knows_any(self, subjects: Iterable[str]) -> bool:
        """Whether any of these IDs has been seen, in any spelling."""
        return any(subject in self or self._known_as(bare_id(subject)) for subject in subjects)

    def enrol(self, subjects: Sequence[str], source: str) -> tuple[list[str], dict[str, str]]:
        """Give each of a table's IDs its settled spelling, and list the loose matches.

        IDs that one table tells apart, such as ``007`` and ``7``, stay apart.
        """
        lowered = [subject.lower() for subject in subjects]
        new = {
            low: subject
            for low, subject in zip(lowered, subjects, strict=True)
            if low not in self._exact
        }
        loose = self._match_loosely(new, set(lowered), source) if new and self._exact else {}
        self._exact.update((low, new[low]) for low in new if low not in loose)
        settled = [loose.get(low) or self._exact[low] for low in lowered]
        return settled, {new[low]: known for low, known in loose.items()}

    def _match_loosely(self, new: dict[str, str], own: set[str], source: str) -> dict[str, str]:
        by_bare: dict[str, list[str]] = {}
        for low in new:
            by_bare.setdefault(bare_id(low), []).append(low)
        loose = {}
        for bare, alike in by_bare.items():
            rivals = [old for old in self._known_as(bare) if old.lower() not in own]
            if rivals and len(rivals) + len(alike) > 2:
                raise InputError(
                    f"{source}: cannot tell how {listing(new[low] for low in alike)} match "
                    f"{listing(rivals)} in the other tables. Keep one row for each subject, and "
                    "spell the IDs alike."
                )
            if rivals:
                loose[alike[0]] = rivals[0]
        return loose

    def _known_as(self, bare: str) -> list[str]:
        """The known IDs with this bare form. Most studies never ask, so indexing waits till now."""
        if self._n_indexed < len(self):
            for subject in islice(self._exact.values(), self._n_indexed, None):
                self._bare.setdefault(bare_id(subject), []).append(subject)
            self._n_indexed = len(self)
        return self._bare.get(bare, [])
