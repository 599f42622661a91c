"""The bundled real cohort: Craig-Schapiro et al. 2011, PLoS ONE 6(4):e18850."""

import pandas as pd

from mlslib._common import bundled
from mlslib.cohort.cohort import Cohort, Task


def craig_schapiro() -> Cohort:
    """333 subjects with a CSF protein panel, the core CSF markers, and age, sex and APOE."""
    table = pd.read_csv(bundled("data") / "craig-schapiro" / "ad_data.csv")
    table.index = pd.Index([f"CS{row + 1:03d}" for row in table.index], name="subject")
    y = table.pop("Class").rename("diagnosis")
    genotype = table.pop("Genotype")
    alleles = pd.DataFrame({f"APOE_e{k}": genotype.str.count(f"E{k}") for k in (2, 4)})
    table = table.join(alleles).astype(float)

    csf = ["Ab_42", "tau", "p_tau"]
    risk = ["age", "male", *alleles.columns]
    proteins = [column for column in table.columns if column not in csf + risk]
    subjects = pd.DataFrame(
        {
            "sex": table["male"].map({0: "female", 1: "male"}),
            "APOE ε4": table["APOE_e4"].gt(0).map({False: "non-carrier", True: "carrier"}),
        }
    )
    return Cohort(
        name="craig-schapiro",
        X=table[proteins + csf + risk].copy(),
        y=y,
        modalities={"proteins": proteins, "csf": csf, "risk": risk},
        tasks=(Task("Impaired vs Control", ("Impaired",), ("Control",)),),
        subjects=subjects,
        demographics=tuple(subjects.columns),
    )
