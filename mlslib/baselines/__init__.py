"""The comparison methods of both papers, as scikit-learn estimators.

A classifier that a file in this folder defines is exported, and so tested, without being listed.
"""

from importlib import import_module
from inspect import getmembers, isclass
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Any

from mlslib.models.base import ModalClassifier

# Two files hold the base classes, and ``ordinary`` only wraps scikit-learn's classifiers.
_METHODS = {
    name: kind
    for file in iter_modules(__path__, f"{__name__}.")
    if not file.name.endswith((".base", ".filled", ".ordinary"))
    for name, kind in getmembers(import_module(file.name), isclass)
    if issubclass(kind, ModalClassifier)
    and kind.__module__ == file.name
    and not name.startswith("_")
}
__all__ = sorted(_METHODS)
globals().update(_METHODS)

if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...
