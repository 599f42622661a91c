"""Check where a command will write, before it starts its work."""

from pathlib import Path

from mlslib._common import InputError
from mlslib.outputs import Output, check
from mlslib.readers.load import STUDY_FILE, built_in_name
from mlslib.readers.study.sources import Sources
from mlslib.readers.study.spec import read_spec
from mlslib.readers.tables.excel import WORKBOOK_SUFFIXES
from mlslib.readers.tables.read import TABLE_SUFFIXES


def output(path: Path, command: str, source: str | None) -> Output:
    """The file to write, once it is clear that writing it will work and lose nothing."""
    path = path.expanduser()
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        raise InputError(f"{path}: mlslib writes no workbooks. Tables are CSV, which Excel opens.")
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a folder or a device. Give --out the name of a file.")
    if path.exists() and any(file.exists() and path.samefile(file) for file in _inputs(source)):
        raise InputError(f"{path} is one of the input files. Choose another --out.")
    check([path], command)
    return Output(path, command)


def _inputs(source: str | None) -> list[Path]:
    """The source itself, and the tables that a study file names."""
    if source is None or built_in_name(source):
        return []
    path = Path(source).expanduser()
    path = path / STUDY_FILE if path.is_dir() else path
    if not path.is_file() or path.suffix.lower() in TABLE_SUFFIXES:
        return [path]
    study = read_spec(path)
    sources = Sources(study, path.parent, path.name, labelled=False)
    sections = [s for s in (study.labels, study.subjects, *study.modalities.values()) if s]
    return [path, *(file for s in sections if s.file for file, _ in sources.files(s))]
