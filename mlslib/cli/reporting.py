"""The commands that measure a model."""

from pathlib import Path
from typing import Any

import click

from mlslib.cli.models import deciding, planning
from mlslib.cli.options import PATH, SOURCES, adjusting, out_folder

_grouping = click.option(
    "--subgroup",
    "subgroups",
    multiple=True,
    metavar="COLUMN",
    help="Also report the results by this column or feature. Demographics, covariates, the site "
    "and the available modalities always are. Repeatable.",
)


@click.command(epilog=SOURCES)
@click.argument("source")
@click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="NAME",
    help="Any of the book's methods, or a class of your own as package.module:Class. Repeat it "
    "for several; each is tested against the first. Your own alone join the default ones. The "
    "report is on the first that fit can save. "
    "[default: fusion, imls, zero; and hlrr, knn up to 2,000 subjects]",
)
@click.option(
    "--task",
    "tasks",
    multiple=True,
    metavar="NAME",
    help='A task that inspect lists, such as "AD vs NC". Repeat it for several; the report is on '
    "the first. [default: compare on all, and report on a model of every diagnosis]",
)
@click.option(
    "--profile",
    type=click.Choice(["quick", "standard", "paper"]),
    default="quick",
    show_default=True,
    help="5 folds, 10 folds 3 times, or 10 folds 10 times. No effect with --hold-out.",
)
@click.option(
    "--hold-out",
    multiple=True,
    metavar="COLUMN=VALUE",
    help="Train on everyone else and test on these people, such as site=Berlin or phase=ADNI3, in "
    "place of cross-validation. Repeat it to hold out more. One model is fitted, so --profile, "
    "--seed and --jobs have no effect.",
)
@adjusting
@deciding
@_grouping
@planning
@click.option(
    "--report/--no-report",
    default=True,
    show_default=True,
    help="Without the report, only the methods are compared.",
)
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
    show_default=True,
    metavar="N",
    help="Test the model against chance, refitting it on N shuffles of the labels.",
)
@click.option(
    "--seed",
    type=click.IntRange(0),
    default=0,
    show_default=True,
    metavar="N",
    help="Seeds the folds. No effect with --hold-out.",
)
@out_folder(
    "evaluation", "For the report, the CSV files, and the folds from which a later run resumes."
)
@click.option(
    "--jobs", type=click.IntRange(1), metavar="N", help="Processes to use. [default: all cores]"
)
def evaluate(jobs: int | None, **options: Any) -> None:
    """Measure the model that fit would save, and write a report.

    The report, report.html, opens with the result and anything that threatens it. The model is
    cross-validated, and compared with other methods on the same folds.
    """
    if options["permutations"] and not (options["findings"] and options["report"]):
        raise click.UsageError("--permutations needs the findings and the report.")
    if options["hold_out"] and (
        options["permutations"] or options["methods"][1:] or options["tasks"][1:]
    ):
        raise click.UsageError("--hold-out tests one method on one task, without --permutations.")
    if options["hold_out"] and not options["report"]:
        raise click.UsageError("--hold-out compares no methods, so drop --no-report.")
    from mlslib.commands.evaluate import Request
    from mlslib.commands.evaluate import evaluate as run

    run(Request(jobs=jobs or -1, **options))


@click.command(epilog=SOURCES)
@click.argument("model", type=PATH)
@click.argument("source")
@_grouping
@planning
@out_folder("validation", "For the report and the CSV files.")
def validate(model: Path, **options: Any) -> None:
    """Test a saved model on new subjects, and write a report.

    MODEL is a file from fit. SOURCE holds labelled subjects whom it has not seen. Their modalities,
    columns and diagnoses are matched to the model's by name.
    """
    from mlslib.commands.validate import validate as run

    run(model, **options)


COMMANDS = (evaluate, validate)
