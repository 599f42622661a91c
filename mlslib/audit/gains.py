"""What does each modality add, for the people who have it?"""

from collections.abc import Iterator, Sequence

from mlslib.audit.analysis import Analysis, Audit, Exhibit, Setup
from mlslib.audit.cells import Cell, as_family, row_for
from mlslib.audit.paired import AUC_GAIN, KEY, changes, gain, too_few_complete
from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.balance import people
from mlslib.evaluation.claims import ERROR_RATE
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.metrics import ADJUSTED_AUC
from mlslib.evaluation.prose import count
from mlslib.evaluation.results import Results
from mlslib.grouping import pattern_name


def _design(task: Cohort, setup: Setup) -> Iterator[Experiment | str]:
    """Each modality added to the first, and to all the others, on subjects who have them all."""
    first, *others = names = list(task.modalities)
    if not others:
        yield "It has one modality, so none can be added."
        return
    sets = [([first, other], [other]) for other in others if len(others) > 1] + [(names, names)]
    for present, dropped in sets:
        same = task.select(present).complete()
        smaller = {
            f"without {name}": setup.build({m: same.modalities[m] for m in present if m != name})
            for name in dropped
        }
        experiment = setup.experiment(same, smaller)
        yield too_few_complete(experiment) or experiment


def _measure(_: Cohort, all_results: Sequence[Results]) -> Iterator[Cell]:
    """A task's gains are one family of tests."""
    by_task: dict[str, list[Cell]] = {}
    for results in all_results:
        (full, *smaller), names = results.methods, list(results.cohort.modalities)
        for model in smaller:
            name = model.removeprefix("without ")
            rest = [m for m, other in enumerate(names) if other != name]
            to = pattern_name(names, rest) if len(rest) < 3 else "all the others"
            row = row_for("gains", results, f"{name} added to {to}", model, full)
            areas = results.table(ADJUSTED_AUC).mean(skipna=False)
            by_task.setdefault(results.task.name, []).extend(
                [
                    row.count(people(results.cohort)),
                    row.cell("Adjusted AUC without", "percent", areas[model]),
                    row.cell("Adjusted AUC with", "percent", areas[full]),
                    gain(row, results, model, full),
                ]
            )
    for cells in by_task.values():
        yield from as_family(cells)


def _describe(audit: Audit) -> Iterator[Exhibit]:
    gains = audit.cells("gains", AUC_GAIN)
    main = [cell for cell in gains if cell.task == gains[0].task]
    sentence = f"For {main[0].task} in {audit.name}, {changes(main, 'addition')}"
    if others := gains[len(main) :]:
        clear = [f"{c.row} in {c.task}, by {c.text()}" for c in others if c.p < ERROR_RATE]
        share = count(len(clear), len(others), "addition")
        listed = f"{': ' if len(clear) <= 3 else ', such as '}{'; '.join(clear[:3])}" * bool(clear)
        sentence += f" In the other tasks, it clearly changes for {share}{listed}."
    caption = f"{audit.method} with and without a modality, on the same people and folds. {KEY}"
    yield Exhibit("gains", "What each modality adds", "Comparison", caption, [sentence])


GAINS = Analysis("Gain from each modality", _design, _measure, _describe)
