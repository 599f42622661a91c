"""The whole build: collect the experiments, fit them, run the notebooks, and make the HTML."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

import mlslib
from mlslib._common import InputError, bundled, listing
from mlslib.evaluation.estimate import estimate
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.fingerprint import digest, table_digest
from mlslib.evaluation.results import Results
from mlslib.evaluation.runner import evaluate
from mlslib.outputs import check as check_outputs
from mlslib.publish import summary as summaries
from mlslib.publish.chapter import Chapter
from mlslib.publish.kernel import in_kernels
from mlslib.publish.notebooks import BuildError, Notebook
from mlslib.publish.page import COMMAND, page_files
from mlslib.publish.site import build_site, check_destination
from mlslib.publish.summary import (
    DEFAULT_COHORTS,
    VERDICTS,
    Summary,
    environment,
    has_drifted,
    metric_rows,
)


class Build:
    """The book's notebooks with one set of parameters, which are those of ``Chapter``."""

    def __init__(
        self,
        cohort: str | Sequence[str],
        profile: str,
        out: str | Path,
        added: str | Sequence[str] = (),
        recompute: bool = False,
    ) -> None:
        sources = [cohort] if isinstance(cohort, str) else list(map(str, cohort))
        added = added.split(",") if isinstance(added, str) else list(added)
        self.out, self.notebooks = Path(out).resolve(), Notebook.all()
        check_outputs([*map(self.target, self.notebooks), *page_files(self.out)], COMMAND)
        self.setting = Chapter(sources, profile, self.out, added)
        names = [each.name for each in self.setting.cohorts]
        if len(set(names)) < len(names):
            raise InputError(
                "Two cohorts have the same name, so the book could not tell them apart."
            )
        self.shown = {"cohort": names, "profile": profile, "added": added, "recompute": recompute}
        self.parameters = {**self.shown, "cohort": sources, "out": str(self.out)}
        self.inputs = self._inputs_digest()
        self.unsupported: list[str] = []

    def summary(self) -> Summary:
        """The results of every chapter: those in ``out`` if they are current, or else new ones."""
        if (self.out / "summary" / "verdicts.json").exists():
            found = Summary.load(self.out / "summary")
            if found.environment.get("inputs") == self._whole_digest():
                return found
        return self.run_chapters(self.declare(), tell=lambda _: None)

    def declare(self) -> dict[Notebook, Chapter]:
        """Run every ``experiment`` cell, reading a user's files only once."""
        loaded = {} if self.setting.is_default else {"cohort": self.setting.cohorts}
        found = {book: book.declare(self.parameters | loaded) for book in self.notebooks}
        return {book: names["chapter"] for book, names in found.items() if "chapter" in names}

    def run_chapters(
        self,
        chapters: dict[Notebook, Chapter],
        tell: Callable[[str], None],
        n_jobs: int = -1,
        scheduler: str | None = None,
    ) -> Summary:
        """Fit all experiments in one pool, run their notebooks, and save a summary."""
        experiments = [e for chapter in chapters.values() for e in _experiments(chapter)]
        fitted = evaluate(experiments, self.setting.store, n_jobs, scheduler=scheduler)
        for results in fitted:
            for method, errors in results.failures().items():
                tell(f"{method} failed on {len(errors)} fold(s) of {results.label}: {errors[0]}")
        by_experiment = dict(zip(experiments, fitted, strict=True))
        metrics = [
            table
            for chapter in chapters.values()
            for design, own in chapter.designs.items()
            for table in metric_rows(design, map(by_experiment.__getitem__, own), chapter.added)
        ]
        tell("Running the notebooks")
        keys = {book: "" for book in self.notebooks if not book.tagged("summary")}
        for book, chapter in chapters.items():
            keys[book] = _fits_digest(map(by_experiment.__getitem__, _experiments(chapter)))
        verdicts = [
            row | {"page": book.name}
            for book, reported in zip(keys, self.run(keys, n_jobs), strict=True)
            for row in reported.get("verdicts", ())
        ]
        made = environment(
            self.setting.cohorts, self.setting.profile, {e.seed for e in experiments}
        )
        summary = Summary(
            pd.concat(metrics, ignore_index=True),
            pd.DataFrame(verdicts, columns=VERDICTS),
            made | {"inputs": self._whole_digest()},
        )
        summary.save(self.out / "summary")
        return summary

    def run(self, keys: dict[Notebook, str], n_jobs: int) -> list[dict[str, Any]]:
        """Run notebooks side by side. One is reused if its text, key and inputs are the same."""
        keys = {book: digest(self.inputs, book.text, key) for book, key in keys.items()}
        jobs = [
            partial(book.run, self.target(book), self.parameters, key, self.shown)
            for book, key in keys.items()
        ]
        reports = in_kernels(jobs, n_jobs)
        self.unsupported += [text for report in reports for text in report.get("unsupported", ())]
        return reports

    def target(self, notebook: Notebook) -> Path:
        """Where an executed notebook goes."""
        return self.out / "notebooks" / f"{notebook.name}.ipynb"

    def _inputs_digest(self) -> str:
        """Everything that a notebook's output depends on, apart from its text and its fits."""
        files = [*Path(mlslib.__file__).parent.rglob("*.py"), *bundled("data").rglob("*.*")]
        parts = [path.read_bytes().hex() for path in sorted(files)]
        for cohort in self.setting.cohorts:
            for value in (getattr(cohort, field.name) for field in fields(cohort)):
                tabular = isinstance(value, pd.DataFrame | pd.Series)
                parts.append(table_digest(pd.DataFrame(value)) if tabular else repr(value))
        return digest(*parts, repr([self.shown[name] for name in ("profile", "added")]))

    def _whole_digest(self) -> str:
        return digest(self.inputs, *(notebook.text for notebook in self.notebooks))


def reproduce(
    sources: Sequence[str] = DEFAULT_COHORTS,
    profile: str = "quick",
    out: str | Path = "build",
    n_jobs: int = -1,
    tell: Callable[[str], None] = print,
    check: bool = False,
    scheduler: str | None = None,
    added: Sequence[str] = (),
    recompute: bool = False,
) -> Path:
    """Build the book in ``out/html``, and return its front page.

    With ``check``, raise ``BuildError`` afterwards if the numbers have left the reference.
    """
    check_destination(Path(out).resolve() / "html")
    build = Build(sources, profile, out, added, recompute)
    for cohort in build.setting.cohorts:
        tell(f"Building the book on {listing([cohort.name])}, with {len(cohort):,} subjects")
        for text in cohort.warnings:  # they can name files and subjects, so the book never has them
            tell(f"Warning: {text}")
    chapters = build.declare()
    experiments = _runnable(build, list(chapters.values()), tell)
    if check:
        _refuse_uncheckable(build)
    build.out.mkdir(parents=True, exist_ok=True)
    if profile == "paper":
        tell("Timing one setting of each method for an estimate")
        tell(str(estimate(experiments, build.setting.store, n_jobs)))

    summary = build.run_chapters(chapters, tell, n_jobs, scheduler)
    results = digest(table_digest(summary.metrics), table_digest(summary.verdicts))
    results += repr(summary.environment)
    build.run({book: results for book in build.notebooks if book.tagged("summary")}, n_jobs)
    tell("Building the pages")
    build_site([build.target(notebook) for notebook in build.notebooks], build.out / "html")
    if check:
        _check(summary, build.unsupported)
    return build.out / "html" / "index.html"


def _experiments(chapter: Chapter) -> list[Experiment]:
    return [experiment for own in chapter.designs.values() for experiment in own]


def _fits_digest(all_results: Iterable[Results]) -> str:
    """Changes whenever a fold is fitted anew, since no two fits take just the same time."""
    folds = (fold for results in all_results for own in results.folds.values() for fold in own)
    return digest(
        *(repr((fold.seconds, fold.error)) + fold.scores.tobytes().hex() for fold in folds)
    )


def _runnable(
    build: Build, chapters: list[Chapter], tell: Callable[[str], None]
) -> list[Experiment]:
    """Refuse what cannot make a book, and say what will be left out of one that can be made."""
    experiments = [experiment for chapter in chapters for experiment in _experiments(chapter)]
    reasons = list(dict.fromkeys(reason for chapter in chapters for reason in chapter.left_out))
    for cohort in build.setting.cohorts:
        if not any(e.cohort.name == cohort.name and e.custom_splits is None for e in experiments):
            raise InputError("\n".join([f"Nothing can be evaluated on {cohort.name}.", *reasons]))
    for reason in reasons if not build.setting.is_default else ():
        tell(reason)
    return experiments


def _refuse_uncheckable(build: Build) -> None:
    """A check that compared nothing, or skipped one of the book's cohorts, would pass."""
    data = {cohort.name: summaries.data_digest(cohort) for cohort in build.setting.cohorts}
    reference = Summary.stored(build.setting.profile.name)
    stored = reference.environment["data"] if reference else {}
    wanted = [name for name in data if name in DEFAULT_COHORTS] or list(data)
    if unknown := [name for name in wanted if stored.get(name) != data[name]]:
        raise InputError(
            f"There is no {build.setting.profile.name} reference for the data of "
            f"{listing(unknown)} to check against."
        )


def _check(summary: Summary, unsupported: Sequence[str]) -> None:
    reference = summary.reference()
    if reference and has_drifted(drift := summary.drift(reference)):
        moved = drift.head(10).to_string(index=False)
        raise BuildError(f"The results have drifted from the reference. Largest moves:\n{moved}")
    if reference and len(changed := summary.changed_verdicts(reference)):
        raise BuildError(f"Verdicts differ from the reference:\n{changed.to_string(index=False)}")
    if unsupported:
        raise BuildError("\n".join(["The evidence no longer bears out:", *unsupported]))
