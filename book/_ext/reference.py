"""Directives that write the reference from the code, through autodoc, numpydoc and sphinx-click."""

import inspect
import json
import re
import textwrap

import msgspec
import public
from docutils import nodes
from docutils.statemachine import StringList
from numpydoc.docscrape import Parameter
from sphinx.util.docutils import SphinxDirective
from sphinx_click.ext import ClickDirective

from mlslib.cli import main
from mlslib.cli.options import SOURCES

_MARKUP = re.compile(r"(?P<kept>``.+?``|`.+?`|\*\*.+?\*\*|\*[A-Za-z ]+\*)|[|*]|_(?!\w)", re.DOTALL)


def setup(app):
    for extension in ("sphinx.ext.autodoc", "numpydoc", "sphinx_click"):
        app.setup_extension(extension)
    app.add_directive("public-names", PublicNames)
    app.add_directive("study-keys", StudyKeys)
    app.add_directive("command", Command)
    # These come before numpydoc's own listeners.
    app.connect("autodoc-process-docstring", complete_docstring, priority=400)
    app.connect("autodoc-process-signature", shorten_signature, priority=400)
    for part in ("description", "options", "arguments", "epilog"):
        app.connect(f"sphinx-click-process-{part}", tidy_help)
    return {"parallel_read_safe": True}


class _Generated(SphinxDirective):
    """Writes reStructuredText about its one argument, so it belongs in an ``eval-rst`` block."""

    required_arguments = 1

    def run(self):
        holder = nodes.container()
        lines = "\n".join(self.text(self.arguments[0])).splitlines()
        self.state.nested_parse(StringList(lines, self.arguments[0]), 0, holder)
        return holder.children


class PublicNames(_Generated):
    """A table of a package's public classes and functions, and then an entry for each."""

    def text(self, package):
        names = public.public_names()[package]
        yield ".. list-table::\n"
        for name in names:
            summary = " ".join(_as_typed(public.parsed(public.resolve(name))["Summary"]))
            yield f"   * - :py:obj:`~{name}`\n     - {summary}"
        for name in names:
            thing = public.resolve(name)
            yield f"\n.. auto{'class' if inspect.isclass(thing) else 'function'}:: {name}\n"
            if inspect.isclass(thing):
                yield from self._members(name, thing)

    def _members(self, name, kind):
        """The methods and properties, with only a link for those that another entry shows."""
        shown, elsewhere = [], []
        bases = [base for base in kind.__mro__[1:] if public.home(base)]
        for short, member in public.members(kind).items():
            owners = [base for base in bases if public.members(base).get(short) is member]
            if owners:
                elsewhere.append(f":py:obj:`~{public.home(owners[-1])}.{short}`")
            else:
                is_method = inspect.isfunction(raw := getattr(kind, short)) or inspect.ismethod(raw)
                shown.append(f"   .. auto{'method' if is_method else 'property'}:: {short}\n")
        if elsewhere:
            yield f"   It inherits {', '.join(elsewhere)}.\n"
        yield from shown


class StudyKeys(_Generated):
    """Each key of one section of the study file, as an example, with its meaning and default."""

    def text(self, name):
        section = public.STUDY_SECTIONS[name]
        yield "\n".join([*public.parsed(section)["Extended Summary"], ""])
        for field, entry in public.study_keys(section):
            sentences = [*entry.desc, *_choices(field), *_default(field)]
            yield f"``{field.name} = {entry.type}``\n   {' '.join(sentences)}\n"


def _choices(field):
    kind = msgspec.inspect.type_info(field.type)
    for part in getattr(kind, "types", [kind]):
        if isinstance(part, msgspec.inspect.LiteralType):
            yield f"One of {', '.join(f'``{json.dumps(value)}``' for value in part.values)}."


def _default(field):
    if field.required:
        yield "**Required.**"
    elif field.default not in (msgspec.NODEFAULT, None, ""):
        yield f"Default: ``{json.dumps(field.default)}``."


class Command(ClickDirective):
    """One command's help, without a heading of its own."""

    def _load_module(self, name):
        return main.commands[name]

    def run(self):
        self.options["prog"] = f"mlslib {self.arguments[0]}"
        (section,) = super().run()
        return section.children[1:]


def tidy_help(app, context, lines):
    """Show an option's name as code, and drop what the page says once for all commands."""
    text = "\n".join(lines)
    if text.strip() == SOURCES or re.search("(Required|Optional) argument", text):
        lines.clear()
    for k, line in enumerate(lines):
        if not line.startswith(".. "):
            lines[k] = re.sub(r"(?<![\w`])--[a-z][a-z-]*", r"``\g<0>``", line)


def complete_docstring(app, what, name, thing, options, lines):
    """Add inherited parameters, defaults and imports, and show indented equations as typed."""
    doc = public.NumpyDocString("\n".join(lines))
    if what != "property":
        signature, meanings = public.parameters(thing), public.meanings(thing)
        doc["Parameters"] = [
            _entry([signature[p] for p in meanings if meanings[p] == meaning], *meaning)
            for meaning in dict.fromkeys(meanings.values())
        ]
        doc["Attributes"] = [a for a in doc["Attributes"] if not _names(a) <= set(signature)]
        if doc["Examples"]:
            start = next(k for k, line in enumerate(doc["Examples"]) if line.startswith(">>>"))
            doc["Examples"][start:start] = [f">>> {line}" for line in public.imports(thing)]
    for section in ("Summary", "Extended Summary", "Notes"):
        doc[section] = _as_typed(doc[section])
    for section in ("Parameters", "Attributes", "Returns", "Yields", "Raises"):
        doc[section] = [entry._replace(desc=_as_typed(entry.desc)) for entry in doc[section]]
    lines[:] = str(doc).splitlines()


def _names(entry):
    return set(re.findall(r"\w+", entry.name))


def _entry(parameters, kind, meaning):
    """One entry for the parameters that share a description."""
    defaults = [f"``{shown}``" if shown else "none" for shown in map(_shown, parameters)]
    if set(defaults) != {"none"}:
        kind = f"{kind}, default {', '.join(defaults)}".lstrip(", ")
    return Parameter(", ".join(str(_bare(p)) for p in parameters), kind, meaning.splitlines())


def _bare(parameter):
    return parameter.replace(annotation=parameter.empty, default=parameter.empty)


def _shown(parameter):
    """A default as a reader would write it, or None if there is none."""
    if parameter.default is parameter.empty:
        return None
    if inspect.isroutine(parameter.default):
        return parameter.default.__name__
    text = repr(parameter.default)
    if text == "<factory>":
        return "..."
    return text if len(text) < 80 else f"{type(parameter.default).__name__}(...)"


def shorten_signature(app, what, name, thing, options, signature, returned):
    """The types are in each parameter's entry."""
    if what == "property":
        return None
    parts = [
        f"{_bare(p)}" + (f"={_shown(p)}" if _shown(p) else "")
        for p in public.parameters(thing).values()
    ]
    kinds = [p.kind.name for p in public.parameters(thing).values()]
    if "KEYWORD_ONLY" in kinds and "VAR_POSITIONAL" not in kinds:
        parts.insert(kinds.index("KEYWORD_ONLY"), "*")
    return f"({', '.join(parts)})", None


def _as_typed(lines):
    """Keep mathematics from being read as markup, and an indented equation on its own lines."""
    paragraphs = []
    for part in "\n".join(lines).split("\n\n"):
        if part.startswith(" ") and paragraphs and not paragraphs[-1].endswith("::"):
            part = f".. code-block:: text\n\n{textwrap.indent(textwrap.dedent(part), '   ')}"
        elif not part.startswith(" "):
            part = _MARKUP.sub(lambda found: found["kept"] or f"\\{found[0]}", part)
        paragraphs.append(part)
    return "\n\n".join(paragraphs).splitlines()
