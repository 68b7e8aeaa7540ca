"""The names that may hold a URL of Chroma's REST interface. It errs towards too many, and a run sorts them out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence, Sized
from functools import cache

from chroma_lint.chroma import requests
from chroma_lint.chroma.python.symbols import Symbols, last_name
from chroma_lint.engine import ir
from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.source import Definition

TAKE_A_VERB = ("request", "stream")
_VERBS = ("get", "post", "put", "patch", "delete", "head")
_SENDERS = (*_VERBS, *TAKE_A_VERB, "urlopen", "Request", "Client", "AsyncClient", "ClientSession")
_COMPARING = ("==", "!=", "<", "<=", ">", ">=", "in", "is")
Scope = tuple[str, int]
"""A file, and the first line of a function in it, or 0 outside them all."""


class UrlFlow:
    def __init__(self, codebase: Codebase, keys: set[str]) -> None:
        """`keys` name the settings that hold one."""
        self._keys, self._symbols = keys, Symbols(codebase, ())
        self._nodes_in, self._function_at = cache(self._find_nodes), cache(self._find_function)
        self._locals: dict[Scope, set[str]] = {}
        self._from_callers: dict[Scope, set[str]] = {}
        """Locals that hold one only if the caller passes one. To return such a local says nothing about other calls."""
        self._handed: dict[str, set[int | str]] = {}
        """For the name of a callee, the arguments that hold one."""
        self._shared: set[str] = set()
        """Globals, and the functions that return one."""
        self._attributes: set[str] = set()

    @property
    def words(self) -> set[str]:
        """Another file takes part only if it spells one of these."""
        return {*self._shared, *self._attributes, *self._handed}.difference(_SENDERS)

    def starts_in(self, path: str) -> bool:
        return any(map(self._is_start, self._nodes_in(path)))

    def spread(self, paths: Sequence[str]) -> None:
        size = -1
        while size != self._size:
            size = self._size
            for path in paths:
                for node in self._nodes_in(path):
                    self._follow(path, node)

    def senders(self, path: str) -> Iterator[ir.Call]:
        nodes = self._nodes_in(path)
        renamed = {
            last_name(each.target) for each in nodes if isinstance(each, ir.Assign) and _names_a_sender(each.value)
        }
        routes = {node.decorator for node in nodes if isinstance(node, ir.Decorate)}
        calls = (node for node in nodes if isinstance(node, ir.Call) and node not in routes)
        calls = (call for call in calls if _is_sender(call) or last_name(call.callee) in renamed)
        return (call for call in calls if any(self._holds(path, each) for each in _urls_of(call)))

    @property
    def _size(self) -> int:
        by_name: list[Sized] = [*self._locals.values(), *self._from_callers.values(), *self._handed.values()]
        return len(self._shared) + len(self._attributes) + sum(len(each) for each in by_name)

    def _is_start(self, node: ir.Node) -> bool:
        name = node.value if isinstance(node, ir.Constant) else node.name if isinstance(node, ir.Attribute) else None
        return name in self._keys or _is_path(node)

    def _follow(self, path: str, node: ir.Node) -> None:
        if isinstance(node, (ir.Assign, ir.Bind)):
            self._assign(path, node.target, node.value)
        elif isinstance(node, ir.ForEach):
            self._assign(path, node.target, node.iterable)
        elif isinstance(node, ir.Call) and (name := last_name(node.callee)) and not _is_about_a_pattern(node):
            for index, argument in enumerate(node.arguments):
                if self._holds(path, argument.value):
                    self._handed.setdefault(name, set()).add(argument.keyword or index)
                    # A class may make an attribute of it, with no code that shows that.
                    self._attributes.update([argument.keyword] if argument.keyword and name[0].isupper() else ())
        elif isinstance(node, ir.Function):
            self._enter(path, node)
        elif isinstance(node, (ir.Return, ir.Yield)) and self._holds(path, node.value, for_any_caller=True):
            function = self._function_at(path, node.line)
            self._shared.update(function.defines[:1] if function else ())

    def _assign(self, path: str, target: ir.Node, value: ir.Node) -> None:
        if (name := last_name(target)) is None or not self._holds(path, value):
            return
        if isinstance(target, ir.Attribute):
            self._attributes.add(name)
            return
        is_own = self._holds(path, value, for_any_caller=True)
        (self._locals if is_own else self._from_callers).setdefault(self._scope_of(path, target), set()).add(name)
        self._shared.update([name] if self._is_global(path, name) else ())

    def _enter(self, path: str, function: ir.Function) -> None:
        around, scope = self._function_at(path, function.line), self._scope_of(path, function)
        called_as = around.owner if around and around.owner and function.name == "__init__" else function.name
        handed = {*self._handed.get(called_as, ()), *self._handed.get(function.name, ())}
        names = [each.name for each in function.parameters if each.name not in ("self", "cls")]
        passed = (name for index, name in enumerate(names) if index in handed or name in handed)
        self._from_callers.setdefault(scope, set()).update(passed)
        by_default = (each.name for each in function.parameters if each.default and self._holds(path, each.default))
        self._locals.setdefault(scope, set()).update(by_default)

    def _holds(self, path: str, node: ir.Node, *, for_any_caller: bool = False) -> bool:
        if isinstance(node, ir.Import):
            return node.member in self._shared
        if isinstance(node, (ir.Function, ir.Class)) or _is_sender(node):
            return False
        if isinstance(node, ir.Name):
            scope = self._scope_of(path, node)
            given = () if for_any_caller else self._from_callers.get(scope, ())
            holders = (self._shared, self._locals.get((path, 0), ()), self._locals.get(scope, ()), given)
            return any(node.name in names for names in holders)
        if last_name(node) in self._shared or last_name(node) in self._attributes or self._is_start(node):
            return True
        return any(self._holds(path, part, for_any_caller=for_any_caller) for part in _made_from(node))

    def _scope_of(self, path: str, node: ir.Node) -> Scope:
        function = self._function_at(path, node.line)
        return path, function.first_line if function else 0

    def _is_global(self, path: str, name: str) -> bool:
        return any(name in each.defines for each in self._outline(path) if each.kind == "statement")

    def _find_function(self, path: str, line: int) -> Definition | None:
        around = (each for each in self._outline(path) if each.first_line <= line <= each.last_line)
        return next((each for each in around if each.kind in ("function", "method")), None)

    def _outline(self, path: str) -> Sequence[Definition]:
        unit = self._symbols.codebase.unit(path)
        return unit.outline if unit else ()

    def _find_nodes(self, path: str) -> list[ir.Node]:
        return [node for node, _ in self._symbols.nodes(path, None)]


def _made_from(node: ir.Node) -> Iterable[ir.Node]:
    """The parts whose text may end up in its value."""
    is_question = isinstance(node, ir.Not) or (isinstance(node, ir.Operation) and node.operator in _COMPARING)
    if is_question or _is_about_a_pattern(node):
        return ()
    return (node.then, node.otherwise) if isinstance(node, ir.Conditional) else ir.children(node)


def _is_about_a_pattern(node: ir.Node) -> bool:
    callee = node.callee if isinstance(node, ir.Call) else None
    return isinstance(callee, ir.Attribute) and last_name(callee.target) == "re" and callee.name != "sub"


def _is_sender(node: ir.Node) -> bool:
    return isinstance(node, ir.Call) and last_name(node.callee) in _SENDERS


def _names_a_sender(value: ir.Node) -> bool:
    """Or may pick one by a name."""
    if isinstance(value, ir.Call):
        return last_name(value.callee) in ("getattr", "partial")
    return (value.member if isinstance(value, ir.Import) else last_name(value)) in _SENDERS


def _urls_of(call: ir.Call) -> list[ir.Node]:
    positional = [each.value for each in call.arguments if each.keyword is None]
    named = [each.value for each in call.arguments if each.keyword in ("url", "base_url")]
    return [*positional[: 2 if last_name(call.callee) in TAKE_A_VERB else 1], *named]


def _is_path(node: ir.Node) -> bool:
    parts = node.parts if isinstance(node, ir.Template) else (node,)
    return requests.may_start_path("".join(str(each.value) if isinstance(each, ir.Constant) else "*" for each in parts))
