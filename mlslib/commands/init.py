"""``mlslib init``: draft a study file, and check that it can be read."""

import shlex
from pathlib import Path

from mlslib._common import InputError
from mlslib.commands.cohorts import describe, read
from mlslib.commands.outputs import refuse_unwritable
from mlslib.commands.terminal import say, warn, working
from mlslib.readers.load import STUDY_FILE
from mlslib.readers.study.draft import draft_study


def init(folder: Path) -> None:
    """Write ``study.toml`` in a folder that has none."""
    path = folder / STUDY_FILE
    if path.exists() or path.is_symlink():
        raise InputError(f"{path} already exists. Edit it, or rename it to get a new draft.")
    refuse_unwritable(folder, path)
    with working(f"Looking at the tables in {folder}"):
        text = draft_study(folder)
    with path.open("x", encoding="utf-8") as file:
        file.write(text)
    say(f"Wrote {path}. Its choices are guesses from the files, so read it.")
    try:
        say(describe(read(str(path))))
    except InputError as error:
        warn(f"Edit the draft before you evaluate or fit. {error}")
    say(f"Next: mlslib inspect {shlex.quote(str(folder))}")
