"""Lowers a module: its imports and exports, and the order in which its parts run."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from chroma_lint.engine import ir
from chroma_lint.javascript.syntax import blocks, classes, patterns, typescript
from chroma_lint.javascript.syntax.context import Context, Lowered
from chroma_lint.javascript.syntax.invented import DEFAULT_EXPORT, exported_again
from chroma_lint.javascript.syntax.parsing import TYPES, Source, bare, field, first, keywords, line_of, parts

_VITEST = ("vi", "vitest")
_RUNNERS = ("vitest", "@jest/globals")
_PURE = ("string", "number", "true", "false", "null", "arrow_function", "function_expression")


class Binding(NamedTuple):
    """One name of an import or export clause. `theirs` is None for the whole module."""

    theirs: str | None
    ours: str


def specifier_of(source: Source, node: Node) -> str | None:
    clause = next((part for part in parts(node) if part.type == "import_require_clause"), node)
    given = clause.child_by_field_name("source")
    return patterns.key_name(source, given) if given else None


def is_type_only(node: Node) -> bool:
    return not keywords(node).isdisjoint(("type", "typeof")) or blocks.declaration_in(node).type in TYPES


def bindings(source: Source, node: Node) -> Iterator[Binding]:
    for part in parts(node):
        if part.type in ("import_clause", "named_imports", "export_clause"):
            yield from bindings(source, part)
        elif part.type in ("namespace_import", "namespace_export", "import_require_clause"):
            yield Binding(None, (patterns.key_name(source, parts(part)[0]) if parts(part) else None) or "default")
        elif part.type == "identifier" and node.type == "import_clause":
            yield Binding("default", source.text(part))
        elif part.type in ("import_specifier", "export_specifier") and not is_type_only(part):
            name = field(part, "name")
            theirs, ours = (
                patterns.key_name(source, each) or "" for each in (name, part.child_by_field_name("alias") or name)
            )
            yield Binding(theirs, ours)


def lower_module(context: Context, root: Node) -> Lowered:
    nodes = parts(root)
    mocks = list(_vitest_mocks(context.source))
    has_jest_mocks = any(blocks.is_jest_hoist(context, node) for node in nodes)

    def rank(node: Node) -> int:
        if blocks.declaration_in(node).type in blocks.FUNCTIONS or _is_default_function(node):
            return 0
        if node.type in ("import_statement", "export_statement") and (specifier := specifier_of(context.source, node)):
            return 1 if specifier in _RUNNERS else 4
        if has_jest_mocks and _is_pure_constant(node):
            return 2
        if has_jest_mocks and context.source.holds(node, b"@jest/globals") and node.type == "lexical_declaration":
            return 1
        is_hoisted = node in mocks or blocks.is_jest_hoist(context, node)
        return 3 if is_hoisted or _is_vitests_hoist(context.source, node) else 5

    ordered = sorted(dict.fromkeys([*nodes, *mocks]), key=lambda node: (rank(node), node.start_byte))
    body = blocks.in_order(context, ordered)
    context.line = 1
    return [*_declare_exports(context, nodes), *context.hoisted_variables(("module", "exports", "require")), *body]


def _vitest_mocks(source: Source) -> Iterator[Node]:
    """Vitest moves these to the top of the file from any depth. Running one again where it stands changes nothing."""
    for name in (name for word in _VITEST for name in source.nodes_spelling(word)):
        node = name.parent
        is_mock = node is not None and source.leading_names(node)[1:] in (["mock"], ["unmock"])
        while is_mock and node is not None and node.start_byte == name.start_byte:
            if node.type == "expression_statement":
                yield node
            node = node.parent


def _is_vitests_hoist(source: Source, node: Node) -> bool:
    if not source.holds(node, b"hoisted"):
        return False
    values = (part.child_by_field_name("value") or part for part in parts(blocks.declaration_in(node))[:1])
    awaited = (first(value) if value.type == "await_expression" else value for value in values)
    return any(source.leading_names(each)[:2] in ([word, "hoisted"] for word in _VITEST) for each in awaited)


def _is_default_function(node: Node) -> bool:
    value = node.child_by_field_name("value") if node.type == "export_statement" else None
    return value is not None and value.type in ("function_expression", "generator_function")


def _is_pure_constant(node: Node) -> bool:
    """Jest moves these along with the mocks whose factories may use them."""
    if node.type != "lexical_declaration" or "const" not in keywords(node):
        return False
    values = [part.child_by_field_name("value") for part in parts(node)]
    return all(value is not None and bare(value).type in _PURE for value in values)


def _declare_exports(context: Context, nodes: list[Node]) -> Lowered:
    """The exports exist before anything runs, so that a cycle of imports can see them."""
    exporting = [node for node in nodes if node.type == "export_statement"]
    if any("=" in keywords(node) for node in exporting):
        return []
    imports = [node for node in nodes if node.type == "import_statement" and not is_type_only(node)]
    # A file that only imports may still be compiled to CommonJS, and export in that way.
    if not exporting and (not imports or any(context.source.nodes_spelling("exports"))):
        return []
    lowered = [context.evaluate(context.operation("namespace"))]
    for node in exporting:
        for local, exported in () if is_type_only(node) else exports(context.source, node):
            lowered.append(
                context.evaluate(context.operation("export", context.constant(exported), context.constant(local)))
            )
    return lowered


def exports(source: Source, node: Node) -> list[tuple[str, str]]:
    """The variables that an `export` statement exports, each with the name that it gives."""
    declaration = node.child_by_field_name("declaration")
    names = list(patterns.declared_names(source, declaration)) if declaration else []
    if "default" in keywords(node):
        return [(names[0] if names else DEFAULT_EXPORT, "default")]
    if specifier_of(source, node) is not None:
        return [(exported_again(each.ours), each.ours) for each in bindings(source, node)]
    return [(name, name) for name in names] + [(each.theirs or "", each.ours) for each in bindings(source, node)]


def import_statement(context: Context, node: Node) -> Lowered:
    line, specifier = context.line, specifier_of(context.source, node)
    if specifier is None or is_type_only(node):
        return []
    names = list(bindings(context.source, node))
    if any(part.type == "import_require_clause" for part in parts(node)):
        required = ir.Call(line, 1, context.name("require"), (ir.Argument(line, context.constant(specifier)),))
        return [context.assign(context.local(names[0].ours), required)]
    may_be_dropped = context.source.is_typed and any(part.type == "import_clause" for part in parts(node))
    if may_be_dropped and not any(typescript.is_used_as_value(context.source, each.ours) for each in names):
        return [ir.If(line, context.operation("keeps unused imports"), (context.evaluate(ir.Import(line, specifier)),))]
    stores: Lowered = [
        context.assign(context.local(each.ours), ir.Import(line, specifier, each.theirs)) for each in names
    ]
    return stores or [context.evaluate(ir.Import(line, specifier))]


def export_statement(context: Context, node: Node) -> Lowered:
    line, words = context.line, keywords(node)
    if is_type_only(node) or "namespace" in words:
        return []
    if (specifier := specifier_of(context.source, node)) is not None:
        if "*" in words:
            return [ir.ImportAll(line, specifier)]
        names = bindings(context.source, node)
        return [
            context.assign(context.local(exported_again(each.ours)), ir.Import(line, specifier, each.theirs))
            for each in names
        ]
    if "=" in words:
        return [context.assign(ir.Attribute(line, context.name("module"), "exports"), context.expression(first(node)))]
    if (value := node.child_by_field_name("value")) is not None:
        lowered = classes.decorated(context, node, patterns.named(context.expression(value), "default"))
        return [context.assign(context.local(DEFAULT_EXPORT), lowered)]
    declaration = node.child_by_field_name("declaration")
    return [] if declaration is None else _exported_declaration(context, node, declaration)


def _exported_declaration(context: Context, node: Node, declaration: Node) -> Lowered:
    lowered = context.statement(declaration)
    if declaration.type in blocks.CLASSES and isinstance(store := lowered[-1], ir.Assign):
        store.value = classes.decorated(context, node, store.value)
    if context.namespace is not None:
        for name in patterns.declared_names(context.source, declaration):
            lowered.append(context.assign(ir.Attribute(line_of(node), context.namespace, name), context.name(name)))
    return lowered
