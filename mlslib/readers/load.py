"""Load a cohort by name, from a study file or from an ADNI download."""

from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from msgspec import structs

from mlslib._common import InputError, bundled, listing
from mlslib.cohort.cohort import Cohort
from mlslib.cohort.craig_schapiro import craig_schapiro
from mlslib.cohort.simulator import simulate
from mlslib.readers import public
from mlslib.readers.adni.options import AdniOptions
from mlslib.readers.assemble import KNOWN_DIAGNOSIS, unlabelled
from mlslib.readers.study.downloads import fetch
from mlslib.readers.study.read import read_study
from mlslib.readers.study.spec import Study, convert, read_spec
from mlslib.readers.tables.read import TABLE_SUFFIXES, folder_files, is_table

STUDY_FILE = "study.toml"
_FORCED = "builtin:"


def _downloaded(name: str, labels: bool = True) -> Cohort:
    path = bundled("data") / "studies" / f"{name}.toml"
    return read_study(read_spec(path), fetch(name), path.name, labels)


BUILT_IN: dict[str, Callable[[], Cohort]] = {
    "simulated": simulate,
    "craig-schapiro": craig_schapiro,
    "bader": lambda: _downloaded("bader"),
    "abide": lambda: _downloaded("abide"),
    "darwin": lambda: public.darwin(fetch("darwin")),
    "breast": lambda: public.breast(fetch("breast")),
}


def built_in_name(source: str | PathLike[str]) -> str | None:
    """The built-in cohort that ``load_cohort(source)`` gives, or None for a user's own.

    A folder of that name with a study file or tables comes first, as any other path would.
    ``builtin:NAME`` always means the built-in cohort.
    """
    if not isinstance(source, str) or (name := source.removeprefix(_FORCED)) not in BUILT_IN:
        return None
    own = Path(source)
    is_shadowed = (own / STUDY_FILE).exists() or any(map(is_table, folder_files(own)))
    return None if is_shadowed and name == source else name


def load_cohort(source: str | PathLike[str], *, labels: bool = True, **options: Any) -> Cohort:
    """Load a cohort.

    Parameters
    ----------
    source : str or path
        ``"craig-schapiro"`` (real, bundled), ``"simulated"`` (the shape of ADNI-1), ``"bader"``,
        ``"abide"``, ``"darwin"`` or ``"breast"`` (real, downloaded on first use); a study file,
        or a folder that holds ``study.toml``; or an ADNI folder or merged table. A folder of
        tables comes before a built-in cohort of its name; write ``"builtin:bader"`` for that.
    labels : bool
        With ``False``, subjects need no diagnosis, ``y`` is NaN and there are no tasks. Any
        diagnoses that the files give are in ``subjects["known_diagnosis"]``.
    **options
        For ADNI, the keys of a study file's ``[adni]`` section, such as ``phases``,
        ``conversion_window`` and ``amyloid``. They override a study file's.

    Raises
    ------
    InputError
        When a file is wrong or ambiguous. The message names the file, row, column and cause.

    Examples
    --------
    >>> from mlslib import load_cohort
    >>> load_cohort("craig-schapiro")
    Cohort('craig-schapiro', 333 subjects, features {proteins: 124, csf: 3, risk: 4})
    """
    if name := built_in_name(source):
        _refuse_options(options, name)
        if name in ("bader", "abide"):  # Some of their subjects have no diagnosis.
            return _downloaded(name, labels)
        cohort = BUILT_IN[name]()
        if labels:
            return cohort
        subjects = cohort.subjects.assign(**{KNOWN_DIAGNOSIS: cohort.y})
        return replace(cohort, y=unlabelled(cohort.X.index), subjects=subjects, tasks=())
    study, path = _locate(source)
    if source in BUILT_IN and path.is_dir():
        raise InputError(
            f"{source} is a built-in cohort, and also a folder here that has no {STUDY_FILE}. "
            f"Write {_FORCED}{source} for the first, or ./{source} for the second."
        )
    if study.adni is None:
        _refuse_options(options, path.name)
    else:
        given = {k: list(v) if isinstance(v, tuple | set) else v for k, v in options.items()}
        adni = convert(structs.asdict(study.adni) | given, AdniOptions, "load_cohort")
        study = structs.replace(study, adni=adni)
    name = study.name or ("ADNI" if study.adni else path.stem)
    return read_study(structs.replace(study, name=name), path.parent, path.name, labels)


def _locate(source: str | PathLike[str]) -> tuple[Study, Path]:
    """The study, and the path that it came from."""
    path = Path(source).expanduser().absolute()
    try:
        exists = str(source) != "" and path.exists()
        path = path / STUDY_FILE if exists and (path / STUDY_FILE).is_file() else path
    except OSError as error:
        raise InputError(f"{source} cannot be read: {error.strerror}.") from None
    if not exists:
        raise InputError(
            f"Unknown cohort {str(source)!r}: there is no such file or folder, and the built-in "
            f"cohorts are {listing(BUILT_IN)}."
        )
    if path.is_dir() or path.suffix.lower() in TABLE_SUFFIXES:
        return Study(adni=AdniOptions(folder=str(path))), path
    return read_spec(path), path


def _refuse_options(options: dict[str, Any], source: str) -> None:
    if options:
        raise InputError(f"Options such as {listing(options)} are for ADNI, which {source} is not.")
