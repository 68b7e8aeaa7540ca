"""What the names of a Python file may stand for, as far as constructors are concerned.

It ignores scopes and order, so it errs towards too many meanings. A meaning is the dotted name of a constructor or
of something on the way to one, `@path` for a module of the project, or `ChromaClient@path` for a class of that name.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator

from chroma_lint import ir
from chroma_lint.index.python.loads import PythonLoads
from chroma_lint.languages.codebase import Codebase
from chroma_lint.source import Unreadable

NAMED_CLIENT = "ChromaClient"
Meanings = frozenset[str]
_NOTHING: Meanings = frozenset()
_IMPORTERS = ("import_module", "importorskip", "__import__")


class Symbols:
    def __init__(self, codebase: Codebase, constructors: Collection[str]) -> None:
        self.codebase = codebase
        self.loads: PythonLoads = codebase.shared(PythonLoads)
        self.constructors = constructors
        self.on_the_way = {
            ".".join(name.split(".")[:n]) for name in constructors for n in range(1, name.count(".") + 2)
        }
        self.words = {NAMED_CLIENT, *(name.rpartition(".")[2] for name in constructors)}
        """A definition that mentions none of these, and no alias of one, holds no site."""
        self._roots = {name.partition(".")[0] for name in constructors}
        self._bindings: dict[str, dict[str, list[ir.Node]]] = {}
        self._resolving: set[tuple[str, str]] = set()

    def nodes(self, path: str, words: Collection[str]) -> Iterator[tuple[ir.Node, tuple[ir.Node, ...]]]:
        """Each node with its ancestors. Functions that mention none of the words aren't lowered."""
        unit = self.codebase.unit(path)
        if unit is None:
            return
        spans = [(each.first_line, each.last_line) for each in unit.outline if not each.mentions.isdisjoint(words)]
        pending: list[tuple[ir.Node, tuple[ir.Node, ...]]] = [(node, ()) for node in self._lower(path, unit.body)]
        while pending:
            node, ancestors = pending.pop()
            yield node, ancestors
            inside = [] if isinstance(node, ir.Field) else list(ir.children(node))
            if isinstance(node, ir.Parameter):
                inside = [node.default] if node.default else []
            if isinstance(node, ir.Function) and any(first <= node.line <= last for first, last in spans):
                inside += self._lower(path, node.body)
            lineage = (*(each for each in ancestors if isinstance(each, ir.Class)), node)
            pending += [(child, lineage) for child in inside]

    def _lower(self, path: str, body: ir.Body) -> ir.Statements:
        try:
            return body.statements()
        except Unreadable as error:
            self.codebase.unreadable[path] = error
            return ()

    def bindings(self, path: str) -> dict[str, list[ir.Node]]:
        """What each name is assigned anywhere in the file. `.name` is an attribute, and `*` the star imports."""
        if path not in self._bindings:
            found = self._bindings[path] = {}
            for node, _ in self.nodes(path, self.words | self._roots):
                if isinstance(node, ir.Assign | ir.Bind) and isinstance(node.target, ir.Name | ir.Attribute):
                    name = node.target.name if isinstance(node.target, ir.Name) else f".{node.target.name}"
                    found.setdefault(name, []).append(node.value)
                elif isinstance(node, ir.ImportAll):
                    found.setdefault("*", []).append(ir.Import(node.line, node.module))
        return self._bindings[path]

    def of_name(self, path: str, name: str) -> Meanings:
        if (path, name) in self._resolving:
            return _NOTHING
        self._resolving.add((path, name))
        try:
            bindings = self.bindings(path)
            found = _NOTHING.union(*(self.of(path, value) for value in bindings.get(name, ())))
            if name not in bindings and name[0] not in ".*":
                found = self._member(self.of_name(path, "*"), name)
            return found
        finally:
            self._resolving.discard((path, name))

    def of(self, path: str, node: ir.Node) -> Meanings:
        if isinstance(node, ir.Name):
            return self.of_name(path, node.name)
        if isinstance(node, ir.Attribute):
            return self._member(self.of(path, node.target), node.name) or self.of_name(path, f".{node.name}")
        if isinstance(node, ir.Import):
            module = self._module(path, node.module)
            if node.member is None:
                return module
            found = self._member(module, node.member)
            found |= self._module(path, f"{node.module}{'' if node.module.endswith('.') else '.'}{node.member}")
            return found or (frozenset({NAMED_CLIENT}) if node.member == NAMED_CLIENT else _NOTHING)
        if isinstance(node, ir.Conditional):
            return self.of(path, node.then) | self.of(path, node.otherwise)
        if isinstance(node, ir.Logical):
            return self.of(path, node.left) | self.of(path, node.right)
        if isinstance(node, ir.Decorate):
            return self.of(path, node.target)
        if isinstance(node, ir.Class):
            return self._class(path, node)
        return self._result(path, node) if isinstance(node, ir.Call) else _NOTHING

    def _result(self, path: str, call: ir.Call) -> Meanings:
        name = last_name(call.callee)
        texts = [each.value.value if isinstance(each.value, ir.Constant) else None for each in call.arguments]
        if name in _IMPORTERS and texts and isinstance(texts[0], str):
            return self._module(path, texts[0])
        if name == "getattr" and len(texts) > 1 and isinstance(texts[1], str):
            return self._member(self.of(path, call.arguments[0].value), texts[1])
        return _NOTHING

    def _class(self, path: str, node: ir.Class) -> Meanings:
        """A subclass stands for its base, unless its own `__init__` makes the call."""
        inherited = self.of_bases(path, node)
        defined = (each.target for each in node.body if isinstance(each, ir.Assign))
        has_init = any(last_name(target) == "__init__" for target in defined)
        own = {name for name in inherited if name.startswith(f"{NAMED_CLIENT}@")}
        if node.name == NAMED_CLIENT and not (inherited & self.on_the_way):
            return frozenset({f"{NAMED_CLIENT}@{path}"})
        return frozenset(own) if has_init else inherited

    def of_bases(self, path: str, node: ir.Class) -> Meanings:
        found = _NOTHING.union(*(self.of(path, base.value) for base in node.bases if base.keyword is None))
        return frozenset(name for name in found if not name.startswith("@"))

    def _module(self, path: str, name: str) -> Meanings:
        files = (
            () if name.partition(".")[0] in self._roots and not self._is_own(name) else self.loads.module(name, path)
        )
        return frozenset({*({name} & self.on_the_way), *(f"@{file}" for file in files)})

    def _is_own(self, name: str) -> bool:
        own = self.codebase.settings.constructors
        return any(each.partition(".")[0] == name.partition(".")[0] for described in own for each in described.names)

    def _member(self, owners: Meanings, name: str) -> Meanings:
        found: set[str] = set()
        for owner in owners:
            if not owner.startswith("@"):
                found |= {f"{owner}.{name}"} & self.on_the_way
                continue
            path = owner[1:]
            if name.encode() in self.codebase.content(path) or b"import *" in self.codebase.content(path):
                found |= self.of_name(path, name)
            if path.endswith("__init__.py"):
                found |= {f"@{file}" for file in self.loads.module(f".{name}", path)}
        return frozenset(found)


def last_name(node: ir.Node) -> str | None:
    return node.name if isinstance(node, ir.Name | ir.Attribute) else None
