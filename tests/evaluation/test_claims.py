import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from mlslib.evaluation.answers import by_verdict, what_changes, who_leads
from mlslib.evaluation.claims import Claim, Comparison, Verdict, beats, decide, detectable, judge
from mlslib.evaluation.evidence import Evidence, Sample
from mlslib.evaluation.statistics import friedman_nemenyi, t_effect


def measured(points, error, **more):
    return Comparison("rival", "AUC", t_effect(points / 100, error / 100, 19), **more)


def source(name, noise=0.5, **leads):
    """Twenty units on which "ours" is this many points above each rival."""
    rng = np.random.default_rng(0)
    wobble = noise * stats.zscore(rng.normal(size=(20, len(leads))), ddof=1)
    table = pd.DataFrame(80 - np.array(list(leads.values())) + wobble, columns=list(leads))
    sample = Sample(name, "", dict.fromkeys(["ACC", "AUC"], table.assign(ours=80) / 100))
    return Evidence(name, [sample], {"task": sample})


@pytest.mark.parametrize(
    ("comparisons", "verdict"),
    [
        ([measured(3, 0.5)], "holds"),
        ([measured(-3, 0.5)], "reversed"),
        ([measured(0.1, 0.2)], "no difference to speak of"),
        ([measured(-0.5, 0.1)], "no difference to speak of"),
        ([measured(1, 1)], "unresolved"),
        ([measured(np.nan, np.nan)], "unresolved"),
        ([measured(3, 0.5), measured(1, 1)], "unresolved"),
        ([measured(3, 0.5), measured(0, 0.2)], "holds in part"),
        ([measured(3, 0.5), measured(-3, 0.5), measured(1, 1)], "reversed"),
        ([measured(-2.2, 1)], "reversed"),
        ([measured(-2.2, 1), *[measured(0, 1)] * 5], "unresolved"),
        ([measured(3, 0.5, margin=0.03)], "holds"),
        ([measured(3, 0.5, margin=0.07)], "smaller than claimed"),
        ([measured(3, 0.5, margin=0.07, headroom=0.05)], "cannot be tested here"),
    ],
)
def test_the_rule(comparisons, verdict):
    assert decide(comparisons) == verdict


@pytest.mark.parametrize(
    ("points", "error", "verdict"),
    [(0.2, 0.2, "holds"), (3, 0.5, "reversed"), (-3, 0.5, "reversed"), (1.2, 0.3, "unresolved")],
)
def test_a_claim_of_equality(points, error, verdict):
    assert decide([measured(points, error)], of_equality=True) == verdict


@given(st.lists(st.tuples(st.floats(-9, 9), st.floats(0.1, 3)), min_size=1, max_size=6))
def test_a_claim_and_its_opposite_never_both_hold(effects):
    forwards, backwards = (decide([measured(k * a, b) for a, b in effects]) for k in (1, -1))
    assert forwards != Verdict.HOLDS or backwards == Verdict.REVERSED


def test_the_strongest_source_that_can_tell_decides():
    claim = Claim("X1", "1", "Ours is best.", beats("ours", ["a"]))
    vague, against, simulated = source("panel", 9, a=1), source("panel", a=-3), source("draws", a=3)
    assert judge(claim, [against, simulated])[:2] == ("reversed", "panel")
    verdict, decided_by, shown = judge(claim, [vague, simulated])
    assert (verdict, decided_by) == ("holds", "draws")
    assert "panel, the lead in ACC is +1.0 (−3.2 to +5.2)" in shown
    assert "could have been missed" in shown
    assert judge(Claim("X2", "1", "", beats("ours", ["a"], task="other")), [against])[0] == (
        "cannot be tested here"
    )


def test_a_margin_beyond_the_ceiling_cannot_be_tested():
    draws = source("draws", a=2, Ceiling=-1)
    assert judge(Claim("X", "", "", beats("ours", ["a"], margin=0.02)), [draws])[0] == "holds"
    verdict, _, shown = judge(Claim("X", "", "", beats("ours", ["a"], margin=0.05)), [draws])
    assert verdict == "cannot be tested here" and "the most is 3.0" in shown


def test_the_sentences_count_who_is_ahead_level_and_behind():
    evidence = [source("ten cohorts", a=4, b=3, c=0, d=-3)]
    assert who_leads(evidence, "ours", "abcd") == [
        "On ten cohorts, ours is not the best choice: its AUC is ahead of 2 rivals "
        "(a and b), level with 1 (c) and behind 1 (d)."
    ]
    assert "ours is a sound choice" in who_leads(evidence, "ours", "ac")[0]
    assert "cannot be told apart" in who_leads(evidence, "ours", "c")[0]
    assert what_changes(evidence, "It", "ours", "d").startswith("It hurts on ten cohorts: −3.0")
    assert "no difference to speak of" in what_changes(evidence, "It", "ours", "c")


def test_a_lead_of_the_detectable_size_is_found_four_times_in_five():
    noise = np.random.default_rng(0).normal(size=(4000, 200))
    size = detectable(t_effect(0, 200**-0.5, 199), 0.01)
    assert (stats.ttest_1samp(noise + size, 0, axis=1).pvalue < 0.01).mean() == pytest.approx(
        0.8, abs=0.03
    )


def test_a_sample_averages_a_units_rows_and_keeps_failures():
    rows = pd.DataFrame(
        [(u, m, v) for u in "xyz" for m, v in (("b", 0.6), ("b", 0.8), ("a", 0.5), ("a", 0.5))],
        columns=["unit", "method", "AUC"],
    )
    sample = Sample.of(rows, "unit", "", "")
    assert sample.methods == ["b", "a"] and len(sample) == 3
    assert sample.difference("b", "a", "AUC").estimate == pytest.approx(0.2)
    rows.loc[0, "AUC"] = np.nan
    assert np.isnan(Sample.of(rows, "unit", "", "").interval("b", "AUC").estimate)


def test_nemenyis_p_is_five_percent_at_the_critical_difference():
    ranking = friedman_nemenyi(
        pd.DataFrame(np.random.default_rng(0).random((12, 5)) + np.arange(5) / 9)
    )
    assert ranking.lead(4, 0).estimate > 0
    ranking.mean_ranks[0] = ranking.mean_ranks[4] + ranking.critical_difference
    assert ranking.lead(4, 0).p == pytest.approx(0.05) and ranking.lead(4, 0).low == pytest.approx(
        0
    )


def test_the_overview_names_each_main_claim_under_its_verdict():
    rows = [
        ("X10", "Ten.", False, "unresolved", ""),
        ("X2", "Two.", False, "unresolved", ""),
        ("X1", "One.", False, "holds", "draws"),
        ("X3", "Three.", False, "reversed", "panel"),
        ("X4", "Four.", True, "holds", "draws"),
    ]
    verdicts = pd.DataFrame(rows, columns=["claim", "statement", "aside", "verdict", "decided_by"])
    assert by_verdict(verdicts) == [
        "These hold on draws. One (X1).",
        "These are reversed on panel. Three (X3).",
        "The data are too few to settle X2 and X10.",
    ]
