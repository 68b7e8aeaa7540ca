"""Lowers a list of statements, with what is hoisted to its top."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice

from tree_sitter import Node

from chroma_lint.engine import ir
from chroma_lint.javascript.syntax.context import Context, Lowered
from chroma_lint.javascript.syntax.parsing import line_of, parts, tokens

FUNCTIONS = ("function_declaration", "generator_function_declaration")
CLASSES = ("class_declaration", "abstract_class_declaration")
_SCOPED = (*FUNCTIONS, *CLASSES, "lexical_declaration", "using_declaration", "enum_declaration")
_JEST_HOISTS = [["jest", name] for name in ("mock", "unmock", "deepUnmock", "enableAutomock", "disableAutomock")]


def declaration_in(node: Node) -> Node:
    """The statement itself, without an `export` before it."""
    if node.type == "export_statement":
        return node.child_by_field_name("declaration") or node
    if node.type == "expression_statement" and (inner := node.named_child(0)) and inner.type == "internal_module":
        return inner
    return node


def is_jest_hoist(context: Context, node: Node) -> bool:
    may_be = node.type == "expression_statement" and context.source.data.startswith(b"jest", node.start_byte)
    return may_be and context.source.leading_names(node)[:2] in _JEST_HOISTS


def _is_using(context: Context, node: Node) -> bool:
    """The grammars give it different nodes."""
    if not context.source.data.startswith((b"using", b"await"), node.start_byte):
        return False
    start = [token for token in islice(tokens(node), 3) if token.type != "await"]
    return len(start) > 1 and context.text(start[0]) == "using" and start[1].type == "identifier"


def sequence(context: Context, nodes: Iterable[Node]) -> Lowered:
    ordered = sorted(
        nodes, key=lambda node: (declaration_in(node).type not in FUNCTIONS, not is_jest_hoist(context, node))
    )
    return in_order(context, ordered)


def in_order(context: Context, nodes: Iterable[Node]) -> Lowered:
    """What follows a `using` runs inside a `try` that disposes of it."""
    lowered: Lowered = []
    for node, statements in reversed([(node, context.statement(node)) for node in nodes]):
        if _is_using(context, node):
            names = [each.target for each in statements if isinstance(each, ir.Assign)]
            cleanup = tuple(context.evaluate(context.operation("dispose", name)) for name in reversed(names))
            lowered = [ir.Try(line_of(node), tuple(reversed(lowered)), cleanup=cleanup)]
        lowered += reversed(statements)
    return lowered[::-1]


def block(context: Context, node: Node) -> Lowered:
    nodes = parts(node)
    body = sequence(context, nodes)
    return [ir.Nested(line_of(node), tuple(body))] if any(part.type in _SCOPED for part in nodes) else body
