"""Digests of data, settings and code, so that a stored result is never served stale."""

import ast
import hashlib
import inspect
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd

import mlslib
from mlslib._common import Array

NUMERICAL_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba")
_ROOT = Path(mlslib.__file__).parent.parent


def digest(*parts: str | Array) -> str:
    """A hash of strings and arrays."""
    hashed = hashlib.sha256()
    for part in parts:
        raw = part.encode() if isinstance(part, str) else np.ascontiguousarray(part).tobytes()
        hashed.update(hashlib.sha256(raw).digest())
    return hashed.hexdigest()[:32]


def table_digest(table: pd.DataFrame) -> str:
    """A hash of a table's column names and values, whatever its index."""
    rows = pd.util.hash_pandas_object(table, index=False).to_numpy() if table.size else ""
    return digest(repr(list(table.columns)), rows)


def estimator_digest(estimator: Any) -> str:
    """A hash of an estimator's settings, the code that it runs and the libraries under it."""
    return digest(joblib.hash(estimator), estimator_code_digest(estimator))


def estimator_code_digest(estimator: Any) -> str:
    """The same without the settings."""
    parts = [estimator, *estimator.get_params().values()]
    classes: set[Any] = {type(part) for part in parts if hasattr(part, "get_params")}
    return digest(*sorted(map(_class_digest, classes)), _shared_digest())


def code_digest(module: str) -> str:
    """A hash of one of our modules and all of ours that it imports, without comments or docs."""
    reached, waiting = set(), [module]
    while waiting:
        name = waiting.pop()
        if name not in reached:
            reached.add(name)
            waiting.extend(_parsed(name)[1])
    return digest(*(_parsed(name)[0] for name in sorted(reached)))


@cache
def _shared_digest() -> str:
    return digest(code_digest("mlslib.evaluation.fold"), *map(version, NUMERICAL_LIBRARIES))


@cache
def _class_digest(cls: type) -> str:
    parts = []
    for base in cls.__mro__[:-1]:
        if base.__module__.startswith("mlslib."):
            parts.append(code_digest(base.__module__))
        elif not base.__module__.startswith("sklearn."):
            with suppress(OSError, TypeError):  # a class typed at a prompt has no source
                parts.append(inspect.getsource(base))
    return digest(*parts)


@cache
def _parsed(module: str) -> tuple[str, tuple[str, ...]]:
    """A module's own digest, and the modules of ours that it imports."""
    tree = ast.parse(_source(module).read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = ""
    ours = [name for name in _imports(tree) if name.startswith("mlslib") and _source(name).exists()]
    return digest(ast.dump(tree)), tuple(ours)


def _imports(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (
                f"{node.module}.{alias.name}" for alias in node.names if alias.name.islower()
            )


def _source(module: str) -> Path:
    path = _ROOT.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
