"""Results as tables for reading."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from mlslib.evaluation.claims import ERROR_RATE
from mlslib.evaluation.disclosure import SMALL, WITHHELD
from mlslib.evaluation.evidence import Scores
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.metrics import METRICS
from mlslib.evaluation.prose import power_label
from mlslib.evaluation.results import Results
from mlslib.evaluation.statistics import Effect, holm

_NUMBER = r"[+−-]?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]?\d+)?"
_CELL = (
    rf"^(?:(?P<value>{_NUMBER})(?P<percent>%)?"
    rf"(?: \((?P<low>{_NUMBER})%? to (?P<high>{_NUMBER})%?\)| ± (?P<SD>{_NUMBER}))?"
    rf"(?P<starred> \*)?|(?P<note>failed|undefined|too few|{SMALL}|{WITHHELD})|(?P<blank>|–))$"
)


def numbers(table: pd.DataFrame) -> pd.DataFrame:
    """A table for reading, with each number in a column of its own, as a CSV file should have it.

    Parameters
    ----------
    table : DataFrame
        Columns of estimates gain the suffixes ``low`` and ``high`` for an interval, ``SD``,
        ``starred``, and ``note`` for words such as "failed". Other text is left as it is.

    Examples
    --------
    >>> numbers(pd.DataFrame({"Gain": ["+3.9 (−4.2 to +12.0)", "failed"]}))
       Gain  Gain low  Gain high Gain note
    0   3.9      -4.2       12.0       NaN
    1   NaN       NaN        NaN    failed
    """
    return pd.concat([_spread(str(name), column) for name, column in table.items()], axis=1)


def _spread(name: str, column: pd.Series) -> pd.DataFrame:
    parts = column.astype(object).fillna("").astype(str).str.extract(_CELL)
    if pd.api.types.is_numeric_dtype(column) or parts.isna().all(axis=1).any():
        return column.to_frame(name)
    found = {name + " (%)" * bool(parts["percent"].notna().any()): _as_number(parts["value"])}
    for part in parts[["low", "high", "SD", "starred", "note"]].dropna(axis=1, how="all"):
        convert = {"starred": pd.notna, "note": pd.Series}.get(part, _as_number)
        found[f"{name} {part}"] = convert(parts[part])
    return pd.DataFrame(found)


def _as_number(texts: pd.Series) -> pd.Series:
    return pd.to_numeric(texts.replace("−", "-", regex=True))


def plan_table(experiments: Iterable[Experiment]) -> pd.DataFrame:
    """What each experiment will do: its subjects, its folds and its number of methods."""
    rows = [
        (e.task.name, e.cohort.name, len(e.y), len(e.splits), e.profile.inner, len(e.estimators))
        for e in experiments
    ]
    columns = ["Task", "Cohort", "Subjects", "Outer folds", "Inner folds", "Estimators"]
    return pd.DataFrame(rows, columns=columns).set_index("Task")


def metric_table(results: Results, metrics: Sequence[str] = METRICS) -> pd.DataFrame:
    """Mean ± standard deviation over folds, in percent."""
    failed = results.failures()

    def cell(values: pd.Series) -> str:
        if values.isna().any():
            return "failed" if values.name in failed else "undefined"
        return f"{100 * values.mean():.1f} ± {100 * values.std():.1f}"

    table = pd.DataFrame({metric: results.table(metric).apply(cell) for metric in metrics})
    return table.rename_axis("Method")


def means_table(all_scores: Sequence[Scores]) -> pd.DataFrame:
    """A row for each task and method, with mean accuracy and AUC in percent."""
    means = pd.concat(
        [s.means()[["ACC", "AUC"]] for s in all_scores] or [pd.DataFrame()],
        keys=[s.label for s in all_scores] or [""],
    )
    cells = means.map(lambda mean: "failed" if np.isnan(mean) else f"{100 * mean:.1f}")
    return cells.rename_axis(["Task", "Method"])


def leads(scores: Scores, method: str, metric: str) -> pd.DataFrame:
    """A method's lead over each other one: the ``effect``, and Holm's adjusted ``p``."""
    others = [name for name in scores.methods if name != method and method in scores.methods]
    return with_holm({name: scores.difference(method, name, metric) for name in others})


def with_holm(effects: Mapping[str, Effect]) -> pd.DataFrame:
    """One family of tests: each ``effect``, its adjusted ``p``, and its ``text`` in points.

    The text has a star where the adjusted p is below 0.05.
    """
    p = holm([effect.p for effect in effects.values()])
    texts = [
        e.points() + " *" * bool(q < ERROR_RATE) for e, q in zip(effects.values(), p, strict=True)
    ]
    return pd.DataFrame({"effect": list(effects.values()), "p": p, "text": texts}, list(effects))


def pairwise_table(all_scores: Sequence[Scores], method: str, metric: str) -> pd.DataFrame:
    """A method's lead over each other one, in points; a star where Holm's adjusted p < 0.05."""
    columns = {scores.label: leads(scores, method, metric)["text"] for scores in all_scores}
    rivals = list(dict.fromkeys(name for column in columns.values() for name in column.index))
    return pd.DataFrame(columns, rivals).fillna("").rename_axis(f"{method} minus")


def grid_table(all_results: Sequence[Results]) -> pd.DataFrame:
    """Each method's grid, and how often tuning chose its lowest and its highest value."""
    choices: dict[tuple[str, str, str], list[tuple[bool, bool]]] = {}
    for results in all_results:
        for method, folds in results.folds.items():
            for fold in folds:
                for name, values in fold.grid.items():
                    ordered = sorted(values, key=lambda value: (value is None, value))
                    edges = fold.params[name] == ordered[0], fold.params[name] == ordered[-1]
                    choices.setdefault((method, name, _describe(ordered)), []).append(edges)
    rows = [
        [*key, *(f"{share:.0%}" if "," in key[2] else "" for share in np.mean(edges, axis=0))]
        for key, edges in choices.items()
    ]
    columns = ["Method", "Parameter", "Values", "Lowest won", "Highest won"]
    return pd.DataFrame(rows, columns=columns).set_index("Method")


def _describe(values: Sequence[object]) -> str:
    words = [_word(value) for value in values]
    return ", ".join(words) if len(words) <= 6 else f"{words[0]}, …, {words[-1]} ({len(words)})"


def _word(value: object) -> str:
    if value is None:
        return "automatic"
    if isinstance(value, list | tuple):
        return "–".join(map(_word, value))
    return power_label(float(f"{value:.3g}")) if isinstance(value, float) else str(value)
