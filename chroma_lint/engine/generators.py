"""Generators. One is either run to its end for its elements, or stepped, as a fixture or context manager is."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from chroma_lint.engine import ir
from chroma_lint.engine.calls import activate, enters_application, in_application
from chroma_lint.engine.containers import Seq, contents
from chroma_lint.engine.exceptions import ANY_ERROR, leave_name, shielded
from chroma_lint.engine.flow import DEAD, Frame, Jump, Raised, fork
from chroma_lint.engine.footprint import Trait
from chroma_lint.engine.holdings import leads_to
from chroma_lint.engine.joins import join, or_default
from chroma_lint.engine.originals import objects_among
from chroma_lint.engine.searching import names_bound_by, nodes_among
from chroma_lint.engine.values import (
    MISSING,
    NONE,
    Arguments,
    Cause,
    Function,
    Items,
    Marker,
    Native,
    Obj,
    Scope,
    Unknown,
    Value,
)

if TYPE_CHECKING:
    from chroma_lint.engine.interpreter import Interpreter

_STOP = Marker("STOP")
_RESULT = Marker("RESULT")
_CHANGES = Trait.ALTERS_PROCESS | Trait.LASTS | Trait.REBINDS
_RECEIVE = ir.invented("receive")


class _Stop(Value):
    """Where a generator is suspended: at a statement that yields, or at its end."""

    __slots__ = ("statement",)

    def __init__(self, statement: ir.Statement | None) -> None:
        self.statement = statement

    @property
    def name(self) -> int:
        """Tells it from another when a write is described."""
        return self.statement.line if self.statement else 0

    def identity(self) -> Hashable:
        return (_Stop, self.statement)


_ENDED = _Stop(None)


class Generator(Obj):
    __slots__ = ("function", "is_dropped_after_a_step", "is_held_by_a_loop", "scope")
    position = _STOP

    def __init__(self, function: Function, scope: Scope) -> None:
        Obj.__init__(self)
        self.function = function
        self.scope = scope
        self.is_dropped_after_a_step = self.is_held_by_a_loop = False

    @property
    def result(self) -> Value:
        """What it returned."""
        return or_default(self.slots.get(_RESULT, MISSING), NONE)

    def _note_result(self, it: Interpreter, ends: Sequence[Jump]) -> None:
        if returned := [end.value for end in ends if end.kind == "return"]:
            it.heap.write(self, _RESULT, join(returned))
            it.entry.raised.add(objects_among(returned))

    @property
    def can_be_stepped(self) -> bool:
        return _manner(self.function.node)[0]

    def must_be_stepped(self, it: Interpreter, loop: ir.ForEach) -> bool:
        """Whether it may matter that the loop's body runs between its yields, and it can be stopped at each of them."""
        node = self.function.node
        return self.has_effects(it) or (self.can_be_stepped and _reads_state(node) and _may_write_state(loop))

    def has_effects(self, it: Interpreter) -> bool:
        """False if it can't be stepped in any case."""
        can_stop, has_effects = _manner(self.function.node)
        if self.function.closure.module.is_model:
            held = (each for value in self.scope.slots.values() for each in (value, *contents(value)))
            sources = (each for each in held if isinstance(each, Generator))
            has_effects = has_effects or any(each.has_effects(it) for each in sources)
        return can_stop and (has_effects or leads_to(self, it.wanted))

    def note_running_ahead(self, it: Interpreter) -> None:
        """It is run to its end before a loop's first round, which would have seen what it changes on the way."""
        node, module = self.function.node, self.function.closure.module
        if _manner(node)[1] and not module.is_model and it.reach.footprint(module.path, node.line).traits & _CHANGES:
            cause = Cause(f"{node.name}() can't be followed from one of its values to the next", it.place())
            it.note_gap(cause, it.entry.targets & it.reach.at(cause.place.path, cause.place.line))

    def step(self, it: Interpreter, sent: Value | None = None, *, thrown: Value | None = None) -> Value:
        """Runs to the next yield and gives its value, or MISSING at the end. What is sent is unknown by default."""

        def run(stop: Value) -> Value:
            if type(stop) is Unknown:  # A skipped call may have taken any number of its values.
                found = join([*self.drain(it).all(), MISSING], stop.doubt)
                it.heap.write(self, _STOP, stop.derived())
                return found
            if thrown is not None and (stop is MISSING or stop is _ENDED):
                raise Raised(thrown)
            frame = Frame(self.scope, self.function, it.frame, len(it.heap.trail))
            frame.suspends = True
            ends = activate(it, frame, self._resume(it, stop, sent, thrown))
            self._note_result(it, ends)
            stops = [_Stop(end.statement) if end.kind == "yield" else _ENDED for end in ends]
            it.heap.write(self, _STOP, join(stops))
            return join(end.value if end.kind == "yield" else MISSING for end in ends)

        def go_on() -> Value:
            found = it.each(self.slots.get(_STOP, MISSING), run)
            if self.is_dropped_after_a_step and thrown is None:
                self.perhaps_close(it)
            return found

        if not enters_application(it, self.function):
            return go_on()
        refills, found = it.entry.refills, self._in_application(it, go_on)
        if it.entry.refills > refills:  # All the rest was given up.
            it.heap.write(self, _STOP, _ENDED)
        return found

    @property
    def has_clean_up(self) -> bool:
        return _has_clean_up(self.function.node)

    def try_closing(self, it: Interpreter) -> Value:
        """Runs its clean-up, on a path that may not exist and that ends there."""
        if self.has_clean_up:
            self.perhaps_close(it, then=DEAD)
        return NONE

    def perhaps_close(self, it: Interpreter, then: Jump | None = None) -> None:
        def throw() -> None:
            self.step(it, thrown=ANY_ERROR)

        def close() -> Jump | None:
            shielded(it, throw)
            it.heap.write(self, _STOP, _ENDED)
            return then

        if self.slots.get(_STOP) is not _ENDED:
            cause = Cause(f"{self.function.node.name}() may be left before its end, and then cleans up", it.place())
            fork(it, [close, lambda: None], cause)

    def _in_application(self, it: Interpreter, run: Callable[[], Value]) -> Value:
        held = Seq("tuple", Items(tuple(self.scope.slots.values())))
        return in_application(it, self.function, Arguments(more_positional=held), run)

    def drain(self, it: Interpreter) -> Items:
        collected = Seq("list", Items())

        def run(stop: Value) -> None:
            frame = Frame(self.scope, self.function, it.frame, len(it.heap.trail))
            frame.collected = collected
            self._note_result(it, activate(it, frame, self._resume(it, stop, None, None)))

        def finish() -> Value:
            it.for_each(self.slots.get(_STOP, MISSING), run)
            return collected.items

        if not enters_application(it, self.function):
            finish()
            return collected.items
        found = self._in_application(it, finish)
        return found if isinstance(found, Items) else Items((), found)

    def _resume(self, it: Interpreter, stop: Value, sent: Value | None, thrown: Value | None) -> ir.Body:
        def receive(_: Arguments) -> Value:
            if thrown is not None:
                raise Raised(thrown)
            return sent or it.unknown("it is sent into a generator")

        node = self.function.node
        it.heap.write(self, _STOP, _ENDED)
        it.heap.write(self.scope, _RECEIVE, Native("receive", receive))
        if not isinstance(stop, _Stop):
            return node.body
        statement = stop.statement
        return ir.Body(lambda: (statement and _after(node.body.statements(), statement)) or ())


@lru_cache(maxsize=4096)
def _manner(function: ir.Function) -> tuple[bool, bool]:
    """Whether it can be stepped, and whether the body may raise or change what others see."""
    nodes: list[ir.Node] = list(function.body.statements())
    for node in nodes:
        nodes += () if isinstance(node, (ir.Function, ir.Class)) else ir.children(node)
    values = [node.value for node in nodes if isinstance(node, (ir.Evaluate, ir.Assign, ir.Return))]
    blocks = {node.value for node in nodes if isinstance(node, ir.Evaluate)}
    nested = (node for node in nodes if isinstance(node, ir.Block) and node not in blocks)
    can_stop = all(node in values for node in nodes if isinstance(node, ir.Yield)) and not any(map(_yields, nested))
    stores = (node.target for node in nodes if isinstance(node, (ir.Assign, ir.Delete)))
    has_effects = (
        any(isinstance(node, (ir.With, ir.Raise)) or (isinstance(node, ir.Try) and node.cleanup) for node in nodes)
        or any(isinstance(value, ir.Call) for value in blocks)
        or any(map(_is_shared, stores))
    )
    # Every step of a recursive generator would go down through all of its levels.
    is_recursive = any(isinstance(node, (ir.Name, ir.Attribute)) and node.name == function.name for node in nodes)
    return can_stop and not is_recursive, has_effects


@lru_cache(maxsize=4096)
def _has_clean_up(generator: ir.Function) -> bool:
    nodes = nodes_among(generator.body.statements())
    return any(type(node) is ir.With or (type(node) is ir.Try and node.cleanup) for node in nodes)


@lru_cache(maxsize=4096)
def _reads_state(generator: ir.Function) -> bool:
    """Whether what it yields, or when, may hang on more than its own variables."""
    nodes = nodes_among(generator.body.statements())
    own = {name for node in nodes for name in names_bound_by(node)} | {each.name for each in generator.parameters}
    return any(isinstance(node, (ir.Attribute, ir.Index, ir.Call)) for node in nodes) or any(
        isinstance(node, ir.Name) and node.name not in own for node in nodes
    )


@lru_cache(maxsize=4096)
def _may_write_state(loop: ir.ForEach) -> bool:
    """By a statement that is there for its effect."""
    nodes = nodes_among(loop.body)
    stores = (node.target for node in nodes if isinstance(node, (ir.Assign, ir.Delete)))
    effects = (node.value if isinstance(node, ir.Evaluate) else node for node in nodes if type(node) is not ir.Call)
    return any(map(_is_shared, stores)) or any(isinstance(each, (ir.With, ir.Call)) for each in effects)


def _is_shared(target: ir.Expression) -> bool:
    return isinstance(target, (ir.Attribute, ir.Index)) or getattr(target, "binding", "local") != "local"


def _yields(node: ir.Node) -> bool:
    return isinstance(node, ir.Yield) or any(map(_yields, ir.children(node)))


def remaining_name(node: ir.ForEach) -> str:
    """The variable in which a suspended generator keeps what a loop has yet to visit."""
    return ir.invented(f"remaining{id(node.target)}")


def _after(body: ir.Statements, stop: ir.Statement) -> ir.Statements | None:
    """The statements that resume `stop` and run after it, if it lies in `body`."""
    for index, statement in enumerate(body):
        rest = (_receiving(stop),) if statement is stop else _rest_of(statement, stop)
        if rest is not None:
            return (*rest, *body[index + 1 :])
    return None


def _receiving(stop: ir.Statement) -> ir.Statement:
    received = ir.Call(stop.line, 1, ir.Name(stop.line, _RECEIVE), ())
    return replace(stop, value=received) if isinstance(stop, (ir.Assign, ir.Evaluate, ir.Return)) else stop


def _rest_of(node: ir.Statement, stop: ir.Statement) -> ir.Statements | None:
    if isinstance(node, ir.If):
        return _after(node.then, stop) or _after(node.otherwise, stop)
    if isinstance(node, ir.Evaluate) and isinstance(node.value, ir.Block):
        return _after(node.value.body, stop)
    if isinstance(node, ir.Nested):
        return _after(node.body, stop)
    if isinstance(node, ir.With) and (rest := _after(node.body, stop)):
        return (ir.With(node.line, ir.Name(node.line, leave_name(node)), None, rest),)
    if isinstance(node, (ir.While, ir.ForEach)):
        rest = _after(node.body, stop)
        return (_finish_round(node, rest),) if rest else _after(node.otherwise, stop)
    if isinstance(node, ir.Try):
        if rest := _after(node.body, stop):
            return (replace(node, body=rest),)
        for block in (*(handler.body for handler in node.handlers), node.otherwise):
            if rest := _after(block, stop):
                return (ir.Try(node.line, rest, cleanup=node.cleanup),)
        return _after(node.cleanup, stop)
    return None


def _finish_round(loop: ir.While | ir.ForEach, rest: ir.Statements) -> ir.Statement:
    """A loop of one round, so that `break` and `continue` keep their meaning, and then the later rounds."""
    line = loop.line
    if isinstance(loop, ir.While):
        later: ir.Statements = (*loop.step, loop)
    else:
        later = (replace(loop, iterable=ir.Name(line, remaining_name(loop))),)
    once = ir.Sequence(line, "tuple", (ir.Argument(line, ir.Constant(line, None)),))
    return ir.ForEach(line, ir.Name(line, ir.invented("once")), once, rest, later, loop.label)
