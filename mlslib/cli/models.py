"""The commands that make and use a saved model."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from mlslib.cli.options import PATH, SOURCES, adjusting


def _numbers(_: Any, __: Any, given: tuple[str, ...]) -> dict[str, float]:
    """``NAME=NUMBER`` for each use of an option. A number alone has an empty name."""
    pairs = (text.rpartition("=") for text in given)
    found = {name: click.FLOAT(number) for name, _, number in pairs}
    if len(found) < len(given):
        raise click.BadParameter("it is given twice for the same name.")
    return found


def deciding(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options of a decision rule. The command gets them as one argument, ``rule``."""

    @click.option(
        "--sensitivity",
        type=float,
        metavar="SHARE",
        help="Set the threshold to find this share of the positive class, such as 0.9. "
        "[default: the best balance of sensitivity and specificity]",
    )
    @click.option(
        "--specificity",
        type=float,
        metavar="SHARE",
        help="Set it to clear this share of the negative class. With --sensitivity there are two "
        'thresholds, to rule out and to rule in, and "uncertain" between them.',
    )
    @click.option(
        "--cost-ratio",
        type=float,
        help="How many false alarms are as bad as one miss. 1 gives the most probable class.",
    )
    @wraps(command)
    def with_rule(sensitivity: float, specificity: float, cost_ratio: float, **rest: Any) -> None:
        from mlslib.models.decision import DecisionRule

        command(rule=DecisionRule(sensitivity, specificity, cost_ratio), **rest)

    return with_rule


def planning(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options of the next-test analysis, ``start`` and ``costs``."""
    text = "A modality that everyone starts with, when asking which test to order next. Repeatable."
    return click.option("--start", multiple=True, metavar="MODALITY", help=text)(_costing(command))


_costing = click.option(
    "--cost",
    "costs",
    multiple=True,
    callback=_numbers,
    metavar="MODALITY=NUMBER",
    help="What a test costs, so that the next test is the best for its price. Repeatable. "
    "[default: 1]",
)
choosing_method = click.option(
    "--method",
    type=click.Choice(["fusion", "imls", "hlrr", "zero", "knn"], case_sensitive=False),
    default="fusion",
    show_default=True,
    help="An hlrr or knn model contains training rows, so it is as private as the data.",
)
_model_out = click.option(
    "--out", type=PATH, required=True, metavar="MODEL", help="The model file to write."
)


@click.command(epilog=SOURCES)
@click.argument("source")
@_model_out
@choosing_method
@click.option(
    "--task",
    metavar="NAME",
    help='Learn the two sides of one task, such as "AD vs NC". [default: every diagnosis]',
)
@adjusting
@deciding
def fit(**options: Any) -> None:
    """Train a model on all subjects, and save it."""
    from mlslib.commands.fit import fit as run

    run(**options)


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
@click.option(
    "--explain/--no-explain",
    default=True,
    show_default=True,
    help="Name each subject's next test, and the markers behind their score.",
)
@_costing
def predict(model: Path, **options: Any) -> None:
    """Score new subjects with a model that fit saved.

    MODEL is that file. Each subject gets a decision, probabilities, the markers behind them, and
    the absent modality most likely to change the decision. SOURCE needs no labels, and may lack
    whole modalities. Modalities and columns are matched to the model's by name. A subject whose
    values are on another scale, or whose diagnosis the model is not for, gets a reason.
    """
    from mlslib.commands.predict import predict as run

    run(model, **options)


@click.command(epilog=SOURCES)
@click.argument("model", type=PATH)
@click.argument("source", required=False)
@_model_out
@click.option(
    "--prevalence",
    multiple=True,
    callback=_numbers,
    metavar="[CLASS=]SHARE",
    help="The share of the positive class, such as 0.1; or repeat it to give each class's. "
    "[default: as in SOURCE]",
)
def recalibrate(model: Path, source: str | None, out: Path, prevalence: dict[str, float]) -> None:
    """Adapt a saved model to a new site or prevalence.

    MODEL is a file from fit. SOURCE holds labelled subjects of the new site, whom the model has not
    seen. Give it, or --prevalence, or both. The decisions keep their aim, such as a sensitivity.
    """
    from mlslib.commands.fit import recalibrate as run

    run(model, source, out, prevalence[""] if [*prevalence] == [""] else prevalence or None)


COMMANDS = (fit, predict, recalibrate)
