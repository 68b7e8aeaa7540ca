"""What lowering has to remember about the code around a node."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Literal

import libcst as cst

from chroma_lint.engine import ir
from chroma_lint.python.syntax.concrete import Parsed


@dataclass(slots=True)
class Scope:
    parsed: Parsed
    deferred: Mapping[int, tuple[ir.Body, bool]] = field(default_factory=dict)
    """For a `def` on this line, the body that was cut from the text, and whether it yields."""
    serials: Iterator[int] = field(default_factory=count)
    line: int = 1
    is_class: bool = False
    yields: bool = False
    declared: dict[str, Literal["global", "enclosing"]] = field(default_factory=dict)
    renamed: dict[str, str] = field(default_factory=dict)
    """The loop variables of the comprehensions around the node."""
    is_module: bool = False

    def inner(self, *, is_class: bool = False) -> Scope:
        return Scope(self.parsed, self.deferred, self.serials, self.line, is_class)

    def name(self, name: str) -> ir.Name:
        if name in self.renamed:
            return ir.Name(self.line, self.renamed[name])
        return ir.Name(self.line, name, self.declared.get(name, "local"))

    def temporary(self, purpose: str) -> ir.Name:
        return ir.Name(self.line, f"%{purpose}.{next(self.serials)}")

    def constant(self, value: str | int | float | bool | None) -> ir.Constant:
        return ir.Constant(self.line, value)

    def operation(self, operator: str, *operands: ir.Expression) -> ir.Operation:
        return ir.Operation(self.line, operator, operands)


def identifier(node: cst.Name) -> str:
    name = node.value
    return name if name.isascii() else unicodedata.normalize("NFKC", name)
