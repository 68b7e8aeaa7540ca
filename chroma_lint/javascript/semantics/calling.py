"""Calling the project's functions.

Generic code that is handed undecided values takes every branch, at every level of its recursion. So each entry point
and each module has a budget of branches. The more of it is spent, the fewer undecided conditions a call may lie under
and still be followed; any other is a gap. Code that doesn't branch is never cut short.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from chroma_lint.engine import skipping
from chroma_lint.engine.calls import invoke
from chroma_lint.engine.containers import Seq
from chroma_lint.engine.effort import OutOfFuel
from chroma_lint.engine.interpreter import Interpreter
from chroma_lint.engine.values import Arguments, Clock, Function, Scope, Value
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import UNDEFINED, argument, arguments_from, this_of
from chroma_lint.javascript.syntax.invented import TARGET

_ALLOWANCES = ((1500, 1000), (4000, 3), (8000, 1))
"""Until the clock, which counts branches, has gone this far: how many conditions a call may lie under."""
_MOST_OF_THE_HEAP = 3000
"""Once a call that can get at this many objects is given up, all that follows is slow and in doubt."""


class Branching:
    def __init__(self, it: Interpreter) -> None:
        self.it = it
        self.base = 0
        """The uncertainty at which the running module or job began."""
        self._began = Clock.now
        self._fuel_limit = it.fuel_limit

    def allows_a_call(self) -> bool:
        it = self.it
        if it.fuel_limit != self._fuel_limit:  # a new entry point
            self._began, self._fuel_limit = Clock.now, it.fuel_limit
        spent, depth = Clock.now - self._began, it.uncertainty - self.base
        return depth <= 0 or any(spent < limit and depth <= allowed for limit, allowed in _ALLOWANCES)

    @contextmanager
    def anew(self, *, own_budget: bool) -> Iterator[None]:
        self.allows_a_call()
        base, began, now = self.base, self._began, Clock.now
        self.base, self._began = self.it.uncertainty, now if own_budget else began
        try:
            yield
        finally:
            self.base, self._began = base, began + (Clock.now - now if own_budget else 0)


def run(js: JavaScript, function: Function, arguments: Arguments) -> Value:
    if function.closure.module.is_model or js.branching.allows_a_call():
        return invoke(js.it, function, arguments)
    it, inspected = js.it, js.it.inspected
    result = skipping.give_up(it, function, arguments, "is called on too many undecided paths to follow")
    if it.inspected - inspected > _MOST_OF_THE_HEAP:
        raise OutOfFuel
    return result


def bind(function: Function, arguments: Arguments, scope: Scope) -> None:
    slots, index = scope.slots, 0
    if function.node.style != "arrow":
        # Only a library calls with unknown keywords, and it chooses `this` too.
        slots["this"] = this_of(arguments) if arguments.receiver else arguments.more_keywords or UNDEFINED
    for parameter in function.node.parameters:
        if parameter.kind == "positional":
            slots[parameter.name] = argument(arguments, index)
            index += 1
        elif parameter.kind == "keyword":
            slots[TARGET] = arguments.keywords.get(TARGET, UNDEFINED)
        else:
            slots[parameter.name] = Seq("array", arguments_from(arguments, index))
