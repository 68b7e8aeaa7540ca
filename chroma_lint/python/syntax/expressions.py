"""Lowers expressions and assignment targets."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, Literal

import libcst as cst

from chroma_lint.engine import ir
from chroma_lint.python.syntax import literals
from chroma_lint.python.syntax.quoted import unquoted
from chroma_lint.python.syntax.scope import Scope, identifier

_KEYWORDS = {"True": True, "False": False, "None": None}
_SPREADS: dict[str, Literal["", "*", "**"]] = {"": "", "*": "*", "**": "**"}
_UNARY = {cst.Minus: "neg", cst.Plus: "pos", cst.BitInvert: "~"}
_NEGATED: dict[type[cst.CSTNode], str] = {cst.NotIn: "in", cst.IsNot: "is"}
_KINDS = {cst.List: "list", cst.Tuple: "tuple", cst.Set: "set", cst.SetComp: "set"}
_CONSUMERS = frozenset({"all", "any", "dict", "frozenset", "list", "max", "min", "set", "sorted", "sum", "tuple"})


def expression(scope: Scope, node: cst.CSTNode) -> ir.Expression:
    lower = _EXPRESSIONS.get(type(node))
    if lower is None:
        return ir.Unmodelled(scope.line, f"the syntax {type(node).__name__}")
    return lower(scope, node)


def optional(scope: Scope, node: cst.CSTNode | None) -> ir.Expression:
    return scope.constant(None) if node is None else expression(scope, node)


def target(scope: Scope, node: cst.CSTNode) -> ir.Expression:
    if not isinstance(node, (cst.Tuple, cst.List)):
        return expression(scope, node)
    starred = next((i for i, each in enumerate(node.elements) if isinstance(each, cst.StarredElement)), None)
    return ir.Unpack(scope.line, tuple([target(scope, each.value) for each in node.elements]), starred)


def annotation(scope: Scope, node: cst.Annotation) -> ir.Expression:
    return unquoted(expression(scope, node.annotation))


def iterated(scope: Scope, loop: cst.For | cst.CompFor) -> ir.Expression:
    iterable = expression(scope, loop.iter)
    return scope.operation("aiter", iterable) if loop.asynchronous else iterable


def arguments(scope: Scope, nodes: Sequence[cst.Arg]) -> tuple[ir.Argument, ...]:
    return tuple(
        [
            ir.Argument(
                scope.line,
                expression(scope, node.value),
                identifier(node.keyword) if node.keyword else None,
                _SPREADS[node.star],
            )
            for node in nodes
        ]
    )


def parameters(scope: Scope, node: cst.Parameters) -> tuple[ir.Parameter, ...]:
    groups: tuple[tuple[Literal["positional", "either", "keyword", "*", "**"], Sequence[object]], ...] = (
        ("positional", node.posonly_params),
        ("either", node.params),
        ("*", (node.star_arg,)),
        ("keyword", node.kwonly_params),
        ("**", (node.star_kwarg,)),
    )
    return tuple(
        ir.Parameter(
            scope.line,
            identifier(each.name),
            kind,
            expression(scope, each.default) if each.default else None,
            annotation(scope, each.annotation) if each.annotation else None,
        )
        for kind, group in groups
        for each in group
        if isinstance(each, cst.Param)
    )


def operator_token(node: cst.CSTNode) -> str:
    return _token_of(type(node))


@cache
def _token_of(operator: type[cst.CSTNode]) -> str:
    return cst.Module(()).code_for_node(operator()).strip()


def _name(scope: Scope, node: cst.Name) -> ir.Expression:
    if node.value in _KEYWORDS:
        return scope.constant(_KEYWORDS[node.value])
    return scope.name(identifier(node))


def _attribute(scope: Scope, node: cst.Attribute) -> ir.Expression:
    return ir.Attribute(scope.line, expression(scope, node.value), identifier(node.attr))


def _call(scope: Scope, node: cst.Call) -> ir.Expression:
    line, column = scope.parsed.place(node)
    callee = expression(scope, node.func)
    only = node.args[0].value if len(node.args) == 1 and not node.args[0].keyword and not node.args[0].star else None
    if isinstance(only, cst.GeneratorExp) and _consumes_at_once(callee):
        return ir.Call(line, column, callee, (ir.Argument(scope.line, _comprehension(scope, only)),))
    return ir.Call(line, column, callee, arguments(scope, node.args))


def _consumes_at_once(callee: ir.Expression) -> bool:
    """A list can then stand for a generator expression, and costs much less."""
    if isinstance(callee, ir.Attribute):
        return callee.name == "join" and isinstance(callee.target, ir.Constant)
    return isinstance(callee, ir.Name) and callee.name in _CONSUMERS


def _subscript(scope: Scope, node: cst.Subscript) -> ir.Expression:
    receiver = expression(scope, node.value)
    keys = [_key(scope, element.slice) for element in node.slice]
    if len(keys) == 1 and not keys[0].spread and not isinstance(node.slice[0].comma, cst.Comma):
        return ir.Index(scope.line, receiver, keys[0].value)
    return ir.Index(scope.line, receiver, ir.Sequence(scope.line, "tuple", tuple(keys)))


def _key(scope: Scope, node: cst.BaseSlice) -> ir.Argument:
    if isinstance(node, cst.Slice):
        bounds = [optional(scope, bound) for bound in (node.lower, node.upper, node.step)]
        return ir.Argument(scope.line, scope.operation("slice", *bounds))
    assert isinstance(node, cst.Index)
    return ir.Argument(scope.line, expression(scope, node.value), None, "*" if node.star else "")


def _integer(scope: Scope, node: cst.Integer) -> ir.Expression:
    value = literals.integer(node)
    return scope.operation("number") if value is None else scope.constant(value)


def _string(scope: Scope, node: cst.SimpleString | cst.FormattedString | cst.ConcatenatedString) -> ir.Expression:
    pieces: list[cst.BaseExpression] = []
    rest: cst.BaseExpression = node
    while isinstance(rest, cst.ConcatenatedString):
        pieces.append(rest.left)
        rest = rest.right
    parts: list[str | ir.Expression] = []
    for piece in (*pieces, rest):
        if isinstance(piece, cst.SimpleString):
            parts.append(literals.string(piece))
        elif isinstance(piece, cst.FormattedString):
            parts += _formatted(scope, piece.parts, piece.prefix)
        else:
            return expression(scope, piece)
    joined = _join(scope, parts)
    return scope.operation("bytes", joined) if isinstance(rest, cst.SimpleString) and "b" in rest.prefix else joined


def _formatted(
    scope: Scope, parts: Sequence[cst.BaseFormattedStringContent], prefix: str
) -> Iterator[str | ir.Expression]:
    for part in parts:
        if isinstance(part, cst.FormattedStringText):
            yield literals.unescape(part.value.replace("{{", "{").replace("}}", "}"), prefix)
            continue
        assert isinstance(part, cst.FormattedStringExpression)
        conversion = part.conversion or ""
        if part.equal:
            shown = (part.whitespace_before_expression, part.expression, part.whitespace_after_expression, part.equal)
            yield "".join(map(scope.parsed.module.code_for_node, shown))
            conversion = conversion or ("r" if part.format_spec is None else "")
        value = expression(scope, part.expression)
        if conversion or part.format_spec:
            spec = _join(scope, list(_formatted(scope, part.format_spec or (), prefix)))
            value = scope.operation("format", value, scope.constant(conversion), spec)
        yield value


def _join(scope: Scope, parts: Sequence[str | ir.Expression]) -> ir.Expression:
    joined: list[ir.Expression] = []
    text = ""
    for part in parts:
        if isinstance(part, str):
            text += part
        else:
            joined += (scope.constant(text), part) if text else (part,)
            text = ""
    if not joined:
        return scope.constant(text)
    return ir.Template(scope.line, (*joined, scope.constant(text)) if text else tuple(joined))


def _unary(scope: Scope, node: cst.UnaryOperation) -> ir.Expression:
    operand = expression(scope, node.expression)
    if isinstance(node.operator, cst.Not):
        return ir.Not(scope.line, operand)
    operator = _UNARY[type(node.operator)]
    if operator == "neg" and isinstance(operand, ir.Constant) and isinstance(operand.value, (int, float)):
        return scope.constant(-operand.value)
    return scope.operation(operator, operand)


def _binary(scope: Scope, node: cst.BinaryOperation) -> ir.Expression:
    return scope.operation(operator_token(node.operator), expression(scope, node.left), expression(scope, node.right))


def _boolean(scope: Scope, node: cst.BooleanOperation) -> ir.Expression:
    left, right = expression(scope, node.left), expression(scope, node.right)
    return ir.Logical(scope.line, "and" if isinstance(node.operator, cst.And) else "or", left, right)


def _comparison(scope: Scope, node: cst.Comparison) -> ir.Expression:
    left = expression(scope, node.left)
    tests: list[ir.Expression] = []
    for link in node.comparisons:
        right = following = expression(scope, link.comparator)
        if link is not node.comparisons[-1] and not isinstance(right, (ir.Name, ir.Constant)):
            following = scope.temporary("operand")
            right = ir.Bind(scope.line, following, right)
        if negated := _NEGATED.get(type(link.operator)):
            tests.append(ir.Not(scope.line, scope.operation(negated, left, right)))
        else:
            tests.append(scope.operation(operator_token(link.operator), left, right))
        left = following
    return chain(scope, "and", tests)


def chain(scope: Scope, operator: Literal["and", "or"], tests: Sequence[ir.Expression]) -> ir.Expression:
    result = tests[0]
    for test in tests[1:]:
        result = ir.Logical(scope.line, operator, result, test)
    return result


def _conditional(scope: Scope, node: cst.IfExp) -> ir.Expression:
    test = expression(scope, node.test)
    return ir.Conditional(scope.line, test, expression(scope, node.body), expression(scope, node.orelse))


def _sequence(scope: Scope, node: cst.List | cst.Tuple | cst.Set) -> ir.Expression:
    elements = [
        ir.Argument(scope.line, expression(scope, each.value), None, "*" if type(each) is cst.StarredElement else "")
        for each in node.elements
    ]
    return ir.Sequence(scope.line, _KINDS[type(node)], tuple(elements))


def _mapping(scope: Scope, node: cst.Dict) -> ir.Expression:
    entries = [
        ir.Entry(
            scope.line,
            expression(scope, each.key) if isinstance(each, cst.DictElement) else None,
            expression(scope, each.value),
        )
        for each in node.elements
    ]
    return ir.Mapping(scope.line, tuple(entries))


def _comprehension(scope: Scope, node: cst.ListComp | cst.SetComp | cst.GeneratorExp | cst.DictComp) -> ir.Expression:
    if not scope.is_class:
        return _collected(scope, node, iterated(scope, node.for_in))
    # Only its first iterable sees the variables of the class.
    line, source = scope.line, scope.temporary("source")
    body = (ir.Return(line, _collected(scope.inner(), node, source)),)
    function = ir.Function(line, ir.GENERATOR_EXPRESSION, (ir.Parameter(line, source.name),), ir.Body(lambda: body))
    return ir.Call(line, 1, function, (ir.Argument(line, iterated(scope, node.for_in)),))


def _collected(scope: Scope, node: cst.BaseSimpleComp | cst.DictComp, source: ir.Expression) -> ir.Expression:
    line = scope.line
    result = scope.temporary("result")

    def step() -> ir.Statement:
        if isinstance(node, cst.DictComp):
            return ir.Assign(line, ir.Index(line, result, expression(scope, node.key)), expression(scope, node.value))
        return ir.Evaluate(line, scope.operation("append", result, expression(scope, node.elt)))

    is_dict = isinstance(node, cst.DictComp)
    empty = ir.Mapping(line, ()) if is_dict else ir.Sequence(line, _KINDS.get(type(node), "list"), ())
    loops = _loops(scope, node.for_in, source, step)
    return ir.Block(line, (ir.Assign(line, result, empty), loops), result)


def _generator(scope: Scope, node: cst.GeneratorExp) -> ir.Expression:
    """A generator function that is called at once, with the first iterable."""
    line, source, inner = scope.line, scope.temporary("source"), scope.inner()
    inner.renamed = scope.renamed
    body = (_loops(inner, node.for_in, source, lambda: ir.Evaluate(line, ir.Yield(line, expression(inner, node.elt)))),)
    if _has_walrus(body[0]):  # It binds a variable of the code around it.
        return _comprehension(scope, node)
    parameters = (ir.Parameter(line, source.name),)
    function = ir.Function(line, ir.GENERATOR_EXPRESSION, parameters, ir.Body(lambda: body), True)
    return ir.Call(line, 1, function, (ir.Argument(line, iterated(scope, node.for_in)),))


def _has_walrus(node: ir.Node) -> bool:
    is_named = isinstance(node, ir.Bind) and isinstance(node.target, ir.Name) and ir.is_spelt(node.target.name)
    return is_named or any(map(_has_walrus, ir.children(node)))


def _loops(
    scope: Scope, first: cst.CompFor, outermost: ir.Expression, lower_step: Callable[[], ir.Statement]
) -> ir.Statement:
    """`outermost` is the first iterable, the only part that can't see the loop variables."""
    line, clauses = scope.line, [first]
    while clauses[-1].inner_for_in:
        clauses.append(clauses[-1].inner_for_in)
    around = scope.renamed
    scope.renamed = around | {name: scope.temporary(name).name for each in clauses for name in _bound(each.target)}
    step = lower_step()
    for clause in reversed(clauses):
        for condition in reversed(clause.ifs):
            step = ir.If(line, expression(scope, condition.test), (step,))
        iterable = outermost if clause is first else iterated(scope, clause)
        step = ir.ForEach(line, target(scope, clause.target), iterable, (step,))
    scope.renamed = around
    return step


def _bound(node: cst.BaseExpression) -> Iterator[str]:
    if isinstance(node, cst.Name):
        yield identifier(node)
    elif isinstance(node, (cst.Tuple, cst.List)):
        for element in node.elements:
            yield from _bound(element.value)


def _lambda(scope: Scope, node: cst.Lambda) -> ir.Expression:
    signature = parameters(scope, node.params)
    own = {parameter.name for parameter in signature}
    inner = scope.inner()
    inner.line = line = scope.parsed.line(node)
    inner.renamed = {name: renamed for name, renamed in scope.renamed.items() if name not in own}
    body = (ir.Return(line, expression(inner, node.body)),)
    return ir.Function(line, "<lambda>", signature, ir.Body(lambda: body), inner.yields)


def _yield(scope: Scope, node: cst.Yield) -> ir.Expression:
    scope.yields = True
    line = scope.line
    if not isinstance(node.value, cst.From):
        return ir.Yield(line, optional(scope, node.value))
    item, source = scope.temporary("item"), scope.temporary("source")
    elements = ir.Bind(line, source, expression(scope, node.value.item))
    loop = ir.ForEach(line, item, elements, (ir.Evaluate(line, ir.Yield(line, item)),))
    return ir.Block(line, (loop,), scope.operation("returned", source))


def _walrus(scope: Scope, node: cst.NamedExpr) -> ir.Expression:
    return ir.Bind(scope.line, target(scope, node.target), expression(scope, node.value))


_EXPRESSIONS: dict[type[cst.CSTNode], Callable[[Scope, Any], ir.Expression]] = {
    cst.Attribute: _attribute,
    cst.Await: lambda scope, node: scope.operation("await", expression(scope, node.expression)),
    cst.BinaryOperation: _binary,
    cst.BooleanOperation: _boolean,
    cst.Call: _call,
    cst.Comparison: _comparison,
    cst.ConcatenatedString: _string,
    cst.Dict: _mapping,
    cst.DictComp: _comprehension,
    cst.Ellipsis: lambda scope, node: scope.operation("ellipsis"),
    cst.Float: lambda scope, node: scope.constant(float(node.value)),
    cst.FormattedString: _string,
    cst.GeneratorExp: _generator,
    cst.IfExp: _conditional,
    cst.Imaginary: lambda scope, node: scope.operation("number"),
    cst.Integer: _integer,
    cst.Lambda: _lambda,
    cst.List: _sequence,
    cst.ListComp: _comprehension,
    cst.Name: _name,
    cst.NamedExpr: _walrus,
    cst.Set: _sequence,
    cst.SetComp: _comprehension,
    cst.SimpleString: _string,
    cst.StarredElement: lambda scope, node: expression(scope, node.value),  # as in `*args: *Ts`
    cst.Subscript: _subscript,
    cst.TemplatedString: lambda scope, node: ir.Unmodelled(scope.line, "a template string"),
    cst.Tuple: _sequence,
    cst.UnaryOperation: _unary,
    cst.Yield: _yield,
}
