"""The whole command line on noise: the leading AUC stays at chance, and its interval says so.

``MLSLIB_NOISE_STUDIES=200 pytest -s tests/commands/test_noise.py`` measures that more closely.
"""

import os

import numpy as np
import pandas as pd
from scipy import stats

STUDIES = int(os.environ.get("MLSLIB_NOISE_STUDIES", "24"))
METHODS = ["fusion", "imls", "zero", "knn", "imls", "hlrr"]
COLUMNS = [
    lambda z: z,
    lambda z: np.exp(1.5 * z),
    lambda z: np.digitize(z, [-0.5, 0.5]),
    lambda z: (z > 0).astype(int),
    lambda z: np.round(5 + 2 * z).clip(0),
    lambda z: z.clip(0.5) - 0.5,
]


def write_noise(folder, rng):
    """A study in which the diagnosis goes with site, age and gaps, but given those with nothing."""
    n, n_sites = rng.integers(100, 200), rng.integers(2, 6)
    on = rng.random(5) < 0.6
    site = rng.integers(n_sites, size=n)
    ill = rng.random(n) < (np.linspace(0.15, 0.85, n_sites)[site] if on[0] else 0.5)
    age = rng.normal(70 + 8 * ill * on[1], 6)
    z = rng.normal(size=(n, 16)) * rng.choice([1, 2], n_sites)[site, None]
    z += rng.choice([0, 1]) * rng.normal(size=(n_sites, 16))[site]
    z += rng.choice([0, 0.05]) * np.outer(age - 74, rng.normal(size=16))
    person = np.arange(n).repeat(rng.integers(1, 3 * on[2] + 2, n))
    z = z[person] + rng.normal(0, 0.3, (len(person), 16))
    values = np.column_stack([COLUMNS[rng.integers(len(COLUMNS))](column) for column in z.T])
    values = np.where(rng.random(values.shape) < 0.03, np.nan, values)
    for used, columns in ((on[3], slice(10, 16)), (on[4], slice(rng.integers(1, 8)))):
        values[(rng.random(n) < used * np.where(ill, 0.75, 0.2))[person], columns] = np.nan
    names = [f"mri{k}" for k in range(10)] + [f"csf{k}" for k in range(6)]
    table = pd.DataFrame(values, columns=names).assign(
        scan=[f"S{k}" for k in range(len(person))],
        person=[f"P{k}" for k in person],
        diagnosis=np.where(ill, "AD", "NC")[person],
        site=np.array(list("ABCDE"))[site[person]],
        age=age[person].round(1),
    )
    folder.mkdir()
    table.to_csv(folder / "table.csv", index=False)
    (folder / "study.toml").write_text(
        'id = "scan"\n[labels]\nfile = "table.csv"\ncolumn = "diagnosis"\n'
        '[subjects]\nsite = "site"\ncovariates = ["age"]\ngroup = "person"\n'
        '[modalities.mri]\ncolumns = "mri*"\n[modalities.csf]\ncolumns = "csf*"\n',
        encoding="utf-8",
    )
    return folder


def test_the_leading_auc_stays_at_chance(run, tmp_path):
    rows = []
    for seed in range(STUDIES):
        study = write_noise(tmp_path / f"study{seed}", np.random.default_rng(seed))
        method, out = METHODS[seed % len(METHODS)], tmp_path / f"out{seed}"
        run("evaluate", study, "--method", method, "--no-report", "--jobs", 1, "--out", out)
        table = pd.read_csv(out / "metrics.csv")
        assert not table["failed_folds"].any()
        rows.append(table.iloc[0].to_dict() | {"plain": table.set_index("metric")["mean"]["AUC"]})
    found = pd.DataFrame(rows).dropna(subset="mean")
    found["missed"] = (found["low"] > 0.5) | (found["high"] < 0.5)
    print(found.groupby("method")[["plain", "mean", "missed"]].mean(), len(found), sep="\n")
    assert len(found) > 0.9 * STUDIES
    assert found["plain"].max() > 0.65, "these studies must be able to fool a model"
    assert abs(found["mean"].mean() - 0.5) < 0.01 + 2.5 * found["mean"].sem()
    assert found["missed"].sum() <= stats.binom.ppf(0.99, len(found), 0.05)
