"""Recognise atlas regions in column names."""

import re
from collections.abc import Mapping
from functools import cache

from mlslib.cohort.aal import LOBES
from mlslib.cohort.desikan import DESIKAN_CORTEX, DESIKAN_DEEP

_SIDES = {"l": "L", "lh": "L", "left": "L", "r": "R", "rh": "R", "right": "R"}
# Words that say what was measured, not where. AAL2 marks its redrawn regions with a 2.
_MEASURES = frozenset(
    """volume vol thickness thickavg area surfavg meancurv per icv log suvr mean intensity gm vgm
    ctx 2 fbp fbb nav ftp mk6240 pi2620 pvc""".split()  # noqa: SIM905
)
_ENIGMA = ("thal", "caud", "put", "pal", "hippo", "amyg", "accumb")
_SIDE_FIRST = re.compile(rf"(?<![a-z])([lr])({'|'.join(_ENIGMA)})(?![a-z])")
_STRUCTURES = {
    "desikan": {name: name for name in DESIKAN_CORTEX + DESIKAN_DEEP}
    | {"thalamus": "thalamusproper", "accumbens": "accumbensarea"}
    | {short: name for name in DESIKAN_DEEP for short in _ENIGMA if name.startswith(short)},
    "aal": {
        spelling.replace("_", "").lower(): name
        for name in LOBES
        for spelling in (name, name.replace("Cingulum", "Cingulate"))
    },
}


@cache
def region_of(column: str, atlas: str) -> str | None:
    """The region that a name such as ``Left-Hippocampus`` or ``lh_insula_area`` stands for."""
    words = re.findall(r"[^\W_]+", _SIDE_FIRST.sub(r"\1 \2", column.lower()))
    sides = [_SIDES[word] for word in words if word in _SIDES]
    rest = "".join(word for word in words if word not in _SIDES and word not in _MEASURES)
    structure = _STRUCTURES[atlas].get(rest)
    return f"{structure}_{sides[0]}" if structure and len(sides) == 1 else None


def find_regions(
    modalities: Mapping[str, list[str]], atlas: str | None = None
) -> tuple[str | None, dict[str, str]]:
    """The atlas and each feature's region.

    Without an atlas, take the one that names the most features, if that is half of a modality.
    """
    if atlas == "none":
        return None, {}
    found = {
        candidate: {
            column: region
            for modality, columns in modalities.items()
            for column in columns
            if (region := region_of(column[len(modality) :], candidate))
        }
        for candidate in ([atlas] if atlas else _STRUCTURES)
    }
    best = max(found, key=lambda candidate: len(found[candidate]))
    shares = (sum(c in found[best] for c in block) / len(block) for block in modalities.values())
    return (best, found[best]) if atlas or max(shares) >= 0.5 else (None, {})
