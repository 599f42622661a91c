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
from mlslib.readers.tables.delimited import to_utf8, unreadable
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
    """Where a section's table is, and how to read it. ``file`` defaults to the labels' table."""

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
    """``[labels]``"""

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
    """``[subjects]``"""

    demographics: Names = []
    covariates: Names = []
    site: str | None = None
    site_pattern: str | None = None
    group: str | bool | None = None
    rename: dict[str, dict[str, str]] = {}


class Modality(Source, frozen=True, kw_only=True):
    """``[modalities.NAME]``"""

    columns: Names = []
    exclude: Names = []
    categories: Names = []
    divide_by_icv: bool | str = True
    log: bool = False


class TaskSpec(_Section, frozen=True, kw_only=True):
    """``[[tasks]]``"""

    positive: Values
    negative: Values
    name: str | None = None


class Study(_Section, frozen=True, kw_only=True):
    """A whole study file."""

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


_SECTIONS = {"labels": Labels, "subjects": Subjects, "tasks": TaskSpec, "adni": AdniOptions}


def listed(value: Any) -> list[Any]:
    """A key that takes one value or a list, as a list."""
    return [] if value is None else value if isinstance(value, list) else [value]


def read_spec(path: Path) -> Study:
    """Parse and check a study file."""
    with opening(path, path.name, "bytes of study file"):
        data = to_utf8(path.read_bytes(), path.name)
    try:
        text = data.decode("utf-8-sig")
        document = tomllib.loads("\n".join(re.split(r"\r\n?|\n", text)))
    except UnicodeError as error:
        raise unreadable(path.name, error) from None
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
        key, known = unknown[1], _SECTIONS.get(section, kind).__struct_fields__
        close = get_close_matches(key.lower(), known, n=1)
        hint = f"Did you mean {close[0]!r}?" if close else f"The keys are {listing(known, 20)}."
        if kind is not Study or section:
            hint = "Move it above the first section." if key in Study.__struct_fields__ else hint
        line = re.search(rf"^[ \t\[]*{re.escape(key)}\s*[=.\]]", text, re.MULTILINE)
        place += f", line {text[: line.start()].count(chr(10)) + 1}" if line else ""
        raise InputError(f"{place}: unknown key {key!r}. {hint}")
    cause = cause.replace("Object missing required field", "It needs the key")
    raise InputError(f"{place}: {cause.replace('`object`', 'a section')}.")
