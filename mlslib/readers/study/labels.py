"""Diagnoses, and the tasks that follow from them."""

from collections.abc import Collection, Iterable, Sequence
from itertools import combinations

import pandas as pd

from mlslib._common import InputError, listing
from mlslib.cohort.cohort import Task
from mlslib.readers.study.sources import Keyed, missing_codes
from mlslib.readers.study.spec import Labels, Study, Value, listed
from mlslib.readers.tables.cells import MISSING_CODES, keyword, parse_number

MOST_CLASSES = 20
# Severity, then spellings that mean the same class.
_CLASSES = (
    (0, "NC|CN|HC|NL|CU|CTL|CTRL|control|controls|normal|healthy|healthy control|normal control"
        "|cognitively normal|cognitively unimpaired|unimpaired"),
    (0, "0"), (0, "no"), (0, "false"), (0, "negative"), (0, "non-AD"),
    (0, "nondemented|non-demented"),
    (1, "SMC"), (1, "SCD"),
    (2, "MCI|mild cognitive impairment"), (2, "EMCI"), (2, "LMCI"), (2, "aMCI"),
    (2, "sMCI|MCI-NC|MCInc|stable MCI"), (2, "pMCI|MCI-C|MCIc|progressive MCI"),
    (3, "AD|Alzheimer|Alzheimers|Alzheimer's|Alzheimer's disease|Alzheimer disease"),
    (3, "dementia|demented"),
    (3, "1"), (3, "yes"), (3, "true"), (3, "positive"), (3, "patient|patients|case|cases"),
    (3, "impaired"), (3, "disease"),
)  # fmt: skip
_KNOWN = {
    spelling.lower(): (severity, spellings.split("|")[0], spelling)
    for severity, spellings in _CLASSES
    for spelling in spellings.split("|")
}
_UNLABELLED = {"unknown", "missing", "pending", "tbd", "n.a", "not available", "not known"}
_UNLABELLED |= set(map(str, MISSING_CODES))


def label_key(label: Value) -> str:
    """The form in which labels are compared: ``1.0`` is ``1``, and ``CN`` is ``NC``."""
    text = keyword(label)
    return _KNOWN[text][1].lower() if text in _KNOWN else text


def stage_of(label: Value) -> int | None:
    """A familiar label's severity, from 0 for controls to 3 for dementia."""
    return _KNOWN.get(keyword(label), (None,))[0]


def read_labels(keyed: Keyed, column: str, spec: Labels) -> pd.Series:
    """One table's labels as written and then renamed, with NaN for none."""
    table = keyed.table
    texts = table.text(column, missing_codes(spec))
    if table.position(column) == keyed.id_at or _are_ids(texts, keyed.people):
        raise InputError(f"{table.name}, column {column!r} holds subject IDs, not diagnoses.")
    renamed = {label_key(old): new for old, new in spec.rename.items()}
    meant = {text: renamed.get(label_key(text), text) for text in texts.unique() if text}
    if len(classes := set(map(label_key, meant.values()))) > MOST_CLASSES:
        raise InputError(
            f"{table.name}, column {column!r} has {len(classes)} different values, such as "
            f"{listing(meant, 3)}. A diagnosis can have at most {MOST_CLASSES}."
        )
    return texts.map({text: new for text, new in meant.items() if keyword(new) not in _UNLABELLED})


def settle_spelling(labels: pd.Series) -> pd.Series:
    """Give each class one spelling: the commonest, with known abbreviations in their usual case."""
    spelling: dict[str, str] = {}
    counts = labels.value_counts()
    for text in sorted(counts.index, key=lambda text: (-counts[text], text)):
        usual = _KNOWN.get(text.lower(), (0, "", ""))[2]
        is_abbreviation = usual[1:3].isupper() and " " not in usual
        spelling.setdefault(label_key(text), usual if is_abbreviation else text.removesuffix(".0"))
    return labels.map({text: spelling[label_key(text)] for text in counts.index}).astype(object)


def make_tasks(
    study: Study, source: str, diagnoses: Collection[str], outcomes: Collection[str]
) -> list[Task]:
    """The tasks that the study file names, or else those that the labels' meaning gives."""
    spellings = {label_key(label): label for label in [*diagnoses, *outcomes]}

    def find(wanted: Value | list[Value]) -> list[str]:
        unknown = [label for label in listed(wanted) if label_key(label) not in spellings]
        if unknown or not listed(wanted):
            hint = " sMCI and pMCI need follow-up: name their column with progression."
            raise InputError(
                f"{source} names the label {listing(unknown) or '[]'}, but the subjects have "
                f"{listing(spellings.values(), MOST_CLASSES)}."
                + hint
                * bool({"smci", "pmci"} & set(map(label_key, unknown)))
            )
        return [spellings[label_key(label)] for label in listed(wanted)]

    labels = study.labels
    if study.tasks:
        tasks = [_task(find(t.positive), find(t.negative), t.name) for t in study.tasks]
    elif labels and labels.positive != []:
        positive = find(labels.positive)
        tasks = [_task(positive, sorted(set(diagnoses) - set(positive)))]
    elif labels and labels.order:
        tasks = _pairs([[label] for label in find(labels.order)])
    else:
        tasks = known_tasks(sorted(diagnoses))
    if not study.tasks and {"smci", "pmci"} <= set(spellings):
        conversion = _task([spellings["pmci"]], [spellings["smci"]])
        tasks += [conversion] * (conversion not in tasks)
    for task in tasks:
        if not task.negative or set(task.positive) & set(task.negative):
            raise InputError(f"{source}: the task {task.name!r} needs two different sides.")
    if len({task.name for task in tasks}) < len(tasks):
        raise InputError(f"{source}: two tasks have the same name.")
    return tasks


def known_tasks(labels: Sequence[str]) -> list[Task]:
    """Every pair of known stages, and each unknown diagnosis against the controls."""
    severity = {label: stage_of(label) for label in labels}
    unknown = [label for label in labels if severity[label] is None]
    if any(parse_number(label).readings for label in unknown):
        return []  # Beside other codes, 0 and 1 say nothing about severity.
    stages = [[label for label in labels if severity[label] == level] for level in range(4)]
    against_controls = [_task([label], stages[0]) for label in unknown if stages[0]]
    return _pairs([stage for stage in stages if stage]) + against_controls


def _pairs(stages: Sequence[Sequence[str]]) -> list[Task]:
    """Every pair of stages, which run from mildest to most severe; the widest contrast first."""
    pairs = sorted(combinations(range(len(stages)), 2), key=lambda p: (-p[1], p[0]))
    return [_task(stages[severe], stages[mild]) for mild, severe in pairs]


def _task(positive: Sequence[str], negative: Sequence[str], name: str | None = None) -> Task:
    name = name or f"{' + '.join(positive)} vs {' + '.join(negative)}"
    return Task(name, tuple(positive), tuple(negative))


def _are_ids(texts: pd.Series, people: Iterable[str]) -> bool:
    own = (text.lower() == person.lower() for text, person in zip(texts, people, strict=True))
    return len(texts) > 2 and all(own)
