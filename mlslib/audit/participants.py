"""Who was left out, and who was tested?"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from mlslib.audit.analysis import Audit, Exhibit
from mlslib.audit.cells import COUNTS, TOO_FEW, Cell, Row, pooled
from mlslib.audit.subgroups import groupings, is_graded, joined
from mlslib.audit.trial import Trial
from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.balance import people
from mlslib.evaluation.disclosure import SMALLEST_GROUP, WITHHELD, count_text
from mlslib.readers.tables.table import WARNING

READ, TRAINED, TESTED = "In the files", "Used only to train", "Tested"
_OTHER, _REFUSED = "diagnosis that is not tested", "model gives no prediction"
_NOTABLE = 0.05


def participants(trial: Trial) -> Audit:
    """The flow from the files to the test, and each class's characteristics."""
    tested = trial.cohort
    parts = {"": tested} if trial.training is None else {"Trained: ": trial.training, "": tested}
    caption = COUNTS.replace("People", "Numbers of people, or means and standard deviations (SD)")
    return trial.audit(
        *_flow(trial),
        *_described(trial, parts),
        Exhibit("participants", "The people in each class", "Characteristic", caption),
    )


def _flow(trial: Trial) -> Iterator[Cell | Exhibit]:
    """Each person once, at the furthest step that any of their visits reached."""
    source, fate = trial.source, pd.Series(_OTHER, trial.source.X.index, object)
    parts = {_REFUSED: trial.refused, TRAINED: trial.training, TESTED: trial.cohort}
    for name, part in parts.items():
        if part is not None:
            fate[np.isin(people(source), people(source)[fate.index.isin(part.X.index)])] = name
    reasons = np.array(list(source.excluded.values()), dtype=object)
    # A rare reason could describe one person.
    reasons = pooled(reasons, np.arange(len(reasons)), "other reasons")
    sizes = pd.Series([*reasons, *fate.groupby(people(source)).first()]).value_counts()
    steps = [*dict.fromkeys(reasons), _OTHER, TRAINED, _REFUSED, TESTED]
    sizes = sizes[[step for step in steps if step in sizes]]
    texts = [count_text(size).item() for size in sizes]
    whole = "" if all(map(str.isdigit, texts)) else WITHHELD
    yield Row("flow", "", READ).count(np.arange(sizes.sum()), text=whole)
    for name, size in sizes.items():
        label = name if name in (TRAINED, TESTED) else f"Left out: {name}"
        yield Row("flow", "", str(label)).count(np.arange(size))
    lost = (
        f"The model gave no prediction for {count_text(sizes.get(_REFUSED, 0))} people, whose "
        "values are out of its range or in no modality that it uses. Every figure leaves them out."
    )
    is_notable = sizes.get(_REFUSED, 0) > _NOTABLE * sizes[TESTED]
    threats = [lost] * int(is_notable)
    if doubts := sum(note.startswith(WARNING) for note in source.notes):
        threats.append(f"Reading the files raised {doubts} warning(s), which mlslib inspect lists.")
    yield Exhibit("flow", "The flow of participants", "Step", COUNTS, (), threats)


def _described(trial: Trial, parts: dict[str, Cohort]) -> Iterator[Cell]:
    """Each part is joined and hidden by itself, as the subgroups are, or one would undo another."""
    source, person = trial.source, people(trial.source)
    described = {name.strip("_"): values for name, values in source.subjects.items()}
    everyone = pd.Series("People", range(len(source)))
    for heading, names in {"": everyone, **groupings(source)}.items():
        for prefix, part in parts.items():
            rows, values = source.X.index.get_indexer(part.X.index), described.get(heading)
            classes = {prefix + name: (part.y == name).to_numpy() for name in trial.classes}
            if values is None or values.name == source.site or not is_graded(values):
                kind = joined(names[rows].to_numpy(), person[rows])
                order = [name for name in dict.fromkeys([*names, "other groups"]) if name in kind]
                members = [[person[rows][c & (kind == k)] for c in classes.values()] for k in order]
                texts = count_text([[len(set(own)) for own in line] for line in members])
                for (i, j), text in np.ndenumerate(texts):
                    row = Row("participants", "", f"{heading}: {order[i]}".removeprefix(": "))
                    yield row.count(members[i][j], [*classes][j], text)
                continue
            for name, own in classes.items():
                known = values.iloc[rows[own]].groupby(person[rows[own]]).mean().dropna()
                for label, value in (("mean", known.mean()), ("SD", known.std())):
                    row = Row("participants", "", f"{heading}: {label}")
                    yield row.unless(len(known) < SMALLEST_GROUP, TOO_FEW).cell(name, "mean", value)
