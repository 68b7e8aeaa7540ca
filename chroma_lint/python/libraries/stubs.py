"""Skip guards, and what comes of it when one meets a stub."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain, islice, takewhile
from typing import Literal

from packaging.version import InvalidVersion, Version

from chroma_lint.engine import ir
from chroma_lint.engine.exceptions import Clause, guarded
from chroma_lint.engine.flow import Frame, Jump, Raised, Steering
from chroma_lint.engine.interpreter import Interpreter, place_in
from chroma_lint.engine.joins import join
from chroma_lint.engine.narrowing import lift
from chroma_lint.engine.values import (
    MISSING,
    NONE,
    Arguments,
    Const,
    Function,
    Module,
    Obj,
    Origin,
    Scope,
    Unknown,
    Value,
    current,
    is_none,
    options,
    string,
)
from chroma_lint.proof.stub_events import Guard, GuardOutcome, Stub
from chroma_lint.python.libraries import imports
from chroma_lint.python.libraries.mock import Mock
from chroma_lint.python.libraries.optional_packages import OptionalPackages
from chroma_lint.python.libraries.stub_registry import StubRegistry
from chroma_lint.python.plugin import PythonPlugin
from chroma_lint.python.semantics import attributes, errors
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Instance
from chroma_lint.results import Place
from chroma_lint.system.ambient import mentions_skip

Outcome = Literal["unaffected", "fooled", "crashes", "skips", "unsure"]


@dataclass(eq=False)
class Encounter(Steering):
    """A guard has met a stub. What comes of it depends on the code that follows."""

    marked = (bool, int, str, type(None))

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
        path = it.place().path
        skips = self.watch.may_skip(taken, path)
        if (skips or self.watch.may_skip(other, path)) and not self.watch.is_superseded(self, path):
            self.decides_skip(skips=skips)
        self.watch.mark_untouched(it.frame, other)
        return it.run(taken)

    def decides_skip(self, *, skips: bool) -> None:
        if skips or self.outcome == "crashes":
            self.report("skips" if self.outcome != "crashes" else "crashes")
        else:
            self.watch.await_test(replace(self, owner=self.watch.owner), self.module)

    def report(self, outcome: Outcome) -> None:
        """Whether a stub makes a guard skip is left to a run in which every package is installed."""
        if outcome not in self.settled and outcome != "skips":
            is_conditional = any(self.watch.stub_in(self.guard.name, each) is None for each in options(self.module))
            told = "unsure" if self.stub.is_guessed else outcome
            self.watch.events.append(
                GuardOutcome(self.guard, told, self.stub, self.watch.py.it.entry.name, is_conditional)
            )
        self.settled.add(outcome)


class StubWatch(StubRegistry):
    def __init__(self, py: Python) -> None:
        super().__init__(py)
        self.events: list[GuardOutcome] = []
        self.loading = ""
        """The test module or conftest that the runner is loading."""
        self.has_skipped = False
        """Whether the last test or file to end was skipped."""
        self.skips_stubs = False
        """A plugin makes `importorskip` skip on a stub."""
        self.is_guard: Callable[[Sequence[Place]], bool] = lambda places: False
        """Whether a look for a module, at the end of these calls, decides a skip."""
        self._state = Obj()
        self._conditions: dict[Value, list[Encounter]] = {}
        self._asked_in: dict[Function | None, Origin] = {}
        self._answered: tuple[ir.Node | None, list[Value]] = None, []
        """The last statement whose calls have met stubs, and what those gave."""
        self._skip_conditions_in = cache(_skip_conditions_in)
        self.optional = OptionalPackages(py)
        py.library.functions["_model.note_skip"] = self._note_skip
        py.library.functions["_model.note_condition"] = self._note_condition
        py.library.functions["pytest.importorskip"] = self._importorskip
        py.library.functions["importlib.util.find_spec"] = self._find_spec
        py.library.functions["importlib.find_loader"] = py.library.functions["pkgutil.find_loader"] = self._find_spec

    @property
    def owner(self) -> str:
        return "" if self.py.it.entry.is_test else self.loading

    # What the import system reports.

    def may_skip(self, body: ir.Statements, path: str) -> bool:
        """The application may exit, or skip work of its own. That is no guard, unless it asks the runner to skip."""
        function = self.py.it.frame.function
        if function is not None and function.node.name == "pytest_ignore_collect":
            return any(isinstance(node, ir.Return) for node in body)
        return mentions_skip(body) and (
            self.py.process.is_test_code(path) or any(_asks_to_skip(node, self._names_of_pytest(path)) for node in body)
        )

    def _names_of_pytest(self, path: str) -> set[str]:
        """And of its `skip`."""
        outline = unit.outline if (unit := self.py.process.codebase.unit(path)) else ()
        imports = (each for definition in outline for each in definition.facts.imports)
        return {"pytest"}.union(
            each.bound for each in imports if each.module == "pytest" and each.member in (None, "skip")
        )

    def imported(self, name: str, module: Value) -> None:
        py = self.py
        py.process.codebase.shared(PythonPlugin).note_import(py, name)
        if not py.it.catchers or not errors.is_handled(py, py.error("ModuleNotFoundError"), by_name=False):
            return
        guard = Guard("import", name, py.it.place())
        catcher = py.it.catchers[-1]
        skips_at_once = any(self.may_skip(clause.body, catcher.frame.module.path) for clause in catcher.clauses)
        is_awaited = skips_at_once and errors.is_handled(py, py.error("ModuleNotFoundError"), by_name=True)
        # What a distant guard awaits is a missing package. The project's own modules are always there.
        is_awaited = is_awaited and py.imports.locate(name.partition(".")[0]) is None
        is_tried = is_awaited or catcher.frame.module.path == guard.place.path
        if is_tried and (encounter := self._meet(guard, module, is_guard=skips_at_once)):
            self._follow(encounter, module)
            self.mark_untouched(catcher.frame, [node for clause in catcher.clauses for node in clause.body])
            self.mark_untouched(catcher.frame, self._beside_the_import(catcher.frame))
            if skips_at_once:
                encounter.decides_skip(skips=False)

    def decides_skip(self) -> bool:
        frames = list(self.py.it.frames())
        calls = len(list(takewhile(lambda frame: frame.function is not None, frames)))
        return self.is_guard([place_in(frame) for frame in reversed(frames[: calls + 1])])

    def _follow(self, encounter: Encounter, result: Value) -> None:
        """Marks what the guard's result decides, to see whether that is a skip."""
        it = self.py.it
        origin = it.origin()._replace(influence=encounter)
        frame = next(it.frames())
        frame.influence = self._asked_in[frame.function] = origin
        for option in options(result):
            it.influenced[option] = origin

    def _beside_the_import(self, frame: Frame) -> Sequence[ir.Node]:
        """The calls in a module's `try` that follow from the import, as `BACKENDS.append("redis")` does."""
        unit = self.py.process.codebase.unit(frame.module.path) if frame.function is None else None
        tries = (node for node in (unit.body.statements() if unit else ()) if isinstance(node, ir.Try))
        around = (node for node in tries if frame.statement in node.body)
        return [each for node in around for each in (*node.body, *node.otherwise) if isinstance(each, ir.Evaluate)]

    def note_answer(self, function: Function, result: Value) -> Value:
        """What a function gives after its guard has met a stub tells of that, however it is worked out."""
        it, origin = self.py.it, self._asked_in.pop(function, None)
        if origin is not None and type(result) is Const and origin.marks(result.value):
            result = result if it.influence_on(result) else Const(result.value, origin)
        if self._stubs and (encounters := self._behind([result])):
            asking, path = it.frame.statement, it.frame.module.path
            if isinstance(asking, ir.If) and isinstance(asking.test, ir.Logical) and self.may_skip(asking.then, path):
                for encounter in encounters:
                    encounter.decides_skip(skips=False)
            statement, answers = self._answered
            self._answered = it.frame.statement, [*(answers if statement is it.frame.statement else ()), result]
        return result

    def mark_untouched(self, frame: Frame, passed_over: Iterable[ir.Node]) -> None:
        """The variables that would have changed without the module tell of it too."""
        it = self.py.it
        origin = it.frame.influence
        changed = (name for node in passed_over for name in _changed_by(node))
        for name in changed if origin is not None else ():
            scope = frame.scope if name in frame.scope.slots else frame.module
            value = current(scope.slots.get(name, MISSING))
            if type(value) is Const:
                it.heap.write(scope, name, Const(value.value, origin))
            elif value.is_container and origin is not None:
                it.influenced[value] = origin

    def _meet(self, guard: Guard, module: Value, *, is_guard: bool = True) -> Encounter | None:
        stub, it = self.first_stub(guard.name, module), self.py.it
        if is_guard:
            self.optional.note_guard(guard.name)
        is_barred = stub is not None and stub is self.stub_in(guard.name, NONE)
        if stub is not None and not is_barred and not self.optional.is_vouched_for(guard.name, module):
            return Encounter(self, guard, stub, module, self.owner)
        if guard.kind in ("import", "importorskip") and (encounter := self._meet_through(guard)):
            return encounter
        if is_guard and (guard.kind != "find_spec" or self.decides_skip()):
            events = [GuardOutcome(guard, "unsure", stub, it.entry.name) for stub in self.unnamed(guard.name)]
            self.events += events
            if not events and not self.has_ever_stubbed(guard.name):
                self.events.append(GuardOutcome(guard, "unaffected", None, it.entry.name))
        return None

    def _meet_through(self, guard: Guard) -> Encounter | None:
        """With a stub that the guarded module needs."""
        return None

    # The guards.

    def _load_for_importorskip(self, name: str) -> Value:
        return self.py.imports.load(name)

    def _importorskip(self, py: Python, arguments: Arguments) -> Value:
        return py.it.each(arguments.get(0, "modname"), lambda name: self._import_or_skip(name, arguments))

    def _import_or_skip(self, spelt: Value, arguments: Arguments) -> Value:
        py, name = self.py, string(spelt)
        if name is None:
            return py.imports.load_computed(spelt)
        guard = Guard("importorskip", name, py.it.place())
        loaded: list[Value] = []

        def skip(_: Value) -> None:
            raise self._skip()

        expected = arguments.get(None, "exc_type", NONE)
        expected = py.builtins.cls("ModuleNotFoundError") if is_none(expected) else expected
        guarded(py.it, lambda: loaded.append(self._load_for_importorskip(name)), [Clause(expected, skip)])
        module = loaded[0]
        py.process.codebase.shared(PythonPlugin).note_import(py, name)
        encounter = self._meet(guard, module)
        if encounter is None:
            return module
        if encounter.guard.through:
            self.await_test(encounter, encounter.module)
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

    def withdraw(self, guard: Guard) -> None:
        """The guard hasn't let the run go on after all."""
        for encounter in [each for each in self._state.slots if isinstance(each, Encounter) and each.guard == guard]:
            self.py.it.heap.write(self._state, encounter, MISSING)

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
        return found is not None and wanted is not None and _is_older(found, wanted)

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
        if crashes and self.decides_skip():
            # The error comes before any branch could show that it is a guard.
            encounter.report("crashes")
        return answer

    def note_found_in_table(self, name: str, answer: Value) -> Value:
        """`name in sys.modules` spares a guard its `find_spec`."""
        module = current(self.py.imports.modules.slots.get(name, MISSING))
        encounter = self._meet(Guard("sys.modules", name, self.py.it.place()), module, is_guard=False)
        if encounter is None:
            return answer
        self._follow(encounter, Obj())
        origin = next(self.py.it.frames()).influence
        return lift(self.py.it, lambda each: Const(each.value, origin) if type(each) is Const else each, answer)

    def _real_spec(self, name: Value, module: Value) -> Value:
        if module is MISSING:
            return imports.find_spec(self.py, name)
        return NONE if is_none(module) else self.py.it.unknown("it is the spec of an imported module", truth=True)

    # What the runner reports.

    def heeds_hook(self) -> bool:
        """Whether the skip mark that a hook is adding counts, although the flag doesn't decide it."""
        return False

    def _note_skip(self, py: Python, arguments: Arguments) -> Value:
        for encounter, module in self._state.slots.items():
            if isinstance(encounter, Encounter):
                encounter.is_detected |= any(self.stub_in(encounter.guard.name, each) for each in options(module))
        return NONE

    def _note_condition(self, py: Python, arguments: Arguments) -> Value:
        """Finds the guards among the operands of a `skipif`, whose own value may no longer show them."""
        frame = next(py.it.frames(), None)
        if frame is not None and self._stubs:
            answers = self._answered[1] if self._answered[0] is frame.statement else ()
            self._conditions[arguments.get(0)] = self._behind((*self._operands(frame.node, frame.scope), *answers))
        return NONE

    def _operands(self, condition: ir.Node, scope: Scope) -> Iterator[Value | None]:
        """The variables in it, and those that its module has made them of, as in `READY = HAS_X and HAS_Y`."""
        module, names = scope.module, list(dict.fromkeys(_names_in(condition)))
        unit = self.py.process.codebase.unit(module.path)
        assigned = (node for node in (unit.body.statements() if unit else ()) if isinstance(node, ir.Assign))
        for node in reversed([node for node in assigned if isinstance(node.value, (ir.Logical, ir.Operation))]):
            if isinstance(node.target, ir.Name) and node.target.name in names:
                names += _names_in(node.value)
        values = [scope.slots.get(name) or module.slots.get(name) for name in names]
        modules = [each for each in values if isinstance(each, Module)]
        return chain(values, (each.slots.get(name) for name in _attributes_in(condition) for each in modules))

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
        bodies = [] if unit is None else [unit.body, test.node.body] if self._has_skips(test) else [unit.body]
        for condition in chain.from_iterable(map(self._skip_conditions_in, bodies)):
            for encounter in self._behind(self._operands(condition, module)):
                if not self.is_superseded(encounter, module.path):
                    encounter.decides_skip(skips=False)

    def _has_skips(self, test: Function) -> bool:
        """False spares the reading of its body."""
        return True

    def has_open_guards(self, test_module: str) -> bool:
        """Whether a guard that ran as the module was loaded has yet to meet a test."""
        waiting = (each for each in self._state.slots if isinstance(each, Encounter) and "fooled" not in each.settled)
        return any(each.owner == test_module for each in waiting)

    def holds_everywhere(self, answer: Value) -> bool:
        """Whether nothing has influenced it, but a stub in a run that has every package."""
        origin = self.py.it.influence_on(answer)
        return origin is None or (self.optional.are_installed and isinstance(origin.influence, Encounter))

    def waiting(self) -> set[Encounter]:
        return {each for each in self._state.slots if isinstance(each, Encounter)}

    def note_collected(self, earlier: set[Encounter]) -> None:
        """A hook that could leave a file out hasn't, so the guards that it has met since are fooled."""
        for encounter in [each for each in self._state.slots if isinstance(each, Encounter) and each not in earlier]:
            encounter.report("fooled")

    def settle(self, owners: tuple[str, ...], *, skipped: bool) -> None:
        """A test has ended, or a module was skipped: the guards before it let it go on, or not."""
        for encounter, module in list(self._state.slots.items()):
            if isinstance(encounter, Encounter) and (encounter.owner in owners or not encounter.owner):
                if skipped:
                    encounter.report("skips")
                elif not encounter.is_detected or self.first_stub(encounter.guard.name, module):
                    encounter.report("fooled")
                if not encounter.owner:
                    self.py.it.heap.write(self._state, encounter, MISSING)
        self.has_skipped = skipped


def _skip_conditions_in(body: ir.Body) -> list[ir.Node]:
    return [node.test for node in body.statements() if isinstance(node, ir.If) and mentions_skip(node.then)]


def _asks_to_skip(node: ir.Node, of_pytest: set[str]) -> bool:
    callee = node.callee if isinstance(node, ir.Call) else None
    runner = callee.target if isinstance(callee, ir.Attribute) and callee.name == "skip" else callee
    if isinstance(runner, ir.Name) and runner.name in of_pytest:
        return True
    is_named = isinstance(node, (ir.Name, ir.Attribute)) and node.name in ("SkipTest", "skipTest")
    return is_named or any(_asks_to_skip(each, of_pytest) for each in ir.children(node))


def _changed_by(statement: ir.Node) -> Iterator[str]:
    """The variable that it assigns, stores in or calls a method of."""
    node = statement.target if isinstance(statement, ir.Assign) else None
    if isinstance(statement, ir.Evaluate) and isinstance(statement.value, ir.Call):
        node = statement.value.callee
    elif isinstance(statement, ir.Evaluate) and isinstance(statement.value, ir.Operation):
        node = statement.value  # A comprehension's step.
    return islice(_names_in(node), 1) if node is not None else iter(())


def _attributes_in(node: ir.Node) -> Iterator[str]:
    if isinstance(node, ir.Attribute):
        yield node.name
    for child in ir.children(node):
        yield from _attributes_in(child)


def _names_in(node: ir.Node) -> Iterator[str]:
    if isinstance(node, ir.Name):
        yield node.name
    for child in ir.children(node):
        yield from _names_in(child)


def _is_older(found: str, wanted: str) -> bool:
    try:
        return Version(found) < Version(wanted)
    except InvalidVersion:  # pytest raises it too, so the test doesn't go on.
        return True
