"""Reads a Python file. libcst is slow, so it sees a piece of the file only when that piece is about to run."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from functools import partial

from chroma_lint.engine import ir
from chroma_lint.engine.source import Unit
from chroma_lint.python.syntax import depth
from chroma_lint.python.syntax.code_view import code_view
from chroma_lint.python.syntax.layout import Deferred, lay_out
from chroma_lint.python.syntax.outline import outline
from chroma_lint.python.syntax.parsing import parsing
from chroma_lint.python.syntax.text import decode
from chroma_lint.python.syntax.tree import parse_tree


def read(data: bytes, path: str) -> Unit:
    """A `Reader` for Python."""
    text = decode(data)
    depth.check_chains(code_view(text))
    with parsing():
        return _read_lazily(parse_tree(text), text)


def _read_lazily(module: ast.Module, text: str) -> Unit:
    layout = lay_out(module, text.split("\n"))
    bodies = {line: (_body(layout.lines, part), part.is_generator) for line, part in layout.deferred.items()}
    skeleton, numbers = layout.skeleton()
    return Unit(tuple(outline(layout.extents)), ir.Body(partial(_lower_module, skeleton, numbers, bodies)))


def _body(lines: Sequence[str], part: Deferred) -> ir.Body:
    return ir.Body(partial(_lower_body, "\n".join(lines[part.first_line - 1 : part.last_line]), part.first_line))


def _lower_module(text: str, numbers: Sequence[int], bodies: dict[int, tuple[ir.Body, bool]]) -> ir.Statements:
    from chroma_lint.python.syntax.lower import lower_module

    return lower_module(text, numbers, bodies)


def _lower_body(text: str, first_line: int) -> ir.Statements:
    from chroma_lint.python.syntax.lower import lower_body

    return lower_body(text, first_line)
