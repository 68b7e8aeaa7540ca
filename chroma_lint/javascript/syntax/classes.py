"""Lowers classes. Static fields and blocks make up the class's body; instance fields make up one function."""

from __future__ import annotations

import re

from tree_sitter import Node

from chroma_lint.engine import ir
from chroma_lint.javascript.syntax import functions, patterns
from chroma_lint.javascript.syntax.context import Context, Lowered, lazily
from chroma_lint.javascript.syntax.invented import private_key
from chroma_lint.javascript.syntax.parsing import field, first, keywords, line_of, parts

FIELDS = ("field_definition", "public_field_definition")


def member_name(node: Node) -> Node | None:
    return node.child_by_field_name("name") or node.child_by_field_name("property")


def declaration(context: Context, node: Node) -> Lowered:
    return [context.assign(context.local(context.text(field(node, "name"))), lower(context, node))]


def lower(context: Context, node: Node) -> ir.Expression:
    line, own_name = line_of(node), node.child_by_field_name("name")
    name = context.text(own_name) if own_name else patterns.ANONYMOUS
    bases = _bases(context, node)
    nodes = parts(field(node, "body"))
    outer_private, outer_line = context.private, context.line
    keys = [context.text(key) for key in map(member_name, nodes) if key and key.type == "private_property_identifier"]
    context.private = {**outer_private, **{key: private_key(name, key) for key in keys}}

    members: list[ir.Entry] = []
    statics: Lowered = []
    fields: list[Node] = []
    decorators: list[Node] = []
    for part in nodes:
        context.line = line_of(part)
        is_static = "static" in keywords(part)
        if part.type == "decorator":
            decorators.append(part)
            continue
        statics += context.damage(part)
        if part.type == "class_static_block":
            statics += context.statement(field(part, "body"))
        elif part.type in FIELDS and is_static:
            statics += _field(context, part)
        elif part.type in FIELDS:
            fields.append(part)
        elif part.type == "method_definition":
            members.append(_method(context, part, name, is_static, is_derived=bool(bases)))
        if (key := member_name(part)) is not None:
            for decorator in reversed([*decorators, *part.children_by_field_name("decorator")]):
                role = "static " * is_static + "decorator"
                members.append(
                    ir.Entry(context.line, patterns.key(context, key), context.expression(first(decorator)), role)
                )
        decorators = []
    if context.source.is_typed and (names := _injected(context, node, nodes)):
        needs = (context.operation("declared", context.constant(name)) for name in names)
        statics.append(context.evaluate(context.operation("needs", context.name("this"), *needs)))
    if fields:
        outer = context.inner()
        body = lazily(lambda: _fields(outer.inner(), fields))
        members.append(ir.Entry(line, None, ir.Function(line, name, (), body, style="method"), "fields"))
    context.private, context.line = outer_private, outer_line
    return decorated(context, node, ir.Class(line, name, bases, tuple(statics), tuple(members)))


def decorated(context: Context, node: Node, value: ir.Expression) -> ir.Expression:
    for decorator in reversed(node.children_by_field_name("decorator")):
        value = ir.Decorate(line_of(decorator), context.expression(first(decorator)), value)
    return value


def _injected(context: Context, node: Node, members: list[Node]) -> list[str]:
    """The classes that a decorated class names in its constructor's parameters and in its decorated fields."""
    start = node.parent.start_byte if node.parent and node.parent.type == "export_statement" else node.start_byte
    headers = [part for part in members if part.type in FIELDS and part.child_by_field_name("decorator")]
    if headers or b"@" in context.source.data[start : field(node, "body").start_byte]:
        methods = (part for part in members if part.type == "method_definition")
        headers += [field(part, "parameters") for part in methods if context.text(field(part, "name")) == "constructor"]
    return list(dict.fromkeys(name for part in headers for name in re.findall(r"\b[A-Z][\w$]*", context.text(part))))


def _bases(context: Context, node: Node) -> tuple[ir.Argument, ...]:
    clauses = [clause for part in parts(node) if part.type == "class_heritage" for clause in parts(part)]
    bases = (first(clause) if clause.type == "extends_clause" else clause for clause in clauses[:1])
    return tuple(ir.Argument(context.line, context.expression(base)) for base in bases)


def _method(context: Context, node: Node, owner: str, is_static: bool, *, is_derived: bool) -> ir.Entry:
    if not is_static and patterns.key_name(context.source, field(node, "name")) == "constructor":
        function = functions.lower(context, node, owner, "derived constructor" if is_derived else "base constructor")
        return ir.Entry(context.line, None, function, "constructor")
    entry = functions.method(context, node)
    entry.role = "static " * is_static + entry.role
    return entry


def _fields(context: Context, nodes: list[Node]) -> Lowered:
    return [statement for node in nodes for statement in _field(context, node)]


def _field(context: Context, node: Node) -> Lowered:
    context.line = line_of(node)
    name, given = member_name(node) or first(node), node.child_by_field_name("value")
    if given is None and context.source.is_typed and name.type != "private_property_identifier":
        return []  # it may only declare a type
    value = context.undefined() if given is None else context.expression(given)
    value = patterns.named(value, patterns.key_name(context.source, name))
    return [context.evaluate(context.operation("define", context.name("this"), patterns.key(context, name), value))]
