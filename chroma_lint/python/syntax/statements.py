"""Lowers statements."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import libcst as cst

from chroma_lint.engine import ir
from chroma_lint.python.syntax.expressions import (
    annotation,
    arguments,
    expression,
    iterated,
    operator_token,
    optional,
    parameters,
    target,
)
from chroma_lint.python.syntax.patterns import matches
from chroma_lint.python.syntax.scope import Scope, identifier

Lowered = Iterable[ir.Statement]


def statements(scope: Scope, nodes: Sequence[cst.CSTNode]) -> ir.Statements:
    lowered: list[ir.Statement] = []
    around = scope.line
    for node in nodes:
        for each in node.body if isinstance(node, cst.SimpleStatementLine) else (node,):
            scope.line = scope.parsed.line(each)
            lowered += _STATEMENTS[type(each)](scope, each)
    scope.line = around
    return tuple(lowered)


def dotted(node: cst.BaseExpression) -> str:
    if isinstance(node, cst.Attribute):
        return f"{dotted(node.value)}.{identifier(node.attr)}"
    assert isinstance(node, cst.Name)
    return identifier(node)


def _clause(scope: Scope, node: cst.Else | cst.Finally | None) -> ir.Statements:
    return statements(scope, node.body.body) if node else ()


def _evaluate(scope: Scope, node: cst.Expr) -> Lowered:
    value = expression(scope, node.value)
    if not isinstance(value, ir.Constant) and not isinstance(node.value, cst.Ellipsis):
        yield ir.Evaluate(scope.line, value)


def _assign(scope: Scope, node: cst.Assign) -> Lowered:
    value = expression(scope, node.value)
    if len(node.targets) > 1:
        shared = scope.temporary("value")
        yield ir.Assign(scope.line, shared, value)
        value = shared
    for each in node.targets:
        yield ir.Assign(scope.line, target(scope, each.target), value)


def _annotated(scope: Scope, node: cst.AnnAssign) -> Lowered:
    if scope.is_class and isinstance(node.target, cst.Name):
        yield ir.Field(scope.line, identifier(node.target), annotation(scope, node.annotation))
    if node.value:
        yield ir.Assign(scope.line, target(scope, node.target), expression(scope, node.value))
    if scope.is_module:
        yield from _perhaps_evaluated(scope, [annotation(scope, node.annotation)])


def _perhaps_evaluated(scope: Scope, annotations: Iterable[ir.Expression | None]) -> Lowered:
    """Whether the calls in an annotation are made depends on the version of Python, and on who asks for it."""
    calls: list[ir.Statement] = []
    pending: list[ir.Node] = [each for each in annotations if each is not None]
    for node in pending:  # which grows
        if isinstance(node, ir.Call):
            calls.append(ir.Evaluate(scope.line, node))
        else:
            pending += ir.children(node)
    return [ir.If(scope.line, scope.operation("annotations_run"), tuple(calls))] if calls else []


def _augmented(scope: Scope, node: cst.AugAssign) -> Lowered:
    lowered: list[ir.Statement] = []

    def once(value: ir.Expression) -> ir.Expression:
        if isinstance(value, (ir.Name, ir.Constant)):
            return value
        if isinstance(value, ir.Operation) and value.operator == "slice":
            return scope.operation("slice", *map(once, value.operands))
        saved = scope.temporary("receiver")
        lowered.append(ir.Assign(scope.line, saved, value))
        return saved

    place = expression(scope, node.target)
    if isinstance(place, (ir.Attribute, ir.Index)):
        place.target = once(place.target)
    if isinstance(place, ir.Index):
        place.key = once(place.key)
    result = scope.operation(operator_token(node.operator), place, expression(scope, node.value))
    return [*lowered, ir.Assign(scope.line, place, result)]


def _delete(scope: Scope, node: cst.Del) -> Lowered:
    return [ir.Delete(scope.line, each) for each in _flatten(target(scope, node.target))]


def _flatten(place: ir.Expression) -> Iterator[ir.Expression]:
    if isinstance(place, ir.Unpack):
        for each in place.targets:
            yield from _flatten(each)
    else:
        yield place


def _alias_of_a_type(scope: Scope, node: cst.TypeAlias) -> Lowered:
    if node.type_parameters is None:
        yield ir.Assign(scope.line, scope.name(identifier(node.name)), expression(scope, node.value))


def _assert(scope: Scope, node: cst.Assert) -> Lowered:
    yield ir.Assert(scope.line, expression(scope, node.test), expression(scope, node.msg) if node.msg else None)


def _raise(scope: Scope, node: cst.Raise) -> Lowered:
    error = expression(scope, node.exc) if node.exc else None
    if error and node.cause:
        error = scope.operation("from", error, expression(scope, node.cause.item))
    yield ir.Raise(scope.line, error)


def _import(scope: Scope, node: cst.Import) -> Lowered:
    line = scope.line
    for alias in node.names:
        module = dotted(alias.name)
        if alias.asname:
            yield ir.Assign(line, target(scope, alias.asname.name), ir.Import(line, module))
            continue
        package = module.partition(".")[0]
        if package != module:
            yield ir.Evaluate(line, ir.Import(line, module))
        yield ir.Assign(line, scope.name(package), ir.Import(line, package))


def _import_from(scope: Scope, node: cst.ImportFrom) -> Lowered:
    line = scope.line
    module = "." * len(node.relative) + (dotted(node.module) if node.module else "")
    if isinstance(node.names, cst.ImportStar):
        yield ir.ImportAll(line, module)
    elif module != "__future__":
        for alias in node.names:
            bound = target(scope, alias.asname.name if alias.asname else alias.name)
            yield ir.Assign(line, bound, ir.Import(line, module, dotted(alias.name)))


def _declare(scope: Scope, node: cst.Global | cst.Nonlocal) -> Lowered:
    for item in node.names:
        scope.declared[identifier(item.name)] = "global" if isinstance(node, cst.Global) else "enclosing"
    return ()


def _function(scope: Scope, node: cst.FunctionDef) -> Lowered:
    if scope.line in scope.deferred:
        body, yields = scope.deferred[scope.line]
    else:
        inner = scope.inner()
        lowered = statements(inner, node.body.body)
        body, yields = ir.Body(lambda: lowered), inner.yields
    signature = parameters(scope, node.params)
    function = ir.Function(scope.line, identifier(node.name), signature, body, yields, node.asynchronous is not None)
    function.returns = annotation(scope, node.returns) if node.returns else None
    annotations = _perhaps_evaluated(scope, [*(each.annotation for each in signature), function.returns])
    return (*_define(scope, node, function), *annotations)


def _class(scope: Scope, node: cst.ClassDef) -> Lowered:
    bases = arguments(scope, [*node.bases, *node.keywords])
    body = statements(scope.inner(is_class=True), node.body.body)
    return _define(scope, node, ir.Class(scope.line, identifier(node.name), bases, body))


def _define(scope: Scope, node: cst.FunctionDef | cst.ClassDef, value: ir.Expression) -> Lowered:
    for each in reversed(node.decorators):
        line = scope.parsed.line(each)
        value = ir.Decorate(line, expression(scope, each.decorator), value)
    return (ir.Assign(scope.line, scope.name(identifier(node.name)), value),)


def _if(scope: Scope, node: cst.If) -> Lowered:
    test, then = expression(scope, node.test), statements(scope, node.body.body)
    otherwise = statements(scope, [node.orelse]) if isinstance(node.orelse, cst.If) else _clause(scope, node.orelse)
    return (ir.If(scope.line, test, then, otherwise),)


def _while(scope: Scope, node: cst.While) -> Lowered:
    test, body = expression(scope, node.test), statements(scope, node.body.body)
    return (ir.While(scope.line, test, body, otherwise=_clause(scope, node.orelse)),)


def _for(scope: Scope, node: cst.For) -> Lowered:
    item, iterable = target(scope, node.target), iterated(scope, node)
    return (ir.ForEach(scope.line, item, iterable, statements(scope, node.body.body), _clause(scope, node.orelse)),)


def _with(scope: Scope, node: cst.With) -> Lowered:
    items = [(expression(scope, each.item), _alias(scope, each.asname)) for each in node.items]
    body = statements(scope, node.body.body)
    for manager, alias in reversed(items):
        body = (ir.With(scope.line, manager, alias, body, node.asynchronous is not None),)
    return body


def _alias(scope: Scope, node: cst.AsName | None) -> ir.Expression | None:
    return target(scope, node.name) if node else None


def _try(scope: Scope, node: cst.Try | cst.TryStar) -> Lowered:
    line = scope.line
    body = statements(scope, node.body.body)
    handlers = []
    for each in node.handlers:
        scope.line = scope.parsed.line(each)
        catches = expression(scope, each.type) if each.type else None
        handlers.append(ir.Handler(scope.line, catches, _alias(scope, each.name), statements(scope, each.body.body)))
    if isinstance(node, cst.TryStar):
        several = ir.Evaluate(line, ir.Unmodelled(line, "a group of exceptions may run several handlers"))
        handlers.append(ir.Handler(line, None, None, (several,)))
    return (ir.Try(line, body, tuple(handlers), _clause(scope, node.orelse), _clause(scope, node.finalbody)),)


def _match(scope: Scope, node: cst.Match) -> Lowered:
    subject = scope.temporary("subject")
    start = ir.Assign(scope.line, subject, expression(scope, node.subject))
    cases = []
    for case in node.cases:
        scope.line = scope.parsed.line(case)
        test = matches(scope, case.pattern, subject)
        if case.guard:
            test = ir.Logical(scope.line, "and", test, expression(scope, case.guard))
        cases.append((scope.line, test, statements(scope, case.body.body)))
    rest: ir.Statements = ()
    for line, test, body in reversed(cases):
        rest = (ir.If(line, test, body, rest),)
    return (start, *rest)


_STATEMENTS: dict[type[cst.CSTNode], Callable[[Scope, Any], Lowered]] = {
    cst.AnnAssign: _annotated,
    cst.Assert: _assert,
    cst.Assign: _assign,
    cst.AugAssign: _augmented,
    cst.Break: lambda scope, node: (ir.Break(scope.line),),
    cst.ClassDef: _class,
    cst.Continue: lambda scope, node: (ir.Continue(scope.line),),
    cst.Del: _delete,
    cst.Expr: _evaluate,
    cst.For: _for,
    cst.FunctionDef: _function,
    cst.Global: _declare,
    cst.If: _if,
    cst.Import: _import,
    cst.ImportFrom: _import_from,
    cst.Match: _match,
    cst.Nonlocal: _declare,
    cst.Pass: lambda scope, node: (),
    cst.Raise: _raise,
    cst.Return: lambda scope, node: (ir.Return(scope.line, optional(scope, node.value)),),
    cst.Try: _try,
    cst.TryStar: _try,
    cst.TypeAlias: _alias_of_a_type,
    cst.While: _while,
    cst.With: _with,
}
