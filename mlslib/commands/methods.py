"""The methods that ``evaluate`` and ``fit`` offer. Both build a method in the same way."""

from collections.abc import Sequence

from mlslib._common import InputError, listing
from mlslib.cohort.cohort import Cohort
from mlslib.commands.terminal import say
from mlslib.evaluation.methods import METHODS, Method
from mlslib.models.fusion.estimator import FusionClassifier

_FUSION = Method("Fusion", "proposed", "incomplete", lambda m, _: FusionClassifier(m))
# The papers give a method missing modalities only in these comparisons.
_WITH_GAPS = {"incomplete", "dong"}
_CHEAP, _COSTLY = ("fusion", "imls", "zero"), ("hlrr", "knn")
_MOST_FOR_COSTLY = 2000


def default_methods(cohort: Cohort) -> tuple[str, ...]:
    """Those that ``fit`` offers. A large cohort does without the two that are costly on it."""
    if len(cohort) <= _MOST_FOR_COSTLY:
        return _CHEAP + _COSTLY
    say(f"hLRR and KNN are slow above {_MOST_FOR_COSTLY:,} subjects, so they need --method.")
    return _CHEAP


def find_methods(names: Sequence[str], cohort: Cohort) -> list[Method]:
    """The methods with these names, in any letter case, that can run on the cohort."""
    is_complete = cohort.availability.all(axis=None)
    offered: dict[str, Method] = {}
    for method in (_FUSION, *METHODS):
        if is_complete or _WITH_GAPS & set(method.comparisons.split()):
            offered.setdefault(method.name.lower(), method)
    wanted = list(dict.fromkeys(name.strip().lower() for name in names))
    if unknown := [name for name in wanted if name not in offered]:
        exists = any(method.name.lower() == unknown[0] for method in METHODS)
        cause = "needs subjects with every modality" if exists else "is not a method"
        raise InputError(f"{listing(unknown[:1])} {cause}. Choose from {', '.join(offered)}.")
    return [offered[name] for name in wanted]
