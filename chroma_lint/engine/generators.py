"""Generators. One is either run to its end for its elements, or stepped, as a fixture or context manager is."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from chroma_lint import ir
from chroma_lint.engine.calls import activate
from chroma_lint.engine.containers import Seq
from chroma_lint.engine.exceptions import leave_name
from chroma_lint.engine.flow import Frame
from chroma_lint.engine.joins import join
from chroma_lint.engine.values import MISSING, NONE, Function, Items, Marker, Obj, Scope, Value

if TYPE_CHECKING:
    from chroma_lint.engine.interpreter import Interpreter

_REMAINDER = Marker("REMAINDER")


class _Remainder(Value):
    """What a suspended generator still has to run."""

    __slots__ = ("body",)

    def __init__(self, body: ir.Statements) -> None:
        self.body = body


class Generator(Obj):
    __slots__ = ("function", "scope")

    def __init__(self, function: Function, scope: Scope) -> None:
        Obj.__init__(self)
        self.function = function
        self.scope = scope

    def reach(self) -> int:
        return self.function.reach()

    def step(self, it: Interpreter) -> Value:
        """Runs to the next yield and gives its value, or MISSING at the end."""
        return it.each(self.slots.get(_REMAINDER, MISSING), lambda remainder: self._step(it, remainder))

    def drain(self, it: Interpreter) -> Items:
        collected = Seq("list", Items())

        def run(remainder: Value) -> Value:
            frame = Frame(self.scope, self.function, it.frame, len(it.heap.trail))
            frame.collected = collected
            body = self._body(it, remainder)
            it.heap.write(self, _REMAINDER, _Remainder(()))
            activate(it, frame, body)
            return NONE

        it.each(self.slots.get(_REMAINDER, MISSING), run)
        return collected.items

    def _body(self, it: Interpreter, remainder: Value) -> ir.Statements:
        it.executed.add(self.function.node)
        return remainder.body if isinstance(remainder, _Remainder) else self.function.node.body.statements()

    def _step(self, it: Interpreter, remainder: Value) -> Value:
        body = self._body(it, remainder)
        frame = Frame(self.scope, self.function, it.frame, len(it.heap.trail))
        frame.suspends = True
        it.heap.write(self, _REMAINDER, _Remainder(()))
        ends = activate(it, frame, body)
        stops = dict.fromkeys(end.statement for end in ends)
        remainders = [_Remainder((_after(body, stop) if stop else None) or ()) for stop in stops]
        it.heap.write(self, _REMAINDER, join(remainders))
        return join(end.value if end.kind == "yield" else MISSING for end in ends)


def _after(body: ir.Statements, stop: ir.Statement) -> ir.Statements | None:
    """The statements that run after `stop`, if it lies in `body`."""
    for index, statement in enumerate(body):
        rest = () if statement is stop else _rest_of(statement, stop)
        if rest is not None:
            return (*rest, *body[index + 1 :])
    return None


def _rest_of(node: ir.Statement, stop: ir.Statement) -> ir.Statements | None:
    line = node.line
    if isinstance(node, ir.If):
        rest = _after(node.then, stop)
        return rest if rest is not None else _after(node.otherwise, stop)
    if isinstance(node, ir.Evaluate) and isinstance(node.value, ir.Block):
        rest = _after(node.value.body, stop)
        # A delegating generator is stepped no further: its source has already run to its end.
        return None if rest is None else ()
    if isinstance(node, ir.Nested):
        return _after(node.body, stop)
    if isinstance(node, ir.With) and (rest := _after(node.body, stop)) is not None:
        leave = ir.Evaluate(line, ir.Call(line, 1, ir.Name(line, leave_name(node)), ()))
        return (ir.Try(line, rest, cleanup=(leave,)),)
    if isinstance(node, ir.While | ir.ForEach) and (rest := _after(node.body, stop)) is not None:
        # The loop is then run again from its start, which repeats rounds but misses none.
        once = ir.Sequence(line, "tuple", (ir.Argument(line, ir.Constant(line, None)),))
        return (ir.ForEach(line, ir.Name(line, "%once"), once, rest, (node,), node.label),)
    if isinstance(node, ir.Try):
        if (rest := _after(node.body, stop)) is not None:
            return (replace(node, body=rest),)
        for block in (*(handler.body for handler in node.handlers), node.otherwise):
            if (rest := _after(block, stop)) is not None:
                return (ir.Try(line, rest, cleanup=node.cleanup),)
        return _after(node.cleanup, stop)
    return None
