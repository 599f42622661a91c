"""Diagnoses, and the tasks that follow from them."""

from collections.abc import Collection, Iterable, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from mlslib._common import InputError, listing
from mlslib.cohort.cohort import Task
from mlslib.readers.study.rows import Keyed
from mlslib.readers.study.spec import Labels, Study, Value, listed
from mlslib.readers.tables.cells import keyword, number, readings
from mlslib.readers.tables.codes import CODES
from mlslib.readers.tables.table import Table
from mlslib.readers.visits import CONVERTED, MILDER, SAME, FollowUp

MOST_CLASSES = 20
# Severity, then spellings that mean the same class.
_CLASSES = (
    (0, "NC|CN|HC|NL|CU|CTL|CTRL|control|controls|normal|healthy|healthy control|normal control"
        "|cognitively normal|cognitively unimpaired|unimpaired"),
    (0, "0"), (0, "no"), (0, "false"), (0, "negative"), (0, "non-AD"), (0, "none"),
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
UNKNOWN = {"unknown", "missing", "pending", "tbd", "n.a", "not available", "not known", "not done"}
UNKNOWN |= {"-99", "-999", "-9999", "-99999", "#ref!", "#value!", "#div/0!", "#name?", "#num!"}
_ILL = ("p", "malignant", "tumour", "tumor", "cancer", "abnormal", "dead", "died", "converted")
CONVERSIONS = (("pMCI", "sMCI"), ("converter", "stable"))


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
    texts = table.text(column, spec.codes(column))
    if table.position(column) == keyed.id_at or _are_ids(texts, keyed.people):
        raise InputError(f"{table.name}, column {column!r} holds subject IDs, not diagnoses.")
    renamed = {label_key(old): new for old, new in spec.rename.items()}
    meant = {text: renamed.get(label_key(text), text) for text in texts.unique() if text}
    if len(classes := set(map(label_key, meant.values()))) > MOST_CLASSES:
        raise InputError(
            f"{table.name}, column {column!r} has {len(classes)} different values, such as "
            f"{listing(meant, 3)}. A diagnosis can have at most {MOST_CLASSES}."
        )
    return texts.map({text: new for text, new in meant.items() if keyword(new) not in UNKNOWN})


def without_codes(labels: pd.Series, study: Study, spec: Labels, table: Table) -> pd.Series:
    """Blank the codes for a gap, as 8 is beside words or 1 to 4, and warn of those that may be.

    A label that the study file names is a diagnosis.
    """
    named = [side for task in study.tasks for side in (task.positive, task.negative)]
    named += [spec.order, spec.positive, [*spec.rename.values()]]
    meant = {label_key(label) for side in named for label in listed(side)}
    numbers = {text: number(text) for text in labels.dropna().unique()}
    codes = {t: n for t, n in numbers.items() if n in CODES and label_key(t) not in meant}
    rest = np.abs([value for text, value in numbers.items() if text not in codes])
    # Beside one other number, as in -1 and 1, a small code is more likely the second class.
    least = 0 if len(rest) > 1 or np.isnan(rest).any() else 10 if len(rest) else np.inf
    top = np.nanmax(rest, initial=0)
    # Classes that are counted from 0 or 1 do not skip two numbers.
    reach = min(2 * top, top + 2 if top <= len(rest) else np.inf)
    gaps = [text for text, code in codes.items() if abs(code) >= least and not 0 < code <= reach]
    if doubts := [text for text in codes if text not in gaps and len(rest) > 1]:
        cause = f"{listing(doubts)} in {labels.name!r} counts as a class, but often marks a gap"
        table.note(f"{cause}. List it in missing, or name it with rename.", warn=True)
    if gaps:
        cause = f"{listing(gaps)} in {labels.name!r} is a code for a gap, and no diagnosis"
        table.note(f"{cause}. If it is one, give it a name with rename.", warn=True)
    return labels.mask(labels.isin(gaps))


def conversions(visits: pd.DataFrame, spec: Labels, source: str) -> pd.Series:
    """What became of each person who began in ``conversion_from``, at their first visit.

    ``visits`` has the ``person``, ``month`` and ``label`` of each row, from earliest to latest.
    """
    if visits.empty or visits["month"].isna().any():
        raise InputError(
            f"{source}: conversion_window needs the time of every diagnosis. Name the column of "
            'visits with visit = "...", and under [labels] one of dates with time = "...", or one '
            'of numbers with time and time_unit = "days".'
        )
    keys, order = visits["label"].map(label_key), list(map(label_key, spec.order))
    ranks = keys.map(stage_of).groupby(keys).first()
    ranks = pd.Series(range(len(order)), order) if order else ranks
    start, end = ({*map(label_key, listed(s))} for s in (spec.conversion_from, spec.conversion_to))
    start = start or {key for key in keys.unique() if stage_of(key) == 2}
    level = ranks[ranks.index.isin(start)]
    end = end or set(ranks.index[ranks > level.max()])
    if not (keys.isin(start).any() and keys.isin(end).any()):
        raise InputError(
            f"{source}: it is not clear what conversion means among "
            f"{listing(visits['label'].unique())}. Under [labels], give "
            'conversion_from = "..." and conversion_to = "...".'
        )
    stages = dict.fromkeys(ranks.index[ranks < level.min()], MILDER)
    stages |= dict.fromkeys([*ranks.index[ranks >= level.min()], *start], SAME)
    stages |= dict.fromkeys(end, CONVERTED)
    rules = FollowUp(spec.conversion_window or 0, spec.min_follow_up, spec.max_follow_up)
    names, found = CONVERSIONS[any(stage_of(key) != 2 for key in start)], {}
    for _, rows in visits.assign(stage=keys.map(stages)).groupby("person"):
        if keys[rows.index[0]] in start:
            # Follow-up ends at a diagnosis that is neither milder nor more severe.
            later = rows[rows["stage"].notna().cummin()].iloc[1:]
            months = np.round(later["month"] - rows["month"].iloc[0])
            found[rows.index[0]] = rules.outcome([*zip(months, later["stage"], strict=True)], names)
    return pd.Series(found, dtype=object)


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
    """The tasks that the study file names, or else those that the labels' meaning gives.

    ``diagnoses`` run from the rarest to the commonest.
    """
    spellings = {label_key(label): label for label in [*diagnoses, *outcomes]}

    def find(wanted: Value | list[Value]) -> list[str]:
        unknown = [label for label in listed(wanted) if label_key(label) not in spellings]
        if unknown or not listed(wanted):
            hint = " sMCI and pMCI need follow-up: give progression or conversion_window."
            raise InputError(
                f"{source} names the label {listing(unknown) or '[]'}, but the subjects have "
                f"{listing(spellings.values(), MOST_CLASSES)}."
                + (hint if {"smci", "pmci"} & set(map(label_key, unknown)) else "")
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
        if not tasks and not {"smci", "pmci"} <= set(map(label_key, diagnoses)):
            tasks = _unordered(list(diagnoses))
    for pair in CONVERSIONS * (not study.tasks):
        if all(label_key(label) in spellings for label in pair):
            conversion = _task(find(pair[0]), find(pair[1]))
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
    if any(readings(label) for label in unknown):
        return []  # Beside other codes, 0 and 1 say nothing about severity.
    stages = [[label for label in labels if severity[label] == level] for level in range(4)]
    against_controls = [_task([label], stages[0]) for label in unknown if stages[0]]
    return _pairs([stage for stage in stages if stage]) + against_controls


def sounds_ill(label: str) -> bool:
    """Whether a label is surely the positive one of two."""
    return keyword(label) in _ILL or (bool(stage_of(label)) and not label.isdigit())


def _unordered(labels: Sequence[str]) -> list[Task]:
    """Each class against the rest. Of two classes, the first is positive if nothing else says."""
    if len(labels) < 3:
        labels = sorted(labels, key=sounds_ill, reverse=True)
        return [_task(labels[:1], labels[1:])] * (len(labels) == 2)
    return [_task([one], sorted(set(labels) - {one}), f"{one} vs rest") for one in labels[::-1]]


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
