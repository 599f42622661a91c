"""A chapter's answer in sentences, computed from its evidence by the rule of the verdicts."""

from collections.abc import Iterable, Sequence

from mlslib.evaluation.claims import ERROR_RATE, beats, directions, standing
from mlslib.evaluation.evidence import Evidence, Scores
from mlslib.evaluation.prose import join


def who_leads(sources: Sequence[Evidence], method: str, rivals: Iterable[str]) -> list[str]:
    """For each source and task: whether to choose a method over its rivals, by AUC."""
    sentences, test = [], beats(method, rivals)
    for source in sources:
        found = list(test(source))
        signs = directions(found, ERROR_RATE / len(sources))
        for scores in source.overall:
            wanted = "AUC" if len(source.overall) == 1 else f"AUC, {scores.title}"
            own = {c.rival: s for c, s in zip(found, signs, strict=True) if c.measure == wanted}
            if own:
                sentences.append(f"{_place(source, scores)}, {_advice(method, own)}")
    return sentences


def what_changes(sources: Sequence[Evidence], subject: str, after: str, before: str) -> str:
    """Whether going from one method to another raises the AUC, on each source and task."""
    parts = []
    for source in sources:
        found = list(beats(after, [before], ["AUC"])(source))
        signs = directions(found, ERROR_RATE / len(sources))
        for scores, change, sign in zip(source.overall, found, signs, strict=False):
            unclear = "makes no difference to speak of" if change.is_negligible else "is unresolved"
            words = {1: "helps", -1: "hurts", 0: unclear}[sign]
            parts.append(f"{words} {_place(source, scores).replace('On', 'on', 1)}, at {change}")
    return f"{subject} {'; it '.join(parts)} points of AUC." if parts else ""


def _place(source: Evidence, scores: Scores) -> str:
    return f"On {source.name}" if len(source.overall) == 1 else f"On {scores.label}"


def _advice(method: str, signs: dict[str, int]) -> str:
    if better := [name for name, sign in signs.items() if sign < 0]:
        advice = f"{join(better, 'or')} would serve you better than {method}"
    elif all(signs.values()):
        return f"{method} is the one to use: its AUC is ahead of every rival's."
    elif any(signs.values()):
        advice = f"{method} is a sound choice"
    else:
        return f"{method} cannot be told apart from any of its rivals by AUC."
    return f"{advice}: its AUC is {standing(signs)}."
