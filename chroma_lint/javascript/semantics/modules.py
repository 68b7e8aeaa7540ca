"""Loading modules. ES modules and CommonJS share one registry, and may use each other's means, as runners allow."""

from __future__ import annotations

import posixpath
import sys
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial, reduce
from operator import or_
from pathlib import Path

from chroma_lint.engine.calls import activate
from chroma_lint.engine.containers import OTHERS, contents
from chroma_lint.engine.effects import outcome_of
from chroma_lint.engine.flow import Frame, Raised, fork_values
from chroma_lint.engine.footprint import Trait
from chroma_lint.engine.joins import join, may_be_missing, or_else, present
from chroma_lint.engine.journal import Maker, journal
from chroma_lint.engine.narrowing import doubt_of
from chroma_lint.engine.source import Unit
from chroma_lint.engine.spelling import spell
from chroma_lint.engine.values import (
    MISSING,
    Arguments,
    Cause,
    Const,
    Link,
    Marker,
    Module,
    Native,
    Obj,
    Origin,
    Text,
    Unknown,
    Value,
    current,
    options,
    string,
)
from chroma_lint.javascript.semantics import host, keyed
from chroma_lint.javascript.semantics.code_in_text import CodeInText, targets_of_text
from chroma_lint.javascript.semantics.exports import RECORD, Record, as_namespace, running_record
from chroma_lint.javascript.semantics.global_setters import Globals
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import (
    NULL,
    UNDEFINED,
    UNFINISHED,
    Builtin,
    Modelled,
    Namespace,
    Object,
    argument,
)
from chroma_lint.javascript.semantics.resolution import Alias, Resolution, Resolver
from chroma_lint.javascript.syntax import components
from chroma_lint.project.data_files import read_json
from chroma_lint.project.tree import JAVASCRIPT_SUFFIXES
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.results import Place
from chroma_lint.system import files, machine

_UNKNOWN_REST = "*"
"""Ends a query that may be new each time."""
_MAX_CANDIDATES = 40
_META = Marker("META")


def _is_script(path: Hashable) -> bool:
    return isinstance(path, str) and path.endswith(JAVASCRIPT_SUFFIXES)


class _Cache(Modelled):
    """`require.cache`, from which tests delete to load a module again."""

    __slots__ = ()

    def attribute(self, js: JavaScript, name: str) -> Value:
        return js.modules.registry.slots.get(machine.in_project(name), MISSING)

    def set_attribute(self, js: JavaScript, name: str, value: Value) -> None:
        if value is not MISSING:
            value = Record(js.get(value, "exports"), None)
        js.it.heap.write(js.modules.registry, machine.in_project(name) or name, value)

    def names(self, js: JavaScript) -> list[str]:
        return [machine.absolute(str(path)) for path in js.modules.registry.slots]


class Modules:
    def __init__(self, js: JavaScript) -> None:
        self.js = js
        self.registry = Obj()
        self.aliases: tuple[Alias, ...] = ()
        self.mocks_ignore_queries = False
        self.dropped_queries: tuple[str, ...] = ()
        """The starts of those that the runner takes for its own, as Vite does a timestamp."""
        self.intercept: Callable[[Resolution], Value | None] = lambda resolution: None
        """Gives the exports that stand in for a module."""
        self.candidates: Callable[[Text, str], Sequence[str] | None] = lambda specifier, importer: None
        """The files that a partly known specifier may mean. None if it says too little."""
        self.extend_meta: Callable[[Object, str], None] = lambda meta, path: None
        self.keeps_unused_imports: Callable[[str], bool] = lambda path: False
        self.are_compiled = False
        """The runner turns ES modules into objects whose properties can be defined anew."""
        self.sites_in_text = 0
        """The targets that only text holds, and which running any such text may get to."""
        self.latest: dict[str, Record] = {}
        """Of each file, even one that has removed itself from the registry."""
        self.main: Record | None = None
        self.notes_all_outcomes = False
        """Of the modules that set-up loads too, since another file may have loaded them first."""
        self._resolver = js.process.codebase.shared(Resolver)
        self._absent: dict[Resolution, Unknown] = {}

    def resolve(self, specifier: str, importer: str) -> Resolution:
        return self._resolver.resolve(specifier, importer, self.aliases)

    def require(self, specifier: str, importer: str) -> Value:
        resolution = self.resolve(specifier, importer)
        substitute = self.intercept(resolution)
        return self._load_as(specifier, importer, resolution) if substitute is None else substitute

    def _load_as(self, specifier: str, importer: str, resolution: Resolution) -> Value:
        it = self.js.it
        for other in self._resolver.alternatives(specifier, importer):
            cause = Cause(f"{specifier} may also mean {other}", it.place(), "Say in `module-aliases` which it is.")
            it.note_gap(cause, it.reach.at(other, 0) & ~it.reach.at(resolution.name, 0))
        return self.load(resolution)

    def load(self, resolution: Resolution, *, as_main: bool = False) -> Value:
        """The exports of the module itself, whatever is mocked."""
        js, it = self.js, self.js.it
        if resolution.kind in ("source", "json"):
            return self.load_file(resolution.name, as_main=as_main)
        if resolution.kind == "package":
            planted = present(self.registry.slots.get(resolution.name, MISSING))
            return planted.exports if isinstance(planted, Record) else js.library.package(resolution.name)
        if resolution.kind == "missing":
            written = [text for path, text in dict.items(js.process.files.slots) if _is_script(path)]
            targets = reduce(or_, (targets_of_text(js, text) for text in written), it.reach.at(*it.place()[:2]))
            exports = it.give_up(resolution.reason, targets, resolution.remedy)
            it.absent.update([exports.cause] if resolution.name.endswith(JAVASCRIPT_SUFFIXES) else ())
            return exports
        if resolution.kind == "ignored":
            path, line, _ = it.place()
            behind = it.reach.between(path, line, line) | self.sites_in_text & it.entry.targets
            it.note_gap(Cause(resolution.reason, it.place(), resolution.remedy), behind)
        if resolution not in self._absent:
            is_ignored = resolution.kind == "ignored"
            cause = Cause(
                resolution.reason if is_ignored else f"{resolution.name} is no script", it.place(), resolution.remedy
            )
            with it.heap.timeless():
                self._absent[resolution] = Unknown(cause, doubtful=is_ignored, truth=True)
        return self._absent[resolution]

    def load_file(self, path: str, *, as_main: bool = False) -> Value:
        """A module that only some paths loaded counts as loaded, unless those may not exist and this one does."""
        it = self.js.it
        stored = current(self.registry.slots.get(path, MISSING))
        records = [option for option in options(stored) if isinstance(option, Record)]
        if records and may_be_missing(stored) and doubt_of(stored) and not any(record.doubt for record in records):
            # Other tests may have loaded it, or unloaded it. It then starts afresh, without what they did to it.
            return it.each(stored, lambda each: each.exports if isinstance(each, Record) else self._load_anew(path))
        if records and not (may_be_missing(stored) and it.doubt is None and all(record.doubt for record in records)):
            return join([record.exports for record in records], doubt_of(stored))
        return self._load_anew(path, as_main=as_main)

    def _load_anew(self, path: str, *, as_main: bool = False) -> Value:
        it = self.js.it
        with journal.making(maker := Maker(path)):
            record = Record(Object(), it.doubt)
        it.heap.write(self.registry, path, record)
        self.latest[path] = record
        self.main = record if as_main else self.main
        try:
            self._fill(record, path, maker)
        except Raised:
            it.heap.write(self.registry, path, MISSING)
            raise
        return record.exports

    def supply_global(self, name: str) -> bool:
        """A file that is loaded by itself may need a global, whose file a real entry point would have loaded first."""
        process = self.js.process
        setters = [path for path in process.codebase.shared(Globals).setters(name) if not process.is_test_code(path)]
        setters = [path for path in setters if Path(path).stem.lower() == name.lower()] or setters
        if len(setters) == 1:
            self.load_file(setters[0])
        return name in self.js.globals.slots

    def scope_of(self, path: str) -> Module | None:
        """The variables of the file's latest copy."""
        return self.latest[path].scope if path in self.latest else None

    def reset(self) -> None:
        for path in list(self.registry.slots):
            self.js.it.heap.write(self.registry, path, MISSING)

    def _fill(self, record: Record, path: str, maker: Maker) -> None:
        it, codebase = self.js.it, self.js.process.codebase
        try:
            if path.endswith(".json"):
                with journal.making(maker):
                    record.slots["exports"] = self._json(path)
            elif (text := self._rewritten(path)) is not None:
                targets = it.reach.at(path, 0) | targets_of_text(self.js, text)
                record.slots["exports"] = it.give_up(f"a test may rewrite {path} before it is loaded", targets)
            elif (unit := codebase.unit(path)) is None:
                raise codebase.unreadable[path]
            else:
                with journal.making(maker), self._doubting_component(path):
                    self._run(record, Module(path, path), unit)
        except Unreadable as error:
            it.outside.unreadable(path, error)
            record.slots["exports"] = it.give_up(f"{path} can't be analysed: {error.reason}", it.reach.at(path, 0))

    def _rewritten(self, path: str) -> Value | None:
        """Its text, if that may not be the committed one."""
        process, location = self.js.process, machine.absolute(path)
        if path in process.codebase.shared(CodeInText).rewritten_by_name:
            files.may_have_changed(process, path)  # From now on, what other processes write counts.
        if not dict.__contains__(process.files.slots, location):
            return None
        text = present(files.read(process, Const(location)))
        return None if string(text) == process.codebase.content(path).decode(errors="replace") else text

    def _json(self, path: str) -> Value:
        js, process = self.js, self.js.process
        if not files.may_have_changed(process, path):
            return host.from_host(js, read_json(process.codebase.content(path)), Origin(path, 1))
        text = or_else(files.read(process, Const(machine.absolute(path))), lambda: Const("null"))
        return js.apply(js.get(js.realm.find("JSON"), "parse"), text)

    @contextmanager
    def _doubting_component(self, path: str) -> Iterator[None]:
        it, doubt = self.js.it, self.js.it.doubt
        if not path.endswith(components.SUFFIXES):
            yield
            return
        it.doubt = doubt or Cause("a component's script runs only if it is rendered", Place(path, 1))
        try:
            yield
        finally:
            it.doubt = doubt

    def _run(self, record: Record, module: Module, unit: Unit) -> None:
        it, location = self.js.it, machine.absolute(module.path)
        record.slots.update(filename=Const(location), id=Const(location))
        module.slots.update({RECORD: record, "module": record, "exports": record.exports, "this": record.exports})
        module.slots.update(__filename=Const(location), __dirname=Const(posixpath.dirname(location)))
        module.slots["require"] = self.require_from(module.path, is_model=module.is_model)
        record.scope, record.slots["parent"] = module, NULL if record is self.main else Object()
        with ExitStack() as stack:
            if not module.is_model:
                stack.callback(it.note_imports, {module.path})
                stack.enter_context(it.load_order.loading(module.path))
                importers = it.entry.targets
                stack.enter_context(it.loading(module))
                # No load is replayed for another importer, so none has to answer for every site.
                it.entry.targets &= importers | it.reach.at(module.path, 0)
                stack.enter_context(self.js.branching.module())
            ends = activate(it, Frame(module, None, it.frame, len(it.heap.trail)), unit.body)
        if not module.is_model and (it.entry.is_test or self.notes_all_outcomes):
            journal.notes.add(outcome_of(module))
        if isinstance(unfinished := ends[0].value, Unknown) and unfinished.lost:
            it.heap.write(module, UNFINISHED, unfinished)
            if isinstance(record.exports, Object):
                it.heap.write(record.exports, OTHERS, unfinished)

    def run_model(self, file: Path, publish: Callable[[Value], None]) -> None:
        """Runs source that describes a library. Its exports are published before, for cycles, and after."""
        it = self.js.it
        limit, it.fuel_limit = it.fuel_limit, sys.maxsize
        with it.heap.timeless(), it.detached():
            record = Record(Namespace(), None)
            publish(record.exports)
            try:
                self._run(
                    record, Module(file.stem, file.name, is_model=True), self.js.process.codebase.model(file, ".js")
                )
            finally:
                it.fuel_limit = limit
        publish(record.exports)

    def require_from(self, path: str, *, is_model: bool = False) -> Value:
        """The `require` of a file."""

        def load(specifier: str) -> Value:
            return (
                self.js.library.package(specifier.removeprefix("node:")) if is_model else self.require(specifier, path)
            )

        def locate(specifier: str) -> Value:
            found = self.resolve(specifier, path)
            return Const(found.name if found.kind == "package" else machine.absolute(found.name))

        require = Builtin(None, "require", lambda arguments: self._computed(argument(arguments, 0), path, load))
        require.slots.update(cache=_Cache(), main=self.main or Object())
        require.slots["resolve"] = Native(
            "resolve",
            lambda given: keyed.with_key(
                self.js, argument(given, 0), lambda name: locate(str(name)), partial(self._located, argument(given, 1))
            ),
        )
        return require

    def _located(self, given: Value, specifier: Value) -> Value:
        """For a name that isn't known. Looked up from outside the project, it is a package that is installed there."""
        js, found = self.js, self.js.data(specifier, truth=True)
        paths = js.get(given, "paths") if isinstance(given, Object) else UNDEFINED
        homes = [option for home in contents(paths) for option in options(home)]
        if not homes or any(machine.in_project(spell(home)) is not None for home in homes):
            return found
        return Text((found, "/node_modules/", found.derived()))

    def _computed(self, specifier: Value, importer: str, load: Callable[[str], Value]) -> Value:
        it = self.js.it

        def vague(text: Value) -> Value:
            paths = self.candidates(text, importer) if isinstance(text, Text) else None
            reason = "the name of the module that is loaded isn't known"
            if not paths or len(paths) > _MAX_CANDIDATES:
                line = it.place().line
                traits = it.reach.footprint(importer, line).traits | Trait.LOADS_ANYTHING
                beyond = it.reach.beyond_names(traits) if paths is None else it.reach.within(paths)
                return it.give_up(
                    reason,
                    it.reach.at(importer, line) | beyond | self.sites_in_text & it.entry.targets,
                    "Spell out at least its directory.",
                )
            loads: list[Callable[[], Value]] = [partial(load, machine.absolute(path)) for path in paths]
            if isinstance(text, Text) and not text.prefix:  # It may lie outside the project.
                loads.append(partial(it.unknown, reason, doubtful=True))
            return fork_values(it, loads, Cause(reason, it.place()))

        return keyed.with_key(self.js, specifier, lambda name: load(str(name)), vague)

    def _imported(self, specifier: str) -> tuple[Value, bool]:
        """The exports, and whether they stand in for the module."""
        module = self.js.it.frame.module
        if module.is_model:
            return self.js.library.package(specifier.removeprefix("node:")), False
        resolution = self.resolve(specifier, module.path)
        query = specifier.partition("?")[2]
        has_query = query and resolution.kind == "source" and not query.startswith(self.dropped_queries)
        substitute = None if has_query and not self.mocks_ignore_queries else self.intercept(resolution)
        if substitute is not None:
            return substitute, True
        load = partial(self._load_as, specifier, module.path, resolution)
        return self._copy_for(specifier, resolution.name, load) if has_query else load(), False

    def namespace_of(self, specifier: str) -> Value:
        js = self.js
        exports, is_substitute = self._imported(specifier)

        return js.it.each(exports, partial(as_namespace, js, is_substitute=is_substitute))

    def statement(self, specifier: str, member: str | None) -> Value:
        namespace = self.namespace_of(specifier)
        return namespace if member is None else Link(partial(self.js.it.get_attribute, namespace, member))

    def dynamic_import(self, arguments: Arguments) -> Value:
        importer = self.js.it.frame.module.path

        def load(specifier: Value) -> Value:
            name, mark, query = machine.known_start(specifier).partition("?")
            found = self.resolve(string(specifier) or name, importer) if mark else None
            if found is None or found.kind != "source":
                return self._computed(specifier, importer, self.namespace_of)
            return self.namespace_of(string(specifier) or f"{name}?{query}{_UNKNOWN_REST}")

        return self.js.jobs.capture(lambda: self.js.it.each(self.js.it.to_text(argument(arguments, 0)), load))

    def _copy_for(self, specifier: str, path: str, load: Callable[[], Value]) -> Value:
        """Each query after a file's name makes a module of its own."""
        heap, slots = self.js.it.heap, self.registry.slots
        key, usual = f"{path}?{specifier.partition('?')[2]}", slots.get(path, MISSING)
        heap.write(self.registry, path, slots.get(key, MISSING))
        try:
            return load()
        finally:
            if not specifier.endswith(_UNKNOWN_REST):
                heap.write(self.registry, key, slots.get(path, MISSING))
            heap.write(self.registry, path, usual)

    def meta(self) -> Value:
        js, module = self.js, self.js.it.frame.module
        if _META not in module.slots:
            location = machine.absolute(module.path)
            meta = js.object({"url": Const(f"file://{location}"), "filename": Const(location), "env": js.environment})
            meta.slots.update(dirname=Const(posixpath.dirname(location)), main=Const(running_record(js) is self.main))
            locate = js.get(self.require_from(module.path), "resolve")
            meta.slots["resolve"] = locate
            self.extend_meta(meta, module.path)
            meta.born, module.slots[_META] = module.born, meta
        return module.slots[_META]
