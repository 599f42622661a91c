"""Recognise the tables in a download by their names, and check them by their headers."""

import filecmp
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from mlslib._common import InputError, listing
from mlslib.readers.adni.visits import ID_COLUMNS, VISIT_COLUMNS, Visits, place
from mlslib.readers.tables.read import folder_files, is_table, read_table
from mlslib.readers.tables.table import Table
from mlslib.readers.visits import BASELINE

# The first match wins. Prefixes and dates around a name do not matter.
_NAMES = {
    "TADPOLE": r"TADPOLE_D1_D2",
    "ADNIMERGE": r"ADNIMERGE",
    "DXSUM": r"DXSUM",
    "UCSFFSX51_ADNI1_3T": r"UCSFFSX51_ADNI1_3T",
    "UCSFFSX51": r"UCSFFSX51",
    "UCSFFSX6": r"UCSFFSX6",
    "UCSFFSX7": r"UCSFFSX7",
    "UCSFFSX": r"UCSFFSX(?![A-Z0-9])",
    "BAIPETNMRC": r"BAIPETNMRC(?![A-Z])",
    "BAINMRC": r"BAINMRC",
    "UCBERKELEYFDG_8mm": r"UCBERKELEYFDG_8MM",
    "UCBERKELEYFDG": r"UCBERKELEYFDG",
    "UPENNBIOMK_ROCHE_ELECSYS": r"UPENNBIOMK_ROCHE_ELECSYS",
    "UPENNBIOMK_MASTER_FINAL": r"UPENNBIOMK_MASTER_FINAL",
    "UPENNBIOMK_MASTER": r"UPENNBIOMK_MASTER",
    "UPENNBIOMK9": r"UPENNBIOMK9",
    "UCBERKELEY_AMY": r"UCBERKELEY_AMY",
    "UCBERKELEY_TAUPVC": r"UCBERKELEY_TAUPVC",
    "UCBERKELEY_TAU": r"UCBERKELEY_TAU",
    "UPENN": r"UPENN_PLASMA_FUJIREBIO",
    "C2N": r"C2N_PRECIVITYAD2",
    "UGOT": r"UGOTPTAU181",
    "My_Table": r"MY_TABLE",
} | {
    kind: rf"(^|_){kind}($|\.|_(?!ADNI1|SCORES))"
    for kind in ("APOERES", "PTDEMOG", "MMSE", "ADAS", "CDR", "FAQ", "UWNPSYCHSUM")
}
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
            elif kind := _first_match({v: k for k, v in _NAMES.items()}, file) or _by_header(file):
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
            self._visits[file] = place(
                table, self.baseline_dates if dated else None, kind in _TIMELESS
            )
        return self._visits[file]


def appended(visits: Visits, source: str) -> Visits:
    """The columns that TADPOLE took from another table, under their original names."""
    suffix = re.compile(rf"(.+?)_{source}_\d.*", re.IGNORECASE)
    header = [match[1] if (match := suffix.fullmatch(c)) else "" for c in visits.table.header]
    return replace(visits, table=replace(visits.table, header=header))


def _first_match(patterns: dict[str, str], file: Path) -> str | None:
    stem = re.sub(r"[ -]", "_", file.stem.upper())
    return next((value for pattern, value in patterns.items() if re.search(pattern, stem)), None)


def _by_header(file: Path) -> str | None:
    """Clinica's merged table is named by its user."""
    if file.name.startswith("sub-") or not (
        file.suffix.lower() == ".tsv" or "merge" in file.name.lower()
    ):
        return None
    try:
        table = read_table(file, keys=("participant_id", "session_id"))
    except InputError:
        if "merge" in file.name.lower():
            raise
        return None
    return "Clinica" if _is_clinica(table) else None


def _is_clinica(table: Table) -> bool:
    return (
        "participant_id" in table
        and "session_id" in table
        and table.text("participant_id").str.lower().str.startswith("sub-adni").any()
    )
