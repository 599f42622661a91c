"""Write the model files that every later release must open, and their predictions.

``python tests/saved/make.py NAME...`` writes the named ones in today's format.
Do that only for a record that no release has written yet: a released file that fails its test is
a user's file that fails.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from mlslib.baselines.knn import KNN
from mlslib.baselines.zero import Zero
from mlslib.cohort.cohort import Cohort, Task
from mlslib.evaluation.shipped import shipped
from mlslib.models.adjust import Adjuster
from mlslib.models.calibration import Calibration, HeldOut
from mlslib.models.decision import DecisionRule
from mlslib.models.fusion.estimator import FusionClassifier
from mlslib.models.hlrr.cv import HLRRCV
from mlslib.models.hlrr.estimator import HLRR
from mlslib.models.imls.cv import IMLSCV
from mlslib.models.imls.estimator import CMLS, IMLS
from mlslib.models.tuning import Tuned
from mlslib.saved.file import FORMAT, save_model
from mlslib.saved.predictor import Predictor

HERE = Path(__file__).parent
MODALITIES = {"mri": ["m0", "m1", "m2"], "csf": ["c0", "c1"]}
FEATURES = [*MODALITIES["mri"], *MODALITIES["csf"]]


def subjects(n, seed):
    """Invented subjects: three classes, two sites, absent modalities and a stray gap."""
    rng = np.random.default_rng(seed)
    stage = np.arange(n) % 3
    table = pd.DataFrame(rng.normal(size=(n, 5)) + stage[:, None], columns=FEATURES).round(3)
    table.loc[::4, MODALITIES["csf"]] = np.nan
    table.loc[1::8, MODALITIES["mri"]] = np.nan
    table.loc[2, "m1"] = np.nan
    table["site"], table["age"] = rng.choice(["north", "south"], n), rng.integers(60, 90, n)
    return table, np.array(["NC", "MCI", "AD"])[stage]


def models():
    table, y = subjects(24, seed=0)
    X, ill = table[FEATURES], (y != "NC").astype(int)
    observed = np.column_stack([X[c].notna().any(axis=1) for c in MODALITIES.values()])
    whole = observed.all(axis=1)

    def predictor():
        tuned = Tuned(KNN(MODALITIES, weights="distance"), {"C": (0.1, 1.0)}, cv=2)
        steps = [("adjust", Adjuster("site", ("age",), MODALITIES)), ("model", tuned)]
        model = Pipeline(steps).fit(table, y)
        counts = pd.Series(y).value_counts().to_dict()
        labels = np.unique(y, return_inverse=True)[1]
        calibration = Calibration.fit(HeldOut(model, table, y).scores(), labels)
        return Predictor(model, calibration, "KNN", "invented", counts)

    def adjusted():
        more, stage = subjects(90, seed=2)
        more.loc[more["site"] == "north", FEATURES] *= 4
        steps = [("adjust", Adjuster("site", ("age",), MODALITIES)), ("model", Zero(MODALITIES))]
        return Pipeline(steps).fit(more, stage)

    def deciding():
        more, stage = subjects(90, seed=3)
        tasks = (Task("AD vs rest", ("AD",), ("MCI", "NC")),)
        cohort = Cohort("invented", more[FEATURES], pd.Series(stage), MODALITIES, tasks)
        model = shipped(cohort, tasks[0], "imls", rule=DecisionRule(0.95, 0.95)).fit()
        return model.recalibrated(prevalence=0.2)

    return {
        "predictor-3": deciding,
        "adjusted": adjusted,
        "fusion": lambda: FusionClassifier(MODALITIES, cv=2).fit(X, ill),
        "imls-cv": lambda: IMLSCV(MODALITIES, n_alphas=3, cv=2).fit(X, y),
        "imls": lambda: IMLS(MODALITIES, gamma=0.5, class_weight={0: 2, 1: 1}).fit(X, ill),
        "cmls": lambda: CMLS(MODALITIES, gamma=0.5).fit(X[whole], y[whole]),
        "hlrr": lambda: HLRR(MODALITIES, C=1.0, hypergraph="knn", features="denoised").fit(X, y),
        "hlrr-cv": lambda: HLRRCV(MODALITIES, gammas=(3.0,), Cs=(1.0,), cv=2).fit(X, ill),
        "zero": lambda: Zero({"mri": slice(3), "csf": slice(3, 5)}).fit(X, ill.astype(bool)),
        "knn": lambda: KNN(MODALITIES).fit(X, y),
        "predictor": predictor,
        "predictor-2": lambda: replace(predictor(), eligible=("MCI",)).knowing(table),
        "imls-cv-2": lambda: IMLSCV(MODALITIES, n_alphas=3, cv=2).fit(X, ill),
        "hlrr-2": lambda: HLRR(MODALITIES, C=1.0, gamma_scale="standardised").fit(X, ill),
        "hlrr-cv-2": lambda: HLRRCV(MODALITIES, gammas=(3.0,), Cs=(1.0,), cv=2).fit(X, ill),
        "tuned-2": lambda: Tuned(Zero(MODALITIES), {"C": (0.1, 1.0)}, cv=2).fit(X, y),
        "fusion-2": lambda: FusionClassifier(MODALITIES, cv=2).fit(X, y),
    }


def write(name):
    model, new = models()[name](), subjects(10, seed=1)[0]
    X = new[model.feature_names_in_]
    X = X.dropna() if name == "cmls" else X
    path = HERE / f"format{FORMAT}" / f"{name}.model"
    save_model(model, path)
    expected = {"X": json.loads(X.to_json(orient="split", index=False))}
    for method in ("predict", "decision_function", "predict_proba"):
        if hasattr(model, method):
            expected[method] = getattr(model, method)(X).tolist()
    if getattr(model, "outlook", None):
        expected["next_test"] = json.loads(model.next_test(X).to_json(orient="values"))
    path.with_suffix(".json").write_text(json.dumps(expected) + "\n", encoding="utf-8")


if __name__ == "__main__":
    if not sys.argv[1:]:
        sys.exit(f"Name the files to write: {' '.join(models())}")
    for wanted in sys.argv[1:]:
        write(wanted)
