"""Adds statements to the top level of a module."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence

import libcst as cst

Statement = cst.SimpleStatementLine | cst.BaseCompoundStatement


def small_statements(body: Sequence[Statement]) -> Iterator[cst.BaseSmallStatement]:
    for line in body:
        if isinstance(line, cst.SimpleStatementLine):
            yield from line.body


def imports(body: Sequence[Statement], name: str) -> bool:
    """Whether these statements bind the module to its own name."""
    return any(
        name in (alias.evaluated_name, alias.evaluated_name.partition(".")[0]) and not alias.asname
        for statement in small_statements(body)
        if isinstance(statement, cst.Import)
        for alias in statement.names
    )


def end_of_imports(body: Sequence[Statement], may_pass: Callable[[str], bool] = lambda package: True) -> int:
    """The index after the docstring and the leading imports of packages that `may_pass`. A relative one is ""."""
    index = 1 if body and _is_docstring(body[0]) else 0
    while index < len(body) and (names := packages(body[index])) and all(map(may_pass, names)):
        index += 1
    return index


def with_import(module: str, body: Sequence[Statement], before: int) -> list[Statement]:
    """Puts the import of a standard module where an import sorter would, unless it is `before` that index."""
    if imports(body[:before], module):
        return list(body)
    start = end_of_imports(body, lambda package: package == "__future__")
    end = end_of_imports(body[:before], lambda package: package in sys.stdlib_module_names)
    plain = [at for at in range(start, end) if isinstance(next(small_statements(body[at:])), cst.Import)]
    index = max((at + 1 for at in plain if packages(body[at])[0] < module), default=plain[0] if plain else start)
    line = cst.parse_statement(f"import {module}")
    if index > start:
        return [*body[:index], line, *body[index:]]
    if index == len(body):
        return [*body, spaced(line, 1 if index else 0)]
    gap = 0 if index < end else 2 if isinstance(body[index], (cst.FunctionDef, cst.ClassDef)) else 1
    above = min(_blank_lines(body[index]), 1) if index else 0
    return [*body[:index], spaced(line, above), spaced(body[index], gap), *body[index + 1 :]]


def insert(body: Sequence[Statement], index: int, new: Sequence[Statement], gap: int) -> list[Statement]:
    """Sets each new statement apart by `gap` blank lines."""
    added = [spaced(statement, gap if index or position else 0) for position, statement in enumerate(new)]
    following = [spaced(each, max(gap, _blank_lines(each))) for each in body[index : index + 1]]
    return [*body[:index], *added, *following, *body[index + 1 :]] if new else list(body)


def spaced(statement: Statement, blank_lines: int) -> Statement:
    comments = statement.leading_lines[_blank_lines(statement) :]
    return statement.with_changes(leading_lines=[*[cst.EmptyLine()] * blank_lines, *comments])


def _blank_lines(statement: Statement) -> int:
    lines = statement.leading_lines
    return next((index for index, line in enumerate(lines) if line.comment), len(lines))


def _is_docstring(statement: Statement) -> bool:
    first = next(small_statements([statement]), None)
    return isinstance(first, cst.Expr) and isinstance(first.value, (cst.SimpleString, cst.ConcatenatedString))


def packages(statement: Statement) -> list[str]:
    """Empty unless the line holds nothing but imports."""
    names = []
    for each in small_statements([statement]):
        if isinstance(each, cst.Import):
            names += [alias.evaluated_name for alias in each.names]
        elif isinstance(each, cst.ImportFrom):
            names.append("" if each.relative or not each.module else cst.Module([]).code_for_node(each.module))
        else:
            return []
    return [name.partition(".")[0] for name in names]
