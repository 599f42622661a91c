"""The whole build: fit what is not stored, run the notebooks, and make the HTML."""

import os
from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path

import pandas as pd
from joblib import Parallel, delayed

import mlslib
from mlslib._common import InputError, bundled
from mlslib.cohort.cohort import Cohort
from mlslib.cohort.load import load_cohort
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.fingerprint import digest, table_digest
from mlslib.evaluation.plan import plan
from mlslib.evaluation.profiles import Profile, get_profile
from mlslib.evaluation.runner import evaluate, job_keys
from mlslib.evaluation.store import Store
from mlslib.report.notebooks import run_notebook
from mlslib.report.site import build_site, check_destination

DEFAULT_COHORTS = ("simulated", "craig-schapiro")


def reproduce(
    sources: Sequence[str] = DEFAULT_COHORTS,
    profile: str = "quick",
    out: str | Path = "build",
    n_jobs: int = -1,
    tell: Callable[[str], None] = print,
) -> Path:
    """Build the book in ``out/html``, and return its front page."""
    out, settings = Path(out).resolve(), get_profile(profile)
    check_destination(out / "html")
    cohorts = [load_cohort(source) for source in sources]
    if len({cohort.name for cohort in cohorts}) < len(cohorts):
        raise InputError("Two cohorts have the same name, so the book could not tell them apart.")
    experiments = [e for cohort in cohorts for e in _experiments(cohort, settings, tell)]
    out.mkdir(parents=True, exist_ok=True)

    store = Store(os.environ.get("MLSLIB_STORE") or out / "results")
    for results in evaluate(experiments, store, n_jobs):
        for method, errors in results.failures().items():
            tell(f"{method} failed on {len(errors)} fold(s) of {results.task.name}: {errors[0]}")

    notebooks = {
        source: out / "notebooks" / f"{source.stem}.ipynb"
        for source in sorted(bundled("notebooks").glob("*.py"))
    }
    tell(f"Running {len(notebooks)} notebooks")
    parameters = {"cohort": list(map(str, sources)), "profile": profile, "out": str(out)}
    inputs = _inputs_digest(cohorts, experiments)
    Parallel(n_jobs, batch_size=1)(
        delayed(run_notebook)(source, target, parameters, digest(inputs, source.read_text("utf-8")))
        for source, target in notebooks.items()
    )
    tell("Building the pages")
    build_site(list(notebooks.values()), out / "html")
    return out / "html" / "index.html"


def _experiments(cohort: Cohort, profile: Profile, tell: Callable[[str], None]) -> list[Experiment]:
    experiments, reasons = plan(cohort, profile)
    if not experiments:
        raise InputError(f"Nothing can be evaluated on {cohort.name}. {' '.join(reasons)}")
    for reason in reasons:
        tell(f"Left out for {cohort.name}. {reason}")
    return experiments


def _inputs_digest(cohorts: Sequence[Cohort], experiments: Sequence[Experiment]) -> str:
    """Everything that a notebook's output depends on, apart from its own text."""
    files = [*Path(mlslib.__file__).parent.rglob("*.py"), *bundled("data").rglob("*.*")]
    parts = [path.read_bytes().hex() for path in sorted(files)]
    for cohort in cohorts:
        for value in (getattr(cohort, field.name) for field in fields(cohort)):
            tabular = isinstance(value, pd.DataFrame | pd.Series)
            parts.append(table_digest(pd.DataFrame(value)) if tabular else repr(value))
    return digest(*parts, *(repr(job_keys(experiment)) for experiment in experiments))
