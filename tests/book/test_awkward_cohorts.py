"""Every chapter either runs or says why it cannot. One process runs them all, to save time."""

import re
import runpy
from dataclasses import replace

import numpy as np
import pytest

from mlslib import load_cohort
from mlslib._common import bundled
from mlslib.publish import chapter

pytestmark = pytest.mark.filterwarnings("ignore")


def small():
    whole = load_cohort("craig-schapiro").take(np.arange(70))
    modalities = {"proteins": whole.modalities["proteins"][:8], "tau": ["tau"]}
    cohort = replace(whole, name="mine", modalities=modalities, pair=(), demographics=())
    return cohort.select(list(modalities))


def one_modality():
    return small().select(["proteins"])


def nobody_complete():
    cohort = small()
    X = cohort.X.copy()
    X.iloc[::2, :-1] = X.iloc[1::2, -1] = np.nan
    return replace(cohort, X=X)


@pytest.mark.parametrize(
    ("make", "reason"), [(one_modality, "needs two"), (nobody_complete, "only one class")]
)
def test_every_chapter_copes(make, reason, tmp_path, monkeypatch):
    cohort, shown = make(), []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(chapter, "display", lambda item, **_: shown.append(str(item.data)))
    build = chapter.Chapter.__init__
    monkeypatch.setattr(chapter, "load_cohort", lambda _: cohort)
    monkeypatch.setattr(
        chapter.Chapter, "__init__", lambda self, _, *rest: build(self, "mine", *rest)
    )
    for notebook in sorted(bundled("notebooks").glob("*.py")):
        before = len(shown)
        runpy.run_path(str(notebook))
        assert len(shown) > before, notebook.name
    assert [text for text in shown if reason in text]
    assert not [text for text in shown if re.search(r"<p>.*( failed on |\bnan\b)", text)]
