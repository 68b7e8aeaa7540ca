"""The uses of `sys.modules` that may give code any loaded module."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from chroma_lint.engine.source import names
from chroma_lint.python.syntax.shapes import is_module_table, last_name

_BY_KEY_ONLY = names("get pop setdefault update clear keys __contains__ __setitem__ __delitem__")
"""Its methods. The key of one that gives a module, or of a subscript, is judged like the name of an import."""
_TAKE_NO_VALUES = names("list set tuple sorted frozenset len setitem delitem")
_PATCH_OR_ASK = names("getattr hasattr setattr delattr object multiple spy")


def may_give_any_module(statement: ast.AST) -> bool:
    """Whether it goes through the table's values, or lets the table or `sys` itself out of sight."""
    pairs = ((parent, child) for parent in ast.walk(statement) for child in ast.iter_child_nodes(parent))
    return any(
        not _only_uses_keys(parent, child) if is_module_table(child) else _lets_sys_out(parent, child)
        for parent, child in pairs
    )


def keys_taken(statement: ast.AST) -> Iterator[ast.expr]:
    """Those of the modules that it gets as it changes the table."""
    dropped = {node.value for node in ast.walk(statement) if isinstance(node, ast.Expr)}
    for node in ast.walk(statement):
        if isinstance(node, ast.Call) and node not in dropped and last_name(node) in ("pop", "setdefault"):
            yield from node.args[:1] if is_module_table(getattr(node.func, "value", None)) else ()


def _only_uses_keys(parent: ast.AST, table: ast.AST) -> bool:
    if isinstance(parent, ast.Attribute):
        return parent.attr in _BY_KEY_ONLY
    if isinstance(parent, ast.Call):
        is_patch = isinstance(parent.func, ast.Attribute) and parent.func.attr == "dict"
        return is_patch or last_name(parent) in _TAKE_NO_VALUES
    is_iterated = isinstance(parent, (ast.For, ast.comprehension)) and parent.iter is table
    return is_iterated or isinstance(parent, (ast.Subscript, ast.Compare))


def _lets_sys_out(parent: ast.AST, node: ast.AST) -> bool:
    if not isinstance(node, ast.Name) or node.id != "sys" or isinstance(parent, (ast.Attribute, ast.Compare)):
        return False
    if isinstance(parent, ast.Call) and last_name(parent) in _PATCH_OR_ASK and parent.args[:1] == [node]:
        return any(getattr(each, "value", None) == "modules" for each in parent.args[1:2])
    return True
