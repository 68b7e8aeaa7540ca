"""Coroutines. One runs from start to end when it is awaited.

Models don't await what they call, so for them a coroutine runs at once, and its result stands for it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from chroma_lint.engine import ir
from chroma_lint.engine.generators import Generator
from chroma_lint.engine.later_uses import may_run
from chroma_lint.engine.libraries import note_wait
from chroma_lint.engine.values import MISSING, NONE, Arguments, Function, Items, Marker, Native, Obj, Value, options
from chroma_lint.python.semantics import wrapping
from chroma_lint.python.semantics.objects import Instance, Modelled

if TYPE_CHECKING:
    from chroma_lint.python.semantics.language import Python

_RESULT = Marker("RESULT")


class Coroutine(Modelled):
    """For a library that is handed one, it is something to call."""

    __slots__ = ("arguments", "function", "given")
    type_names = (
        *(f"{module}.{name}" for module in ("collections.abc", "typing") for name in ("Awaitable", "Coroutine")),
        "types.CoroutineType",
    )

    def __init__(self, function: Function, arguments: Arguments) -> None:
        Obj.__init__(self)
        self.function, self.arguments = function, arguments
        self.given = arguments.values()
        """Where an inspection finds them."""

    def run(self, py: Python) -> Value:
        def once(result: Value) -> Value:
            if result is MISSING:
                py.it.heap.write(self, _RESULT, NONE)
                result = wrapping.run(py, self.function, self.arguments)
                py.it.heap.write(self, _RESULT, result)
            return result

        return py.it.each(self.slots.get(_RESULT, MISSING), once)

    def call(self, py: Python, arguments: Arguments) -> Value:
        return self.run(py)

    def items(self, py: Python) -> Items:
        """As in `yield from coroutine.__await__()`."""
        self.run(py)
        return Items()

    def attribute(self, py: Python, name: str) -> Value:
        if name == "__await__":
            return Native(name, lambda _: self)
        if name == "send":
            return Native(name, lambda _: py.it.apply(py.library.value("builtins._stop"), self.run(py)))
        return py.it.unknown("it belongs to a coroutine")


def start(py: Python, function: Function, arguments: Arguments) -> Value:
    frame = py.it.frame
    is_written_out = type(frame.node) is ir.Call and not frame.module.is_model and function.node.name[:2] != "__"
    if is_written_out and not function.node.is_generator and not _is_awaited(frame.node, frame.statement):
        return Coroutine(function, arguments)
    return wrapping.run(py, function, arguments)


def _is_awaited(call: ir.Node, statement: ir.Node) -> bool:
    pending = [statement]
    while pending:
        node = pending.pop()
        if isinstance(node, ir.Operation) and node.operator == "await" and node.operands[0] is call:
            return True
        pending += ir.children(node)
    return False


def run_any(py: Python, value: Value) -> Value:
    """The value, with its result in the place of a coroutine."""
    if not any(type(option) is Coroutine for option in options(value)):
        return value
    return py.it.each(value, lambda option: option.run(py) if type(option) is Coroutine else option)


def wait_for(py: Python, awaited: Value) -> Value:
    def finish(option: Value) -> Value:
        if (method := py.special(option, "__await__")) is None:
            return run_any(py, option)
        result = py.it.apply(method)
        if isinstance(result, Generator):
            result.drain(py.it)
            return result.result
        return run_any(py, result)

    py.turns.pause()
    may_run([awaited])
    note_wait(py.it, awaited)
    py.note_inherited_use(awaited, "__await__")
    for option in options(awaited):
        if isinstance(option, Modelled):
            option.note_await(py)
    is_plain = not any(type(option) is Coroutine or _is_awaitable(option) for option in options(awaited))
    return awaited if is_plain else py.it.each(awaited, finish)


def async_iterator(py: Python, iterable: Value) -> Value:
    """For `async for`. The object may have the methods for a plain loop as well."""
    if (method := py.special(iterable, "__aiter__")) is None:
        return iterable
    iterator = py.it.apply(method)
    step = py.special(iterator, "__anext__")
    return iterator if step is None else py.it.apply(py.library.value("builtins._stepping"), step)


def _is_awaitable(value: Value) -> bool:
    return isinstance(value, Instance) and any("__await__" in cls.slots for cls in value.cls.mro)
