"""Gather the analyses of a trial, and write them as a page with its figures and tables."""

import base64
import io
import re
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import sklearn
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib import rc_context
from matplotlib.figure import Figure

from mlslib import __version__
from mlslib.audit.analysis import Audit, Exhibit
from mlslib.audit.cells import Row
from mlslib.audit.markers import markers
from mlslib.audit.next_test import NextTest, what_if
from mlslib.audit.participants import participants
from mlslib.audit.performance import performance
from mlslib.audit.reference import blanked, reference, reference_columns
from mlslib.audit.subgroups import subgroups as by_subgroup
from mlslib.audit.trial import Trial
from mlslib.evaluation.prose import join
from mlslib.evaluation.statistics import Effect
from mlslib.models.steps import model_modalities
from mlslib.outputs import Output, check, check_tree, replace_tree, write_csv
from mlslib.report.figures import figures

PAGE, PARTS = "report.html", "report"
# XML cannot hold control characters, and the others would reverse the text around them.
_UNFIT = re.compile("[\x00-\x08\x0b-\x1f\x7f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")


@dataclass(frozen=True, eq=False)
class Report:
    """Everything that is reported on one model. ``Report.of`` makes one.

    Attributes
    ----------
    trial : Trial
        The model, and the people on whom it was tested.
    audit : Audit
        Every number and sentence of the page. Its warnings are the threats to the result.
    next_test : NextTest or None
        How many people need a further test, if the model can name one.

    Examples
    --------
    >>> from mlslib import load_cohort, shipped
    >>> from mlslib.audit import Trial
    >>> from mlslib.report import Report
    >>> trial = Trial.held_out(shipped(load_cohort("craig-schapiro")), range(100))
    >>> report = Report.of(trial)
    >>> report.audit.cells("result", "AUC")[0].low > 0.5
    True
    >>> report.write("validation")  # doctest: +SKIP
    """

    trial: Trial
    audit: Audit
    next_test: NextTest | None

    @classmethod
    def of(
        cls,
        trial: Trial,
        subgroups: Sequence[str] = (),
        start: Sequence[str] = (),
        costs: Mapping[str, float] | None = None,
        further: Sequence[Audit] = (),
    ) -> Self:
        """Analyse a ``trial``, and add any ``further`` audits, such as ``audit_study``'s.

        ``subgroups`` are more columns to split the results by. The next-test analysis begins from
        the modalities in ``start``, and ``costs`` gives the price of the others.
        """
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # they name subjects
            next_test, tested = _next_test(trial, start, costs)
            parts = [performance(trial), participants(trial), reference(trial), *further]
            parts += [by_subgroup(trial, subgroups), markers(trial), tested]
            parts += [] if trial.profile else [blanked(trial)]
        return cls(trial, Audit.joined(parts), next_test)

    def write(self, out: str | PathLike[str], command: str = "report") -> None:
        """Write ``report.html`` in the folder ``out``, and its figures and tables in ``report/``.

        They replace only unchanged files that were written under the same ``command``.
        """
        out, drawn = Path(out), defaultdict[str, list](list)
        check_report(out, command)
        with tempfile.TemporaryDirectory() as scratch:
            new = Path(scratch)
            for kind, figure in figures(self.trial, self.audit, self.next_test):
                name = f"{kind}-{len(drawn[kind]) + 1}" if drawn[kind] else kind
                drawn[kind].append(_saved(figure, new / "figures" / name))
            for table, cells in self.audit.frame.groupby("table"):
                write_csv(_numbers(cells), new / "tables" / f"{table}.csv")
            page = re.sub(r"\n\s+", "\n", _UNFIT.sub("\ufffd", self._page(drawn)))
            replace_tree(out / PARTS, command, new)
        with Output(out / PAGE, command).writing() as path:
            path.write_text(page, "utf-8")

    def _page(self, drawn: Mapping[str, list[dict[str, str]]]) -> str:
        trial, audit = self.trial, self.audit
        loader = PackageLoader("mlslib.report", ".")
        pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
        pages.filters["listed"] = join
        return pages.get_template("report.html").render(
            trial=trial,
            model=trial.models[0],
            audit=audit,
            exhibits={exhibit.table: exhibit for exhibit in audit.exhibits},
            figures=dict(drawn),
            next_test=self.next_test,
            modalities=model_modalities(trial.models[0]),
            covariates=[name.strip("_") for name in reference_columns(trial.cohort)],
            versions=f"mlslib {__version__} and scikit-learn {sklearn.__version__}",
        )


def check_report(out: Path, command: str) -> None:
    """Refuse a folder in which a report could replace a user's file, whatever figures it has."""
    check([out / PAGE], command)
    kinds = "figures/*.svg", "figures/*.pdf", "tables/*.csv"
    there = [path for kind in kinds for path in (out / PARTS).glob(kind)]
    check_tree(out / PARTS, command, [f"{path.parent.name}/{path.name}" for path in there])


def _next_test(trial: Trial, start: Sequence[str], costs: Any) -> tuple[NextTest | None, Audit]:
    if trial.models[0].outlook is None:
        return None, Audit()
    cohort, y = trial.cohort, trial.cohort.y.to_numpy()
    parts = [what_if(m, X, y[rows], start, costs) for m, X, rows in trial.folds(repeats=False)]
    found = NextTest.of(pd.concat(parts), cohort.subjects[cohort.group] if cohort.group else None)
    cells = [
        Row("next-test", "", str(name)).cell("Balanced accuracy", "percent", Effect(*own))
        for name, *own in found.effects.assign(p=np.nan).itertuples()
    ]
    tables = {"curve": found.curve, "cost": found.cost, "chances": found.calibration}
    cells += [
        Row(f"next-test-{table}", "", str(row)).cell(measure, "number", value)
        for table, frame in tables.items()
        for (row, measure), value in frame.stack().items()
    ]
    caption = "In percent or points, with 95% intervals, among people who have every modality."
    exhibit = Exhibit("next-test", "What further tests gain", "Measure", caption, [found.finding])
    return found, trial.audit(*cells, exhibit)


def _saved(figure: Figure, stem: Path) -> dict[str, str]:
    """Write a figure as SVG and PDF. The page embeds it as an image, in which nothing can run."""
    stem.parent.mkdir(exist_ok=True)
    text = io.StringIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "mlslib"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a browser has more fonts
        figure.savefig(text, format="svg", metadata={"Date": None})
        figure.set_layout_engine("none")
        figure.savefig(stem.with_suffix(".pdf"), metadata={"CreationDate": None})
    svg = _UNFIT.sub("\ufffd", text.getvalue()).encode()
    stem.with_suffix(".svg").write_bytes(svg)
    title = figure.texts[0].get_text().replace("\n", " ")
    return {"name": stem.name, "title": title, "data": base64.b64encode(svg).decode()}


def _numbers(cells: pd.DataFrame) -> pd.DataFrame:
    """One table's cells as plain numbers: a column for each measure, its interval and its p."""
    point = cells.groupby(["task", "row", "measure"]).cumcount().rename("point")
    columns = {}
    for measure, own in cells.set_index(["task", "row", point]).groupby("measure", sort=False):
        columns[measure] = own["estimate"].astype(float)
        known = own[["low", "high", "p"]].dropna(axis=1, how="all").astype(float)
        columns |= {f"{measure}: {field}": values for field, values in known.items()}
    table = pd.concat(columns, axis=1, sort=False).round(6)
    return table if point.any() else table.droplevel("point")
