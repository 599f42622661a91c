"""Results as tables for reading."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from mlslib.evaluation.claims import ERROR_RATE
from mlslib.evaluation.evidence import Scores
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.metrics import METRICS
from mlslib.evaluation.prose import power_label
from mlslib.evaluation.results import Results
from mlslib.evaluation.statistics import Effect, holm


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
    """Methods × tasks, with mean accuracy and AUC in percent."""
    columns: dict[str, dict[str, str]] = {}
    for scores in all_scores:
        for method, row in (100 * scores.means()).iterrows():
            cell = "failed" if np.isnan(row["ACC"]) else f"{row['ACC']:.1f} / {row['AUC']:.1f}"
            columns.setdefault(scores.label, {})[method] = cell
    return pd.DataFrame(columns).rename_axis("Method")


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
