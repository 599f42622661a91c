"""The command that builds the book."""

from typing import Any

import click

from mlslib.cli.options import out_folder


@click.command()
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
@out_folder(
    "build", "The book goes in its html folder. All but the results folder holds aggregates only."
)
@click.option("--jobs", type=click.IntRange(1), help="Processes to use. [default: all cores]")
@click.option("--scheduler", metavar="ADDRESS", help="Fit on this Dask scheduler's workers.")
@click.option(
    "--method",
    "added",
    multiple=True,
    metavar="NAME",
    help="Add a method to every comparison: one of the book's, or your own as "
    "package.module:Class. It takes no part in the papers' claims. Repeat it for several.",
)
@click.option(
    "--recompute",
    is_flag=True,
    help="Compute the long experiments again, instead of showing their stored results.",
)
@click.option("--check", is_flag=True, help="Fail if the results have drifted from the reference.")
def reproduce(sources: tuple[str, ...], jobs: int | None, **options: Any) -> None:
    """Run every experiment and build the book."""
    try:
        from mlslib.publish.notebooks import BuildError
        from mlslib.publish.reproduce import DEFAULT_COHORTS
        from mlslib.publish.reproduce import reproduce as build
    except ModuleNotFoundError as error:
        raise click.ClickException(
            f"The book needs {error.name}. Install mlslib with its 'book' extra: "
            "pip install '.[book]' in a clone."
        ) from None
    from mlslib.commands.terminal import say

    try:
        page = build(sources or DEFAULT_COHORTS, n_jobs=jobs or -1, tell=say, **options)
    except BuildError as error:
        raise click.ClickException(str(error)) from None
    click.echo(f"The book is at {page}")
