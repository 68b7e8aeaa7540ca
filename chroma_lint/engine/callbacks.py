"""Running the project's functions as a library might: each or none, with any arguments, and more than once."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import TYPE_CHECKING

from chroma_lint.engine.exceptions import shielded
from chroma_lint.engine.flow import fork
from chroma_lint.engine.holdings import leads_to, reach_of
from chroma_lint.engine.values import NARROWED, Arguments, Bound, Cause, Clock, Function, Value

if TYPE_CHECKING:
    from chroma_lint.engine.interpreter import Interpreter

MAX_COSTLY_CALLS = 8
"""For each callback and entry point. Further calls are a gap."""
MAX_CALLS_FOR_EFFECTS = 2
"""Of one that leads to no target. With unknown arguments, its second call has seen all that its first may leave."""
CHEAP_CALL = 30


def call_each(it: Interpreter, candidates: list[Value], argument: Value, cause: Cause) -> list[Value]:
    """Gives what the callbacks returned. `argument` stands for each of their arguments."""
    callbacks = {callback.identity(): callback for value in candidates for callback in _worth_calling(it, value)}
    leading = [callback for callback in callbacks.values() if leads_to(callback, it.wanted)]
    results: list[Value] = []
    # Those that only change state go first, so that the others see what they left.
    for callback in callbacks.values():
        if callback not in leading:
            _call_perhaps(it, callback, argument, cause, results)
    for _ in range(2 if leading else 0):
        position, clock = it.heap.mark(), Clock.now
        for callback in leading:
            _call_perhaps(it, callback, argument, cause, results)
        if not any(obj.born < clock and key is not NARROWED for obj, key in it.heap.before(position)):
            break
    return results


def _worth_calling(it: Interpreter, candidate: Value) -> Iterator[Value]:
    """A function is always run, for its effects. Of an object's methods, those that may matter are."""
    it.steps += 1  # A library may keep thousands, and each is searched.
    if isinstance(candidate, (Function, Bound)):
        yield from it.language.entry_points(candidate)
        return
    for callback in it.language.entry_points(candidate):
        if leads_to(callback, it.wanted) or it.language.is_meant_for_libraries(callback):
            yield callback


def _call_perhaps(it: Interpreter, callback: Value, argument: Value, cause: Cause, results: list[Value]) -> None:
    running = callback.identity()
    if running in it.entry.called_back:
        return
    turn = next(turn for turn in count() if (running, turn) not in it.entry.called_back)
    if turn >= MAX_COSTLY_CALLS and leads_to(callback, it.wanted):
        it.give_up("a library may call it more often than can be followed", reach_of(callback))
        return
    is_nested = _IN_CALLBACK in it.entry.called_back
    is_leading = leads_to(callback, it.wanted)
    if not is_leading and turn >= (1 if is_nested else MAX_CALLS_FOR_EFFECTS):
        return
    began = it.steps
    it.entry.called_back |= {running, _IN_CALLBACK}
    try:
        fork(it, [partial(_call, it, callback, argument, results), lambda: None], cause)
    finally:
        it.entry.called_back -= {running} if is_nested else {running, _IN_CALLBACK}
    if it.steps - began > CHEAP_CALL or (not is_leading and it.steps - it.began > it.budget.exact):
        it.entry.called_back.add((running, turn))


_IN_CALLBACK = object()


def _call(it: Interpreter, callback: Value, argument: Value, results: list[Value]) -> None:
    def run() -> None:
        result = it.call(callback, Arguments(more_positional=argument, more_keywords=argument))
        # A class that the library keeps already stands for the objects that it may make.
        if isinstance(callback, (Function, Bound)) or not it.language.is_callback(callback):
            results.append(result)
        it.language.exhaust(result)

    # The library may let an error through, or swallow it.
    for exception in shielded(it, run):
        it.may_raise(exception)
