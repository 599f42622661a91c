"""The commands that only read a study."""

from pathlib import Path

import click

from mlslib.cli.options import PATH, SOURCES


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def init(folder: Path) -> None:
    """Draft a study file from the tables in a folder.

    The draft is FOLDER/study.toml, with a comment on each guess. An existing one is never replaced.
    """
    from mlslib.commands.init import init as run

    run(folder)


@click.command(epilog=SOURCES)
@click.argument("source")
@click.option(
    "--labels/--no-labels",
    default=True,
    help="With --no-labels, read the files as predict does: nobody needs a diagnosis.",
)
@click.option("--out", type=PATH, metavar="CSV", help="Also write a row for each subject.")
def inspect(source: str, labels: bool, out: Path | None) -> None:
    """Show what was read, who was excluded, and who has what."""
    from mlslib.commands.inspect import inspect as run

    run(source, labels, out)


COMMANDS = (init, inspect)
