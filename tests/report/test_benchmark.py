import numpy as np
import pandas as pd
import pytest

from mlslib.evaluation.benchmark import SHARES, contenders
from mlslib.evaluation.profiles import PROFILES
from mlslib.report import benchmark

METHODS = list(contenders(None, PROFILES["quick"]))


def table_with(fusion):
    """Two cohorts at two shares. Forest is the best rival but for IMLS, which wins the last."""
    cases = [(cohort, share) for cohort in "ab" for share in (0, 0.5)]
    rows = []
    for (cohort, share), ours in zip(cases, fusion, strict=True):
        auc = {"Fusion": ours, "Forest": 0.8, "IMLS": 0.85 if (cohort, share) == cases[-1] else 0.7}
        rows += [(cohort, share, method, auc.get(method, 0.6)) for method in METHODS]
    return pd.DataFrame(rows, columns=["cohort", "share", "method", "AUC"])


@pytest.mark.parametrize(
    ("fusion", "met"),
    [
        ([0.83, 0.83, 0.83, 0.83], [True, True, True]),
        ([0.83, 0.83, 0.83, 0.81], [True, True, False]),
        ([0.801, 0.801, 0.801, 0.83], [False, True, True]),
        ([0.79, 0.79, 0.79, 0.95], [True, False, True]),
    ],
)
def test_each_goal_is_judged_on_its_own(fusion, met):
    standing = benchmark.Standing.of(table_with(fusion))
    assert [found for _, found in standing.goals.values()] == met
    assert standing.rival == "Forest"
    assert standing.margin.estimate == pytest.approx(np.mean(fusion) - 0.8)


def test_the_finding_follows_the_results():
    losing = benchmark.finding("held-out", table_with([0.75] * 4))
    assert "is −5.0" in losing and "Forest is first" in losing and "the best in 4." in losing
    winning = benchmark.finding("held-out", table_with([0.9] * 4))
    assert "Fusion is first" in winning and "best in all 4 cases" in winning


def test_a_failure_is_never_averaged_away():
    with pytest.raises(ValueError, match="failed"):
        benchmark.Standing.of(table_with([0.9, 0.9, 0.9, np.nan]))


def test_the_stored_results_are_whole_and_can_be_drawn():
    stored = benchmark.stored()
    development, held_out = (set(stored[role]["cohort"]) for role in ("development", "held-out"))
    assert "craig-schapiro" in development and "bader" in held_out and not development & held_out
    for role, table in stored.items():
        assert len(table) == table["cohort"].nunique() * len(SHARES) * len(METHODS)
        assert benchmark.leads_table(table).shape == (table["cohort"].nunique(), len(SHARES))
        lines = benchmark.mean_figure(role, table).axes[0].lines
        assert [line.get_label() for line in lines] == METHODS
        assert np.mean(lines[0].get_ydata()) == pytest.approx(
            100 * table.loc[table["method"] == "Fusion", "AUC"].mean()
        )
