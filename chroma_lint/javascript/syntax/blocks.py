"""Lowers a list of statements, with what is hoisted to its top."""

from __future__ import annotations

import re
from collections.abc import Iterable

from tree_sitter import Node

from chroma_lint.engine import ir
from chroma_lint.javascript.syntax.context import Context, Lowered
from chroma_lint.javascript.syntax.parsing import line_of, parts

FUNCTIONS = ("function_declaration", "generator_function_declaration")
CLASSES = ("class_declaration", "abstract_class_declaration")
_SCOPED = (*FUNCTIONS, *CLASSES, "lexical_declaration", "using_declaration", "enum_declaration")
_USING = re.compile(rb"(?:await\s+)?using[ \t]+[\w$]+\s*[=:]")
_JEST_HOISTS = re.compile(rb"jest\s*\.\s*(?:mock|unmock|deepUnmock|enableAutomock|disableAutomock)\b")


def declaration_in(node: Node) -> Node:
    """The statement itself, without an `export` before it."""
    if node.type == "export_statement":
        return node.child_by_field_name("declaration") or node
    if node.type == "expression_statement" and (inner := node.named_child(0)) and inner.type == "internal_module":
        return inner
    return node


def is_jest_hoist(context: Context, node: Node) -> bool:
    return node.type == "expression_statement" and _JEST_HOISTS.match(context.source.data, node.start_byte) is not None


def sequence(context: Context, nodes: Iterable[Node]) -> Lowered:
    ordered = sorted(
        nodes, key=lambda node: (declaration_in(node).type not in FUNCTIONS, not is_jest_hoist(context, node))
    )
    return in_order(context, ordered)


def in_order(context: Context, nodes: Iterable[Node]) -> Lowered:
    """What follows a `using` runs inside a `try` that disposes of it."""
    lowered: Lowered = []
    for node, statements in reversed([(node, context.statement(node)) for node in nodes]):
        if _USING.match(context.source.data, node.start_byte):
            names = [each.target for each in statements if isinstance(each, ir.Assign)]
            cleanup = tuple(context.evaluate(context.operation("dispose", name)) for name in reversed(names))
            lowered = [ir.Try(line_of(node), tuple(reversed(lowered)), cleanup=cleanup)]
        lowered += reversed(statements)
    return lowered[::-1]


def block(context: Context, node: Node) -> Lowered:
    nodes = parts(node)
    body = sequence(context, nodes)
    return [ir.Nested(line_of(node), tuple(body))] if any(part.type in _SCOPED for part in nodes) else body
