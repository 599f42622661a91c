"""ADNI's phases, and its names for FreeSurfer's volumes."""

import numpy as np

from mlslib.cohort.desikan import DESIKAN_CORTEX, DESIKAN_DEEP

# Each phase enrolled the RIDs below its number.
PHASES = {"ADNI1": 2000, "ADNIGO": 3000, "ADNI2": 6000, "ADNI3": 10000, "ADNI4": np.inf}
# ADNI numbers the left structures alphabetically. The insulae were added later.
_LEFT_CORTEX = (13, 14, 15, 23, 24, 25, 26, 31, 32, 129, 34, 35, 36, 38, 39, 40,
                *range(43, 53), *range(54, 61), 62)  # fmt: skip
_LEFT_DEEP = (11, 12, 16, 29, 42, 53, 61)
LEFT = dict(zip(DESIKAN_CORTEX + DESIKAN_DEEP, _LEFT_CORTEX + _LEFT_DEEP, strict=True))
ICV = "ST10CV"
COLUMNS = {
    f"{name}_{side}": f"ST{number}{'SV' if name in DESIKAN_DEEP else 'CV'}"
    for name, left in LEFT.items()
    for side, number in (("L", left), ("R", 130 if left == 129 else left + 59))
}
