"""Write where each atlas region lies, so that a report can draw a brain without the atlases.

    python long_runs/atlases.py

It needs the ``book`` extra, and writes data/atlases/*.csv.
"""

import numpy as np
import pandas as pd
from contourpy import contour_generator
from nibabel.affines import apply_affine
from scipy import ndimage

from mlslib._common import bundled
from mlslib.plotting.regions import atlas_volume

# The axis that each view looks along.
VIEWS = {"side": 0, "above": 2}


def outline(inside, affine, along):
    """The smoothed edge of the regions' shadow, in millimetres."""
    shadow = ndimage.binary_fill_holes(np.pad(inside.any(axis=along), 10))
    smooth = ndimage.gaussian_filter(shadow.astype(float), 1.5)
    edge = max(contour_generator(z=smooth.T).lines(0.4), key=len)[::3] - 10
    return apply_affine(affine, np.insert(edge, along, 0, axis=1))


def main() -> None:
    for name in ("aal", "desikan"):
        volume, affine, labels = atlas_volume(name)
        inside = np.isin(volume, list(labels.values()))
        centres = ndimage.center_of_mass(inside, volume, list(labels.values()))
        parts = [pd.DataFrame(apply_affine(affine, centres), list(labels))]
        for view, along in VIEWS.items():
            edge = outline(inside, affine, along)
            parts.append(pd.DataFrame(edge, [view] * len(edge)))
        table = pd.concat(parts).set_axis(list("xyz"), axis=1).rename_axis("name")
        table.to_csv(bundled("data") / "atlases" / f"{name}.csv", float_format="%.1f")


if __name__ == "__main__":
    main()
