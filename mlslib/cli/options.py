"""What several commands share."""

from pathlib import Path
from typing import Any

import click

SOURCES = (
    "SOURCE is a study file, a folder that holds study.toml, an ADNI download, or a built-in "
    "cohort: simulated, craig-schapiro, bader, abide, darwin or breast."
)
PATH = click.Path(path_type=Path)
adjusting = click.option(
    "--adjust/--no-adjust",
    default=True,
    show_default=True,
    help="Remove the effects of the site and covariates that the study file names.",
)


def out_folder(default: str, text: str) -> Any:
    """The option ``--out`` of a command that writes several files."""
    folder = click.Path(file_okay=False, path_type=Path)
    return click.option("--out", type=folder, default=default, show_default=True, help=text)
