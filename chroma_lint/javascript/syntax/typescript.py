"""The parts of TypeScript that run, and the imports that its compiler drops."""

from __future__ import annotations

from tree_sitter import Node

from chroma_lint.engine import ir
from chroma_lint.javascript.syntax import blocks, patterns
from chroma_lint.javascript.syntax.context import Context, Lowered
from chroma_lint.javascript.syntax.parsing import Source, field, first, line_of, parts

_NO_VALUE_HERE = ("import_specifier", "import_clause", "namespace_import", "type_query", "nested_type_identifier")


def _merged(context: Context, name: str) -> ir.Statement:
    """Declarations of one name add to one object."""
    earlier = context.operation("declared here", context.constant(name))
    return context.assign(context.local(name), ir.Logical(context.line, "or", earlier, ir.Mapping(context.line, ())))


def enum(context: Context, node: Node) -> Lowered:
    line, name, whole = context.line, context.text(field(node, "name")), context.temporary()
    start = _merged(context, name)
    body: Lowered = [context.assign(whole, context.name(name))]
    following: ir.Expression = context.constant(0)
    for part in parts(field(node, "body")):
        context.line = line_of(part)
        given = part.child_by_field_name("value")
        key = patterns.key_name(context.source, field(part, "name") if given else part) or ""
        body.append(context.assign(context.local(key), context.expression(given) if given else following))
        body.append(context.evaluate(context.operation("enum", whole, context.constant(key), context.name(key))))
        following = context.operation("+", context.name(key), context.constant(1))
    return [start, ir.Nested(line, tuple(body))]


def namespace(context: Context, node: Node) -> Lowered:
    line, body = context.line, node.child_by_field_name("body")
    if body is None or field(node, "name").type == "string":
        return []
    name, *inner = context.text(field(node, "name")).split(".")
    start, whole = _merged(context, name), context.temporary()
    lowered: Lowered = [context.assign(whole, context.name(name))]
    for each in inner:
        part = ir.Attribute(line, whole, each)
        lowered.append(context.assign(whole, ir.Logical(line, "or", part, ir.Bind(line, part, ir.Mapping(line, ())))))
    outer, context.namespace = context.namespace, whole
    lowered += blocks.sequence(context, parts(body))
    context.namespace = outer
    return [start, ir.Nested(line, tuple(lowered))]


def alias(context: Context, node: Node) -> Lowered:
    name, *path = (word.strip() for word in context.text(parts(node)[-1]).split("."))
    value: ir.Expression = context.name(name)
    for each in path:
        value = ir.Attribute(context.line, value, each)
    return [context.assign(context.local(context.text(first(node))), value)]


def is_used_as_value(source: Source, name: str) -> bool:
    """Errs towards yes. With decorators, a compiler may turn the types of parameters into values."""
    if source.has_decorators:
        return True
    for node in source.nodes_spelling(name):
        if node.type in ("identifier", "shorthand_property_identifier"):
            parent = node.parent
            if parent is None or parent.type not in _NO_VALUE_HERE:
                return True
    return False
