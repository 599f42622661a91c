"""The stored results, and when a chapter may use them."""

import json

import pandas as pd
import pytest

from mlslib.evaluation.profiles import PROFILES
from mlslib.publish.notebooks import Notebook
from mlslib.publish.stored import DECLARED, DRAWS, PANEL, stored_evidence, stored_rows
from mlslib.publish.summary import DEFAULT_COHORTS

DEFAULT = {"cohort": list(DEFAULT_COHORTS)}
PAPERS = [book for book in Notebook.all() if book.name.startswith(("zhou", "dong"))]


@pytest.mark.parametrize("profile", PROFILES)
def test_the_stored_results_describe_the_chapters_as_they_are(profile):
    names = [book.declare({"profile": profile}) for book in PAPERS]
    chapters = [found["chapter"] for found in names if "chapter" in found]
    current = {design for own in chapters for design in own.designs if own.elsewhere(design)}
    assert current == set(json.loads(DECLARED.read_text())), "run long_runs/evidence.py"


@pytest.mark.parametrize(("kind", "fewest"), [(PANEL, 10), (DRAWS, 20)])
def test_every_method_ran_on_every_unit(kind, fewest):
    rows = stored_rows(kind)
    assert not rows[["ACC", "AUC"]].isna().any(axis=None)
    for design in ("zhou.complete", "zhou.incomplete", "dong.comparison"):
        counts = pd.crosstab(*rows[rows["design"] == design][["unit", "method"]].to_numpy().T)
        assert len(counts) >= fewest and counts.to_numpy().min() == counts.to_numpy().max()


def test_stored_results_decide_until_the_experiment_is_edited(read):
    def says(**changes):
        seen = read("zhou_complete", ["CMLS"], **DEFAULT, **changes)
        return seen.verdicts["Z1"], "real cohorts" in seen.answer

    losing = read("zhou_complete", [], **DEFAULT)
    assert says() == says(added=["sklearn.svm:SVC"]) == (losing.verdicts["Z1"], True)
    assert says(seed=1) == says(edit=(".select(each.pair)", "")) == ("holds", False)


def test_a_stored_lead_is_the_mean_over_cohorts_of_the_mean_over_folds():
    rows = stored_rows(PANEL).query("design == 'zhou.incomplete'")
    auc = rows.pivot_table("AUC", "unit", "method")
    panel, draws = stored_evidence("zhou.incomplete")
    lead = panel.overall[0].difference("IMLS", "Zero", "AUC")
    assert lead.estimate == pytest.approx((auc["IMLS"] - auc["Zero"]).mean())
    assert not panel.about("AD vs MCI") and len(draws.about("AD vs MCI")[0]) == 20


@pytest.mark.parametrize(
    ("name", "figure", "claim"),
    [("zhou_parameters", "zhou-fig9", "Z14"), ("dong_parameters", "dong-fig3", "D11")],
)
def test_a_finer_sweep_is_drawn_beside_the_stored_coarse_one(name, figure, claim, read):
    seen = read(name, [], draw=[figure], **DEFAULT, profile="standard")
    reference = json.loads((DECLARED.parent / "quick" / "verdicts.json").read_bytes())
    assert len(seen.figures[figure]) >= 4
    assert seen.verdicts[claim] == next(r["verdict"] for r in reference if r["claim"] == claim)
