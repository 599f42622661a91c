"""The reference has every public name and key, with each parameter's meaning and an example."""

import doctest
import io
import shutil
import sys
import tomllib
from pathlib import Path

import click
import msgspec
import pytest
import yaml
from sphinx.application import Sphinx
from sphinx.util.docutils import docutils_namespace

from mlslib.cli import main

BOOK = Path(__file__).parents[1] / "book"
sys.path.append(str(BOOK / "_ext"))

import public  # noqa: E402

NAMES = [name for names in public.public_names().values() for name in names]


@pytest.mark.parametrize("name", NAMES)
def test_each_parameter_is_described_and_there_is_an_example(name):
    assert not list(public.shortcomings(name))
    # The examples run as doctests. A reader who pastes one also needs these lines.
    exec("\n".join(public.imports(public.resolve(name))), {})


def test_an_undescribed_parameter_is_noticed(monkeypatch):
    def load_cohort(source, labels=True):
        """Load.

        Parameters
        ----------
        source : str
            Where from.
        labels : bool
        """

    monkeypatch.setattr("mlslib.load_cohort", load_cohort)
    found = list(public.shortcomings("mlslib.load_cohort"))
    assert found == ["does not describe labels", "has no example"]


def test_an_example_with_its_imports_runs_outside_its_module():
    kind = public.resolve("mlslib.cohort.World")
    names = {}
    exec("\n".join(public.imports(kind)), names)
    test = doctest.DocTestParser().get_doctest(kind.__doc__, names, "World", None, 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted and not failed


@pytest.mark.parametrize("section", public.STUDY_SECTIONS.values(), ids=public.STUDY_SECTIONS)
def test_each_study_key_is_described_and_its_example_is_valid(section):
    for field, entry in public.study_keys(section):
        assert entry and entry.desc, field.name
        msgspec.convert(tomllib.loads(f"key = {entry.type}")["key"], field.type)


@pytest.mark.parametrize("command", main.commands.values(), ids=main.commands)
def test_each_option_and_argument_is_described(command):
    for parameter in command.params:
        if isinstance(parameter, click.Option):
            assert parameter.help, parameter.name
            has_default = isinstance(parameter.default, int | float | str) and not parameter.is_flag
            assert parameter.show_default or not has_default, parameter.name
        else:
            assert parameter.human_readable_name in f"{command.help} {command.epilog}"


def test_the_pages_build_and_show_every_name(tmp_path):
    """Without the chapters, so that a docstring that breaks the book is found in seconds."""
    shutil.copytree(BOOK / "reference", tmp_path, dirs_exist_ok=True)
    shutil.copy(BOOK / "manual/commands.md", tmp_path)
    shutil.copy(BOOK / "glossary.md", tmp_path)
    (tmp_path / "index.md").write_text("# Index\n\n```{toctree}\n:glob:\n*\n```\n")
    settings = yaml.safe_load((BOOK / "_config.yml").read_text("utf-8"))["sphinx"]["config"]
    settings = {key: value for key, value in settings.items() if key.startswith(("auto", "numpy"))}
    settings |= {
        "extensions": ["myst_parser", "reference"],
        "suppress_warnings": ["myst", "ref.ref"],
    }
    warnings, out = io.StringIO(), tmp_path / "_build"
    with docutils_namespace():
        app = Sphinx(tmp_path, None, out, out, "dummy", settings, None, warnings)
        app.build()
    assert not warnings.getvalue()
    assert not set(NAMES) - set(app.env.domains["py"].objects)
    keys = app.env.get_doctree("study-file").astext()
    for section in public.STUDY_SECTIONS.values():
        assert all(f"{field.name} = " in keys for field, _ in public.study_keys(section))
