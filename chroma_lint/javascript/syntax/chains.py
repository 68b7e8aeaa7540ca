"""Lowers calls, and chains of properties and calls with their `?.`."""

from __future__ import annotations

from collections.abc import Callable

from tree_sitter import Node

from chroma_lint.engine import ir
from chroma_lint.javascript.syntax import patterns
from chroma_lint.javascript.syntax.context import MAX_DEPTH, Context
from chroma_lint.javascript.syntax.invented import CLASS, DYNAMIC_IMPORT, TARGET
from chroma_lint.javascript.syntax.literals import unescape
from chroma_lint.javascript.syntax.parsing import bare, field, first, line_of, parts
from chroma_lint.project.unreadable import Unreadable

LINKS = {
    "member_expression": "object",
    "subscript_expression": "object",
    "call_expression": "function",
    "non_null_expression": None,
}
"""The nodes of a chain, each with the field that holds what comes before it."""


def lower(
    context: Context, node: Node, finish: Callable[[ir.Expression], ir.Expression] | None = None
) -> ir.Expression:
    """`finish` wraps the whole chain, on the path where no `?.` cuts it short."""
    links: list[tuple[Node, Node]] = []
    while node.type in LINKS:
        name = LINKS[node.type]
        links.append((node, before := field(node, name) if name else first(node)))
        node = before
    if len(links) > MAX_DEPTH:
        raise Unreadable("a chain of calls is too long to analyse", line_of(node))
    value = context.expression(node)
    guards: list[ir.Expression] = []
    for link, before in reversed(links):
        is_call = link.type == "call_expression"
        if context.source.data.find(b"?.", before.end_byte, link.end_byte) >= 0 and _is_optional(link):
            test, value = _guard(context, value, is_call)
            guards.append(test)
        if is_call:
            value = _super_call(context, link) if before.type == "super" else _call(context, link, value)
        elif link.type == "member_expression":
            value = patterns.member(context, value, patterns.key(context, field(link, "property")))
        elif link.type == "subscript_expression":
            value = patterns.member(context, value, context.expression(field(link, "index")))
    value = value if finish is None else finish(value)
    for test in reversed(guards):
        value = ir.Logical(context.line, "and", context.operation("present", test), value)
    return value


def _is_optional(link: Node) -> bool:
    return any(child.type in ("optional_chain", "?.") for child in link.children)


def _guard(context: Context, value: ir.Expression, is_call: bool) -> tuple[ir.Expression, ir.Expression]:
    """What to test, and what stands for it afterwards. A method is read twice, so that its call keeps `this`."""
    line, held = context.line, context.temporary()
    if isinstance(value, ir.Name):
        return value, value
    if is_call and isinstance(value, ir.Attribute):
        return ir.Attribute(line, ir.Bind(line, held, value.target), value.name), ir.Attribute(line, held, value.name)
    if is_call and isinstance(value, ir.Index):
        key = context.temporary()
        return ir.Index(line, ir.Bind(line, held, value.target), ir.Bind(line, key, value.key)), ir.Index(
            line, held, key
        )
    return ir.Bind(line, held, value), held


def argument(context: Context, node: Node) -> ir.Argument:
    if node.type == "spread_element":
        return ir.Argument(context.line, context.expression(first(node)), spread="*")
    return ir.Argument(context.line, context.expression(node))


def _arguments(context: Context, call: Node) -> tuple[ir.Argument, ...]:
    node = call.child_by_field_name("arguments")
    if node is None:
        return ()
    if node.type != "template_string":
        return tuple([argument(context, part) for part in parts(node)])
    texts, values = template_pieces(context, node)
    cooked, raw = (context.array(map(context.constant, each)) for each in (map(unescape, texts), texts))
    return tuple(ir.Argument(context.line, value) for value in (context.operation("strings", cooked, raw), *values))


def template_pieces(context: Context, node: Node) -> tuple[list[str], list[ir.Expression]]:
    """The raw texts of a template string, and the values between them."""
    holes = [child for child in node.named_children if child.type == "template_substitution"]
    starts = [node.start_byte + 1, *(hole.end_byte for hole in holes)]
    ends = [*(hole.start_byte for hole in holes), node.end_byte - 1]
    texts = [context.source.data[start:end].decode(errors="replace") for start, end in zip(starts, ends, strict=True)]
    return [text.replace("\r\n", "\n") for text in texts], [context.expression(first(hole)) for hole in holes]


def _call(context: Context, node: Node, callee: ir.Expression) -> ir.Expression:
    arguments = _arguments(context, node)
    if (
        arguments
        and isinstance(callee, ir.Attribute)
        and isinstance(callee.target, ir.Name)
        and callee.target.name == "vi"
    ):
        # `vi.mock(import("x"))` names the module without loading it.
        named = arguments[0].value
        if isinstance(named, ir.Call) and isinstance(named.callee, ir.Name) and named.callee.name == DYNAMIC_IMPORT:
            arguments = (*named.arguments[:1], *arguments[1:])
    return ir.Call(line_of(node), context.source.column(node), callee, arguments)


def construct(context: Context, node: Node) -> ir.Expression:
    callee = context.expression(bare(field(node, "constructor")))
    return ir.Call(line_of(node), context.source.column(node), callee, _arguments(context, node), construct=True)


def _super_call(context: Context, node: Node) -> ir.Expression:
    arguments = (*_arguments(context, node), ir.Argument(context.line, context.name(TARGET), TARGET))
    parent = context.operation("parent", context.name(CLASS))
    call = ir.Call(line_of(node), context.source.column(node), parent, arguments, construct=True)
    adopted = context.operation("adopt", call, context.name(CLASS), context.name(TARGET))
    return context.then(
        [context.assign(context.name("this"), adopted), *(context.after_super or ())], context.name("this")
    )
