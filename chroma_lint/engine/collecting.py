"""Loops that only put their elements into a new list, and so need not take turns with a generator."""

from __future__ import annotations

from functools import lru_cache

from chroma_lint.engine import ir
from chroma_lint.engine.searching import nodes_in


@lru_cache(maxsize=4096)
def only_collects(loop: ir.ForEach, around: ir.Function) -> bool:
    """Whether no other code can see the list, or the loop's variable, before the loop is over."""
    if type(loop.target) is not ir.Name or len(loop.body) != 1 or type(step := loop.body[0]) is not ir.Evaluate:
        return False
    match step.value:
        case ir.Operation(operator="append", operands=(ir.Name(), ir.Name() as element)):  # A comprehension.
            return element.name == loop.target.name
        case ir.Call(
            callee=ir.Attribute(target=ir.Name() as collected, name="append"),
            arguments=(ir.Argument(value=ir.Name() as element),),
        ):
            is_own = all(_is_private(each, around) for each in (collected, loop.target))
            return is_own and element.name == loop.target.name and _is_new_list(collected.name, loop, around)
    return False


def _is_private(variable: ir.Name, function: ir.Function) -> bool:
    inner = (node for node in nodes_in(function)[1:] if type(node) is ir.Function)
    captured = (node.name for each in inner for node in nodes_in(each) if type(node) is ir.Name)
    return variable.binding == "local" and variable.name not in captured


def _is_new_list(name: str, loop: ir.ForEach, function: ir.Function) -> bool:
    earlier = [node for node in nodes_in(function) if node.line < loop.line] + nodes_in(loop.iterable)
    uses = [node for node in earlier if type(node) is ir.Name and node.name == name]
    assignments = [node for node in earlier if type(node) is ir.Assign and node.target in uses]
    if len(uses) != 1 or not assignments or type(assignments[0].value) is not ir.Sequence:
        return False
    return not any(isinstance(node, (ir.ForEach, ir.While)) and node.line > uses[0].line for node in earlier)
