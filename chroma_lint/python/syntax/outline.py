"""Turns the extents of a file's definitions into its outline."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from chroma_lint.engine.source import Definition, Facts
from chroma_lint.python.syntax.inventory import Inventory
from chroma_lint.python.syntax.loose_code import words_in
from chroma_lint.python.syntax.shapes import FUNCTIONS

_LONGEST_STRING = 200


@dataclass(frozen=True, slots=True)
class Extent:
    """Where a statement of a module or class lies. A class's members, and definitions in a block, are `inside`."""

    kind: Literal["function", "class", "import", "statement"]
    node: ast.stmt
    first_line: int
    last_line: int
    defines: tuple[str, ...]
    facts: Facts
    inside: tuple[Extent, ...] = ()
    header_end: int = 0


def outline(extents: Iterable[Extent], owner: str | None = None) -> Iterator[Definition]:
    for extent in extents:
        is_class = extent.kind == "class"
        yield Definition(
            kind="method" if extent.kind == "function" and owner else extent.kind,
            first_line=extent.first_line,
            last_line=extent.header_end if is_class else extent.last_line,
            defines=extent.defines,
            mentions=_mentions_of(extent.node),
            owner=owner,
            facts=extent.facts,
        )
        if extent.inside:
            yield from outline(extent.inside, owner or (extent.defines[0] if is_class else None))


def _mentions_of(node: ast.stmt) -> frozenset[str]:
    """For a class, those of its header. The definitions in a block have their own."""
    if isinstance(node, ast.ClassDef):
        found = Inventory([*node.decorator_list, *node.bases, *node.keywords])
        found.names.add(node.name)
    else:
        found = Inventory([node], enters_definitions=isinstance(node, FUNCTIONS))
    texts = " ".join(each.text for each in found.literals if len(each.text) <= _LONGEST_STRING)
    return frozenset(map(sys.intern, found.names.union(words_in(texts)) - {"", "*"}))
