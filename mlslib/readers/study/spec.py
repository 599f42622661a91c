"""The keys of a study file. A released key keeps its meaning; new keys are optional."""

import re
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec

from mlslib._common import InputError, listing
from mlslib.readers.adni.options import AdniOptions, Count
from mlslib.readers.tables.cells import canonical, whole
from mlslib.readers.tables.delimited import to_utf8
from mlslib.readers.tables.read import opening
from mlslib.readers.tables.table import matches

VERSION = 1
Value = str | int | float | bool
Values = Value | list[Value]
Names = str | list[str]
T = TypeVar("T", bound=msgspec.Struct)


class _Section(msgspec.Struct, forbid_unknown_fields=True, frozen=True, kw_only=True):
    pass


class Source(_Section, frozen=True, kw_only=True):
    r"""The keys that ``[labels]``, ``[subjects]`` and each modality share.

    A section without ``file`` reads the table of ``[labels]``, and inherits these keys from that
    section, except ``missing``.

    Attributes
    ----------
    file : ["lh.txt", "rh.txt"]
        The table, relative to the study file. Several files can add columns, subjects or both.
        ``*`` matches several files, and ``**`` any folders.
    sheet : ["Left", "Right"]
        The sheets of a workbook, or the objects in an R file. ``*`` is a wildcard.
    header : 4
        The row that names the columns. With ``0`` there is none, and they are ``column 1`` and on.
    id : "Code"
        This table's ID column. It can be a sample's ID that the labels' table also lists.
    id_pattern : '_(\d+)$'
        A regular expression whose first group cuts the ID out of longer text.
    visit : "scan_date"
        This table's column of visits. ``false`` gives its rows to every visit.
    time : "MR Delay"
        The column that says when a row was measured.
    time_unit : "days"
        The unit of plain numbers in that column, unless its name has one.
    window : 90
        Match each row to the nearest visit within this many days.
    baseline : true
        Keep one row a person. With codes such as ``bl`` and ``m12`` it is baseline, with screening
        filling its gaps; otherwise it is the earliest.
    keep : { arm = [1, 2] }
        Use only the rows with these values.
    transpose : true
        The rows are features and the columns are subjects.
    names : "Assay"
        The column that names the features, in a long or a transposed table.
    values : "NPX"
        The column of values in a long table, which has a row for each subject and measure.
    missing : [999, "not done"]
        More ways to write a gap. ``{ mmse = [88], age = [] }`` gives them by column, with
        wildcards; an empty list says that no number in that column is a code.
    decimal : ","
        The decimal mark, which settles numbers such as ``1,234``.
    encoding : "cp1251"
        For text that is neither Unicode nor Western Windows.
    """

    file: Names = []
    sheet: Names = []
    header: Count | None = None
    id: str | None = None
    id_pattern: str | None = None
    visit: str | bool | None = None
    time: str | None = None
    time_unit: Literal["days", "weeks", "months", "years"] | None = None
    window: Count | None = None
    baseline: bool | None = None
    keep: dict[str, Values] = {}
    transpose: bool | None = None
    names: str | None = None
    values: str | None = None
    missing: Values | dict[str, Values] = []
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.visit is True:
            raise ValueError("visit takes a column's name, or false")

    def codes(self, column: str) -> set[str] | None:
        """The ways in which a column writes "missing", folded. None says that it has none."""
        if self.missing == []:
            return set()
        given = self.missing if isinstance(self.missing, dict) else {"*": self.missing}
        own = [listed(codes) for pattern, codes in given.items() if matches(pattern, column)]
        if isinstance(self.missing, dict) and [] in own:
            return None
        return {whole(canonical(code)) for codes in own for code in codes}


class Labels(Source, frozen=True, kw_only=True):
    """The keys of ``[labels]``, which holds the diagnosis.

    Attributes
    ----------
    column : "diagnosis"
        The column of diagnoses, with at most 20 classes.
    positive : ["AD"]
        One task: these labels against the rest.
    order : ["none", "mild", "severe"]
        The labels from mildest to most severe, which gives a task for each pair.
    rename : { 1 = "AD", 2 = "NC" }
        Names for codes. Two codes can share a name.
    progression : "outcome"
        A column of ``sMCI`` and ``pMCI``, which adds that task.
    conversion_window : 24
        Derive that task from follow-up: conversion by this month counts. Only first visits stay.
    conversion_from : ["NC"]
        Who can convert; by default those with MCI. For others the classes are ``converter`` and
        ``stable``.
    conversion_to : ["MCI", "AD"]
        What counts as conversion; by default anything more severe.
    min_follow_up : 36
        The months that someone must be followed to count as stable; by default the window.
    max_follow_up : 96
        Visits after this month are ignored.
    """

    column: str
    positive: Values = []
    order: list[Value] = []
    rename: dict[str, str] = {}
    progression: str | None = None
    conversion_window: Count | None = None
    conversion_from: Values = []
    conversion_to: Values = []
    min_follow_up: Count | None = None
    max_follow_up: Count | None = None


class Subjects(Source, frozen=True, kw_only=True):
    """The keys of ``[subjects]``, whose columns describe the subjects and are not features.

    Attributes
    ----------
    demographics : ["sex", "age"]
        Columns that describe the classes in the book.
    covariates : ["age"]
        Columns to adjust the features for.
    site : "centre"
        The column of sites.
    site_pattern : '^[A-Z]+'
        A regular expression that cuts the site out of the ID.
    group : "family"
        Subjects whom folds must keep together. ``false`` stops the search for one person under
        several IDs.
    rename : { sex = { 1 = "male", 2 = "female" } }
        Names for each column's codes.
    """

    demographics: Names = []
    covariates: Names = []
    site: str | None = None
    site_pattern: str | None = None
    group: str | bool | None = None
    rename: dict[str, dict[str, str]] = {}


class Modality(Source, frozen=True, kw_only=True):
    """The keys of ``[modalities.NAME]``, one section for each modality.

    Attributes
    ----------
    columns : ["tau", "ab*"]
        The columns to use; by default every numeric one. ``*`` and ``?`` are wildcards.
    exclude : ["batch"]
        Columns to leave out.
    categories : ["apoe", "smoker"]
        Columns of text or codes to use as categories. Text that ``columns`` names, genotypes such
        as ``3/4``, and a table that has only text are categories already.
    divide_by_icv : false
        Whether FreeSurfer's volumes are divided by the intracranial volume. A column's name, such
        as ``"TIV"``, divides every feature by that column.
    log : true
        Take natural logarithms.
    """

    columns: Names = []
    exclude: Names = []
    categories: Names = []
    divide_by_icv: bool | str = True
    log: bool = False


class TaskSpec(_Section, frozen=True, kw_only=True):
    """The keys of ``[[tasks]]``. Tasks that are listed in this way replace the others.

    Attributes
    ----------
    positive : ["MCI", "AD"]
        The labels on the more severe side.
    negative : ["NC"]
        The labels on the other side.
    name : "Impaired vs NC"
        The task's name; by default its labels.
    """

    positive: Values
    negative: Values
    name: str | None = None


class Study(_Section, frozen=True, kw_only=True):
    """The keys above the first section of a study file.

    Attributes
    ----------
    version : 1
        The study file format.
    name : "My clinic"
        The cohort's name in the book; by default the study file's.
    credit : "Our memory clinic"
        Whose data these are.
    licence : "CC BY 4.0"
        On what terms they may be used.
    simulated : true
        Mark the data as invented.
    id : "subject"
        The ID column; by default the only one with a name such as ``id`` or ``subject``. ``false``
        numbers the rows, if everything is in one table.
    visit : "session"
        The column of repeated visits. Rows are then named ``subject/visit``.
    baseline : true
        Use only each person's first visit that has a diagnosis.
    atlas : "aal"
        The atlas for maps of the brain. By default it is recognised from names such as
        ``Hippocampus_L``, ``lh_insula_area`` or ``Lhippo``.
    pair : ["mri", "pet"]
        The modalities for Zhou's experiments; by default the first two.
    """

    version: int = VERSION
    name: str | None = None
    credit: str = ""
    licence: str = ""
    simulated: bool = False
    id: str | bool | None = None
    visit: str | None = None
    baseline: bool = False
    atlas: Literal["aal", "desikan", "none"] | None = None
    pair: list[str] = []
    labels: Labels | None = None
    subjects: Subjects | None = None
    modalities: dict[str, Modality] = {}
    tasks: list[TaskSpec] = []
    adni: AdniOptions | None = None


SECTIONS: dict[str, type[msgspec.Struct]] = {
    "labels": Labels,
    "subjects": Subjects,
    "modalities": Modality,
    "tasks": TaskSpec,
    "adni": AdniOptions,
}


def listed(value: Any) -> list[Any]:
    """A key that takes one value or a list, as a list."""
    return [] if value is None else value if isinstance(value, list) else [value]


def read_spec(path: Path) -> Study:
    """Parse and check a study file."""
    with opening(path, path.name, "bytes of study file"):
        text = re.sub(r"\r\n?", "\n", to_utf8(path.read_bytes()).decode())
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'{path.name} is not valid TOML: {error}. Text needs "straight quotes", and paths '
            "need forward slashes."
        ) from None
    if isinstance(version := document.get("version"), int) and version > VERSION:
        raise InputError(f"{path.name} has version {version}, which needs a newer mlslib.")
    # Modalities are checked one by one, so that an error can name its section.
    if isinstance(modalities := document.get("modalities"), dict):
        for name, section in modalities.items():
            convert(section, Modality, f"{path.name}, [modalities.{name}]", text)
    return convert(document, Study, path.name, text)


def convert(values: Any, kind: type[T], where: str, text: str = "") -> T:
    """Check values against a section's keys. ``text`` is searched for a wrong key's line."""
    try:
        return msgspec.convert(values, kind)
    except msgspec.ValidationError as error:
        cause, _, at = str(error).partition(" - at `$.")
    section = re.split(r"\W", at)[0]
    place = f"{where}, {at.rstrip('`')}" if at else where
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", cause, re.DOTALL):
        key, known = unknown[1], SECTIONS.get(section, kind).__struct_fields__
        close = get_close_matches(key.lower(), known, n=1)
        hint = f"Did you mean {close[0]!r}?" if close else f"The keys are {listing(known, 20)}."
        if kind is not Study or section:
            hint = "Move it above the first section." if key in Study.__struct_fields__ else hint
        line = re.search(rf"^[ \t\[]*{re.escape(key)}\s*[=.\]]", text, re.MULTILINE)
        place += f", line {text[: line.start()].count(chr(10)) + 1}" if line else ""
        raise InputError(f"{place}: unknown key {key!r}. {hint}")
    cause = cause.replace("Object missing required field", "It needs the key")
    raise InputError(f"{place}: {cause.replace('`object`', 'a section')}.")
