"""Lowers classes. Static fields and blocks make up the class's body; instance fields make up one function."""

from __future__ import annotations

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
            for index, parameter in enumerate(_parameters_of(part)):
                role = "static " * is_static + f"decorator of parameter {index}"
                for decorator in (each for each in parameter.named_children if each.type == "decorator"):
                    made = context.expression(first(decorator))
                    members.append(ir.Entry(context.line, patterns.key(context, key), made, role))
        decorators = []
    has_decorators = any("decorator" in member.role for member in members) or _decorators_of(node)
    if context.source.is_typed and has_decorators:
        statics.append(context.evaluate(context.operation("types", context.name("this"), _types(context, nodes))))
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


def _decorators_of(node: Node) -> list[Node]:
    is_exported = node.parent is not None and node.parent.type == "export_statement"
    holders = [node, node.parent] if node.parent and is_exported else [node]
    return [decorator for holder in holders for decorator in holder.children_by_field_name("decorator")]


def _parameters_of(member: Node) -> list[Node]:
    return parts(field(member, "parameters")) if member.type == "method_definition" else []


def _types(context: Context, members: list[Node]) -> ir.Expression:
    """What `emitDecoratorMetadata` records: the types of the constructor's parameters and of the decorated fields."""
    line, entries, fields = context.line, [], []
    for member in members:
        name = (key := member_name(member)) and patterns.key_name(context.source, key)
        if member.type == "method_definition" and name == "constructor":
            types = tuple(ir.Argument(line, _type_of(context, each)) for each in _parameters_of(member))
            entries.append(ir.Entry(line, context.constant("parameters"), ir.Sequence(line, "array", types)))
        elif member.type in FIELDS and name and member.child_by_field_name("decorator"):
            fields.append(ir.Entry(line, context.constant(name), _type_of(context, member)))
    return ir.Mapping(line, (*entries, ir.Entry(line, context.constant("fields"), ir.Mapping(line, tuple(fields)))))


def _type_of(context: Context, declaration: Node) -> ir.Expression:
    """The value of `Store` for `store: Store<Note> | undefined`."""
    node = declaration.child_by_field_name("type")
    while node is not None and node.type in ("type_annotation", "generic_type", "union_type"):
        node = first(node)
    if node is None or node.type != "type_identifier":
        return context.undefined()
    return context.operation("declared", context.constant(context.text(node)))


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
    if isinstance(entry.value, ir.Function) and owner != patterns.ANONYMOUS:
        entry.value.owner = owner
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
