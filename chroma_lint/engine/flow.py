"""Paths: how they split on an undecided condition, leave early, and meet again."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from chroma_lint.engine import ir
from chroma_lint.engine.heap import Snapshot, Span
from chroma_lint.engine.joins import join, join_paths, note_unsure, with_unsure_rest
from chroma_lint.engine.values import (
    MISSING,
    NONE,
    Cause,
    Choice,
    Clock,
    Function,
    Influence,
    Items,
    Origin,
    Scope,
    Value,
    current,
)
from chroma_lint.results import Place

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
    doubt: Cause | None = None
    """Why the path that ends so may not exist, once it waits among the exits."""


DEAD = Jump("dead")
Branch = Callable[[], Jump | None]


class Steering(Influence, ABC):
    """An influence that has a say in the branches which its values decide."""

    @abstractmethod
    def branch(self, it: Interpreter, taken: ir.Statements, other: ir.Statements) -> Jump | None: ...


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
        "finalisers",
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
        self.finalisers: tuple[Callable[[], object], ...] = ()
        """Of the objects that only its variables hold."""
        self.suspends = False
        self.nested_calls = 0
        """Calls that are under way in this frame, and have no frame of their own."""


_NOWHERE = ir.Node(1)


def park(it: Interpreter, jump: Jump) -> None:
    frame = it.frame
    position = frame.landings.get(jump.kind, frame.start) if jump.label is None else frame.start
    frame.exits.append(leaving(it, jump, position))
    it.uncertainty += 1


def leaving(it: Interpreter, jump: Jump, position: int) -> Exit:
    """The present path, as one that ends in the jump."""
    jump.value, jump.doubt = current(jump.value), it.doubt
    return Exit(jump, it.heap.capture(position, it.frame.elsewhere))


def fork(it: Interpreter, branches: Sequence[Branch], doubt: Cause | None = None) -> Jump | None:
    """Runs every branch from the present state, and goes on from the join of those that fall through."""
    if len(branches) == 1:
        return branches[0]()
    heap, frame = it.heap, it.frame
    outer_doubt, outer_elsewhere, node, scope = it.doubt, frame.elsewhere, frame.node, frame.scope
    exits_before = len(frame.exits)
    alive: list[Snapshot] = []
    own_doubts: list[Cause | None] = []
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
            own_doubts.append(None if it.doubt is (outer_doubt or doubt) else it.doubt)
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
    # So does what follows an error that something handles, if a skipped call decides it. Any other would fail the test.
    has_left = len(frame.exits) > exits_before or (raised and (it.catchers or it.is_surviving) and doubt in it.skipped)
    it.doubt = outer_doubt or (doubt if has_left else None)
    if alive:
        it.doubt = it.doubt or _shared(own_doubts)
        if any(state.cells for state in alive):
            _become(it, alive, own_doubts, doubt)
        return None
    if len(frame.exits) > exits_before or not raised:
        return DEAD
    frame.elsewhere = outer_elsewhere
    heap.become(position, [state for _, state in raised], doubt, it.place())
    raise Raised(join(value for value, _ in raised))


def fork_values(it: Interpreter, branches: Sequence[Callable[[], Value]], doubt: Cause | None = None) -> Value:
    results: list[tuple[Value, Cause | None]] = []
    common = it.doubt or doubt

    def keeping(branch: Callable[[], Value]) -> Branch:
        return lambda: results.append((current(branch()), None if it.doubt is common else it.doubt))

    fork(it, [keeping(branch) for branch in branches], doubt)
    return join_paths(results, doubt, it.place())


def _shared(doubts: Sequence[Cause | None]) -> Cause | None:
    """A doubt, if there is one about every path."""
    return doubts[0] if all(doubts) else None


def _become(it: Interpreter, states: Sequence[Snapshot], doubts: Sequence[Cause | None], doubt: Cause | None) -> None:
    """Joins the states. What only those with a doubt of their own hold is marked as unsure."""
    heap, position, clock = it.heap, states[0].position, Clock.now
    if not any(doubts) or all(doubts):
        heap.become(position, states, doubt or _shared(doubts), it.place())
        return
    base = heap.before(position)
    old = {cell: base.get(cell) or cell[0].slots.get(cell[1], MISSING) for state in states for cell in state.cells}
    heap.become(position, states, doubt, it.place())
    for cell, before in old.items():
        joined = cell[0].slots.get(cell[1])
        given = [(state.cells.get(cell, before), doubt) for state, doubt in zip(states, doubts, strict=True)]
        if type(joined) is Choice and joined.born >= clock:
            note_unsure(joined, given)
        elif type(joined) is Items and joined.rest is not None:
            heap.write(*cell, with_unsure_rest(joined, given))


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


def meet(it: Interpreter, paths: Sequence[Exit], doubt: Cause | None) -> Value:
    """Goes on from the join of the paths, and gives their value. `doubt` is the one that held before they split."""
    states, jumps = [path.state for path in paths], [path.jump for path in paths]
    doubts = _own_doubts(jumps, doubt)
    _become(it, states, doubts, None)
    it.steps += it.heap.take_steps()
    it.frame.elsewhere = common_spans([state.elsewhere for state in states])
    it.doubt = doubt or _shared(doubts)
    return value_of(jumps, doubt, it.place())


def value_of(jumps: Sequence[Jump], doubt: Cause | None, place: Place) -> Value:
    doubts = _own_doubts(jumps, doubt)
    if (shared := _shared(doubts)) is not None:
        return join([jump.value for jump in jumps], shared, place)
    return join_paths([(jump.value, own) for jump, own in zip(jumps, doubts, strict=True)], None, place)


def _own_doubts(jumps: Sequence[Jump], outer: Cause | None) -> list[Cause | None]:
    return [None if jump.doubt is outer else jump.doubt for jump in jumps]


def common_spans(paths: Sequence[tuple[Span, ...]]) -> tuple[Span, ...]:
    shared = set(paths[0]).intersection(*paths[1:])
    return tuple(span for span in paths[0] if span in shared)


def rejoin(
    it: Interpreter, jump: Jump | None, since: int, lands_here: Callable[[Jump], bool], doubt: Cause | None
) -> Jump | None:
    """Merges the paths that jumped to this point with the one that ended in `jump`. `doubt` held before they split."""
    arrives = jump is None or lands_here(jump)
    paths = take_exits(it, since, lands_here) if len(it.frame.exits) > since else []
    if not paths:
        return None if arrives else jump
    if arrives:
        paths.append(leaving(it, Jump("break"), paths[0].state.position))
    elif jump is not None and jump is not DEAD:
        park(it, jump)
    meet(it, paths, doubt)
    if len(it.frame.exits) == since:
        it.doubt = doubt  # Every path is here again.
    return None
