"""A simulated cohort with the shape of ADNI-1.

Class sizes, availability and demographics are the published ones. Everything else is an
assumption, set so that a plain linear SVM scores about 90% for AD against NC and 70-75% on the
harder tasks. The defaults were fixed before any of the papers' methods was run on the result.
"""

from collections.abc import Mapping
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlslib._common import Array, InputError
from mlslib.cohort.aal import LOBES, REGIONS
from mlslib.cohort.cohort import ADNI_TASKS, PROGRESSION, Cohort
from mlslib.cohort.world import ADNI_SHAPED, World


class _Stage(NamedTuple):
    diagnosis: str
    size: int
    n_female: int
    severity: float
    education: tuple[float, float]
    age: tuple[float, float]
    mmse: tuple[float, float]


# Zhou 2020, Table 1. It omits the 31 other MCI subjects, who get the MCI averages.
STAGES = {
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
_N_SCANNERS = 12
_LOBE = np.unique(list(LOBES.values()), return_inverse=True)[1].repeat(2)
_LIMBIC = np.array([lobe == "limbic" for lobe in LOBES.values()]).repeat(2)
# For each source of noise, the regions that share a value.
_SHARING = {"subject": 0 * _LOBE, "lobe": _LOBE, "pair": np.arange(90) // 2, "own": np.arange(90)}


class Block(NamedTuple):
    """One modality as measured, and the truth behind it.

    ``clean`` is the block in standard units, without scanner offsets or gross errors. It is
    severity × the subtype's row of ``effects``, plus normal noise with this ``covariance``.
    """

    measured: Array
    clean: Array
    effects: Array
    covariance: Array


def simulate(
    seed: int = 0, scale: float = 1.0, world: World = ADNI_SHAPED, test_scale: float = 0.0
) -> Cohort:
    """Draw subjects with 90 MRI regions, 90 PET regions and 3 CSF markers.

    Parameters
    ----------
    seed : int
        Fixes the subjects and the scanners.
    scale : float
        There are 805 × ``scale`` subjects.
    world : World
        How disease, noise and gaps arise.
    test_scale : float
        A further 805 × ``test_scale`` independent subjects follow, from the same world and
        scanners. The cohort marks them as held out, so an experiment tests on them alone.

    Examples
    --------
    >>> from mlslib.cohort import World, simulate
    >>> cohort = simulate(seed=1, world=World(missing=0.8), test_scale=2)
    >>> len(cohort), int(cohort.subjects[cohort.held_out].sum())
    (2415, 1610)
    """
    return draw(seed, scale, world, test_scale)[0]


def draw(seed: int, scale: float, world: World, test_scale: float) -> tuple[Cohort, list[Block]]:
    """What ``simulate`` returns, and the truth behind each modality."""
    if not (0 < scale <= 1000 and 0 <= test_scale <= 1000):
        raise InputError(
            "scale must be above 0, test_scale 0 or more, and neither above 1000; "
            f"they are {scale} and {test_scale}."
        )
    rng, fixed = np.random.default_rng(seed), dict[str, Array]()
    subjects, blocks = _sample(scale, world, fixed, rng)
    if test_scale:
        tested, more = _sample(test_scale, world, fixed, rng)
        subjects = pd.concat([subjects.assign(test=False), tested.assign(test=True)])
        blocks = [
            Block(np.vstack([a.measured, b.measured]), np.vstack([a.clean, b.clean]), *a[2:])
            for a, b in zip(blocks, more, strict=True)
        ]
    subjects.index = pd.Index([f"SIM{k + 1:05d}" for k in range(len(subjects))], name="subject")
    stage = subjects.pop("stage")
    subjects[PROGRESSION] = stage.where(stage.isin(["sMCI", "pMCI"]))
    modalities = {modality: [f"{modality}_{r}" for r in REGIONS] for modality in ("mri", "pet")}
    modalities["csf"] = ["csf_abeta42", "csf_tau", "csf_ptau"]
    columns = [column for block in modalities.values() for column in block]
    effects = {"mri": world.mri, "pet": world.pet}
    planted = [f"{m}_{s}_{side}" for m, e in effects.items() for s in e if e[s] for side in "LR"]
    cohort = Cohort(
        name="simulated",
        X=pd.DataFrame(np.hstack([block.measured for block in blocks]), subjects.index, columns),
        y=subjects.pop("diagnosis"),
        modalities=modalities,
        tasks=ADNI_TASKS,
        subjects=subjects,
        demographics=("sex", "education", "age", "MMSE"),
        atlas="aal",
        regions={f"{modality}_{region}": region for modality in effects for region in REGIONS},
        planted=(*planted, *compress(modalities["csf"], world.csf)),
        simulated=True,
        held_out="test" if test_scale else None,
    )
    return cohort, blocks


def _sample(
    scale: float, world: World, fixed: dict[str, Array], rng: np.random.Generator
) -> tuple[pd.DataFrame, list[Block]]:
    """Subjects and their blocks. ``fixed`` keeps the first sample's units and scanners."""
    subjects = pd.concat([_people(name, scale, world, rng) for name in STAGES], ignore_index=True)
    subjects = subjects.iloc[rng.permutation(len(subjects))]
    severity = subjects.pop("severity").to_numpy()
    shares = [share for share, _, _ in world.subtypes]
    subtype = rng.choice(len(shares), size=len(subjects), p=np.divide(shares, sum(shares)))
    mri, site = _regions("mri", severity, subtype, world, fixed, rng)
    pet, _ = _regions("pet", severity, subtype, world, fixed, rng)
    csf = _csf(severity, world, rng)
    for modality, block in (("pet", pet), ("csf", csf)):
        available = _draw_available(subjects["stage"], modality, scale, world.missing, rng)
        if world.gaps != "random":  # the same number of gaps, moved to those most prone to them
            order = fixed.setdefault(f"{modality} sites", rng.permutation(_N_SCANNERS))
            prone = order[site] if world.gaps == "site" else rng.normal(severity, 0.5)
            available = prone.argsort(kind="stable").argsort() < available.sum()
        block.measured[~available] = np.nan
    return subjects, [mri, pet, csf]


def _people(name: str, scale: float, world: World, rng: np.random.Generator) -> pd.DataFrame:
    stage = STAGES[name]
    size = round(stage.size * scale)
    return pd.DataFrame(
        {
            "stage": name,
            "diagnosis": stage.diagnosis,
            "severity": rng.normal(stage.severity, world.shared_spread, size),
            "sex": np.where(np.arange(size) < round(stage.n_female * scale), "female", "male"),
            "education": rng.normal(*stage.education, size).round(),
            "age": rng.normal(*stage.age, size).round(1),
            "MMSE": rng.normal(*stage.mmse, size).round().clip(max=30),
        }
    )


def _regions(
    modality: str,
    severity: Array,
    subtype: Array,
    world: World,
    fixed: dict[str, Array],
    rng: np.random.Generator,
) -> tuple[Block, Array]:
    """Regional values, which disease lowers, and each subject's scanner."""
    low, high, variation = {"mri": (2, 12, 0.1), "pet": (1.1, 1.5, 0.08)}[modality]
    unit = fixed.setdefault(f"{modality} units", rng.uniform(low, high, 45).repeat(2))
    size = len(severity)
    sources = {"subject": rng.normal(size=(size, 1))}
    offsets = fixed.setdefault(modality, rng.normal(size=(_N_SCANNERS, len(REGIONS))))
    scanner = rng.integers(_N_SCANNERS, size=size)
    sources["scanner"] = offsets[scanner]
    for name in ("lobe", "pair", "own"):
        sources[name] = rng.normal(size=(size, _SHARING[name].max() + 1))[:, _SHARING[name]]
    noise = {name: np.sqrt(world.noise.get(name, 0)) * value for name, value in sources.items()}
    burden = rng.normal(severity, world.private_spread)[:, None]
    effect = np.array([getattr(world, modality).get(name, 0.0) for name in LOBES]).repeat(2)
    effects = -effect * np.array([np.where(_LIMBIC, *factors) for _, *factors in world.subtypes])
    level = np.sqrt(1 - effect**2 * world.spread)  # leaves unit variance within a class
    values = level * sum(noise.values()) + effects[subtype] * burden
    wrong = rng.random(values.shape) < world.gross_errors
    errors = wrong * rng.choice([-world.error_size, world.error_size], size=values.shape)
    common = sum(world.noise.get(name, 0) * np.equal.outer(k, k) for name, k in _SHARING.items())
    measured, clean = unit * (1 + variation * (values + errors)), values - level * noise["scanner"]
    return Block(measured, clean, effects, np.outer(level, level) * common), scanner


def _csf(severity: Array, world: World, rng: np.random.Generator) -> Block:
    """Log-normal amyloid, tau and p-tau in pg/ml. The two taus share most of their noise."""
    effect = np.array(world.csf)
    correlation = np.array([[1, 0, 0], [0, 1, 0.89], [0, 0.89, 1]])
    noise = rng.normal(size=(len(severity), 3)) @ np.linalg.cholesky(correlation).T
    level = np.sqrt(1 - effect**2 * world.spread)
    values = effect * rng.normal(severity, world.private_spread)[:, None] + level * noise
    measured = np.array([200.0, 65.0, 23.0]) * np.exp(np.array([0.27, 0.45, 0.45]) * values)
    effects = np.tile(effect, (len(world.subtypes), 1))
    return Block(measured, values, effects, np.outer(level, level) * correlation)


def _draw_available(
    stage: pd.Series, modality: str, scale: float, missing: float | None, rng: np.random.Generator
) -> Array:
    counts: Mapping[tuple[str, ...], float] = _AVAILABLE[modality]
    if missing is not None:
        counts = {(name,): (1 - missing) * own.size for name, own in STAGES.items()}
    available = np.zeros(len(stage), dtype=bool)
    for stages, count in counts.items():
        available[rng.permutation(np.flatnonzero(stage.isin(stages)))[: round(count * scale)]] = 1
    return available
