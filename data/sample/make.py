"""Write the sample spreadsheets. Nobody in them is real."""

from pathlib import Path

import numpy as np

from mlslib.cohort import simulate

# Structures that Alzheimer's disease affects, and two that it spares.
STRUCTURES = {
    "mri": ("Hippocampus", "Amygdala", "Temporal_Mid", "Temporal_Inf", "Precentral"),
    "pet": ("Cingulum_Post", "Precuneus", "Angular", "Calcarine"),
}
# Each site's scanner reads the volumes a little high or low.
SITES = {"North": 1.0, "South": 1.03, "West": 0.97}

cohort = simulate(seed=0)
columns = [f"{m}_{s}_{side}" for m in STRUCTURES for s in STRUCTURES[m] for side in "LR"]
table = cohort.subjects[["age", "sex"]].join(cohort.X[columns + cohort.modalities["csf"]])
table.insert(0, "diagnosis", cohort.y)
table = table[table["diagnosis"] != "MCI"]
table.insert(3, "site", np.random.default_rng(0).choice(list(SITES), len(table)))
volumes = table.filter(like="mri_").columns
table[volumes] = table[volumes].mul(table["site"].map(SITES), axis=0)
table = table.round(2).round(dict.fromkeys(cohort.modalities["csf"], 1))

parts = {
    "clinic": table[:300],
    "new-patients": table[300:308].drop(columns="diagnosis"),
    "later-patients": table[308:],
}
for folder, part in parts.items():
    (Path(__file__).parent / folder).mkdir(exist_ok=True)
    part.to_csv(Path(__file__).parent / folder / "simulated.csv", lineterminator="\n")
