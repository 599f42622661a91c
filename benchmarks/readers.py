"""Time load_cohort against pandas.read_csv on one large table.

Usage: python benchmarks/readers.py [ROWS [COLUMNS [ROUNDS]]]
"""

import codecs
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import race

from mlslib import load_cohort

STUDY = """
id = "subject"
labels = { file = "labels.csv", column = "diagnosis" }
modalities.mri = { file = "mri.csv" }
"""
LAYOUTS = {"commas": {}, "European Excel export": {"sep": ";", "decimal": ","}}


def write(folder, n_rows, n_columns):
    """A table with 2% of its cells empty, and its labels in another order."""
    rng = np.random.default_rng(0)
    ids = pd.Index([f"S{k:06d}" for k in range(n_rows)], name="subject")
    values = rng.normal(size=(n_rows, n_columns)).round(4)
    values[rng.random(values.shape) < 0.02] = np.nan
    pd.DataFrame(values, ids).add_prefix("x").to_csv(folder / "mri.csv")
    labels = pd.DataFrame({"diagnosis": rng.choice(["NC", "AD"], n_rows)}, ids)
    labels.sample(frac=1, random_state=0).to_csv(folder / "labels.csv")
    (folder / "study.toml").write_text(STUDY)


def compare(folder, layout, rounds):
    """Median seconds for each reader, after checking that they read the same values."""

    def read():
        return pd.read_csv(folder / "mri.csv", index_col=0, **layout)

    def read_and_join():
        return read().loc[pd.read_csv(folder / "labels.csv", index_col=0).index].to_numpy()

    def load():
        return load_cohort(folder).X.to_numpy()

    np.testing.assert_array_equal(load(), read_and_join())
    return race({"read_csv": read, "read_csv and join": read_and_join, "load_cohort": load}, rounds)


def main(n_rows=100_000, n_columns=500, rounds=5):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write(folder, n_rows, n_columns)
        table = folder / "mri.csv"
        print(f"{n_rows:,} x {n_columns}, {table.stat().st_size / 1e6:.0f} MB")
        for title, layout in LAYOUTS.items():
            if layout:
                data = table.read_bytes().translate(bytes.maketrans(b",.", b";,"))
                table.write_bytes(codecs.BOM_UTF8 + data.replace(b"\n", b"\r\n"))
            times = compare(folder, layout, rounds)
            ratio = times["load_cohort"] / times["read_csv and join"]
            shown = (f"{name} {seconds:.2f} s" for name, seconds in times.items())
            print(title, *shown, f"ratio {ratio:.2f}", sep=" | ")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
