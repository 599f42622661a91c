"""The whole build: fit what is not stored, run the notebooks, and make the HTML."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import Parallel, delayed

import mlslib
from mlslib._common import InputError, bundled
from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.estimate import estimate
from mlslib.evaluation.evidence import Evidence
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.fingerprint import digest, table_digest
from mlslib.evaluation.plan import DESIGNS, PAPERS
from mlslib.evaluation.profiles import get_profile
from mlslib.evaluation.runner import job_keys
from mlslib.evaluation.store import Store
from mlslib.publish.notebooks import BuildError, run_notebook
from mlslib.publish.site import build_site, check_destination
from mlslib.publish.summary import Summary, has_drifted
from mlslib.readers.load import load_cohort

DEFAULT_COHORTS = ("simulated", "craig-schapiro")


def reproduce(
    sources: Sequence[str] = DEFAULT_COHORTS,
    profile: str = "quick",
    out: str | Path = "build",
    n_jobs: int = -1,
    tell: Callable[[str], None] = print,
    check: bool = False,
    scheduler: str | None = None,
) -> Path:
    """Build the book in ``out/html``, and return its front page.

    With ``check``, raise ``BuildError`` afterwards if the numbers have left the reference.
    """
    out = Path(out).resolve()
    check_destination(out / "html")
    cohorts = [load_cohort(source) for source in sources]
    evidence = Evidence(cohorts, get_profile(profile), Store.under(out))
    experiments = _runnable(evidence, tell)
    reference = Summary.reference(profile, cohorts)
    if check and reference is None:
        raise InputError(f"There is no {profile} reference for these cohorts to check against.")
    out.mkdir(parents=True, exist_ok=True)

    if profile == "paper":
        tell("Timing one setting of each method for an estimate")
        tell(str(estimate(experiments, evidence.store, n_jobs)))
    for results in evidence.fit(experiments, n_jobs, scheduler):
        for method, errors in results.failures().items():
            tell(f"{method} failed on {len(errors)} fold(s) of {results.task.name}: {errors[0]}")
    summary = Summary.of(evidence)
    summary.save(out / "summary")

    tell("Running the notebooks")
    parameters = {"cohort": list(map(str, sources)), "profile": profile, "out": str(out)}
    notebooks = _run_notebooks(parameters, _inputs_digest(cohorts, experiments), out, n_jobs)
    tell("Building the pages")
    build_site(notebooks, out / "html")
    if check and reference and has_drifted(drift := summary.drift(reference)):
        moved = drift.head(10).to_string(index=False)
        raise BuildError(f"The results have drifted from the reference. Largest moves:\n{moved}")
    return out / "html" / "index.html"


def _runnable(evidence: Evidence, tell: Callable[[str], None]) -> list[Experiment]:
    """Refuse what cannot make a book, and say what will be left out of one that can be made."""
    if len({cohort.name for cohort in evidence.cohorts}) < len(evidence.cohorts):
        raise InputError("Two cohorts have the same name, so the book could not tell them apart.")
    reasons = evidence.reasons(PAPERS)
    for cohort in evidence.cohorts:
        if not evidence.experiments(PAPERS, cohort):
            raise InputError("\n".join([f"Nothing can be evaluated on {cohort.name}.", *reasons]))
    for reason in reasons:
        tell(reason)
    return evidence.experiments(DESIGNS)


def _run_notebooks(parameters: dict[str, Any], inputs: str, out: Path, n_jobs: int) -> list[Path]:
    targets = {
        source: out / "notebooks" / f"{source.stem}.ipynb"
        for source in sorted(bundled("notebooks").glob("*.py"))
    }
    Parallel(n_jobs, batch_size=1)(
        delayed(run_notebook)(source, target, parameters, digest(inputs, source.read_text("utf-8")))
        for source, target in targets.items()
    )
    return list(targets.values())


def _inputs_digest(cohorts: Sequence[Cohort], experiments: Sequence[Experiment]) -> str:
    """Everything that a notebook's output depends on, apart from its own text."""
    files = [*Path(mlslib.__file__).parent.rglob("*.py"), *bundled("data").rglob("*.*")]
    parts = [path.read_bytes().hex() for path in sorted(files)]
    for cohort in cohorts:
        for value in (getattr(cohort, field.name) for field in fields(cohort)):
            tabular = isinstance(value, pd.DataFrame | pd.Series)
            parts.append(table_digest(pd.DataFrame(value)) if tabular else repr(value))
    return digest(*parts, *(repr(job_keys(experiment)) for experiment in experiments))
