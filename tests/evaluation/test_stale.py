"""The store serves a fold only for the code that would run now."""

import importlib
import os
import subprocess
import sys

import numpy as np
import pytest
from distributed import LocalCluster
from IPython.core.interactiveshell import InteractiveShell
from joblib import Parallel, delayed
from sklearn.preprocessing import FunctionTransformer

from mlslib import IMLS, IMLSCV, InputError, identity
from mlslib.baselines.pca import PCA
from mlslib.evaluation import Experiment, Store, evaluate
from mlslib.evaluation.runner import job_keys
from mlslib.identity import Identifier
from mlslib.solvers import lasso_qp

CELL = '''
import enum, functools, os
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dasum
from scipy.stats import norm
from sklearn.base import BaseEstimator, ClassifierMixin

CONSTANT = 1
WEIGHTS = np.array([1.0])
WORDS = {"one", "two", "three"}

class Side(enum.Enum):
    UP = 1

class Pair(NamedTuple):
    left: int = 1

@dataclass(frozen=True, slots=True)
class Settings:
    field: int = 1

@functools.cache
def cached():
    return 1  # cached

def helper(default=1):
    """Words."""
    total: float = np.prod([k for k in (1, 1) if "one" in WORDS], dtype=float)
    return default * total * cached() * 1  # helper

def make(held):
    return lambda: held

closure = make(1)

class Base(ClassifierMixin, BaseEstimator):
    attribute = 1

    @property
    def sign(self):
        return self.attribute * 1  # property

class Mine(Base):
    def __init__(self, given=None):
        self.given = given

    def fit(self, X, y):
        self.factor_ = 1  # method
        return self

    def decision_function(self, X):
        factors = CONSTANT, WEIGHTS[0], Side.UP.value, Pair().left, Settings().field, helper()
        factors += closure(), super().sign, self.factor_, self.given(), self.once
        factors += (dasum([norm.cdf(99)]),)
        return np.full(len(X), np.prod(factors))

    @functools.cached_property
    def once(self):
        return 1  # once

model = Mine(lambda: 1)
'''
EDITS = (
    *("CONSTANT = 1", "array([1", "UP = 1", "left: int = 1", "field: int = 1", "1  # cached"),
    *("default=1", "1  # helper", "make(1", "attribute = 1", "1  # property", "1  # method"),
    *("lambda: 1", "1  # once"),
)
METHOD = """
import numpy as np
from sklearn.base import BaseEstimator
{top}

class Mine(BaseEstimator):
    def fit(self, X, y):
        return self

    def decision_function(self, X):
        {inside}
        return np.full(len(X), {value})
"""


def run_cell(text):
    exec(text, namespace := {"__name__": "__main__"})
    return namespace


def simple(value="1", top="", inside=""):
    return run_cell(METHOD.format(top=top, inside=inside, value=value))["Mine"]()


@pytest.fixture
def score(make_cohort, tmp_path):
    """The constant that an estimator scores, through one store."""

    def score(estimator, n_jobs=1, **options):
        experiment = Experiment(make_cohort(), {"mine": estimator}, n_folds=1)
        results = evaluate([experiment], Store(tmp_path / "store"), n_jobs, False, **options)[0]
        assert results.folds["mine"][0].error is None
        return results.folds["mine"][0].scores[0]

    return score


@pytest.fixture
def package(tmp_path, monkeypatch):
    """Write modules of a user's package."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    (tmp_path / "lab").mkdir()

    def write(**modules):
        for name, text in {"__init__": "", **modules}.items():
            (tmp_path / "lab" / f"{name}.py").write_text(text)
        importlib.invalidate_caches()

    yield write
    for name in [name for name in sys.modules if name.partition(".")[0] == "lab"]:
        del sys.modules[name]


@pytest.fixture(scope="module")
def scheduler():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=1, threads_per_worker=1, **options) as workers:
        yield workers.scheduler_address


@pytest.mark.parametrize("text", EDITS)
def test_every_edit_of_a_cell_is_fitted_again(text, score):
    assert CELL.count(text) == 1
    assert score(run_cell(CELL)["model"]) == 1
    assert score(run_cell(CELL.replace(text, text.replace("1", "3")))["model"]) == 3


def test_a_later_cell_can_change_what_an_earlier_one_runs(score):
    namespace = run_cell(CELL)
    assert score(namespace["model"]) == 1
    exec("def helper(): return 2", namespace)
    assert score(namespace["model"]) == 2
    namespace["WEIGHTS"][0] = 4
    assert score(namespace["model"]) == 8


def test_the_same_cell_has_one_key_wherever_it_runs(make_cohort, monkeypatch, tmp_path):
    def keys(model):
        return job_keys(Experiment(cohort, {"mine": model}))

    def in_a_worker(text):
        exec(text, namespace := {"__name__": "__main__"})
        return keys(namespace["model"])

    cohort, model = make_cohort(), run_cell(CELL)["model"]
    expected = keys(model)
    assert keys(run_cell("# more\n" + CELL.replace("Words.", "Others."))["model"]) == expected
    assert Parallel(2)([delayed(in_a_worker)(CELL)]) == [expected]
    assert keys(model) == expected
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    shell = InteractiveShell()
    shell.run_cell(CELL).raise_error()
    assert keys(shell.user_ns["model"]) == expected


def test_a_cell_runs_in_workers(score, scheduler):
    for value in (2, 3):
        model = run_cell(CELL.replace("CONSTANT = 1", f"CONSTANT = {value}"))["model"]
        assert score(model, scheduler=scheduler) == value
    model = run_cell(CELL.replace("1  # method", "os.getpid()"))["model"]
    assert score(model, n_jobs=2) != os.getpid()


@pytest.mark.parametrize(
    ("top", "inside", "value"),
    [
        ("from .parts import value", "", "value()"),
        ("from . import parts", "", "parts.value()"),
        ("import lab.parts", "", "lab.parts.value()"),
        ("from lab import parts", "", "getattr(parts, 'value')()"),
        ("", "from .parts import value", "value()"),
        ("", "import lab.parts", "lab.parts.value()"),
    ],
)
def test_imports_are_followed(top, inside, value, package, score):
    package(method=METHOD.format(top=top, inside=inside, value=value), parts="value = lambda: 1")
    method = importlib.import_module("lab.method")
    assert score(method.Mine()) == 1
    package(parts="value = lambda: 2")
    importlib.reload(sys.modules["lab.parts"])
    assert score(importlib.reload(method).Mine()) == 2


def test_workers_run_the_module_that_is_loaded_here(package, score):
    def edit(value):
        package(method=METHOD.format(top="import os", inside="", value=f"{value} * os.getpid()"))

    edit(1)
    method = importlib.import_module("lab.method")
    edit(-1)
    assert score(method.Mine(), n_jobs=2) == os.getpid()
    assert score(importlib.reload(method).Mine(), n_jobs=2) < 0
    edit(2)
    assert 0 < score(importlib.reload(method).Mine(), n_jobs=2) != 2 * os.getpid()


def test_a_cluster_without_the_code_is_refused(package, score, scheduler):
    package(method=METHOD.format(top="", inside="", value=1))
    with pytest.raises(InputError, match="another version of the code of mine"):
        score(importlib.import_module("lab.method").Mine(), scheduler=scheduler)


@pytest.mark.parametrize(
    "code",
    [
        {"value": "eval('1')"},
        {"top": "import numba; same = numba.vectorize(lambda x: x)", "value": "same(1)"},
        {"top": "ONE = 1", "value": "globals()['ONE']"},
        {"inside": "from importlib import import_module", "value": "import_module('math').cos(0)"},
        {"top": "import threading; lock = threading.Lock()", "value": "1 + lock.locked()"},
    ],
)
def test_code_that_cannot_be_identified_runs_but_is_not_stored(code, score, tmp_path):
    with pytest.warns(UserWarning, match="mine cannot be identified"):
        assert score(simple(**code), n_jobs=2) == 1
    assert not (tmp_path / "store").exists()


def test_a_library_counts_by_version_unless_installed_from_a_folder(tmp_path, monkeypatch):
    (record := tmp_path / "site-packages" / "shelf-1.dist-info").mkdir(parents=True)
    (record / "top_level.txt").write_text("shelf")
    (record.parent / "shelf.py").write_text("def step(X): return VALUE")
    monkeypatch.syspath_prepend(record.parent)
    monkeypatch.setattr(identity, "_installed", identity._installed.__wrapped__)
    monkeypatch.setattr(identity, "_distributions", lambda: {"shelf": ["shelf"]})
    shelf = importlib.import_module("shelf")

    def key(version, value):
        (record / "METADATA").write_text(f"Name: shelf\nVersion: {version}\n")
        shelf.VALUE = value
        return Identifier()(FunctionTransformer(shelf.step))

    assert key(1, "a") == key(1, "b") != key(2, "b")
    (record / "direct_url.json").write_text("{}")
    assert key(1, "a") != key(1, "b")


def test_editing_a_method_changes_only_the_keys_of_those_that_run_it(monkeypatch):
    def keys():
        return np.array([Identifier()(kind()).whole for kind in (IMLSCV, IMLS, PCA)])

    before = keys()
    monkeypatch.setattr(lasso_qp, "_SWEEPS", 4)
    assert (keys() != before).tolist() == [True, True, False]


@pytest.mark.parametrize("where", ["cores", "cluster"])
def test_a_fold_that_kills_its_worker_fails_alone(where, make_cohort, scheduler, tmp_path):
    cohort = make_cohort()
    deadly = simple(top="import os", inside="if 0 in X.index: os._exit(1)")
    splits = [(np.arange(40), np.arange(40, 80)), (np.arange(40, 80), np.arange(40))]
    experiment = Experiment(cohort, {"deadly": deadly, "sound": simple()}, custom_splits=splits)
    address = scheduler if where == "cluster" else None
    results = evaluate([experiment], Store(tmp_path), 2, False, address)[0]
    errors = [fold.error for folds in results.folds.values() for fold in folds]
    assert errors.pop(1).startswith("deadly killed its worker")
    assert errors == [None] * 3 and len(list(tmp_path.rglob("*.json"))) == 3


KERNEL = "from mlslib.solvers.kernel import kernel\n{}\n@kernel()\ndef {}():\n    return {}\n"


def test_a_kernel_follows_an_edit_of_its_callee_in_another_file(package):
    def in_a_new_session():
        for name in ("lab.inner", "lab.outer"):
            sys.modules.pop(name, None)
        outer = importlib.import_module("lab.outer").outer
        return outer(), sum(outer.stats.cache_hits.values())

    package(outer=KERNEL.format("from .inner import inner", "outer", "inner()"))
    for value in (1, 2):
        package(inner=KERNEL.format(f"VALUE = {value}", "inner", "VALUE"))
        assert [in_a_new_session(), in_a_new_session()] == [(value, 0), (value, 1)]


@pytest.mark.parametrize("keep", ["from numba import njit", "from functools import cache"])
def test_a_users_kernel_or_cache_follows_an_edit_in_a_later_cell(keep, score):
    top = f"{keep} as keep\ninner = keep(lambda: VALUE)\nouter = keep(lambda: inner())"
    namespace = run_cell(METHOD.format(top=top, inside="", value="outer()"))
    for value, n_jobs in [(1, 1), (2, 1), (3, 2), (4, 2)]:
        namespace["VALUE"] = value
        assert score(namespace["Mine"](), n_jobs) == value


def test_kernels_run_without_a_writable_folder(package, tmp_path):
    package(inner=KERNEL.format("", "inner", 7))
    (blocked := tmp_path / "lab" / "__pycache__").touch()
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    command = [sys.executable, "-c", "from lab.inner import inner; print(inner())"]
    assert int(subprocess.check_output(command, cwd=tmp_path, env=os.environ | homes)) == 7
