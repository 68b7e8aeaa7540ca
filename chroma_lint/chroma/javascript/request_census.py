"""The calls that may send a hand-written request to Chroma: those that a piece of its path can flow to.

A variable is followed within its file. A property, a function's result and an export are followed by their names.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from chroma_lint.chroma.javascript.http_clients import VERBS
from chroma_lint.chroma.requests import REQUEST, may_start_path
from chroma_lint.engine import ir
from chroma_lint.javascript.index.symbols import FileSymbols, Scope, Use, last_name, passed_on
from chroma_lint.proof.sites import Site
from chroma_lint.results import Place

_SENDS = frozenset({*VERBS, "fetch", "$fetch", "ofetch", "request", "axios", "got", "ky", "needle", "superagent"})
_PACKAGES = frozenset({"axios", "cross-fetch", "got", "ky", "needle", "node-fetch", "ofetch", "superagent", "undici"})
_KEEPS_ITS_ARGUMENT = frozenset({"URL", "Request", "String", "encodeURI", "join", "concat", "create", "extend"})
_KEEPS_ITS_RECEIVER = frozenset({"toString", "replace", "replaceAll", "trim", "concat", "join", "href"})


def spelling_of(node: ir.Node) -> str:
    """A string expression, with `*` for its computed parts."""
    if isinstance(node, ir.Template):
        return "".join(map(spelling_of, node.parts))
    if isinstance(node, ir.Operation) and node.operator == "+":
        return "".join(map(spelling_of, node.operands))
    return node.value if isinstance(node, ir.Constant) and isinstance(node.value, str) else "*"


def spells_path(file: FileSymbols) -> bool:
    return any(may_start_path(spelling_of(use.node)) for use in file.uses)


def _names_a_sender(value: ir.Node) -> bool:
    if isinstance(value, ir.Call) and last_name(value.callee) == "require":
        return any(spelling_of(each.value) in _PACKAGES for each in value.arguments)
    if isinstance(value, ir.Call) and isinstance(value.callee, ir.Attribute) and value.callee.name == "bind":
        return _names_a_sender(value.callee.target)
    return value.module in _PACKAGES if isinstance(value, ir.Import) else last_name(value) in _SENDS


class Flows:
    def __init__(self, files: Sequence[FileSymbols], keys: Collection[str]) -> None:
        """`keys` name the settings that hold such a URL."""
        self._files, self._keys = files, keys
        self._variables: set[int] = set()
        """The ids of the variables that may hold such a URL."""
        self._names: set[str] = set(keys)
        assignments = (use.node for file in files for use in file.uses if isinstance(use.node, ir.Assign))
        self._renamed = {last_name(each.target) for each in assignments if _names_a_sender(each.value)} - {None}
        self._functions: dict[str, list[tuple[ir.Function, Scope]]] = {}
        for use in (use for file in files for use in file.uses):
            if use.around is not None and isinstance(function := use.around.node, ir.Function):
                known = self._functions.setdefault(function.name, [])
                known += [] if known and known[-1][0] is function else [(function, use.scope)]

    def requests(self) -> Iterator[Site]:
        size = -1
        while size != (size := len(self._variables) + len(self._names)):
            for use in (use for file in self._files for use in file.uses):
                self._spread(use)
        for file in self._files:
            for use in file.uses:
                if isinstance(call := use.node, ir.Call) and self._may_send(call, use.scope):
                    yield Site(Place(file.path, call.line, call.column), REQUEST, spelling=last_name(call.callee))

    def _may_send(self, call: ir.Call, scope: Scope) -> bool:
        name, callee = last_name(call.callee) or "", call.callee
        receiver = callee.target if isinstance(callee, ir.Attribute) else callee
        is_own = name in self._functions and (receiver is callee or last_name(receiver) == "this")
        is_sender = (
            name in _SENDS or name.lower().startswith("fetch") or name.endswith("Fetch") or name in self._renamed
        )
        given = [argument.value for argument in call.arguments[:1]]
        return is_sender and not is_own and any(self._holds(each, scope) for each in (*given, receiver))

    def _spread(self, use: Use) -> None:
        node, scope = use.node, use.scope
        if isinstance(node, (ir.Assign, ir.Bind)) and self._holds(node.value, scope):
            if isinstance(node.target, ir.Name):
                self._variables.add(id(scope.variable(node.target.name)))
            if (name := last_name(node.target)) and (scope.parent is None or isinstance(node.target, ir.Attribute)):
                self._names.add(name)
        elif isinstance(node, ir.Entry) and node.key is not None and self._holds(node.value, scope):
            self._names.add(spelling_of(node.key))
        elif isinstance(node, ir.Operation) and node.operator == "define" and self._holds(node.operands[-1], scope):
            self._names.add(spelling_of(node.operands[1]))
        elif isinstance(node, ir.Return) and self._holds(node.value, scope):
            while use.around is not None and not isinstance(use.node, ir.Function):
                use = use.around
            self._names.add(getattr(use.node, "name", ""))
        elif isinstance(node, ir.Call):
            for function, inner in self._functions.get(last_name(node.callee) or "", ()):
                parameters = (each.name for each in function.parameters if each.kind == "positional")
                for name, argument in zip(parameters, node.arguments, strict=False):
                    if self._holds(argument.value, scope):
                        self._variables.add(id(inner.variable(name)))

    def _holds(self, node: ir.Node, scope: Scope) -> bool:
        if may_start_path(spelling_of(node)):
            return True
        if isinstance(node, ir.Name):
            return id(scope.variable(node.name)) in self._variables
        if isinstance(node, ir.Attribute):
            return node.name in self._names or (node.name in _KEEPS_ITS_RECEIVER and self._holds(node.target, scope))
        if isinstance(node, ir.Index):
            return spelling_of(node.key) in self._names
        if isinstance(node, ir.Import):
            return node.member in self._names
        if isinstance(node, ir.Call):
            name = last_name(node.callee)
            if name in _SENDS and name not in self._functions:
                return False
            if any(spelling_of(each.value).rpartition(".")[2] in self._keys for each in node.arguments[:1]):
                return True
            given = [each.value for each in node.arguments] if name in _KEEPS_ITS_ARGUMENT else []
            return name in self._names or any(self._holds(each, scope) for each in (node.callee, *given))
        is_whole = isinstance(node, (ir.Template, ir.Mapping, ir.Entry, ir.Sequence, ir.Argument))
        parts = ir.children(node) if is_whole or getattr(node, "operator", "") == "+" else passed_on(node)
        return any(self._holds(part, scope) for part in parts)
