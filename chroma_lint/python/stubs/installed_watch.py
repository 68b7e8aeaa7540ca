"""What a stub does to imports and guards where every package is installed."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Set
from dataclasses import dataclass
from typing import Literal

from chroma_lint.engine.containers import Seq
from chroma_lint.engine.flow import Raised
from chroma_lint.engine.interpreter import place_in
from chroma_lint.engine.spelling import spell
from chroma_lint.engine.values import (
    MISSING,
    NONE,
    TRUE,
    Arguments,
    Const,
    Module,
    Unknown,
    Value,
    current,
    is_none,
    options,
    string,
)
from chroma_lint.proof.stub_events import Guard, Stub
from chroma_lint.python.semantics.library import is_standard
from chroma_lint.python.semantics.objects import External
from chroma_lint.python.stubs.brought_along import BroughtAlong
from chroma_lint.python.stubs.facts import StubFacts
from chroma_lint.python.stubs.guard_watch import GuardWatch
from chroma_lint.python.stubs.imports import InstalledImports
from chroma_lint.python.stubs.imports_only import ImportsOnly
from chroma_lint.python.stubs.language import AbridgedPython
from chroma_lint.python.stubs.parts import Part
from chroma_lint.python.stubs.receptions import Receptions
from chroma_lint.system import machine

STEPS_UNDER_PATCHES = 300_000
"""For the calls that are followed only because a test has a stub in place."""


@dataclass(frozen=True)
class Meeting:
    """Code looked for a module and met a stub, which may be why a test skips."""

    stub: Stub
    guard: Guard
    entry: str
    fails: bool
    is_tried: bool
    """The code is prepared for the module to be missing."""


class InstalledWatch(GuardWatch):
    """For a run in which every package is installed. There an import that a stub breaks fails for certain."""

    _IMPORTS = InstalledImports

    def __init__(self, py: AbridgedPython, facts: StubFacts, followed: Collection[str], missing: str = "") -> None:
        """`missing` names the one package that isn't."""
        super().__init__(py, facts, followed)
        assert isinstance(py.imports, InstalledImports)
        py.imports.missing = missing
        self.optional.are_installed = True
        self.receptions = Receptions(self)
        py.used = self.receptions.used
        self.meetings: list[Meeting] = []
        self.follows_patches = False
        self.steps_under_patches = 0
        self.patches_not_followed: list[Stub] = []
        self.rivals: dict[object, str] = {}
        """For each stub that may yield to the real module, any library that may have loaded that."""
        self.first_written_for: dict[object, str] = {}
        """For each of those stubs, any test module that was at work."""
        self._late_targets = frozenset[str](), frozenset[str]()
        self._in_importorskip = 0

    def abridged(self, module: Module) -> ImportsOnly | None:
        self.receptions.note_run(module)
        return super().abridged(module)

    def heeds_hook(self) -> bool:
        return True

    def expect(self, path: str) -> None:
        """A test file's code is about to run. What may import a stub within its reach, or a rival, is followed."""
        if self.calls_dropped_at:
            return
        hidden, loaded = self.hidden, self.py.imports.modules.slots
        stubs = self.receptions.receivable_by(path).intersection(hidden.of_stubs) if hidden.of_stubs else frozenset()
        rivals = frozenset(name for name in hidden.of_rivals if name not in loaded)
        if (stubs, rivals) != self._late_targets:
            self._late_targets = stubs, rivals
            self.late_importers = set[Part]().union(*map(hidden.of_stubs.__getitem__, stubs))
            self.late_importers.update(*map(hidden.of_rivals.__getitem__, rivals))

    def written(self, name: Value, module: Value) -> bool:
        slots, spelt = self.py.imports.modules.slots, string(name) or ""
        was_free = spelt not in slots
        is_admitted = super().written(name, module)
        stub = self.first_stub(spelt, module)
        if was_free and stub and stub.key not in self.rivals and self.facts.may_yield(stub):
            unfollowed = self.calls_dropped_at if self.hidden.of_rivals.get(spelt) else ""
            self.rivals[stub.key] = self._library_that_may_load(spelt) or unfollowed
            self.first_written_for[stub.key] = self.test_module
        if stub and stub.test_module:
            self._follow_under(stub)
        return is_admitted

    def note_importer(self, importer: Value, name: str) -> None:
        super().note_importer(importer, name)
        for spelt in self.suppliers.names_spelt_by(importer) if self.hidden.under_patches else ():
            if (stub := self._supplied(spelt, importer)) and stub.test_module:
                self._follow_under(stub)

    def _follow_under(self, stub: Stub) -> None:
        if self.follows_patches and (ways := self.ways_to_keep(stub.name, self.running)):
            if self.steps_under_patches > STEPS_UNDER_PATCHES:
                self.patches_not_followed.append(stub)
            else:
                self.under_its_patches |= ways

    def ways_to_keep(self, name: str, test: Iterable[Part | None]) -> Set[Part]:
        """What may lead to an import of the module whose result stays, if the test may get to one."""
        keepers = self.hidden.under_patches.get(name)
        if keepers is None or keepers.ways.isdisjoint(test):
            return frozenset()
        loaded = {each.path for each in self.py.imports.modules.slots.values() if isinstance(each, Module)}
        return keepers.ways if any(part.sets or part.path not in loaded for part in keepers.parts) else frozenset()

    def _library_that_may_load(self, name: str) -> str:
        """One of those that are loaded. A package may load any of its own submodules."""
        slots, package = self.py.imports.modules.slots, name.partition(".")[0]
        if package in slots or is_standard(package) or self.py.imports.locate(package) is not None:
            return package if isinstance(current(slots.get(package, MISSING)), External) else ""
        libraries = (
            str(key) for key, each in slots.items() if isinstance(each, External) and not is_standard(str(key))
        )
        brought_along = self.py.process.codebase.shared(BroughtAlong)
        return next((library for library in libraries if brought_along.may_load(library, package)), "")

    def imported(self, name: str, module: Value) -> None:
        stub = self.certain_stub(name)
        if self.importers and module not in options(self.py.imports.modules.slots.get(name, MISSING)):
            stub = self.stub_in(name, module)
        if stub is not None and not self.receptions.leads_to_real_files(module):
            self._note_meeting(stub, "import", name)
        self.receptions.imported(name, module, stub)
        super().imported(name, module)

    def resolved(self, name: str) -> None:
        self.receptions.resolved(name)

    def looked_up(self, name: str) -> None:
        if self.has_ever_stubbed(name):
            self.receptions.looked_up(name)

    def refused(self, stub: Stub) -> None:
        self._note_failure(stub, stub.name, "bars it")

    def still_on_its_package(self, module: Module) -> None:
        self.receptions.receive_from(module, f"gets {module.name}, which its package still holds")

    def barred(self, name: str) -> None:
        self._fail(name, "ModuleNotFoundError", "is None")

    def blocked(self, name: str, parent: Value) -> None:
        package = name.rpartition(".")[0]
        path = self.py.lookup(parent, "__path__")
        is_known = path is MISSING or (isinstance(path, Seq) and all(map(string, path.items.all())))
        if is_known and not self.unnamed(name):
            self._fail(package, "ModuleNotFoundError", f"has no submodule {name.rpartition('.')[2]}")

    def lacks(self, name: str, member: str) -> None:
        super().lacks(name, member)
        if not self.unnamed(f"{name}.{member}"):
            self._fail(name, "ImportError", f"has no {member}")

    def _fail(self, name: str, error: str, failure: str) -> None:
        if (stub := self.certain_stub(name)) is not None:
            self._note_failure(stub, name, failure)
            raise Raised(self.py.error(error))

    def _note_failure(self, stub: Stub, name: str, failure: str) -> None:
        self._note_meeting(stub, "import", name, fails=True)
        self.receptions.receive(stub, f"gets the stub of {name}, which {failure}", failure=failure)

    def _note_meeting(
        self, stub: Stub, kind: Literal["importorskip", "find_spec", "import"], name: str, *, fails: bool = False
    ) -> None:
        it = self.py.it
        frames = list(it.frames())
        is_tried = kind != "import" or any(catcher.clauses for catcher in it.catchers)
        in_tests = [frame for frame in frames if self.py.process.is_test_code(frame.module.path)]
        if frames and (fails or is_tried or frames[:1] == in_tests[:1]):
            # A failure leaves the modules that were loading, and a try-import is where it stands.
            frame = in_tests[0] if fails and in_tests and not is_tried else frames[0]
            guard = Guard("importorskip" if self._in_importorskip else kind, name, place_in(frame))
            self.meetings.append(Meeting(stub, guard, it.entry.name, fails, is_tried or fails))

    def _import_or_skip(self, spelt: Value, arguments: Arguments) -> Value:
        name = string(spelt) or ""
        self._in_importorskip += 1
        try:
            module = super()._import_or_skip(spelt, arguments)
        except Raised:
            if (stub := self.certain_stub(name)) is not None:
                self._note_meeting(stub, "importorskip", name, fails=True)
            raise
        finally:
            self._in_importorskip -= 1
        if (stub := self.certain_stub(name)) is not None:
            self._note_meeting(stub, "importorskip", name)
        self.receptions.receive_held(name)
        return module

    def _real_spec(self, name: Value, module: Value) -> Value:
        is_missing = module is MISSING and not self.py.imports.is_always_installed(string(name) or "?")
        spec = NONE if is_missing else super()._real_spec(name, module)
        if isinstance(spec, Unknown) and (module is MISSING or isinstance(module, External)):
            # What a careful guard asks, to tell a package from a stub.
            loader = self.py.it.unknown("it is the loader of an installed package", truth=True)
            origin = Const(f"{machine.INSTALLED}/{spell(name)}/__init__.py")
            spec.attributes().slots.update(loader=loader, origin=origin, has_location=TRUE)
        return spec

    def _look_below_a_stub(self, name: str) -> None:
        """`find_spec` imports the packages above a module, and fails on one that has no `__path__`."""
        loaded, package = self.py.imports.modules.slots, name.rpartition(".")[0]
        if name not in loaded and self.certain_stub(package) and self.py.lookup(loaded[package], "__path__") is MISSING:
            self.blocked(name, loaded[package])

    def _spec_of(self, spelt: Value) -> Value:
        name = string(spelt) or ""
        if (stub := self.certain_stub(name)) is None:
            self._look_below_a_stub(name)
            return super()._spec_of(spelt)
        self._note_meeting(stub, "find_spec", name)
        module = self.py.imports.modules.slots[name]
        spec = TRUE if is_none(module) else self.py.lookup(module, "__spec__")
        is_expected = self.decides_skip() or self.py.is_handled(self.py.error("ValueError"), by_name=False)
        if (spec is MISSING or is_none(spec)) and not is_expected:
            self.receptions.receive(stub, f"asks find_spec for {name}, and meets the stub", failure="has no __spec__")
        return super()._spec_of(spelt)
