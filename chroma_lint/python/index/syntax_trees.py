"""Syntax trees, for what a runner's files declare without running."""

from __future__ import annotations

import ast

from chroma_lint.engine.codebase import Codebase
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.python.syntax.text import decode
from chroma_lint.python.syntax.tree import parse_tree


def syntax_tree(codebase: Codebase, path: str) -> ast.Module:
    """Empty for a file that doesn't parse, which whoever loads it reports."""
    try:
        return parse(decode(codebase.content(path)))
    except Unreadable:
        return parse("")


def parse(text: str) -> ast.Module:
    try:
        return parse_tree(text)
    except (ValueError, Unreadable):
        return ast.Module([], [])


def lines_with_live_strings(tree: ast.AST) -> set[int]:
    """Those of the strings that code can hand on: no docstring, operand of a comparison or message of an assertion."""
    pending, found = [tree], set[int]()
    for node in pending:  # which grows
        if isinstance(node, (ast.Constant, ast.JoinedStr)):
            found.update(range(node.lineno, (node.end_lineno or node.lineno) + 1))
        elif isinstance(node, (ast.Expr, ast.Compare, ast.Assert)):
            pending += (part for each in ast.iter_child_nodes(node) for part in _code_in(each))
        else:
            pending += ast.iter_child_nodes(node)
    return found


def _code_in(node: ast.AST) -> list[ast.AST]:
    if isinstance(node, ast.JoinedStr):
        return [each.value for each in node.values if isinstance(each, ast.FormattedValue)]
    return [] if isinstance(node, ast.Constant) else [node]


def strings_in(tree: ast.AST) -> list[str]:
    return [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str)]
