"""What several commands share."""

from pathlib import Path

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
