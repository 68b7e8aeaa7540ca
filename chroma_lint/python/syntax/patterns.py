"""Lowers a `case` pattern to a test that binds its captures."""

from __future__ import annotations

import libcst as cst

from chroma_lint.engine import ir
from chroma_lint.python.syntax.expressions import chain, expression
from chroma_lint.python.syntax.scope import Scope, identifier


def matches(scope: Scope, pattern: cst.CSTNode, value: ir.Expression) -> ir.Expression:
    if isinstance(pattern, (cst.MatchValue, cst.MatchSingleton)):
        operator = "==" if isinstance(pattern, cst.MatchValue) else "is"
        return scope.operation(operator, value, expression(scope, pattern.value))
    if isinstance(pattern, cst.MatchAs):
        capture = _capture(scope, pattern.name, value)
        return chain(scope, "and", [matches(scope, pattern.pattern, value), capture]) if pattern.pattern else capture
    if isinstance(pattern, cst.MatchOr):
        return chain(scope, "or", [matches(scope, each.pattern, value) for each in pattern.patterns])
    if isinstance(pattern, (cst.MatchList, cst.MatchTuple)):
        return chain(scope, "and", _sequence(scope, pattern, value))
    if isinstance(pattern, cst.MatchMapping):
        return chain(scope, "and", _mapping(scope, pattern, value))
    assert isinstance(pattern, cst.MatchClass)
    return chain(scope, "and", _instance(scope, pattern, value))


def _capture(scope: Scope, name: cst.Name | None, value: ir.Expression) -> ir.Expression:
    if name is None or name.value == "_":
        return scope.constant(True)
    return ir.Block(scope.line, (ir.Assign(scope.line, scope.name(identifier(name)), value),), scope.constant(True))


def _sequence(scope: Scope, pattern: cst.MatchList | cst.MatchTuple, value: ir.Expression) -> list[ir.Expression]:
    """The length in `match_sequence` does not count the star."""
    size = len(pattern.patterns)
    star = next((i for i, each in enumerate(pattern.patterns) if isinstance(each, cst.MatchStar)), size)
    has_star = star < size
    tests: list[ir.Expression] = [
        scope.operation("match_sequence", value, scope.constant(size - has_star), scope.constant(has_star))
    ]
    for index, each in enumerate(pattern.patterns):
        if isinstance(each, cst.MatchStar):
            bounds = map(scope.constant, (index, index + 1 - size or None, None))
            rest = ir.Argument(scope.line, ir.Index(scope.line, value, scope.operation("slice", *bounds)), None, "*")
            tests.append(_capture(scope, each.name, ir.Sequence(scope.line, "list", (rest,))))
        else:
            key = scope.constant(index if index < star else index - size)
            tests.append(matches(scope, each.value, ir.Index(scope.line, value, key)))
    return tests


def _mapping(scope: Scope, pattern: cst.MatchMapping, value: ir.Expression) -> list[ir.Expression]:
    line = scope.line
    keys = [expression(scope, element.key) for element in pattern.elements]
    tests: list[ir.Expression] = [scope.operation("match_mapping", value)]
    for key, element in zip(keys, pattern.elements, strict=True):
        tests += (scope.operation("in", key, value), matches(scope, element.pattern, ir.Index(line, value, key)))
    if pattern.rest:
        rest = scope.name(identifier(pattern.rest))
        copy = ir.Assign(line, rest, ir.Mapping(line, (ir.Entry(line, None, value),)))
        removals = [ir.Delete(line, ir.Index(line, rest, key)) for key in keys]
        tests.append(ir.Block(line, (copy, *removals), scope.constant(True)))
    return tests


def _instance(scope: Scope, pattern: cst.MatchClass, value: ir.Expression) -> list[ir.Expression]:
    cls = expression(scope, pattern.cls)
    tests: list[ir.Expression] = [scope.operation("isinstance", value, cls)]
    for index, each in enumerate(pattern.patterns):
        tests.append(matches(scope, each.value, scope.operation("match_argument", value, cls, scope.constant(index))))
    for keyword in pattern.kwds:
        name = identifier(keyword.key)
        tests.append(scope.operation("hasattr", value, scope.constant(name)))
        tests.append(matches(scope, keyword.pattern, ir.Attribute(scope.line, value, name)))
    return tests
