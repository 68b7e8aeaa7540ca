"""Libraries as JavaScript code sees them: dotted names, some of which have a model."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from pathlib import Path

from chroma_lint.engine import ir, libraries
from chroma_lint.engine.containers import OTHERS
from chroma_lint.engine.holdings import leads_to, reach_of
from chroma_lint.engine.joins import join, or_else
from chroma_lint.engine.keepers import ANYTHING, CALCULATOR, SERVICE, Conduct, Keeper, callbacks_in, keep
from chroma_lint.engine.later_uses import may_keep
from chroma_lint.engine.narrowing import doubt_of
from chroma_lint.engine.values import MISSING, Arguments, Cause, Const, Function, Text, Unknown, Value, options
from chroma_lint.javascript.semantics import environment, implicit, properties
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import (
    PAYLOAD,
    UNDEFINED,
    External,
    Key,
    Model,
    Object,
    Symbol,
    is_function,
    is_object,
    of_kind,
    traits_of,
)
from chroma_lint.javascript.semantics.resolution.manifests import split_package

_STANDARD = re.compile(
    r"(?:globalThis|assert|async_hooks|buffer|child_process|console|crypto|dns|events|fs|http2?|https|module|net|os|path"
    r"|perf_hooks|process|querystring|readline|stream|timers|tls|tty|url|util|v8|zlib)(?:[./]|$)"
)
_NEVER_THROWS = re.compile(
    r"globalThis\.(?!fetch|atob|btoa|decodeURI|BigInt|Intl|URL$)|os|path|perf_hooks|process|util"
)
_CALCULATES = re.compile(
    r"globalThis\.(?!fetch|performance|Date\.now|Abort|Broadcast|Event|Message)(?!.*[rR]andom)"
    r"|(?:buffer|crypto|path|querystring|url|util|zlib)\.(?!.*(?:[rR]andom|generate))"
)
"""Their answers follow from their arguments."""
_CALLS_METHODS = re.compile(r"stream|readline|vm\.|async_hooks|https?\.|net\.|globalThis\.\w+Stream")
"""They take callbacks among their options, or objects that act as streams."""
_TAKES_OPTIONS = re.compile(r"(?:child_process|console|crypto|dns|fs|http2|querystring|tls|v8|zlib)[./]")
_LOADS_FILES = re.compile(r"add(File|Dir)s?|commandDir|ssrLoadModule|(load|import|require|execute|run)([A-Z]\w*)?")
"""Methods that load a file, even in a package whose functions are known not to."""
LOADS_VARIABLES = re.compile(r"(?i)dotenv|env-?file|load-?env|mocked-env")
_KEEPS_CALLING = re.compile(r"\.(schedule|scheduleJob|CronJob(\.from)?|Cron|Worker|setupServer)$")
_CALL_NO_HOOKS = re.compile(r"@?(langchain|llamaindex|nestjs|react)")
_KINDS = {"globalThis.Date.now": "number", "globalThis.performance.now": "number"}
_OF_ANY_FUNCTION = ("apply", "bind", "call")


@dataclass(frozen=True)
class Models:
    """Every key is a dotted name. A name's value is looked for in `values`, then in its module's source.

    `*.Name` among the functions stands for that name in any library, and `globalThis.Name` makes a global.
    """

    functions: Mapping[str, Model]
    values: Mapping[str, Callable[[JavaScript], Value]]
    sources: Mapping[str, Path]
    """Modules that are described in JavaScript source, which the engine interprets."""
    aliases: Mapping[str, str]
    """Other names for the same object."""
    conduct_of: Callable[[str], Conduct] = lambda name: ANYTHING
    note_unmodelled_call: Callable[[JavaScript, str, Arguments], None] = lambda js, name, arguments: None
    behind_paths: Callable[[JavaScript, Sequence[str]], int] = lambda js, paths: 0


class Library:
    def __init__(self, js: JavaScript, models: Models) -> None:
        self.js = js
        self.models = models
        self.functions = dict(models.functions)
        self._externals: dict[str, External] = {}
        self._sources: dict[str, Value] = {}
        self._registries: dict[str, Keeper] = {}
        self._handlers = Keeper()

    def external(self, name: str) -> External:
        name = self.models.aliases.get(name, name)
        if name not in self._externals:
            self._externals[name] = External(name)
        return self._externals[name]

    def package(self, specifier: str) -> Value:
        """What `require` gives. A model that exports a function or class is that."""
        module = self.external(specifier)
        module.is_imported = True
        exports = self.source(module.name)
        return exports if is_function(exports) else module

    def value(self, dotted: str) -> Value:
        """A library's own object, whatever tests have patched."""
        module, _, name = dotted.rpartition(".")
        return self.original(self.external(module), name) if module else self.package(name)

    def has_model(self, dotted: str) -> bool:
        """Whether the name, or one of its members, is modelled."""
        models, module = self.models, dotted.rpartition(".")[0]
        if any(dotted in table for table in (self.functions, models.values, models.aliases, models.sources)):
            return True
        exports = self.source(module)
        return exports is not MISSING and properties.own(self.js, exports, dotted[len(module) + 1 :]) is not MISSING

    def is_modelled(self, value: External) -> bool:
        return self._model(value) is not None

    def _model(self, callee: External) -> Model | None:
        holder, _, member = callee.name.rpartition(".")
        return self.functions.get(callee.name) or self.functions.get(f"*.{member}") or self.functions.get(f"{holder}.*")

    def attribute(self, owner: External, key: Key) -> Value:
        stored = owner.slots.get(key, MISSING)
        if isinstance(key, Symbol):
            return or_else(stored, lambda: self.as_data(owner).derived())
        if stored is MISSING and key in self.js.process.flags:
            return self.js.process.flag_as_name(key)
        return or_else(stored, lambda: self.original(owner, key))

    def inherited_by(self, cls: Value, base: External, key: Key) -> Value:
        """A static method may make the subclass, and use it."""
        found = self.attribute(base, key)
        if not isinstance(found, External) or not leads_to(cls, self.js.it.wanted & self.js.it.reach.sites):
            return found
        keeper = Keeper()
        keep(self.js.it, keeper, [cls])
        cause = Cause(f"it is inherited from {base.name}, which isn't modelled", self.js.it.place())
        return Unknown(cause, doubtful=True, keeper=keeper)

    def note_creation(self, base: Value, made: Value) -> None:
        """The constructor of a base of which nothing is known may call the subclass's hooks."""
        it, name = self.js.it, base.name if isinstance(base, External) else ""
        is_known = _STANDARD.match(name) or _CALL_NO_HOOKS.match(name) or self.models.conduct_of(name).only_reads
        if name and not is_known and leads_to(made, it.wanted & it.reach.sites):
            libraries.may_call(it, [made], Cause(f"{name} may call it for a new object", it.place()))

    def set_attribute(self, owner: External, key: Key, value: Value) -> None:
        js = self.js
        if owner.name == "process" and key == "env":
            value = js.it.each(value, lambda option: environment.replace(js, js.environment, option))
        js.it.heap.write(owner, key, value)
        may_use_it = not _STANDARD.match(owner.name) and not self.models.conduct_of(owner.name).only_reads
        if _STANDARD.match(owner.name) and is_function(value) and leads_to(value, js.it.reach.sites):
            js.jobs.overtaking.install([value], Cause(f"the platform may call {owner.name}.{key}", js.it.place()))
        may_get_a_body_later = isinstance(value, Object) and is_function(value)  # As a spy does.
        if may_use_it and (may_get_a_body_later or leads_to(value, js.it.reach.sites)):
            keep(js.it, self._registry(owner.name), callbacks_in(js.it, [value]))

    def original(self, owner: External, name: str) -> Value:
        if name not in owner.made:
            with self.js.it.heap.timeless():
                owner.made[name] = self._make(owner, name)
        return owner.made[name]

    def _make(self, owner: External, name: str) -> Value:
        js, dotted = self.js, f"{owner.name}.{name}"
        if dotted == "process.env":
            return environment.Variables(js.process.environment)
        if dotted in self.models.aliases:
            target = self.models.aliases[dotted]
            module, _, member = target.rpartition(".")
            return js.realm.find(member) if module == "globalThis" else self.value(target)
        if dotted in self.models.values:
            return self.models.values[dotted](js)
        exports = self.source(owner.name)
        if exports is not MISSING and properties.own(js, exports, name) is not MISSING:
            return js.get(exports, name)
        if dotted not in self.functions:
            if name == "default":
                return owner
            if name == "__esModule" or (name == "then" and owner.is_imported):
                return UNDEFINED
            if name in _OF_ANY_FUNCTION and (self.is_modelled(owner) or not owner.is_imported):
                return js.realm.prototype_slots("Function")[name]
        return self.external(dotted)

    def source(self, name: str) -> Value:
        """The exports of a module's source model, or MISSING."""
        if name not in self._sources and name in self.models.sources:
            self.js.modules.run_model(self.models.sources[name], lambda exports: self._sources.update({name: exports}))
        return self._sources.get(name, MISSING)

    def plain(self, arguments: Arguments) -> Arguments:
        """The arguments without `new.target`."""
        return Arguments(arguments.positional, {}, arguments.more_positional, construct=arguments.construct)

    def call(self, callee: External, arguments: Arguments) -> Value:
        js, name = self.js, callee.name
        if _TAKES_OPTIONS.match(name):
            self._call_options(name, arguments)
        if (model := self._model(callee)) is not None and (result := model(js, arguments)) is not MISSING:
            return result
        return self.call_unmodelled(callee, arguments)

    def call_unmodelled(self, callee: External, arguments: Arguments) -> Value:
        js, it, name = self.js, self.js.it, callee.name
        if name.startswith("console."):
            use = implicit.SERIALISED if name == "console.table" else implicit.LOGGED
            implicit.may_use(js, arguments.values(), use)
            return UNDEFINED
        if _STANDARD.match(name):
            return self.call_standard(name, arguments)
        conduct = self.models.conduct_of(name)
        if not conduct.only_reads:
            self.models.note_unmodelled_call(js, name, arguments)
        registry = None if conduct.only_reads or it.decorating is not None else self._registry(name)
        result = libraries.call_library(it, name, self.plain(arguments), conduct=conduct, registry=registry)
        if registry is not None and arguments.construct:
            handlers = [
                each for each in arguments.positional if type(each) is Function and each.targets & it.reach.sites
            ]
            keep(it, self._handlers, handlers)
            keep(it, registry, handlers)
        if _KEEPS_CALLING.search(name):
            cause = Cause(f"it is handed to {name}(), which may call it at any time", it.place())
            js.jobs.overtaking.install(arguments.values(), cause)
        if not conduct.only_reads and it.decorating is None:
            self._disturb(arguments.positional, changed := it.unknown(f"{name}() may change it", doubtful=True))
            if self._may_set_variables(name, arguments):
                js.process.environment.open_up(it, changed.derived())
        return result

    def _call_options(self, name: str, arguments: Arguments) -> None:
        it = self.js.it
        tables = (each for value in arguments.positional for each in options(value) if type(each) is Object)
        held = (each for table in tables for value in table.held() for each in options(value))
        if functions := [each for each in held if is_function(each) and leads_to(each, it.reach.sites)]:
            libraries.may_call(it, functions, Cause(f"it is an option of {name}(), which may call it", it.place()))

    def _may_set_variables(self, name: str, arguments: Arguments) -> bool:
        """Without being told to override, a loader does no more than the environment may."""
        given = [option for value in arguments.positional for option in options(value)]
        overrides = any(str(key).startswith("over") for each in given if type(each) is Object for key in each.slots)
        if name.startswith("mocked-env") or (overrides and LOADS_VARIABLES.search(name)):
            return True
        live = self.js.process.environment
        tables = (each.table for each in given if isinstance(each, environment.Variables))
        return libraries.is_result_dropped(self.js.it) and (live in tables or self.external("process") in given)

    def behind_handlers(self) -> int:
        """What code may get to through a package, although it holds none of that package's objects."""
        return reduce(or_, map(reach_of, dict.values(self._handlers.slots)), 0)

    def note_method_call(self, values: Sequence[Value], made_by: str) -> None:
        """For a method of an object that the library's function of that name gave."""
        node = self.js.it.frame.node
        method = node.callee.name if isinstance(node, ir.Call) and isinstance(node.callee, ir.Attribute) else ""
        if _LOADS_FILES.fullmatch(method):
            self.models.note_unmodelled_call(self.js, method, Arguments(list(values)))
        elif method and made_by and not _STANDARD.match(made_by):
            self.models.note_unmodelled_call(self.js, f"{made_by}.{method}", Arguments(list(values)))

    def _registry(self, name: str) -> Keeper:
        """What a package keeps for itself, as a queue does the handlers of its workers."""
        package = split_package(name)[0].partition(".")[0]
        if package not in self._registries:
            with self.js.it.heap.timeless():
                self._registries[package] = Keeper()
        return self._registries[package]

    def call_standard(self, name: str, arguments: Arguments) -> Value:
        """The platform calls the functions that it is handed, but mostly only reads the objects."""
        it, calls_methods = self.js.it, _CALLS_METHODS.match(name)
        if not calls_methods:
            implicit.may_use(
                self.js, arguments.values(), implicit.LOGGED if name == "util.inspect" else implicit.CONSUMED
            )
        handed = [
            option
            for value in arguments.positional
            for option in options(value)
            if is_function(option) or isinstance(option, Unknown) or calls_methods
        ]
        conduct = CALCULATOR if _CALCULATES.match(name) else SERVICE
        constants, keeper = [*filter(_is_constant, arguments.positional)], None
        if any(map(is_object, handed)) or not _NEVER_THROWS.match(name):
            result = libraries.call_library(it, name, Arguments([*handed, *constants]), conduct=conduct)
            keeper = result.keeper if isinstance(result, Unknown) else None
        doubt = doubt_of(*arguments.positional)
        cause = doubt or Cause(f"it comes from {name.removeprefix('globalThis.')}()", it.place())
        truth = arguments.construct or name in _KINDS or None
        is_fixed = conduct.computes and 0 < len(constants) == len(arguments.positional)
        keeper = keeper or Keeper(conduct)
        made = Unknown(cause, doubtful=doubt is not None or is_fixed, keeper=keeper, truth=truth)
        return of_kind(made, _KINDS[name]) if name in _KINDS else made

    def _disturb(self, handed: Sequence[Value], unknown: Unknown) -> None:
        """Any property of a plain object, and of those inside it, may now hold anything."""
        pending, seen = [option for value in handed for option in options(value)], set[Value]()
        for each in pending:  # which grows
            if type(each) is Object and each.proto is None and each not in seen:
                seen.add(each)
                pending += [inner for held in each.held() for inner in options(held)]
                self._disturb_data(each, unknown)

    def _disturb_data(self, target: Object, unknown: Unknown) -> None:
        """Its functions and objects are taken to stay where they are."""
        heap, fixed = self.js.it.heap, traits_of(target).fixed
        for key, held in list(target.slots.items()):
            is_data = all(isinstance(option, (Const, Text)) for option in options(held))
            if isinstance(key, str) and is_data and key not in fixed:
                heap.write(target, key, join([held, unknown.derived()], unknown.doubt))
        if OTHERS not in target.slots:
            heap.write(target, OTHERS, unknown.derived())

    def store_in(self, target: Unknown, value: Value) -> None:
        """A library's object may call what is stored in it."""
        may_keep(self.js.it, target, [value])
        if target.keeper is not None:
            keep(self.js.it, target.keeper, callbacks_in(self.js.it, [value]))

    def exists(self, value: External) -> bool:
        """Whether it is known to be an object or a function."""
        last = value.name.rpartition(".")[2]
        return (
            value.is_imported
            or (last[:1].isupper() and not last.isupper())
            or self.is_modelled(value)
            or value.name.startswith("console.")
        )

    def type_of(self, value: External) -> Value:
        if self.is_modelled(value) or (self.exists(value) and not value.is_imported):
            return Const("function")
        return Const("object") if value.name in ("process", "console") else self.as_data(value).derived(True)

    def as_data(self, value: External) -> Unknown:
        """A library's object where it is used as a plain value."""
        cause = Cause(f"{value.name} belongs to a library", self.js.it.place())
        doubtful, truth = not _STANDARD.match(value.name), self.exists(value) or None
        keeper = self._registry(value.name) if doubtful and not self.models.conduct_of(value.name).only_reads else None
        data = value.remember(PAYLOAD, lambda: Unknown(cause, doubtful=doubtful, truth=truth, keeper=keeper))
        assert isinstance(data, Unknown)
        return data


def _is_constant(value: Value) -> bool:
    return all(isinstance(option, Const) for option in options(value))
