"""Match subject IDs that different programs have written differently."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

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

    def __contains__(self, subject: str) -> bool:
        return subject.lower() in self._exact

    def __len__(self) -> int:
        return len(self._exact)

    def examples(self) -> str:
        """The first few IDs, for a message."""
        return listing(self._exact.values(), 3)

    def knows_any(self, subjects: Iterable[str]) -> bool:
        """Whether any of these IDs has been seen, in any spelling."""
        return any(subject in self or bare_id(subject) in self._bare for subject in subjects)

    def enrol(self, subjects: Sequence[str], source: str) -> tuple[list[str], dict[str, str]]:
        """Give each of a table's IDs its settled spelling, and list the loose matches.

        IDs that one table tells apart, such as ``007`` and ``7``, stay apart.
        """
        distinct = {subject.lower(): subject for subject in reversed(subjects)}
        new = {low: bare_id(low) for low in reversed(distinct) if low not in self._exact}
        uses = Counter(new.values())
        loose = {}
        for low, bare in new.items():
            rivals = [old for old in self._bare.get(bare, ()) if old.lower() not in distinct]
            if rivals and (len(rivals) > 1 or uses[bare] > 1):
                alike = [distinct[other] for other in new if new[other] == bare]
                raise InputError(
                    f"{source}: cannot tell how {listing(alike)} match {listing(rivals)} in the "
                    "other tables. Keep one row for each subject, and spell the IDs alike."
                )
            if rivals:
                loose[low] = rivals[0]
        for low, bare in new.items():
            if low not in loose:
                self._exact[low] = distinct[low]
                self._bare.setdefault(bare, []).append(distinct[low])
        settled = [loose.get(low) or self._exact[low] for low in map(str.lower, subjects)]
        return settled, {distinct[low]: known for low, known in loose.items()}
