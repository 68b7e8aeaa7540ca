"""A model leaves options out. What the project passes for one is left open, as if the library had no model."""

from __future__ import annotations

from functools import lru_cache

from chroma_lint.engine import ir
from chroma_lint.engine.inspection import sites_behind
from chroma_lint.engine.keepers import callbacks_in
from chroma_lint.engine.searching import nodes_in
from chroma_lint.engine.values import Arguments, Bound, Cause, Const, Function, Value
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Class, Instance


def note_ignored(py: Python, model: Function, arguments: Arguments) -> None:
    """For a call of a function in a model's source."""
    given = list(arguments.keywords.items())
    if (spare := _spare_positions(model.node)) is not None and not py.it.frame.module.is_model:
        given += [("", value) for value in arguments.positional[spare:]]
    for name, value in given:
        if type(value) is not Const and (not name or _ignores(model.node, name)):
            for callback in filter(_is_the_projects, callbacks_in(py.it, [value])):
                cause = Cause(f"it is passed as {name or 'an argument'}, an option that isn't modelled", py.it.place())
                py.it.note_gap(cause, sites_behind(py.it, callback))


@lru_cache(maxsize=4096)
def _spare_positions(function: ir.Function) -> int | None:
    """Where the arguments begin that it collects and never uses."""
    spare = ((position, each.name) for position, each in enumerate(function.parameters) if each.kind == "*")
    used = {node.name for node in nodes_in(function) if type(node) is ir.Name}
    return next((position for position, name in spare if name not in used), None)


def _is_the_projects(value: Value) -> bool:
    value = value.function if isinstance(value, Bound) else value.cls if isinstance(value, Instance) else value
    if isinstance(value, Function):
        return not value.closure.module.is_model
    return type(value) is Class and value.born >= 0


@lru_cache(maxsize=4096)
def _ignores(function: ir.Function, keyword: str) -> bool:
    """Whether the body never uses the parameter, or only looks other keywords up in the one that collects them."""
    nodes = nodes_in(function)
    named = [each.name for each in function.parameters if each.name == keyword and each.kind not in ("*", "**")]
    holders = named or [each.name for each in function.parameters if each.kind == "**"]
    uses = sum(type(node) is ir.Name and node.name in holders for node in nodes)
    keys = [key for node in nodes if (key := _key_looked_up(node, holders)) is not None]
    return uses == 0 or (not named and uses == len(keys) and keyword not in keys)


def _key_looked_up(node: ir.Node, holders: list[str]) -> object:
    table: ir.Node | None = None
    key: ir.Node | None = None
    if isinstance(node, ir.Index):
        table, key = node.target, node.key
    elif isinstance(node, ir.Operation) and node.operator == "in":
        key, table = node.operands
    elif isinstance(node, ir.Call) and isinstance(node.callee, ir.Attribute) and node.callee.name == "get":
        table, key = node.callee.target, node.arguments[0].value if node.arguments else None
    return key.value if isinstance(table, ir.Name) and table.name in holders and isinstance(key, ir.Constant) else None
