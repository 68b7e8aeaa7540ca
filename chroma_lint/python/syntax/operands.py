"""What the method behind an operator does with its operand, which its callers only seem to look at."""

from __future__ import annotations

import ast

from chroma_lint.engine.source import names
from chroma_lint.python.syntax import known
from chroma_lint.python.syntax.shapes import Function, dotted, last_name

_BUILT_INS = known.ONLY_LOOK | names("getattr hash id type abs round range slice")


def lets_operand_out(method: Function) -> bool:
    """Whether other code may get it, or one of its items."""
    operands = {each.arg for each in (*method.args.posonlyargs, *method.args.args)[1:]}
    errors = {node.exc for node in ast.walk(method) if isinstance(node, ast.Raise)}
    handed = (value for node in ast.walk(method) if node not in errors for value in _handed_on_by(node))
    return any(_is_among(value, operands) for value in handed)


def _handed_on_by(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.Call):
        name = last_name(node)
        only_looks = dotted(node.func) in _BUILT_INS
        # Another operator's method is judged by itself.
        return (
            [] if only_looks or name in known.TAKE_OPERANDS else [*node.args, *(each.value for each in node.keywords)]
        )
    if isinstance(node, (ast.Assign, ast.AnnAssign, ast.NamedExpr, ast.Return, ast.Yield)):
        return [node.value] if node.value else []
    return []


def _is_among(value: ast.expr | None, operands: set[str]) -> bool:
    if isinstance(value, (ast.Subscript, ast.Starred)):
        return _is_among(value.value, operands)
    if isinstance(value, ast.IfExp):
        return _is_among(value.body, operands) or _is_among(value.orelse, operands)
    parts = getattr(value, "elts", None) or (value.values if isinstance(value, (ast.Dict, ast.BoolOp)) else ())
    return getattr(value, "id", None) in operands or any(_is_among(part, operands) for part in parts)
