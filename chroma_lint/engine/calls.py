"""Running a function's body, within the limits that make every analysis end."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from chroma_lint.engine import ir
from chroma_lint.engine.containers import reach_of
from chroma_lint.engine.flow import DEAD, Frame, Jump, Raised, leaving, meet, value_of
from chroma_lint.engine.joins import is_number
from chroma_lint.engine.values import Arguments, Choice, Function, Open, Scope, Unknown, Value, current
from chroma_lint.project.unreadable import Unreadable

if TYPE_CHECKING:
    from chroma_lint.engine.interpreter import Interpreter

MAX_OVERRUN = 1000
CHEAP_CALL = 100
MAX_REPEATS = 3
REPEAT_COST = 1000
MAX_DEPTH = 2500
MAX_CERTAIN_RECURSION = 24
MAX_UNCERTAIN_RECURSION = 2
MAX_NESTED_CALLS = 100


@dataclass(slots=True)
class Activation:
    arguments: Arguments
    uncertainty: int
    uncertain_repeats: int


@dataclass(slots=True)
class History:
    """The costly calls of one function with like arguments, in one entry point."""

    count: int
    cost: int
    result: Value | None
    """What all of them gave, if that was the same."""
    statement: ir.Node | None = None
    """Where the entry point was at the last of them. Its next statement may have changed what the call finds."""


def invoke(it: Interpreter, function: Function, arguments: Arguments) -> Value:
    if function.closure.module.is_model:
        return _invoke(it, function, arguments)
    key = (function, arguments.receiver, *map(_likeness, arguments.values()), *arguments.keywords)
    history = it.history.get(key)
    if history is not None and history.count >= MAX_REPEATS and history.cost > it.budget() + REPEAT_COST:
        # The same call has gone the same ways several times, at great cost.
        statement = [it.frame, *it.frames()][-1].statement if function.targets & it.wanted else None
        if history.statement is statement:
            return history.result or _skip(it, function, arguments)
        history.statement = statement
    began = it.steps
    result = _invoke(it, function, arguments)
    if it.steps - began > CHEAP_CALL and not it.reach.alters_process(function.closure.module.path, function.node.line):
        it.costly.add(function.node)
        history = it.history.setdefault(key, History(0, 0, result))
        is_steady = history.result is not None and history.result.identity() == result.identity()
        history.count, history.cost = history.count + 1, history.cost + it.steps - began
        history.result = result if is_steady else None
    return result


def _likeness(value: Value) -> Hashable:
    """Equal for arguments that lead a function the same ways."""
    value = current(value)
    if type(value) is Unknown:
        return (value.lost, value.truth)
    return tuple(map(_likeness, value.options)) if type(value) is Choice else value.identity()


def _invoke(it: Interpreter, function: Function, arguments: Arguments) -> Value:
    deadline = it.deadline
    if not function.closure.module.is_model:
        it.live |= function.targets
        if function.targets & it.wanted and _runs_a_target(it, function):
            it.deadline = None
        elif deadline is None and _is_not_worth_it(it, function, arguments):
            return _skip(it, function, arguments)
        elif deadline is None:
            it.side_budget = it.budget()
            it.deadline = it.steps + it.side_budget
        elif it.steps > deadline and not _may_matter(it, function, arguments, it.steps - deadline):
            return _skip(it, function, arguments)

    active = it.active.setdefault(function, [])
    repeats = active[-1].uncertain_repeats + (it.uncertainty > active[-1].uncertainty) if active else 0
    limit = MAX_CERTAIN_RECURSION if function.closure.module.is_model else MAX_UNCERTAIN_RECURSION
    if repeats >= limit or len(active) >= MAX_CERTAIN_RECURSION or it.depth >= MAX_DEPTH:
        it.deadline = deadline
        return _cut_recursion(it, function, arguments, active)

    active.append(Activation(arguments, it.uncertainty, repeats))
    try:
        scope = Scope(function.closure)
        it.language.bind(function, arguments, scope)
        if function.node.is_generator:
            return it.language.make_generator(function, scope)
        it.executed.add(function.node)
        ends = activate(it, Frame(scope, function, it.frame, len(it.heap.trail)), function.node.body)
        return it.language.returned(function, result_of(it, ends))
    finally:
        active.pop()
        if not active:
            del it.active[function]
        it.deadline = deadline


def result_of(it: Interpreter, ends: Sequence[Jump]) -> Value:
    return ends[0].value if len(ends) == 1 else value_of(ends, it.doubt, it.place())


def activate(it: Interpreter, frame: Frame, body: ir.Body | ir.Statements) -> list[Jump]:
    """Runs a body in a frame of its own, merges its paths, and gives the jumps that ended them."""
    heap = it.heap
    caller, barrier, doubt, uncertainty = it.frame, heap.barrier, it.doubt, it.uncertainty
    catchers = len(it.catchers)
    it.frame = frame
    it.depth += 1
    try:
        try:
            statements = body if isinstance(body, tuple) else body.statements()
            frame.top = statements if frame.function is None else None
            jump = it.run(statements)
        except Raised as error:
            if not frame.exits:
                raise
            it.may_raise(error.value)
            jump = DEAD
        except (
            Unreadable,
            ArithmeticError,
            AssertionError,
            AttributeError,
            LookupError,
            TypeError,
            ValueError,
            RecursionError,
        ) as error:
            it.frame = frame
            del it.catchers[catchers:]
            jump = Jump("return", it.recover(error, frame))
        if jump is None:
            jump = Jump("return", it.language.nothing)
        if not frame.exits:
            return [jump]
        if jump is not DEAD:
            frame.exits.append(leaving(it, jump, frame.start))
        meet(it, frame.exits, doubt)
        return [waiting.jump for waiting in frame.exits]
    finally:
        it.depth -= 1
        it.frame, it.doubt, it.uncertainty = caller, doubt, uncertainty
        if heap.barrier != barrier:
            heap.close(frame.start, barrier)


def _is_not_worth_it(it: Interpreter, function: Function, arguments: Arguments) -> bool:
    """Whether a call is known to cost more than the budget, and has no way to a target."""
    if function.node not in it.costly or it.budget() >= CHEAP_CALL or function.targets & it.wanted:
        return False
    return not _may_matter(it, function, arguments, 0)


def _runs_a_target(it: Interpreter, function: Function) -> bool:
    return bool(it.reach.runs(function.closure.module.path, function.node.line) & it.wanted)


def _may_matter(it: Interpreter, function: Function, arguments: Arguments, overrun: int) -> bool:
    """Whether a call that names no target may still get to one, or change the process for code that does."""
    path, line = function.closure.module.path, function.node.line
    if it.reach.alters_process(path, line) or it.language.may_matter(function, arguments):
        return True
    is_early = overrun < min(MAX_OVERRUN, 8 * it.side_budget)
    return is_early and bool(it.reach.through_methods(path, line) & it.wanted & it.live)


def _skip(it: Interpreter, function: Function, arguments: Arguments) -> Value:
    """Passes over a call that can reach no target, once such calls have used up their share of the fuel."""
    result = it.unknown(f"{function.node.name}() was too much work to follow", doubtful=True)
    it.language.forget_effects(function, arguments, result)
    return result


def _cut_recursion(it: Interpreter, function: Function, arguments: Arguments, active: list[Activation]) -> Value:
    reason = f"the recursion of {function.node.name}() is too deep to follow"
    if any(_covers(earlier.arguments, arguments) for earlier in active):
        return it.unknown(reason)
    targets = function.targets
    for value in arguments.values():
        targets |= reach_of(value)
    it.give_up(reason, targets)
    return it.unknown(reason, doubtful=True, lost=bool(targets & it.wanted))


def cut_nesting(it: Interpreter, callee: Value, arguments: Arguments) -> Value:
    """Objects and built-in functions can call each other for ever, with no function of the project between them."""
    targets = reach_of(callee)
    for value in arguments.values():
        targets |= reach_of(value)
    reason = "objects or built-in functions call each other too deeply to follow"
    it.give_up(reason, targets)
    return it.unknown(reason, doubtful=True, lost=bool(targets & it.wanted))


def _covers(earlier: Arguments, later: Arguments) -> bool:
    """Whether a call that is already running takes every path that this one could."""
    if len(earlier.positional) != len(later.positional) or list(earlier.keywords) != list(later.keywords):
        return False
    return all(
        old.identity() == new.identity()
        or (type(old) is Unknown and not reach_of(new))
        or (isinstance(old, Open) and type(new) is Unknown and not new.lost)
        or (is_number(old) and is_number(new))
        for old, new in zip(earlier.values(), later.values(), strict=False)
    )
