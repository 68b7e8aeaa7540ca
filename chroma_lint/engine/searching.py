"""Finding nodes in a file's tree, also inside its functions."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from chroma_lint.engine import ir
from chroma_lint.engine.codebase import Codebase
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.results import Place


def nodes_in(top: ir.Node) -> list[ir.Node]:
    nodes = [top]
    for node in nodes:  # which grows
        nodes += _inside(node)
    return nodes


def nodes_among(statements: Iterable[ir.Node]) -> list[ir.Node]:
    """Without the bodies of the functions that they define."""
    nodes = list(statements)
    for node in nodes:  # which grows
        nodes += ir.children(node)
    return nodes


def nodes_of_file(codebase: Codebase, path: str, lines: range = range(sys.maxsize)) -> Iterator[ir.Node]:
    """Not docstrings, nor any other constant that is a statement by itself."""
    unit, nodes = codebase.unit(path), list[ir.Node]()
    bodies = [unit.body] if unit else []
    while bodies or nodes:
        if not nodes:
            with suppress(Unreadable):
                nodes += bodies.pop().statements()
            continue
        node = nodes.pop()
        if not (isinstance(node, ir.Evaluate) and isinstance(node.value, ir.Constant)):
            nodes += ir.children(node)
            if node.line in lines:
                yield node
                bodies += [node.body] if isinstance(node, ir.Function) else []


def way_to(site: Place, top: ir.Node) -> Sequence[ir.Node] | None:
    """From a statement down to the call at that place."""
    ways: list[tuple[ir.Node, ...]] = [(top,)]
    for way in ways:  # which grows
        if type(node := way[-1]) is ir.Call and (node.line, node.column) == (site.line, site.column):
            return way
        ways += [(*way, inner) for inner in _inside(node)]
    return None


def names_bound_by(node: ir.Node) -> list[str]:
    if isinstance(node, (ir.Parameter, ir.Function, ir.Class)):
        return [node.name]
    if isinstance(node, (ir.Attribute, ir.Index)):
        return []
    targets = node.targets if type(node) is ir.Unpack else [getattr(node, "target", None)]
    return [target.name for target in targets if type(target) is ir.Name]


def _inside(node: ir.Node) -> list[ir.Node]:
    return [*ir.children(node), *(node.body.statements() if type(node) is ir.Function else ())]
