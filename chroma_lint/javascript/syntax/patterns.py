"""Property keys, assignment targets and destructuring."""

from __future__ import annotations

from collections.abc import Iterator

from tree_sitter import Node

from chroma_lint.engine import ir
from chroma_lint.javascript.syntax.context import Context, Lowered
from chroma_lint.javascript.syntax.literals import unescape
from chroma_lint.javascript.syntax.parsing import Source, bare, field, first, parts

ANONYMOUS = "<anonymous>"
NAMES = ("identifier", "shorthand_property_identifier_pattern", "undefined")
PATTERNS = ("object_pattern", "array_pattern")
WITH_DEFAULT = ("assignment_pattern", "object_assignment_pattern")


def key_name(source: Source, node: Node) -> str | None:
    """A key as it is spelt, unless it is computed."""
    if node.type == "computed_property_name":
        return None
    return unescape(source.text(node)[1:-1] if node.type == "string" else source.text(node))


def key(context: Context, node: Node) -> ir.Expression:
    name = key_name(context.source, node)
    if name is None or node.type == "number":
        return context.expression(first(node) if name is None else node)
    return context.constant(context.private.get(name, name) if node.type == "private_property_identifier" else name)


def member(context: Context, target: ir.Expression, name: ir.Expression) -> ir.Expression:
    if isinstance(name, ir.Constant) and isinstance(name.value, str):
        return ir.Attribute(context.line, target, name.value)
    return ir.Index(context.line, target, name)


def named(value: ir.Expression, name: str | None) -> ir.Expression:
    """An anonymous function or class takes the name of what it is stored in, which is no variable inside it."""
    if name and isinstance(value, (ir.Function, ir.Class)) and value.name == ANONYMOUS:
        value.name = name if isinstance(value, ir.Function) else f"{ANONYMOUS}.{name}"
    return value


def declared_names(source: Source, node: Node) -> Iterator[str]:
    """The variables that a pattern or a declaration binds."""
    pending = [node]
    while pending:
        node = pending.pop()
        if node.type in (*NAMES, "type_identifier"):
            yield source.text(node)
        elif node.type == "pair_pattern":
            pending.append(field(node, "value"))
        elif node.type in WITH_DEFAULT:
            pending.append(field(node, "left"))
        elif (name := node.child_by_field_name("name")) is not None:
            pending.append(name)
        elif node.type == "nested_identifier":
            pending.append(first(node))
        elif node.type in (*PATTERNS, "rest_pattern", "import_alias") or node.type.endswith("_declaration"):
            pending += reversed(parts(node)[:1] if node.type == "import_alias" else parts(node))


def or_default(context: Context, value: ir.Expression, default: ir.Expression) -> ir.Expression:
    held = context.temporary()
    is_undefined = context.operation("===", ir.Bind(context.line, held, value), context.undefined())
    return ir.Conditional(context.line, is_undefined, context.operation("fallback", held, default), held)


def store(context: Context, node: Node, value: ir.Expression, *, declares: bool) -> Lowered:
    """Assigns to a name, a property or a pattern. `declares` makes new variables in the current scope."""
    node = bare(node)
    if node.type in NAMES:
        name = context.text(node)
        return [context.assign(context.local(name) if declares else context.name(name), named(value, name))]
    if node.type in WITH_DEFAULT:
        left = field(node, "left")
        default = named(context.expression(field(node, "right")), context.text(left) if left.type in NAMES else None)
        return store(context, left, or_default(context, value, default), declares=declares)
    if node.type == "object_pattern":
        return _take_object(context, node, value, declares)
    if node.type == "array_pattern":
        return _take_array(context, node, value, declares)
    return [context.assign(context.expression(node), value)]


def _take_object(context: Context, node: Node, value: ir.Expression, declares: bool) -> Lowered:
    whole = context.temporary()
    lowered: Lowered = [context.assign(whole, value)]
    taken: list[ir.Expression] = []
    for part in parts(node):
        if part.type == "rest_pattern":
            lowered += store(context, first(part), context.operation("omit", whole, *taken), declares=declares)
            continue
        is_pair = part.type == "pair_pattern"
        name = key(context, field(part, "key") if is_pair else part if part.type in NAMES else first(part))
        if not isinstance(name, ir.Constant):
            lowered.append(context.assign(held := context.temporary(), name))
            name = held
        taken.append(name)
        target = field(part, "value") if is_pair else part
        lowered += store(context, target, member(context, whole, name), declares=declares)
    return lowered


def _take_array(context: Context, node: Node, value: ir.Expression, declares: bool) -> Lowered:
    whole = context.temporary()
    spread = ir.Sequence(context.line, "array", (ir.Argument(context.line, value, spread="*"),))
    lowered: Lowered = [context.assign(whole, spread)]
    for index, part in enumerate(elements(node)):
        position = context.constant(index)
        if part is not None and part.type == "rest_pattern":
            lowered += store(context, first(part), context.operation("rest", whole, position), declares=declares)
        elif part is not None:
            lowered += store(context, part, ir.Index(context.line, whole, position), declares=declares)
    return lowered


def elements(node: Node) -> list[Node | None]:
    """The elements between square brackets, with None for a hole."""
    found: list[Node | None] = []
    is_due = True
    for child in node.children:
        if child.type == ",":
            found += [None] * is_due
            is_due = True
        elif child.is_named and not child.is_extra:
            found.append(child)
            is_due = False
    return found


def place(context: Context, node: Node) -> tuple[Lowered, ir.Expression]:
    """A target that can be read and written without its effects happening twice, and what has to run first."""
    target = context.expression(bare(node))
    before: Lowered = []

    def held(part: ir.Expression) -> ir.Expression:
        inner = part
        while isinstance(inner, ir.Attribute):
            inner = inner.target
        if isinstance(inner, (ir.Name, ir.Constant)):
            return part
        before.append(context.assign(name := context.temporary(), part))
        return name

    if isinstance(target, (ir.Attribute, ir.Index)):
        target.target = held(target.target)
    if isinstance(target, ir.Index):
        target.key = held(target.key)
    return before, target
