"""Lowers expressions."""

from __future__ import annotations

from collections.abc import Callable

from tree_sitter import Node

from chroma_lint.engine import ir
from chroma_lint.javascript.syntax import chains, classes, functions, jsx, patterns
from chroma_lint.javascript.syntax.constants import assigns_constant
from chroma_lint.javascript.syntax.context import Context
from chroma_lint.javascript.syntax.invented import DYNAMIC_IMPORT, HOME, TARGET
from chroma_lint.javascript.syntax.literals import number_literal, unescape
from chroma_lint.javascript.syntax.parsing import bare, field, first, keywords, line_of, parts

_SHORT_CIRCUITS = ("&&", "||", "??")


def _identifier(context: Context, node: Node) -> ir.Expression:
    return context.name(context.text(node))


def _string(context: Context, node: Node) -> ir.Expression:
    return ir.Constant(line_of(node), unescape(context.text(node)[1:-1]))


def _number(context: Context, node: Node) -> ir.Expression:
    number = context.constant(number_literal(context.text(node)))
    return context.operation("bigint", number) if context.text(node).endswith("n") else number


def _template(context: Context, node: Node) -> ir.Expression:
    texts, values = chains.template_pieces(context, node)
    pieces: list[ir.Expression] = [ir.Constant(line_of(node), unescape(texts[0]))]
    for value, text in zip(values, texts[1:], strict=True):
        pieces += (value, ir.Constant(line_of(node), unescape(text)))
    return ir.Template(context.line, tuple(pieces)) if values else pieces[0]


def _regex(context: Context, node: Node) -> ir.Expression:
    pattern, _, flags = context.text(node)[1:].rpartition("/")
    return context.operation("regexp", context.constant(pattern), context.constant(flags))


def _array(context: Context, node: Node) -> ir.Expression:
    hole = ir.Argument(context.line, context.undefined())
    found = [hole if part is None else chains.argument(context, part) for part in patterns.elements(node)]
    return ir.Sequence(context.line, "array", tuple(found))


def _object(context: Context, node: Node) -> ir.Expression:
    entries = []
    for part in parts(node):
        if part.type == "spread_element":
            entries.append(ir.Entry(context.line, None, context.expression(first(part))))
        elif part.type == "method_definition":
            entry = functions.method(context, part)
            # Only a method that says `super` has to know its object.
            entry.role += " at home" * context.source.holds(part, b"super")
            entries.append(entry)
        elif part.type == "pair":
            name = field(part, "key")
            value = patterns.named(context.expression(field(part, "value")), patterns.key_name(context.source, name))
            entries.append(ir.Entry(context.line, patterns.key(context, name), value))
        else:
            entries.append(ir.Entry(context.line, context.constant(context.text(part)), _identifier(context, part)))
    return ir.Mapping(context.line, tuple(entries))


def _short_circuit(context: Context, operator: str, left: ir.Expression, right: ir.Expression) -> ir.Expression:
    line = context.line
    if operator == "&&":
        return ir.Logical(line, "and", left, right)
    held = context.temporary()
    if isinstance(right, ir.Constant):
        right = context.operation("fallback", held, right)
    elif operator == "||":
        return ir.Logical(line, "or", left, right)
    if operator == "||":
        return ir.Logical(line, "or", ir.Bind(line, held, left), right)
    return ir.Conditional(line, context.operation("==", ir.Bind(line, held, left), context.constant(None)), right, held)


def _binary(context: Context, node: Node) -> ir.Expression:
    operator = field(node, "operator").type
    left, right = context.expression(field(node, "left")), context.expression(field(node, "right"))
    if operator in _SHORT_CIRCUITS:
        return _short_circuit(context, operator, left, right)
    texts = [each.value for each in (left, right) if isinstance(each, ir.Constant) and isinstance(each.value, str)]
    return (
        context.constant("".join(texts)) if operator == "+" and texts[1:] else context.operation(operator, left, right)
    )


def _unary(context: Context, node: Node) -> ir.Expression:
    operator, argument = field(node, "operator").type, bare(field(node, "argument"))
    if operator == "delete":
        deletion = chains.lower(context, argument, lambda target: _delete(context, target))
        return context.then([context.evaluate(deletion)], context.constant(True))
    if operator == "typeof" and argument.type == "identifier":
        return context.operation("typeof", context.operation("declared", context.constant(context.text(argument))))
    operand = context.expression(argument)
    if operator == "!":
        return ir.Not(context.line, operand)
    return context.operation(f"unary {operator}" if operator in "+-~" else operator, operand)


def _delete(context: Context, target: ir.Expression) -> ir.Expression:
    is_property = isinstance(target, (ir.Attribute, ir.Index))
    return context.then([ir.Delete(context.line, target)], context.undefined()) if is_property else target


def _update(context: Context, node: Node) -> ir.Expression:
    if assigns_constant(context.source, bare(field(node, "argument"))):
        return context.operation("assigns a constant", context.undefined())
    before, target = patterns.place(context, field(node, "argument"))
    operator, old = field(node, "operator"), context.temporary()
    number = ir.Bind(context.line, old, context.operation("unary +", target))
    write = ir.Bind(context.line, target, context.operation(operator.type[0], number, context.constant(1)))
    if operator.start_byte == node.start_byte:
        return context.then(before, write)
    return context.then([*before, context.evaluate(write)], old)


def _assignment(context: Context, node: Node) -> ir.Expression:
    left = bare(field(node, "left"))
    if assigns_constant(context.source, left):
        return context.operation("assigns a constant", context.expression(field(node, "right")))
    if left.type in patterns.PATTERNS:
        held = context.temporary()
        value = context.assign(held, context.expression(field(node, "right")))
        return context.then([value, *patterns.store(context, left, held, declares=False)], held)
    before, target = patterns.place(context, left)
    name = target.name if isinstance(target, (ir.Name, ir.Attribute)) else None
    write = ir.Bind(context.line, target, patterns.named(context.expression(field(node, "right")), name))
    return context.then(before, write)


def _augmented(context: Context, node: Node) -> ir.Expression:
    before, target = patterns.place(context, field(node, "left"))
    operator, right = field(node, "operator").type[:-1], context.expression(field(node, "right"))
    value = right if operator in _SHORT_CIRCUITS else context.operation(operator, target, right)
    is_refused = assigns_constant(context.source, bare(field(node, "left")))
    write = context.operation("assigns a constant", value) if is_refused else ir.Bind(context.line, target, value)
    return context.then(
        before, _short_circuit(context, operator, target, write) if operator in _SHORT_CIRCUITS else write
    )


def _ternary(context: Context, node: Node) -> ir.Expression:
    test, then, otherwise = (
        context.expression(field(node, name)) for name in ("condition", "consequence", "alternative")
    )
    return ir.Conditional(context.line, test, then, otherwise)


def _sequence(context: Context, node: Node) -> ir.Expression:
    values = [context.expression(part) for part in parts(node)]
    return context.then(map(context.evaluate, values[:-1]), values[-1])


def _yield(context: Context, node: Node) -> ir.Expression:
    value = _inside(context, node) if parts(node) else context.undefined()
    if "*" not in keywords(node):
        return ir.Yield(context.line, value)
    each = context.temporary()
    loop = ir.ForEach(context.line, each, value, (context.evaluate(ir.Yield(context.line, each)),))
    return context.then([loop], context.operation("unknown", context.constant("a generator returns it")))


def _meta(context: Context, node: Node) -> ir.Expression:
    return context.operation("meta") if context.text(node).startswith("import") else context.name(TARGET)


def _inside(context: Context, node: Node) -> ir.Expression:
    return context.expression(first(node))


EXPRESSIONS: dict[str, Callable[[Context, Node], ir.Expression]] = {
    "identifier": _identifier,
    "this": _identifier,
    "private_property_identifier": patterns.key,
    "undefined": lambda context, node: context.undefined(),
    "null": lambda context, node: context.constant(None),
    "true": lambda context, node: context.constant(True),
    "false": lambda context, node: context.constant(False),
    "number": _number,
    "string": _string,
    "template_string": _template,
    "regex": _regex,
    "array": _array,
    "object": _object,
    "binary_expression": _binary,
    "unary_expression": _unary,
    "update_expression": _update,
    "assignment_expression": _assignment,
    "augmented_assignment_expression": _augmented,
    "ternary_expression": _ternary,
    "sequence_expression": _sequence,
    "await_expression": lambda context, node: context.operation("await", _inside(context, node)),
    "yield_expression": _yield,
    "meta_property": _meta,
    "import": lambda context, node: context.name(DYNAMIC_IMPORT),
    "super": lambda context, node: context.operation("super", context.name(HOME), context.name("this")),
    "new_expression": chains.construct,
    "class": classes.lower,
    **dict.fromkeys(chains.LINKS, chains.lower),
    **dict.fromkeys(functions.EXPRESSIONS, functions.expression),
    **dict.fromkeys(jsx.ELEMENTS, jsx.element),
    **dict.fromkeys(("parenthesized_expression", "as_expression", "satisfies_expression"), _inside),
    **dict.fromkeys(("type_assertion", "instantiation_expression"), _inside),
}
