"""The functions inside other functions, each with facts of its own. A file is parsed for them on demand."""

from __future__ import annotations

import ast

from chroma_lint.engine.source import Definition
from chroma_lint.python.syntax.facts import facts_of
from chroma_lint.python.syntax.shapes import FUNCTIONS, names_bound_in

_FUNCTIONS = (*FUNCTIONS, ast.Lambda)


def inner_functions(tree: ast.Module) -> dict[int, list[Definition]]:
    """By the line where each starts. Their variables include the locals of the functions around them."""
    found: dict[int, list[Definition]] = {}
    pending: list[ast.AST] = [tree]
    in_module = names_bound_in(tree)
    classes = {node.name for node in ast.walk(tree) if isinstance(node, ast.ClassDef)}
    for node in pending:  # which grows
        if not isinstance(node, _FUNCTIONS):
            pending += ast.iter_child_nodes(node)
            continue
        inside = [each for each in ast.walk(node) if isinstance(each, _FUNCTIONS) and each is not node]
        # A lambda in a comprehension has a closure too. So may any function that shares its line with another.
        if isinstance(node, ast.Lambda) or any(each.lineno == node.lineno for each in inside):
            inside.append(node)
        shadowed = in_module.union(*map(names_bound_in, (node, *inside))) if inside else in_module
        for each in inside:
            found.setdefault(each.lineno, []).append(_definition(each, shadowed, classes))
    return found


def _definition(
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda, shadowed: frozenset[str], classes: set[str]
) -> Definition:
    function = node
    if isinstance(function, ast.Lambda):
        body = ast.copy_location(ast.Return(function.body), function)
        function = ast.copy_location(ast.FunctionDef("", function.args, [body], [], None), function)
    facts = facts_of(function, shadowed, classes, in_class=False)
    return Definition("function", node.lineno, node.end_lineno or node.lineno, ("",), frozenset(), None, facts)
