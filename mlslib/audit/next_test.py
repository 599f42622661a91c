"""How many people need a further test, if the model chooses who gets one.

Held-out people who have every modality are scored from the starting ones alone. Each then gets the
test that the model names for them, in three orders. Only the order differs between the strategies.
"""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from mlslib._common import Array, InputError, listing
from mlslib.evaluation.disclosure import SMALLEST_GROUP
from mlslib.models.limits import one_of
from mlslib.models.steps import availability, only
from mlslib.saved.predictor import Predictor, checked_costs

STRATEGIES = ["Likeliest to change", "Most uncertain", "At random"]
SHARES, SOME = np.arange(21) / 20, 0.4
_BINS, _DRAWS = (0, 0.05, 0.15, 0.3, 0.5, 1), 1000


def check_plan(
    modalities: Sequence[str], start: Sequence[str] = (), costs: Mapping[str, float] | None = None
) -> list[str]:
    """The modalities to start from, by default the first; unless they or the costs are wrong."""
    checked_costs(modalities, costs)
    for name in start:
        one_of(*modalities).check("A starting modality", name)
    if start and set(start) >= set(modalities):
        raise InputError(f"Starting with {listing(start, 20)} leaves no test to order.")
    return list(dict.fromkeys(start)) or list(modalities)[:1]


def what_if(
    model: Predictor,
    X: pd.DataFrame,
    y: Any,
    start: Sequence[str] = (),
    costs: Mapping[str, float] | None = None,
) -> pd.DataFrame:
    """A row for each complete subject: the test that they would get, and what it would do.

    The model must not have been trained on them. Those for whom it names no test come last, and
    get the cheapest. The rows describe single people, so only ``NextTest.of`` them may be shared.
    """
    has = availability(model, X)
    # A fold can lack a modality that the cohort has.
    start = [name for name in start if name in has] if start else list(has)[:1]
    costs = {name: cost for name, cost in (costs or {}).items() if name in has}
    prices = pd.Series(checked_costs(list(has), costs), has.columns).drop(start)
    kept = (has.all(axis=1) & (model.withheld(X) == "")).to_numpy() & np.asarray(pd.notna(y))
    if not (start and len(prices) and kept.any() and model.decision):
        return pd.DataFrame()
    X, y = X[kept], np.asarray(y)[kept]
    with warnings.catch_warnings(action="ignore"):  # scoring them as they are has said it all
        first = only(model, X, start)
        named, before = model.next_test(first, costs), model.predict(first)
        test, after = named["next_test"].fillna(prices.idxmin()), before.astype(object)
        for name in test.unique():
            after[test == name] = model.predict(only(model, X, [*start, name]))[test == name]
        margin, fully = model.decision.margin(model.predict_proba(first)), model.predict(X)
    plan = {"start": " + ".join(start), "test": test, "cost": test.map(prices)}
    right = {"before": before == y, "after": after == y, "fully": fully == y}
    doubt = {"chance": named["next_test_chance"], "margin": margin, "changed": after != before}
    return pd.DataFrame({"class": y} | plan | doubt | right, X.index)


@dataclass(frozen=True)
class NextTest:
    """Aggregates of ``what_if``. The tables are empty if too few people have every modality.

    Attributes
    ----------
    finding : str
        The conclusion, in sentences.
    curve, cost : DataFrame
        Share tested × strategy: balanced accuracy, and the mean cost for each person. Fewer people
        give fewer shares.
    effects : DataFrame
        Balanced accuracies and their differences: ``estimate``, with ``low`` and ``high`` from a
        Bayesian bootstrap of people. A decision of "uncertain" counts as wrong.
    calibration : DataFrame
        For ranges of the stated chance: ``people``, its mean ``stated``, and the share ``changed``.
    """

    finding: str
    curve: pd.DataFrame = field(default_factory=pd.DataFrame)
    cost: pd.DataFrame = field(default_factory=pd.DataFrame)
    effects: pd.DataFrame = field(default_factory=pd.DataFrame)
    calibration: pd.DataFrame = field(default_factory=pd.DataFrame)

    @classmethod
    def of(cls, rows: pd.DataFrame, groups: pd.Series | None = None) -> Self:
        """Summarise ``rows`` from any number of folds. ``groups`` is each subject's person."""
        person = pd.factorize(rows.index if groups is None else groups.loc[rows.index])[0]
        sizes = pd.Series(person).groupby(np.asarray(rows.get("class", person))).nunique()
        if len(sizes) < 2 or sizes.min() < SMALLEST_GROUP:
            return cls("Too few people have every modality to say who needs a further test.")
        rng = np.random.default_rng(0)
        draws = rng.exponential(size=(_DRAWS, person.max() + 1))
        weight = np.vstack([np.ones(len(rows)), draws[:, person]])  # the first row is the sample
        classes = pd.get_dummies(rows["class"]).to_numpy(dtype=float)
        even = weight / (weight @ classes @ classes.T) / classes.shape[1]
        before, after, fully = (even * rows[c].to_numpy() for c in ("before", "after", "fully"))
        gains = _by_strategy(rows, weight, after - before)
        spent = _by_strategy(rows, weight[:1], rows["cost"].to_numpy()[None] / len(rows))
        # Between points that are close together, one person's result could be read off.
        apart = [k for k in (1, 2, 4) if SHARES[k] * sizes.sum() >= SMALLEST_GROUP]
        shown = SHARES[:: apart[0]] if apart else [0, SOME, 1]
        curve, cost = (
            pd.DataFrame(v[:, 0].T, SHARES, STRATEGIES).loc[shown] for v in (gains, spent)
        )
        # Half a person of each class changes each way, or a few lucky changes would seem certain.
        prior = np.subtract(*rng.gamma(0.5, size=(2, _DRAWS, len(sizes)))) / sizes.to_numpy()
        effects = _effects(before.sum(axis=1), fully.sum(axis=1), gains, prior.mean(axis=1))
        finding = _finding(rows, effects.iloc[1], curve)
        return cls(finding, before[0].sum() + curve, cost, effects, _calibration(rows, person))

    @property
    def summary(self) -> pd.DataFrame:
        """``effects`` as text, in percentage points."""
        points = 100 * self.effects.to_numpy()
        texts = ["{:.1f} ({:.1f} to {:.1f})".format(*row).replace("-", "−") for row in points]
        return pd.DataFrame({"Balanced accuracy (95% interval)": texts}, self.effects.index)


def _by_strategy(rows: pd.DataFrame, weight: Array, values: Array) -> Array:
    """Strategies × draws × shares: the sum of the values of those tested, or its expectation."""
    margin, worth = rows["margin"], (rows["chance"] / rows["cost"]).fillna(-1)
    found = []
    for order in map(np.lexsort, [(margin, -worth), (margin,)]):
        tested, sums = (np.insert(v[:, order].cumsum(axis=1), 0, 0, 1) for v in (weight, values))
        found.append([np.interp(SHARES * n[-1], n, s) for n, s in zip(tested, sums, strict=True)])
    return np.array([*found, np.outer(values.sum(axis=1), SHARES)])


def _effects(before: Array, fully: Array, gains: Array, prior: Array) -> pd.DataFrame:
    chosen, doubtful, random = gains[:, :, SHARES.searchsorted(SOME)]
    draws = {
        "With no further test": before,
        "Gain from testing everyone": gains[0, :, -1],
        f"Gain from testing {SOME:.0%}": chosen,
        "Its lead over the most uncertain": chosen - doubtful,
        "Its lead over a random choice": chosen - random,
        "Gain from every test for everyone": fully - before,
    }
    ends = [
        [own[0], *np.quantile(own[1:] + prior * (own is not before), [0.025, 0.975])]
        for own in draws.values()
    ]
    return pd.DataFrame(ends, pd.Index(draws, name="Measure"), ["estimate", "low", "high"])


def _calibration(rows: pd.DataFrame, person: Array) -> pd.DataFrame:
    ranges = pd.cut(rows["chance"].clip(0, 1), _BINS, include_lowest=True, labels=False)
    table = (
        rows.assign(person=person)
        .groupby(ranges.to_numpy())
        .agg(people=("person", "nunique"), stated=("chance", "mean"), changed=("changed", "mean"))
    )
    names = [f"{_BINS[int(k)]:.0%} to {_BINS[int(k) + 1]:.0%}" for k in table.index]
    return table.set_axis(pd.Index(names, name="Chance")).query(f"people >= {SMALLEST_GROUP}")


def _finding(rows: pd.DataFrame, gain: pd.Series, curve: pd.DataFrame) -> str:
    size = "{:+.1f} points (95% interval {:+.1f} to {:+.1f})".format(*100 * gain).replace("-", "−")
    lead = (
        f"Starting from {rows['start'].mode()[0]}, one more test for everyone changes balanced "
        f"accuracy by {size}."
    )
    if gain["low"] <= 0:
        return f"{lead} A further test is not shown to help."
    chosen, doubtful, _ = curve.loc[SOME] / gain["estimate"]
    return (
        f"{lead} Testing the {SOME:.0%} whom the model puts first gives {chosen:.0%} "
        f"of that gain. Testing the most uncertain gives {doubtful:.0%}, and choosing at random "
        f"{SOME:.0%}. The commonest test is {rows['test'].mode()[0]}."
    )
