"""Every place in JavaScript code that calls a constructor, or hands one on."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial

from chroma_lint.chroma.construction import constructors_for
from chroma_lint.engine import ir
from chroma_lint.engine.codebase import Codebase
from chroma_lint.javascript.index.loads import JavaScriptLoads
from chroma_lint.javascript.index.symbols import (
    FILE,
    NAMED_CLIENT,
    OWN,
    Exports,
    FileSymbols,
    Use,
    last_name,
    passed_on,
)
from chroma_lint.proof.loads import LoadGraph
from chroma_lint.proof.reach import ReachGraph
from chroma_lint.proof.sites import Site
from chroma_lint.results import Place

_ONLY_LOOKS = re.compile(r"expect|mocked|spyOn|any|instanceOf|to[A-Z]\w*|log")


class Census:
    def __init__(self, codebase: Codebase, loads: JavaScriptLoads, graph: LoadGraph) -> None:
        self._codebase = codebase
        self._loads = loads
        self._sources = codebase.sources("javascript")
        self.graph = graph
        described = constructors_for(codebase.settings.constructors, "javascript")
        self._constructors = {name for name, each in described.items() if each.returns != "admin"}
        self._packages = {re.sub(r"\.[A-Za-z_$][\w$.]*$", "", name) for name in self._constructors}
        self._exports: dict[str, Exports] = {}

    def may_hold_site(self, path: str) -> bool:
        return NAMED_CLIENT.encode() in self._codebase.content(path) or bool(self._packages_in(path))

    def _packages_in(self, path: str) -> set[str]:
        content = self._codebase.content(path)
        named = (package for package in self._packages if package.encode() in content)
        return {each for each in named if re.search(rb"""["'`]%s["'`]""" % re.escape(each.encode()), content)}

    @cached_property
    def sites(self) -> list[Site]:
        every = (site for file in self._examine() for site in self._sites_in(file))
        found = {site.place: site for site in sorted(every, key=lambda site: site.is_call)}
        known = [site for site in found.values() if not site.constructor.startswith(OWN)]
        own = [site for site in found.values() if site.constructor.startswith(OWN) and site.is_call]
        followed = {name for name in {site.constructor for site in own} if self._builds_client(name, known)}
        named = [replace(site, constructor=NAMED_CLIENT) for site in own if site.constructor not in followed]
        return sorted([*known, *named], key=lambda site: site.place)

    def _examine(self) -> list[FileSymbols]:
        """The files that name a constructor or its package, and those that get one from them."""
        used = {package for path in self._sources for package in self._packages_in(path)}
        guesses = {NAMED_CLIENT: NAMED_CLIENT}
        for name in sorted(self._constructors, key=len, reverse=True):
            package, _, word = name.rpartition(".")
            guesses |= {word: name} if package in used else {}
        words = re.compile("|".join(rf"{re.escape(word)}\b" for word in guesses).encode())
        pending = [path for path in self._sources if self.may_hold_site(path) or (used and self._says(path, words))]
        files: dict[str, FileSymbols] = {}
        while pending:
            path = pending.pop()
            if path not in files and (unit := self._codebase.unit(path)) is not None:
                resolve = partial(self._loads.resolutions, importer=path)
                files[path] = FileSymbols(path, unit.body, resolve, self._exports, guesses)
            if path in files:
                files[path].settle()
                kept = {name: set(filter(self._matters, each)) for name, each in files[path].exports.items()}
                exports = {name: symbols for name, symbols in kept.items() if symbols}
                if exports != self._exports.get(path, {}):
                    self._exports[path] = exports
                    pending += self.graph.loaders_of(path)
        return list(files.values())

    def _says(self, path: str, words: re.Pattern[bytes]) -> bool:
        return words.search(self._codebase.content(path)) is not None

    def _matters(self, symbol: str) -> bool:
        if symbol.startswith(FILE):
            return symbol.removeprefix(FILE) in self._exports
        return symbol in self._packages or self._constructor_among({symbol}) is not None

    def _constructor_among(self, symbols: set[str]) -> str | None:
        named = {NAMED_CLIENT for symbol in symbols if symbol.rpartition(".")[2] == NAMED_CLIENT}
        own = {symbol for symbol in symbols if symbol.startswith(OWN)}
        return min(symbols & self._constructors or named or own, default=None)

    def _sites_in(self, file: FileSymbols) -> Iterator[Site]:
        for line in file.unlowered:
            yield Site(Place(file.path, line), NAMED_CLIENT, is_call=False)
        for use in file.uses:
            node = use.node
            if isinstance(node, ir.Call):
                symbols = file.called(node.callee, use.scope)
                if node.construct and not symbols:
                    symbols = file.guess(last_name(node.callee) or "")
                if (constructor := self._constructor_among(symbols)) is not None:
                    yield Site(Place(file.path, node.line, node.column), constructor, spelling=last_name(node.callee))
            elif isinstance(node, (ir.Name, ir.Attribute)) and not file.is_guess(node, use.scope) and _escapes(use):
                for constructor in sorted(file.of(node, use.scope) & self._constructors)[:1]:
                    yield _reference(file.path, use, constructor)

    def _builds_client(self, symbol: str, known: list[Site]) -> bool:
        """Whether the project's own `ChromaClient` leads to a known constructor."""
        path = symbol.removeprefix(OWN)
        below = self.graph.below([path])
        graph = LoadGraph(sorted(below), self.graph.loaded_by)
        reach = ReachGraph(self._codebase, graph, [site for site in known if site.place.path in below], ())
        return any(NAMED_CLIENT in (each.owner, *each.defines[:1]) for each, _ in reach.definitions(path))


def _escapes(use: Use) -> bool:
    """Whether a reference goes where names don't follow: into a container, a property, a call or a result."""
    while use.around is not None and use.node in passed_on(use.around.node):
        use = use.around
    if use.around is None:
        return False
    user, outer = use.around.node, use.around.around
    if isinstance(user, ir.Argument) and outer is not None:
        if isinstance(outer.node, ir.Call):
            return not _ONLY_LOOKS.fullmatch(last_name(outer.node.callee) or "")
        return not isinstance(outer.node, ir.Class)
    if isinstance(user, ir.Entry) and outer is not None and outer.around is not None:
        return not _is_export(outer.around.node)
    if isinstance(user, ir.Assign):
        return use.node is user.value and not isinstance(user.target, ir.Name) and not _is_export(user)
    return isinstance(user, (ir.Return, ir.Yield)) or (isinstance(user, ir.Operation) and user.operator == "define")


def _reference(path: str, use: Use, constructor: str) -> Site:
    """It stands at the call that is handed it, if there is one, so that a run can watch that call."""
    outer = use.around
    while outer is not None and isinstance(outer.node, (ir.Argument, ir.Entry, ir.Mapping, ir.Sequence)):
        outer = outer.around
    if outer is None or not isinstance(call := outer.node, ir.Call):
        return Site(Place(path, use.node.line), constructor, is_call=False)
    return Site(Place(path, call.line, call.column), constructor, is_call=False, spelling=last_name(call.callee))


def _is_export(node: ir.Node) -> bool:
    target = node.target if isinstance(node, (ir.Assign, ir.Bind)) else None
    return isinstance(target, ir.Attribute) and "exports" in (target.name, last_name(target.target))
