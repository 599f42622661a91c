"""Write the stored study results of the downloaded cohorts, which the default book shows.

    python benchmarks/study.py

It downloads ``bader`` and ``abide`` unless the folder that MLSLIB_DATA names has them, and writes
aggregates only, to data/reference/study_*.csv.
"""

import pandas as pd

from mlslib import load_cohort
from mlslib.audit.run import STORED, stored_path, study_findings
from mlslib.evaluation.profiles import get_profile


def main() -> None:
    for name, analyses in STORED.items():
        cohort, parts = load_cohort(name), []
        for analysis in analyses:
            found = study_findings(cohort, get_profile("standard"), analyses=[analysis], n_jobs=1)
            print(*found.warnings, *found.conclusions, *found.notes, sep="\n")
            parts.append(found.records.assign(analysis=analysis.name, credit=""))
            parts[-1].loc[0, "credit"] = f"{cohort.credit} ({cohort.licence})"
        stored_path(name).parent.mkdir(exist_ok=True)
        pd.concat(parts).to_csv(stored_path(name), index=False, float_format="%.5g")


if __name__ == "__main__":
    main()
