"""Draw the README's map from the stored results: `python long_runs/picture.py`."""

import pandas as pd

from mlslib._common import bundled
from mlslib.plotting.map import map_figure
from mlslib.publish.summary import REFERENCE

if __name__ == "__main__":
    figure = map_figure(pd.read_csv(REFERENCE / "worlds.csv"))
    figure.savefig(bundled("book") / "_static" / "map.png", dpi=170, metadata={"Software": None})
