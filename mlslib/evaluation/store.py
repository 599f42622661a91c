"""The result store: one small JSON file for each method and fold."""

import json
import os
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from mlslib._common import atomic
from mlslib.evaluation.fingerprint import digest
from mlslib.evaluation.fold import Fold

FORMAT = 2


class Store:
    """A folder of fold results. Writes are atomic, so several runs can share it.

    Parameters
    ----------
    folder : str or path
        It is made when the first fold is stored. Its files hold scores of single subjects, without
        IDs, so keep it with the data.

    Examples
    --------
    >>> from mlslib.evaluation import Store
    >>> store = Store("results")  # for evaluate(experiments, store)
    >>> store.get("never fitted") is None
    True
    """

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder)

    @classmethod
    def under(cls, out: Path) -> "Store":
        """The store that ``MLSLIB_STORE`` names, or else the one in the output folder ``out``."""
        return cls(os.environ.get("MLSLIB_STORE") or out / "results")

    def get(self, key: str) -> Fold | None:
        """The fold under ``key``, or ``None`` if it is absent, changed or of another format."""
        try:
            text = self._path(key).read_text("ascii")
            fields = json.loads(text)["fold"]
        except (OSError, ValueError, KeyError, TypeError, RecursionError):
            return None
        if text != _sealed(key, fields):
            return None
        arrays = {name: np.array(values) for name, values in fields.pop("arrays").items()}
        return Fold(np.array(fields.pop("scores"), dtype=float), arrays=arrays, **fields)

    def put(self, key: str, fold: Fold) -> None:
        """Store a ``fold`` under ``key``."""
        with atomic(self._path(key)) as scratch:
            scratch.write_text(_sealed(key, json.loads(_encode(fold))), encoding="ascii")

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key[2:]}.json"


def _sealed(key: str, fields: Any) -> str:
    """An entry's text. The checksum covers the key, so that a misplaced entry fails it too."""
    checksum = digest(key, json.dumps(fields))
    return json.dumps({"format": FORMAT, "checksum": checksum, "fold": fields})


def _encode(fold: Fold) -> str:
    return json.dumps(
        vars(fold),
        default=lambda value: value.tolist() if hasattr(value, "tolist") else repr(value),
    )
