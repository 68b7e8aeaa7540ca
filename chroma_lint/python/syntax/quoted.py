"""Annotations in quotes, lowered as what they spell. libcst has no places for them, so Python's own tree serves."""

from __future__ import annotations

import ast

from chroma_lint.engine import ir
from chroma_lint.python.syntax.hidden_code import NO_TYPES_INSIDE, as_code


def unquoted(node: ir.Expression) -> ir.Expression:
    if isinstance(node, ir.Constant) and isinstance(node.value, str):
        code = as_code(node.value)
        return node if code is None else unquoted_inside(_lowered(code, node.line))
    return unquoted_inside(node)


def unquoted_inside(node: ir.Expression) -> ir.Expression:
    if isinstance(node, ir.Index) and getattr(node.target, "name", "") not in NO_TYPES_INSIDE:
        node.key = unquoted(node.key)
    elif isinstance(node, ir.Index) and getattr(node.target, "name", "") == "Annotated":
        for first in node.key.elements[:1] if isinstance(node.key, ir.Sequence) else ():
            first.value = unquoted(first.value)
    elif isinstance(node, ir.Sequence):
        for element in node.elements:
            element.value = unquoted(element.value)
    return node


def _lowered(node: ast.expr, line: int) -> ir.Expression:
    if isinstance(node, ast.Name):
        return ir.Name(line, node.id)
    if isinstance(node, ast.Attribute):
        return ir.Attribute(line, _lowered(node.value, line), node.attr)
    if isinstance(node, ast.Subscript):
        return ir.Index(line, _lowered(node.value, line), _lowered(node.slice, line))
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
        return ir.Operation(line, "|", (_lowered(node.left, line), _lowered(node.right, line)))
    if isinstance(node, (ast.Tuple, ast.List)):
        return ir.Sequence(line, "tuple", tuple(ir.Argument(line, _lowered(each, line)) for each in node.elts))
    if isinstance(node, ast.Call):
        given = [*((None, each) for each in node.args), *((each.arg, each.value) for each in node.keywords)]
        arguments = tuple(ir.Argument(line, _lowered(value, line), keyword) for keyword, value in given)
        return ir.Call(line, 1, _lowered(node.func, line), arguments)
    if isinstance(node, ast.Constant) and (node.value is None or isinstance(node.value, (str, int, float))):
        return ir.Constant(line, node.value)
    return ir.Operation(line, "ellipsis", ())
