"""Stubs, and the skip guards that meet them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Literal

from chroma_lint.engine import ir
from chroma_lint.engine.exceptions import Clause, guarded
from chroma_lint.engine.flow import Jump, Raised
from chroma_lint.engine.interpreter import Interpreter
from chroma_lint.engine.joins import join
from chroma_lint.engine.spelling import spell
from chroma_lint.engine.strings import origin_of
from chroma_lint.engine.values import (
    MISSING,
    NONE,
    Arguments,
    Const,
    Function,
    Influence,
    Module,
    Obj,
    Unknown,
    Value,
    is_none,
    options,
    string,
)
from chroma_lint.proof.stub_events import Guard, GuardOutcome, Stub, StubEvent, StubLeftBehind
from chroma_lint.python.libraries import imports
from chroma_lint.python.libraries.mock import Mock
from chroma_lint.python.libraries.optional_packages import OptionalPackages
from chroma_lint.python.plugin import PythonPlugin
from chroma_lint.python.semantics import attributes, errors
from chroma_lint.python.semantics.finder import Location
from chroma_lint.python.semantics.import_state import ImportObserver
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Class, External, Instance
from chroma_lint.results import Place, Step, Trace
from chroma_lint.system.process import mentions_skip

Outcome = Literal["unaffected", "fooled", "crashes", "skips", "unsure"]
_STAND_IN_DIRECTORY = re.compile(r"(^|[/_.-])(stub|fake|mock|shim)s?([/_.-]|$)")
_UNNAMED = "%unnamed"


@dataclass(eq=False)
class Encounter(Influence):
    """A guard has met a stub. What comes of it depends on the code that follows."""

    watch: StubWatch
    guard: Guard
    stub: Stub
    module: Value
    """What the guard got, which may be the real module on other paths."""
    owner: str
    """The test module or conftest that was being loaded, if no test was running."""
    outcome: Outcome = "fooled"
    is_detected: bool = False
    """Some path skipped on which the guard may have got the stub."""
    settled: set[str] = field(default_factory=set)

    def branch(self, it: Interpreter, taken: ir.Statements, other: ir.Statements) -> Jump | None:
        if (mentions_skip(other) or mentions_skip(taken)) and not self.watch.is_superseded(self, it.place().path):
            self.decides_skip(skips=mentions_skip(taken))
        return it.run(taken)

    def decides_skip(self, *, skips: bool) -> None:
        if skips or self.outcome == "crashes":
            self.report("skips" if self.outcome != "crashes" else "crashes")
        else:
            self.watch.await_test(replace(self, owner=self.watch.owner), self.module)

    def report(self, outcome: Outcome) -> None:
        is_conditional = any(self.watch.stub_in(self.guard.name, option) is None for option in options(self.module))
        if outcome not in self.settled and not (outcome == "skips" and is_conditional):
            self.watch.events.append(
                GuardOutcome(self.guard, outcome, self.stub, self.watch.py.it.entry, is_conditional)
            )
        self.settled.add(outcome)


class StubWatch(ImportObserver):
    def __init__(self, py: Python) -> None:
        self.py = py
        self.events: list[StubEvent] = []
        self.loading = ""
        """The test module or conftest that the runner is loading."""
        self.skips_stubs = False
        """A plugin makes `importorskip` skip on a stub."""
        self._stubs: dict[tuple[str, Value], Stub] = {}
        self._state = Obj()
        self._written_in_tests: set[Stub] = set()
        self._conditions: dict[Value, list[Encounter]] = {}
        self._last_blocker: Stub | None = None
        self.optional = OptionalPackages(py)
        py.imports.observer = self
        py.library.functions["_model.note_skip"] = self._note_skip
        py.library.functions["_model.note_condition"] = self._note_condition
        py.library.functions["pytest.importorskip"] = self._importorskip
        py.library.functions["importlib.util.find_spec"] = self._find_spec
        py.library.functions["importlib.find_loader"] = py.library.functions["pkgutil.find_loader"] = self._find_spec

    @property
    def owner(self) -> str:
        return "" if self.py.it.in_test else self.loading

    def stub_in(self, name: str, module: Value) -> Stub | None:
        return self._stubs.get((name, module))

    def _first_stub(self, name: str, module: Value) -> Stub | None:
        return next(filter(None, (self.stub_in(name, option) for option in options(module))), None)

    # What the import system reports.

    def written(self, name: Value, module: Value) -> None:
        made_up = [option for option in options(module) if self._is_made_up(spell(name), option)]
        if not made_up or not self._is_run_by_test_code():
            return
        trace = self.py.it.trace(f"puts a stub of {spell(name)} into sys.modules")
        stub = Stub(spell(name), self._place_to_edit(name, trace), trace)
        if self.py.it.in_test:
            self._written_in_tests.add(stub)
        for option in made_up:
            # Putting back what was there is no new stub.
            self._stubs.setdefault((stub.name, option), stub)
        if string(name) is None:
            self.py.it.heap.write(self.py.imports.modules, (_UNNAMED, stub), NONE)

    def _is_made_up(self, name: str, module: Value) -> bool:
        if isinstance(module, Module) and (module.path or "%namespace" in module.slots):
            is_own_name = module.path.removesuffix(".py").removesuffix("/__init__").endswith(name.rpartition(".")[2])
            is_imitation = (
                self.py.process.is_test_code(module.path) and not is_own_name and name in self._dependencies()
            )
            return is_imitation or bool(_STAND_IN_DIRECTORY.search(module.path.removesuffix(".py")))
        return isinstance(module, (Mock, Module, Instance, Class))

    def _dependencies(self) -> frozenset[str]:
        return self.py.imports.finder.dependencies | self.py.process.codebase.shared(PythonPlugin).packages

    def _is_run_by_test_code(self) -> bool:
        for frame in self.py.it.frames():
            if self.py.process.is_test_code(frame.module.path):
                return True
            if frame.function is None:
                break
        return False

    def _place_to_edit(self, name: Value, trace: Trace) -> Place:
        """The statement that spells out the name, if it is on the way to the write; else the write."""
        origin, write = origin_of([name]), trace[-1].place
        if origin is not None and (origin.path == write.path or origin.path.endswith("conftest.py")):
            for frame in self.py.it.frames():
                if frame.module.path == origin.path and origin.line in (frame.node.line, frame.statement.line):
                    return next(
                        (step.place for step in reversed(trace) if step.place[:2] == (origin.path, frame.node.line)),
                        write,
                    )
        return write

    def is_stand_in(self, name: str, location: Location) -> bool:
        path = location.directory or location.file or ""
        in_stub_directory = _STAND_IN_DIRECTORY.search(path.rpartition("/")[0].rpartition("/")[2])
        return bool(in_stub_directory) or (name.lower() in self._dependencies() and self.py.process.is_test_code(path))

    def served(self, name: str, module: Value, entry: Value) -> None:
        trace = self.py.imports.path.added.get(entry, self.py.imports.meta_path.added.get(entry))
        if trace == () and isinstance(module, Module):
            trace = (Step(Place(module.path, 1), f"pytest puts the directory of this {name} on sys.path"),)
        if trace and (entry in self.py.imports.path.added or self._is_made_up(name, module)):
            self._stubs[name, module] = Stub(name, trace[-1].place, trace)

    def blocked(self, name: str, parent: Value) -> None:
        self._last_blocker = self.stub_in(name.rpartition(".")[0], parent)
        if self._last_blocker is not None and self._skips_on_error():
            guard = Guard("import", name, self.py.it.place())
            self.events.append(GuardOutcome(guard, "skips", self._last_blocker, self.py.it.entry))

    def _skips_on_error(self) -> bool:
        return any(mentions_skip(clause.body) for catcher in self.py.it.catchers[-1:] for clause in catcher.clauses)

    def imported(self, name: str, module: Value) -> None:
        py = self.py
        py.process.codebase.shared(PythonPlugin).note_import(py, name)
        if not py.it.catchers or not errors.is_handled(py, py.error("ModuleNotFoundError"), by_name=False):
            return
        guard = Guard("import", name, py.it.place())
        catcher = py.it.catchers[-1]
        skips_at_once = self._skips_on_error()
        if catcher.frame.module.path == guard.place.path and (
            encounter := self._meet(guard, module, is_guard=skips_at_once)
        ):
            self._follow(encounter, module)
            if skips_at_once:
                encounter.decides_skip(skips=False)

    def _follow(self, encounter: Encounter, result: Value) -> None:
        """Marks what the guard's result decides, to see whether that is a skip."""
        it = self.py.it
        origin = it.origin()._replace(influence=encounter)
        next(it.frames()).influence = origin
        for option in options(result):
            it.influenced[option] = origin

    def _meet(self, guard: Guard, module: Value, *, is_guard: bool = True) -> Encounter | None:
        stub, it = self._first_stub(guard.name, module), self.py.it
        if is_guard:
            self.optional.note_guard(guard.name)
        if stub is not None and not self.optional.is_vouched_for(guard.name, module):
            return Encounter(self, guard, stub, module, self.owner)
        if is_guard:
            unnamed = (key[1] for key in self.py.imports.modules.slots if isinstance(key, tuple))
            stubs = [stub for stub in unnamed if fnmatchcase(guard.name, stub.name)]
            events = [GuardOutcome(guard, "unsure", stub, it.entry) for stub in stubs]
            self.events += events or [GuardOutcome(guard, "unaffected", None, it.entry)]
        return None

    # The guards.

    def _importorskip(self, py: Python, arguments: Arguments) -> Value:
        return py.it.each(arguments.get(0, "modname"), lambda name: self._import_or_skip(name, arguments))

    def _import_or_skip(self, spelt: Value, arguments: Arguments) -> Value:
        py, name = self.py, string(spelt)
        if name is None:
            return py.imports.load_computed(spelt)
        guard, self._last_blocker = Guard("importorskip", name, py.it.place()), None
        loaded: list[Value] = []

        def skip(_: Value) -> None:
            if self._last_blocker is not None and not loaded:
                self.events.append(GuardOutcome(guard, "skips", self._last_blocker, py.it.entry))
            raise self._skip()

        guarded(py.it, lambda: loaded.append(py.imports.load(name)), [Clause(py.builtins.cls("ImportError"), skip)])
        module = loaded[0]
        py.process.codebase.shared(PythonPlugin).note_import(py, name)
        encounter = self._meet(guard, module)
        if encounter is None:
            return module
        minimum = arguments.get(1, "minversion", NONE)
        passing = [option for option in options(module) if not self._is_refused(name, option, minimum)]
        if any(self.stub_in(name, option) for option in passing):
            module = module if len(passing) == len(options(module)) else join(passing)
            self.await_test(encounter, module)
            return module
        encounter.report("skips")
        if not passing:
            raise self._skip()
        return join(passing)

    def await_test(self, encounter: Encounter, module: Value) -> None:
        """The guard has let the run go on. It is fooled if a test then does too."""
        self.py.it.heap.write(self._state, encounter, module)

    def is_superseded(self, encounter: Encounter, path: str) -> bool:
        """Whether a file got the same stub from an `importorskip` of its own, and not from this guard."""
        others = (each for each in self._state.slots if isinstance(each, Encounter) and each.stub is encounter.stub)
        own = (each for each in others if each.guard.kind == "importorskip" and each.guard.place.path == path)
        return path != encounter.guard.place.path and any(own)

    def _is_refused(self, name: str, module: Value, minimum: Value) -> bool:
        if self.stub_in(name, module) is None or (is_none(minimum) and not self.skips_stubs):
            return False
        version = attributes.lookup(self.py, module, "__version__")
        if self.skips_stubs or version is MISSING or isinstance(version, Mock):
            return True
        found, wanted = string(version), string(minimum)
        return found is not None and wanted is not None and _release(found) < _release(wanted)

    def _skip(self) -> Raised:
        return Raised(self.py.it.apply(self.py.library.value("unittest.SkipTest")))

    def _find_spec(self, py: Python, arguments: Arguments) -> Value:
        return py.it.each(arguments.get(0, "name"), self._spec_of)

    def _spec_of(self, spelt: Value) -> Value:
        py, name = self.py, string(spelt)
        module = MISSING if name is None else py.imports.modules.load(py.it, spelt)
        if name is not None and MISSING in options(module):
            module = py.it.each(module, lambda held: py.imports.made_up_on_import(name) if held is MISSING else held)
        encounter = None if name is None else self._meet(Guard("find_spec", name, py.it.place()), module)
        if encounter is None:
            return py.it.each(module, lambda option: self._real_spec(spelt, option))
        stub = next(option for option in options(module) if self.stub_in(encounter.guard.name, option))
        spec = attributes.lookup(py, stub, "__spec__")
        crashes = spec is MISSING or is_none(spec)
        answer = Instance(py.builtins.cls("object")) if crashes or isinstance(spec, (Unknown, Const)) else spec
        self._follow(encounter, answer)
        if crashes and errors.is_handled(py, py.error("ValueError"), by_name=False):
            raise Raised(py.error("ValueError"))
        encounter.outcome = "crashes" if crashes else "fooled"
        source = py.process.codebase.content(encounter.guard.place.path)
        if crashes and b"skip" in source and b"sys.modules" not in source:
            # The error comes before any branch could show that it is a guard.
            encounter.report("crashes")
        return answer

    def _real_spec(self, name: Value, module: Value) -> Value:
        if module is MISSING:
            return imports.find_spec(self.py, name)
        return NONE if is_none(module) else self.py.it.unknown("it is the spec of an imported module", truth=True)

    # What the runner reports.

    def _note_skip(self, py: Python, arguments: Arguments) -> Value:
        for encounter, module in self._state.slots.items():
            if isinstance(encounter, Encounter):
                encounter.is_detected |= any(self.stub_in(encounter.guard.name, each) for each in options(module))
        return NONE

    def _note_condition(self, py: Python, arguments: Arguments) -> Value:
        """Finds the guards among the operands of a `skipif`, whose own value may no longer show them."""
        frame = next(py.it.frames(), None)
        if frame is not None and self._stubs:
            self._conditions[arguments.get(0)] = self._behind(frame.module.slots.get(n) for n in _names_in(frame.node))
        return NONE

    def _behind(self, values: Iterable[Value | None]) -> list[Encounter]:
        origins = (self.py.it.influence_on(each) for value in filter(None, values) for each in options(value))
        return [origin.influence for origin in origins if origin and isinstance(origin.influence, Encounter)]

    def judge_condition(self, condition: Value, mark: Value, module: Module, *, skips: bool) -> None:
        """A test's `skipif` is evaluated. A condition in a string is taken not to skip."""
        named = (module.slots.get(name) for name in re.findall(r"\w+", string(condition) or ""))
        operands = [] if skips else self._conditions.get(mark, [])
        for encounter in dict.fromkeys((*self._behind((condition, *named)), *operands)):
            if not self.is_superseded(encounter, module.path):
                encounter.decides_skip(skips=skips)

    def judge_branches(self, test: Function) -> None:
        """Finds the guards among the operands of an `if` that skips, at the top of a test or of its module."""
        module = test.closure.module
        unit = self.py.process.codebase.unit(module.path) if self._stubs and not module.is_model else None
        for node in (*unit.body.statements(), *test.node.body.statements()) if unit else ():
            if isinstance(node, ir.If) and mentions_skip(node.then):
                for encounter in self._behind(map(module.slots.get, _names_in(node.test))):
                    if not self.is_superseded(encounter, module.path):
                        encounter.decides_skip(skips=False)

    def may_meet_one(self) -> bool:
        """Whether a guard that runs now could meet a stub."""
        imports = self.py.imports
        added = (spell(entry) for entry in imports.path.items.all())
        has_stand_ins = any(
            _STAND_IN_DIRECTORY.search(entry) or self.py.process.is_test_code(f"{entry}/x") for entry in added
        )
        return bool(self._stubs) or has_stand_ins or len(imports.meta_path.items.all()) > 1

    def has_open_guards(self, owners: tuple[str, ...]) -> bool:
        """Whether a guard in one of the test modules, or in a conftest above one, has yet to meet a test."""
        waiting = (each for each in self._state.slots if isinstance(each, Encounter) and "fooled" not in each.settled)
        return any(path.startswith(each.owner.removesuffix("conftest.py")) for each in waiting for path in owners)

    def settle(self, owners: tuple[str, ...], *, skipped: bool) -> None:
        """A test has ended, or a module was skipped: the guards before it let it go on, or not."""
        for encounter, module in list(self._state.slots.items()):
            if isinstance(encounter, Encounter) and (encounter.owner in owners or not encounter.owner):
                if skipped:
                    encounter.report("skips")
                elif not encounter.is_detected or self._first_stub(encounter.guard.name, module):
                    encounter.report("fooled")
                if not encounter.owner:
                    self.py.it.heap.write(self._state, encounter, MISSING)

    def installed(self) -> dict[Stub, bool]:
        """The stubs that are in `sys.modules` now, each with whether it is there on every path."""
        slots = self.py.imports.modules.slots
        names = {name for name, _ in self._stubs if name in slots}
        found = ((self._first_stub(name, slots[name]), options(slots[name])) for name in sorted(names))
        return {stub: not any(isinstance(each, External) for each in held) for stub, held in found if stub is not None}

    def note_left_behind(self, before: dict[Stub, bool], *, by_test_module: bool) -> None:
        for stub, is_unconditional in self.installed().items():
            if stub not in before:
                is_dependency = stub.name.partition(".")[0].lower() in self.py.imports.finder.dependencies
                self.events.append(StubLeftBehind(stub, by_test_module, is_unconditional and is_dependency))

    def note_left_by_tests(self) -> None:
        left = (stub for stub in self.installed() if stub in self._written_in_tests)
        self.events += [StubLeftBehind(s, not s.place.path.endswith("conftest.py"), False) for s in left]


def _names_in(node: ir.Node) -> Iterator[str]:
    if isinstance(node, ir.Name):
        yield node.name
    for child in ir.children(node):
        yield from _names_in(child)


def _release(version: str) -> list[int]:
    return [*map(int, re.findall(r"\d{1,9}", version)), 0, 0, 0, 0][:4]
