"""Identify an object together with all the code that it can run.

The code is read from memory, never from files, which can have changed since they were imported
and which a notebook does not have. From each function and class we follow whatever it names:
helpers, constants, closures, base classes and imports. Installed libraries count by version.
"""

import builtins
import dis
import hashlib
import io
import pickle
import re
import sys
import sysconfig
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache, cached_property
from importlib import metadata
from inspect import ismemberdescriptor
from itertools import takewhile
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any, NamedTuple

from numba.extending import is_jitted

_ALWAYS_USED = ("numpy", "scipy", "sklearn", "numba", "pandas")
_RUNS_UNNAMED_CODE = re.compile(
    r"(eval|exec|globals|__import__|import_module|importlib|runpy|sys\.modules)\b"
)
# Entries of a class or module that describe it, or that Python adds to it later.
_BOOKKEEPING = re.compile(
    r"_abc_impl|__(doc|module|qualname|dict|weakref|slot\w+|firstlineno|static_attributes|annot\w+"
    r"|dataclass_\w+|orig_bases|parameters|builtins|cached|file|loader|path|spec|warningregistry"
    r"|classdictcell|conditional_annotations)__"
)
# How a call is compiled depends on whether the imports were compiled with it, as in a file, or
# before it, as in a notebook. These instructions hold the difference.
_PADDING = {"PUSH_NULL", "NOP", "EXTENDED_ARG"}
_ATTRIBUTE = {"LOAD_ATTR", "LOAD_METHOD"}
CACHED_FUNCTION: Any = type(cache(len))


class Unidentified(Exception):
    """The code that an object would run cannot be told."""


class Identity(NamedTuple):
    """Hashes of an object with its code, and of the code alone.

    ``caches`` are the kernels and cached functions in that code, callees first.
    """

    whole: str
    code: str
    caches: list[Any]


class Identifier:
    """Call it on objects. It reads each definition once, so keep it only while none can change."""

    def __init__(self) -> None:
        self._read: dict[int, tuple[Any, bytes, list[Any]]] = {}

    def __call__(self, thing: Any) -> Identity:
        numbers: dict[int, int] = {}
        code = hashlib.sha256(repr([_library(name) for name in _ALWAYS_USED]).encode())
        caches = []

        def visit(definition: Any) -> int:
            if id(definition) not in numbers:
                numbers[id(definition)] = len(numbers)
                if id(definition) not in self._read:
                    self._read[id(definition)] = definition, *_pickled(_contents(definition))
                _, own, named = self._read[id(definition)]
                code.update(own + repr([visit(each) for each in named]).encode())
                if _is_cache(definition):
                    caches.append(definition)
            return numbers[id(definition)]

        try:
            settings, named = _pickled(thing)
            settings += repr([visit(each) for each in named]).encode()
        except Exception as error:  # pickling and importing run other people's code
            raise Unidentified(str(error)) from error
        whole = hashlib.sha256(settings + code.digest())
        return Identity(whole.hexdigest()[:32], code.hexdigest()[:32], caches)


def library_name(thing: Any) -> str | None:
    """The name of an object that a library makes for itself, such as ``scipy.stats.norm``.

    Its state, which can include NumPy's global generator, differs from process to process.
    """
    homes = [type(thing).__module__]
    if homes == ["builtins"]:
        if not callable(thing) or hasattr(thing, "__qualname__"):
            return None
        # A Fortran routine does not say which compiled module holds it.
        files = {name: str(getattr(it, "__file__", "")) for name, it in sys.modules.copy().items()}
        homes = sorted(name for name, file in files.items() if file.endswith((".so", ".pyd")))
    for home in homes:
        members = getattr(sys.modules.get(home), "__dict__", {}).copy()
        if (names := [name for name, it in members.items() if it is thing]) and _library(home):
            return f"{home}:{names[0]}"
    return None


class _Pickler(pickle.Pickler):
    """Writes equal values as equal bytes, and sets definitions aside in ``named``."""

    named: list[Any]

    def persistent_id(self, thing: Any) -> Any:
        if isinstance(thing, type | FunctionType | ModuleType) or _is_cache(thing):
            self.named.append(thing)
            return "definition"
        if type(thing) in (set, frozenset):
            return "set", sorted(thing, key=lambda member: _pickled(member)[0])
        if isinstance(thing, staticmethod | classmethod):
            return type(thing), thing.__wrapped__
        if isinstance(thing, property):
            return type(thing), thing.fget, thing.fset, thing.fdel
        if isinstance(thing, cached_property):
            return type(thing), thing.func
        if isinstance(thing, MethodType):
            return "method", thing.__func__, thing.__self__
        if isinstance(thing, MappingProxyType):
            return "mapping", dict(thing)
        if type(thing).__module__.startswith("numba.") and hasattr(thing, "__wrapped__"):
            raise Unidentified(f"{thing.__name__} may hold machine code from earlier source")
        if callable(thing) and hasattr(thing, "__qualname__"):  # compiled, and pickled by name
            self.named.append(getattr(thing, "__wrapped__", None) or _home(thing))
        return (name, type(thing)) if (name := library_name(thing)) else None


def _pickled(thing: Any) -> tuple[bytes, list[Any]]:
    pickler = _Pickler(stream := io.BytesIO(), protocol=4)
    pickler.named, pickler.fast = [], True  # no memo, which would tell copies from references
    pickler.dump(thing)
    return hashlib.sha256(stream.getvalue()).digest(), pickler.named


def _is_cache(thing: Any) -> bool:
    return is_jitted(thing) or isinstance(thing, CACHED_FUNCTION)


def _home(thing: Any) -> ModuleType:
    return sys.modules.get(getattr(thing, "__module__", None) or "", builtins)


def _contents(definition: Any) -> Any:
    """What a module, class, function or kernel consists of."""
    if is_jitted(definition):
        return definition.py_func, definition.targetoptions, repr(definition.locals)
    if isinstance(definition, ModuleType):
        if library := _library(definition.__name__):
            return library, definition.__name__
        if not (getattr(definition, "__file__", None) or ".py").endswith(".py"):
            raise Unidentified(f"{definition.__name__} is compiled, and has no released version")
        names = (name for name in dir(definition) if not _BOOKKEEPING.fullmatch(name))
        return {name: getattr(definition, name) for name in names if name != "__getattr__"}
    home, name = _home(definition), getattr(definition, "__qualname__", "")
    is_built_in = isinstance(definition, type) and definition.__flags__ & 1 << 8
    if is_built_in or (_library(home.__name__) and getattr(home, name, None) is definition):
        return home, name
    if isinstance(definition, type):
        entries = [
            (name, value)
            for name, value in vars(definition).items()
            if not _BOOKKEEPING.fullmatch(name) and not ismemberdescriptor(value)
        ]
        return definition.__name__, type(definition), definition.__bases__, sorted(entries)
    if isinstance(definition, FunctionType):
        return _function(definition)
    return getattr(definition, "__wrapped__", definition)


def _function(function: FunctionType) -> tuple[Any, ...]:
    code, chains, imports = _disassembled(function.__code__)
    scope = function.__globals__
    held = [cell.cell_contents for cell in function.__closure__ or ()]
    own = function.__name__, code, held, function.__defaults__, function.__kwdefaults__
    attributes = sorted(item for item in vars(function).items() if item[0] != "__signature__")
    if library := _library(scope.get("__name__", "")):  # such as a decorator's wrapper
        return own, attributes, library
    for name in (*map(".".join, chains), *(name for name, _, _ in imports)):
        if _RUNS_UNNAMED_CODE.match(name):
            raise Unidentified(f"{function.__qualname__} uses {name}")
    values = [_resolved(scope, *chain) for chain in chains]
    return own, attributes, values, [_imported(scope, *statement) for statement in imports]


def _resolved(scope: dict[str, Any], name: str, *attributes: str) -> Any:
    """The value of a global name. Of one of our modules or the user's, only the part named."""
    if name not in scope or (name == "open" and hasattr(scope[name], "__wrapped__")):
        return "built in"  # IPython wraps open
    value = scope[name]
    for attribute in attributes:
        if isinstance(value, ModuleType) and not _library(value.__name__):
            value = getattr(value, attribute, "absent")
    return value


def _imported(scope: dict[str, Any], name: str, members: Any, level: int) -> Any:
    try:
        module = __import__(name, scope, None, members, level)
    except ImportError:
        return "absent"
    return [_resolved({"it": module}, "it", member) for member in members] if members else module


@cache
def _disassembled(code: CodeType) -> tuple[bytes, list[tuple[str, ...]], list[tuple[Any, ...]]]:
    """A hash without lines, comments or docstring; the dotted global names; and the imports."""
    bytecode: Any = dis.Bytecode(code)
    steps = [step for step in bytecode if step.opname not in _PADDING]
    offsets = [step.offset for step in steps]
    listing: list[Any] = []
    chains: list[tuple[str, ...]] = []
    imports: list[tuple[Any, ...]] = []
    for at, step in enumerate(steps):
        argument = step.argval if step.opcode in dis.hasname else step.arg
        if step.opcode in dis.hasjrel:
            argument = bisect_left(offsets, step.argval)
        elif step.opcode in dis.hasconst:
            argument = code.co_consts[step.arg]
        if isinstance(argument, CodeType):
            argument, inner_chains, inner_imports = _disassembled(argument)
            chains, imports = chains + inner_chains, imports + inner_imports
        elif step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            dotted = takewhile(lambda after: after.opname in _ATTRIBUTE, steps[at + 1 : at + 9])
            chains.append((argument, *(after.argval for after in dotted)))
        elif step.opname == "IMPORT_NAME":
            imports.append((argument, steps[at - 1].argval, steps[at - 2].argval))
        listing.append(("LOAD_ATTR" if step.opname in _ATTRIBUTE else step.opname, argument))
    handlers = [[bisect_left(offsets, at) for at in e[:3]] for e in bytecode.exception_entries]
    counts = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags & 12
    hashed = _pickled((listing, handlers, counts, code.co_varnames, code.co_freevars))[0]
    return hashed, list(dict.fromkeys(chains)), imports


def _library(module: str) -> str | None:
    """The versions that stand for a module, or ``None`` if its code must be read."""
    top = module.partition(".")[0]
    if top in _ALWAYS_USED:
        return f"{top} {__import__(top).__version__}"
    if top in ("mlslib", "__main__") or module not in sys.modules:
        return None
    return _installed(top, getattr(sys.modules[module], "__file__", None) or "")


@cache
def _installed(top: str, file: str) -> str | None:
    if not {"site-packages", "dist-packages"} & set(Path(file).parts):
        in_python = not file or Path(file).is_relative_to(sysconfig.get_path("stdlib"))
        is_standard = top in sys.stdlib_module_names and in_python
        return f"python {sys.version_info[:2]}" if is_standard else None
    names = _distributions().get(top, ())
    # What is installed from a folder or a repository changes without changing its version.
    if not names or any(
        found.read_text("direct_url.json") and "conda" not in (found.read_text("INSTALLER") or "")
        for found in map(metadata.distribution, names)
    ):
        return None
    versions = {version for name in names for version in _with_requirements(name, set())}
    return f"{getattr(sys.modules[top], '__version__', '')} {sorted(versions)}"


_distributions = cache(metadata.packages_distributions)


def _with_requirements(name: str, seen: set[str]) -> Iterator[str]:
    seen.add(name)
    for found in list(metadata.distributions(name=name))[:1]:
        yield f"{found.name} {found.version}"
        for line in found.requires or ():
            if "extra" not in line and (needed := re.split(r"[^\w.-]", line)[0]) not in seen:
                yield from _with_requirements(needed, seen)
