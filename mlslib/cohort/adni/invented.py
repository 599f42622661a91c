"""Write an invented download from the simulator, in ADNI's own table layouts."""

from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from mlslib._common import InputError
from mlslib.cohort.adni.codes import COLUMNS, ICV, PHASES
from mlslib.cohort.cohort import PROGRESSION, Cohort
from mlslib.cohort.simulator import simulate
from mlslib.outputs import Output, check


def _pairs(text: str) -> dict[str, str]:
    return dict(pair.split(":") for pair in text.split())


# The simulated AAL structure that stands in for each Desikan one. They are neighbours, no more.
MRI_SOURCES = _pairs(
    """bankssts:Angular caudalanteriorcingulate:Supp_Motor_Area caudalmiddlefrontal:Frontal_Mid
    cuneus:Cuneus entorhinal:Temporal_Pole_Mid frontalpole:Frontal_Sup_Orb fusiform:Fusiform
    inferiorparietal:Parietal_Inf inferiortemporal:Temporal_Inf insula:Insula
    isthmuscingulate:Cingulum_Post lateraloccipital:Occipital_Mid
    lateralorbitofrontal:Frontal_Mid_Orb lingual:Lingual medialorbitofrontal:Frontal_Med_Orb
    middletemporal:Temporal_Mid paracentral:Paracentral_Lobule parahippocampal:ParaHippocampal
    parsopercularis:Frontal_Inf_Oper parsorbitalis:Frontal_Inf_Orb parstriangularis:Frontal_Inf_Tri
    pericalcarine:Calcarine postcentral:Postcentral posteriorcingulate:Cingulum_Mid
    precentral:Precentral precuneus:Precuneus rostralanteriorcingulate:Cingulum_Ant
    rostralmiddlefrontal:Frontal_Sup superiorfrontal:Frontal_Sup_Medial
    superiorparietal:Parietal_Sup superiortemporal:Temporal_Sup supramarginal:SupraMarginal
    temporalpole:Temporal_Pole_Sup transversetemporal:Heschl accumbensarea:Olfactory
    amygdala:Amygdala caudate:Caudate hippocampus:Hippocampus pallidum:Pallidum putamen:Putamen
    thalamusproper:Thalamus"""
)
PET_SOURCES = _pairs(
    """HIPPL:Hippocampus_L FRTSUPL:Frontal_Sup_L FRTMIDL:Frontal_Mid_L PARAHIPL:ParaHippocampal_L
    FUSFRML:Fusiform_L OCCMIDL:Occipital_Mid_L ANGULL:Angular_L PARIINFL:Parietal_Inf_L
    SUPMRGL:SupraMarginal_L TMPMIDL:Temporal_Mid_L PRECUNL:Precuneus_L CINGPSTL:Cingulum_Post_L
    PARAHIPR:ParaHippocampal_R FRTSUPR:Frontal_Sup_R OCCMIDR:Occipital_Mid_R FUSFRMR:Fusiform_R
    FRTMIDR:Frontal_Mid_R ANGULR:Angular_R PARIINFR:Parietal_Inf_R TMPMIDR:Temporal_Mid_R
    SUPMRGR:SupraMarginal_R PRCUNSR:Precuneus_R TMPINFR:Temporal_Inf_R"""
)
_MONTHS = np.array([0, 6, 12, 18, 24, 36, 48])
_TYPICAL_ICV = 1.5e6
_STUDY = """\
# Every participant and value in this folder is invented. This file makes the book say so.
name = "invented ADNI"
simulated = true

[adni]
folder = "."
"""


def write_invented_download(folder: str | PathLike[str], seed: int = 0, scale: float = 1.0) -> Path:
    """Write ``simulate(seed, scale)`` as an ADNI download, and return its study file.

    The simulator's k-th subject has RID k. As in a real download there are screening and later
    visits, failed scans, repeated assays and ``-4`` for gaps, so the reader has choices to make.
    The tables of amyloid, tau, plasma, APOE and cognition are for trying the options: their
    values follow the diagnosis by an arbitrary rule.

    Parameters
    ----------
    folder : str or path
        A new or empty folder, or an earlier invented download.
    seed, scale
        As for ``simulate``. The scale can be at most 2.4, since ADNI1 has under 2,000 RIDs.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from mlslib import load_cohort
    >>> from mlslib.cohort.adni.invented import write_invented_download
    >>> with TemporaryDirectory() as folder:
    ...     load_cohort(write_invented_download(folder, scale=0.1))
    Cohort('invented ADNI', 81 subjects, features {mri: 82, pet: 23, csf: 3})
    """
    folder = Path(folder)
    study = folder / "study.toml"
    is_ours = study.is_file() and study.read_bytes() == _STUDY.encode()
    if folder.exists() and not is_ours and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} is not empty. Choose a new folder for the invented download.")
    cohort = simulate(seed, scale)
    if len(cohort) >= PHASES["ADNI1"]:
        raise InputError(f"ADNI1 has fewer than {PHASES['ADNI1']} RIDs, so choose a smaller scale.")
    rng = np.random.default_rng(seed)
    visits = _visits(cohort, rng)
    tables = {
        "DXSUM": _diagnoses(visits),
        "ADNIMERGE": _merged(cohort, visits),
        "UCSFFSX": _scans(cohort, rng),
        "BAIPETNMRC": _pet(cohort),
        "UPENNBIOMK_MASTER": _csf(cohort),
        **_recent(cohort, visits, np.random.default_rng([seed, 1])),
    }
    paths = {name: folder / f"{name}_invented.csv" for name in tables}
    check([study, *paths.values()], "invent")
    with Output(study, "invent").writing() as scratch:
        scratch.write_bytes(_STUDY.encode())
    for name, table in tables.items():
        with Output(paths[name], "invent").writing() as scratch:
            shuffled = table.iloc[rng.permutation(len(table))]
            shuffled.to_csv(scratch, index_label="RID", float_format="%.7g")
    return study


def _by_rid(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.set_axis(np.arange(len(frame)) + 1)


def _visits(cohort: Cohort, rng: np.random.Generator) -> pd.DataFrame:
    """A course of diagnoses (1, 2 or 3) for each subject that leads to their simulated outcome."""
    rows = []
    people = zip(cohort.y, cohort.subjects[PROGRESSION], strict=True)
    for rid, (label, progression) in enumerate(people, start=1):
        stages = np.full(len(_MONTHS), {"NC": 1, "MCI": 2, "AD": 3}[label])
        n_visits = int(rng.integers(5, len(_MONTHS) + 1))
        if progression == "pMCI":
            stages[rng.integers(1, 5) :] = 3
        elif label == "MCI" and progression != "sMCI":
            # In turn: a late converter, a reverter and a dropout.
            stages[5:], n_visits = ((3, 7), (1, 6), (2, 1))[rid % 3]
        start = pd.Timestamp("2005-10-01") + pd.Timedelta(days=int(rng.integers(700)))
        for month, stage in list(zip(_MONTHS, stages, strict=True))[:n_visits]:
            date = start + pd.Timedelta(days=int(30.4 * month))
            code = f"m{month:02d}" if month else "bl"
            rows.append((rid, f"99{rid % 8}_S_{rid:04d}", code, date, stage))
    columns = ["RID", "PTID", "VISCODE", "EXAMDATE", "DIAGNOSIS"]
    return pd.DataFrame(rows, columns=columns).set_index("RID")


def _diagnoses(visits: pd.DataFrame) -> pd.DataFrame:
    first = visits[visits["VISCODE"] == "bl"]
    screening = first.assign(VISCODE="sc", EXAMDATE=first["EXAMDATE"] - pd.Timedelta(days=25))
    table = pd.concat([screening, visits])
    return table.assign(PHASE="ADNI1", VISCODE2=table["VISCODE"])


def _merged(cohort: Cohort, visits: pd.DataFrame) -> pd.DataFrame:
    people = _by_rid(cohort.subjects.assign(group=cohort.y)).loc[visits.index]
    return visits.drop(columns="DIAGNOSIS").assign(
        DX_bl=people["group"].map({"NC": "CN", "MCI": "LMCI", "AD": "AD"}),
        DX=visits["DIAGNOSIS"].map({1: "CN", 2: "MCI", 3: "Dementia"}),
        AGE=people["age"],
        PTGENDER=people["sex"].str.capitalize(),
        PTEDUCAT=people["education"],
        MMSE=people["MMSE"],
    )


def _scans(cohort: Cohort, rng: np.random.Generator) -> pd.DataFrame:
    """The simulator's millilitres, in a head of each subject's own size."""
    X = _by_rid(cohort.X)
    icv = rng.normal(_TYPICAL_ICV, 1.3e5, len(X)).round()
    volumes = pd.DataFrame(
        {
            column: 1000 * X[f"mri_{MRI_SOURCES[region[:-2]]}{region[-2:]}"] * icv / _TYPICAL_ICV
            for region, column in COLUMNS.items()
        }
    )
    runs = [
        volumes.assign(VISCODE="sc", RUNDATE="2009-05-01", OVERALLQC="Pass"),
        (0.97 * volumes).assign(VISCODE="m12", RUNDATE="2009-05-01", OVERALLQC="Pass"),
        (0.5 * volumes[::20]).assign(VISCODE="sc", RUNDATE="2011-05-01", OVERALLQC="Fail"),
    ]
    table = pd.concat(runs)
    table[ICV] = icv[table.index - 1]
    return table.assign(FLDSTRENG=1.5, IMAGEUID=99_000_000 + np.arange(len(table)))


def _pet(cohort: Cohort) -> pd.DataFrame:
    X = _by_rid(cohort.X)
    scans = pd.DataFrame({f"{code}01": X[f"pet_{name}"] for code, name in PET_SOURCES.items()})
    scans = scans.dropna()
    table = pd.concat([scans.assign(VISCODE="bl"), (0.98 * scans).assign(VISCODE="m12")])
    return table.assign(VISCODE2=table["VISCODE"], MODALITY="FDG", HIPPR01=-4)


def _csf(cohort: Cohort) -> pd.DataFrame:
    median = _by_rid(cohort.X[cohort.modalities["csf"]]).dropna()
    median = median.set_axis(["ABETA", "TAU", "PTAU"], axis=1)
    batches = [
        pd.concat([factor * median, (1.2 * median).add_suffix("_RAW")], axis=1).assign(BATCH=batch)
        for batch, factor in (("UPENNBIOMK", 0.96), ("UPENNBIOMK2", 1.04))
    ]
    return pd.concat([*batches, median.assign(BATCH="MEDIAN")]).assign(VISCODE="bl")


def _recent(
    cohort: Cohort, visits: pd.DataFrame, rng: np.random.Generator
) -> dict[str, pd.DataFrame]:
    """The tables that the papers did not use. Each covers its own share of the participants."""
    first, people, n = visits[visits["VISCODE"] == "bl"], _by_rid(cohort.subjects), len(cohort)
    keys = first[["PTID", "VISCODE"]].assign(VISCODE2="bl")
    burden = first["DIAGNOSIS"] - 1 + rng.normal(size=n)

    def level(typical: float, slope: float) -> pd.Series:
        return typical * np.exp(slope * (burden + rng.normal(0, 0.7, n)))

    def scans(tracers: list[str], summary: str) -> pd.DataFrame:
        tracer = rng.choice(tracers, n, p=[0.7, 0.3])
        regions = (summary, "CTX_LH_ENTORHINAL", "CTX_RH_ENTORHINAL", "CTX_LH_PRECUNEUS")
        suvr = {
            f"{r}_SUVR": level(1.1, 0.1) * np.where(tracer == tracers[0], 1, 1.3) for r in regions
        }
        quality = rng.choice([2, 0], n, p=[0.95, 0.05])
        table = keys.assign(SCANDATE=first["EXAMDATE"], TRACER=tracer, qc_flag=quality, **suvr)
        return table.assign(CTX_LH_ENTORHINAL_VOLUME=level(1800, -0.05))[rng.random(n) < 0.5]

    e4 = rng.binomial(2, 0.15 * first["DIAGNOSIS"])
    born = first["EXAMDATE"] - pd.to_timedelta(365.25 * people["age"], "D")
    plasma = {"pT217_F": level(0.15, 0.4), "AB42_F": level(27, -0.05), "AB40_F": level(300, 0.02)}
    screening = keys.assign(VISCODE="sc", VISCODE2="sc")
    return {
        "UCBERKELEY_AMY_6MM": scans(["FBP", "FBB"], "SUMMARY").assign(
            CENTILOIDS=level(40, 0.4) - 35
        ),
        "UCBERKELEY_TAU_6MM": scans(["FTP", "MK6240"], "META_TEMPORAL"),
        "UPENN_PLASMA_FUJIREBIO_QUANTERIX": keys.assign(**plasma, NfL_Q=-4)[rng.random(n) < 0.6],
        "APOERES": screening.assign(GENOTYPE=np.array(["3/3", "3/4", "4/4"])[e4]),
        "PTDEMOG": screening.assign(
            PTGENDER=people["sex"].map({"male": 1, "female": 2}),
            PTDOB=born.dt.strftime("%m/%Y"),
            PTEDUCAT=people["education"],
        ),
        "MMSE": screening.assign(MMSCORE=people["MMSE"]),
        "ADAS": keys.assign(TOTAL13=level(10, 0.4).round(2)),
        "CDR": screening.assign(CDRSB=(2 * (first["DIAGNOSIS"] - 1) * level(1, 0.3)).round() / 2),
    }
