"""The chapter on ordinary classifiers says what its stored results say."""

import pandas as pd

from mlslib.publish.summary import REFERENCE


def test_the_goals_and_the_answer_weigh_each_cohort_once(read):
    seen, rows = read("beyond_ordinary", []), pd.read_csv(REFERENCE / "ordinary.csv")
    assert not rows.isna().any(axis=None)
    for name, own in (("Held-out", rows[rows["role"] == "held-out"]), ("All", rows)):
        lead = own[own["method"] == "Average"].groupby("cohort")["lead"].mean().mean()
        text = f"{100 * lead:+.1f}".replace("-", "−")
        verdict = "Met" if lead >= 0.01 else "Missed"
        assert seen.tables["ordinary-goals"][name]["1 above the average"] == f"{verdict}: {text}"
        assert f"and {text} (" in seen.answer
    assert "CatBoost" in seen.names["ahead"]["Held-out"]
