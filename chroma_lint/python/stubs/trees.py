"""How the first look at stubs spells the nodes of a tree."""

from __future__ import annotations

import ast


def dotted(node: ast.AST) -> str:
    """`a.b.c` for a chain of attributes. It starts with a dot if the chain doesn't start at a name."""
    steps = []
    while isinstance(node, ast.Attribute):
        steps.append(node.attr)
        node = node.value
    return ".".join([node.id if isinstance(node, ast.Name) else "", *reversed(steps)])


def source_of(node: ast.ImportFrom) -> str:
    return "." * node.level + (node.module or "")
