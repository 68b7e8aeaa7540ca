"""Assignments to a constant or an import, which always throw."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from tree_sitter import Node

from chroma_lint.javascript.syntax.parsing import Source, field, keywords, parts
from chroma_lint.javascript.syntax.patterns import NAMES, PATTERNS, WITH_DEFAULT

_IS_SCOPE = re.compile(r"program|block|switch_body|function|method|catch|^for_")
_IS_FUNCTION = re.compile(r"program|function|method")


def assigns_constant(source: Source, target: Node) -> bool:
    if target.type in NAMES:
        return _is_constant(source, target)
    if target.type in ("pair_pattern", *WITH_DEFAULT):
        return assigns_constant(source, field(target, "value" if target.type == "pair_pattern" else "left"))
    return target.type in (*PATTERNS, "rest_pattern") and any(assigns_constant(source, each) for each in parts(target))


def _is_constant(source: Source, variable: Node) -> bool:
    """Whether it is declared as a constant or an import, and in no other way, in the scopes around it."""
    name = source.text(variable)
    if name not in source.names_in_constant_declarations:
        return False
    declared = _declarations(source, name)
    return {kind for scope in _ancestors(variable) for kind in declared.get(scope, ())} == {"constant"}


@lru_cache(maxsize=256)
def _declarations(source: Source, name: str) -> dict[Node, set[str]]:
    """By scope. A bundle assigns the same few names thousands of times."""
    found: dict[Node, set[str]] = {}
    for node in source.nodes_spelling(name):
        if kind := _declaration_of(node):
            found.setdefault(_block_around(node), set()).add(kind)
    return found


def _ancestors(node: Node) -> Iterator[Node]:
    while (parent := node.parent) is not None:
        yield (node := parent)


def _block_around(node: Node) -> Node:
    """The nearest that may be its scope."""
    scope = next(
        each for each in _ancestors(node) if _IS_SCOPE.search(each.type) or each.type == "variable_declaration"
    )
    is_hoisted = scope.type == "variable_declaration" or (scope.type == "for_in_statement" and "var" in keywords(scope))
    return next(each for each in _ancestors(node) if _IS_FUNCTION.search(each.type)) if is_hoisted else scope


def _declaration_of(name: Node) -> str | None:
    """Gives "constant" or "variable", if the name is being declared here."""
    node, parent = name, name.parent
    while parent is not None and parent.type in (*PATTERNS, *WITH_DEFAULT, "pair_pattern", "rest_pattern"):
        node, parent = parent, parent.parent
    if parent is None or name.type not in NAMES:
        return None
    if parent.type in ("import_clause", "import_specifier", "namespace_import"):
        return None if parent.child_by_field_name("alias") not in (None, node) else "constant"
    if not any(parent.child_by_field_name(each) == node for each in ("name", "parameter", "pattern")):
        is_of_a_loop = parent.type == "for_in_statement" and parent.child_by_field_name("kind") is not None
        return "variable" if is_of_a_loop or parent.type == "formal_parameters" else None
    is_constant = parent.type == "variable_declarator" and parent.parent and "const" in keywords(parent.parent)
    return "constant" if is_constant else "variable"
