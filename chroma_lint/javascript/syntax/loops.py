"""Lowers loops, labels and `switch`."""

from __future__ import annotations

from collections.abc import Iterator

from tree_sitter import Node

from chroma_lint.engine import ir
from chroma_lint.javascript.syntax import blocks, patterns
from chroma_lint.javascript.syntax.constants import assigns_constant
from chroma_lint.javascript.syntax.context import Context, Lowered
from chroma_lint.javascript.syntax.parsing import bare, field, keywords, line_of, parts

_LOOPS = ("for_statement", "for_in_statement", "while_statement", "do_statement")
_MAX_FALL_THROUGH = 2000

_ASSIGN = {
    **dict.fromkeys(("assignment_expression", "augmented_assignment_expression", "for_in_statement"), "left"),
    "update_expression": "argument",
}
"""Each with the field of its target."""


def _body(context: Context, node: Node) -> tuple[ir.Statements, str | None]:
    """A loop's body and its label."""
    label, switch, line = context.label, context.switch, context.line
    context.label = context.switch = None
    body = context.statement(field(node, "body"))
    context.switch, context.line = switch, line
    return tuple(body), label


def while_loop(context: Context, node: Node) -> Lowered:
    line = context.line
    body, label = _body(context, node)
    test = context.expression(field(node, "condition"))
    if node.type == "while_statement":
        return [ir.While(line, test, body, label=label)]
    return [ir.While(line, context.constant(True), body, (ir.If(line, test, (), (ir.Break(line),)),), label=label)]


def for_loop(context: Context, node: Node) -> Lowered:
    line = context.line
    body, label = _body(context, node)
    initializer, condition = field(node, "initializer"), field(node, "condition")
    if initializer.type == "lexical_declaration":
        body = _own_variables(context, initializer, field(node, "body"), body)
    start = context.statement(initializer)
    if condition.type == "expression_statement":
        condition = parts(condition)[0]
    test = context.constant(True) if condition.type == "empty_statement" else context.expression(condition)
    increment = node.child_by_field_name("increment")
    loop = ir.While(line, test, body, tuple(context.statement(increment)) if increment else (), label=label)
    return [ir.Nested(line, (*start, loop))]


def _assigned_in(context: Context, body: Node) -> Iterator[str]:
    nodes = [body]
    for node in nodes:  # which grows
        nodes += node.named_children
        if node.type in _ASSIGN and (target := node.child_by_field_name(_ASSIGN[node.type])):
            yield from patterns.declared_names(context.source, bare(target))


def _own_variables(context: Context, declaration: Node, node: Node, body: ir.Statements) -> ir.Statements:
    """Gives each round a copy of the variables that a closure may keep and that the body doesn't write."""
    if not context.source.holds(node, b"=>") and not context.source.holds(node, b"function"):
        return body
    kept = set(patterns.declared_names(context.source, declaration)).difference(_assigned_in(context, node))
    copies = [context.assign(context.local(name), context.name(name)) for name in sorted(kept)]
    return (ir.Nested(context.line, (*copies, *body)),)


def for_each(context: Context, node: Node) -> Lowered:
    line = context.line
    body, label = _body(context, node)
    left, kind, each = field(node, "left"), node.child_by_field_name("kind"), context.temporary()
    iterable = context.expression(field(node, "right"))
    if field(node, "operator").type == "in":
        iterable = context.operation("keys", iterable)
    is_var = kind is not None and kind.type == "var"
    if is_var:
        context.variables.update(dict.fromkeys(patterns.declared_names(context.source, left)))
    value = context.operation("await", each) if "await" in keywords(node) else each
    if kind is None and assigns_constant(context.source, left):
        start: Lowered = [context.evaluate(context.operation("assigns a constant", value))]
    else:
        start = patterns.store(context, left, value, declares=kind is not None and not is_var)
    return [ir.ForEach(line, each, iterable, (ir.Nested(line, (*start, *body)),), label=label)]


def labelled(context: Context, node: Node) -> Lowered:
    label, body = context.text(field(node, "label")), field(node, "body")
    if body.type not in _LOOPS:
        return [ir.Nested(context.line, tuple(context.statement(body)), label)]
    context.label = label
    return context.statement(body)


def jump(context: Context, node: Node) -> Lowered:
    given = node.child_by_field_name("label")
    label = context.text(given) if given else None
    if node.type == "continue_statement":
        return [ir.Continue(context.line, label)]
    return [ir.Break(context.line, label or context.switch)]


def switch(context: Context, node: Node) -> Lowered:
    """Each case becomes an `if` that holds all that it falls through to, so that no path depends on a flag."""
    line, subject = context.line, context.temporary()
    lowered: Lowered = [context.assign(subject, context.expression(field(node, "value")))]
    outer, context.switch = context.switch, subject.name
    cases = parts(field(node, "body"))
    bodies = [blocks.sequence(context, case.children_by_field_name("body")) for case in cases]
    context.switch = outer
    for index in reversed(range(len(cases) - 1)):
        if not _leaves(bodies[index]):
            bodies[index] = [*bodies[index], *bodies[index + 1]]
        if len(bodies[index]) > _MAX_FALL_THROUGH:
            bodies[index][_MAX_FALL_THROUGH:] = [
                context.evaluate(ir.Unmodelled(line, "the switch is too long to follow"))
            ]
    default: Lowered = []
    for case, body in zip(cases, bodies, strict=True):
        context.line = line_of(case)
        if case.type == "switch_default":
            default = body
        else:
            test = context.operation("===", subject, context.expression(field(case, "value")))
            lowered.append(ir.If(context.line, test, (*body, ir.Break(context.line, subject.name))))
    return [ir.Nested(line, (*lowered, *default), subject.name)]


def _leaves(body: Lowered) -> bool:
    last = body[-1] if body else None
    while isinstance(last, ir.Nested) and last.label is None and last.body:
        last = last.body[-1]
    return isinstance(last, (ir.Break, ir.Continue, ir.Return, ir.Raise))
