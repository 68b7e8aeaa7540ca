"""Reads a file whose syntax is newer than the running Python, with libcst alone."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import libcst as cst

from chroma_lint.engine import ir
from chroma_lint.engine.source import Unit
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.python.syntax.concrete import REJECTED, Parsed, parse
from chroma_lint.python.syntax.outline import Extent, outline, words
from chroma_lint.python.syntax.scope import Scope, identifier
from chroma_lint.python.syntax.statements import statements


def read_newer(text: str, code: str, complaint: SyntaxError) -> Unit:
    """`complaint` is what Python's own parser said."""
    code_lines = code.split("\n")
    try:
        parsed = parse(text, range(1, len(code_lines) + 1))
    except REJECTED:
        raise Unreadable(f"syntax error: {complaint.msg}", complaint.lineno or 1) from None
    body = statements(Scope(parsed), parsed.module.body)
    extents = list(_extents(parsed, parsed.module.body, len(code_lines), code_lines))
    return Unit(tuple(outline(extents, code_lines)), ir.Body(lambda: body))


def _extents(parsed: Parsed, nodes: Sequence[cst.CSTNode], end: int, code: list[str]) -> Iterator[Extent]:
    """Each statement reaches to the last code before the next one. Docstrings are emptied in `code`."""
    starts = [_first_line(parsed, node) for node in nodes]
    for node, first, following in zip(nodes, starts, [*starts[1:], end + 1], strict=False):
        last = max(first, following - 1)
        while last > first and not code[last - 1].strip():
            last -= 1
        if not _is_docstring(node):
            yield _extent(parsed, node, first, last, code)
        else:
            code[first - 1 : last] = [""] * (last - first + 1)


def _extent(parsed: Parsed, node: cst.CSTNode, first: int, last: int, code: list[str]) -> Extent:
    if isinstance(node, (cst.FunctionDef, cst.ClassDef)):
        line = parsed.line(node)
        defines = tuple(dict.fromkeys([identifier(node.name), *sorted(words(" ".join(code[first - 1 : line - 1])))]))
        members = tuple(_extents(parsed, node.body.body, last, code))
        if isinstance(node, cst.FunctionDef):
            return Extent("function", first, last, defines)
        return Extent("class", first, last, defines, members, max(line, _first_line(parsed, node.body.body[0]) - 1))
    if isinstance(node, cst.SimpleStatementLine):
        imports = [each for each in node.body if isinstance(each, (cst.Import, cst.ImportFrom))]
        if len(imports) == len(node.body):
            return Extent("import", first, last, tuple(name for each in imports for name in _imported(each)))
    clauses = list(_clauses(node))
    ends = [*(parsed.line(clause) - 1 for clause in clauses[1:]), last]
    inside = [
        definition
        for clause, end in zip(clauses, ends, strict=False)
        for extent in _extents(parsed, clause.body.body, end, code)
        for definition in ((extent,) if extent.kind in ("function", "class") else extent.inside)
    ]
    # Any of its words may be a name that it stores into: too many is safe.
    return Extent("statement", first, last, tuple(sorted(words(" ".join(code[first - 1 : last])))), tuple(inside))


def _clauses(node: cst.CSTNode | None) -> Iterator[cst.BaseCompoundStatement]:
    """The parts of a compound statement that have a block, in order."""
    if isinstance(getattr(node, "body", None), cst.BaseSuite):
        yield node  # type: ignore[misc]
    yield from getattr(node, "cases", ())
    yield from getattr(node, "handlers", ())
    for name in ("orelse", "finalbody"):
        if following := getattr(node, name, None):
            yield from _clauses(following)


def _imported(node: cst.Import | cst.ImportFrom) -> Iterator[str]:
    if isinstance(node.names, cst.ImportStar):
        yield "*"
        return
    for alias in node.names:
        yield alias.evaluated_alias or alias.evaluated_name.partition(".")[0]


def _first_line(parsed: Parsed, node: cst.CSTNode) -> int:
    if isinstance(node, (cst.FunctionDef, cst.ClassDef)) and node.decorators:
        return parsed.line(node.decorators[0])
    return parsed.line(node.body[0] if isinstance(node, cst.SimpleStatementLine) else node)


def _is_docstring(node: cst.CSTNode) -> bool:
    return isinstance(node, cst.SimpleStatementLine) and all(
        isinstance(each, cst.Expr) and isinstance(each.value, cst.SimpleString) for each in node.body
    )
