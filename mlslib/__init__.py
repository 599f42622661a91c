"""Diagnosis from incomplete multimodal data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mlslib import solvers as solvers
    from mlslib._common import InputError as InputError
    from mlslib.cohort.cohort import Cohort as Cohort
    from mlslib.cohort.cohort import Task as Task
    from mlslib.evaluation.shipped import shipped as shipped
    from mlslib.models.decision import DecisionRule as DecisionRule
    from mlslib.models.fusion.estimator import FusionClassifier as FusionClassifier
    from mlslib.models.hlrr.cv import HLRRCV as HLRRCV
    from mlslib.models.hlrr.estimator import HLRR as HLRR
    from mlslib.models.imls.cv import IMLSCV as IMLSCV
    from mlslib.models.imls.estimator import CMLS as CMLS
    from mlslib.models.imls.estimator import IMLS as IMLS
    from mlslib.readers.load import load_cohort as load_cohort
    from mlslib.saved.file import load_model as load_model
    from mlslib.saved.file import save_model as save_model
    from mlslib.saved.predictor import Predictor as Predictor
    from mlslib.saved.predictor import WithheldWarning as WithheldWarning

__version__ = "0.1.0"

# Names load on first use, so that the command line starts without scikit-learn or Numba.
_HOMES = {
    "CMLS": "models.imls.estimator",
    "Cohort": "cohort.cohort",
    "DecisionRule": "models.decision",
    "FusionClassifier": "models.fusion.estimator",
    "HLRR": "models.hlrr.estimator",
    "HLRRCV": "models.hlrr.cv",
    "IMLS": "models.imls.estimator",
    "InputError": "_common",
    "IMLSCV": "models.imls.cv",
    "Predictor": "saved.predictor",
    "Task": "cohort.cohort",
    "WithheldWarning": "saved.predictor",
    "load_cohort": "readers.load",
    "load_model": "saved.file",
    "save_model": "saved.file",
    "shipped": "evaluation.shipped",
}
_PACKAGES = (
    "audit",
    "baselines",
    "cohort",
    "evaluation",
    "models",
    "plotting",
    "report",
    "solvers",
)
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"mlslib.{_HOMES[name]}"), name)
    if name in _PACKAGES:
        return import_module(f"mlslib.{name}")
    raise AttributeError(f"module 'mlslib' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
