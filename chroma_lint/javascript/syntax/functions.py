"""Lowers functions and methods. Defaults and patterns among the parameters become the first statements."""

from __future__ import annotations

from typing import Literal, NamedTuple

from tree_sitter import Node

from chroma_lint.engine import ir
from chroma_lint.javascript.syntax import blocks, patterns
from chroma_lint.javascript.syntax.context import Context, Lowered, lazily
from chroma_lint.javascript.syntax.invented import CLASS, TARGET, pattern_parameter
from chroma_lint.javascript.syntax.parsing import field, first, keywords, line_of, parts

EXPRESSIONS = ("function_expression", "generator_function", "arrow_function")
Style = Literal["", "named", "arrow", "method", "base constructor", "derived constructor"]


class _Parameter(NamedTuple):
    name: str
    pattern: Node
    default: Node | None
    is_rest: bool
    is_optional: bool
    is_property: bool


def expression(context: Context, node: Node) -> ir.Expression:
    if node.type == "arrow_function":
        return lower(context, node, patterns.ANONYMOUS, "arrow")
    name = node.child_by_field_name("name")
    return lower(context, node, context.text(name), "named") if name else lower(context, node, patterns.ANONYMOUS, "")


def declaration(context: Context, node: Node) -> Lowered:
    name = context.text(field(node, "name"))
    return [context.assign(context.local(name), lower(context, node, name, ""))]


def method(context: Context, node: Node) -> ir.Entry:
    name, words = field(node, "name"), keywords(node)
    function = lower(context, node, patterns.key_name(context.source, name) or context.text(name)[:60], "method")
    role = "get" if "get" in words else "set" if "set" in words else "method"
    return ir.Entry(line_of(node), patterns.key(context, name), function, role)


def lower(context: Context, node: Node, name: str, style: Style) -> ir.Function:
    line, source, words = line_of(node), context.source, keywords(node)
    given = _parameters(context, node)
    optional = ir.Constant(line, None)
    parameters = [
        ir.Parameter(line, each.name, "*" if each.is_rest else "positional", optional if each.is_optional else None)
        for each in given
    ]
    if style != "arrow" and source.holds(node, b"arguments"):
        parameters.insert(0, ir.Parameter(line, "arguments", "**"))
    if style.endswith("constructor") or (style != "arrow" and source.has_new_target(node)):
        parameters.insert(0, ir.Parameter(line, TARGET, "keyword"))
    outer = context.inner(context.after_super if style == "arrow" else None)
    outer.line = line
    body = lazily(lambda: _body(outer.inner(outer.after_super), node, given, style))
    return ir.Function(line, name, tuple(parameters), body, "*" in words, "async" in words, style)


def _parameters(context: Context, function: Node) -> list[_Parameter]:
    lone = function.child_by_field_name("parameter")
    found: list[_Parameter] = []
    for node in [lone] if lone else parts(field(function, "parameters")):
        pattern, default, is_property = node, None, False
        if node.type in ("required_parameter", "optional_parameter"):
            pattern, default = node.child_by_field_name("pattern") or first(node), node.child_by_field_name("value")
            is_property = any(
                child.type in ("accessibility_modifier", "override_modifier", "readonly") for child in node.children
            )
        elif node.type == "assignment_pattern":
            pattern, default = field(node, "left"), field(node, "right")
        if pattern.type not in ("this", "decorator"):
            is_rest = pattern.type == "rest_pattern"
            pattern = first(pattern) if is_rest else pattern
            name = context.text(pattern) if pattern.type in patterns.NAMES else pattern_parameter(len(found))
            is_optional = default is not None or node.type == "optional_parameter"
            found.append(_Parameter(name, pattern, default, is_rest, is_optional, is_property))
    return found


def _body(context: Context, node: Node, parameters: list[_Parameter], style: Style) -> Lowered:
    start: Lowered = []
    for each in parameters:
        value: ir.Expression = context.name(each.name)
        if each.default is not None:
            value = patterns.or_default(context, value, context.expression(each.default))
        if each.default is not None or each.pattern.type not in patterns.NAMES:
            start += patterns.store(context, each.pattern, value, declares=True)
    if style == "base constructor":
        start += _initialisation(context, parameters)
    elif style == "derived constructor":
        context.after_super = tuple(_initialisation(context, parameters))
    body = field(node, "body")
    if body.type != "statement_block":
        context.line = line_of(body)
        return [*start, ir.Return(context.line, context.expression(body))]
    context.returns_this = style == "derived constructor"
    statements = blocks.sequence(context, parts(body))
    if context.returns_this:
        statements.append(ir.Return(context.line, context.name("this")))
    context.line = line_of(node)
    taken = (name for each in parameters for name in patterns.declared_names(context.source, each.pattern))
    return [*(context.hoisted_variables(taken) if context.variables else ()), *start, *statements]


def _initialisation(context: Context, parameters: list[_Parameter]) -> Lowered:
    """Parameter properties, then fields: TypeScript's older order, in which a field can read such a property."""
    this = context.name("this")
    names = [each.name for each in parameters if each.is_property]
    stores = [context.assign(ir.Attribute(context.line, this, name), context.name(name)) for name in names]
    return [*stores, context.evaluate(context.operation("fields", context.name(CLASS), this))]
