"""Lowers an element to a call that hands its component and properties to a library."""

from __future__ import annotations

from tree_sitter import Node

from chroma_lint.engine import ir
from chroma_lint.javascript.syntax.context import Context
from chroma_lint.javascript.syntax.invented import MAKE_ELEMENT
from chroma_lint.javascript.syntax.parsing import first, line_of, parts

ELEMENTS = ("jsx_element", "jsx_self_closing_element")


def element(context: Context, node: Node) -> ir.Expression:
    line = context.line
    tag = node.child_by_field_name("open_tag") or node
    name = tag.child_by_field_name("name")
    entries = [_attribute(context, part) for part in tag.children_by_field_name("attribute")]
    inside = [] if tag is node else [part for part in parts(node) if part.type in (*ELEMENTS, "jsx_expression")]
    if inside:
        entries.append(
            ir.Entry(line, context.constant("children"), context.array(_value(context, part) for part in inside))
        )
    is_component = name is not None and (name.type == "member_expression" or not context.text(name)[:1].islower())
    component = (
        context.expression(name) if name and is_component else context.constant(context.text(name) if name else "")
    )
    arguments = (ir.Argument(line, component), ir.Argument(line, ir.Mapping(line, tuple(entries))))
    return ir.Call(line_of(node), context.source.column(node), context.name(MAKE_ELEMENT), arguments)


def _attribute(context: Context, node: Node) -> ir.Entry:
    if node.type == "jsx_expression":
        return ir.Entry(context.line, None, _value(context, node))
    name, *given = parts(node)
    value = _value(context, given[0]) if given else context.constant(True)
    return ir.Entry(context.line, context.constant(context.text(name)), value)


def _value(context: Context, node: Node) -> ir.Expression:
    if node.type != "jsx_expression":
        return context.expression(node)
    if not parts(node):
        return context.undefined()
    inner = first(node)
    return context.expression(first(inner) if inner.type == "spread_element" else inner)
