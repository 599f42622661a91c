"""The command line. Heavy imports wait until a command runs, so that help is instant."""

from pathlib import Path
from typing import Any

import click

from mlslib import __version__


class _Commands(click.Group):
    """Shows bad input as one message, without a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (ValueError, OSError) as error:
            from mlslib._common import InputError

            if isinstance(error, InputError | OSError):
                raise click.ClickException(str(error)) from None
            raise


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Diagnosis from incomplete multimodal data, and a book that tests two papers on it."""


@main.command()
@click.option(
    "--cohort",
    "sources",
    multiple=True,
    metavar="SOURCE",
    help="A built-in cohort, a study file or an ADNI folder. Repeat it for several. "
    "[default: simulated and craig-schapiro]",
)
@click.option(
    "--profile",
    type=click.Choice(["quick", "standard", "paper"]),
    default="quick",
    show_default=True,
    help="How many folds and settings.",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="build",
    show_default=True,
    help="The book goes in its html folder; only that folder is safe to share.",
)
@click.option("--jobs", type=click.IntRange(1), help="Processes to use. [default: all cores]")
def reproduce(sources: tuple[str, ...], profile: str, out: Path, jobs: int | None) -> None:
    """Run every experiment and build the book."""
    try:
        from mlslib.report.notebooks import BuildError
        from mlslib.report.reproduce import DEFAULT_COHORTS
        from mlslib.report.reproduce import reproduce as build
    except ModuleNotFoundError as error:
        raise click.ClickException(
            f"The book needs {error.name}. Install mlslib with its 'book' extra: "
            "pip install '.[book]' in a clone."
        ) from None
    try:
        page = build(sources or DEFAULT_COHORTS, profile, out, jobs or -1, click.echo)
    except BuildError as error:
        raise click.ClickException(str(error)) from None
    click.echo(f"The book is at {page}")
