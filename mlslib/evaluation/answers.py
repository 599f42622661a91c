"""A chapter's answer in sentences, computed from its evidence by the rule of the verdicts."""

from collections.abc import Iterable, Sequence

import pandas as pd

from mlslib.evaluation.claims import ERROR_RATE, Comparison, Verdict, beats, directions, standing
from mlslib.evaluation.evidence import Evidence
from mlslib.evaluation.prose import join


def signs_by_task(
    sources: Sequence[Evidence], source: Evidence, method: str, rivals: Iterable[str]
) -> dict[str, list[tuple[Comparison, int]]]:
    """For each task, or for all of them pooled: a method's leads in AUC, and which are clear.

    Accuracy counts among the comparisons, as it does in the claims, so that the two agree.
    """
    found = list(beats(method, rivals)(source))
    by_task: dict[str, list[tuple[Comparison, int]]] = {}
    for lead, sign in zip(found, directions(found, ERROR_RATE / len(sources)), strict=True):
        metric, _, task = lead.measure.partition(", ")
        if metric.endswith("AUC"):
            by_task.setdefault(task, []).append((lead, sign))
    return by_task


def who_leads(sources: Sequence[Evidence], method: str, rivals: Sequence[str]) -> list[str]:
    """For each source: whether to choose a method over its rivals, by AUC."""
    sentences = []
    for source in sources:
        tasks_of: dict[str, list[str]] = {}
        for task, leads in signs_by_task(sources, source, method, rivals).items():
            tasks_of.setdefault(_advice(method, leads), []).append(task)
        for advice, tasks in tasks_of.items():
            sentences.append(
                f"On {source.name}{f' ({join(tasks)})' * (len(tasks_of) > 1)}, {advice}"
            )
    return sentences


def what_changes(sources: Sequence[Evidence], subject: str, after: str, before: str) -> str:
    """Whether going from one method to another raises the AUC, on each source and task."""
    parts = []
    for source in sources:
        for task, ((lead, sign),) in signs_by_task(sources, source, after, [before]).items():
            vague = (
                "makes no difference to speak of" if lead.is_negligible else "has no clear effect"
            )
            words, place = {1: "helps", -1: "hurts", 0: vague}[sign], f" for {task}" * bool(task)
            parts.append(f"{words} on {source.name}{place}: {lead} AUC points")
    return f"{subject} {'. It '.join(parts)}." if parts else ""


def by_verdict(verdicts: pd.DataFrame) -> list[str]:
    """The main claims that hold or are reversed, by the evidence that decided; then the rest."""
    by_number = verdicts.sort_values("claim", key=lambda k: k.str[0] + k.str[1:].str.zfill(3))
    main, sentences = by_number[~by_number["aside"]], []
    for verdict, words in ((Verdict.HOLDS, "These hold"), (Verdict.REVERSED, "These are reversed")):
        for source, rows in main[main["verdict"] == verdict].groupby("decided_by"):
            claims = " ".join(f"{row.statement[:-1]} ({row.claim})." for row in rows.itertuples())
            sentences.append(f"{words} on {source}. {claims}")
    for verdict, words in (
        (Verdict.IN_PART, "Only some of the comparisons show a lead for"),
        (Verdict.SMALLER, "The lead is real, but smaller than claimed, for"),
        (Verdict.NO_DIFFERENCE, "There is no difference to speak of for"),
        (Verdict.UNRESOLVED, "The data are too few to settle"),
        (Verdict.UNTESTABLE, "These data cannot test"),
    ):
        if len(keys := main.loc[main["verdict"] == verdict, "claim"]):
            sentences.append(f"{words} {join(keys)}.")
    return sentences


def _advice(method: str, leads: Sequence[tuple[Comparison, int]]) -> str:
    signs = {lead.rival: sign for lead, sign in leads}
    first = " Its mean is the highest." * all(lead.effect.estimate > 0 for lead, _ in leads)
    if any(sign < 0 for sign in signs.values()):
        advice = f"{method} is not the best choice"
    elif all(signs.values()):
        return f"{method} is the one to use: its AUC is ahead of every rival's."
    elif any(signs.values()):
        advice = f"{method} is a sound choice"
    else:
        return f"{method} cannot be told apart from any of its rivals by AUC.{first}"
    return f"{advice}: its AUC is {standing(signs.items())}.{first}"
