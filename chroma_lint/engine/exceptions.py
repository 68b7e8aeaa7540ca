"""`try`, `finally` and `with`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from chroma_lint import ir
from chroma_lint.engine.flow import DEAD, Branch, Exit, Frame, Jump, Raised, attempt, fork, park, resume_at, take_exits
from chroma_lint.engine.heap import Snapshot
from chroma_lint.engine.joins import join
from chroma_lint.engine.values import NONE, Arguments, Cause, Clock, Marker, Native, Value, options

if TYPE_CHECKING:
    from chroma_lint.engine.interpreter import Interpreter

LIBRARY_ERROR = Marker("LIBRARY_ERROR")
"""Whatever a call that isn't modelled might raise."""
OUTAGE = Marker("OUTAGE")
"""A failure that does happen on some machines, such as a server being down."""
MAX_STATES = 3


@dataclass(frozen=True, slots=True)
class Clause:
    catches: Value | None
    """None catches everything."""
    run: Callable[[Value], Jump | None]
    body: ir.Statements = ()


@dataclass(slots=True, eq=False)
class Catcher:
    """An active `try`, and the states in which its body may have raised."""

    clauses: Sequence[Clause]
    frame: Frame
    position: int
    clock: int
    expects: bool = False
    """A test asserts that the body raises."""
    raised: dict[object, tuple[Value, list[Snapshot]]] = field(default_factory=dict)
    overflowed: bool = False

    def note(self, it: Interpreter, exception: Value) -> None:
        states = self.raised.setdefault(it.language.exception_kind(exception), (exception, []))[1]
        if len(states) >= MAX_STATES:
            self.overflowed = True
            return
        state = it.heap.capture_older(self.position, self.clock)
        if not states or state.cells != states[-1].cells:
            states.append(state)


@dataclass(frozen=True, slots=True)
class Context:
    """An entered context manager."""

    value: Value
    leave: Callable[[Value | None], Value]
    """Takes the exception, if there is one; a result that may be true swallows it."""
    swallows: Value | None = None
    expects: bool = False


def guarded(
    it: Interpreter, body: Branch, clauses: Sequence[Clause], otherwise: Branch | None = None, *, expects: bool = False
) -> Jump | None:
    heap, frame = it.heap, it.frame
    catcher = Catcher(clauses, frame, heap.mark(), Clock.now, expects)
    scope, doubt = frame.scope, it.doubt
    certain: Value | None = None
    jump: Jump | None = DEAD
    it.catchers.append(catcher)
    try:
        jump = body()
    except Raised as error:
        certain, frame.scope, it.doubt = error.value, scope, doubt
    finally:
        it.catchers.pop()

    last = heap.capture(catcher.position) if certain is not None or catcher.overflowed else None
    caught: dict[int, list[tuple[Value, list[Snapshot]]]] = {}
    branches: list[Branch] = []
    if certain is None and jump is not DEAD:
        branches.append(otherwise if jump is None and otherwise else lambda: jump)
    for exception in options(certain) if certain is not None and last is not None else ():
        assert last is not None
        if not _dispatch(it, clauses, exception, [last], caught):
            branches.append(partial(_raise, exception))
    for exception, states in catcher.raised.values():
        if not _dispatch(it, clauses, exception, [*states, last] if catcher.overflowed and last else states, caught):
            it.may_raise(exception)
    branches += [partial(_handle, it, catcher, clauses[index], caught[index]) for index in sorted(caught)]
    if not branches and not frame.exits:
        raise Raised(join(exception for exception, _ in catcher.raised.values()))
    return fork(it, branches) if branches else DEAD


def _raise(exception: Value) -> None:
    raise Raised(exception)


def _dispatch(
    it: Interpreter,
    clauses: Sequence[Clause],
    exception: Value,
    states: list[Snapshot],
    caught: dict[int, list[tuple[Value, list[Snapshot]]]],
) -> bool:
    """Hands the exception to each clause that may catch it, and says whether one certainly does."""
    for index, clause in enumerate(clauses):
        answer = clause.catches is None or it.language.catches(exception, clause.catches)
        if answer is not False:
            caught.setdefault(index, []).append((exception, states))
        if answer:
            return True
    return False


def _handle(
    it: Interpreter, catcher: Catcher, clause: Clause, caught: list[tuple[Value, list[Snapshot]]]
) -> Jump | None:
    it.heap.become(catcher.position, [state for _, states in caught for state in states], None, it.place())
    if it.doubt is None and all(exception is LIBRARY_ERROR for exception, _ in caught):
        it.doubt = Cause("it is reached only if a library call raises an error", it.place())
    exception = join(it.unknown("it is an exception", truth=True) if isinstance(e, Marker) else e for e, _ in caught)
    frame = it.frame
    outer, frame.handling = frame.handling, join(exception for exception, _ in caught)
    try:
        return clause.run(exception)
    finally:
        frame.handling = outer


def protected(it: Interpreter, body: Branch, cleanup: Callable[[Value | None], Jump | bool | None]) -> Jump | None:
    """Runs `cleanup` on every path that leaves `body`, except by a yield. If it gives True, an exception ends."""
    frame = it.frame
    since, scope = len(frame.exits), frame.scope

    def finish(jump: Jump | None) -> Jump | None:
        frame.scope = scope
        if jump is DEAD or (jump is not None and jump.kind == "yield"):
            return jump
        outcome = cleanup(None)
        return outcome if isinstance(outcome, Jump) else jump

    def body_then_cleanup() -> Jump | None:
        try:
            jump = body()
        except Raised as error:
            waiting.extend(take_exits(it, since, _needs_cleanup))
            frame.scope = scope
            outcome = cleanup(error.value)
            if isinstance(outcome, Jump):
                return outcome
            if outcome:
                return None
            raise
        waiting.extend(take_exits(it, since, _needs_cleanup))
        return finish(jump)

    waiting: list[Exit] = []
    try:
        result = body_then_cleanup()
    except Raised as error:
        if not waiting:
            raise
        it.may_raise(error.value)
        result = DEAD
    if not waiting:
        return result
    main = it.heap.capture(frame.start, frame.elsewhere)
    groups: dict[tuple[str, str | None], list[Exit]] = {}
    for each in waiting:
        groups.setdefault((each.jump.kind, each.jump.label), []).append(each)
    for group in groups.values():
        resume_at(it, [each.state for each in group])
        merged = Jump(group[0].jump.kind, join(each.jump.value for each in group), group[0].jump.label)
        jump = attempt(it, partial(finish, merged), -1)
        if jump is not None and jump is not DEAD:
            park(it, jump)
    resume_at(it, [main])
    return result


def _needs_cleanup(jump: Jump) -> bool:
    return jump.kind != "yield"


def run_try(it: Interpreter, node: ir.Try) -> Jump | None:
    def clause(handler: ir.Handler) -> Clause:
        def run(exception: Value) -> Jump | None:
            if handler.target is not None:
                it.assign(handler.target, exception)
            return it.run(handler.body)

        return Clause(None if handler.catches is None else it.evaluate(handler.catches), run, handler.body)

    def body() -> Jump | None:
        if not node.handlers:
            return it.run(node.body)
        clauses = [clause(handler) for handler in node.handlers]
        return guarded(it, lambda: it.run(node.body), clauses, lambda: it.run(node.otherwise))

    return protected(it, body, lambda _: it.run(node.cleanup)) if node.cleanup else body()


def leave_name(node: ir.With) -> str:
    """The variable in which a suspended generator keeps the way out of this statement."""
    return f"%leave{id(node)}"


def run_with(it: Interpreter, node: ir.With) -> Jump | None:
    context = it.language.enter(it.evaluate(node.manager))
    if node.target is not None:
        it.assign(node.target, context.value)
    if it.frame.suspends:

        def leave_later(_: Arguments) -> Value:
            context.leave(None)
            return NONE

        it.heap.write(it.frame.scope, leave_name(node), Native("leave", leave_later))

    def body() -> Jump | None:
        if context.swallows is None:
            return it.run(node.body)
        clauses = [Clause(context.swallows, lambda _: None)]
        return guarded(it, lambda: it.run(node.body), clauses, expects=context.expects)

    return protected(it, body, lambda exception: it.truth(context.leave(exception)) is not False)
