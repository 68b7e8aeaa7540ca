"""Which library object or project file a JavaScript expression may stand for, whatever the order of execution.

A symbol is a library's dotted name, `file:PATH` for what a file exports, `own:PATH` for that file's class of the name
that is looked for, or `namesake:` for a class or function of the project that only shares a library's name. Blocks
count as part of their function, which errs towards more symbols.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum
from itertools import chain

from chroma_lint.engine import ir
from chroma_lint.javascript.semantics.resolution import Resolution
from chroma_lint.javascript.syntax.invented import DYNAMIC_IMPORT
from chroma_lint.project.unreadable import Unreadable

FILE, OWN, NAMESAKE = OF_THE_PROJECT = "file:", "own:", "namesake:"


class Unnamed(Enum):
    """The exports that have no name."""

    WHOLE = "what `module.exports` is set to"
    STAR = "the modules of `export *`"


WHOLE, STAR = Unnamed.WHOLE, Unnamed.STAR
Exports = dict[str | Unnamed, set[str]]
_LONGEST_NAME = 4
"""In dots. It ends the names that `node = node.parent` makes up."""
_SAME_MODULE = ("default", "catch", "bind")
_LOADERS = ("require", DYNAMIC_IMPORT, "requireActual", "importActual")


@dataclass(eq=False)
class Scope:
    parent: Scope | None = None
    parent_class: ir.Class | None = None
    variables: dict[str, set[str]] = field(default_factory=dict)

    def variable(self, name: str) -> set[str]:
        scope = self
        while name not in scope.variables and scope.parent is not None:
            scope = scope.parent
        return scope.variables.setdefault(name, set())


@dataclass(frozen=True)
class Use:
    node: ir.Node
    scope: Scope
    around: Use | None


def last_name(node: ir.Node) -> str | None:
    return node.name if isinstance(node, (ir.Name, ir.Attribute)) else None


def _promise_awaited_by(callback: Use) -> ir.Node | None:
    call = callback.around.around.node if callback.around and callback.around.around else None
    if isinstance(call, ir.Call) and isinstance(call.callee, ir.Attribute) and call.callee.name == "then":
        return call.callee.target if call.arguments and call.arguments[0].value is callback.node else None
    return None


class FileSymbols:
    def __init__(
        self,
        path: str,
        body: ir.Body,
        resolve: Callable[[str], Iterable[Resolution]],
        exports_by_file: Mapping[str, Exports],
        guesses: Mapping[str, str],
        class_name: str,
    ) -> None:
        """`guesses` gives the symbol for a name that can't be traced, as that of a parameter's property can't."""
        self.path = path
        self._resolve = resolve
        self._exports_by_file = exports_by_file
        self._guesses = guesses
        self._class_name = class_name
        self.unlowered: list[int] = []
        """The lines of the functions that can't be read."""
        self._assigned: set[str] = set()
        self._given: list[tuple[set[str], ir.Node, Scope]] = []
        """The variables that a call fills, as it does the parameter of `then`'s callback, each with its value."""
        self.uses = list(self._walk(body))
        self.exports: Exports = {}

    def _walk(self, body: ir.Body) -> Iterator[Use]:
        top = Scope()
        pending = [Use(node, top, None) for node in self._statements(body, 1)]
        while pending:
            yield (use := pending.pop())
            node, scope, inner = use.node, use.scope, list(ir.children(use.node))
            if isinstance(node, ir.Function):
                scope = Scope(scope, scope.parent_class, {each.name: set() for each in node.parameters})
                inner = list(self._statements(node.body, node.line))
                if node.style != "arrow":
                    self._bind_this(use, scope)
                if node.parameters and (promise := _promise_awaited_by(use)) is not None:
                    self._given.append((scope.variables[node.parameters[0].name], promise, use.scope))
            elif isinstance(node, ir.Class):
                scope = Scope(scope, node)
            elif isinstance(node, (ir.Assign, ir.Bind)) and isinstance(node.target, ir.Name):
                inner = [node.value]
                self._assigned.add(node.target.name)
                if node.target.binding == "local":
                    scope.variables.setdefault(node.target.name, set())
            pending += [Use(child, scope, use) for child in inner]

    def _bind_this(self, function: Use, scope: Scope) -> None:
        """In a static method it is the class."""
        member, this = function.around, scope.variables.setdefault("this", set())
        if member and member.around and getattr(member.node, "role", "").startswith("static"):
            self._given.append((this, member.around.node, member.around.scope))

    def _statements(self, body: ir.Body, line: int) -> ir.Statements:
        try:
            return body.statements()
        except Unreadable:
            self.unlowered.append(line)
            return ()

    def settle(self) -> None:
        flows = [use for use in self.uses if isinstance(use.node, (ir.Assign, ir.Bind, ir.ImportAll, ir.Operation))]
        changed = True
        while changed:
            changed = False
            given = ((variable, self.of(value, scope)) for variable, value, scope in self._given)
            for holder, symbols in chain(given, *(self._flow(use.node, use.scope) for use in reversed(flows))):
                changed = changed or not symbols <= holder
                holder |= symbols

    def _flow(self, node: ir.Node, scope: Scope) -> Iterator[tuple[set[str], set[str]]]:
        export = self.exports.setdefault
        if isinstance(node, ir.ImportAll):
            yield export(STAR, set()), self._module(node.module)
        elif isinstance(node, ir.Operation) and node.operator == "export":
            exported, local = (str(getattr(operand, "value", "")) for operand in node.operands)
            yield export(exported, set()), scope.variable(local)
        elif isinstance(node, (ir.Assign, ir.Bind)):
            target, value = node.target, node.value
            if isinstance(target, ir.Name):
                yield scope.variable(target.name), self.of(value, scope)
            elif isinstance(target, ir.Attribute) and last_name(target.target) == "exports":
                yield export(target.name, set()), self.of(value, scope)
            elif last_name(target) == "exports":
                yield export(WHOLE, set()), self.of(value, scope)
                for entry in value.entries if isinstance(value, ir.Mapping) else ():
                    yield (
                        export(str(entry.key.value) if isinstance(entry.key, ir.Constant) else STAR, set()),
                        self.of(entry.value, scope),
                    )

    def of(self, node: ir.Node, scope: Scope) -> set[str]:
        if isinstance(node, ir.Name):
            is_assigned = node.name in self._assigned
            return scope.variable(node.name) or (set() if is_assigned else self.guess(node.name))
        if isinstance(node, ir.Attribute):
            holders = self.of(node.target, scope)
            return self.member(holders, node.name) if holders else self.guess(node.name)
        if isinstance(node, ir.Index):
            holders = self.of(node.target, scope)
            return {each for each in self._guesses.values() if each.rpartition(".")[0] in holders}
        if isinstance(node, ir.Import):
            return (
                self._module(node.module)
                if node.member is None
                else self.member(self._module(node.module), node.member)
            )
        if isinstance(node, ir.Call):
            return self._result(node, scope)
        if isinstance(node, ir.Class):
            return self._class(node, scope)
        if isinstance(node, ir.Function):
            return self._namesake(node.name)
        if isinstance(node, ir.Operation) and node.operator == "parent" and scope.parent_class is not None:
            return {each for base in scope.parent_class.bases for each in self.of(base.value, scope)}
        return {symbol for part in passed_on(node) for symbol in self.of(part, scope)}

    def is_guess(self, node: ir.Name | ir.Attribute, scope: Scope) -> bool:
        return not (scope.variable(node.name) if isinstance(node, ir.Name) else self.of(node.target, scope))

    def guess(self, name: str) -> set[str]:
        return {self._guesses[name]} if name in self._guesses else set()

    def _module(self, specifier: str) -> set[str]:
        found = self._resolve(specifier)
        return {FILE * (each.kind == "source") + each.name for each in found if each.kind in ("source", "package")}

    def _result(self, call: ir.Call, scope: Scope) -> set[str]:
        first = call.arguments[0].value if call.arguments else None
        if last_name(call.callee) in _LOADERS and isinstance(first, ir.Constant):
            return self._module(str(first.value))
        if isinstance(call.callee, ir.Attribute) and call.callee.name in _SAME_MODULE:
            return self.of(call.callee.target, scope)
        return set()

    def _class(self, node: ir.Class, scope: Scope) -> set[str]:
        """A subclass without a constructor of its own is another name for its base."""
        bases = {each for base in node.bases for each in self.of(base.value, scope)}
        inherited = set() if any(member.role == "constructor" for member in node.members) else bases
        return inherited | ({OWN + self.path} if node.name == self._class_name else self._namesake(node.name))

    def _namesake(self, name: str) -> set[str]:
        return {NAMESAKE} if name in self._guesses and name != self._class_name else set()

    def member(self, holders: Iterable[str], name: str, seen: frozenset[str] = frozenset()) -> set[str]:
        found: set[str] = set()
        for holder in set(holders) - seen:
            if holder.startswith(FILE):
                exports = self._exports_by_file.get(holder.removeprefix(FILE), {})
                behind = exports.get(WHOLE, set()) | exports.get(STAR, set())
                found |= exports.get(name, set()) | self.member(behind, name, seen | {holder})
                found |= {holder} if name == "default" and name not in exports else set()
            elif name == "default":
                found.add(holder)
            elif not holder.startswith(OF_THE_PROJECT) and holder.count(".") < _LONGEST_NAME:
                found.add(f"{holder}.{name}")
        return found

    def called(self, node: ir.Node, scope: Scope) -> set[str]:
        """Like `of`, with `module.exports` in a file's place."""
        symbols = self.of(node, scope)
        files = (self._exports_by_file.get(each.removeprefix(FILE), {}) for each in symbols if each.startswith(FILE))
        return symbols.union(*(exports.get(WHOLE, ()) for exports in files))


def passed_on(node: ir.Node) -> tuple[ir.Expression, ...]:
    """The parts of an expression whose value it may have."""
    if isinstance(node, ir.Conditional):
        return node.then, node.otherwise
    if isinstance(node, ir.Logical):
        return node.left, node.right
    if isinstance(node, ir.Operation) and node.operator in ("await", "fallback"):
        return node.operands
    if isinstance(node, ir.Bind):
        return (node.value,)
    if isinstance(node, ir.Block):
        return (node.result,)
    return (node.target,) if isinstance(node, ir.Decorate) else ()
