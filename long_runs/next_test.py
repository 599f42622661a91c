"""Write the stored evidence of the chapter on the next test, and print that on the decision rules.

    python long_runs/next_test.py

It takes about five minutes on one core, and writes aggregates only, to
data/reference/next_test*.csv. A case is a cohort with one starting set: each modality alone, and
all but one. The method was designed on the development cohorts. The report cohorts and the cases
were named before any of them was run.
"""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import public_tables
from scipy.special import expit, logit, ndtr, ndtri

from mlslib import load_cohort
from mlslib.audit.next_test import SOME, NextTest, what_if
from mlslib.evaluation.shipped import shipped
from mlslib.grouping import balanced_folds
from mlslib.models.decision import Decision, DecisionRule
from mlslib.publish.summary import REFERENCE

FOLDS = 5
DEVELOPMENT = ("parkinson_speech", "stroke", "cells", "liver_cancer", "process_yield")
REPORT = ("liver_injury", "cholangitis", "breast_cancer", "mortality", "school")
BAND = DecisionRule(sensitivity=0.9, specificity=0.9)


def cohorts():
    """Each cohort with its role. Shuffled labels must show nothing."""
    yield "development", load_cohort("builtin:craig-schapiro")
    yield from (("development", getattr(public_tables, name)()) for name in DEVELOPMENT)
    for name in ("bader", "darwin", "breast", "abide"):
        yield "report", load_cohort(f"builtin:{name}")
    for cohort in (getattr(public_tables, name)() for name in REPORT):
        yield "report", cohort
        shuffled = cohort.y.sample(frac=1, random_state=0).set_axis(cohort.y.index)
        yield "shuffled", replace(cohort, y=shuffled)


def with_rule(model, rule):
    """The same model under a rule that reads no held-out scores."""
    old = model.decision
    return replace(model, decision=Decision.fit(rule, old.positive, old.shares, None, None))


def rules_met(recipe, fitted):
    """The shares of positives that are not ruled out, and of negatives that are not ruled in."""
    rules = {"likeliest": DecisionRule(cost_ratio=1), "balanced": DecisionRule(), "band": None}
    y, found = np.concatenate([recipe.y[test] for _, test in fitted]), {}
    ill, (well,) = y == recipe.positive, set(y) - {recipe.positive}
    for name, rule in rules.items():
        called = np.concatenate(
            [(with_rule(m, rule) if rule else m).predict(recipe.X.iloc[t]) for m, t in fitted]
        )
        scored = pd.notna(called)
        found[f"{name} SEN"] = np.mean(called[ill & scored] != well)
        found[f"{name} SPE"] = np.mean(called[~ill & scored] != recipe.positive)
    return found | {"uncertain": np.mean(called == "uncertain"), "positives": ill.mean()}


def ideal(before, after, share):
    """The gain from testing ``SOME`` in the best order, if both scores are exact and normal.

    Their balanced accuracies are ``before`` and ``after``, and one class has this share.
    """
    d, total = 2 * ndtri(np.clip([before, after], 0.501, 0.999))
    if total <= d:
        return np.nan
    added, z = np.sqrt(total**2 - d**2), ndtri((np.arange(2000) + 0.5) / 2000)
    now = np.r_[d * z + d**2 / 2, d * z - d**2 / 2]
    p, people = expit(now + logit(share)), np.repeat([share, 1 - share], len(z)) / len(z)
    found = ndtr((now + added**2 / 2) / added) - (now > 0)
    cleared = ndtr((added**2 / 2 - now) / added) - (now <= 0)
    gain = (p * found / share + (1 - p) * cleared / (1 - share)) / 2
    order = np.argsort(-gain)
    gained = (people * gain)[order].cumsum()
    return np.interp(SOME, people[order].cumsum(), gained) / gained[-1] * (after - before)


def cases(recipe, fitted):
    """For each starting set, its row of the stored table and its table of stated chances."""
    names = list(recipe.cohort.modalities)
    starts = [(name,) for name in names] + [tuple(n for n in names if n != m) for m in names]
    models = [(with_rule(model, DecisionRule()), test) for model, test in fitted]
    for start in dict.fromkeys(starts):
        rows = pd.concat(what_if(m, recipe.X.iloc[t], recipe.y[t], start) for m, t in models)
        result = NextTest.of(rows)
        if result.curve.empty:
            continue
        (base, *_), (gain, low, high) = result.effects.to_numpy()[:2]
        chosen, doubtful, _ = result.curve.loc[SOME] - base
        best = ideal(base, base + gain, np.mean(rows["class"] == recipe.positive))
        row = {"start": " + ".join(start), "default": start == starts[0], "people": len(rows)}
        row |= {"base": base, "gain": gain, "low": low, "high": high, "chosen": chosen}
        row |= {"doubtful": doubtful, "ideal": best if recipe.positive else np.nan}
        yield row | {"named": rows["chance"].notna().mean()}, result.calibration.reset_index()


def main() -> None:
    warnings.simplefilter("ignore")
    table, chances, rules = [], [], {}
    for role, cohort in list(cohorts()):  # a missing table then stops the run at once
        recipe = shipped(cohort, rule=BAND if cohort.y.nunique() == 2 else DecisionRule())
        folds = balanced_folds(recipe.y, cohort.availability.to_numpy(), FOLDS, 0)
        fitted = [(recipe.fit(train), test) for train, test in folds]
        if recipe.positive and role != "shuffled":
            rules[cohort.name] = rules_met(recipe, fitted)
        for row, calibration in cases(recipe, fitted):
            table.append({"role": role, "cohort": cohort.name} | row)
            chances.append(calibration.assign(role=role, cohort=cohort.name, start=row["start"]))
        print(role, cohort.name, flush=True)
    for name, frame in {
        "next_test": pd.DataFrame(table),
        "next_test_chances": pd.concat(chances),
    }.items():
        frame.to_csv(REFERENCE / f"{name}.csv", index=False, float_format="%.4g")
    met = 100 * pd.DataFrame(rules).T
    print(pd.concat([met, met.agg(["mean"])]).round(1).to_string())


if __name__ == "__main__":
    main()
