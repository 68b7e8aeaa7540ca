"""Lowers a list of statements, with what is hoisted to its top."""

from __future__ import annotations

import re
from collections.abc import Iterable

from tree_sitter import Node

from chroma_lint import ir
from chroma_lint.languages.javascript.syntax.context import Context, Lowered
from chroma_lint.languages.javascript.syntax.parsing import line_of, parts

FUNCTIONS = ("function_declaration", "generator_function_declaration")
CLASSES = ("class_declaration", "abstract_class_declaration")
_SCOPED = (*FUNCTIONS, *CLASSES, "lexical_declaration", "using_declaration", "enum_declaration")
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
    return [statement for node in ordered for statement in context.statement(node)]


def block(context: Context, node: Node) -> Lowered:
    nodes = parts(node)
    body = sequence(context, nodes)
    return [ir.Nested(line_of(node), tuple(body))] if any(part.type in _SCOPED for part in nodes) else body
