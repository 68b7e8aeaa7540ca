"""What the names of a Python file may stand for, as far as constructors are concerned.

It ignores order and most of scoping, so it errs towards too many meanings. A meaning is the dotted name of a
constructor or of something on the way to one, `@path` for a module of the project, or `ChromaClient@path` for a class
of that name. A final dot marks a subclass with an `__init__` of its own, which only inherits those that are methods.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator

from chroma_lint.engine import ir
from chroma_lint.engine.codebase import Codebase
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.python.index.loads import PythonLoads

NAMED_CLIENT = "ChromaClient"
Meanings = frozenset[str]
_NOTHING: Meanings = frozenset()

IMPORTERS = ("import_module", "importorskip", "__import__")


class Symbols:
    def __init__(self, codebase: Codebase, constructors: Collection[str]) -> None:
        self.codebase = codebase
        self.loads: PythonLoads = codebase.shared(PythonLoads)
        self.constructors = constructors
        self.on_the_way = {
            ".".join(name.split(".")[:n]) for name in constructors for n in range(1, name.count(".") + 2)
        }
        self.roots = {name.partition(".")[0] for name in constructors}
        self.described_in: dict[str, dict[str, str]] = {}
        """For a file of the project, the names in it that the `constructors` setting describes, with their meanings."""
        for name in {name for each in codebase.settings.constructors for name in each.names} & set(constructors):
            module = name.rpartition(f".{head_of(name)}")[0]
            for path in self.loads.module(module, ""):
                self.described_in.setdefault(path, {})[head_of(name)] = f"{module}.{head_of(name)}"
        self._bindings: dict[str, dict[str, list[ir.Node]]] = {}
        self._scopes: dict[ir.Node, Collection[int]] = {}
        """For a value that is bound to a local name, the lines that can see it."""
        self._words: dict[str, set[str]] = {}
        self._resolving: set[tuple[str, str]] = set()

    def nodes(self, path: str, words: Collection[str] | None) -> Iterator[tuple[ir.Node, tuple[ir.Node, ...]]]:
        """Each node with its classes and its two nearest ancestors, among which a choice of values doesn't count.

        Functions that mention none of the words aren't lowered, and annotations are left out. None stands for any word.
        """
        unit = self.codebase.unit(path)
        if unit is None:
            return
        wanted = (each for each in unit.outline if words is None or not each.mentions.isdisjoint(words))
        spans = [(each.first_line, each.last_line) for each in wanted]
        pending: list[tuple[ir.Node, tuple[ir.Node, ...]]] = [(node, ()) for node in self._lower(path, unit.body)]
        while pending:
            node, ancestors = pending.pop()
            yield node, ancestors
            inside = [] if isinstance(node, ir.Field) else list(ir.children(node))
            if isinstance(node, ir.Parameter):
                inside = [node.default] if node.default else []
            if isinstance(node, ir.Index) and isinstance(node.key, ir.Sequence):
                inside = [node.target, *(each.value for each in node.key.elements)]
            if isinstance(node, ir.Function) and any(first <= node.line <= last for first, last in spans):
                inside += self._lower(path, node.body)
            lineage = (*(each for each in ancestors[:-1] if isinstance(each, ir.Class)), *ancestors[-1:], node)
            passed_on = alternatives(node)
            pending += [(child, ancestors if child in passed_on else lineage) for child in inside]

    def _lower(self, path: str, body: ir.Body) -> ir.Statements:
        try:
            return body.statements()
        except Unreadable as error:
            self.codebase.unreadable[path] = error
            return ()

    def bindings(self, path: str, words: Collection[str] = ()) -> dict[str, list[ir.Node]]:
        """What each name is assigned in the file. `.name` is an attribute, and `*` the star imports.

        It looks into the functions that mention a library, or a word that has been asked about.
        """
        asked = self._words.setdefault(path, set(self.roots))
        if path not in self._bindings or not asked.issuperset(words):
            asked.update(words)
            found = self._bindings[path] = {}
            for node, ancestors in self.nodes(path, asked):
                is_member = bool(ancestors) and isinstance(ancestors[-1], ir.Class)
                for name, value in _bound(node, is_member=is_member):
                    found.setdefault(name, []).append(value)
                if isinstance(node, (ir.Assign, ir.Bind)) and isinstance(node.target, ir.Name):
                    self._note_scope(path, node.target, node.value, is_member=is_member)
        return self._bindings[path]

    def _note_scope(self, path: str, target: ir.Name, value: ir.Node, *, is_member: bool) -> None:
        unit = self.codebase.unit(path)
        if unit is None or target.binding == "global" or isinstance(value, (ir.Function, ir.Decorate)):
            return
        for each in unit.outline:
            if each.first_line <= value.line <= each.last_line and each.kind in ("function", "method"):
                self._scopes[value] = range(each.first_line, each.last_line + 1)
        if is_member and value not in self._scopes:
            owner = [each.owner for each in unit.outline if each.first_line <= value.line <= each.last_line][-1:]
            body = (each for each in unit.outline if each.owner in owner and each.kind != "method")
            self._scopes[value] = [line for each in body for line in range(each.first_line, each.last_line + 1)]

    def of_name(self, path: str, name: str, line: int | None = None) -> Meanings:
        """As seen from a line, or from any."""
        if name in self.described_in.get(path, ()):
            return frozenset({self.described_in[path][name]})
        if (path, name) in self._resolving:
            return _NOTHING
        self._resolving.add((path, name))
        try:
            bindings = self.bindings(path)
            values = [
                each for each in bindings.get(name, ()) if line is None or line in self._scopes.get(each, (line,))
            ]
            found = _NOTHING.union(*(self.of(path, value) for value in values))
            if not values and name[0] not in ".*":
                found = self.member(self.of_name(path, "*"), name)
            return found
        finally:
            self._resolving.discard((path, name))

    def of(self, path: str, node: ir.Node) -> Meanings:
        if isinstance(node, ir.Name):
            return self.of_name(path, node.name, node.line)
        if isinstance(node, ir.Attribute):
            return self.member(self.of(path, node.target), node.name) or self.of_name(path, f".{node.name}")
        if isinstance(node, ir.Import):
            module = self.module(path, node.module)
            if node.member is None:
                return module
            found = self.member(module, node.member)
            found |= self.module(path, f"{node.module}{'' if node.module.endswith('.') else '.'}{node.member}")
            return found or (frozenset({NAMED_CLIENT}) if node.member == NAMED_CLIENT else _NOTHING)
        if isinstance(node, ir.Class):
            return self._class(path, node)
        if isinstance(node, ir.Call):
            return self._result(path, node)
        return _NOTHING.union(*(self.of(path, each) for each in alternatives(node)))

    def _result(self, path: str, call: ir.Call) -> Meanings:
        name = last_name(call.callee)
        texts = [each.value.value if isinstance(each.value, ir.Constant) else None for each in call.arguments]
        # Any function that is given a library's name may be the project's own importer.
        if texts and isinstance(texts[0], str) and (name in IMPORTERS or texts[0] in self.on_the_way):
            return self.module(path, texts[0])
        if name == "getattr" and len(texts) > 1 and isinstance(texts[1], str):
            return self.member(self.of(path, call.arguments[0].value), texts[1])
        return _NOTHING

    def _class(self, path: str, node: ir.Class) -> Meanings:
        """A subclass stands for its base, unless its own `__init__` makes the call."""
        inherited = self.of_bases(path, node)
        defined = (each.target for each in node.body if isinstance(each, ir.Assign))
        has_init = any(last_name(target) == "__init__" for target in defined)
        own = {name for name in inherited if name.startswith(f"{NAMED_CLIENT}@")}
        if node.name == NAMED_CLIENT and not (inherited & self.on_the_way):
            return frozenset({f"{NAMED_CLIENT}@{path}"})
        methods = {f"{name.removesuffix('.')}." for name in inherited if not name.startswith(NAMED_CLIENT)}
        return frozenset(own | methods) if has_init else inherited

    def of_bases(self, path: str, node: ir.Class) -> Meanings:
        found = _NOTHING.union(*(self.of(path, base.value) for base in node.bases if base.keyword is None))
        return frozenset(name for name in found if not name.startswith("@"))

    def module(self, path: str, name: str) -> Meanings:
        files = () if name.partition(".")[0] in self.roots and not self._is_own(name) else self.loads.module(name, path)
        return frozenset({*({name} & self.on_the_way), *(f"@{file}" for file in files)})

    def _is_own(self, name: str) -> bool:
        own = self.codebase.settings.constructors
        return any(each.partition(".")[0] == name.partition(".")[0] for described in own for each in described.names)

    def member(self, owners: Meanings, name: str) -> Meanings:
        found: set[str] = set()
        for owner in owners:
            if not owner.startswith("@"):
                found |= {f"{owner.removesuffix('.')}.{name}"} & self.on_the_way
                continue
            path = owner[1:]
            if self.codebase.scan(path).names.has_any((name, "*")):
                found |= self.of_name(path, name)
            if path.endswith("__init__.py"):
                found |= {f"@{file}" for file in self.loads.module(f".{name}", path)}
        return frozenset(found)


def last_name(node: ir.Node) -> str | None:
    return node.name if isinstance(node, (ir.Name, ir.Attribute)) else None


def head_of(constructor: str) -> str:
    """The word that any use of a constructor has to spell somewhere: its own name, or its class's."""
    *_, owner, name = ["", *constructor.split(".")]
    return owner if owner[:1].isupper() else name


def class_of(constructor: str) -> str:
    """The dotted name without a method's."""
    owner = constructor.rpartition(".")[0]
    return owner if owner.rpartition(".")[2][:1].isupper() else constructor


def alternatives(node: ir.Node) -> tuple[ir.Node, ...]:
    """The expressions whose value it may pass on."""
    if isinstance(node, ir.Conditional):
        return node.then, node.otherwise
    if isinstance(node, ir.Logical):
        return node.left, node.right
    return (node.target,) if isinstance(node, ir.Decorate) else ()


def _bound(node: ir.Node, *, is_member: bool) -> Iterator[tuple[str, ir.Node]]:
    if isinstance(node, ir.ImportAll):
        yield "*", ir.Import(node.line, node.module)
    elif isinstance(node, (ir.Assign, ir.Bind)):
        if isinstance(node.target, ir.Name):
            yield node.target.name, node.value
        if (name := last_name(node.target)) and (is_member or isinstance(node.target, ir.Attribute)):
            yield f".{name}", node.value
