"""Recognise the tables in a download by their names, and check them by their headers."""

import filecmp
import re
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from mlslib._common import InputError, listing
from mlslib.readers.adni.visits import ID_COLUMNS, VISIT_COLUMNS, Visits, place
from mlslib.readers.tables.read import folder_files, is_table, read_table
from mlslib.readers.visits import BASELINE

# Most tables are known by the name of their kind, with any prefix and date. The first match wins.
_KINDS = (
    "TADPOLE", "ADNIMERGE", "DXSUM",
    "UCSFFSX51_ADNI1_3T", "UCSFFSX51", "UCSFFSX6", "UCSFFSX7", "UCSFFSX",
    "BAIPETNMRC", "BAINMRC", "UCBERKELEYFDG_8mm", "UCBERKELEYFDG",
    "UPENNBIOMK_ROCHE_ELECSYS", "UPENNBIOMK_MASTER_FINAL", "UPENNBIOMK_MASTER", "UPENNBIOMK9",
    "UCBERKELEY_AMY", "UCBERKELEY_TAUPVC", "UCBERKELEY_TAU", "UPENN", "C2N", "UGOT", "My_Table",
)  # fmt: skip
_WHOLE_WORDS = ("APOERES", "PTDEMOG", "MMSE", "ADAS", "CDR", "FAQ", "UWNPSYCHSUM")
_PATTERNS = {
    "TADPOLE": "TADPOLE_D1_D2",
    "UCSFFSX": "UCSFFSX(?![A-Z0-9])",
    "BAIPETNMRC": "BAIPETNMRC(?![A-Z])",
    "UPENN": "UPENN_PLASMA_FUJIREBIO",
    "C2N": "C2N_PRECIVITYAD2",
    "UGOT": "UGOTPTAU181",
} | {kind: rf"(^|_){kind}($|\.|_(?!ADNI1|SCORES))" for kind in _WHOLE_WORDS}
_NAMES = {_PATTERNS.get(kind, kind.upper()): kind for kind in _KINDS + _WHOLE_WORDS}
DIAGNOSIS_TABLES = ("DXSUM", "ADNIMERGE", "TADPOLE", "Clinica", "My_Table")
_TIMELESS = ("APOERES", "PTDEMOG")
_REFUSED = {
    r"_DICT|DATADIC": "it is a dictionary",
    r"UCSFFSL": "in a longitudinal table, later scans inform the baseline values",
    r"BAIPETNMRCFDG": "it has no regional values",
    r"^PARTICIPANTS$": (
        "it holds the screening group and no later visits, so it cannot give sMCI and pMCI. "
        "Use DXSUM, or the table from Clinica's merge-tsv"
    ),
}


class Download:
    """The tables in an ADNI folder, or one merged table. Each is read when it is first needed."""

    def __init__(self, path: Path) -> None:
        self.name = path.name
        self.notes: list[str] = []
        self.files: dict[str, list[Path]] = {}
        self.refused: set[Path] = set()
        self._visits: dict[Path, Visits] = {}
        if not path.exists():
            raise InputError(f"The ADNI folder {path} does not exist.")
        unknown = []
        for file in folder_files(path) if path.is_dir() else [path]:
            if not is_table(file):
                unknown += [file.name] * (file.suffix != ".toml")
            elif reason := _first_match(_REFUSED, file):
                self.notes.append(f"{file.name} is not used: {reason}.")
                self.refused.add(file)
            elif kind := _first_match(_NAMES, file) or _by_header(file):
                self.files.setdefault(kind, []).append(file)
            else:
                unknown.append(file.name)
        if unknown:
            self.notes.append(f"Not recognised as ADNI tables: {listing(unknown, 20)}.")

    def choose(self, option: str, choice: str, kinds: list[str]) -> str:
        """The kind of table that an option names. Naming a file also sets its rivals aside."""
        present = [kind for kind in kinds if kind in self.files]
        for kind in present:
            if choice.lower() == kind.lower():
                return kind
        wanted = "/" + choice.lower().replace("\\", "/")
        for kind in present:
            if named := [f for f in self.files[kind] if f.as_posix().lower().endswith(wanted)]:
                self.files[kind] = named
                return kind
        raise InputError(
            f"{option} = {choice!r} is not among the tables for {option} in {self.name}: "
            f"{listing(present, 20) or 'there are none'}."
        )

    def opened(self) -> list[Visits]:
        """The tables that have been read."""
        return list(self._visits.values())

    def each(self, *kinds: str, dated: bool = False) -> Iterator[Visits]:
        """Read the tables of these kinds that the download has."""
        return (self.open(kind, dated) for kind in kinds if kind in self.files)

    @cached_property
    def baseline_dates(self) -> pd.Series:
        """Each participant's date of baseline."""
        dates = pd.Series(dtype="datetime64[us]")
        for visits in self.each(*DIAGNOSIS_TABLES):
            found = visits.dates("EXAMDATE", "examination_date")[visits.month == BASELINE]
            first = found.groupby(visits.rid).min()
            dates = dates.combine_first(first) if len(dates) else first
        return dates

    def open(self, kind: str, dated: bool = False) -> Visits:
        """Read the table of this kind. With ``dated``, rows without a visit code go by date."""
        file, *others = self.files[kind]
        if rivals := [other for other in others if not filecmp.cmp(file, other, shallow=False)]:
            raise InputError(
                f"{self.name} has several downloads of {kind}: "
                f"{listing(f'{f.parent.name}/{f.name}' for f in [file, *rivals])}. Remove all but "
                "one, or name one with the option diagnosis, mri, pet or csf."
            )
        if file not in self._visits:
            table = read_table(file, keys=ID_COLUMNS + VISIT_COLUMNS)
            self.notes += table.notes
            table = replace(table, notes=self.notes)
            table.note(f"read {len(table)} rows as {kind}.")
            self._visits[file] = place(table, lambda: self.baseline_dates, dated, kind in _TIMELESS)
        return self._visits[file]


def appended(visits: Visits, source: str) -> Visits:
    """The columns that TADPOLE took from another table, under their original names."""
    suffix = re.compile(rf"(.+?)_{source}_\d.*", re.IGNORECASE)
    header = [match[1] if (match := suffix.fullmatch(c)) else "" for c in visits.header]
    return replace(visits, header=header)


def _first_match(patterns: dict[str, str], file: Path) -> str | None:
    stem = re.sub(r"[ -]", "_", file.stem.upper())
    return next((value for pattern, value in patterns.items() if re.search(pattern, stem)), None)


def _by_header(file: Path) -> str | None:
    """Clinica's merged table is named by its user."""
    is_merged = "merge" in file.name.lower()
    if (is_merged or file.suffix.lower() == ".tsv") and not file.name.startswith("sub-"):
        with nullcontext() if is_merged else suppress(InputError):
            table = read_table(file, keys=("participant_id", "session_id"))
            ids = table.text(table.first_of("participant_id")).str.lower()
            if "session_id" in table and ids.str.startswith("sub-adni").any():
                return "Clinica"
    return None
