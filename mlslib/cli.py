"""The command line. Heavy imports wait until a command runs, so that help is instant."""

from pathlib import Path
from typing import Any

import click

from mlslib import __version__
from mlslib.commands.streams import sturdy_streams

_SOURCES = (
    "SOURCE is a study file, a folder that holds study.toml, an ADNI download, or a built-in "
    "cohort: simulated, craig-schapiro, bader, abide, darwin or breast."
)
_PATH = click.Path(path_type=Path)
_adjust = click.option(
    "--adjust/--no-adjust",
    default=True,
    show_default=True,
    help="Remove the effects of the site and covariates that the study file names.",
)


class _Commands(click.Group):
    """Shows bad input as one message, without a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with sturdy_streams():
                return super().invoke(ctx)
        except (ValueError, OSError) as error:
            from mlslib._common import InputError
            from mlslib.commands.terminal import plain

            if isinstance(error, BrokenPipeError) or not isinstance(error, InputError | OSError):
                raise  # click ends quietly when a pipe closes
            raise click.ClickException(plain(error)) from None

    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order of use."""
        return list(self.commands)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Diagnosis from incomplete multimodal data, and a book that tests two papers on it."""


@main.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def init(folder: Path) -> None:
    """Draft a study file from the tables in a folder.

    The draft is FOLDER/study.toml, with a comment on each guess. An existing one is never replaced.
    """
    from mlslib.commands.init import init as run

    run(folder)


@main.command(epilog=_SOURCES)
@click.argument("source")
@click.option(
    "--labels/--no-labels",
    default=True,
    help="With --no-labels, read the files as predict does: nobody needs a diagnosis.",
)
@click.option("--out", type=_PATH, metavar="CSV", help="Also write a row for each subject.")
def inspect(source: str, labels: bool, out: Path | None) -> None:
    """Show what was read, who was excluded, and who has what."""
    from mlslib.commands.inspect import inspect as run

    run(source, labels, out)


@main.command(epilog=_SOURCES)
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
@_adjust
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


@main.command(epilog=_SOURCES)
@click.argument("source")
@click.option("--out", type=_PATH, required=True, metavar="MODEL", help="The model file to write.")
@click.option(
    "--method",
    type=click.Choice(["fusion", "imls", "hlrr", "zero", "knn"], case_sensitive=False),
    default="fusion",
    show_default=True,
    help="An hlrr or knn model contains training rows, so it is as private as the data.",
)
@click.option(
    "--task",
    metavar="NAME",
    help='Learn the two sides of one task, such as "AD vs NC". [default: every diagnosis]',
)
@_adjust
def fit(source: str, out: Path, method: str, task: str | None, adjust: bool) -> None:
    """Train a model on all subjects, and save it."""
    from mlslib.commands.fit import fit as run

    run(source, out, method, task, adjust)


@main.command(epilog=_SOURCES)
@click.argument("model", type=_PATH)
@click.argument("source")
@click.option(
    "--out",
    type=_PATH,
    default="predictions.csv",
    show_default=True,
    metavar="CSV",
    help="The file to write, with a row for each subject.",
)
@click.option(
    "--any-diagnosis",
    is_flag=True,
    help="Also score subjects whose diagnosis the model is not for, such as MCI with an AD vs NC "
    "model.",
)
def predict(model: Path, source: str, out: Path, any_diagnosis: bool) -> None:
    """Score new subjects with a model that fit saved.

    Each subject gets a class, its probability and the modalities used. SOURCE needs no labels, and
    may lack whole modalities. Modalities and columns are matched to the model's by name. A subject
    whose values are on another scale, or whose diagnosis the model is not for, gets a reason.
    """
    from mlslib.commands.predict import predict as run

    run(model, source, out, any_diagnosis)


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
    help="The book goes in its html folder. All but the results folder holds aggregates only.",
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
