"""A build beside the stored reference, laid out for reading."""

import pandas as pd

from mlslib.evaluation.prose import join
from mlslib.publish.summary import (
    MEAN_TOLERANCE,
    TOLERANCE,
    TOLERANCE_IN_SUBJECTS,
    Summary,
    has_drifted,
)

RULE = (
    "Another processor rounds differently, which can tip the choice between two nearly tied "
    f"settings. So a result has drifted only if it moves by more than {100 * TOLERANCE:g} points "
    f"and by more than {TOLERANCE_IN_SUBJECTS} test subjects, if the results of one experiment "
    f"move by more than {100 * MEAN_TOLERANCE:g} points on average, or if it appears, vanishes or "
    "starts to fail."
)
_ROUNDING = 1e-4  # of the stored numbers


def finding(summary: Summary, reference: Summary | None) -> str:
    """Whether the build matches."""
    if reference is None:
        return "No reference is stored for these data and this profile, so nothing is compared."
    drift = summary.drift(reference)
    return (
        f"{'No' if has_drifted(drift) else 'Yes'}. Of {len(drift):,} results, "
        f"{(drift['moved'] <= _ROUNDING).sum():,} equal the reference, and "
        f"{drift['drifted'].sum() or 'none'} moved beyond the tolerance."
    )


def moves_table(summary: Summary, reference: Summary, most: int = 15) -> pd.DataFrame:
    """The results that moved most."""
    drift = summary.drift(reference)
    moved = drift[drift["moved"] > _ROUNDING].head(most)
    table = moved[["method", "cohort", "design", "task"]].assign(move=100 * moved["moved"])
    return table.rename(columns=str.capitalize).set_index("Method")


def changed_verdicts(summary: Summary, reference: Summary) -> pd.DataFrame:
    """The claims whose verdict differs."""
    both = summary.verdicts.merge(reference.verdicts, on=["claim", "cohort"])
    changed = both[both["verdict_x"] != both["verdict_y"]]
    names = {"claim": "Claim", "cohort": "Cohort", "verdict_x": "Now", "verdict_y": "Reference"}
    return changed[list(names)].rename(columns=names).set_index("Claim")


def environment_table(summary: Summary, reference: Summary | None) -> pd.DataFrame:
    """How each was made."""
    columns = {
        name: {
            **build.environment["versions"],
            "hardware": build.environment["hardware"],
            "folds": "{outer} × {repeats}, {inner} inner".format(**build.environment["profile"]),
            "seed": join(build.environment["seeds"]),
            **{f"data: {cohort}": found for cohort, found in build.environment["data"].items()},
        }
        for name, build in _builds(summary, reference).items()
    }
    return pd.DataFrame(columns).rename_axis("Item")


def times_table(summary: Summary, reference: Summary | None) -> pd.DataFrame:
    """Seconds for each design."""
    columns = {
        name: build.metrics.groupby("design", sort=False)["seconds"].sum().map("{:,.0f}".format)
        for name, build in _builds(summary, reference).items()
    }
    return pd.DataFrame(columns).rename_axis("Experiment")


def _builds(summary: Summary, reference: Summary | None) -> dict[str, Summary]:
    return {"This build": summary, **({"Reference": reference} if reference else {})}
