"""The commands that measure a model."""

from pathlib import Path
from typing import Any

import click

from mlslib.cli.options import SOURCES, adjusting


@click.command(epilog=SOURCES)
@click.argument("source")
@click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="NAME",
    help="Any of the book's methods, or a class of your own as package.module:Class. Repeat it "
    "for several; each is tested against the first. Your own alone join the default ones. "
    "[default: fusion, imls, zero; and hlrr, knn up to 2,000 subjects]",
)
@click.option(
    "--task",
    "tasks",
    multiple=True,
    metavar="NAME",
    help='A task that inspect lists, such as "AD vs NC". Repeat it for several. [default: all]',
)
@click.option(
    "--profile",
    type=click.Choice(["quick", "standard", "paper"]),
    default="quick",
    show_default=True,
    help="5 folds, 10 folds 3 times, or 10 folds 10 times.",
)
@adjusting
@click.option(
    "--findings/--no-findings",
    default=True,
    show_default=True,
    help="Also analyse the study itself: its gaps, its sites, and what each modality adds.",
)
@click.option(
    "--permutations",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="Test IMLS against chance on the first task, refitting it on N shuffles of the labels.",
)
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="Seeds the folds.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="evaluation",
    show_default=True,
    help="For the CSV files, and the fitted folds from which a later run resumes.",
)
@click.option(
    "--jobs", type=click.IntRange(1), metavar="N", help="Processes to use. [default: all cores]"
)
def evaluate(jobs: int | None, **options: Any) -> None:
    """Compare methods by nested cross-validation.

    Prints each method's accuracy on each task with 95% intervals, and warns of anything in the
    study that makes those figures misleading.
    """
    if options["permutations"] and not options["findings"]:
        raise click.UsageError("--permutations is one of the findings, so drop --no-findings.")
    from mlslib.commands.evaluate import Request
    from mlslib.commands.evaluate import evaluate as run

    run(Request(jobs=jobs or -1, **options))


COMMANDS = (evaluate,)
