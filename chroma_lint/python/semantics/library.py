"""Libraries as Python code sees them: dotted names, some of which have a model."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from chroma_lint.engine import libraries
from chroma_lint.engine.calls import activate
from chroma_lint.engine.containers import Seq, Table
from chroma_lint.engine.exceptions import LIBRARY_ERROR
from chroma_lint.engine.flow import Frame
from chroma_lint.engine.generators import Generator
from chroma_lint.engine.holdings import leads_to
from chroma_lint.engine.joins import join_paths, or_else
from chroma_lint.engine.keepers import ANYTHING, STANDARD, Conduct, Keeper, callbacks_in, keep, within
from chroma_lint.engine.later_uses import may_run
from chroma_lint.engine.narrowing import doubt_of
from chroma_lint.engine.originals import may_be
from chroma_lint.engine.parameters import is_implicit
from chroma_lint.engine.source import names
from chroma_lint.engine.values import (
    MISSING,
    NONE,
    Arguments,
    Bound,
    Cause,
    Const,
    Function,
    Marker,
    Module,
    Obj,
    Unknown,
    Value,
    options,
)
from chroma_lint.python.semantics.coroutines import Coroutine
from chroma_lint.python.semantics.objects import VIRTUAL, Class, External, Instance, Model

if TYPE_CHECKING:
    from chroma_lint.python.semantics.language import Python

EXCEPTION = Marker("EXCEPTION")
"""Among the attributes of an object that a library's exception class has made."""
_AS_DATA = Marker("AS_DATA")
_REGISTRY = Marker("REGISTRY")
_ONLY_LOOKS = frozenset({"dis", "inspect", "pprint", "pydoc", "typing"})
_LEAVE_CALLBACKS_OUT = ("shutil.", "subprocess.")
_TAKE_ANY_OBJECT = ("builtins.id", "sys.getrefcount")
_PICK_ELEMENTS = names("bisect heapq itertools operator statistics")
_OF_A_FILE = names("close fileno flush read readinto readline readlines seek tell write writelines")
_WRITES_NOTHING = ("_model.", "builtins.", "copy.", "dataclasses.", "inspect.", "os.path.", "os.stat", "re.", "typing.")
_SHOWS_ITS_WRITES = ("_", "glob.", "logging.", "os.", "pathlib.", "shlex.", "unittest.", "uuid.")
_OVERWRITE = (
    *("bz2.", "codecs.open", "dbm.", "distutils.", "fileinput.", "gzip.", "io.", "logging.FileHandler"),
    *("logging.handlers.", "lzma.", "os.open", "os.truncate", "pathlib.Path.copy", "shelve.", "shutil.make_archive"),
    *("shutil.unpack_archive", "tarfile.", "urllib.request.urlretrieve", "zipfile."),
)
"""The standard library's other ways to write a file."""
_HAVE_CONTAINERS = names("collections ctypes decimal email fractions graphlib http mailbox shelve types weakref xml")
_HAVE_NO_CONTAINERS = (
    *("autogen", "chromadb", "crewai", "embedchain", "faiss", "haystack", "langchain", "langgraph", "llama_index"),
    *("mem0", "pymilvus", "sqlalchemy"),
)
KNOWN_FAMILIES = (*_HAVE_NO_CONTAINERS, "django", "rest_framework", "flask", "fastapi", "starlette")
"""Their classes call no method of a subclass when an object is made, and no function of theirs looks for subclasses."""
_LOADS_BY_NAME = (
    *("bdb.", "builtins.help", "doctest.", "imp.", "importlib.util.PathFinder", "importlib.util.FileFinder"),
    *("logging.config.", "multiprocessing.set_forkserver_preload", "pickle.Unpickler", "pkgutil.get_", "pydoc."),
    *(
        "pkgutil.find_loader",
        "trace.",
        "unittest.defaultTestLoader.",
        "unittest.TestLoader",
        "zipimport.",
    ),
)
_NEVER_RAISES = frozenset(
    {"builtins", "datetime", "hashlib", "logging", "math", "random", "threading", "time", "typing", "uuid", "warnings"}
)


@dataclass(frozen=True)
class Models:
    """Every key is a dotted name. A name's value is looked for in `values`, then in its module's source.

    `*.Name` among the functions stands for that name in any library.
    """

    functions: Mapping[str, Model]
    values: Mapping[str, Callable[[Python], Value]]
    sources: Mapping[str, Path]
    """Modules that are described in Python source, which the engine interprets."""
    aliases: Mapping[str, str]
    """Other names for the same object."""
    conducts: Mapping[str, Conduct]
    """By package or by function, for those that have no model."""
    leave_options_out: frozenset[str] = frozenset()
    """The sources that ignore options through which the real package may call the project."""

    @cached_property
    def packages(self) -> frozenset[str]:
        return frozenset(name.partition(".")[0] for name in (*self.functions, *self.sources))

    def is_unknown(self, package: str) -> bool:
        """So little is known of it that any of its functions may call what another was handed."""
        only_reads = package in self.conducts and self.conducts[package].only_reads
        return not (is_standard(package) or only_reads or package in self.packages or package in self.aliases)


def is_standard(name: str) -> bool:
    return name.partition(".")[0] in sys.stdlib_module_names


def loads_variables(dotted: str) -> bool:
    """For a function without a model."""
    return any(word in dotted.lower() for word in ("dotenv", "load_env", "read_env", "envfile", "environmentvarguard"))


def names_exception(dotted: str) -> bool:
    *modules, name = dotted.split(".")
    is_among_errors = name[:1].isupper() and not {"error", "errors", "exc", "exceptions"}.isdisjoint(modules)
    return is_among_errors or name.endswith(("Error", "Exception", "Timeout", "TimeoutExpired"))


class Library:
    def __init__(self, py: Python, models: Models) -> None:
        self.py = py
        self.models = models
        self.functions = dict(models.functions)
        self.packages = models.packages
        self._externals: dict[str, External] = {}
        self._sources: dict[str, Module] = {}

    def external(self, name: str) -> External:
        name = self.models.aliases.get(name, name)
        if name not in self._externals:
            self._externals[name] = External(name)
        return self._externals[name]

    def value(self, dotted: str) -> Value:
        """A library's own object, whatever tests have patched."""
        module, _, name = dotted.rpartition(".")
        return self.original(self.external(module), name)

    def attribute(self, owner: External, name: str) -> Value:
        if name in owner.slots:
            return or_else(owner.slots[name], lambda: self.original(owner, name))
        if name in self.py.process.flags:
            return self.py.process.flag_as_name(name)
        return self.original(owner, name)

    def load_again(self, module: External) -> None:
        """Its own definitions may take the place of what tests have patched. A test may still hold the old module."""
        cause = Cause(f"{module.name} is loaded again, without what was patched in it", self.py.it.place())
        for name, patched in list(dict.items(module.slots)):
            if type(name) is str:
                self.py.it.heap.write(module, name, join_paths([(patched, None), (MISSING, cause)], None, cause.place))

    def original(self, owner: External, name: str) -> Value:
        if name not in owner.made:
            with self.py.it.heap.timeless():
                owner.made[name] = self._make(owner, name)
        return owner.made[name]

    def _make(self, owner: External, name: str) -> Value:
        dotted = f"{owner.name}.{name}"
        if dotted in self.models.aliases:
            target = self.models.aliases[dotted]
            return self.value(target) if "." in target else self.external(target)
        if name in ("os", "sys") and is_standard(owner.name):
            return self.external(name)  # Most standard modules import these.
        if dotted in self.models.values:
            return self.models.values[dotted](self.py)
        if owner.name == "builtins" and (builtin := self.py.builtins.original(name)) is not MISSING:
            return builtin
        if name == "__call__" and not owner.is_imported:
            return owner
        if name == "__module__":
            return Const(owner.name.rpartition(".")[0])
        if name == "__name__":
            return Const(owner.name if owner.is_imported else owner.name.rpartition(".")[2])
        if (source := self.source(owner.name)) is not None and name in source.slots:
            return source.slots[name]
        if (name.isupper() and dotted not in self.functions) or name in ("__version__", "__file__"):
            cause = Cause(f"{dotted} belongs to a library", self.py.it.place())
            doubtful, keeper = not is_standard(dotted) and name.isupper(), self.registry_of(owner)
            return Unknown(cause, doubtful=doubtful, truth=name[0] == "_" or None, keeper=keeper if doubtful else None)
        return self.external(dotted)

    def loaded_source(self, name: str) -> Module | None:
        return self._sources.get(name)

    def source(self, name: str) -> Module | None:
        if name not in self._sources and name in self.models.sources:
            it, file = self.py.it, self.models.sources[name]
            module = self._sources[name] = Module(name, file.name, is_model=True)
            module.slots["__name__"] = Const(name)
            limit, it.fuel_limit = it.fuel_limit, sys.maxsize
            with it.heap.timeless(), it.detached():
                activate(it, Frame(module, None, it.frame, 0), self.py.process.codebase.model(file, ".py").body)
            it.fuel_limit = limit
        return self._sources.get(name)

    def call(self, callee: External, arguments: Arguments) -> Value:
        (holder, _, member), functions = callee.name.rpartition("."), self.functions
        model = functions.get(callee.name) or functions.get(f"*.{member}") or functions.get(f"{holder}.*")
        if arguments.positional or arguments.keywords:
            self._hand_out(callee.name, arguments, is_modelled=model is not None)
        if model is not None and callee.name.startswith(_LEAVE_CALLBACKS_OUT):
            handed = [each for value in arguments.values() for each in options(value) if _is_function(each)]
            libraries.may_call(self.py.it, handed, Cause(f"{callee.name}() may call it", self.py.it.place()))
        if model is not None and (result := model(self.py, arguments)) is not MISSING:
            return result
        return self.call_unmodelled(callee, arguments)

    def call_unmodelled(self, callee: External, arguments: Arguments) -> Value:
        package = callee.name.partition(".")[0]
        conduct = self.models.conducts.get(callee.name) or self.models.conducts.get(package)
        if loads_variables(callee.name):
            loaded = self.py.it.unknown(f"{callee.name}() may set any variable", doubtful=True)
            self.py.it.outside.forget_environment(loaded)
        if is_standard(package) and not callee.name.startswith(_LOADS_BY_NAME):
            result = self._call_standard(callee.name, arguments, conduct or STANDARD)
        else:
            conduct, registry = (
                ANYTHING if conduct is None or is_standard(package) else conduct,
                self.registry_of(callee),
            )
            if not conduct.only_reads:
                self.py.note_call_into(package)
            result = libraries.call_library(self.py.it, callee.name, arguments, conduct=conduct, registry=registry)
        if isinstance(result, Unknown) and (package.startswith(_HAVE_NO_CONTAINERS) or names_exception(callee.name)):
            result.may_be_empty = False
        if isinstance(result, Unknown) and names_exception(callee.name):
            result.attributes().slots[EXCEPTION] = callee
        return result

    def _hand_out(self, name: str, arguments: Arguments, *, is_modelled: bool) -> None:
        """Most models say nothing of the files that the real function writes."""
        if not name.startswith(_WRITES_NOTHING) and not (is_modelled and name.startswith(_SHOWS_ITS_WRITES)):
            is_writer = not is_modelled and name.startswith(_OVERWRITE)
            written = self.py.it.unknown(f"{name}() may write it")
            self.py.hand_out(arguments.values(), written, overwrites=is_writer, below=is_writer)
            self.py.it.outside.may_rewrite(arguments.values() if is_writer else (), written)
            for value in () if is_modelled else arguments.values():
                self.py.note_filled(value)

    def registry_of(self, member: External) -> Obj | None:
        """What a package keeps for itself, rather than in an object that it gives back."""
        package = member.name.partition(".")[0]
        if not self.models.is_unknown(package):
            return None
        registry = self.external(package).remember(_REGISTRY, Keeper)
        return registry if isinstance(registry, Obj) else None

    def kept_by(self, package: str) -> Obj | None:
        """Its registry, if that holds anything."""
        registry = self._externals[package].made.get(_REGISTRY) if package in self._externals else None
        return registry if isinstance(registry, Obj) and dict.__len__(registry.slots) else None

    def note_stored(self, holder: External, value: Value, to_keep: Value) -> None:
        """Code puts a value into a part of a package, which may then use it in any call.

        For an attribute it keeps the holder, so that the value goes once a patch is undone.
        """
        if (registry := self.registry_of(holder)) is not None and leads_to(value, self.py.it.reach.sites):
            keep(self.py.it, registry, [to_keep])

    def _call_standard(self, name: str, arguments: Arguments, conduct: Conduct) -> Value:
        """The standard library calls the functions that it is handed, and the methods that its protocols name."""
        it, package = self.py.it, name.partition(".")[0]
        may_run(() if conduct.computes or package in _ONLY_LOOKS else arguments.values())
        callbacks = callbacks_in(it, arguments.values())
        handed = [each for each in callbacks if _is_function(each) or _extends(each, package)]
        handed = [] if package in _ONLY_LOOKS else handed
        for each in callbacks if package not in _ONLY_LOOKS - {"pprint"} and name not in _TAKE_ANY_OBJECT else ():
            if isinstance(each, Instance) and each not in handed and leads_to(each, it.wanted & it.reach.sites):
                handed += [each] if name.rpartition(".")[2][:1].isupper() else _methods_of_protocols(each)
            elif isinstance(each, Generator) and leads_to(each, it.wanted & it.reach.sites):
                handed.append(each)
        handed += filter(libraries.is_method_of_resource, within(it, arguments.values()))
        if name.endswith(".register") and isinstance(registered := arguments.get(0), Class):
            it.heap.write(registered, VIRTUAL, NONE)
        keeper: Obj | None = Keeper(conduct)
        if handed:
            containers = [value for value in arguments.values() if isinstance(value, (Seq, Table))]
            called = libraries.call_library(it, name, Arguments([*handed, *containers]), conduct=conduct)
            keeper = called.keeper if isinstance(called, Unknown) else keeper
        if package not in _NEVER_RAISES:
            it.may_raise(LIBRARY_ERROR)
        every = [option for value in arguments.values() for option in options(value)]
        cause = Cause(f"it comes from {name}()", it.place())
        is_fixed = conduct.computes and bool(every) and not any(isinstance(value, Unknown) for value in every)
        doubt = doubt_of(*arguments.values()) or (cause if is_fixed else None)
        # It may give back what it was handed.
        given = [option for option in every if option not in handed]
        lost = any(value.lost if type(value) is Unknown else leads_to(value, it.wanted) for value in given)
        is_instance = name.rpartition(".")[2][:1].isupper()
        made = Unknown(doubt or cause, doubtful=doubt is not None, lost=lost, keeper=keeper, truth=is_instance or None)
        made.may_be_empty = is_instance and package in _HAVE_CONTAINERS
        may_give_back = is_instance or not conduct.computes or package in _PICK_ELEMENTS
        return may_be(made, every) if may_give_back and name not in _TAKE_ANY_OBJECT else made

    def as_data(self, value: External) -> Value:
        """A library's object where it is used as a plain value."""
        cause = Cause(f"{value.name} belongs to a library", self.py.it.place())
        doubtful, keeper = not is_standard(value.name), self.registry_of(value)
        return value.remember(_AS_DATA, lambda: Unknown(cause, doubtful=doubtful, keeper=keeper))


def _methods_of_protocols(instance: Instance) -> list[Value]:
    members = {name: held for cls in reversed(instance.cls.mro) for name, held in cls.slots.items()}
    named = (held for name, held in members.items() if name in _OF_A_FILE or is_implicit(str(name)))
    methods = (each for each in named if isinstance(each, Function) and each.targets)
    own = (each for name, held in instance.slots.items() if name in _OF_A_FILE for each in options(held))
    return [*(Bound(each, instance) for each in methods), *filter(_is_function, own)]


def _extends(value: Value, package: str) -> bool:
    bases = value.cls.foreign if isinstance(value, Instance) else ()
    return any(isinstance(base, External) and base.name.partition(".")[0] == package for base in bases)


def _is_function(value: Value) -> bool:
    if type(value) is External:
        return value.targets != 0
    if type(value) is Class:
        return bool(value.foreign)  # A handler class of `http.server`, for instance.
    return isinstance(value, (Function, Bound, Coroutine)) or (
        type(value) is Instance and value.cls.own("__call__") is not MISSING
    )
