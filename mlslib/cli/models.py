"""The commands that make and use a saved model."""

from pathlib import Path

import click

from mlslib.cli.options import PATH, SOURCES, adjusting


@click.command(epilog=SOURCES)
@click.argument("source")
@click.option("--out", type=PATH, required=True, metavar="MODEL", help="The model file to write.")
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
@adjusting
def fit(source: str, out: Path, method: str, task: str | None, adjust: bool) -> None:
    """Train a model on all subjects, and save it."""
    from mlslib.commands.fit import fit as run

    run(source, out, method, task, adjust)


@click.command(epilog=SOURCES)
@click.argument("model", type=PATH)
@click.argument("source")
@click.option(
    "--out",
    type=PATH,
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


COMMANDS = (fit, predict)
