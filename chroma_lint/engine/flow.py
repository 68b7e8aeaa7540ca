"""Paths: how they split on an undecided condition, leave early, and meet again."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from chroma_lint.engine import ir
from chroma_lint.engine.heap import Snapshot, Span
from chroma_lint.engine.joins import join
from chroma_lint.engine.values import NONE, Cause, Clock, Function, Origin, Scope, Value, current

if TYPE_CHECKING:
    from chroma_lint.engine.containers import Seq
    from chroma_lint.engine.interpreter import Interpreter


@dataclass(slots=True, eq=False)
class Jump:
    """How a statement ends, other than by falling through. `dead`: every path has left by a parked exit."""

    kind: Literal["return", "break", "continue", "yield", "dead"]
    value: Value = NONE
    label: str | None = None
    statement: ir.Statement | None = None


DEAD = Jump("dead")
Branch = Callable[[], Jump | None]


class Raised(Exception):
    """The current path raises an exception."""

    def __init__(self, value: Value) -> None:
        self.value = value


@dataclass(slots=True, eq=False)
class Exit:
    """A path that jumped while another went on. It waits here until control arrives where it jumped to."""

    jump: Jump
    state: Snapshot


class Frame:
    __slots__ = (
        "caller",
        "collected",
        "elsewhere",
        "exits",
        "function",
        "handling",
        "influence",
        "landings",
        "module",
        "nested_calls",
        "node",
        "scope",
        "start",
        "statement",
        "suspends",
        "top",
    )

    def __init__(self, scope: Scope, function: Function | None, caller: Frame | None, start: int) -> None:
        self.scope = scope
        self.module = scope.module
        self.function = function
        self.caller = caller
        self.start = start
        """The position in the trail that the states of `exits` are relative to."""
        self.landings: dict[str, int] = {}
        """Later positions for a plain `break` or `continue`, so that one costs what its own loop or round wrote."""
        self.node: ir.Node = _NOWHERE if function is None else function.node
        """The statement or call that is running."""
        self.statement: ir.Node = self.node
        self.exits: list[Exit] = []
        self.elsewhere: tuple[Span, ...] = ()
        self.handling: Value | None = None
        self.influence: Origin | None = None
        """What decided the last branch. Booleans take it as their origin, so that `HAS_X = True` remembers why."""
        self.top: ir.Statements | None = None
        """A module's own statements: no influence lasts from one to the next."""
        self.collected: Seq | None = None
        self.suspends = False
        self.nested_calls = 0
        """Calls that are under way in this frame, and have no frame of their own."""


_NOWHERE = ir.Node(1)


def park(it: Interpreter, jump: Jump) -> None:
    frame = it.frame
    jump.value = current(jump.value)
    position = frame.landings.get(jump.kind, frame.start) if jump.label is None else frame.start
    frame.exits.append(Exit(jump, it.heap.capture(position, frame.elsewhere)))
    it.uncertainty += 1


def fork(it: Interpreter, branches: Sequence[Branch], doubt: Cause | None = None) -> Jump | None:
    """Runs every branch from the present state, and goes on from the join of those that fall through."""
    if len(branches) == 1:
        return branches[0]()
    heap, frame = it.heap, it.frame
    outer_doubt, outer_elsewhere, node, scope = it.doubt, frame.elsewhere, frame.node, frame.scope
    exits_before = len(frame.exits)
    alive: list[Snapshot] = []
    raised: list[tuple[Value, Snapshot]] = []
    spans: list[Span] = []
    dead_spans: list[Span] = []
    position = heap.mark()
    it.uncertainty += 1
    it.forks += 1
    it.steps += heap.take_steps()
    for branch in branches:
        began = Clock.now
        frame.elsewhere, frame.node, frame.scope = (*outer_elsewhere, *spans), node, scope
        it.doubt = outer_doubt or doubt
        jump: Jump | None = DEAD
        try:
            jump = branch()
        except Raised as error:
            raised.append((error.value, heap.capture(position, frame.elsewhere)))
            it.may_raise(error.value)
        if jump is None:
            alive.append(heap.capture(position, frame.elsewhere))
        elif jump is not DEAD:
            park(it, jump)
        spans.append((began, Clock.now - 1))
        if jump is not None:
            dead_spans.append(spans[-1])
        heap.rewind(position)
        heap.mark()
    it.uncertainty -= 1
    frame.elsewhere, frame.node, frame.scope = (*outer_elsewhere, *dead_spans), node, scope
    # What follows an early exit depends on the condition as much as the exit does.
    it.doubt = outer_doubt or (doubt if len(frame.exits) > exits_before else None)
    if alive:
        if any(state.cells for state in alive):
            heap.become(position, alive, doubt, it.place())
        return None
    if len(frame.exits) > exits_before or not raised:
        return DEAD
    frame.elsewhere = outer_elsewhere
    heap.become(position, [state for _, state in raised], doubt, it.place())
    raise Raised(join(value for value, _ in raised))


def fork_values(it: Interpreter, branches: Sequence[Callable[[], Value]], doubt: Cause | None = None) -> Value:
    results: list[Value] = []

    def keeping(branch: Callable[[], Value]) -> Branch:
        return lambda: results.append(current(branch()))

    fork(it, [keeping(branch) for branch in branches], doubt)
    return join(results, doubt, it.place())


def attempt(it: Interpreter, body: Branch, exits_before: int) -> Jump | None:
    """Runs `body`. An exception ends only its own path if others wait among the exits."""
    try:
        return body()
    except Raised as error:
        if len(it.frame.exits) <= exits_before:
            raise
        it.may_raise(error.value)
        return DEAD


def take_exits(it: Interpreter, since: int, wanted: Callable[[Jump], bool]) -> list[Exit]:
    exits = it.frame.exits
    taken = [waiting for waiting in exits[since:] if wanted(waiting.jump)]
    if taken:
        exits[since:] = [waiting for waiting in exits[since:] if not wanted(waiting.jump)]
    return taken


def resume_at(it: Interpreter, states: Sequence[Snapshot]) -> None:
    frame = it.frame
    it.heap.become(states[0].position, states, it.doubt, it.place())
    it.steps += it.heap.take_steps()
    frame.elsewhere = common_spans([state.elsewhere for state in states])


def common_spans(paths: Sequence[tuple[Span, ...]]) -> tuple[Span, ...]:
    shared = set(paths[0]).intersection(*paths[1:])
    return tuple(span for span in paths[0] if span in shared)


def rejoin(it: Interpreter, jump: Jump | None, since: int, lands_here: Callable[[Jump], bool]) -> Jump | None:
    """Merges the paths that jumped to this point with the one that ended in `jump`."""
    arrives = jump is None or lands_here(jump)
    states = [waiting.state for waiting in take_exits(it, since, lands_here)] if len(it.frame.exits) > since else []
    if not states:
        return None if arrives else jump
    if arrives:
        states.append(it.heap.capture(states[0].position, it.frame.elsewhere))
    elif jump is not None and jump is not DEAD:
        park(it, jump)
    resume_at(it, states)
    return None
