"""``mlslib predict``: a class, a probability and the modalities used, for each new subject."""

from pathlib import Path

from mlslib._common import InputError, listing
from mlslib.commands.cohorts import describe, read
from mlslib.commands.outputs import output
from mlslib.commands.terminal import counted, say, show, warn, working
from mlslib.outputs import write_csv
from mlslib.saved.file import load_model
from mlslib.saved.scoring import guarded, predictions

_COLUMNS = ["class", "probability", "modalities", "next_test", "next_test_chance"]
_SHOWN, _REASONS_SHOWN = 10, 5


def predict(
    model_path: Path,
    source: str,
    out: Path,
    any_diagnosis: bool,
    explain: bool,
    costs: dict[str, float],
) -> None:
    """Score a cohort with a saved model, and write a row for everyone in its files."""
    target = output(out, "predict", source)
    model = guarded(load_model(model_path))
    cohort = read(source, labels=False)
    if model.counts:
        sizes = ", ".join(f"{count} {name}" for name, count in model.counts.items())
        say(f"{model.method}, trained on {model.cohort}: {sizes}.")
    say(describe(cohort))
    with working("Scoring"):
        table, remarks = predictions(model, cohort, any_diagnosis, explain, costs)
    write_csv(table, target)
    if len(scored := table[table["class"].notna()]):
        title = "Predictions" if len(scored) <= _SHOWN else f"The first {_SHOWN} predictions"
        shown = scored.filter(_COLUMNS).head(_SHOWN).dropna(axis=1, how="all")
        legend = [model.describe_rule()] * model.has_probabilities
        if explain and model.outlook:
            legend.append("A subject has a next test if they lack one that helped in training.")
        show(title, shown, legend)
        sizes = ", ".join(f"{n} {name}" for name, n in scored["class"].value_counts().items())
        say()
        say(f"Wrote {out}: {counted(len(scored), 'subject')} scored ({sizes}).")
    for remark in remarks:
        warn(remark)
    notes = table["note"][table["class"].isna()]
    reasons = notes.value_counts().index
    for reason in reasons[:_REASONS_SHOWN]:
        who = notes.index[notes == reason]
        warn(f"{counted(len(who), 'subject')} not scored ({reason}): {listing(who, 10)}.")
    if rest := notes.isin(reasons[_REASONS_SHOWN:]).sum():
        warn(f"{rest} more not scored. Their notes in {out} say why.")
    if scored.empty:
        raise InputError(f"Nobody could be scored. {out} gives each subject's reason.")
