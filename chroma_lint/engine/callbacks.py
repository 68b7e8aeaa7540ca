"""Running the project's functions as a library might: each or none, with any arguments, and more than once."""

from __future__ import annotations

from functools import partial
from itertools import count
from typing import TYPE_CHECKING

from chroma_lint.engine.exceptions import shielded
from chroma_lint.engine.flow import fork
from chroma_lint.engine.holdings import leads_to, reach_of, sieve
from chroma_lint.engine.inspection import may_get_to, sites_behind
from chroma_lint.engine.values import NARROWED, Arguments, Bound, Cause, Clock, Function, Value, options

if TYPE_CHECKING:
    from chroma_lint.engine.interpreter import Interpreter

MAX_COSTLY_CALLS = 8
"""For each callback and entry point. Further calls are a gap."""
MAX_CALLS_FOR_EFFECTS = 2
"""Of one that leads to no target. With unknown arguments, its second call has seen all that its first may leave."""
CHEAP_CALL = 30


def call_each(it: Interpreter, candidates: list[Value], argument: Value, cause: Cause) -> list[Value]:
    """Gives what the callbacks returned. `argument` stands for each of their arguments."""
    it.steps += len(candidates)  # A library may keep thousands, and each is searched.
    callbacks = {each.identity(): each for value in candidates for each in it.language.entry_points(value)}
    leading = leading_among(it, list(callbacks.values()))
    # A function is always run, for its effects. Of an object's methods, those that may matter are.
    functions = {each.identity() for each in candidates if isinstance(each, (Function, Bound))}
    results: list[Value] = []
    # Those that only change state go first, so that the others see what they left.
    for key, callback in callbacks.items():
        if callback not in leading and (key in functions or it.language.is_meant_for_libraries(callback)):
            _call_perhaps(it, callback, argument, cause, results, is_leading=False)
    for _ in range(2 if leading else 0):
        position, clock = it.heap.mark(), Clock.now
        for callback in leading:
            _call_perhaps(it, callback, argument, cause, results, is_leading=True)
        if not any(obj.born < clock and key is not NARROWED for obj, key in it.heap.before(position)):
            break
    return results


def leading_among(it: Interpreter, callbacks: list[Value], *handed: Value) -> list[Value]:
    """Those that may get to a wanted target by what they name or hold, or by what they find in globals."""
    plain = set(filter(sieve(it.wanted), callbacks))
    others, wanted = [each for each in callbacks if each not in plain], it.wanted & it.reach.sites
    # Most often none of the others does, and one inspection shows that for all.
    if others and wanted and may_get_to(it, wanted, others, handed):
        plain.update(each for each in others if len(others) == 1 or may_get_to(it, wanted, [each], handed))
    return [each for each in callbacks if each in plain]


def _call_perhaps(
    it: Interpreter, callback: Value, argument: Value, cause: Cause, results: list[Value], *, is_leading: bool
) -> None:
    running = callback.identity()
    if running in it.entry.called_back:
        return
    turn = next(turn for turn in count() if (running, turn) not in it.entry.called_back)
    if turn >= MAX_COSTLY_CALLS and is_leading:
        it.give_up(
            "a library may call it more often than can be followed", reach_of(callback) | sites_behind(it, callback)
        )
        return
    is_nested = _IN_CALLBACK in it.entry.called_back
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
        # A class that the library keeps already stands for the objects that it may make, unless those lead on.
        is_made = not isinstance(callback, (Function, Bound)) and it.language.is_callback(callback)
        if not is_made or leads_to(result, it.wanted & it.reach.sites):
            results.append(result)
        results.extend(each for each in it.language.exhaust(result) if each is not result)

    # The library may let an error through, swallow it, or use it.
    for exception in shielded(it, run):
        results.extend(each for each in options(exception) if leads_to(each, it.wanted & it.reach.sites))
        it.may_raise(exception)
