"""Parses a piece of a file with libcst, and finds the true place of its nodes."""

from __future__ import annotations

import ast
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

import libcst as cst

from chroma_lint.project.unreadable import Unreadable
from chroma_lint.python.syntax.offsets import Mismatch, start_offsets

Place = tuple[int, int]
_Placed = ast.stmt | ast.expr | ast.ExceptHandler | ast.pattern

REJECTED = (cst.ParserSyntaxError, cst.CSTValidationError, cst.CSTLogicError, SyntaxError, Mismatch)


@dataclass(frozen=True, slots=True)
class Parsed:
    module: cst.Module
    starts: Mapping[cst.CSTNode, int]
    line_offsets: Sequence[int]
    line_numbers: Sequence[int]
    moved: Mapping[Place, Place] | None
    """Where each node was before the text was respelt, if it was."""

    def place(self, node: cst.CSTNode) -> Place:
        """The line and column of a statement or an expression, inside its own parentheses."""
        offset = self.starts[node]
        row = bisect_right(self.line_offsets, offset)
        column = offset - self.line_offsets[row - 1]
        if self.moved is not None:
            row, column = self.moved.get((row, column)) or self.moved.get((row, -1), (1, 0))
        return self.line_numbers[row - 1], column + 1

    def line(self, node: cst.CSTNode) -> int:
        return self.place(node)[0]


def parse(text: str, line_numbers: Sequence[int]) -> Parsed:
    """Raises one of `REJECTED`."""
    return _locate(text, line_numbers, None)


def parse_valid(text: str, line_numbers: Sequence[int]) -> Parsed:
    """Parses text that Python accepts. What libcst rejects, it gets in a plainer spelling."""
    try:
        return _locate(text, line_numbers, None)
    except REJECTED:
        pass
    try:
        plain, moved = _respell(text)
        return _locate(plain, line_numbers, moved)
    except (*REJECTED, ValueError):
        raise Unreadable("libcst can't parse this code, though Python can", line_numbers[0]) from None


def _locate(text: str, line_numbers: Sequence[int], moved: Mapping[Place, Place] | None) -> Parsed:
    module = cst.parse_module(text)
    line_offsets = list(accumulate([len(line) + 1 for line in text.split("\n")], initial=0))
    return Parsed(module, start_offsets(module, text), line_offsets, line_numbers, moved)


def _respell(text: str) -> tuple[str, dict[Place, Place]]:
    """The text as `ast.unparse` writes it, and the old place for each new one. Column -1 stands for a whole line."""
    original = ast.parse(text)
    for node in ast.walk(original):
        if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name):
            node.simple = 1  # libcst rejects `(a): int`
    plain = ast.unparse(original) + "\n"
    old_lines, new_lines = text.split("\n"), plain.split("\n")
    moved: dict[Place, Place] = {}
    for old, new in zip(_placed(original), _placed(ast.parse(plain)), strict=True):
        place = _place(old, old_lines)
        moved.setdefault((new.lineno, -1), place)
        if isinstance(new, ast.expr):
            moved.setdefault(_place(new, new_lines), place)
    return plain, moved


def _placed(tree: ast.Module) -> Iterator[_Placed]:
    for node in ast.walk(tree):
        if isinstance(node, (ast.stmt, ast.Call, ast.Lambda, ast.ExceptHandler, ast.pattern)):
            yield node
            yield from getattr(node, "decorator_list", ())


def _place(node: _Placed, lines: Sequence[str]) -> Place:
    return node.lineno, len(lines[node.lineno - 1].encode()[: node.col_offset].decode(errors="replace"))
