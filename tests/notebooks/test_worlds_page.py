"""The map of worlds: its stored results, and what the page makes of them."""

import pandas as pd
import pytest

from mlslib.evaluation.metrics import METRICS
from mlslib.publish import Chapter
from mlslib.publish.notebooks import Notebook
from mlslib.publish.summary import DEFAULT_COHORTS, REFERENCE

STORED = pd.read_csv(REFERENCE / "worlds.csv")
ADVICE = [
    "little to gain",
    "selects features",
    "When some values are grossly wrong",
    "Use trees",
    "Use Fusion",
]


@pytest.fixture
def unsupported(monkeypatch):
    """The findings that would fail ``--check``."""
    found = []
    monkeypatch.setattr("mlslib.plotting.map.map_figure", lambda *a, **k: None)
    monkeypatch.setattr(Chapter, "_report", lambda _, unsupported: found.extend(unsupported))
    return found


def test_every_declared_world_draw_and_method_is_stored_once(tmp_path):
    page = next(notebook for notebook in Notebook.all() if notebook.name == "worlds")
    names = page.declare({"cohort": "craig-schapiro", "out": tmp_path})
    cells = [names["worlds"], names["draws"], [*names["names"], "Ceiling"]]
    stored = STORED.set_index(["world", "draw", "method"])
    assert sorted(stored.index) == sorted(pd.MultiIndex.from_product(cells))
    assert tuple(stored) == METRICS and not any(names["chapter"].designs.values())


def test_no_method_beats_the_ceiling_unless_the_gaps_tell():
    auc = STORED.query("world != 'Gaps by severity'").pivot(
        index=["world", "draw"], columns="method", values="AUC"
    )
    assert (auc.idxmax(axis=1) == "Ceiling").all()


def test_the_stored_results_bear_out_the_reading(read, unsupported):
    answer = read("worlds", []).answer
    assert not unsupported and all(words in answer for words in ADVICE)


def test_no_advice_is_given_on_shuffled_results(read, unsupported, monkeypatch):
    shuffled = STORED.assign(AUC=STORED["AUC"].sample(frac=1, random_state=0).to_numpy())
    monkeypatch.setattr(Chapter, "stored", lambda *_: shuffled)
    seen = read("worlds", [])
    assert not any(words in seen.answer for words in ADVICE)
    assert len(unsupported) >= len(ADVICE)


def test_a_slice_that_disagrees_fails_the_check_and_added_methods_join(read, unsupported):
    settings = {"cohort": list(DEFAULT_COHORTS), "draws": [1], "added": ["sklearn.svm:SVC"]}
    seen = read("worlds", ["SVC"], edit=("range(101, 105)", "[]"), **settings)
    assert unsupported == ["The slice agrees with the stored results."]
    assert (seen.names["rows"].query("method == 'SVC'")["AUC"] > 0.99).sum() == 11
    assert "SVC" not in seen.tables["worlds-advice"].to_string()
