"""Coroutines. One runs as soon as it is made, and its result stands for it, so it errs towards running."""

from __future__ import annotations

from chroma_lint.engine import ir
from chroma_lint.engine.calls import invoke
from chroma_lint.engine.flow import Raised
from chroma_lint.engine.generators import Generator
from chroma_lint.engine.values import Arguments, Function, Obj, Value, options
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Instance, Modelled


class Failed(Modelled):
    """A coroutine that raises when it is awaited."""

    __slots__ = ("exception",)

    def __init__(self, exception: Value) -> None:
        Obj.__init__(self)
        self.exception = exception

    def attribute(self, py: Python, name: str) -> Value:
        return py.it.unknown("it belongs to a coroutine")


def start(py: Python, function: Function, arguments: Arguments) -> Value:
    frame = py.it.frame
    call, statement = frame.node, frame.statement
    try:
        return invoke(py.it, function, arguments)
    except Raised as error:
        is_written_out = type(call) is ir.Call and not frame.module.is_model and function.node.name[:2] != "__"
        if is_written_out and not _is_awaited(call, statement):
            return Failed(error.value)
        raise


def _is_awaited(call: ir.Node, statement: ir.Node) -> bool:
    pending = [statement]
    while pending:
        node = pending.pop()
        if isinstance(node, ir.Operation) and node.operator == "await" and node.operands[0] is call:
            return True
        pending += ir.children(node)
    return False


def wait_for(py: Python, awaited: Value) -> Value:
    def finish(option: Value) -> Value:
        if isinstance(option, Failed):
            raise Raised(option.exception)
        if (method := py.special(option, "__await__")) is None:
            return option
        result = py.it.apply(method)
        if isinstance(result, Generator):
            result.drain(py.it)
            return result.result
        return result

    is_plain = not any(isinstance(option, Failed) or _is_awaitable(option) for option in options(awaited))
    return awaited if is_plain else py.it.each(awaited, finish)


def _is_awaitable(value: Value) -> bool:
    return isinstance(value, Instance) and any("__await__" in cls.slots for cls in value.cls.mro)
