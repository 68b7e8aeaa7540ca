"""What lowering has to remember about the code around a node, and shorthands for building the shared tree."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from chroma_lint.engine import ir
from chroma_lint.javascript.syntax.invented import temporary
from chroma_lint.javascript.syntax.parsing import TYPES, Source, errors, line_of
from chroma_lint.project.unreadable import Unreadable

MAX_DEPTH = 500
_TOO_DEEP = "it is nested too deeply to analyse"
Lowered = list[ir.Statement]


class Lowerings(NamedTuple):
    """How each kind of node is lowered."""

    expressions: Mapping[str, Callable[[Context, Node], ir.Expression]]
    statements: Mapping[str, Callable[[Context, Node], Lowered]]


@dataclass(slots=True)
class Context:
    """One function's body, or a module's."""

    source: Source
    lowerings: Lowerings
    private: Mapping[str, str] = field(default_factory=dict)
    """The private names of the classes around, each with the key that stands for it."""
    after_super: ir.Statements | None = None
    """In the constructor of a derived class: what runs once `this` exists."""
    line: int = 1
    returns_this: bool = False
    depth: int = 0
    serial: int = 0
    variables: dict[str, None] = field(default_factory=dict)
    """The names declared with `var`."""
    switch: str | None = None
    """The label that a plain `break` jumps to."""
    label: str | None = None
    """The label of the loop that comes next."""
    namespace: ir.Expression | None = None
    """The TypeScript namespace that an `export` adds to."""

    def inner(self, after_super: ir.Statements | None = None) -> Context:
        return Context(self.source, self.lowerings, self.private, after_super, self.line)

    def expression(self, node: Node) -> ir.Expression:
        lower = self.lowerings.expressions.get(node.type)
        if lower is None:
            return ir.Unmodelled(line_of(node), f"{node.type.replace('_', ' ')} isn't modelled")
        self._descend(node)
        lowered = lower(self, node)
        self.depth -= 1
        return lowered

    def statement(self, node: Node) -> Lowered:
        if node.type in TYPES or node.is_extra:
            return []
        self.line = line_of(node)
        self._descend(node)
        lower = self.lowerings.statements.get(node.type)
        lowered = [self.evaluate(self.expression(node))] if lower is None else lower(self, node)
        self.depth -= 1
        return [*self.damage(node), *lowered] if node.has_error else lowered

    def damage(self, node: Node) -> Lowered:
        """A gap for an error in the node. What parsed around the error still runs, so that no site is lost."""
        for error, _ in errors(node, enter_blocks=False):
            return [ir.Evaluate(line_of(error), ir.Unmodelled(line_of(error), "its syntax isn't understood"))]
        return []

    def _descend(self, node: Node) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise Unreadable(_TOO_DEEP, line_of(node))

    def text(self, node: Node) -> str:
        return self.source.text(node)

    def constant(self, value: str | int | float | bool | None) -> ir.Constant:
        return ir.Constant(self.line, value)

    def name(self, name: str) -> ir.Name:
        """A variable that exists already."""
        return ir.Name(self.line, name, "enclosing")

    def local(self, name: str) -> ir.Name:
        return ir.Name(self.line, name)

    def temporary(self) -> ir.Name:
        self.serial += 1
        return ir.Name(self.line, temporary(self.serial))

    def operation(self, operator: str, *operands: ir.Expression) -> ir.Operation:
        return ir.Operation(self.line, operator, operands)

    def undefined(self) -> ir.Expression:
        return self.operation("void")

    def array(self, elements: Iterable[ir.Expression]) -> ir.Expression:
        return ir.Sequence(self.line, "array", tuple(ir.Argument(self.line, element) for element in elements))

    def assign(self, target: ir.Expression, value: ir.Expression) -> ir.Assign:
        return ir.Assign(self.line, target, value)

    def evaluate(self, value: ir.Expression) -> ir.Statement:
        if isinstance(value, ir.Bind):
            return self.assign(value.target, value.value)
        return ir.Evaluate(self.line, value)

    def then(self, body: Iterable[ir.Statement], result: ir.Expression) -> ir.Expression:
        statements = tuple(body)
        return ir.Block(self.line, statements, result) if statements else result

    def hoisted_variables(self, parameters: Iterable[str] = ()) -> Lowered:
        taken = set(parameters)
        return [self.assign(self.local(name), self.undefined()) for name in self.variables if name not in taken]


def lazily(lower: Callable[[], Iterable[ir.Statement]]) -> ir.Body:
    def statements() -> ir.Statements:
        try:
            return tuple(lower())
        except RecursionError:
            raise Unreadable(_TOO_DEEP) from None

    return ir.Body(statements)
