"""From one cohort's study records to titled tables, conclusions and warnings.

Only the records are read, so stored results get the same words as fresh ones.
"""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from mlslib.audit.experiments import ADJUSTED, UNADJUSTED
from mlslib.audit.measures import AUC_GAIN, EVERYONE, GAP, LINK, SITE, SLOPE, STABLE
from mlslib.audit.records import SMALLEST_CELL, SMALLEST_GROUP, UNDEFINED
from mlslib.audit.tables import ALPHA, Findings, Table, cells, text, wide
from mlslib.evaluation.prose import count, join

_LINK = (
    "Cramér's V runs from 0 (unrelated) to 1; p is from random tables with the same margins, "
    "after Holm's correction."
)
_GAIN = (
    "AUC is in percent. Gains in AUC and in accuracy (ACC) are in points, with 95% "
    "intervals. A star marks p < 0.05 after Holm's correction."
)
_COUNTS = f"People; counts from 1 to {SMALLEST_CELL - 1} are withheld."


def pattern_audit(records: pd.DataFrame) -> Findings:
    """Whether the pattern of missing modalities predicts the diagnosis or the site."""
    name, tests = _name(records), cells(records, "audit", "p")
    tasks = [cell for cell in tests if cell.task]
    found = _predicted(records, "audit")
    warnings, calm = [], []
    if found:
        warnings.append(
            f"In {name}, the pattern of missing modalities alone predicts the diagnosis: {found}. "
            "A model can score well by noticing who was measured, so judge it within each pattern."
        )
    else:
        calm.append(
            f"In {name}, there is no evidence that the pattern of missing modalities predicts the "
            f"diagnosis ({_smallest_p(tasks)})."
        )
    for cell in (cell for cell in tests if (cell.task, cell.row) == ("", SITE)):
        link = f"Cramér's V {text(cells(records, 'audit', LINK)[-1])}, p = {text(cell)}"
        if cell.p < ALPHA:
            warnings.append(
                f"In {name}, the pattern of missing modalities predicts the site ({link}). "
                "What a modality seems to add may be a difference between sites."
            )
        else:
            calm.append(f"In {name}, there is no evidence that the gaps predict the site ({link}).")
    caption = f"The cross-validated AUC (%) of a guess from the pattern alone. {_LINK}"
    tables = [
        _table(records, "audit", "What the gaps alone predict", "Target", caption, calm),
        _table(records, "audit-diagnosis", "Patterns by diagnosis", "Pattern", _COUNTS),
        _table(records, "audit-sites", "Patterns by site", "Site", _COUNTS),
    ]
    return Findings([table for table in tables if not table.frame.empty], warnings)


def pattern_accuracy(records: pd.DataFrame) -> Findings:
    """Accuracy and calibration within each pattern."""
    overall, *patterns = cells(records, "patterns", "AUC")
    where = f"{overall.task} in {_name(records)}"
    known = sorted((cell for cell in patterns if not cell.status), key=lambda cell: cell.estimate)
    sentence = f"For {where}, the AUC is {text(overall, '%')} over everyone."
    if len(known) > 1:
        low, high = (f"{text(cell, '%')} with {cell.row}" for cell in (known[0], known[-1]))
        sentence += f" Within a pattern it runs from {low} to {high}."
    checks = cells(records, "patterns", GAP) + cells(records, "patterns", SLOPE)
    warnings = [
        f"For {where}, the probabilities are {_fault(cell)} for "
        f"{'the cohort as a whole' if cell.row == EVERYONE else 'subjects with ' + cell.row}: "
        f"{cell.measure.lower()} {text(cell)}."
        for cell in checks
        if cell.p < ALPHA
    ]
    if not warnings and any(not cell.status for cell in checks):
        sentence += " Allowing for the number of tests, no group is clearly miscalibrated."
    caption = (
        f"FusionClassifier on {overall.task}, with 95% intervals. AUC and accuracy (ACC) are in "
        "percent. Calibrated probabilities have a difference of 0 points and a slope of 1; a star "
        "marks p < 0.05 against that after Holm's correction. A lower Brier score is better."
    )
    title = "Accuracy and calibration for each pattern"
    return Findings([_table(records, "patterns", title, "Pattern", caption, [sentence])], warnings)


def modality_gains(records: pd.DataFrame) -> Findings:
    """What each modality adds."""
    gains = cells(records, "gains", AUC_GAIN)
    main = [cell for cell in gains if cell.task == gains[0].task]
    sentence = f"For {main[0].task} in {_name(records)}, {_changes(main, 'addition')}"
    if others := gains[len(main) :]:
        clear = [cell.estimate > 0 for cell in others if cell.p < ALPHA]
        rises, falls = count(sum(clear), len(others), "addition"), clear.count(False) or "none"
        sentence += f" In the other tasks, it clearly rises for {rises} and falls for {falls}."
    caption = f"IMLS with and without a modality, on the same people and folds. {_GAIN}"
    title = "What each modality adds"
    return Findings([_table(records, "gains", title, "Comparison", caption, [sentence])])


def incomplete_training(records: pd.DataFrame) -> Findings:
    """Whether training on incomplete subjects beats discarding them."""
    changes = _changes(cells(records, "incomplete", AUC_GAIN), "task")
    sentence = f"When incomplete subjects join the training data of {_name(records)}, {changes}"
    caption = f"IMLS trained without and with them, tested on the same complete people. {_GAIN}"
    title = "Keeping incomplete subjects against discarding them"
    return Findings([_table(records, "incomplete", title, "Task", caption, [sentence])])


def feature_stability(records: pd.DataFrame) -> Findings:
    """Which features are selected stably."""
    own = {cell.measure: cell for cell in cells(records, "stability")}
    where = f"{own['AUC'].task} in {_name(records)}"
    stable = [c.row for c in cells(records, "features", "Leading") if c.estimate >= STABLE]
    sentence = (
        f"For {where}, {count(len(stable), round(own['Features'].estimate), 'feature')} "
        f"{'is' if len(stable) == 1 else 'are'} selected stably"
        if not own["Stable"].status
        else f"For {where}, a fit failed, so stability is unknown"
    )
    sentence += f", led by {join(stable[:3])}." if len(stable) > 3 else _listed(stable)
    if "Planted" in own and stable:
        found, planted = text(own["Stable and planted"]), text(own["Planted"])
        sentence += f" Of these, {found} belong to the {planted} that carry the planted disease."
    warnings = []
    if stable and own["AUC"].low <= 0.5:
        warnings.append(
            f"For {where}, the model is not clearly better than chance on half of the subjects, "
            f"with AUC {text(own['AUC'], '%')}, so even its stable features may mean nothing."
        )
    summary = (
        f"IMLS on random halves of the people. A feature is stable if {STABLE:.0%} of the fits "
        "have it among their leading weights, with the same sign. The index is 0 if the fits' "
        "leaders are unrelated, and 1 if they are the same."
    )
    listed = (
        "The percentage of fits in which a feature leads with its usual sign, and in which it is "
        "selected at all. A positive weight (per standard deviation) points to the positive class."
    )
    tables = [
        _table(records, "stability", "Stability of the selection", "Model", summary, [sentence]),
        _table(records, "features", "The most often selected features", "Feature", listed),
    ]
    return Findings([table for table in tables if not table.frame.empty], warnings)


def site_audit(records: pd.DataFrame) -> Findings:
    """Whether the site alone predicts the diagnosis."""
    name, found = _name(records), _predicted(records, "site-audit")
    warning = (
        f"In {name}, the site alone predicts the diagnosis: {found}. On folds that mix the sites, "
        "an unadjusted model can score well by recognising the site."
    )
    calm = (
        f"In {name}, there is no evidence that the site alone predicts the diagnosis "
        f"({_smallest_p(cells(records, 'site-audit', 'p'))})."
    )
    caption = f"The cross-validated AUC (%) of a guess from the site alone. {_LINK}"
    title = "What the site alone predicts"
    table = _table(records, "site-audit", title, "Task", caption, [] if found else [calm])
    return Findings([table], [warning] if found else [])


def adjustment(records: pd.DataFrame) -> Findings:
    """What adjusting for site and covariates changes."""
    name, shares = _name(records), cells(records, "confounding", "Partly unadjusted")
    columns = shares[0].row
    changes = _changes(cells(records, "adjustment", AUC_GAIN), "task")
    warnings = [
        f"For {cell.task} in {name}, {text(cell)} people are left partly unadjusted: their site or "
        "a covariate is missing, or their site was not in the training fold."
        for cell in cells(records, "confounding", "Partly unadjusted")
        if cell.estimate != 0
    ]
    caption = f"IMLS on the same folds, adjusted for {columns} within each training fold. {_GAIN}"
    sentence = f"When {name} is adjusted (for {columns}), {changes}"
    table = _table(records, "adjustment", "What adjusting changes", "Task", caption, [sentence])
    return Findings([table], warnings)


def leave_site_out(records: pd.DataFrame) -> Findings:
    """Accuracy at sites that the model has not seen."""
    own = {cell.measure: cell for cell in cells(records, "site-summary")}
    before, after = own[f"{UNADJUSTED} AUC"], own[f"{ADJUSTED} AUC"]
    sentence = (
        f"For {after.task} in {_name(records)}, with each of {text(own['Sites'])} sites held out "
        f"in turn, the mean AUC at the held-out site is {text(before, '%')} without adjustment "
        f"and {text(after, '%')} with it."
    )
    if own["With one class"].estimate:
        sentence += (
            f" At {text(own['With one class'])} site(s) everyone has the same diagnosis, so the "
            f"AUC is {UNDEFINED} there and is not in the mean."
        )
    summary = (
        "The mean AUC (%) over all sites with both classes, weighted by precision. The 95% "
        "interval comes from the differences between sites."
    )
    caption = (
        "IMLS trained on the other sites: AUC and accuracy (ACC) in percent, with 95% intervals. "
        "A held-out site's own effect is unknown, so it is adjusted for covariates only. Sites of "
        f"fewer than {SMALLEST_GROUP} people are not listed."
    )
    tables = [
        _table(records, "site-summary", "Leaving one site out", "Summary", summary, [sentence]),
        _table(records, "sites", "Each held-out site", "Site", caption),
    ]
    return Findings([table for table in tables if not table.frame.empty])


def repeated_visits(records: pd.DataFrame) -> Findings:
    """What keeping visits together prevents."""
    together, scattered = cells(records, "visits", "AUC")
    sentence = (
        f"Every analysis of {_name(records)} keeps a person's visits in one fold. For "
        f"{together.task} the AUC is then {text(together, '%')}; splitting visits across folds "
        f"would report {text(scattered, '%')}."
    )
    caption = "IMLS: AUC and accuracy (ACC) in percent, with 95% intervals."
    return Findings([_table(records, "visits", "Repeated visits", "Folds", caption, [sentence])])


def permutation(records: pd.DataFrame) -> Findings:
    """Whether the whole procedure beats chance."""
    sentences, shuffles = [], cells(records, "permutation", "Shuffles")[0].estimate
    for cell in cells(records, "permutation", "p"):
        verdict = "beats" if cell.estimate <= ALPHA else "is not shown to beat"
        verdict = "could not be tested against" if cell.status else verdict
        sentences.append(
            f"For {cell.task} in {_name(records)}, {cell.row} {verdict} chance (p = {text(cell)})."
        )
    if 1 / (1 + shuffles) > ALPHA:
        sentences.append(f"With {shuffles:.0f} shuffle(s), p cannot reach {ALPHA}; ask for more.")
    caption = (
        "The mean AUC (%) of one cross-validation. Folds, adjustment, tuning and fit are redone "
        "for each shuffle of the diagnoses among people with the same site and pattern."
    )
    title = "Permutation test"
    return Findings([_table(records, "permutation", title, "Model", caption, sentences)])


def _name(records: pd.DataFrame) -> str:
    return str(records["cohort"].iloc[0])


def _table(
    records: pd.DataFrame,
    label: str,
    title: str,
    heading: str,
    caption: str,
    conclusions: Sequence[str] = (),
) -> Table:
    return Table(label, title, wide(records, label, heading), caption, tuple(conclusions))


def _predicted(records: pd.DataFrame, table: str) -> str:
    """The tasks whose diagnosis a category predicts, with the evidence."""
    tests = {cell.task: cell for cell in cells(records, table, "p")}
    return "; ".join(
        f"{cell.task} with AUC {text(cell, '%')}, p = {text(tests[cell.task])}"
        for cell in cells(records, table, "AUC")
        if tests[cell.task].p < ALPHA
    )


def _smallest_p(tests: Sequence[Any]) -> str:
    p = text(min(tests, key=lambda cell: cell.p))
    return f"p = {p}" if len(tests) == 1 else f"{len(tests)} tasks, smallest p = {p}"


def _changes(gains: Sequence[Any], noun: str) -> str:
    """The end of a sentence: which gains in AUC are clear, and how large the others could be."""
    clear = [cell for cell in gains if cell.p < ALPHA]
    unclear = [cell for cell in gains if cell.p >= ALPHA]
    parts = [
        f"{'rises' if cell.estimate > 0 else 'falls'} for {cell.row}, {text(cell)} points"
        for cell in clear
    ]
    if len(unclear) == 1:
        (cell,) = unclear
        parts.append(f"does not clearly change for {cell.row}, {text(cell)} points")
    elif unclear:
        most = max(unclear, key=lambda cell: abs(cell.estimate))
        parts.append(
            f"does not clearly change for {'the other' if clear else 'any of the'} {len(unclear)} "
            f"{noun}s, of which {most.row} has the largest estimate, {text(most)} points"
        )
    if failed := [cell.row for cell in gains if cell.status]:
        parts.append(f"is unknown for {join(failed)}")
    return f"the AUC {'; it '.join(parts)}."


def _fault(cell: Any) -> str:
    if cell.measure == GAP:
        return "too high" if cell.estimate > 0 else "too low"
    return "too cautious" if cell.estimate > 1 else "too extreme"


def _listed(names: Sequence[str]) -> str:
    return f": {join(names)}." if names else "."
