"""What ``evaluate`` and ``validate`` write in their folder, and their one screen of output."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from mlslib.audit.analysis import COLUMNS, Audit
from mlslib.audit.comparison import against_first
from mlslib.commands.outputs import output
from mlslib.commands.terminal import say, show, warn, working
from mlslib.evaluation.claims import ERROR_RATE
from mlslib.evaluation.metrics import ADJUSTED_AUC, METRICS
from mlslib.evaluation.results import Results
from mlslib.outputs import Output, check, replace_tree, write_csv
from mlslib.report.page import PAGE, PARTS, Report, check_report

_FILES = {
    "metrics.csv": "cohort,task,method,metric,mean,low,high,folds,failed_folds,adjusted_for",
    "differences.csv": "cohort,task,method,minus,metric,estimate,low,high,p,p_holm",
    "study.csv": ",".join(COLUMNS),
    "remarks.csv": "cohort,kind,text",
}
_CODES = {
    "Adjusted AUC": ADJUSTED_AUC,
    "Accuracy": "ACC",
    "Sensitivity": "SEN",
    "Specificity": "SPE",
    "Balanced accuracy": "BAC",
    "Positive predictive value": "PPV",
    "Negative predictive value": "NPV",
}
_MOST_ROWS, _MOST_WARNINGS = 4, 3


@dataclass(frozen=True)
class Folder:
    """Where a command will write its results."""

    path: Path
    command: str

    @classmethod
    def checked(cls, out: Path, command: str, source: str) -> Self:
        """The folder, once it is clear that writing in it will work and lose nothing."""
        for name in _FILES:
            output(out / name, command, source)
        check_report(out.expanduser(), command)
        return cls(out.expanduser(), command)

    def write(self, cohort: str, report: Report | Audit, compared: Sequence[Results] = ()) -> None:
        """Write the report, or else a bare comparison's audit, with the CSV files; and sum up."""
        audit, own = (report.audit, report) if isinstance(report, Report) else (report, None)
        check([self.path / name for name in _FILES], self.command)  # so that they are of one run
        with working("Writing"):
            own.write(self.path, self.command) if own else self._remove_report()
        kinds = {"warning": audit.warnings, "conclusion": audit.conclusions, "note": audit.notes}
        tables = (
            [*_metrics(compared), *(_saved_metrics(own) if own else [])],
            _differences(compared),
            audit.frame.query("table != 'methods'").drop(columns="cohort").to_numpy().tolist(),
            [[kind, text] for kind, texts in kinds.items() for text in texts],
        )
        for (name, header), rows in zip(_FILES.items(), tables, strict=True):
            frame = pd.DataFrame([[cohort, *row] for row in rows], columns=header.split(","))
            write_csv(frame, Output(self.path / name, self.command), index=False)
        if own:
            _show_result(own)
        if compared and (not own or len(compared[0].methods) > 1):
            _show_comparison(compared[: _MOST_ROWS if own else None])
        say()
        say(f"Wrote {self.path / (PAGE if own else 'metrics.csv')}, with CSV files beside it.")
        shown = audit.warnings[: _MOST_WARNINGS if own else None]
        for text in [*(own.trial.remarks if own else ()), *shown]:
            warn(text)
        if rest := len(audit.warnings) - len(shown):
            warn(f"The report opens with {rest} more.")

    def _remove_report(self) -> None:
        """An earlier run's report would contradict the new files."""
        check_report(self.path, self.command)
        (self.path / PAGE).unlink(missing_ok=True)
        if (self.path / PARTS).is_dir():
            with tempfile.TemporaryDirectory() as nothing:
                replace_tree(self.path / PARTS, self.command, Path(nothing))


def _show_result(report: Report) -> None:
    trial, measures = report.trial, ["AUC", "Sensitivity", "Specificity"]
    cells = {m: {c.task: c.text() for c in report.audit.cells("result", m)} for m in measures}
    how = "cross-validated" if trial.profile else f"tested on {trial.design or trial.cohort.name}"
    title = f"{trial.method} as saved, {how} (%, with 95% intervals)"
    table = pd.DataFrame(cells).rename_axis("Task").head(_MOST_ROWS)
    rule = trial.models[0].decision
    aim = f"The decisions aim at {rule.rule}." if rule else trial.models[0].describe_rule()
    adjusted = f" Adjusted for {', '.join(trial.adjusted_for)}." * bool(trial.adjusted_for)
    show(title, table, [aim + adjusted])


def _show_comparison(all_results: Sequence[Results]) -> None:
    metric = ADJUSTED_AUC if any(r.leading != "AUC" for r in all_results) else "AUC"
    rows = {}
    for r in all_results:
        clear = against_first(r, metric).query(f"p < {ERROR_RATE}").index
        means = {name: r.interval(name, metric).text(100, ".1f").split()[0] for name in r.methods}
        means |= dict.fromkeys(r.failures(), "failed")
        rows[r.task.name] = {name: text + "*" * (name in clear) for name, text in means.items()}
    title = f"The {metric} (%) of each method; * differs clearly from the first"
    show(title, pd.DataFrame.from_dict(rows, orient="index").rename_axis("Task"))


def _metrics(all_results: Sequence[Results]) -> list[list[Any]]:
    return [
        [r.task.name, method, metric, *astuple(r.interval(method, metric))[:3], len(folds)]
        + [len(r.failures().get(method, [])), ", ".join(r.experiment.extra_columns)]
        for r in all_results
        for method, folds in r.folds.items()
        for metric in dict.fromkeys([r.leading, *METRICS, ADJUSTED_AUC])
    ]


def _saved_metrics(report: Report) -> Iterator[list[Any]]:
    trial = report.trial
    for table in ("result", "calibration", "agreement"):
        for cell in report.audit.cells(table):
            names = cell.row, f"{trial.method} as saved", _CODES.get(cell.measure, cell.measure)
            numbers = astuple(cell.effect)[:3]
            yield [*names, *numbers, len(trial.models), 0, ", ".join(trial.adjusted_for)]


def _differences(all_results: Sequence[Results]) -> list[list[Any]]:
    return [
        [r.task.name, method, r.methods[0], metric, *astuple(gap), p]
        for r in all_results
        for metric in dict.fromkeys([r.leading, "AUC", ADJUSTED_AUC, "BAC"])
        for method, gap, p, _ in against_first(r, metric).itertuples()
    ]
