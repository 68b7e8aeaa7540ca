"""Running a function's body, within the limits that make every analysis end."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from chroma_lint.engine import ir, skipping
from chroma_lint.engine.effort import GLANCE, OutOfFuel
from chroma_lint.engine.flow import DEAD, Frame, Jump, Raised, leaving, meet, value_of
from chroma_lint.engine.holdings import reach_of
from chroma_lint.engine.joins import is_number
from chroma_lint.engine.values import Arguments, Clock, Function, Items, Open, Scope, Unknown, Value
from chroma_lint.project.unreadable import Unreadable

if TYPE_CHECKING:
    from chroma_lint.engine.interpreter import Interpreter

MAX_DEPTH = 2500
MAX_CERTAIN_RECURSION = 120
MAX_RECURSION_IN_MODELS = 24
MAX_UNCERTAIN_RECURSION = 2
MAX_NESTED_CALLS = 100
MAX_REFILLS = 2


@dataclass(slots=True)
class Activation:
    arguments: Arguments
    uncertainty: int
    uncertain_repeats: int
    position: int
    """In the trail."""
    clock: int


def invoke(it: Interpreter, function: Function, arguments: Arguments) -> Value:
    if function.closure.module.is_model:
        return _follow(it, function, arguments)
    if it.frame.module.is_model and next(it.frames(), None) is None:
        it.entry.outermost += [function, *arguments.values()]
    if it.budget is GLANCE and it.doubt is not None and it.wanted:
        wanted, it.wanted = it.wanted, 0
        try:
            return invoke(it, function, arguments)
        finally:
            it.wanted = wanted
    if (steps := skipping.steps_on_trial(it, function)) and (
        result := _try_following(it, function, arguments, steps)
    ) is not None:
        return result
    if (skipped := skipping.try_to_skip(it, function, arguments)) is not None:
        return skipped
    if enters_application(it, function):
        return in_application(it, function, arguments, lambda: _follow(it, function, arguments))
    return _follow(it, function, arguments)


def _try_following(it: Interpreter, function: Function, arguments: Arguments, steps: int) -> Value | None:
    """A few lines may take thousands of steps on unknown data. Then they are undone, and can be skipped after all."""
    heap, limit, catchers, position = it.heap, it.fuel_limit, len(it.catchers), it.heap.mark()
    it.fuel_limit, it.entry.is_on_trial = min(limit, it.steps + steps), True
    try:
        return _follow(it, function, arguments)
    except OutOfFuel:
        if it.entry.starts_over:
            raise
        heap.rewind(position)
        del it.catchers[catchers:]
        it.effort.costly.add(function.node)
        return None
    finally:
        it.fuel_limit, it.entry.is_on_trial = limit, False


def enters_application(it: Interpreter, function: Function) -> bool:
    module = function.closure.module
    return it.entry.is_test and not (
        it.entry.in_application or it.entry.is_on_trial or module.is_model or it.language.is_test_code(module.path)
    )


def in_application(it: Interpreter, function: Function, arguments: Arguments, run: Callable[[], Value]) -> Value:
    """If the fuel runs out, only what this function may reach is in doubt. The test may hold the whole application."""
    position, catchers, it.entry.in_application = it.heap.mark(), len(it.catchers), True
    try:
        return run()
    except OutOfFuel:
        if it.entry.refills >= MAX_REFILLS or it.entry.starts_over:
            raise
        it.heap.rewind(position)
        del it.catchers[catchers:]
        result = skipping.give_up_for_fuel(it, function, arguments)
        it.refill()
        return result
    finally:
        it.entry.in_application = False


def _follow(it: Interpreter, function: Function, arguments: Arguments) -> Value:
    active = it.active.setdefault(function, [])
    repeats = active[-1].uncertain_repeats + (it.uncertainty > active[-1].uncertainty) if active else 0
    limit = MAX_RECURSION_IN_MODELS if function.closure.module.is_model else MAX_UNCERTAIN_RECURSION
    # A retry after an error that merely might occur would double the work at each level, and decide nothing.
    is_retry = bool(active) and it.doubt is not None and it.frame.handling is not None
    if is_retry or repeats >= limit:
        if (widened := _with_any_numbers(it, function, arguments, active)) is None:
            return _cut_recursion(it, function, arguments, active)
        arguments = widened
    if len(active) >= MAX_CERTAIN_RECURSION or it.depth >= MAX_DEPTH:
        # No running call stands for this one: with the same arguments, each may find another state.
        return _cut_recursion(it, function, arguments, [])

    active.append(Activation(arguments, it.uncertainty, repeats, len(it.heap.trail), Clock.now))
    began = it.steps
    function.note_text()
    try:
        scope = Scope(function.closure)
        it.language.bind(function, arguments, scope)
        if function.node.is_generator:
            return it.language.make_generator(function, scope)
        ends = activate(it, frame := Frame(scope, function, it.frame, len(it.heap.trail)), function.node.body)
        for finalise in frame.finalisers:
            finalise()
        return it.language.returned(function, result_of(it, ends))
    finally:
        active.pop()
        if it.steps - began > skipping.CHEAP_CALL:
            it.effort.costly.add(function.node)
        if not active:
            del it.active[function]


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


def _with_any_numbers(
    it: Interpreter, function: Function, arguments: Arguments, active: list[Activation]
) -> Arguments | None:
    """For one more round of a recursion that counts, which stands for all the later ones."""
    earlier = active[-1].arguments
    if not _leads_on(it, function) or not _covers(earlier, arguments):
        return None

    def widen(old: Value, new: Value) -> Value:
        counts = is_number(old) and old.identity() != new.identity()
        return it.unknown(f"it changes as {function.node.name}() recurses", doubtful=True) if counts else new

    positional = list(map(widen, earlier.positional, arguments.positional))
    keywords = {name: widen(earlier.keywords[name], value) for name, value in arguments.keywords.items()}
    widened = replace(arguments, positional=positional, keywords=keywords)
    return None if widened.values() == arguments.values() else widened


def _leads_on(it: Interpreter, function: Function) -> bool:
    return bool(function.targets & it.wanted & it.reach.sites)


def _has_counted(it: Interpreter, since: Activation) -> bool:
    """Whether a number or a list that outlasts the call has changed, so that a deeper one may go another way."""
    written = (old for (obj, _), old in it.heap.before(since.position).items() if obj.born < since.clock)
    return any(type(old) is Items or is_number(old) for old in written)


def _cut_recursion(it: Interpreter, function: Function, arguments: Arguments, active: list[Activation]) -> Value:
    reason = f"the recursion of {function.node.name}() is too deep to follow"
    is_covered = any(_covers(earlier.arguments, arguments) for earlier in active)
    if is_covered and not (_leads_on(it, function) and _has_counted(it, active[-1])):
        return it.unknown(reason)
    return skipping.give_up(it, function, arguments, "recurses too deeply to follow")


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
