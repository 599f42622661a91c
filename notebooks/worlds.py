# %% [markdown]
# # When each method wins

# %%
from mlslib.cohort import World
from mlslib.cohort.aal import LOBES

# Every structure changes a little. The signs alternate, or the change would look like head size.
everywhere = {structure: 0.4 * (-1) ** k for k, structure in enumerate(LOBES)}
dense = {"mri": everywhere, "pet": everywhere}
shared = {"shared_spread": 0.278, "private_spread": 0}
errors = {"gross_errors": 0.05, "error_size": 5}
worlds = {
    "ADNI-shaped": World(),
    "Sparse signal": World(mri={"Hippocampus": 2.0}, pet={"Precuneus": 2.0}),
    "Dense signal": World(**dense),
    "Private signal": World(shared_spread=0, private_spread=0.278),
    "Opposite subtypes": World(subtypes=((0.7, 1, 1), (0.3, -1, -1))),
    "Gross errors": World(**errors),
    "No gaps": World(missing=0),
    "80% missing": World(missing=0.8),
    "Gaps by severity": World(gaps="severity"),
    "Few subjects": World(),
    "Zhou's assumptions": World(**shared, noise={"own": 1}, gross_errors=0),
    "Dong's assumptions": World(
        **dense, **errors, noise={"subject": 0.2, "scanner": 0.05, "lobe": 0.7, "own": 0.05}
    ),
}
scales = {"Few subjects": 0.25}
