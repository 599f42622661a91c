"""The result store: one small JSON file for each method and fold."""

import json
import os
from dataclasses import asdict
from os import PathLike
from pathlib import Path

import numpy as np

from mlslib._common import atomic
from mlslib.evaluation.fold import Fold

FORMAT = 1


class Store:
    """A folder of fold results. Writes are atomic, so several runs can share it.

    The files hold scores of single subjects, without IDs. Keep the folder with the data.
    """

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder)

    @classmethod
    def under(cls, out: Path) -> "Store":
        """The store that ``MLSLIB_STORE`` names, or else the one in an output folder."""
        return cls(os.environ.get("MLSLIB_STORE") or out / "results")

    def get(self, key: str) -> Fold | None:
        """The stored fold, or ``None`` if it is absent or damaged and so must be fitted again."""
        try:
            record = json.loads(self._path(key).read_bytes())
            if record.pop("format") != FORMAT:
                return None
            arrays = {name: np.array(values) for name, values in record.pop("arrays").items()}
            return Fold(np.array(record.pop("scores"), dtype=float), arrays=arrays, **record)
        except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
            return None

    def put(self, key: str, fold: Fold) -> None:
        """Store a fold."""
        with atomic(self._path(key)) as scratch:
            scratch.write_text(_encode(fold), encoding="ascii")

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key[2:]}.json"


def _encode(fold: Fold) -> str:
    return json.dumps(
        {"format": FORMAT, **asdict(fold)},
        default=lambda value: value.tolist() if hasattr(value, "tolist") else repr(value),
    )
