"""One pass over a syntax tree, which lists its names, imports, calls and strings."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from enum import IntEnum
from typing import Any, NamedTuple

from chroma_lint.engine.scan import HOLE
from chroma_lint.engine.source import names
from chroma_lint.python.syntax.loader_calls import modules_of_filters
from chroma_lint.python.syntax.shapes import FUNCTIONS, last_name

_JOIN_PATHS = ("join", "joinpath", "Path", "PurePath")
_LAUNCH = ("run", "exec", "env", "sudo", "-m")
"""In a command line, a program follows these."""
_TAKE_DATA = names(
    "get pop setdefault startswith endswith replace strip split count find index "
    "debug info warning error exception critical getLogger"
)
"""Methods of Python's own containers, texts and loggers."""


class Role(IntEnum):
    """How far a string may get."""

    INERT = 0
    """It is only compared or looked up, or is part of a longer one."""
    OPERAND = 1
    """It may be handed on, but not as the start of a command line."""
    LEADING = 2


class Literal(NamedTuple):
    text: str
    line: int
    role: Role


class Inventory:
    """It has no recursion, since a tree may be thousands of levels deep."""

    def __init__(self, nodes: Iterable[ast.AST], *, enters_definitions: bool = True) -> None:
        self._enters_definitions = enters_definitions
        self.names: set[str] = set()
        self.chains: list[str] = []
        """Each variable that is read, with the attributes that follow it. Those of another value start with a dot."""
        self.imports: list[str] = []
        self.bound: dict[str, set[str]] = {}
        """What each imported name stands for."""
        self.calls: list[ast.Call] = []
        self.stores: set[str] = set()
        self.literals: list[Literal] = []
        self.plugins: list[ast.expr] = []
        """What `pytest_plugins` is given."""
        self.bases: list[ast.expr] = []
        self.decorators: list[ast.expr] = []
        self._pending: list[Any] = list(nodes)
        for node in self._pending:  # which grows
            _HANDLERS.get(type(node), Inventory._children)(self, node)

    def _children(self, node: ast.AST | None) -> None:
        for field in getattr(node, "_fields", ()):
            child = getattr(node, field)
            if type(child) is list:
                self._pending += child
            elif type(child) is str:
                self.names.add(child)
            elif child is not None and field not in ("ctx", "op"):
                self._pending.append(child)

    def _declared(self, name: str) -> None:
        self.names.add(name)

    def _definition(self, node: ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        if not self._enters_definitions:
            return
        self.decorators += node.decorator_list
        if isinstance(node, ast.ClassDef):
            self.bases += (*node.bases, *(each.value for each in node.keywords))
        self._children(node)

    def _name(self, node: ast.Name) -> None:
        self.names.add(node.id)
        if type(node.ctx) is ast.Load:
            self.chains.append(node.id)

    def _attribute(self, node: ast.Attribute) -> None:
        if type(node.ctx) is not ast.Load:
            self.stores.add(f"{last_name(node.value)}.{node.attr}")
        steps: list[str] = []
        holder: ast.expr = node
        while type(holder) is ast.Attribute:
            steps.append(holder.attr)
            holder = holder.value
        if type(holder) is not ast.Name:
            self._pending.append(holder)
        steps.append(holder.id if type(holder) is ast.Name else "")
        self.names.update(steps)
        self.chains.append(".".join(reversed(steps)))

    def _import(self, node: ast.Import) -> None:
        for alias in node.names:
            self.imports.append(alias.name)
            first = alias.name.partition(".")[0]
            self._bind(alias, alias.asname or first, alias.name if alias.asname else first)

    def _import_from(self, node: ast.ImportFrom) -> None:
        module = "." * node.level + (node.module or "")
        self.imports.append(module)
        self.names.update(module.split("."))
        for alias in node.names:
            self.imports.append(member := f"{module}.{alias.name}" if node.module else module + alias.name)
            self._bind(alias, alias.asname or alias.name, member)

    def _bind(self, alias: ast.alias, name: str, meaning: str) -> None:
        self.names.update((name, *alias.name.split(".")))
        self.bound.setdefault(name, set()).add(meaning)

    def _call(self, node: ast.Call) -> None:
        self.calls.append(node)
        self.imports += modules_of_filters(node)
        self._pending += (node.func, *node.keywords)
        if last_name(node) in _JOIN_PATHS and len(node.args) > 1:
            self._join(node, node.args, "/")
        else:
            takes_data = isinstance(node.func, ast.Attribute) and node.func.attr in _TAKE_DATA
            is_a_key = takes_data and bool(node.args) and (_constant_text(node.args[0]) or "").isidentifier()
            self._inert(node.args[:is_a_key])
            self._words(node.args[is_a_key:], before="" if takes_data else _LAUNCH[0])
        if isinstance(node.func, ast.Attribute) and last_name(node.func.value) == "pytest_plugins":
            self.plugins += node.args

    def _assignment(self, node: ast.Assign | ast.AnnAssign | ast.AugAssign) -> None:
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            if node.value is not None and last_name(target) == "pytest_plugins":
                self.plugins.append(node.value)
        self._children(node)

    def _sequence(self, node: ast.List | ast.Tuple) -> None:
        self._words(node.elts, before=_LAUNCH[0])

    def _words(self, nodes: list[ast.expr], *, before: str) -> None:
        """They may be those of a command line."""
        for node in nodes:
            if isinstance(node, ast.JoinedStr):
                self._pending += (each for each in node.values if type(each) is not ast.Constant)
            if (text := text_of(node)) is None:
                self._pending.append(node)
                before = _LAUNCH[0] if type(node) is ast.Starred else ""
                continue
            self.literals.append(Literal(text, node.lineno, Role.LEADING if before in _LAUNCH else Role.OPERAND))
            if before == "-m":
                self.literals.append(Literal(f"-m {text}", node.lineno, Role.OPERAND))
            before = text

    def _constant(self, node: ast.Constant) -> None:
        if (text := _constant_text(node)) is not None:
            self.literals.append(Literal(text, node.lineno, Role.LEADING))

    def _statement(self, node: ast.Expr) -> None:
        """Of a docstring only the examples can run."""
        text = _constant_text(node.value)
        if text is None or ">>>" in text:
            self._inert([node.value])

    def _compare(self, node: ast.Compare) -> None:
        self._inert((node.left, *node.comparators))

    def _assert(self, node: ast.Assert) -> None:
        self._inert((node.test, node.msg))

    def _subscript(self, node: ast.Subscript) -> None:
        self._pending.append(node.value)
        self._keys([node.slice])

    def _mapping(self, node: ast.Dict) -> None:
        self._keys(node.keys)
        for value in node.values:
            self._words([value], before="" if (_constant_text(value) or "").isidentifier() else _LAUNCH[0])

    def _set(self, node: ast.Set) -> None:
        self._keys(node.elts)

    def _keys(self, keys: Iterable[ast.expr | None]) -> None:
        """One that is more than a word may be a path or a command."""
        for key in keys:
            if (_constant_text(key) or "").isidentifier():
                self._inert([key])
            else:
                self._pending.append(key)

    def _inert(self, nodes: Iterable[ast.expr | None]) -> None:
        for node in nodes:
            if isinstance(node, ast.JoinedStr):
                self._inert(node.values)
            elif node is not None and (text := _constant_text(node)) is not None:
                self.literals.append(Literal(text, node.lineno, Role.INERT))
            else:
                self._pending.append(node)

    def _formatted(self, node: ast.JoinedStr) -> None:
        self.literals.append(Literal(text_of(node) or "", node.lineno, Role.LEADING))
        self._pending += (each for each in node.values if type(each) is not ast.Constant)

    def _operation(self, node: ast.BinOp) -> None:
        if type(node.op) in (ast.Add, ast.Div):
            self._join(node, _operands(node), "/" if type(node.op) is ast.Div else "")
        else:
            self._pending += (node.left, node.right)

    def _join(self, node: ast.expr, parts: list[ast.expr], between: str) -> None:
        texts = list(map(text_of, parts))
        if any(texts):
            self.literals.append(Literal(between.join(text or HOLE for text in texts), node.lineno, Role.LEADING))
        self._inert(parts)


def text_of(node: ast.expr | None) -> str | None:
    """That of a string or an f-string."""
    if isinstance(node, ast.JoinedStr):
        return "".join(_constant_text(each) or HOLE for each in node.values)
    return _constant_text(node)


def _constant_text(node: ast.expr | None) -> str | None:
    value = node.value if type(node) is ast.Constant else None
    return value if type(value) is str else value.decode(errors="replace") if type(value) is bytes else None


def _operands(node: ast.BinOp) -> list[ast.expr]:
    """Those of a chain of one operator, from left to right."""
    found: list[ast.expr] = []
    pending: list[ast.expr] = [node]
    while pending:
        part = pending.pop()
        if isinstance(part, ast.BinOp) and type(part.op) is type(node.op):
            pending += (part.right, part.left)
        else:
            found.append(part)
    return found


_HANDLERS: dict[type, Callable[[Inventory, Any], None]] = {
    str: Inventory._declared,
    ast.Name: Inventory._name,
    ast.Attribute: Inventory._attribute,
    ast.Import: Inventory._import,
    ast.ImportFrom: Inventory._import_from,
    ast.Call: Inventory._call,
    ast.Constant: Inventory._constant,
    ast.Expr: Inventory._statement,
    ast.Compare: Inventory._compare,
    ast.Assert: Inventory._assert,
    ast.Subscript: Inventory._subscript,
    ast.Dict: Inventory._mapping,
    ast.Set: Inventory._set,
    ast.JoinedStr: Inventory._formatted,
    ast.BinOp: Inventory._operation,
    **dict.fromkeys((ast.ClassDef, *FUNCTIONS), Inventory._definition),
    **dict.fromkeys((ast.List, ast.Tuple), Inventory._sequence),
    **dict.fromkeys((ast.Assign, ast.AnnAssign, ast.AugAssign), Inventory._assignment),
}
