"""Everything that a model file can hold: each record's name in the file, its type and its fields.

Names and fields are the format, and users' files depend on them. A class may move or be renamed
freely. When its fields change, keep the released entry, with a ``build`` that converts the old
fields, and write the new ones under a new name.
"""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

from sklearn.pipeline import Pipeline

from mlslib._common import InputError
from mlslib.baselines.base import EncodedSVM
from mlslib.baselines.knn import KNN, NeighbourFill
from mlslib.baselines.zero import Concatenation, Zero
from mlslib.models.adjust import Adjuster, Adjustment
from mlslib.models.calibration import Calibration
from mlslib.models.decision import Decision, DecisionRule
from mlslib.models.fusion.estimator import FusionClassifier, FusionRule
from mlslib.models.fusion.learners import Linear, Panel, Ranks
from mlslib.models.fusion.stack import Stack
from mlslib.models.hlrr.cv import HLRRCV
from mlslib.models.hlrr.estimator import HLRR
from mlslib.models.hlrr.group import GroupEncoder
from mlslib.models.hlrr.vote import Vote, Voter
from mlslib.models.imls.cv import IMLSCV
from mlslib.models.imls.estimator import CMLS, IMLS
from mlslib.models.imls.latent import LatentRule
from mlslib.models.linear import Hyperplane
from mlslib.models.outlook import Outlook
from mlslib.models.ranges import Ranges
from mlslib.models.tuning import Tuned
from mlslib.models.views import Scaler, Views
from mlslib.saved.predictor import Predictor
from mlslib.solvers.convergence import Convergence
from mlslib.solvers.hlrr.coding import Coder
from mlslib.solvers.trees import Trees

Fields = dict[str, Any]
# Whatever else an estimator keeps, such as how long it took, is not stored.
FITTED = (
    *("n_features_in_", "feature_names_in_", "classes_", "scaler_", "rules_", "adjustment_"),
    *("best_params_", "best_score_", "grid_", "cv_results_", "offset_", "cutoffs_", "mixing_"),
)


@dataclass(frozen=True)
class Record:
    """One type that a file can hold, with the functions from an instance to fields and back."""

    name: str
    kind: type
    fields: tuple[str, ...]
    take_apart: Callable[[Any], Fields]
    build: Callable[[Fields], Any]


def _plain(name: str, kind: type, fields: str, **trim: Callable[[Any], Any]) -> Record:
    """A record whose fields are the type's own. ``trim`` cuts a field down before it is stored."""
    names = tuple(fields.split())

    def take_apart(value: Any) -> Fields:
        return {n: trim[n](getattr(value, n)) if n in trim else getattr(value, n) for n in names}

    def build(stored: Fields) -> Any:
        if stored.keys() != set(names):
            raise ValueError(f"{name} has the wrong fields")
        return kind(**stored)

    return Record(name, kind, names, take_apart, build)


def _without(stored: Fields, name: str) -> Fields:
    return {key: value for key, value in stored.items() if key != name}


def _estimator(name: str, kind: type, retired: str = "") -> Record:
    """Parameters go by name, so one that a later release adds takes its default."""

    def take_apart(model: Any) -> Fields:
        fitted = {key: vars(model)[key] for key in FITTED if key in vars(model)}
        return {"params": _storable(model.get_params(deep=False)), "fitted": fitted}

    def build(stored: Fields) -> Any:
        model, fitted = kind(**_without(stored["params"], retired)), stored["fitted"]
        if fitted.keys() - set(FITTED):
            raise ValueError(f"{name} has the wrong attributes")
        vars(model).update(fitted)
        if isinstance(model, Tuned) and fitted:
            model.estimator_ = model.estimator._with({})
            model.estimator_.scaler_ = model.scaler_
        return model

    return Record(name, kind, ("params", "fitted"), take_apart, build)


def _storable(params: Fields) -> Fields:
    """Leave out objects and lists of subjects' folds, which play no part in prediction."""
    objects = [
        name
        for name, wanted in (("cv", Integral), ("random_state", Integral))
        if not isinstance(params.get(name), wanted | None)
    ]
    for name in objects:
        message = (
            f"{name}={type(params[name]).__name__}(...) is not saved. Predictions are unaffected, "
            f"but fitting the loaded model again uses the default {name}."
        )
        warnings.warn(message, UserWarning, stacklevel=2)
    return {name: value for name, value in params.items() if name not in objects}


def _adjusted_steps(pipeline: Pipeline) -> Fields:
    if [type(step) is Adjuster for _, step in pipeline.steps] != [True, False]:
        raise InputError("The only pipeline that can be saved is an Adjuster and then a model.")
    return {"steps": pipeline.steps}


def _without_times(diagnostics: Mapping[str, Any]) -> Fields:
    """So that the same fit always gives the same file."""
    return {name: value for name, value in diagnostics.items() if not name.startswith("seconds")}


_PREDICTOR = "estimator calibration method cohort counts"
_GUARDED = _PREDICTOR + " ranges adjusted_ranges eligible patchy"
_CLASSIFIERS = (
    _estimator("fusion", FusionClassifier),
    _estimator("imls-cv", IMLSCV),
    _estimator("imls", IMLS),
    _estimator("cmls", CMLS),
    _estimator("hlrr", HLRR),
    _estimator("hlrr-cv", HLRRCV),
    _estimator("zero", Zero),
    _estimator("knn", KNN),
    _estimator("tuned", Tuned),
    # These have fields that the first release lacks, so their names must be new to it.
    _estimator("fusion-2", FusionClassifier),
    _estimator("imls-cv-2", IMLSCV),
    _estimator("hlrr-2", HLRR),
    _estimator("hlrr-cv-2", HLRRCV),
    _estimator("tuned-2", Tuned),
)
RECORDS = (
    *_CLASSIFIERS,
    _estimator("adjuster", Adjuster, retired="keep_diagnosis"),
    Record("adjusted", Pipeline, ("steps",), _adjusted_steps, lambda f: Pipeline(f["steps"])),
    Record(
        "slice",
        slice,
        ("start", "stop", "step"),
        lambda s: {"start": s.start, "stop": s.stop, "step": s.step},
        lambda f: slice(f["start"], f["stop"], f["step"]),
    ),
    _plain("predictor", Predictor, _PREDICTOR),
    _plain("predictor-2", Predictor, _GUARDED),
    _plain("predictor-3", Predictor, _GUARDED + " decision outlook"),
    _plain("decision-rule", DecisionRule, "sensitivity specificity cost_ratio"),
    _plain("decision", Decision, "rule positive shares thresholds"),
    _plain("outlook", Outlook, "starts tests means covariances helps"),
    _plain("ranges", Ranges, "columns block low high small odd reach"),
    _plain("calibration", Calibration, "slope offsets"),
    replace(
        _plain(
            "adjustment", Adjustment, "columns levels coef centre seen mean explained confounding"
        ),
        build=lambda f: Adjustment(**_without(f, "confounding"), spread=0 * f["coef"]),
    ),
    _plain("adjustment-2", Adjustment, "columns levels coef centre seen mean explained spread"),
    _plain("scaler", Scaler, "modalities columns bounds mean centre gain"),
    _plain("hyperplane", Hyperplane, "coef intercept"),
    _plain("latent-rule", LatentRule, "V W b selected penalties objective convergence"),
    _plain("convergence", Convergence, "converged n_iter residual history"),
    _plain("vote", Vote, "voters prior diagnostics", diagnostics=_without_times),
    _plain("voter", Voter, "encoder svm"),
    _plain(
        "group-encoder", GroupEncoder, "modalities centre length coder n_neighbors denoised gain"
    ),
    _plain("coder", Coder, "dictionary inverse attraction ratio shift slack"),
    _plain("encoded-svm", EncodedSVM, "encoder svm"),
    _plain("concatenation", Concatenation, ""),
    _plain("neighbour-fill", NeighbourFill, "donors n_neighbors weights"),
    _plain("views", Views, "X observed bounds"),
    _plain("fusion-rule", FusionRule, "ranks panels stack prior gap_slopes"),
    _plain("ranks", Ranks, "knots scores"),
    _plain("panel", Panel, "modalities ridge lasso forest boosting"),
    _plain("linear", Linear, "centre coef"),
    _plain("trees", Trees, "roots links splits"),
    _plain("stack", Stack, "shifts shared offset patterns weights"),
)
BY_NAME = {record.name: record for record in RECORDS}
# A later entry for a type is the one that is written.
BY_CLASS = {record.kind: record for record in RECORDS}
SAVED_ESTIMATORS = tuple(dict.fromkeys(record.kind.__name__ for record in _CLASSIFIERS))
