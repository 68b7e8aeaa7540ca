"""Syntax trees from Python's own parser, which is many times quicker than the reader that gives code its meaning."""

from __future__ import annotations

import ast

from chroma_lint.project.unreadable import Unreadable
from chroma_lint.python.syntax import depth
from chroma_lint.python.syntax.code_view import code_view
from chroma_lint.python.syntax.parsing import parsing
from chroma_lint.python.syntax.text import decode


def parse_tree(text: str) -> ast.Module:
    """Also for syntax that is newer than the running Python. Raises `Unreadable`."""
    with parsing():
        try:
            return ast.parse(text)
        except SyntaxError:
            from chroma_lint.python.syntax.newer import in_older_syntax

        depth.check_chains(code := code_view(text))
        depth.check_nesting(code)
        try:
            return ast.parse(in_older_syntax(text))
        except SyntaxError as error:
            raise Unreadable(f"syntax error: {error.msg}", error.lineno or 1) from None


def tree_of(content: bytes) -> ast.Module | None:
    """None if the file is broken."""
    try:
        text = decode(content)
        depth.check_chains(code_view(text))
        return parse_tree(text)
    except (Unreadable, ValueError):
        return None
