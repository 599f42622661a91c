"""``mlslib init``: draft a study file, and check that it can be read."""

import shlex
from pathlib import Path

from mlslib._common import InputError
from mlslib.commands.cohorts import describe, read
from mlslib.commands.terminal import say, warn, working
from mlslib.outputs import Output, check
from mlslib.readers.load import STUDY_FILE
from mlslib.readers.study.draft import NOT_READ, QUESTION, draft_study


def init(folder: Path) -> None:
    """Write ``study.toml`` in a folder that has none."""
    path = folder / STUDY_FILE
    if path.exists() or path.is_symlink():
        raise InputError(f"{path} already exists. Edit it, or rename it to get a new draft.")
    check([path], "init")
    with working(f"Looking at the tables in {folder}"):
        text = draft_study(folder)
    with Output(path, "init").writing() as scratch:
        scratch.write_text(text, "utf-8")
    say(f"Wrote {path}. Its choices are guesses from the files, so read it.")
    for line in text.splitlines():
        if line.startswith((NOT_READ, QUESTION)):
            say(line.removeprefix("# "))
    try:
        say(describe(read(str(path))))
    except InputError as error:
        warn(f"Edit the draft before you evaluate or fit. {error}")
    say(f"Next: mlslib inspect {shlex.quote(folder.as_posix())}")
