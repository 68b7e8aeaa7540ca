"""The syntax trees that the first look at stubs reads."""

from __future__ import annotations

import ast

from chroma_lint.project.unreadable import Unreadable
from chroma_lint.python.syntax import depth
from chroma_lint.python.syntax.code_view import code_view
from chroma_lint.python.syntax.text import decode
from chroma_lint.python.syntax.tree import parse_tree


def tree_of(content: bytes) -> ast.Module | None:
    """None if the file is broken."""
    try:
        text = decode(content)
        depth.check_chains(code_view(text))
        return parse_tree(text)
    except (Unreadable, ValueError):
        return None


def dotted(node: ast.AST) -> str:
    """`a.b.c` for a chain of attributes. It starts with a dot if the chain doesn't start at a name."""
    steps = []
    while isinstance(node, ast.Attribute):
        steps.append(node.attr)
        node = node.value
    return ".".join([node.id if isinstance(node, ast.Name) else "", *reversed(steps)])


def source_of(node: ast.ImportFrom) -> str:
    return "." * node.level + (node.module or "")
