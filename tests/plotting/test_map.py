import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

from mlslib.evaluation.evidence import Sample
from mlslib.plotting.map import by_world, map_figure, plot_map, standings


def draws(means, noise=0.01, seed=0):
    rng = np.random.default_rng(seed)
    luck = rng.normal(0, 0.03, (10, 1))  # shared by all methods, so pairing must remove it
    values = list(means.values()) + (luck - luck.mean()) + rng.normal(0, noise, (10, len(means)))
    return pd.DataFrame(values, columns=list(means))


def ranked(table):
    return standings(Sample("", "", {"AUC": table}))


def test_a_planted_winner_stands_alone_and_the_ceiling_is_no_method():
    table = draws({"a": 0.75, "Ceiling": 0.9, "b": 0.8, "c": 0.76})
    found = ranked(table)
    assert found["level"].to_dict() == {"b": True, "c": False, "a": False}
    low, high = stats.ttest_rel(table["b"], table["a"]).confidence_interval()
    assert found.loc["a", ["behind", "margin"]].tolist() == pytest.approx(
        [(low + high) / 2, (high - low) / 2]
    )


def test_a_method_as_good_as_any_seldom_loses_its_frame():
    equal = dict.fromkeys("abcdefgh", 0.8) | dict.fromkeys("wxyz", 0.7)
    framed = [ranked(draws(equal, seed=seed)).loc["a", "level"] for seed in range(150)]
    assert np.mean(framed) >= 0.95


def test_the_map_prints_each_gap_and_marks_a_failure():
    tables = {
        "one": draws({"$a$": 0.8, "Zero": 0.77, "c": 0.6, "Ceiling": 0.85}, 1e-4),
        "two": draws({"$a$": 0.66, "Zero": 0.7, "c": 0.9, "Ceiling": 0.95}, 1e-4),
    }
    tables["two"].loc[3, "c"] = np.nan
    rows = pd.concat(tables, names=["world", "draw"]).reset_index()
    rows = rows.melt(["world", "draw"], var_name="method", value_name="AUC")
    ax = plot_map(by_world(rows), ax=Figure().subplots())
    names = dict(zip(ax.get_yticks(), (t.get_text() for t in ax.get_yticklabels()), strict=True))
    shown = {}
    for text in ax.texts:
        row = min(names, key=lambda y: abs(y - text.get_position()[1]))
        shown.setdefault(names[row], []).append(text.get_text())
    assert shown == {
        "Ceiling": ["85", "95"],
        "Best AUC": ["80", "70"],
        "Zero": ["3", "0"],
        "$a$": ["0", "4"],
        "c": ["20", "×"],
        "95%: ±": ["0.0", "0.0"],
    }
    framed = {(int(p.get_x()), names[int(p.get_y()) + 0.5]) for p in ax.patches}
    assert framed == {(0, "$a$"), (1, "Zero")}
    assert "Simulated data · 10 draws" in map_figure(rows).texts[1].get_text()
