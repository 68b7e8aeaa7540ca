"""What Python runs once nothing holds an object: `__del__`, or a generator's clean-up, as in `next(make())`."""

from __future__ import annotations

from functools import lru_cache, partial

from chroma_lint.engine import ir
from chroma_lint.engine.footprint import Trait
from chroma_lint.engine.generators import Generator
from chroma_lint.engine.interpreter import Interpreter
from chroma_lint.engine.libraries import may_call
from chroma_lint.engine.searching import nodes_among, nodes_in
from chroma_lint.engine.values import Bound, Cause, Function, Value
from chroma_lint.engine.walking import footprint_of

_CHANGES = Trait.ALTERS_PROCESS | Trait.LASTS | Trait.REBINDS
_STEPPING_METHODS = ("__enter__", "__next__", "send")


def note_holder(it: Interpreter, generator: Generator) -> None:
    """For a new one. The running call gives it, or a context manager around it."""
    for frame in it.frames():
        call, statement = frame.node, frame.statement
        if type(statement) is ir.Return and statement.value is call:
            continue
        if type(statement) is ir.ForEach and statement.iterable is call:
            generator.is_held_by_a_loop = True
        elif any(_stepped_by(node) is call for node in nodes_among([statement])):
            generator.is_dropped_after_a_step = True
        elif type(statement) is ir.Assign and statement.value is call and frame.function is not None:
            frame.function.note_text()
            if _is_only_stepped(statement.target, frame.function.node):
                frame.finalisers += (partial(generator.perhaps_close, it),)
        return


def note_finaliser(it: Interpreter, finaliser: Value) -> None:
    """For the `__del__` of the object that the running call gives. It matters if it changes shared state."""
    frame, statement = it.frame, it.frame.statement
    if type(finaliser) is not Bound or type(function := finaliser.function) is not Function:
        return
    if getattr(statement, "value", None) is not frame.node or not footprint_of(it, function).traits & _CHANGES:
        return
    finalise = partial(may_call, it, [finaliser], Cause("it is called when the object is collected", it.place()))
    if type(statement) is ir.Evaluate:
        finalise()
    elif type(statement) is ir.Assign and type(variable := statement.target) is ir.Name and frame.function is not None:
        frame.function.note_text()
        nodes = nodes_in(frame.function.node)
        targets = (node.target for node in nodes if isinstance(node, (ir.Assign, ir.Delete)) and node is not statement)
        if any(type(each) is ir.Name and each.name == variable.name for each in targets):
            finalise()
        elif _is_only_stepped(variable, frame.function.node):
            frame.finalisers += (finalise,)


def _stepped_by(node: ir.Node) -> ir.Node | None:
    if type(node) is ir.ForEach:
        return node.iterable
    if type(node) is not ir.Call:
        return None
    if type(node.callee) is ir.Attribute:
        return node.callee.target if node.callee.name in _STEPPING_METHODS else None
    return node.arguments[0].value if node.arguments and getattr(node.callee, "name", "") == "next" else None


@lru_cache(maxsize=1024)
def _is_only_stepped(variable: ir.Expression, function: ir.Function) -> bool:
    """Then nothing else can hold its value."""
    if type(variable) is not ir.Name or variable.binding != "local":
        return False
    stepped = {variable, *map(_stepped_by, nodes_among(function.body.statements()))}
    return all(node in stepped for node in nodes_in(function) if type(node) is ir.Name and node.name == variable.name)
