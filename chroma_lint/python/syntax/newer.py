"""Respells syntax that is newer than the running Python, so that its parser can lay the file out and find its facts.

Each statement keeps its lines, and names what it did. Nothing takes its meaning from this text.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

import libcst as cst

from chroma_lint.python.syntax.concrete import REJECTED

_NO_MODULE = cst.Module([])


def in_older_syntax(text: str) -> str:
    """Text that libcst rejects too stays as it is."""
    try:
        return cst.parse_module(text).visit(_Respelling()).code
    except REJECTED:
        return text


class _Respelling(cst.CSTTransformer):
    def on_visit(self, node: cst.CSTNode) -> bool:
        return not _is_string(node)

    def on_leave(self, original_node: cst.CSTNodeT, updated_node: cst.CSTNodeT) -> cst.CSTNodeT:
        respelt: cst.CSTNodeT = _respell(updated_node)  # type: ignore[assignment]
        return respelt


def _respell(node: cst.CSTNode) -> cst.CSTNode:
    match node:
        case cst.BaseExpression() if _is_string(node):
            return _as_call(node)
        case cst.FunctionDef(type_parameters=cst.TypeParameters()):
            return node.with_changes(type_parameters=None, whitespace_after_name=_gap(node.type_parameters))
        case cst.ClassDef(type_parameters=cst.TypeParameters()):
            return node.with_changes(type_parameters=None, whitespace_after_name=_gap(node.type_parameters))
        case cst.TypeAlias():
            target = cst.AssignTarget(node.name, whitespace_before_equal=_gap(node.type_parameters))
            return cst.Assign([target], node.value, node.semicolon)
        case cst.ExceptHandler(type=cst.Tuple(lpar=[]) as kinds):
            return node.with_changes(type=_in_brackets(kinds))
        case cst.TryStar():
            handlers = [
                cst.ExceptHandler(each.body, _in_brackets(each.type), each.name, each.leading_lines)
                for each in node.handlers
            ]
            return cst.Try(node.body, handlers, node.orelse, node.finalbody, node.leading_lines)
        case cst.Index(star="*"):
            return node.with_changes(star=None, whitespace_after_star=None)
        case cst.Annotation(annotation=cst.StarredElement(value=value)):
            return node.with_changes(annotation=value)
    return node


def _is_string(node: cst.CSTNode) -> bool:
    return isinstance(node, (cst.FormattedString, cst.TemplatedString, cst.ConcatenatedString))


def _as_call(string: cst.BaseExpression) -> cst.BaseExpression:
    """One that only looks at the parts, as formatting does."""
    code = _NO_MODULE.code_for_node(string)
    try:
        ast.parse(f"({code})")
    except SyntaxError:
        parts = ", ".join(_parts_of(string))
        return cst.parse_expression(f"(repr({parts})" + "\n" * (code.count("\n") - parts.count("\n")) + ")")
    return string


def _parts_of(node: cst.CSTNode) -> Iterator[str]:
    if isinstance(node, (cst.FormattedStringText, cst.TemplatedStringText, cst.SimpleString)):
        yield repr(node.raw_value if isinstance(node, cst.SimpleString) else node.value)
    elif isinstance(node, (cst.FormattedStringExpression, cst.TemplatedStringExpression)):
        yield f"({_NO_MODULE.code_for_node(node.expression.visit(_Respelling()))})"  # type: ignore[arg-type]
        for part in node.format_spec or ():
            yield from _parts_of(part)
    else:
        for child in node.children:
            yield from _parts_of(child)


def _gap(dropped: cst.CSTNode | None) -> cst.SimpleWhitespace:
    """It spans as many lines."""
    return cst.SimpleWhitespace(" " + "\\\n" * (_NO_MODULE.code_for_node(dropped).count("\n") if dropped else 0))


def _in_brackets(node: cst.BaseExpression) -> cst.BaseExpression:
    return node.with_changes(lpar=[*node.lpar, cst.LeftParen()], rpar=[cst.RightParen(), *node.rpar])
