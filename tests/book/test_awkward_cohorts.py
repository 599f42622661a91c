"""Every chapter either runs or says why it cannot. One process runs them all, to save time."""

import re
from dataclasses import replace

import numpy as np
import pytest

from mlslib import load_cohort
from mlslib.publish import page
from mlslib.publish.notebooks import Notebook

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
    monkeypatch.setattr(page, "display", lambda item, **_: shown.append(str(item.data)))
    for notebook in Notebook.all():
        # The rest read other chapters' results, or do not depend on the cohort.
        if "cohort" in notebook.defaults and not notebook.tagged("summary"):
            before, names = len(shown), {"__name__": "__main__"}
            for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
                exec(compile(cell.source, notebook.name, "exec"), names)
                if "parameters" in cell.metadata.get("tags", ()):
                    names |= {"cohort": cohort, "out": tmp_path}
            assert len(shown) > before, notebook.name
    assert [text for text in shown if reason in text]
    assert not [text for text in shown if re.search(r"<p>.*( failed on \d|\bnan\b)", text)]
