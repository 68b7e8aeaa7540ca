"""Syntax trees, for what a runner's files declare without running."""

from __future__ import annotations

import ast

from chroma_lint.engine.codebase import Codebase
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.python.syntax.inventory import Inventory, Literal, Role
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


def literals_of(codebase: Codebase, path: str) -> list[Literal]:
    """Those of the scan's `texts` that code can hand on, each where it stands."""
    literals = Inventory([syntax_tree(codebase, path)]).literals
    return sorted((each for each in literals if each.role is not Role.INERT), key=lambda literal: literal.line)


def strings_in(tree: ast.AST) -> list[str]:
    return [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str)]
