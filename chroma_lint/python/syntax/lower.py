"""Parses and lowers one piece of a file that Python has accepted."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import libcst as cst

from chroma_lint.engine import ir
from chroma_lint.python.syntax.concrete import parse_valid
from chroma_lint.python.syntax.parsing import parsing
from chroma_lint.python.syntax.scope import Scope
from chroma_lint.python.syntax.statements import statements


def lower_module(text: str, line_numbers: Sequence[int], deferred: Mapping[int, tuple[ir.Body, bool]]) -> ir.Statements:
    with parsing():
        parsed = parse_valid(text, line_numbers)
        return statements(Scope(parsed, deferred, is_module=True), parsed.module.body)


def lower_body(text: str, first_line: int) -> ir.Statements:
    """`text` is an indented block, or nothing."""
    if not text:
        return ()
    with parsing(first_line):
        parsed = parse_valid(f"def _():\n{text}\n", range(first_line - 1, first_line + text.count("\n") + 1))
        function = cst.ensure_type(parsed.module.body[0], cst.FunctionDef)
        return statements(Scope(parsed), function.body.body)
