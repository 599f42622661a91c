from pathlib import Path

import pytest

from mlslib import load_cohort
from mlslib.readers.study.draft import draft_study

SMALLEST = """
id = "subject"
[labels]
file = "dx.csv"
column = "diagnosis"
[modalities.mri]
file = "mri.csv"
"""


@pytest.fixture(scope="session")
def samples():
    """Invented ADNI, FreeSurfer, CAT12 and Clinica files."""
    return Path(__file__).parents[1] / "samples"


@pytest.fixture
def study(tmp_path):
    """Load a three-subject study. Keywords replace or add CSV files; ``more`` extends the TOML."""

    def load(more="", toml=SMALLEST, labels=True, **tables):
        defaults = {
            "dx": "subject,diagnosis\n007,AD\n008,NC\n009,MCI\n",
            "mri": "subject,a,b\n009,5.5,6\n007,1.5,2\n008,3.5,4\n",
        }
        for name, content in (defaults | tables).items():
            if content is not None:
                data = content if isinstance(content, bytes) else content.encode()
                (tmp_path / f"{name}.csv").write_bytes(data)
        (tmp_path / "study.toml").write_text(toml + more, encoding="utf-8")
        return load_cohort(tmp_path / "study.toml", labels=labels)

    return load


@pytest.fixture
def folder(tmp_path):
    """Write files, and load them by this study file or else by the draft that ``init`` makes."""

    def load(files, toml=None, labels=True):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            text = content if isinstance(content, str) else content.to_csv(index=False)
            (tmp_path / name).write_text(text, encoding="utf-8")
        (tmp_path / "study.toml").write_text(toml or draft_study(tmp_path), encoding="utf-8")
        return load_cohort(tmp_path, labels=labels)

    return load
