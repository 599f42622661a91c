"""What is public in mlslib, and what its docstrings say. The reference and its test share this."""

import ast
import builtins
import doctest
import inspect
import pkgutil
import re
import sys
from functools import cache, cached_property
from importlib import import_module

import msgspec
from numpydoc.docscrape import NumpyDocString

import mlslib
from mlslib.readers.study.spec import SECTIONS, Source, Study

# Everything in a package's ``__all__`` is public. So are these, which the manual names.
ALSO_PUBLIC = {
    "mlslib.models": ("base.ModalClassifier", "tuning.Tuned", "adjust.Adjuster"),
    "mlslib.evaluation": ("claims.Claim", "claims.beats", "claims.above"),
    "mlslib.baselines": ("base.RepresentationSVM",),
    "mlslib.cohort": ("adni.invented.write_invented_download",),
    "mlslib.solvers": ("kernel.kernel",),
}
STUDY_SECTIONS = {"top": Study, "shared": Source, **SECTIONS}
# These mean the same wherever they are not described.
USUAL = {
    "X": "Subjects in rows and features in columns, with NaN for anything missing.",
    "y": "The class of each subject.",
    "groups": "The person whom each row belongs to. A person's rows stay in one fold.",
    "ax": "The Matplotlib axes to draw on. ``None`` means pyplot's current axes.",
    "input_features": "Ignored, or checked against the names seen in ``fit``, as in scikit-learn.",
}


@cache
def public_names():
    """For each package, the dotted names of its public classes and functions, each only once."""
    packages = [p.name for p in pkgutil.iter_modules(mlslib.__path__, "mlslib.") if p.ispkg]
    seen, names = set(), {}
    for package in ["mlslib", *packages]:
        listed = (*getattr(import_module(package), "__all__", ()), *ALSO_PUBLIC.get(package, ()))
        for name in (f"{package}.{short}" for short in listed):
            thing = resolve(name)
            if (inspect.isclass(thing) or inspect.isroutine(thing)) and thing not in seen:
                seen.add(thing)
                names.setdefault(package, []).append(name)
    return names


def resolve(name):
    module, _, short = name.rpartition(".")
    return getattr(import_module(module), short)


def is_ours(thing):
    return (getattr(thing, "__module__", None) or "").startswith("mlslib")


def members(kind):
    """The public methods and properties that mlslib gives a class, as functions by name."""
    found = {}
    for base in reversed([base for base in kind.__mro__ if is_ours(base)]):
        for name, member in vars(base).items():
            if isinstance(member, property):
                member = member.fget
            elif isinstance(member, cached_property):
                member = member.func
            else:
                member = getattr(kind, name, None)
            if inspect.isroutine(member) and is_ours(member) and not name.startswith("_"):
                found[name] = member
    return found


def parameters(thing):
    """The parameters of a function or a constructor. An exception has none of its own."""
    if inspect.isclass(thing) and issubclass(thing, BaseException):
        return {}
    found = inspect.signature(thing).parameters
    return {name: p for name, p in found.items() if name != "self" and not name.startswith("_")}


def parsed(thing):
    return NumpyDocString(inspect.getdoc(thing) or "")


def meanings(thing):
    """Each parameter's type and meaning. A class also has those that its bases describe."""
    found = {name: ("", text) for name, text in USUAL.items()}
    owners = filter(is_ours, reversed(thing.__mro__)) if inspect.isclass(thing) else [thing]
    for doc in map(parsed, owners):
        for entry in (*doc["Attributes"], *doc["Other Parameters"], *doc["Parameters"]):
            for name in re.findall(r"\w+", entry.name) if entry.desc else ():
                found[name] = (entry.type, "\n".join(entry.desc))
    return {name: found[name] for name in parameters(thing) if name in found}


def home(thing):
    """The dotted name under which something is public, or None."""
    names = (name for names in public_names().values() for name in names)
    return next((name for name in names if resolve(name) is thing), None)


def imports(thing):
    """The imports that an example takes for granted, because its test runs inside the module."""
    examples = doctest.DocTestParser().get_examples(inspect.getdoc(thing) or "")
    used, bound = {}, set(dir(builtins))
    for node in ast.walk(ast.parse("".join(example.source for example in examples))):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            used[node.id] = None
        elif isinstance(node, ast.alias):
            bound.add(node.asname or node.name.partition(".")[0])
        else:
            bound.update(getattr(node, field, None) for field in ("id", "name"))
            bound.add(node.arg if isinstance(node, ast.arg) else None)
    module = sys.modules[thing.__module__]
    return sorted(_import(name, module) for name in used if name not in bound)


def _import(name, module):
    value = getattr(module, name)
    if inspect.ismodule(value):
        return f"import {value.__name__}" + f" as {name}" * (name != value.__name__)
    origin = getattr(value, "__module__", None) if hasattr(value, "__name__") else module.__name__
    source = (home(value) or f"{origin}.{name}").rpartition(".")[0]
    return f"from {source.partition('._')[0]} import {name}"


def study_keys(section):
    """Each key that a section of the study file adds: its field, and its docstring's entry."""
    described = {entry.name: entry for entry in parsed(section)["Attributes"]}
    own = set(inspect.get_annotations(section)) - (set(SECTIONS) if section is Study else set())
    return [(f, described.get(f.name)) for f in msgspec.structs.fields(section) if f.name in own]


def shortcomings(name):
    """What a reader would miss in the reference's entry for a class or function."""
    thing = resolve(name)
    if lacking := [p for p in parameters(thing) if p not in meanings(thing)]:
        yield f"does not describe {', '.join(lacking)}"
    if ">>>" not in (thing.__doc__ or ""):
        yield "has no example"
    for short, member in members(thing).items() if inspect.isclass(thing) else ():
        doc = inspect.getdoc(getattr(thing, short))
        # A method may describe a parameter in its sentences instead.
        lacking = [p for p in parameters(member) if p not in meanings(member)]
        if not doc:
            yield f".{short} has no docstring"
        elif lacking := [p for p in lacking if f"``{p}``" not in doc]:
            yield f".{short} does not describe {', '.join(lacking)}"


if __name__ == "__main__":
    for names in public_names().values():
        for name in names:
            if found := list(shortcomings(name)):
                print(f"{resolve(name).__module__}: {name.rpartition('.')[2]}", "; ".join(found))
