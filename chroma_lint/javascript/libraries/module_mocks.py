"""Modules that tests replace: by a factory, by a file in `__mocks__`, or automatically."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext

from chroma_lint.engine import ir
from chroma_lint.engine.footprint import Footprint, Kind, package_of
from chroma_lint.engine.joins import join, or_else
from chroma_lint.engine.values import MISSING, Arguments, Function, Marker, Native, Obj, Value, options, string
from chroma_lint.javascript.libraries.automatic_mocks import Automatic
from chroma_lint.javascript.libraries.mock_functions import Mocks
from chroma_lint.javascript.libraries.mock_reach import targets_behind
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import is_function
from chroma_lint.javascript.semantics.resolution import Resolution, is_built_in
from chroma_lint.javascript.semantics.resolution.manifests import inside
from chroma_lint.javascript.syntax.invented import DYNAMIC_IMPORT
from chroma_lint.results import Place
from chroma_lint.system import machine

AUTOMATIC, ACTUAL = Marker("AUTOMATIC"), Marker("ACTUAL")
_NO_AUTOMOCK = Marker("NO_AUTOMOCK")
IMPORT, REQUIRE = "import", "require"
BOTH = (IMPORT, REQUIRE)
"""The ways of loading that a mock applies to."""
_IN = "in "
"""With a path, it takes the place of a way, for a mock that only that file gets."""


class ModuleMocks:
    def __init__(self, js: JavaScript, mocks: Mocks) -> None:
        self.js = js
        self.mocks = mocks
        self.roots: list[str] = []
        """The directories whose `__mocks__` stand for packages."""
        self.hidden: Sequence[Callable[[str], object]] = ()
        self.mocks_packages_unasked = False
        self.mocks_everything = False
        self.never_mocked_unasked: Sequence[Callable[[str], object]] = ()
        self.hoists = True
        """Without a transform, `jest.mock` acts only from its own line on."""
        self._places: dict[Resolution, Place] = {}
        self.reaches_libraries = False
        """A package's mock also takes its place inside other packages, as under Jest."""
        self.factories = Obj()
        self._made = Obj()
        self._making: list[tuple[Resolution, Value | None]] = []

    def targets(self) -> int:
        made = self._made.slots
        keyed = ((key, factory) for key, factory in dict.items(self.factories.slots) if isinstance(key, tuple))
        unused = (factory for key, factory in keyed if not dict.__contains__(made, key[0]))
        return targets_behind(self.js.it, [*dict.values(made), *unused])

    def imported_by(self, footprint: Footprint) -> Iterator[Value]:
        """What takes the place of the modules that some code imports, or the factories that are yet to make it."""
        keyed = ((key[0], factory) for key, factory in dict.items(self.factories.slots) if isinstance(key, tuple))
        unasked = ((key, AUTOMATIC) for key in dict.keys(self._made.slots) if isinstance(key, Resolution))
        for resolution, factory in (dict(unasked) | dict(keyed)).items():
            name = package_of(resolution.name) if resolution.kind == "package" else resolution.name
            if factory is not ACTUAL and footprint.has(Kind.IMPORTED, name):
                yield dict.get(self._made.slots, resolution, factory)

    def resolutions(self, specifier: Value) -> list[Resolution]:
        """A name that isn't known mocks nothing, which errs towards the real module."""
        importer = self.js.it.place().path
        known = string(self.js.it.to_text(specifier))
        if known is None:
            return []
        found = self.js.modules.resolve(known, importer)
        return [] if "?" in known and found.kind == "source" else [found]

    def register(self, specifier: Value, factory: Value, ways: tuple[str, ...] = BOTH) -> None:
        """`factory` is a function, AUTOMATIC or ACTUAL."""
        for resolution in self.resolutions(specifier):
            self._places.update({} if self.hoists else {resolution: self.js.it.place()})
            old = self.factories.slots.get((resolution, ways[0]))
            is_repeated = old is factory or (
                isinstance(old, Function) and isinstance(factory, Function) and old.node is factory.node
            )
            if not is_repeated:
                self.js.it.heap.write(self._made, resolution, MISSING)
            for way in ways:
                self.js.it.heap.write(self.factories, (resolution, way), factory)

    def replace(self, specifier: Value, factory: Value) -> None:
        """Bun's way: those that have imported the module already see the new exports too."""
        js = self.js
        self.register(specifier, factory)
        for found in self.resolutions(specifier):
            if found.kind == "package" or js.modules.registry.slots.get(found.name, MISSING) is not MISSING:
                real = js.modules.load(found)
                for name, value in js.entries(self._exports(found, factory)):
                    js.put(real, name, value)

    def provide(self, specifier: Value, exports: Value) -> None:
        self.register(specifier, _giving(exports))

    def intercept(self, resolution: Resolution, way: str | None = None) -> Value | None:
        """The way of loading is that of the running code, unless one is given."""
        if isinstance(own := self.factories.slots.get((resolution, _IN + self.js.it.frame.module.path)), Native):
            return own.run(Arguments())
        factory = self._factory_for(resolution, way)
        if factory is ACTUAL:
            return None
        return self.js.it.each(factory, lambda each: self._exports(resolution, each))

    def is_mocked(self, resolution: Resolution) -> bool:
        return all(each is not ACTUAL for each in options(self._factory_for(resolution)))

    def replaced_files(self, way: str) -> set[str]:
        """Those whose place a factory takes on every path, and has no means to load them."""
        return {
            key[0].name
            for key, factory in dict.items(self.factories.slots)
            if isinstance(key, tuple) and key[1] == way and key[0].kind == "source"
            if isinstance(factory, Function) and not factory.node.parameters
        }

    def _factory_for(self, resolution: Resolution, way: str | None = None) -> Value:
        if (resolution, self.js.jobs.running) in self._making or self._is_still_to_come(resolution):
            return ACTUAL
        node = self.js.it.frame.node
        is_import = isinstance(node, ir.Import) or (
            isinstance(node, ir.Call) and getattr(node.callee, "name", "") == DYNAMIC_IMPORT
        )
        found = self.factories.slots.get((resolution, way or (IMPORT if is_import else REQUIRE)), MISSING)
        return or_else(found, lambda: AUTOMATIC if self._is_mocked_unasked(resolution) else ACTUAL)

    def _is_still_to_come(self, resolution: Resolution) -> bool:
        if (place := self._places.get(resolution)) is None:
            return False
        loading = (frame for frame in self.js.it.frames() if frame.function is None)
        return any(frame.module.path == place.path and frame.node.line < place.line for frame in loading)

    def _is_mocked_unasked(self, resolution: Resolution) -> bool:
        if resolution.kind == "package" and self.mocks_packages_unasked and self._manual(resolution) is not None:
            return not is_built_in(resolution.name)
        if not self.mocks_everything or is_built_in(resolution.name) or resolution.kind == "json":
            return False
        location = machine.absolute("node_modules/" * (resolution.kind == "package") + resolution.name)
        is_exempt = _NO_AUTOMOCK in self.factories.slots or any(each(location) for each in self.never_mocked_unasked)
        return not is_exempt

    def stop_mocking_everything(self) -> None:
        self.js.it.heap.write(self.factories, _NO_AUTOMOCK, ACTUAL)

    def _exports(self, resolution: Resolution, factory: Value) -> Value:
        if factory is ACTUAL:
            return self.js.modules.load(resolution)
        made = or_else(self._made.slots.get(resolution, MISSING), lambda: self.make(resolution, factory))
        self.js.it.heap.write(self._made, resolution, made)
        return made

    def make(self, resolution: Resolution, factory: Value = AUTOMATIC) -> Value:
        js = self.js
        with self._unmocked(resolution):
            if is_function(factory):
                original = Native("importOriginal", lambda _: js.jobs.capture(lambda: js.modules.load(resolution)))
                return js.wait(js.apply(factory, original))
            if (manual := self._manual(resolution)) is not None:
                return js.modules.load(manual)
        return self.automatic(resolution)

    def automatic(self, resolution: Resolution) -> Value:
        """The runner loads the real module to learn its shape, so whatever that does on loading happens."""
        with self._unmocked(resolution):
            actual = self.js.modules.load(resolution)
        return join(Automatic(self.mocks, each) for each in options(actual))

    @contextmanager
    def _unmocked(self, resolution: Resolution) -> Iterator[None]:
        """The module is real for the code that makes its mock, but not for the jobs that run meanwhile."""
        self._making.append((resolution, self.js.jobs.running))
        try:
            yield
        finally:
            self._making.pop()

    def _manual(self, resolution: Resolution) -> Resolution | None:
        if resolution.kind == "package":
            paths = [inside(root, f"__mocks__/{resolution.name}") for root in self.roots]
        else:
            directory, name = posixpath.split(resolution.name)
            paths = [inside(directory, f"__mocks__/{posixpath.splitext(name)[0]}")]
        found = (self.js.modules.resolve(machine.absolute(path), "") for path in paths)
        manual = next((each for each in found if each.kind in ("source", "json")), None)
        is_hidden = manual is not None and any(hides(machine.absolute(manual.name)) for hides in self.hidden)
        return None if is_hidden and resolution.kind == "package" else manual

    def forget_exports(self) -> None:
        for resolution in list(self._made.slots):
            self.js.it.heap.write(self._made, resolution, MISSING)

    @contextmanager
    def isolated(self, *, keeps_mocks: bool = True) -> Iterator[None]:
        """What is loaded inside is loaded afresh, and forgotten afterwards."""
        heap = self.js.it.heap
        tables = [self.js.modules.registry, self._made, *([] if keeps_mocks else [self.factories])]
        saved = [dict(table.slots) for table in tables]
        self.js.modules.reset()
        self.forget_exports()
        try:
            yield
        finally:
            for table, old in zip(tables, saved, strict=True):
                for key in {**table.slots, **old}:
                    heap.write(table, key, old.get(key, MISSING))

    @contextmanager
    def outside_the_tests(self) -> Iterator[None]:
        """For modules that the runner loads for itself, to which no mock applies."""
        saved = self.mocks_packages_unasked, self.mocks_everything
        self.mocks_packages_unasked = self.mocks_everything = False
        try:
            with self.isolated(keeps_mocks=False):
                yield
        finally:
            self.mocks_packages_unasked, self.mocks_everything = saved

    def load_with(self, specifier: Value, stand_ins: Value, for_all: Value) -> Value:
        """What proxyquire and esmock do: a fresh copy of a module, some of whose own imports are replaced."""
        js = self.js
        found = self.resolutions(specifier)
        if not found:
            return js.apply(js.modules.require_from(js.it.place().path), specifier)
        path, registry = found[0].name, js.modules.registry
        given = [(*entry, table is for_all) for table in (stand_ins, for_all) for entry in js.entries(table)]
        given = [(name, exports, is_deep or _is_global(exports)) for name, exports, is_deep in given]
        saved, loaded = dict(self.factories.slots), registry.slots.get(path, MISSING)
        with self.isolated() if any(is_deep for _, _, is_deep in given) else nullcontext():
            js.it.heap.write(registry, path, MISSING)
            for name, exports, is_deep in given:
                for resolution in {js.modules.resolve(name, importer) for importer in (js.it.place().path, path)}:
                    for way in BOTH if is_deep else [_IN + path]:
                        js.it.heap.write(self.factories, (resolution, way), _giving(exports))
            try:
                return js.modules.load(found[0])
            finally:
                js.it.heap.write(registry, path, loaded)
                for key in {**self.factories.slots, **saved}:
                    js.it.heap.write(self.factories, key, saved.get(key, MISSING))


def _is_global(stand_in: Value) -> bool:
    return isinstance(stand_in, Obj) and not stand_in.slots.keys().isdisjoint(("@global", "@runtimeGlobal"))


def _giving(exports: Value) -> Value:
    return Native("factory", lambda _: exports)
