"""Refuses code that is nested too deeply, before a parser overflows the C stack on it."""

from __future__ import annotations

import re

from chroma_lint.project.unreadable import Unreadable
from chroma_lint.python.syntax.code_view import STRING
from chroma_lint.python.syntax.text import line_at

MAX_BRACKETS = 200
MAX_INDENTS = 100
MAX_CHAIN = 2000

_STATEMENT_START = re.compile(r"\n[ \t]*(?:def|class|return|assert|with|try|raise|while|import)\b")
_TOKEN = re.compile(
    rf"(?P<string>{STRING})|(?P<open>[(\[{{])|(?P<close>[)\]}}])|(?P<comma>[,;])|(?P<colon>:)|\\\n|(?P<newline>\n)"
    r"|(?P<lambda>\blambda\b)|(?P<link>\*\*|//|<<|>>|[-+*/%@&|^~.]|\b(?:and|or|not|if|for|await|yield)\b)",
    re.DOTALL,
)
_BLOCK_START = re.compile(
    r"^([ \t]*)(?:async|def|class|if|elif|else|for|while|with|try|except|finally|match|case)\b", re.MULTILINE
)


def check_chains(code: str) -> None:
    """Raises `Unreadable` for a long chain of operators, calls or `elif`s in `code`, a `code_view`."""
    start = 0
    for end in [*(match.start() for match in _STATEMENT_START.finditer(code)), len(code)]:
        if end - start > MAX_CHAIN:
            _check_expressions(code, start, end)
        start = end
    if code.count("elif") > MAX_CHAIN:
        _check_branches(code)


def check_nesting(code: str) -> None:
    """The limits that Python's own parser applies, for a file that it could not read to the end."""
    _check_expressions(code, 0, len(code))
    widths = [0]
    for match in _BLOCK_START.finditer(code):
        width = len(match[1])
        while widths[-1] > width:
            widths.pop()
        if width > widths[-1]:
            widths.append(width)
        if len(widths) > MAX_INDENTS:
            raise Unreadable(f"blocks are nested more than {MAX_INDENTS} deep", line_at(code, match.start()))


def _check_expressions(code: str, start: int, end: int) -> None:
    """Bounds each expression's height by its links plus the height of its tallest bracket."""
    outer: list[tuple[int, int, int, int]] = []
    links = inner = tallest = lambdas = 0
    for token in _TOKEN.finditer(code, start, end):
        kind = token.lastgroup
        if kind == "link":
            links += 1
        elif kind == "lambda":
            links += 1
            lambdas += 1
        elif kind == "colon" and lambdas:
            lambdas -= 1
        elif kind == "open":
            outer.append((links + 1, inner, tallest, lambdas))
            links = inner = tallest = lambdas = 0
            if len(outer) > MAX_BRACKETS:
                raise Unreadable(f"brackets are nested more than {MAX_BRACKETS} deep", line_at(code, token.start()))
        elif kind == "close" and outer:
            height = max(tallest, links + inner)
            links, inner, tallest, lambdas = outer.pop()
            inner = max(inner, height)
        elif kind == "comma" and not lambdas:  # one among a lambda's parameters ends nothing
            tallest = max(tallest, links + inner)
            links = inner = 0
        elif kind == "newline" and not outer:
            links = inner = tallest = lambdas = 0
        if links + inner > MAX_CHAIN:
            raise Unreadable(f"an expression chains more than {MAX_CHAIN:,} operations", line_at(code, token.start()))


def _check_branches(code: str) -> None:
    chains: dict[int, int] = {}
    for match in _BLOCK_START.finditer(code):
        width = len(match[1])
        length = chains.get(width, 0) + 1 if match[0].endswith(("elif", "else")) else 0
        chains = {outer: count for outer, count in chains.items() if outer < width} | {width: length}
        if sum(chains.values()) > MAX_CHAIN:
            raise Unreadable(f"an `if` has more than {MAX_CHAIN:,} branches", line_at(code, match.start()))
