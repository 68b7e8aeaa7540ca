"""Uses Python's own parser, which is fast, to find where things are. It gives no code a meaning."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from chroma_lint.python.syntax.facts import facts_of
from chroma_lint.python.syntax.outline import Extent
from chroma_lint.python.syntax.shapes import FUNCTIONS, names_bound_in

_DEFINITIONS = (*FUNCTIONS, ast.ClassDef)


@dataclass(frozen=True, slots=True)
class Deferred:
    """The lines of a function's body, which can be parsed by themselves."""

    first_line: int
    last_line: int
    is_generator: bool


@dataclass(slots=True)
class Layout:
    lines: Sequence[str]
    globals: frozenset[str]
    extents: list[Extent] = field(default_factory=list)
    deferred: dict[int, Deferred] = field(default_factory=dict)
    """By the line of the `def`."""
    cuts: list[tuple[int, int, str | None]] = field(default_factory=list)
    """The lines that the skeleton leaves out, in order: first, last, and the line that stands in for them."""

    def skeleton(self) -> tuple[str, list[int]]:
        """The text of what runs on import, and the true number of each of its lines."""
        lines: list[str] = []
        numbers: list[int] = []
        start = 1
        for first, last, stand_in in [*self.cuts, (len(self.lines) + 1, 0, None)]:
            lines += self.lines[start - 1 : first - 1]
            numbers += range(start, first)
            if stand_in is not None:
                lines.append(stand_in)
                numbers.append(first)
            start = last + 1
        return "\n".join(lines) + "\n", numbers


def lay_out(module: ast.Module, lines: Sequence[str]) -> Layout:
    layout = Layout(lines, names_bound_in(module))
    layout.extents = _block(layout, module.body)
    return layout


def _block(layout: Layout, body: Sequence[ast.stmt], owner: str = "") -> list[Extent]:
    extents = []
    previous_end = 0
    for node in body:
        first, last = _first_line(layout, node), _last_line(node)
        if previous_end and first > previous_end + 1 and _is_filler(layout, previous_end, first):
            layout.cuts.append((previous_end + 1, first - 1, None))
        previous_end = last
        if not _is_docstring(node):
            extents.append(_extent(layout, node, first, last, owner))
        elif _has_own_lines(layout, node):
            layout.cuts.append((first, last, _pass(layout, first) if node is body[0] else None))
    return extents


def _extent(layout: Layout, node: ast.stmt, first: int, last: int, owner: str) -> Extent:
    facts = facts_of(node, layout.globals, [owner] if owner else [], in_class=bool(owner))
    if isinstance(node, FUNCTIONS):
        _defer(layout, node)
        return Extent("function", node, first, last, _unique([node.name, *_decorator_roots(node)]), facts)
    if isinstance(node, ast.ClassDef):
        header_end = max([node.lineno, *map(_last_line, node.bases), *map(_last_line, node.keywords)])
        members = tuple(_block(layout, node.body, node.name))
        return Extent(
            "class", node, first, last, _unique([node.name, *_decorator_roots(node)]), facts, members, header_end
        )
    if isinstance(node, (ast.Import, ast.ImportFrom)):
        return Extent("import", node, first, last, _unique(list(_stores(node))), facts)
    inside = [extent for block in _blocks(node) for extent in _block(layout, block, owner)]
    defines = list(_stores(node))
    definitions: list[Extent] = []
    for extent in inside:
        if extent.kind in ("function", "class"):
            defines.append(extent.defines[0])
            definitions.append(extent)
        else:
            defines += extent.defines
            definitions += extent.inside
    return Extent("statement", node, first, last, _unique(defines), facts, tuple(definitions))


def _blocks(node: ast.stmt) -> Iterator[list[ast.stmt]]:
    if isinstance(node, ast.Match):
        yield from (case.body for case in node.cases)
    elif hasattr(node, "body"):
        yield node.body
        yield from (handler.body for handler in getattr(node, "handlers", ()))
        yield getattr(node, "orelse", [])
        yield getattr(node, "finalbody", [])


def _defer(layout: Layout, function: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
    body = function.body
    start, last = _first_line(layout, body[0]), _last_line(function)
    if not _starts_line(layout, body[0]) or not _ends_cleanly(layout, last):
        return
    first = start
    if _is_docstring(body[0]) and _has_own_lines(layout, body[0]):
        first = _last_line(body[0]) + 1
    is_generator = any("yield" in line for line in layout.lines[first - 1 : last]) and _yields(body)
    layout.deferred[function.lineno] = Deferred(first, last, is_generator)
    layout.cuts.append((start, last, _pass(layout, start)))


def _yields(body: Sequence[ast.stmt]) -> bool:
    pending: list[ast.AST] = list(body)
    while pending:
        node = pending.pop()
        if isinstance(node, (ast.Yield, ast.YieldFrom)):
            return True
        if isinstance(node, ast.Lambda):
            pending.append(node.args)
        elif isinstance(node, FUNCTIONS):
            pending += (node.args, *node.decorator_list)
        else:
            pending += ast.iter_child_nodes(node)
    return False


def _stores(statement: ast.stmt) -> Iterator[str]:
    """The names that a statement binds or may store into, apart from the statements inside it."""
    pending: list[ast.AST] = [statement]
    for node in pending:
        if isinstance(node, ast.Constant):
            continue
        if isinstance(node, (ast.Name, ast.Attribute, ast.Subscript)):
            if not isinstance(node.ctx, ast.Load):
                yield from _root(node)
            if isinstance(node, ast.Name):
                continue
        elif isinstance(node, ast.Call):
            yield from _root(node.func)
            if node.args and isinstance(node.func, ast.Name) and node.func.id in ("setattr", "delattr"):
                yield from _root(node.args[0])
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(node, (ast.ExceptHandler, ast.MatchAs, ast.MatchStar)) and node.name:
            yield node.name
        elif isinstance(node, ast.MatchMapping) and node.rest:
            yield node.rest
        pending += [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.stmt)]


def _root(node: ast.expr) -> Iterator[str]:
    while isinstance(node, (ast.Attribute, ast.Subscript, ast.Call)):
        node = node.func if isinstance(node, ast.Call) else node.value
    if isinstance(node, ast.Name):
        yield node.id


def _decorator_roots(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> list[str]:
    return [name for decorator in node.decorator_list for name in _root(decorator)]


def _unique(names: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))


def _is_docstring(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)


def _first_line(layout: Layout, node: ast.stmt) -> int:
    if not isinstance(node, _DEFINITIONS) or not node.decorator_list:
        return node.lineno
    line = node.decorator_list[0].lineno
    while line > 1 and not layout.lines[line - 1].lstrip().startswith("@"):
        line -= 1
    return line


def _last_line(node: ast.stmt | ast.expr | ast.keyword) -> int:
    return node.end_lineno or node.lineno


def _starts_line(layout: Layout, node: ast.stmt) -> bool:
    line = layout.lines[node.lineno - 1]
    return not line[: node.col_offset].strip() and _ends_cleanly(layout, _first_line(layout, node) - 1)


def _ends_cleanly(layout: Layout, line: int) -> bool:
    return line < 1 or not layout.lines[line - 1].endswith("\\")


def _has_own_lines(layout: Layout, node: ast.stmt) -> bool:
    rest = layout.lines[_last_line(node) - 1].encode()[node.end_col_offset :].strip()
    return _starts_line(layout, node) and (not rest or rest.startswith(b"#"))


def _is_filler(layout: Layout, after: int, before: int) -> bool:
    between = layout.lines[after : before - 1]
    return _ends_cleanly(layout, after) and all(line.lstrip()[:1] in ("", "#") for line in between)


def _pass(layout: Layout, line: int) -> str:
    text = layout.lines[line - 1]
    return text[: len(text) - len(text.lstrip(" \t"))] + "pass"
