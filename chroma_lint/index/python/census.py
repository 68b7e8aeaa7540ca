"""Every place in Python code that calls a constructor, or refers to one."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from chroma_lint import ir
from chroma_lint.index.loads import LoadGraph
from chroma_lint.index.python.loads import PythonLoads
from chroma_lint.index.python.symbols import NAMED_CLIENT, Symbols, last_name
from chroma_lint.index.reach import ReachGraph
from chroma_lint.index.sites import Site
from chroma_lint.languages.codebase import Codebase
from chroma_lint.languages.python.finder import Finder
from chroma_lint.models.chroma.construction import constructors_for
from chroma_lint.project.constructors import Constructor
from chroma_lint.results import Place

_DISTINCTIVE = ("PersistentClient", "EphemeralClient", "HttpClient", "AsyncHttpClient", "CloudClient")


def library_constructors(codebase: Codebase) -> dict[str, Constructor]:
    """By name. A library's description doesn't apply in its own repository, where the code can be followed."""
    described = constructors_for(codebase.settings.constructors, "python")
    finder = codebase.shared(Finder)
    roots = {name.partition(".")[0] for name in described} - {"chromadb"}
    own = {
        root
        for root in roots
        if (found := finder.in_directory("", root) or finder.in_directory("src", root))
        and found.file
        and found.directory
    }
    return {
        name: each
        for name, each in described.items()
        if name.partition(".")[0] not in own or each in codebase.settings.constructors
    }


class Census:
    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase
        described = library_constructors(codebase)
        self.constructors = {name: each for name, each in described.items() if each.returns != "admin"}
        self.symbols = Symbols(codebase, self.constructors)
        self.graph = LoadGraph(codebase.sources("python"), codebase.shared(PythonLoads))
        self._roots = sorted({name.partition(".")[0] for name in self.constructors})

    def may_hold_site(self, path: str) -> bool:
        content = self.codebase.content(path)
        # Null bytes hide every word, as in UTF-16.
        if NAMED_CLIENT.encode() in content or b"\0" in content:
            return True
        if not any(root.encode() in content for root in self._roots):
            return False
        scan = self.codebase.scan(path)
        named = any(name.partition(".")[0] in self._roots for name in (*scan.imports, *scan.strings))
        return named or any(word.encode() in content for word in _DISTINCTIVE)

    @cached_property
    def sites(self) -> list[Site]:
        found: dict[Place, Site] = {}
        holders = [path for path in self.codebase.sources("python") if self.may_hold_site(path)]
        pending = {path: set(self.symbols.words) for path in holders}
        for path in holders:
            # A module that imports the library may hand it on.
            self._offer(pending, path, self.symbols.words)
        searched: dict[str, set[str]] = {}
        while pending:
            path = next(iter(pending))
            words = pending.pop(path) | searched.get(path, set())
            if words == searched.get(path) or not self._mentions(path, words):
                continue
            searched[path] = words
            aliases = self._aliases(path)
            found.update((site.place, site) for site in self._sites_in(path, words | aliases))
            self._offer(pending, path, aliases)
        known = [site for site in found.values() if site.constructor in self.constructors]
        followed = {name for name in {site.constructor for site in found.values()} if self._builds_client(name, known)}
        named = [site for site in found.values() if site.constructor not in {*self.constructors, *followed}]
        return sorted(
            [*known, *(replace(site, constructor=NAMED_CLIENT) for site in named if site.is_call)],
            key=lambda s: s.place,
        )

    def _offer(self, pending: dict[str, set[str]], path: str, words: set[str]) -> None:
        for loader in self.graph.loaders_of(path) if words else ():
            content = self.codebase.content(loader)
            if present := {word for word in words if word.encode() in content}:
                pending.setdefault(loader, set()).update(present)

    def _mentions(self, path: str, words: set[str]) -> bool:
        unit = self.codebase.unit(path)
        return unit is not None and any(
            not each.mentions.isdisjoint(words) or (each.computes_names and "chromadb" in each.mentions)
            for each in unit.outline
        )

    def _aliases(self, path: str) -> set[str]:
        """The file's own names for constructors."""
        bindings = self.symbols.bindings(path)
        names = (name for name, values in bindings.items() if any(map(_may_be_alias, values)))
        return {name.lstrip(".") for name in names if self._constructor(self._of_name(path, name))}

    def _of_name(self, path: str, name: str) -> frozenset[str]:
        values = self.symbols.bindings(path)[name]
        if all(isinstance(value, ir.Import) and not self._may_export(path, value) for value in values):
            return frozenset()
        return self.symbols.of_name(path, name)

    def _may_export(self, path: str, node: ir.Import) -> bool:
        """Saves lowering every module that a file imports."""
        if node.module.partition(".")[0] in self._roots or node.member in self.symbols.words:
            return True
        return any(file in self._near_library for file in self.symbols.loads.module(node.module, path))

    @cached_property
    def _near_library(self) -> set[str]:
        """The files that may get a constructor from the library, at first hand or through re-exports."""
        found = {path for path in self.codebase.sources("python") if self.may_hold_site(path)}
        pending = list(found)
        while pending:
            path = pending.pop()
            exports = self.symbols.words | set(self._roots)
            for loader in self.graph.loaders_of(path):
                content = self.codebase.content(loader)
                is_barrel = loader.endswith("__init__.py") or b"import *" in content or len(content) < 2000
                if loader not in found and (is_barrel or any(word.encode() in content for word in exports)):
                    found.add(loader)
                    pending.append(loader)
        return found

    def _constructor(self, meanings: frozenset[str]) -> str | None:
        return min(
            (name for name in meanings if name in self.constructors or name.startswith(NAMED_CLIENT)), default=None
        )

    def _sites_in(self, path: str, words: set[str]) -> Iterator[Site]:
        for node, ancestors in self.symbols.nodes(
            path, words | {"getattr"} if b"chromadb" in self.codebase.content(path) else words
        ):
            if isinstance(node, ir.Call):
                place = Place(path, node.line, node.column)
                if name := self._called(path, node, ancestors, words):
                    if not self._is_handed_a_client(name, node):
                        yield Site(place, name, spelling=last_name(node.callee))
                elif self._picks_by_computed_name(path, node):
                    yield Site(place, "chromadb.Client", is_call=False, spelling="getattr")
            elif last_name(node) in words and _escapes(ancestors):
                name = self._constructor(self.symbols.of(path, node))
                yield from [Site(Place(path, node.line, 0), name, is_call=False)] if name else []

    def _called(self, path: str, call: ir.Call, ancestors: tuple[ir.Node, ...], words: set[str]) -> str | None:
        callee, name = call.callee, last_name(call.callee)
        if name == "__init__" and isinstance(callee, ir.Attribute):
            owner = next((each for each in reversed(ancestors) if isinstance(each, ir.Class)), None)
            is_super = isinstance(callee.target, ir.Call) and owner is not None
            bases = self.symbols.of_bases(path, owner) if is_super and owner else self.symbols.of(path, callee.target)
            return self._constructor(frozenset(base for base in bases if "@" not in base))
        if name is not None and name not in words:
            return None
        meanings = self.symbols.of(path, callee)
        if meanings or name is None:
            return self._constructor(meanings)
        is_bound = isinstance(callee, ir.Name) and name in self.symbols.bindings(path)
        if name == NAMED_CLIENT:
            return None if is_bound else NAMED_CLIENT
        # The library's module, held in a way that only a run can follow.
        holder = last_name(callee.target) if isinstance(callee, ir.Attribute) else None
        if (
            name in (_DISTINCTIVE if holder else _DISTINCTIVE[:2])
            and not is_bound
            and (holder is None or "chroma" in holder.lower())
        ):
            return f"chromadb.{name}"
        return None

    def _is_handed_a_client(self, name: str, call: ir.Call) -> bool:
        """Should the client turn out to be None, the run that gets there adds the site."""
        described = self.constructors.get(name)
        if described is None:
            return False
        positional = [each for each in call.arguments if each.keyword is None]
        given = {
            **dict(zip(described.parameters, positional, strict=False)),
            **{each.keyword: each for each in call.arguments},
        }
        passed = {key for key, each in given.items() if not isinstance(each.value, ir.Constant) and not each.spread}
        return any(rule.kind == "client" and passed.issuperset(rule.when) for rule in described.stores)

    def _picks_by_computed_name(self, path: str, call: ir.Call) -> bool:
        if last_name(call.callee) != "getattr" or len(call.arguments) < 2:
            return False
        owner, name = call.arguments[0].value, call.arguments[1].value
        is_library = "chroma" in (last_name(owner) or "").lower() and "chromadb" in self.symbols.of(path, owner)
        return is_library and not isinstance(name, ir.Constant)

    def _builds_client(self, meaning: str, known: list[Site]) -> bool:
        """Whether it is the project's own `ChromaClient`, and that leads to a known constructor."""
        path = meaning.partition("@")[2]
        if not path:
            return False
        below = self.graph.below([path])
        graph = LoadGraph(sorted(below), self.graph.loaded_by)
        reach = ReachGraph(self.codebase, graph, [site for site in known if site.place.path in below], ())
        return any(NAMED_CLIENT in (each.owner, *each.defines[:1]) for each, _ in reach.definitions(path))


def _may_be_alias(value: ir.Node) -> bool:
    if isinstance(value, ir.Call):
        return last_name(value.callee) == "getattr"
    return isinstance(value, ir.Name | ir.Attribute | ir.Import | ir.Conditional | ir.Logical | ir.Class | ir.Decorate)


def _escapes(ancestors: tuple[ir.Node, ...]) -> bool:
    """Whether a reference goes somewhere that names don't follow: into a container, a call or a result."""
    return bool(ancestors) and isinstance(ancestors[-1], ir.Argument | ir.Entry | ir.Return | ir.Parameter | ir.Yield)
