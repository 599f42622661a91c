"""Every claim, on made-up results that go each way."""

from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest

from mlslib.cohort import simulate
from mlslib.evaluation import Results
from mlslib.evaluation.fold import Fold
from mlslib.evaluation.profiles import PROFILES
from mlslib.evaluation.statistics import Effect
from mlslib.report.claims import CLAIMS
from mlslib.report.claims.claim import verdict_table
from mlslib.report.verdict import Finding, weakest

COHORT = simulate()


def named(*names):
    return lambda case: case.method in names


# Who must do well for each claim to hold.
WINNERS = {
    **dict.fromkeys(["Z1", "Z2", "Z3", "Z16"], named("CMLS")),
    "Z4": named("CCA"),
    "Z5": lambda case: case.method != "SAE",
    "Z6": named("CMLS (mri)", "CMLS (pet)"),
    "Z7": lambda case: "(" not in case.method,
    **dict.fromkeys(["Z8", "Z10"], named("IMLS")),
    "Z9": named("MSC", "DAIMC"),
    "Z11": named("IMLS", "Zero"),
    "Z12": named("CMLS (ALM)"),
    "Z13": named("CMLS (ALM)", "IMLS (ALM)"),
    "Z14": named(*(f"alm lam=0.1 gamma={gamma}" for gamma in (1.0, 10.0, 1000.0))),
    "Z15": named("alm n_classifiers=40 n_components=40"),
    **dict.fromkeys(["D1", "D2", "D3", "D4", "D5", "D6", "D8", "D9", "D10", "D13"], named("hLRR")),
    "D11": lambda case: 0.1 <= float(case.method.split()[-1].strip(")")) <= 10,
    "D7": lambda case: case.task != "MCI vs NC",
}


@cache
def experiments(design):
    return design(COHORT, PROFILES["quick"])


def made_up_fold(experiment, k, wins):
    """A winner is right, slow, slowest on hypergraphs, and weights only planted features."""
    sides = 2.0 * experiment.y[experiment.splits[k][1]] - 1
    return Fold(
        scores=sides if wins else -sides,
        seconds={"tune": 0.0, "fit": 9.0 if wins else 1.0, "predict": 0.0},
        arrays={
            "weights": experiment.X.columns.isin(COHORT.planted) == wins,
            "seconds_hypergraph": np.array(9.0 if wins else 0.1),
            "seconds_representation": np.array(1.0),
        },
    )


def verdict(claim, wins):
    """``wins(case, fold)`` says which methods do well."""

    def get(design):
        found = []
        for experiment in experiments(design):
            # Sweeps have one quick fold, which can give no interval.
            experiment = replace(experiment, n_folds=5)
            folds = {
                name: [
                    made_up_fold(
                        experiment,
                        k,
                        wins(SimpleNamespace(method=name, task=experiment.task.name), k),
                    )
                    for k in range(5)
                ]
                for name in experiment.estimators
            }
            found.append(Results(experiment, folds))
        return found

    return verdict_table([claim], get)["verdict"].item()


@pytest.mark.parametrize(
    "claim", [c for c in CLAIMS if c.key != "D12"], ids=lambda claim: claim.key
)
def test_each_claim_can_go_each_way(claim):
    favoured = WINNERS[claim.key]
    assert verdict(claim, lambda case, _: favoured(case)) == "supported"
    assert verdict(claim, lambda case, _: not favoured(case)) == "not supported"
    assert verdict(claim, lambda case, fold: favoured(case) == (fold < 3)) == "inconclusive"


def test_insensitivity_can_go_each_way():
    (claim,) = (claim for claim in CLAIMS if claim.key == "D12")
    odd = named("hLRR (γ = 10)")
    assert verdict(claim, lambda case, fold: fold < 3) == "supported"
    assert verdict(claim, lambda case, _: odd(case)) == "not supported"
    assert verdict(claim, lambda case, fold: odd(case) == (fold < 3)) == "inconclusive"


def test_a_claim_without_results_is_not_tested():
    assert verdict_table(CLAIMS, lambda design: []).empty


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0.01, 0.05, "supported"),
        (0.005, 0.015, "smaller than claimed"),
        (-0.01, 0.015, "not supported"),
        (-0.01, 0.03, "inconclusive"),
        (np.nan, np.nan, "inconclusive"),
    ],
)
def test_the_rule(low, high, expected):
    assert Finding("", Effect((low + high) / 2, low, high, 0.0)).verdict == expected


def test_the_weakest_comparison_decides():
    strong, unsure = Effect(0.2, 0.1, 0.3, 0.0), Effect(0.3, -0.1, 0.7, 0.5)
    assert weakest([Finding("a", strong), Finding("b", unsure)]).label == "b"
    assert weakest([Finding("a", strong, claimed=0.4), Finding("b", strong)]).label == "a"
