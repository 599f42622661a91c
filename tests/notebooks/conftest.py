"""Run a whole notebook on made-up scores, and keep what its reader would see."""

import html
import re
import zlib
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest

from mlslib._common import bundled
from mlslib.cohort import simulate
from mlslib.evaluation import Results
from mlslib.evaluation.fold import Fold
from mlslib.publish import Chapter, page
from mlslib.publish import chapter as chapters
from mlslib.publish.notebooks import Notebook


@cache
def small_cohort():
    return simulate(scale=0.3)


def made_up(experiment, wins):
    """A winner is nearly always right and weights planted features; a loser is the opposite."""
    planted = experiment.X.columns.isin(experiment.cohort.planted)
    folds = {name: [] for name in experiment.estimators}
    for name, own in folds.items():
        good = wins(name, experiment.task.name)
        rng = np.random.default_rng(zlib.crc32(name.encode()))
        for _, test in experiment.splits:
            sides = 2.0 * experiment.y[test] - 1
            scores = (sides if good else -sides) + rng.normal(0, 0.4, len(test))
            seconds = {"tune": 1.0, "fit": 9.0 if good else 0.5, "predict": 0.1}
            arrays = {
                "weights": (planted == good) * rng.uniform(1, 2, len(planted)),
                "seconds_hypergraph": np.array(3.0),
                "seconds_svm": np.array(1.0),
            }
            own.append(Fold(scores, seconds=seconds, arrays=arrays))
    return Results(experiment, folds)


@pytest.fixture
def read(monkeypatch, tmp_path):
    """``read(page, wins)`` runs a notebook in which the methods that ``wins`` names do well."""

    def run(name, wins, edit=("", ""), draw=(), **parameters):
        seen = SimpleNamespace(answer="", verdicts={}, tables={}, figures={})

        def display(item, metadata=None):
            for row in (metadata or {}).get("mlslib", {}).get("verdicts", ()):
                seen.verdicts[row["claim"]] = row["verdict"]
            if "tip answer" in item.data:
                seen.answer = html.unescape(re.sub("<[^>]+>", " ", item.data))

        def figure(_, label, panels, caption):
            seen.figures[label] = list(panels) if label in draw else None

        favoured = wins if callable(wins) else lambda method, _: method in wins
        monkeypatch.setattr(page, "display", display)
        monkeypatch.setattr(chapters, "evaluate", lambda es, _: [made_up(e, favoured) for e in es])
        monkeypatch.setattr(Chapter, "figure", figure)
        monkeypatch.setattr(Chapter, "table", lambda _, k, t, *a, **b: seen.tables.update({k: t}))
        # Drawing is slow, and is looked at only where a test asks for it.
        for function in ("comparison_figure", "differences_figure") if not draw else ():
            monkeypatch.setattr(f"mlslib.plotting.{function}", lambda *a, **k: None)
        notebook = Notebook(bundled("notebooks") / f"{name}.py")
        assert edit[0] in notebook.text
        names = {"__name__": "__main__"}
        for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
            exec(cell.source.replace(*edit), names)
            if "parameters" in cell.metadata.get("tags", ()):
                names |= {"cohort": small_cohort(), "out": tmp_path} | parameters
        seen.names = names
        return seen

    return run
