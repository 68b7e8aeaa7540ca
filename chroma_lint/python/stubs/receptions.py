"""Which files get the stubs that other test modules leave behind, and which modules keep one for them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain

from chroma_lint.engine.containers import Seq
from chroma_lint.engine.flow import Frame
from chroma_lint.engine.interpreter import place_in
from chroma_lint.engine.values import (
    MISSING,
    Choice,
    Module,
    Unknown,
    Value,
    current,
    is_none,
    options,
    string,
)
from chroma_lint.proof.stub_events import Stub, StubReceived
from chroma_lint.python.libraries.mock import Mock
from chroma_lint.python.semantics.importing import is_on_disk
from chroma_lint.python.stubs.graph import closure
from chroma_lint.python.stubs.guard_watch import GuardWatch
from chroma_lint.python.stubs.parts import Part
from chroma_lint.results import Place, Step, Trace


class Receptions:
    def __init__(self, watch: GuardWatch) -> None:
        self._watch, self.py, self.facts = watch, watch.py, watch.facts
        self.receiver = ""
        """The test module or conftest for which code is running, if what that code gets is to count."""
        self.directories_of: Callable[[str], Collection[str]] = lambda path: ()
        """Those that pytest puts on `sys.path` for a file that is run alone."""
        self.received: dict[tuple[object, str], StubReceived] = {}
        self.perhaps_received: dict[object, StubReceived] = {}
        self.holders: dict[Module, dict[Stub, Trace]] = {}
        """The modules that got a test module's stubs as they loaded, and keep them for whoever imports them next."""
        self.loaded_in_tests: dict[object, dict[str, str]] = {}
        """For each stub, the names and files of the modules that imported it as a test loaded them."""
        self._reloaded: set[Module] = set()
        """Those that have run again, or have kept a stub in a variable after they were loaded."""
        self._met_in_calls: dict[tuple[Module, Stub], tuple[Value, Trace, Part]] = {}
        self._handed_on: dict[Value, tuple[str, Stub, Trace]] = {}
        """The stubs that a function took from `sys.modules` and returned, each with the file that it worked for."""
        self._importers: dict[Module, dict[Module, Place]] = {}
        """For each of the project's modules, those that imported it as they loaded."""

    def note_run(self, module: Module) -> None:
        """Its file is about to run, perhaps again."""
        self.holders.pop(module, None)
        if module in self._importers:
            self._reloaded.add(module)

    def imported(self, name: str, module: Value, stub: Stub | None) -> None:
        """`stub` is the one that the import gives on every path."""
        if stub is None:
            self._perhaps_receive(name)
        elif not self.leads_to_real_files(module):
            self.receive(stub, f"gets the stub of {name}")
            self._note_if_kept(stub, module)
        if self._handed_on and isinstance(module, Module):
            kept = (self._handed_on[each] for each in module.slots.values() if each in self._handed_on)
            for _, taken, trace in kept:
                self.holders.setdefault(module, {}).setdefault(taken, trace)
        self.receive_held(name)
        if isinstance(module, Module) and (frame := next(self.py.it.frames(), None)) and frame.function is None:
            self._importers.setdefault(module, {}).setdefault(frame.module, place_in(frame))
        elif isinstance(module, Module):
            self._importers.setdefault(module, {})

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
                    if stub.test_module != path and not self._asks_for(path, stub):
                        self.received.setdefault((stub.key, path), StubReceived(stub, path, (*way, *trace)))

    def within_reach(self) -> Iterator[tuple[Stub, str]]:
        """The test modules' stubs that no file has got yet and one could get now, each with its holder's file."""
        received = {key for key, _ in self.received}
        loaded = set(self.py.imports.modules.slots.values()) if self.holders else ()
        entries = (
            (stub, "") for stub in (*self._watch.installed(), *self._watch.suppliers.waiting()) if stub.test_module
        )
        holders = (module for module in self.holders if module.path not in self._watch.test_modules)
        holders = (module for module in holders if any(stub.key not in received for stub in self.holders[module]))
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

    def receivable_by(self, path: str) -> frozenset[str]:
        pairs = ((stub, holder) for stub, holder in self.within_reach() if stub.test_module != path)
        return frozenset(holder or stub.name for stub, holder in pairs if not self._asks_for(path, stub))

    def _asks_for(self, path: str, stub: Stub, running: Iterable[Part] = ()) -> bool:
        is_beside = stub.directory is not None and stub.directory in self.directories_of(path)
        return is_beside or self.facts.asks_for(path, stub.name, running)

    def _is_wanted(self, stub: Stub) -> bool:
        return self._asks_for(self.receiver, stub, self._watch.running)

    def looked_up(self, name: str) -> None:
        """Code that uses what it takes from `sys.modules` gets it, unless that only tidies up around every test."""
        it, graph = self.py.it, self.facts.graph
        if it.frame.module.is_model or not it.frame.module.path:
            return
        parts = [graph.part_at(*place_in(frame)[:2]) for frame in it.frames()]
        if parts[0] and it.place().line in parts[0].takes_modules_at and not (parts[-1] and parts[-1].is_automatic):
            module = current(self.py.imports.modules.slots.get(name, MISSING))
            stub = self._watch.certain_stub(name)
            if stub is not None and not is_none(module) and not self.leads_to_real_files(module):
                note = f"takes the stub of {name} from sys.modules"
                if parts[0].takes_modules_at[it.place().line]:
                    self.receive(stub, note)
                elif stub.test_module:
                    self._handed_on[module] = self.receiver, stub, it.trace(note)[-1:]
            elif stub is None:
                self._perhaps_receive(name)

    def used(self, module: Value) -> None:
        """Code asks something for a public attribute."""
        receiver, stub, trace = self._handed_on.get(module, (None, None, ()))
        if stub is not None and receiver == self.receiver:
            self.receive(stub, f"uses the stub of {stub.name}", trace)

    def resolved(self, name: str) -> None:
        module = self.py.imports.modules.slots.get(name)
        if module is not None and (stub := self._watch.certain_stub(name)) and not self.leads_to_real_files(module):
            self.receive(stub, f"gets the stub of {name}")
        self.receive_held(name)

    def _note_if_kept(self, stub: Stub, value: Value) -> None:
        it = self.py.it
        frame = next(it.frames(), None)
        if frame is None or frame.function is None or not stub.test_module or it.doubt is not None:
            return
        part = self.facts.graph.part_at(frame.module.path, frame.function.node.line)
        if part is None or not part.sets or self.py.process.is_test_code(part.path):
            return
        # An automatic fixture that bears on no stub is set up only once, so what it resets wouldn't show.
        automatic = (each.path for each in self._watch.running if any(use.endswith("fixture") for use in each.uses))
        if not any(self.facts.may_reset(path, part) for path in automatic):
            self._met_in_calls[frame.module, stub] = value, it.trace(f"keeps the stub of {stub.name}")[-1:], part

    def _perhaps_receive(self, name: str) -> None:
        held = current(self.py.imports.modules.slots.get(name, MISSING))
        stub = self._watch.first_stub(name, held) if isinstance(held, Choice) else None
        if stub is None or not stub.test_module or self.receiver in ("", stub.test_module):
            return
        module = next(each for each in options(held) if self._watch.stub_in(name, each))
        is_foreign = self._makes_a_difference(stub) and not self._is_wanted(stub)
        if is_foreign and not self.leads_to_real_files(module):
            trace = self.py.it.trace(f"may get the stub of {name}")
            event = StubReceived(stub, self.receiver, trace, is_certain=False)
            self.perhaps_received.setdefault(stub.key, event)

    def leads_to_real_files(self, module: Value) -> bool:
        """Whether it is a bare package that only spares the real one's `__init__.py`."""
        package = options(module)[0]
        if not isinstance(package, Module) or is_on_disk(package):
            return False
        path = self.py.lookup(package, "__path__")
        entries = path.items.all() if isinstance(path, Seq) else ()
        is_unknown = isinstance(path, Unknown) or not all(map(string, entries))
        return is_unknown or self.py.imports.holds_project_files(package)

    def receive_held(self, name: str) -> None:
        while name and self.holders:
            module = self.py.imports.modules.slots.get(name, MISSING)
            if isinstance(module, Module):
                self.receive_from(module, f"imports {name}, which is already loaded")
            name = name.rpartition(".")[0]

    def receive_from(self, module: Module, note: str) -> None:
        if self._met_in_calls and self.receiver and self._may_reset(self.receiver, module):
            return
        for stub, trace in list(self.holders.get(module, {}).items()):
            self.receive(stub, note, trace)

    def receive(self, stub: Stub, note: str, rest: Trace = (), failure: str = "") -> None:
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
            if is_news and not self._is_wanted(stub):
                self.received[stub.key, self.receiver] = StubReceived(stub, self.receiver, (*trace, *rest), failure)

    def _perhaps_get_there(self, stub: Stub, note: str, rest: Trace) -> None:
        is_foreign = self.receiver not in ("", stub.test_module) and stub.key not in self.perhaps_received
        if is_foreign and not self._is_wanted(stub):
            trace = (*(self.py.it.trace(note) or (Step(self._place_of_test(), note),)), *rest)
            event = StubReceived(stub, self.receiver, trace, is_certain=False, is_way_in_doubt=True)
            self.perhaps_received[stub.key] = event

    def _is_in_a_fresh_process(self) -> bool:
        """A forked child inherits the stubs, but not one that is spawned."""
        frame: Frame | None = self.py.it.frame
        while frame is not None and not (frame.module.is_model and frame.module.name == "multiprocessing"):
            frame = frame.caller
        words = (word for part in self._watch.running for word in self.facts.words_used_by(part))
        return frame is not None and any(word in ("spawn", "forkserver") for word in words)

    def _place_of_test(self) -> Place:
        """For what its decorators do, before it has a frame."""
        path, _, name = self.py.it.entry.name.partition("::")
        parts = (part for part in self.facts.graph.parts(self.receiver) if name.rpartition("::")[2] in part.binds)
        return Place(self.receiver or path, next((part.first_line for part in parts), 1))
