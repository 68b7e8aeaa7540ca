"""The state of one abstract run, and the operations that everything else builds on."""

from __future__ import annotations

import os
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial, reduce
from itertools import islice
from operator import or_

from chroma_lint.engine import calls, ir, later_uses, libraries, statements
from chroma_lint.engine.circles import Circles
from chroma_lint.engine.effort import CUT_SHORT, EXACT, GLANCE, Budget, Effort, OutOfFuel
from chroma_lint.engine.exceptions import ANY_ERROR, LIBRARY_ERROR, Catcher
from chroma_lint.engine.expressions import EVALUATORS
from chroma_lint.engine.flow import Frame, Jump, fork_values
from chroma_lint.engine.heap import OF_LIBRARIES, Heap
from chroma_lint.engine.joins import join_items
from chroma_lint.engine.journal import BOOKKEEPING, Maker, journal
from chroma_lint.engine.language import Language, Reach
from chroma_lint.engine.lifetimes import Entry, Outside, Spent, Trove
from chroma_lint.engine.load_order import LoadOrder
from chroma_lint.engine.narrowing import BOOLEANS, relate, take
from chroma_lint.engine.skipping import Skip
from chroma_lint.engine.statements import RUNNERS
from chroma_lint.engine.values import (
    NONE,
    Arguments,
    Bound,
    Cause,
    Choice,
    Const,
    Function,
    Items,
    Module,
    Native,
    Obj,
    Origin,
    Scope,
    Text,
    Unknown,
    Value,
    current,
)
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.results import Place, Step, Trace

_INTERNAL_ERROR = "chroma-lint had an internal error"
_NODES_IN_A_SUBJECT = 6


class TooMuchToLoad(BaseException):
    """The modules of a job take more steps than it has. Nothing but the job's own caller can go on from there."""

    def __init__(self, flag: str | None) -> None:
        """`flag` is what the flag had been set to by then."""
        self.flag = flag


@dataclass(frozen=True, slots=True)
class Gap:
    """A place where the analysis gave up, and the targets that a run might get to from there."""

    cause: Cause
    targets: int
    entry: str
    trace: Trace
    flag: str | None = None
    """What the flag had been set to by then."""
    is_for_one_name: bool = False
    """It stands for one use of a lost value, rather than for all that the value may be."""

    @property
    def is_internal_error(self) -> bool:
        return self.cause.reason.startswith(_INTERNAL_ERROR)


class Interpreter:
    language: Language

    def __init__(self, reach: Reach) -> None:
        self.reach = reach
        self.outside, self.spent, self.entry = Outside(), Spent(), Entry()
        self.heap = Heap()
        self.frame = Frame(Module("", "", is_model=True), None, None, 0)
        self.catchers: list[Catcher] = []
        self.is_surviving = False
        """A model goes on whatever the running code raises, as a web server does, without being a catcher."""
        self.active: dict[Function, list[calls.Activation]] = {}
        self.depth = 0

        self.doubt: Cause | None = None
        """Why the current path may not exist."""
        self.uncertainty = 0
        """How many undecided conditions the current path depends on."""
        self.influenced: dict[Value, Origin] = {}
        self.decorating: ir.Node | None = None
        self.assertions_fail = False
        """Off, a false assertion is put down to the analysis and the path goes on."""

        self.steps = 0
        self.forks = 0
        self.fuel_limit = 0
        self.wanted = -1
        """The targets that are still worth looking for, as bits."""
        self.possible = -1
        """Those that the process can still get to. No other lies behind a gap."""
        self.effort = Effort(EXACT, EXACT)
        self.budget, self.began = EXACT, 0
        """Of the running entry point or module, which began at that step."""
        self.skipped: dict[Cause, Skip] = {}
        """The calls that this entry point skipped, by the cause that their results carry."""
        self.left_with_libraries = Obj()
        """By package, or by a library object's keeper: the results of skipped calls that may have handed it code."""
        with journal.making(OF_LIBRARIES):
            self.on_record = Trove()
            """What mocks and loggers were handed that outlives the test or the module."""
        self.circles = Circles(self.heap)
        self.absent: set[Cause] = set()
        """Those of the imports of files that the project lacks. Each left its own gap, perhaps while modules loaded."""
        self.tries_again = False
        """The test will start over if it comes to need a function that it skipped."""
        self.perhaps_loaded: dict[tuple[str, Cause], Callable[[], None]] = {}
        """For the modules that those may have loaded, what to do once one is loaded for certain."""
        self.load_order = LoadOrder(self)
        with journal.making(Maker(BOOKKEEPING)):
            self.modules = Obj()
            """The project's modules that have been loaded, by path."""
        self._copies: dict[str, Obj] = {}

        self.watched: dict[Place, Callable[[Value, Arguments], Value]] = {}
        """Calls that are made by a watcher, which is handed the callee."""
        self.watched_lines: set[int] = set()
        self.gaps: dict[tuple[Cause, int], Gap] = {}

    def evaluate(self, node: ir.Expression) -> Value:
        return EVALUATORS[type(node)](self, node)

    def run(self, body: ir.Statements) -> Jump | None:
        frame = self.frame
        for statement in body:
            self.steps += 1
            if self.steps > self.fuel_limit:
                raise OutOfFuel
            frame.node = frame.statement = statement
            if body is frame.top:
                frame.influence = None
                if ir.only_defines(statement):
                    self.steps -= 1  # So that a new function doesn't change how the others are followed.
                elif journal.maker is not None and journal.maker.home == frame.module.path:
                    journal.maker.begin(_subject_of(statement))
            jump = RUNNERS[type(statement)](self, statement)
            if self.heap.log is not None:
                self.language.let_threads_write()
            if jump is not None:
                return jump
        return None

    def assign(self, target: ir.Expression, value: Value) -> None:
        statements.assign(self, target, value)

    def call(self, callee: Value, arguments: Arguments) -> Value:
        self.steps += 1
        if type(callee) is Bound:
            return self.call(callee.function, arguments.after(callee.receiver))
        if type(callee) is Function:
            return self.language.call(callee, arguments)
        if type(callee) is Unknown:
            return libraries.call_unknown(self, callee, arguments)
        if type(callee) is Choice:
            return self.each(callee, lambda option: self.call(option, arguments))
        frame = self.frame
        if frame.nested_calls >= calls.MAX_NESTED_CALLS:
            return calls.cut_nesting(self, callee, arguments)
        for argument in arguments.positional:
            if argument.is_open:
                later_uses.may_look([argument])
        frame.nested_calls += 1
        try:
            return callee.run(arguments) if type(callee) is Native else self.language.call(callee, arguments)
        finally:
            frame.nested_calls -= 1

    def apply(self, callee: Value, *positional: Value, **keywords: Value) -> Value:
        return current(self.call(callee, Arguments(list(positional), keywords)))

    def each(self, value: Value, action: Callable[[Value], Value]) -> Value:
        """Does something that may have effects for each option of a value, each on a path of its own."""
        if not value.is_open:
            return action(value)
        value = current(value)
        if type(value) is not Choice:
            return action(value)
        choice = value
        self.steps += len(choice.options)
        if self.steps > self.fuel_limit:
            raise OutOfFuel
        outcomes: list[Value] = []

        def path(option: Value) -> Value:
            take(self, choice, option)
            outcomes.append(current(action(current(option))))
            return outcomes[-1]

        result = fork_values(self, [partial(path, option) for option in choice.options], choice.doubt)
        if type(result) is Choice and len(outcomes) == len(choice.options) and result not in outcomes:
            relate(self, result, choice, outcomes)
        return result

    def for_each(self, value: Value, action: Callable[[Value], object]) -> None:
        def act(option: Value) -> Value:
            action(option)
            return NONE

        self.each(value, act)

    def truth(self, value: Value) -> bool | None:
        if value.is_open:
            value = current(value)
        if type(value) is Unknown:
            return value.truth
        if type(value) is Choice:
            first = None if value.options is BOOLEANS else self.truth(value.options[0])
            return None if first is None or any(self.truth(each) is not first for each in value.options[1:]) else first
        if type(value) is Text:
            return any(isinstance(part, str) or part.truth for part in value.parts) or None
        return self.language.truth(value)

    def to_text(self, value: Value) -> Value:
        if value.is_open:
            later_uses.may_look([value])
        return self.each(value, self.language.to_text)

    def iterate(self, value: Value) -> Items:
        value = current(value)
        if value.is_open:
            later_uses.may_run([value])
        if type(value) is not Choice:
            return self.language.iterate(value)
        found: list[Items] = []
        self.for_each(value, lambda option: found.append(self.language.iterate(option)))
        return join_items(found, value.doubt, value.place)

    def get_attribute(self, target: Value, name: str) -> Value:
        if type(target) is Choice:
            return self.each(target, lambda option: self.language.get_attribute(option, name))
        if target.is_open:
            later_uses.may_run([target])
        return current(self.language.get_attribute(target, name))

    def set_attribute(self, target: Value, name: str, value: Value) -> None:
        if target.is_open:
            later_uses.may_run([target])
            self.for_each(target, lambda option: self.language.set_attribute(option, name, value))
        else:
            self.language.set_attribute(target, name, value)

    def get_item(self, target: Value, key: Value) -> Value:
        if not target.is_open:
            return current(self.language.get_item(target, key))
        later_uses.may_run([target])
        return current(self.each(target, lambda option: self.language.get_item(option, key)))

    def set_item(self, target: Value, key: Value, value: Value) -> None:
        if target.is_open:
            later_uses.may_run([target])
            self.for_each(target, lambda option: self.language.set_item(option, key, value))
        else:
            self.language.set_item(target, key, value)

    @contextmanager
    def detached(self) -> Iterator[None]:
        """Runs code that the current path's handlers and doubts don't apply to."""
        saved = self.catchers, self.doubt, self.decorating
        self.catchers, self.doubt, self.decorating = [], None, None
        try:
            yield
        finally:
            self.catchers, self.doubt, self.decorating = saved

    def copies_of(self, path: str) -> list[Module]:
        """A file may have been loaded several times, under other names or anew. Code of each may still run."""
        loaded = dict.keys(self._copies[path].slots) if path in self._copies else ()
        return [each for each in loaded if type(each) is Module]

    @contextmanager
    def loading(self, module: Module) -> Iterator[None]:
        """A module's body has fuel of its own, so that it goes the same way whoever imports it."""
        if dict.get(self.modules.slots, module.path) is not module:
            if module.path not in self._copies:
                with self.heap.timeless(), journal.making(Maker(BOOKKEEPING)):
                    self._copies[module.path] = Obj()
            self.heap.write(self._copies[module.path], module, module)
            self.heap.write(self.modules, module.path, module)
        self.check_loading_steps()
        steps, inspecting = self.steps, self.spent.inspecting
        outer = self.entry, self.effort, self.wanted, self.heap.work, self.fuel_limit, self.budget, self.began
        self.entry = Entry(self.entry.name, self.entry.trace, self.reach.sites)
        self.effort, self.wanted = self.effort.for_a_module(), -1
        self.refuel(self.effort.module)
        try:
            yield
        finally:
            self.spent.loading += self.steps - steps
            if module.name == "__main__":
                self.spent.on_scripts += self.steps - steps + self.spent.inspecting - inspecting
            self.steps, self.spent.inspecting = steps, inspecting
            self.entry, self.effort, self.wanted, self.heap.work, self.fuel_limit, self.budget, self.began = outer

    def check_loading_steps(self) -> None:
        if self.spent.loading > self.effort.loading:
            raise TooMuchToLoad(self.outside.flag())

    def refuel(self, budget: Budget) -> None:
        self.budget, self.began, self.heap.work = budget, self.steps, 0
        self.fuel_limit = self.steps + 2 * budget.fuel

    def refill(self) -> None:
        """A quarter of the fuel again, for what the test does after a call that was given up."""
        self.entry.refills, self.began = self.entry.refills + 1, self.steps - self.budget.fuel * 3 // 4
        self.fuel_limit = self.began + 2 * self.budget.fuel

    def note_imports(self, paths: Container[str]) -> None:
        due = {key: action for key, action in self.perhaps_loaded.items() if key[0] in paths}
        for key in due:
            del self.perhaps_loaded[key]
        for action in {cause: action for (_, cause), action in due.items()}.values():
            action()

    def may_raise(self, exception: Value) -> None:
        """Notes that another path raises here, while this one goes on."""
        if self.catchers and not (self.budget is GLANCE and (self.doubt or exception in (LIBRARY_ERROR, ANY_ERROR))):
            for option in exception.options if type(exception) is Choice else (exception,):
                self.catchers[-1].note(self, option)

    def influence_on(self, value: Value) -> Origin | None:
        if type(value) is Const:
            return value.origin if value.origin is not None and value.origin.influence is not None else None
        return self.influenced.get(value) if self.influenced else None

    def is_short_of_fuel(self, loop_began: int) -> bool:
        """Never in a model, whose loops set objects up and lose their meaning when they are summed up."""
        if self.steps - loop_began <= self.budget.loop or self.frame.module.is_model:
            return False
        journal.notes.add(CUT_SHORT)
        return True

    def frames(self) -> Iterator[Frame]:
        """The frames of the project's own code, innermost first."""
        frame: Frame | None = self.frame
        while frame is not None:
            if not frame.module.is_model:
                yield frame
            frame = frame.caller

    def place(self) -> Place:
        frame: Frame | None = self.frame
        while frame is not None:
            if not frame.module.is_model:
                return place_in(frame)
            frame = frame.caller
        return self.entry.trace[-1].place if self.entry.trace else Place("", 0)

    def origin(self, note: str = "") -> Origin:
        place = self.place()
        return Origin(place.path, place.line, note)

    def trace(self, last_note: str) -> Trace:
        """The way from the entry point to the current place, where `last_note` says what happens."""
        steps: list[Step] = []
        action = last_note
        for frame in self.frames():
            name = frame.module.path if frame.function is None else _name_of(frame.function)
            place = place_in(frame)
            if steps and self.doubt is not None and self.doubt.place[:2] == place[:2]:
                action = action.replace("calls ", "may call ", 1)
            steps.append(Step(place, f"{name} {action}"))
            action = f"imports {name}" if frame.function is None else f"calls {name}()"
        return (*self.entry.trace, *reversed(steps))

    def unknown(self, reason: str, *, doubtful: bool = False, lost: bool = False, truth: bool | None = None) -> Unknown:
        return Unknown(Cause(reason, self.place()), doubtful=doubtful, lost=lost, truth=truth)

    def note_gap(self, cause: Cause, targets: int, *, is_for_one_name: bool = False) -> None:
        targets &= self.possible
        if (cause, targets) not in self.gaps and (targets or cause.reason.startswith(_INTERNAL_ERROR)):
            trace = self.trace("can't be followed from here")
            self.gaps[cause, targets] = Gap(
                cause, targets, self.entry.name, trace, self.outside.flag(), is_for_one_name
            )

    def behind_gaps(self) -> int:
        """The targets about which a further gap of this entry point would say nothing new."""
        same = (self.entry.name, self.outside.flag())
        return reduce(or_, (gap.targets for gap in self.gaps.values() if (gap.entry, gap.flag) == same), 0)

    def note_contradiction(self, what: str) -> None:
        """On a path that hangs on something undecided, it only shows that the path doesn't exist."""
        if self.entry.is_test and self.doubt is None and not self.uncertainty and self.entry.contradiction is None:
            self.entry.contradiction = Cause(f"{what}, so the test may really go another way", self.place())

    def give_up(self, reason: str, targets: int, remedy: str = "") -> Unknown:
        """Records a gap, and gives the value of whatever wasn't followed."""
        cause = Cause(reason, self.place(), remedy)
        self.note_gap(cause, targets)
        return Unknown(cause, doubtful=True, lost=True)

    def recover(self, error: Exception, frame: Frame) -> Unknown:
        """Turns a failure to run a frame into a gap."""
        if isinstance(error, Unreadable):
            self.outside.unreadable(frame.module.path, error)
            reason, remedy = f"{frame.module.path} can't be analysed: {error.reason}", ""
        elif os.environ.get("CHROMA_LINT_DEBUG"):
            raise RuntimeError(f"internal error at {frame.module.path}:{frame.node.line}") from error
        else:
            reason, remedy = f"{_INTERNAL_ERROR} ({type(error).__name__}: {error})", "Please report this as a bug."
        owner = next(self.frames(), frame)
        line = owner.node.line if owner.function is not None else 0
        return self.give_up(reason, self.reach.at(owner.module.path, line), remedy)


def _subject_of(statement: ir.Statement) -> str:
    """Its first few words."""
    nodes: list[ir.Node] = [statement]
    for node in islice(nodes, _NODES_IN_A_SUBJECT):  # which grows
        nodes += islice(ir.children(node), _NODES_IN_A_SUBJECT)
    return ".".join(name for node in nodes[:_NODES_IN_A_SUBJECT] if (name := getattr(node, "name", "")))


def _name_of(function: Function) -> str:
    """`Store.connect` for a method."""
    home, owner = function.home, function.node.owner
    if isinstance(home, Scope) and home.parent is function.closure:
        owner = getattr(home, "name", "")
    return f"{owner}.{function.node.name}" if owner else function.node.name


def place_in(frame: Frame) -> Place:
    node = frame.node
    return Place(frame.module.path, node.line, node.column if type(node) is ir.Call else 1)
