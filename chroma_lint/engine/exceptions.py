"""`try`, `finally` and `with`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from chroma_lint.engine import ir
from chroma_lint.engine.flow import DEAD, Branch, Exit, Frame, Jump, Raised, fork, meet, take_exits
from chroma_lint.engine.heap import Snapshot
from chroma_lint.engine.joins import join
from chroma_lint.engine.state_summary import StateSummary
from chroma_lint.engine.values import MISSING, Cause, Const, Marker, Obj, Unknown, Value, options
from chroma_lint.results import Place

if TYPE_CHECKING:
    from chroma_lint.engine.interpreter import Interpreter
    from chroma_lint.engine.leftovers import Leftover

LIBRARY_ERROR = Marker("LIBRARY_ERROR")
"""An ordinary error that a call which isn't modelled might raise."""
ANY_ERROR = Marker("ANY_ERROR")
"""Whatever a library that nothing is known about might raise."""
OUTAGE = Marker("OUTAGE")
"""A failure that does happen on some machines, such as a server being down."""
RAISED_AT = Marker("RAISED_AT")
"""The slot of an exception that holds the place of its `raise`, unless the flag or the machine led there."""
FAILED_AT = Marker("FAILED_AT")
"""The same for one that no code spells: an operation fails there, as far as the analysis can tell."""
MAX_STATES = 24
MAX_LIBRARY_STATES = 4


@dataclass(frozen=True, slots=True)
class Clause:
    catches: Value | None
    """None catches everything."""
    run: Callable[[Value], Jump | None]
    body: ir.Statements = ()


@dataclass(slots=True, eq=False)
class Raising:
    """The paths on which exceptions of one kind were raised."""

    exception: Value
    states: list[Snapshot]
    doubt: Cause | None
    """Set if none of them is sure to exist."""
    further: StateSummary | None = None
    """Stands for the paths that there was no room for."""


@dataclass(slots=True, eq=False)
class Catcher:
    """An active `try`, and the states in which its body may have raised."""

    clauses: Sequence[Clause]
    frame: Frame
    position: int
    expects: bool = False
    """A test asserts that the body raises."""
    raised: dict[object, Raising] = field(default_factory=dict)

    def note(self, it: Interpreter, exception: Value) -> None:
        raising = self._raising(it, exception, it.doubt)
        if self._room(raising) <= 0:
            self._summary(it, raising).add_present()
            return
        raising.states.append(it.heap.capture(self.position, it.frame.elsewhere))
        it.heap.floor = it.heap.barrier

    def adopt(self, it: Interpreter, inner: Raising, position: int) -> None:
        """Takes over what a `try` inside this one, which began at `position`, didn't catch."""
        raising = self._raising(it, inner.exception, inner.doubt)
        room, states = max(self._room(raising), 0), it.heap.rebase(inner.states, position, self.position)
        raising.states += states[:room]
        for state in states[room:]:
            self._summary(it, raising).add(state)
        it.heap.mark()
        it.heap.floor = it.heap.barrier

    def _summary(self, it: Interpreter, raising: Raising) -> StateSummary:
        if raising.further is None:
            raising.further = StateSummary(it.heap, self.position)
        return raising.further

    def _room(self, raising: Raising) -> int:
        """How many more states are kept apart."""
        room = MAX_STATES - sum(len(other.states) for other in self.raised.values())
        is_vague = isinstance(raising.exception, (Marker, Unknown))
        return min(room, MAX_LIBRARY_STATES - len(raising.states)) if is_vague else room

    def _raising(self, it: Interpreter, exception: Value, doubt: Cause | None) -> Raising:
        raising = self.raised.setdefault(it.language.exception_kind(exception), Raising(exception, [], doubt))
        raising.doubt = doubt and raising.doubt
        if len(options(raising.exception)) >= MAX_STATES:
            exception = it.unknown("it is one of many exceptions", doubtful=True, truth=True)
        raising.exception = join([raising.exception, exception])
        return raising


@dataclass(frozen=True, slots=True, eq=False)
class Context(Value):
    """An entered context manager."""

    value: Value
    leave: Callable[[Value | None], Value]
    """Takes the exception, if there is one; a result that may be true swallows it."""
    swallows: Value | None = None
    expects: bool = False


def _watch(it: Interpreter, catcher: Catcher | None, body: Branch) -> tuple[Jump | None, Value | None]:
    """Runs the body, and gives how it ended: by a jump, or by an exception."""
    heap, frame = it.heap, it.frame
    scope, doubt, elsewhere, floor = frame.scope, it.doubt, frame.elsewhere, heap.floor
    catchers = it.catchers
    depth = len(catchers)
    catchers += [catcher] if catcher else []
    try:
        return body(), None
    except Raised as error:
        frame.scope, it.doubt = scope, doubt
        return DEAD, error.value
    finally:
        del catchers[depth:]
        if catcher is not None and catcher.raised:
            # The paths that raised come back to life, and with them what they allocated.
            frame.elsewhere, heap.floor = elsewhere, floor
            for raising in catcher.raised.values():
                if raising.further is not None:
                    raising.states += raising.further.snapshots()
                    raising.further = None


def guarded(
    it: Interpreter, body: Branch, clauses: Sequence[Clause], otherwise: Branch | None = None, *, expects: bool = False
) -> Jump | None:
    catcher, doubt = Catcher(clauses, it.frame, it.heap.mark(), expects), it.doubt
    jump, certain = _watch(it, catcher, body)
    caught: dict[int, list[Raising]] = {}
    branches: list[Branch] = []
    if certain is not None:
        state = it.heap.capture(catcher.position, it.frame.elsewhere)
        raisings = [Raising(exception, [state], None) for exception in options(certain)]
        if uncaught := [each.exception for each in raisings if not _dispatch(it, clauses, each, caught)]:
            branches.append(partial(_raise, join(uncaught)))
    elif jump is not DEAD:
        if expects and not catcher.raised:
            it.note_contradiction("an error that is expected seems not to come")
        branches.append(partial(_under_doubt, it, it.doubt, otherwise if jump is None and otherwise else lambda: jump))
    it.doubt = doubt
    for raising in catcher.raised.values():
        if not _dispatch(it, clauses, raising, caught) and it.catchers:
            it.catchers[-1].adopt(it, raising, catcher.position)
    branches += [partial(_handle, it, catcher, clauses[index], caught[index]) for index in sorted(caught)]
    return fork(it, branches) if branches else DEAD


def holders_of_marks(exception: Value) -> list[Obj]:
    found = (each.attributes() if type(each) is Unknown else each for each in options(exception))
    return [each for each in found if isinstance(each, Obj)]


def places_marked(exception: Value, mark: Marker) -> list[Place]:
    marks = (each for holder in holders_of_marks(exception) for each in options(holder.slots.get(mark, MISSING)))
    return [each.value for each in marks if type(each) is Const and isinstance(each.value, Place)]


def may_raise_anything(it: Interpreter, cause: Cause, leftovers: frozenset[Leftover] = frozenset()) -> None:
    """Code of the project's that wasn't followed may raise any exception, its own too, on a path that may not exist."""
    if it.catchers:
        doubt, it.doubt = it.doubt, it.doubt or cause
        exception = Unknown(cause, doubtful=True, lost=True, truth=True)
        exception.leftovers = leftovers
        it.may_raise(exception)
        it.doubt = doubt


def shielded(it: Interpreter, body: Branch) -> list[Value]:
    """Runs a body out of sight of the handlers, and gives those of the project's exceptions that they could get."""
    catchers, it.catchers = it.catchers, []
    catcher = Catcher((), it.frame, it.heap.mark()) if catchers else None
    try:
        _, certain = _watch(it, catcher, body)
    finally:
        it.catchers = catchers
    raised = [certain, *(raising.exception for raising in (catcher.raised.values() if catcher else ()))]
    return [exception for exception in raised if exception is not None and not isinstance(exception, Marker)]


def _raise(exception: Value) -> None:
    raise Raised(exception)


def _dispatch(it: Interpreter, clauses: Sequence[Clause], raising: Raising, caught: dict[int, list[Raising]]) -> bool:
    """Hands the exception to each clause that may catch it, and says whether one certainly does."""
    for index, clause in enumerate(clauses):
        answer = clause.catches is None or it.language.catches(options(raising.exception)[0], clause.catches)
        if answer is not False:
            caught.setdefault(index, []).append(raising)
        if answer:
            return True
    return False


def _resume_raising(it: Interpreter, catcher: Catcher, raisings: Sequence[Raising]) -> Value:
    """Goes back to where the exceptions were raised, and gives them."""
    states = dict.fromkeys(state for each in raisings for state in each.states)
    it.heap.become(catcher.position, list(states), None, it.place())
    it.steps += it.heap.take_steps()
    if it.doubt is None and all(each.doubt or each.exception in (LIBRARY_ERROR, ANY_ERROR) for each in raisings):
        it.doubt = raisings[0].doubt or Cause("it is reached only if a library call raises an error", it.place())
    return join(each.exception for each in raisings)


def as_object(it: Interpreter, exception: Value) -> Value:
    """An exception as the code that catches it sees it."""
    return join(
        it.unknown("it is an exception", truth=True) if isinstance(each, Marker) else each
        for each in options(exception)
    )


def _handle(it: Interpreter, catcher: Catcher, clause: Clause, caught: list[Raising]) -> Jump | None:
    frame, exception = it.frame, _resume_raising(it, catcher, caught)
    outer, frame.handling = frame.handling, exception
    try:
        return clause.run(as_object(it, exception))
    finally:
        frame.handling = outer


def protected(it: Interpreter, body: Branch, cleanup: Callable[[Value | None], Jump | bool | None]) -> Jump | None:
    """Runs `cleanup` on every path that leaves `body`, except by a yield. If it gives True, an exception ends.

    A path that raises while another goes on is followed through the cleanup only if a `try` further out waits for it.
    """
    frame = it.frame
    since, scope, doubt = len(frame.exits), frame.scope, it.doubt
    catcher = replace(it.catchers[-1], position=it.heap.mark(), raised={}) if it.catchers else None

    def finish(jump: Jump | None) -> Jump | None:
        if jump is not None and jump.kind == "yield":
            return jump
        outcome = cleanup(None)
        return outcome if isinstance(outcome, Jump) else jump

    def finish_exits(group: list[Exit]) -> Jump | None:
        return finish(Jump(group[0].jump.kind, meet(it, group, doubt), group[0].jump.label))

    def unwind(exception: Value) -> Jump | None:
        outcome = cleanup(exception)
        if not outcome:
            raise Raised(exception)
        return outcome if isinstance(outcome, Jump) else None

    def unwind_aside(noted: Catcher) -> Jump | None:
        try:
            return unwind(_resume_raising(it, noted, list(noted.raised.values())))
        except Raised as error:
            it.may_raise(error.value)
            return DEAD

    jump, certain = _watch(it, catcher, body)
    frame.scope = scope
    groups: dict[tuple[str, str | None], list[Exit]] = {}
    for each in take_exits(it, since, _needs_cleanup):
        groups.setdefault((each.jump.kind, each.jump.label), []).append(each)
    branches: list[Branch] = [partial(finish_exits, group) for group in groups.values()]
    if certain is not None or jump is not DEAD:
        last = partial(finish, jump) if certain is None else partial(unwind, certain)
        branches.append(partial(_under_doubt, it, it.doubt, last))
    if catcher is not None and catcher.raised:
        branches.append(partial(unwind_aside, catcher))
    it.doubt = doubt
    return fork(it, branches) if branches else DEAD


def _under_doubt(it: Interpreter, doubt: Cause | None, branch: Branch) -> Jump | None:
    it.doubt = doubt
    return branch()


def _needs_cleanup(jump: Jump) -> bool:
    return jump.kind != "yield"


def run_try(it: Interpreter, node: ir.Try) -> Jump | None:
    def clause(handler: ir.Handler) -> Clause:
        def run(exception: Value) -> Jump | None:
            if handler.target is not None:
                it.assign(handler.target, exception)
            return it.run(handler.body)

        return Clause(None if handler.catches is None else it.evaluate(handler.catches), run, handler.body)

    def watched(clauses: Sequence[Clause]) -> Jump | None:
        for each in clauses:
            if each.catches is not None:
                it.language.note_handler(each.catches)
        return it.run(node.body)

    def body() -> Jump | None:
        if not node.handlers:
            return it.run(node.body)
        clauses = [clause(handler) for handler in node.handlers]
        return guarded(it, partial(watched, clauses), clauses, lambda: it.run(node.otherwise))

    return protected(it, body, lambda _: it.run(node.cleanup)) if node.cleanup else body()


def leave_name(node: ir.With) -> str:
    """The variable in which a suspended generator keeps the context that it has entered."""
    return ir.invented(f"context{id(node)}")


def run_with(it: Interpreter, node: ir.With) -> Jump | None:
    manager = it.evaluate(node.manager)
    if any(isinstance(option, Context) for option in options(manager)):
        return fork(it, [partial(_inside, it, node, each) for each in options(manager) if isinstance(each, Context)])
    context = it.language.enter(manager)
    if node.target is not None:
        it.assign(node.target, context.value)
    if it.frame.suspends:
        it.heap.write(it.frame.scope, leave_name(node), context)
    return _inside(it, node, context)


def _inside(it: Interpreter, node: ir.With, context: Context) -> Jump | None:
    def body() -> Jump | None:
        if context.swallows is None:
            return it.run(node.body)
        clauses = [Clause(context.swallows, lambda _: None)]
        return guarded(it, lambda: it.run(node.body), clauses, expects=context.expects)

    return protected(it, body, lambda exception: it.truth(context.leave(exception)) is not False)
