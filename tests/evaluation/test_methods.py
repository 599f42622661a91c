import re
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from mlslib import InputError, baselines
from mlslib.baselines.filled import FilledClassifier, FilledSVM
from mlslib.cli import main
from mlslib.evaluation import METHODS, Experiment, build, evaluate, method_names
from mlslib.identity import Identifier
from mlslib.models.tuning import Tuned

OWN = """
from mlslib.baselines import Zero

class Mine(Zero):
    grid = {"C": (0.001, 1.0)}

class IMLS(Zero):
    pass

class Needy(Zero):
    def __init__(self, size):
        self.size = size
"""


@pytest.fixture
def own_module(tmp_path, monkeypatch):
    (tmp_path / "own_methods.py").write_text(OWN)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("own_methods", None)


def test_names_differ_in_any_letter_case():
    assert len({name.lower() for name in METHODS}) == len(METHODS)
    assert method_names("hlrr, ZERO,hLRR") == ["hLRR", "Zero"]


def test_the_methods_page_and_the_table_name_the_same_methods():
    page = (Path(__file__).parents[2] / "book" / "methods.md").read_text("utf-8")
    terms = ", ".join(re.findall(r"^(.+)\n: ", page, re.MULTILINE))
    marks = dict(re.findall(r"(\w[\w -]*?)([ †‡]*) \(\w+\)", terms))
    assert set(marks) == {name for name, row in METHODS.items() if row.family != "proposed"}
    for name, mark in marks.items():
        assert method_names([name.lower(), name.upper(), re.sub("[ -]", "", name)]) == [name]
        assert ("‡" in mark) == bool(METHODS[name].reduced)
        model = build(name, None)[name].estimator
        assert ("†" in mark) == isinstance(model, FilledSVM | FilledClassifier)


@pytest.mark.parametrize("name", baselines.__all__)
def test_a_class_name_selects_a_row_that_builds_it(name):
    (model,) = build(name, None).values()
    assert type(model.estimator).__name__ == name


def test_every_row_can_be_stored_and_only_synonyms_share_a_key():
    identify = Identifier()
    keys = {name: identify(model).whole for name, model in build(METHODS, None).items()}
    pairs = {(a, b) for a in keys for b in keys if a < b and keys[a] == keys[b]}
    assert pairs == {("CMLS", "IMLS"), ("ORI", "Zero"), ("iMSF-1", "iMSF-L"), ("iMSF-2", "iMSF-R")}


def test_a_users_class_is_tuned_over_its_grid_and_never_takes_our_name(own_module):
    models = build(["imls", "own_methods:Mine", "own_methods:IMLS"], {"m": ["a"]})
    assert list(models) == ["IMLS", "Mine", "own_methods:IMLS"]
    assert isinstance(models["Mine"], Tuned) and models["Mine"].estimator.modalities == {"m": ["a"]}


def test_any_classifier_gets_only_its_modalities_and_no_gaps(make_cohort):
    cohort = make_cohort(effect=3)
    cohort.X["x0"] = np.where(cohort.y == "ill", 1.0, 0.0)
    models = {
        name: build("sklearn.svm:SVC", {"only": columns})["SVC"]
        for name, columns in (("label", ["x0"]), ("gapped", cohort.modalities["m2"]))
    }
    auc = evaluate([Experiment(cohort, models)], n_jobs=1, progress=False)[0].means()["AUC"]
    assert auc["label"] == 1 and 0.6 < auc["gapped"] < 1


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("imsl", "'imsl' is not a method. Choose from Fusion"),
        ("nowhere:Thing", "cannot be imported: No module named 'nowhere'"),
        ("own_methods:Absent", "cannot be imported"),
        ("sklearn.svm:SVR", "not a scikit-learn classifier"),
        ("own_methods:Needy", "needs a default"),
    ],
)
def test_a_wrong_name_gets_its_cause(own_module, name, message):
    with pytest.raises(InputError, match=message):
        build([name], None)


def test_evaluate_compares_a_users_class(own_module):
    command = (
        "evaluate craig-schapiro --method zero --method own_methods:Mine --no-findings --jobs 1"
    )
    run = CliRunner().invoke(main, command.split(), catch_exceptions=False)
    assert run.exit_code == 0 and "Mine" in run.output and "failed" not in run.output
