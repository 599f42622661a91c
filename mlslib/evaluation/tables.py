"""The tables that many chapters share."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mlslib.evaluation.metrics import METRICS
from mlslib.evaluation.prose import where
from mlslib.evaluation.results import Results
from mlslib.evaluation.statistics import holm
from mlslib.plotting.style import power_label


def metric_table(results: Results, metrics: Sequence[str] = METRICS) -> pd.DataFrame:
    """Mean ± standard deviation over folds, in percent."""
    failed = results.failures()

    def cell(values: pd.Series) -> str:
        if values.isna().any():
            return "failed" if values.name in failed else "undefined"
        return f"{100 * values.mean():.1f} ± {100 * values.std():.1f}"

    table = pd.DataFrame({metric: results.table(metric).apply(cell) for metric in metrics})
    return table.rename_axis("Method")


def means_table(all_results: Sequence[Results]) -> pd.DataFrame:
    """Methods × tasks, with mean accuracy and AUC in percent."""
    columns: dict[str, dict[str, str]] = {}
    for results in all_results:
        for method, row in (100 * results.means()).iterrows():
            cell = "failed" if np.isnan(row["ACC"]) else f"{row['ACC']:.1f} / {row['AUC']:.1f}"
            columns.setdefault(where(results), {})[method] = cell
    return pd.DataFrame(columns).rename_axis("Method")


def pairwise_table(all_results: Sequence[Results], method: str, metric: str) -> pd.DataFrame:
    """A method's lead over each other one, in points; a star where Holm's adjusted p < 0.05."""
    columns = {}
    for results in all_results:
        gaps = {o: results.difference(method, o, metric) for o in results.folds if o != method}
        stars = np.where(holm([gap.p for gap in gaps.values()]) < 0.05, " *", "")
        cells = [gap.points() + star for gap, star in zip(gaps.values(), stars, strict=True)]
        columns[where(results)] = pd.Series(cells, index=list(gaps))
    return pd.DataFrame(columns).fillna("").rename_axis(f"{method} minus")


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
