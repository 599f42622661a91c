"""A simulated cohort with the shape of ADNI-1.

Class sizes, availability and demographics are the published ones. Everything else is an
assumption, set so that a plain linear SVM scores about 90% for AD against NC and 70-75% on the
harder tasks. The constants were fixed before any of the papers' methods was run on the result.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlslib._common import Array
from mlslib.cohort.aal import LOBES, REGIONS
from mlslib.cohort.cohort import ADNI_TASKS, PROGRESSION, Cohort


class _Stage(NamedTuple):
    diagnosis: str
    size: int
    n_female: int
    severity: float
    education: tuple[float, float]
    age: tuple[float, float]
    mmse: tuple[float, float]


# Zhou 2020, Table 1. It omits the 31 other MCI subjects, who get the MCI averages.
_STAGES = {
    "NC": _Stage("NC", 226, 108, 0.0, (16.0, 2.9), (75.8, 5.0), (29.1, 1.0)),
    "sMCI": _Stage("MCI", 205, 68, 0.3, (15.7, 3.1), (75.1, 7.6), (27.4, 1.7)),
    "pMCI": _Stage("MCI", 157, 62, 0.75, (15.6, 2.9), (74.7, 6.9), (26.6, 1.7)),
    "other": _Stage("MCI", 31, 11, 0.5, (15.7, 3.0), (74.9, 7.3), (27.1, 1.7)),
    "AD": _Stage("AD", 186, 87, 1.0, (14.7, 3.1), (75.3, 7.6), (23.3, 2.0)),
}
# How many subjects have PET (Zhou 2020) and CSF (Shaw et al. 2009).
_AVAILABLE = {
    "pet": {("NC",): 101, ("sMCI", "pMCI"): 185, ("AD",): 93},
    "csf": {("NC",): 114, ("sMCI", "pMCI", "other"): 196, ("AD",): 100},
}
# AD against NC, in within-class standard deviations. Other regions carry no signal.
EFFECTS = {
    "mri": {"Hippocampus": 1.6, "Amygdala": 1.2, "Temporal_Mid": 1.2, "Temporal_Inf": 1.2},
    "pet": {"Cingulum_Post": 1.4, "Angular": 1.4, "Precuneus": 1.4},
}
_SHARED_SPREAD = 0.22
_MODALITY_SPREAD = 0.17
# Typical, limbic-predominant and hippocampal-sparing disease: share, and the tilt from
# cortical towards limbic regions.
_SUBTYPES = ((0.7, 0.0), (0.15, 0.35), (0.15, -0.35))
# Shares of a region's noise variance.
_NOISE = {"subject": 0.15, "scanner": 0.05, "lobe": 0.15, "pair": 0.35, "own": 0.3}
_N_SCANNERS = 12
_OUTLIER_SHARE = 0.002


def simulate(seed: int = 0, scale: float = 1.0) -> Cohort:
    """Draw 805 × ``scale`` subjects with 90 MRI regions, 90 PET regions and 3 CSF markers."""
    rng = np.random.default_rng(seed)
    subjects = pd.concat([_people(name, scale, rng) for name in _STAGES], ignore_index=True)
    subjects = subjects.iloc[rng.permutation(len(subjects))]
    subjects.index = pd.Index([f"SIM{k + 1:05d}" for k in range(len(subjects))], name="subject")
    stage = subjects.pop("stage")
    severity = subjects.pop("severity").to_numpy()
    shares, tilts = zip(*_SUBTYPES, strict=True)
    tilt = rng.choice(tilts, size=len(subjects), p=shares)

    blocks = {
        "mri": rng.uniform(2, 12, 45).repeat(2)
        * (1 + 0.1 * _regions(EFFECTS["mri"], severity, tilt, rng)),
        "pet": rng.uniform(1.1, 1.5, 45).repeat(2)
        * (1 + 0.08 * _regions(EFFECTS["pet"], severity, tilt, rng)),
        "csf": _csf(severity, rng),
    }
    for modality, counts in _AVAILABLE.items():
        blocks[modality][~_draw_available(stage, counts, scale, rng)] = np.nan

    regions = {f"{modality}_{region}": region for modality in EFFECTS for region in REGIONS}
    modalities = {modality: [f"{modality}_{r}" for r in REGIONS] for modality in EFFECTS}
    modalities["csf"] = ["csf_abeta42", "csf_tau", "csf_ptau"]
    columns = [column for block in modalities.values() for column in block]
    planted = [f"{m}_{name}_{side}" for m in EFFECTS for name in EFFECTS[m] for side in "LR"]
    subjects[PROGRESSION] = stage.where(stage.isin(["sMCI", "pMCI"]))
    return Cohort(
        name="simulated",
        X=pd.DataFrame(np.hstack(list(blocks.values())), index=subjects.index, columns=columns),
        y=subjects.pop("diagnosis"),
        modalities=modalities,
        tasks=ADNI_TASKS,
        subjects=subjects,
        demographics=("sex", "education", "age", "MMSE"),
        atlas="aal",
        regions=regions,
        planted=tuple(planted + modalities["csf"]),
        simulated=True,
    )


def _people(name: str, scale: float, rng: np.random.Generator) -> pd.DataFrame:
    stage = _STAGES[name]
    size = round(stage.size * scale)
    return pd.DataFrame(
        {
            "stage": name,
            "diagnosis": stage.diagnosis,
            "severity": rng.normal(stage.severity, _SHARED_SPREAD, size),
            "sex": np.where(np.arange(size) < round(stage.n_female * scale), "female", "male"),
            "education": rng.normal(*stage.education, size).round(),
            "age": rng.normal(*stage.age, size).round(1),
            "MMSE": rng.normal(*stage.mmse, size).round().clip(max=30),
        }
    )


def _regions(
    effects: Mapping[str, float], severity: Array, tilt: Array, rng: np.random.Generator
) -> Array:
    """Regional values in within-class standard deviations; disease lowers the planted ones."""
    size = len(severity)
    effect = np.array([effects.get(structure, 0.0) for structure in LOBES]).repeat(2)
    lobes = np.array(list(LOBES.values())).repeat(2)
    lobe_names, lobe = np.unique(lobes, return_inverse=True)
    sources = {
        "subject": rng.normal(size=(size, 1)),
        "scanner": rng.normal(size=(_N_SCANNERS, len(REGIONS)))[
            rng.integers(_N_SCANNERS, size=size)
        ],
        "lobe": rng.normal(size=(size, len(lobe_names)))[:, lobe],
        "pair": rng.normal(size=(size, len(LOBES))).repeat(2, axis=1),
        "own": rng.normal(size=(size, len(REGIONS))),
    }
    noise = sum(np.sqrt(share) * sources[name] for name, share in _NOISE.items())
    burden = rng.normal(severity, _MODALITY_SPREAD)[:, None]
    subtype = 1 + tilt[:, None] * np.where(lobes == "limbic", 1, -1)
    values = _unexplained(effect) * noise - effect * subtype * burden
    outliers = rng.random(values.shape) < _OUTLIER_SHARE
    return values + outliers * rng.choice([-4.0, 4.0], size=values.shape)


def _csf(severity: Array, rng: np.random.Generator) -> Array:
    """Log-normal amyloid, tau and p-tau in pg/ml. The two taus share most of their noise."""
    effect = np.array([-1.3, 1.1, 1.1])
    correlation = np.array([[1, 0, 0], [0, 1, 0.89], [0, 0.89, 1]])
    noise = rng.normal(size=(len(severity), 3)) @ np.linalg.cholesky(correlation).T
    burden = rng.normal(severity, _MODALITY_SPREAD)[:, None]
    values = effect * burden + _unexplained(effect) * noise
    return np.array([200.0, 65.0, 23.0]) * np.exp(np.array([0.27, 0.45, 0.45]) * values)


def _unexplained(effect: Array) -> Array:
    """The noise level that leaves unit variance within a class."""
    return np.sqrt(1 - effect**2 * (_SHARED_SPREAD**2 + _MODALITY_SPREAD**2))


def _draw_available(
    stage: pd.Series, counts: Mapping[tuple[str, ...], int], scale: float, rng: np.random.Generator
) -> Array:
    available = np.zeros(len(stage), dtype=bool)
    for stages, count in counts.items():
        available[rng.permutation(np.flatnonzero(stage.isin(stages)))[: round(count * scale)]] = 1
    return available
