import ast
import subprocess
import sys
from pathlib import Path

import pytest

import mlslib

ROOT = Path(mlslib.__file__).parent
# Each imports only those before it.
ORDER = "_common identity outputs grouping solvers models baselines cohort readers saved evaluation audit plotting report publish commands cli".split()  # noqa: E501, SIM905
FILES = [path for path in sorted(ROOT.rglob("*.py")) if path != ROOT / "__init__.py"]


def imported(path):
    """The parts of the library that a file imports, also inside functions."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            continue
        parts = [name.split(".")[1] for name in names if name.startswith("mlslib.")]
        yield from (mlslib._HOMES.get(part, part).split(".")[0] for part in parts)


def test_imports_go_one_way():
    backwards = [
        (str(path.relative_to(ROOT)), part)
        for path in FILES
        for part in set(imported(path)) - {"__version__"}
        if ORDER.index(part) > ORDER.index(path.relative_to(ROOT).parts[0].removesuffix(".py"))
    ]
    assert not backwards


@pytest.mark.parametrize("names", ["IMLS, IMLSCV, HLRR, HLRRCV, FusionClassifier, InputError"])
def test_an_estimator_loads_only_the_core(names):
    script = f"import sys; from mlslib import {names}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    parts = {name.split(".")[1] for name in loaded if name.startswith("mlslib.")}
    assert parts <= set(ORDER[: ORDER.index("models") + 1])
    assert not {"matplotlib", "msgspec", "chardet"} & set(loaded)


def test_no_file_has_grown_past_one_job():
    assert not [path.name for path in FILES if len(path.read_text("utf-8").splitlines()) > 400]
