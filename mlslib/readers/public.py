"""The downloaded cohorts that are published as R arrays, which no study file can describe."""

from pathlib import Path
from typing import Any

import pandas as pd

from mlslib.cohort.cohort import Cohort, Task
from mlslib.readers.assemble import Parts, assemble

_PEN_MEASURES = {
    "timing": "time|pendown",
    "movement": "gmrt|acc|jerk|speed",
    "pressure": "pressure",
    "extent": "extension|disp",
}


def darwin(folder: Path) -> Cohort:
    """174 people, with 18 pen measures for each of 25 handwriting tasks."""
    cube = _read(folder / "darwin/darwin.rda")["darwin"]
    measures, tasks, classes = (cube[axis].to_numpy() for axis in cube.dims)
    people = pd.Index([f"D{row + 1:03d}" for row in range(len(classes))], name="subject")
    columns = [f"{measure}_{task}" for measure in measures for task in tasks]
    X = pd.DataFrame(cube.to_numpy().reshape(len(columns), -1).T, people, columns)
    blocks = {name: X.filter(regex=pattern) for name, pattern in _PEN_MEASURES.items()}
    y = pd.Series(classes, people).map({"P": "AD", "H": "Healthy"})
    return assemble(
        Parts(pd.DataFrame(index=people), y, blocks),
        "darwin",
        name="darwin",
        tasks=(Task("AD vs Healthy", ("AD",), ("Healthy",)),),
        credit="Cilia et al. 2022, Engineering Applications of Artificial Intelligence 111: "
        "104822 (doi 10.24432/C55D0K), as distributed with the R package robustmatrix",
        licence="GPL-3",
    )


def breast(folder: Path) -> Cohort:
    """220 breast tumours in three unordered subtypes. The authors' 70 test tumours lack protein."""
    halves = _read(folder / "breast/breast.TCGA.rda")["breast.TCGA"].values()
    blocks = {
        name: pd.concat([half[name].to_pandas() for half in halves if name in half])
        for name in ("mirna", "mrna", "protein")
    }
    tumours = blocks["mirna"].index.rename("subject")
    y = pd.Series([str(subtype) for half in halves for subtype in half["subtype"]], tumours)
    pairs = (("Basal", "LumA"), ("Her2", "LumA"), ("Basal", "Her2"))
    return assemble(
        Parts(pd.DataFrame(index=tumours), y, blocks),
        "breast",
        name="breast",
        tasks=(
            Task("Basal vs rest", ("Basal",), ("Her2", "LumA")),
            *(Task(f"{one} vs {other}", (one,), (other,)) for one, other in pairs),
        ),
        # Zhou's experiments pair a complete modality with an incomplete one.
        pair=("mrna", "protein"),
        credit="The Cancer Genome Atlas, as prepared by Singh et al. 2019, Bioinformatics 35: "
        "3055, and distributed with the R package mixOmics",
        licence="GPL-2.0-or-later",
    )


def _read(path: Path) -> dict[str, Any]:
    import rdata  # slow to import

    return rdata.read_rda(path)
