"""What the two kinds of whole run look out for."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Set
from dataclasses import dataclass
from itertools import chain
from typing import Literal

from chroma_lint.engine.containers import Seq
from chroma_lint.engine.flow import Frame, Raised
from chroma_lint.engine.interpreter import place_in
from chroma_lint.engine.spelling import spell
from chroma_lint.engine.values import (
    MISSING,
    NONE,
    TRUE,
    Arguments,
    Choice,
    Const,
    Function,
    Module,
    Unknown,
    Value,
    current,
    is_none,
    options,
    string,
)
from chroma_lint.proof.stub_events import Guard, Stub, StubReceived
from chroma_lint.python.libraries.mock import Mock
from chroma_lint.python.libraries.stubs import StubWatch
from chroma_lint.python.semantics.importing import is_on_disk
from chroma_lint.python.semantics.library import is_standard
from chroma_lint.python.semantics.objects import External
from chroma_lint.python.stubs.brought_along import BroughtAlong
from chroma_lint.python.stubs.facts import StubFacts
from chroma_lint.python.stubs.graph import closure
from chroma_lint.python.stubs.imports import AbridgedImports, InstalledImports
from chroma_lint.python.stubs.imports_only import ImportsOnly
from chroma_lint.python.stubs.language import AbridgedPython
from chroma_lint.python.stubs.late_imports import HiddenImporters
from chroma_lint.python.stubs.parts import Effect, Part
from chroma_lint.results import Place, Step, Trace
from chroma_lint.system import machine

STEPS_UNDER_PATCHES = 300_000
"""For the calls that are followed only because a test has a stub in place."""


class GuardWatch(StubWatch):
    """For a run in which any package may be missing. Of a file that isn't followed, only the imports run."""

    _IMPORTS = AbridgedImports

    def __init__(self, py: AbridgedPython, facts: StubFacts, followed: Collection[str]) -> None:
        """Nothing has been imported yet."""
        py.imports = self._IMPORTS(py, self)
        super().__init__(py)
        self.facts, self.followed = facts, followed
        self.is_guard = facts.decides_skip
        self.hidden = HiddenImporters()
        self.late_importers: set[Part] = set()
        """Those that are followed at present."""
        self.calls_dropped_at = ""
        """The test file from which on there were no steps left for them."""
        self.under_its_patches: set[Part] = set()
        """What is followed in the running test, for what it may import while that has its stubs in place."""
        self.running: Collection[Part] = ()
        """The running test, with its fixtures and set-up."""
        self.left_out: Part | None = None
        """The test of which only the set-up is followed."""
        self.asked_if_it_skips: Part | None = None
        """The running test, if nothing else about it matters."""
        self.idle_fixtures: Collection[Part] = ()
        """Those that last only for the running test, if it can't skip. They may decide another's skip, but not now."""
        py.follows, py.may_stub, py.is_stub = self._follows, self._may_stub, self.is_stub
        py.looked_up, py.answered = self._looked_up, self.note_answer
        self._is_to_be_believed = py.is_to_be_believed

    def drop_calls(self, path: str) -> None:
        self.calls_dropped_at, self.late_importers = path, set()

    def _looked_up(self, name: str, answer: Value) -> Value:
        if not self.has_ever_stubbed(name) or self.py.it.frame.module.is_model:
            return answer
        part = self.facts.graph.part_at(*self.py.it.place()[:2])
        asks_next = part is not None and any(use.endswith("find_spec") for use in part.uses)
        return self.note_found_in_table(name, answer) if asks_next and self.decides_skip() else answer

    def still_on_its_package(self, module: Module) -> None:
        pass

    def _may_stub(self, function: Function) -> bool:
        """Notes a function that a library was handed, if it may leave a stub behind."""
        path = function.closure.module.path
        part = self.facts.graph.part_at(path, function.node.line) if self.py.process.is_test_code(path) else None
        if part is not None and self.facts.effects_of_body(part) & Effect.WRITES:
            self.handed_over.add(function)
        return function in self.handed_over

    def _follows(self, function: Function) -> bool:
        it, path = self.py.it, function.closure.module.path
        if (
            self.left_out
            and self.left_out.path == path
            and self.facts.graph.part_at(path, function.node.line) is self.left_out
        ):
            return False
        part = self.facts.graph.part_at(path, function.node.line) if not it.decorating else None
        if it.decorating or (it.doubt is None and self.py.process.is_test_code(path)):
            if part is not None and part.effects & Effect.SKIPS and it.entry.is_test:
                self.judge_branches(function)
            return True
        if part is not None and self._comes_after_the_last_skip(part):
            return False
        # A method that is followed needs its object's attributes.
        if part is None or "__init__" in part.binds or part in self.late_importers or self.facts.is_needed(part):
            return True
        if part in self.under_its_patches:
            return True
        is_condition = self.facts.is_condition(part)
        if not is_condition and part not in self.hidden.early:
            return False
        is_early = not it.entry.is_test or any(frame.function is None for frame in it.frames())
        return is_early or (is_condition and self.decides_skip() and not self._is_in_an_idle_fixture())

    def _is_in_an_idle_fixture(self) -> bool:
        *_, outermost = map(place_in, self.py.it.frames())
        return self.facts.graph.part_at(outermost.path, outermost.line) in self.idle_fixtures

    def written(self, name: Value, module: Value) -> bool:
        is_admitted = super().written(name, module)
        if stub := self.first_stub(spell(name), module):
            self.facts.note_stub(stub.name)
        return is_admitted

    def served(self, name: str, module: Value, entry: Value) -> None:
        super().served(name, module, entry)
        self.facts.note_stub(name)

    def heeds_hook(self) -> bool:
        place = self.py.it.place()
        part = self.facts.graph.part_at(place.path, place.line)
        return part is not None and place.line in part.marks_by_test_alone

    def _comes_after_the_last_skip(self, callee: Part) -> bool:
        """Whether it is only asked if a test skips, and this call of the application's can't bear on that."""
        test, caller = self.asked_if_it_skips, next(self.py.it.frames(), None)
        if (
            test is None
            or caller is None
            or caller.module.path != test.path
            or self.facts.effects(callee) & Effect.SKIPS
        ):
            return False
        is_later = max(test.skip_lines, default=test.first_line) < caller.node.line <= test.last_line
        return is_later and not self.py.process.is_test_code(callee.path)

    def abridged(self, module: Module) -> ImportsOnly | None:
        path = module.path
        is_followed = path in self.followed or self.facts.is_support(path)
        reduced = None if is_followed else self.facts.graph.imports_only(path)
        if reduced is None:
            self.facts.interpreted.add(path)
        return reduced

    def resumed(self, module: Module, error: Value) -> ImportsOnly | None:
        is_real = self.py.process.is_test_code(module.path) or self._is_to_be_believed(error, module.path)
        return None if is_real else self.facts.graph.imports_only(module.path)

    def lacks(self, name: str, member: str) -> None:
        self.withdraw(Guard("import", name, self.py.it.place()))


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
        self.receiver = ""
        """The test module or conftest for which code is running, if what that code gets is to count."""
        self.meetings: list[Meeting] = []
        self.received: dict[tuple[object, str], StubReceived] = {}
        self.perhaps_received: dict[object, StubReceived] = {}
        self.holders: dict[Module, dict[Stub, Trace]] = {}
        """The modules that got a test module's stubs as they loaded, and keep them for whoever imports them next."""
        self.loaded_in_tests: dict[object, dict[str, str]] = {}
        """For each stub, the names and files of the modules that imported it as a test loaded them."""
        self.follows_patches = False
        self.steps_under_patches = 0
        self.patches_not_followed: list[Stub] = []
        self._reloaded: set[Module] = set()
        """Those that have run again, or have kept a stub in a variable after they were loaded."""
        self._met_in_calls: dict[tuple[Module, Stub], tuple[Value, Trace, Part]] = {}
        self._importers: dict[Module, dict[Module, Place]] = {}
        """For each of the project's modules, those that imported it as they loaded."""
        self.rivals: dict[object, str] = {}
        """For each stub that may yield to the real module, any library that may have loaded that."""
        self.first_written_for: dict[object, str] = {}
        """For each of those stubs, any test module that was at work."""
        self._late_targets = frozenset[str](), frozenset[str]()
        self._in_importorskip = 0

    def abridged(self, module: Module) -> ImportsOnly | None:
        self.holders.pop(module, None)
        if module in self._importers:
            self._reloaded.add(module)
        return super().abridged(module)

    def heeds_hook(self) -> bool:
        return True

    @property
    def has_reloaded_holders(self) -> bool:
        return not self._reloaded.isdisjoint(self.holders)

    def note_variables(self) -> None:
        """A test has ended. A function that imported a stub may have kept it in a global variable."""
        for (module, stub), (value, trace, _) in list(self._met_in_calls.items()):
            if any(current(held) is value for held in module.slots.values()):
                self.holders.setdefault(module, {})[stub] = trace
                self._reloaded.add(module)
            else:
                del self._met_in_calls[module, stub]
                self.holders.get(module, {}).pop(stub, None)

    def _may_reset(self, path: str, module: Module) -> bool:
        setters = (setter for (keeper, _), (_, _, setter) in self._met_in_calls.items() if keeper is module)
        return any(self.facts.may_reset(path, setter) for setter in setters)

    def receive_reloaded(self, path: str) -> None:
        """A file's tests begin. A module that it imported may have run again since, under another file's stub."""
        for module in [each for each in self.holders if each in self._reloaded]:
            ways: dict[Module, Trace] = {module: ()}
            for imported in closure([module], lambda each: self._importers.get(each, ())):
                for importer, place in self._importers.get(imported, {}).items():
                    step = Step(place, f"imports {imported.name}" + ", which gets it later" * (imported is module))
                    ways.setdefault(importer, (step, *ways[imported]))
            way = next((trace for importer, trace in ways.items() if importer.path == path), None)
            self.facts.interpreted.update([path] if way else [])
            if way and not self.facts.may_reload(path, module.name) and not self._may_reset(path, module):
                for stub, trace in self.holders[module].items():
                    if stub.test_module != path and not self.facts.asks_for(path, stub.name):
                        self.received.setdefault((stub.key, path), StubReceived(stub, path, (*way, *trace)))

    def within_reach(self) -> Iterator[tuple[Stub, str]]:
        """The test modules' stubs that no file has got yet and one could get now, each with its holder's file."""
        received = {key for key, _ in self.received}
        loaded = set(self.py.imports.modules.slots.values()) if self.holders else ()
        entries = ((stub, "") for stub in self.installed() if stub.test_module and self.certain_stub(stub.name))
        holders = (module for module in self.holders if module.path not in self.test_modules)
        holders = (module for module in holders if module in loaded or self._is_on_its_package(module))
        held = ((stub, module.path) for module in holders for stub in self.holders[module])
        return (
            pair for pair in chain(entries, held) if pair[0].key not in received and self._makes_a_difference(pair[0])
        )

    def _is_on_its_package(self, module: Module) -> bool:
        name, _, last = module.name.rpartition(".")
        package = self.py.imports.modules.slots.get(name)
        return isinstance(package, Module) and package.slots.get(last) is module

    def _makes_a_difference(self, stub: Stub) -> bool:
        """One blank mock is as good as another, until it is configured."""
        module = self.py.imports.modules.slots.get(stub.name)
        return not (stub.is_interchangeable and isinstance(module, Mock) and not module.is_configured)

    def _receivable_by(self, path: str) -> frozenset[str]:
        pairs = ((stub, holder) for stub, holder in self.within_reach() if stub.test_module != path)
        return frozenset(holder or stub.name for stub, holder in pairs if not self.facts.asks_for(path, stub.name))

    def expect(self, path: str) -> None:
        """A test file's code is about to run. What may import a stub within its reach, or a rival, is followed."""
        if self.calls_dropped_at:
            return
        hidden, loaded = self.hidden, self.py.imports.modules.slots
        stubs = self._receivable_by(path).intersection(hidden.of_stubs) if hidden.of_stubs else frozenset()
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
        if stub and stub.test_module and self.follows_patches and (ways := self.ways_to_keep(spelt, self.running)):
            if self.steps_under_patches > STEPS_UNDER_PATCHES:
                self.patches_not_followed.append(stub)
            else:
                self.under_its_patches |= ways
        return is_admitted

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
        if (stub := self.certain_stub(name)) is not None and not self._leads_to_real_files(module):
            self._note_meeting(stub, "import", name)
            self._receive(stub, f"gets the stub of {name}")
            self._note_if_kept(stub, module)
        elif stub is None:
            self._perhaps_receive(name)
        self._receive_held(name)
        if isinstance(module, Module) and (frame := next(self.py.it.frames(), None)) and frame.function is None:
            self._importers.setdefault(module, {}).setdefault(frame.module, place_in(frame))
        elif isinstance(module, Module):
            self._importers.setdefault(module, {})
        super().imported(name, module)

    def resolved(self, name: str) -> None:
        module = self.py.imports.modules.slots.get(name)
        if module is not None and (stub := self.certain_stub(name)) and not self._leads_to_real_files(module):
            self._receive(stub, f"gets the stub of {name}")
        self._receive_held(name)

    def still_on_its_package(self, module: Module) -> None:
        self._receive_from(module, f"gets {module.name}, which its package still holds")

    def barred(self, name: str) -> None:
        self._fail(name, "ModuleNotFoundError", "is None")

    def _note_if_kept(self, stub: Stub, value: Value) -> None:
        it = self.py.it
        frame = next(it.frames(), None)
        if frame is None or frame.function is None or not stub.test_module or it.doubt is not None:
            return
        part = self.facts.graph.part_at(frame.module.path, frame.function.node.line)
        if part is None or not part.sets or self.py.process.is_test_code(part.path):
            return
        # An automatic fixture that bears on no stub is set up only once, so what it resets wouldn't show.
        automatic = (each.path for each in self.running if any(use.endswith("fixture") for use in each.uses))
        if not any(self.facts.may_reset(path, part) for path in automatic):
            self._met_in_calls[frame.module, stub] = value, it.trace(f"keeps the stub of {stub.name}")[-1:], part

    def _perhaps_receive(self, name: str) -> None:
        held = current(self.py.imports.modules.slots.get(name, MISSING))
        stub = self.first_stub(name, held) if isinstance(held, Choice) else None
        if stub is None or not stub.test_module or self.receiver in ("", stub.test_module):
            return
        module = next(each for each in options(held) if self.stub_in(name, each))
        is_foreign = self._makes_a_difference(stub) and not self.facts.asks_for(self.receiver, name, self.running)
        if is_foreign and not self._leads_to_real_files(module):
            trace = self.py.it.trace(f"may get the stub of {name}")
            event = StubReceived(stub, self.receiver, trace, is_certain=False)
            self.perhaps_received.setdefault(stub.key, event)

    def _leads_to_real_files(self, module: Value) -> bool:
        """Whether it is a bare package that only spares the real one's `__init__.py`."""
        package = options(module)[0]
        if not isinstance(package, Module) or is_on_disk(package):
            return False
        path = self.py.lookup(package, "__path__")
        entries = path.items.all() if isinstance(path, Seq) else ()
        is_unknown = isinstance(path, Unknown) or not all(map(string, entries))
        return is_unknown or self.py.imports.holds_project_files(package)

    def _receive_held(self, name: str) -> None:
        while name and self.holders:
            module = self.py.imports.modules.slots.get(name, MISSING)
            if isinstance(module, Module):
                self._receive_from(module, f"imports {name}, which is already loaded")
            name = name.rpartition(".")[0]

    def _receive_from(self, module: Module, note: str) -> None:
        if self._met_in_calls and self.receiver and self._may_reset(self.receiver, module):
            return
        for stub, trace in list(self.holders.get(module, {}).items()):
            self._receive(stub, note, trace)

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
            self._note_meeting(stub, "import", name, fails=True)
            self._receive(stub, f"gets the stub of {name}, which {failure}", failure=failure)
            raise Raised(self.py.error(error))

    def _receive(self, stub: Stub, note: str, rest: Trace = (), failure: str = "") -> None:
        it = self.py.it
        if not stub.test_module or not (failure or self._makes_a_difference(stub)) or self._is_in_a_fresh_process():
            return
        if it.doubt is not None:
            self._perhaps_get_there(stub, note, rest)
            return
        frames = list(it.frames())
        takers = [
            (depth, frame.module)
            for depth, frame in enumerate(frames, 1)
            if frame.function is None and not failure and stub not in self.holders.get(frame.module, ())
        ]
        earlier = self.received.get((stub.key, self.receiver))
        is_news = self.receiver not in ("", stub.test_module) and (earlier is None or (failure and not earlier.failure))
        if takers or is_news:
            trace = it.trace(note) or (Step(self._place_of_test(), f"{it.entry.name} {note}"),)
            for depth, module in takers:
                self.holders.setdefault(module, {})[stub] = (*trace[-depth:], *rest)
                if it.entry.is_test and not rest:
                    self.loaded_in_tests.setdefault(stub.key, {})[module.name] = module.path
            if is_news and not self.facts.asks_for(self.receiver, stub.name, self.running):
                self.received[stub.key, self.receiver] = StubReceived(stub, self.receiver, (*trace, *rest), failure)

    def _perhaps_get_there(self, stub: Stub, note: str, rest: Trace) -> None:
        is_foreign = self.receiver not in ("", stub.test_module) and stub.key not in self.perhaps_received
        if is_foreign and not self.facts.asks_for(self.receiver, stub.name, self.running):
            trace = (*(self.py.it.trace(note) or (Step(self._place_of_test(), note),)), *rest)
            event = StubReceived(stub, self.receiver, trace, is_certain=False, is_way_in_doubt=True)
            self.perhaps_received[stub.key] = event

    def _is_in_a_fresh_process(self) -> bool:
        """A forked child inherits the stubs, but not one that is spawned."""
        frame: Frame | None = self.py.it.frame
        while frame is not None and not (frame.module.is_model and frame.module.name == "multiprocessing"):
            frame = frame.caller
        words = (word for part in self.running for word in self.facts.words_used_by(part))
        return frame is not None and any(word in ("spawn", "forkserver") for word in words)

    def _place_of_test(self) -> Place:
        """For what its decorators do, before it has a frame."""
        path, _, name = self.py.it.entry.name.partition("::")
        parts = (part for part in self.facts.graph.parts(self.receiver) if name.rpartition("::")[2] in part.binds)
        return Place(self.receiver or path, next((part.first_line for part in parts), 1))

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
        self._receive_held(name)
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
            self._receive(stub, f"asks find_spec for {name}, and meets the stub", failure="has no __spec__")
        return super()._spec_of(spelt)
