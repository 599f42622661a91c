"""The answer of the chapter on the next test follows its numbers."""

import pandas as pd
import pytest

from mlslib.publish import Chapter


@pytest.mark.parametrize(
    "scale, words",
    [
        (1, ["95% of the gain", "meets the aim", "worse in 2 of", "better in 0", "was 100% where"]),
        (0.5, ["48% of the gain", "falls short", "worse in 0 of", "better in 2", "and 45% where"]),
    ],
)
def test_the_answer_pools_the_report_cases_in_which_a_test_helps(scale, words, read, monkeypatch):
    rows = [
        ("report", "strong", 0.8, 0.05, 0.1 * scale),
        ("report", "weak", 0.6, 0.05, 0.09 * scale),
        ("report", "unhelped", 0.8, -0.05, 0.0),
        ("development", "early", 0.8, 0.05, 0.0),
        ("shuffled", "strong", 0.5, -0.05, 0.0),
        ("shuffled", "weak", 0.5, 0.05, 0.0),
    ]
    cases = pd.DataFrame(rows, columns=["role", "cohort", "base", "low", "chosen"])
    bins = {"role": ["report", "report", "development"], "Chance": "any", "people": [30, 10, 50]}
    stored = {
        "next_test": cases.assign(start="mri", default=True, gain=0.1, doubtful=0.07, ideal=0.08),
        "next_test_chances": pd.DataFrame(bins).assign(stated=0.2, changed=[0.2, 0.4, 1]),
    }
    monkeypatch.setattr(Chapter, "stored", lambda _, name: stored[name])
    edit = "shipped(study, study.tasks[0])", "shipped(study, study.tasks[0], 'zero')"
    seen = read("beyond_next_test", [], edit)
    for text in [*words, "In 2 real", "uncertain gave 70%", "within 5.0 points", "in 1 of 2 cases"]:
        assert text in seen.answer
    assert ("no better than plain uncertainty" in seen.answer) == (scale < 1)
    gain = seen.names["result"].effects["estimate"]["Gain from testing everyone"]
    assert f"by {100 * gain:+.1f} points".replace("-", "−") in seen.answer
