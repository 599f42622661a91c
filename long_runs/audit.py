"""Write the stored audits of the downloaded cohorts, which the default book shows.

    python long_runs/audit.py

It downloads ``bader`` and ``abide`` unless the folder that MLSLIB_DATA names has them, and writes
aggregates only, to data/reference/audit_*.csv.
"""

import pandas as pd

from mlslib import load_cohort
from mlslib.audit import ADJUSTMENT, GAPS, NEW_SITES, SITES, audit_study
from mlslib.publish.summary import REFERENCE

STORED = {"bader": (GAPS, SITES, ADJUSTMENT, NEW_SITES), "abide": (SITES, ADJUSTMENT, NEW_SITES)}


def main() -> None:
    for name, analyses in STORED.items():
        cohort, parts = load_cohort(f"builtin:{name}"), []
        for analysis in analyses:
            found = audit_study(cohort, "standard", analyses=[analysis], n_jobs=1)
            print(*found.warnings, *found.conclusions, *found.notes, sep="\n")
            source = found.frame["source"] + " · stored results"
            parts.append(found.frame.assign(source=source, analysis=analysis.name, note=""))
            parts[-1].loc[0, "note"] = (
                f"The results for {name} are stored, and were not computed by this build. "
                f"The data are from {cohort.credit} ({cohort.licence})."
            )
        pd.concat(parts).to_csv(REFERENCE / f"audit_{name}.csv", index=False, float_format="%.5g")


if __name__ == "__main__":
    main()
