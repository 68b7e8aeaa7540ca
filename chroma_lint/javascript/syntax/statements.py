"""Lowers statements."""

from __future__ import annotations

from collections.abc import Callable

from tree_sitter import Node

from chroma_lint.engine import ir
from chroma_lint.javascript.syntax import blocks, classes, functions, loops, modules, patterns, typescript
from chroma_lint.javascript.syntax.context import Context, Lowered, Lowerings
from chroma_lint.javascript.syntax.expressions import EXPRESSIONS
from chroma_lint.javascript.syntax.parsing import field, first, line_of, parts


def _declaration(context: Context, node: Node) -> Lowered:
    is_var = node.type == "variable_declaration"
    if is_var:
        context.variables.update(dict.fromkeys(patterns.declared_names(context.source, node)))
    lowered: Lowered = []
    for declarator in parts(node):
        context.line = line_of(declarator)
        given = declarator.child_by_field_name("value")
        if given is not None or not is_var:
            value = context.undefined() if given is None else context.expression(given)
            lowered += patterns.store(context, field(declarator, "name"), value, declares=not is_var)
    return lowered


def _expression(context: Context, node: Node) -> Lowered:
    return [statement for part in parts(node) for statement in _effects(context, part)]


def _effects(context: Context, node: Node) -> Lowered:
    if node.type == "internal_module":
        return context.statement(node)
    if node.type == "await_expression" and first(node).type == "assignment_expression":
        node = first(node)  # `await using x = y`, as one grammar reads it
    if node.type == "assignment_expression" and node.children[0].type == "using":
        return patterns.store(context, field(node, "left"), context.expression(field(node, "right")), declares=True)
    return [context.evaluate(context.expression(node))]


def _if(context: Context, node: Node) -> Lowered:
    line, test = context.line, context.expression(field(node, "condition"))
    then, clause = context.statement(field(node, "consequence")), node.child_by_field_name("alternative")
    otherwise = [statement for part in (parts(clause) if clause else ()) for statement in context.statement(part)]
    return [ir.If(line, test, tuple(then), tuple(otherwise))]


def _return(context: Context, node: Node) -> Lowered:
    if parts(node):
        return [ir.Return(context.line, context.expression(first(node)))]
    return [ir.Return(context.line, context.name("this") if context.returns_this else context.undefined())]


def _try(context: Context, node: Node) -> Lowered:
    line, body = context.line, context.statement(field(node, "body"))
    catch, finalizer = node.child_by_field_name("handler"), node.child_by_field_name("finalizer")
    handlers = (_handler(context, catch),) if catch else ()
    cleanup = context.statement(field(finalizer, "body")) if finalizer else []
    return [ir.Try(line, tuple(body), handlers, cleanup=tuple(cleanup))]


def _handler(context: Context, node: Node) -> ir.Handler:
    line = context.line = line_of(node)
    parameter, caught = node.child_by_field_name("parameter"), context.temporary()
    start = patterns.store(context, parameter, caught, declares=True) if parameter else []
    return ir.Handler(line, None, caught, (ir.Nested(line, (*start, *context.statement(field(node, "body")))),))


def _with(context: Context, node: Node) -> Lowered:
    gap = context.evaluate(ir.Unmodelled(context.line, "a with statement isn't modelled"))
    return [gap, *context.statement(field(node, "object")), *context.statement(field(node, "body"))]


_STATEMENTS: dict[str, Callable[[Context, Node], Lowered]] = {
    "expression_statement": _expression,
    "statement_block": blocks.block,
    "if_statement": _if,
    "return_statement": _return,
    "throw_statement": lambda context, node: [ir.Raise(context.line, context.expression(first(node)))],
    "try_statement": _try,
    "with_statement": _with,
    "for_statement": loops.for_loop,
    "for_in_statement": loops.for_each,
    "while_statement": loops.while_loop,
    "do_statement": loops.while_loop,
    "labeled_statement": loops.labelled,
    "break_statement": loops.jump,
    "continue_statement": loops.jump,
    "switch_statement": loops.switch,
    "import_statement": modules.import_statement,
    "export_statement": modules.export_statement,
    "enum_declaration": typescript.enum,
    "import_alias": typescript.alias,
    "internal_module": typescript.namespace,
    "module": typescript.namespace,
    **dict.fromkeys(("lexical_declaration", "variable_declaration", "using_declaration"), _declaration),
    **dict.fromkeys(blocks.FUNCTIONS, functions.declaration),
    **dict.fromkeys(blocks.CLASSES, classes.declaration),
    **dict.fromkeys(("empty_statement", "debugger_statement", "hash_bang_line"), lambda context, node: []),
}
LOWERINGS = Lowerings(EXPRESSIONS, _STATEMENTS)
