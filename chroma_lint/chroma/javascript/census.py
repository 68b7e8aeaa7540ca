"""Every place in JavaScript code that may open a store, or hands a constructor on."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property, partial

from chroma_lint.chroma.configured import keys_of_urls
from chroma_lint.chroma.construction import constructors_for
from chroma_lint.chroma.javascript import picked_by_name, request_census
from chroma_lint.chroma.javascript.picked_by_name import is_unmodelled
from chroma_lint.chroma.javascript.references import References
from chroma_lint.chroma.javascript.text_census import TextCensus
from chroma_lint.chroma.names import says_chroma
from chroma_lint.chroma.picking import MEMBERS, NAMES, SCHEMES, is_a_picking_method, undefined_openers
from chroma_lint.chroma.requests import PATH_WORDS
from chroma_lint.chroma.textual import SENDERS, site_in_text, sites_in_settings
from chroma_lint.chroma.unmodelled import sounds_like_an_opener
from chroma_lint.engine import ir
from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.scan import HOLE
from chroma_lint.javascript.index.linker import JavaScriptLinker
from chroma_lint.javascript.index.symbols import (
    FILE,
    NAMESAKE,
    OWN,
    Exports,
    FileSymbols,
    last_name,
)
from chroma_lint.javascript.libraries.conducts import is_little_known
from chroma_lint.javascript.runners.suites import Suites
from chroma_lint.javascript.semantics.resolution import Resolver, is_built_in
from chroma_lint.proof.reach import ReachGraph
from chroma_lint.proof.sites import Site
from chroma_lint.results import Place

NAMED_CLIENT = "ChromaClient"
_PICTURE = re.compile("(?i)icon|logo")
_ADMINISTERS = ("reset", "deleteDatabase", "createDatabase")


class Census:
    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._loads, self.graph = codebase.shared(Suites).loads, codebase.shared(Suites).graph
        self._sources = codebase.sources("javascript")
        described = constructors_for(codebase.settings.constructors, "javascript")
        own = {name for each in codebase.settings.constructors for name in each.names}
        manifests = codebase.shared(Resolver).manifests.packages.values()
        renamed = {name: real for package in manifests for name, real in package.renamed.items()}
        is_spoken_of = any(map(says_chroma, renamed.values())) or any(map(self._speaks_of_chroma, self._sources))
        self._constructors = {
            name for name, each in described.items() if each.returns != "admin" and (is_spoken_of or name in own)
        }
        self._packages = {re.sub(r"\.[A-Za-z_$][\w$.]*$", "", name) for name in self._constructors}
        self._spellings = {**{name: name for name in self._packages}, **renamed}
        self._exports: dict[str, Exports] = {}
        self._files: dict[str, FileSymbols | None] = {}
        self._guesses = {NAMED_CLIENT: NAMED_CLIENT}
        self._references = References(
            codebase, self._constructors, self._is_constructor, self._packages, self._packages_in
        )

    def may_hold_site(self, path: str) -> bool:
        if (
            self._codebase.spells(path, NAMED_CLIENT)
            or self._packages_in(path)
            or self._references.wrappers_named_in(path)
        ):
            return True
        specifiers = self._codebase.scan(path).imports if self._speaks_of_chroma(path) else ()
        return any(is_unmodelled(name) for name in specifiers if not name.startswith((".", "/", "@/", "~", "#")))

    def _may_spell_client(self, path: str) -> bool:
        return self.may_hold_site(path) or self._codebase.spells_any(path, ("chromadb.", *SENDERS))

    def _speaks_of_chroma(self, path: str) -> bool:
        return self._codebase.scan(path).speaks_of("chroma")

    def _packages_in(self, path: str) -> set[str]:
        """Also as in `npm:chromadb@3` and `https://esm.sh/chromadb`."""
        texts = self._codebase.scan(path).texts
        return {
            real
            for name, real in self._spellings.items()
            if real in self._packages
            and any(
                re.search(rf"""(?:^|["'`:/]){re.escape(name)}(?:$|["'`@?])""", each) for each in texts.holding(name)
            )
        }

    @cached_property
    def sites(self) -> list[Site]:
        every = [*(site for file in self._examine() for site in self._sites_in(file)), *self._requests()]
        found = {site.place: site for site in sorted(every, key=lambda site: site.is_call)}
        found = {site.place: site for site in (*self._untraced(), *self._picking())} | found
        found = {site.place: site for site in self.textual} | found
        known = [site for site in found.values() if not site.constructor.startswith(OWN)]
        own = [site for site in found.values() if site.constructor.startswith(OWN) and site.is_call]
        followed = {name for name in {site.constructor for site in own} if self._builds_client(name, known)}
        named = [replace(site, constructor=NAMED_CLIENT) for site in own if site.constructor not in followed]
        return sorted([*known, *named], key=lambda site: site.place)

    @cached_property
    def textual(self) -> list[Site]:
        places = TextCensus(self._codebase, self._packages or {"chromadb"}).places(self._may_spell_client)
        return [
            *map(site_in_text, places),
            *sites_in_settings(self._codebase, "javascript", [f"chromadb.{NAMED_CLIENT}"]),
        ]

    def _examine(self) -> list[FileSymbols]:
        """The files that name a constructor or its package, and those that get one from them."""
        used = {package for path in self._sources for package in self._packages_in(path)}
        guesses = self._guesses
        for name in sorted(self._constructors, key=lambda name: (len(name), name), reverse=True):
            package, _, word = name.rpartition(".")
            guesses |= {word: name} if package in used else {}
        pending = [
            path
            for path in self._sources
            if self.may_hold_site(path)
            or (used and self._says(path, guesses))
            or self._imports_a_name_with_chroma(path)
        ]
        examined: dict[str, FileSymbols] = {}
        while pending:
            path = pending.pop()
            if (file := self._file(path)) is not None:
                examined[path] = file
                file.settle()
                kept = {name: set(filter(self._matters, each)) for name, each in file.exports.items()}
                exports = {name: symbols for name, symbols in kept.items() if symbols}
                if exports != self._exports.get(path, {}):
                    self._exports[path] = exports
                    pending += self.graph.loaders_of(path)
        return list(examined.values())

    def _file(self, path: str) -> FileSymbols | None:
        if path not in self._files:
            unit, resolve = self._codebase.unit(path), partial(self._loads.resolutions, importer=path)
            self._files[path] = None
            if unit is not None:
                self._files[path] = FileSymbols(path, unit.body, resolve, self._exports, self._guesses, NAMED_CLIENT)
        return self._files[path]

    def _imports_a_name_with_chroma(self, path: str) -> bool:
        """It may, if it has such a word and loads any package."""
        unit = self._codebase.unit(path) if self._speaks_of_chroma(path) else None
        if unit is None or not any(says_chroma(word) for each in unit.outline for word in each.mentions):
            return False
        return not all(map(is_built_in, self._imported_packages(path)))

    def _picking(self) -> Iterator[Site]:
        """In the files that spell the name, and those that use what they hold it in."""
        codebase = self._codebase
        quoting = [path for path in self._sources if self._may_pick(path)]
        flows = picked_by_name.Flows(list(filter(None, map(self._file, quoting))))
        words = flows.exported
        users = (path for holder in quoting for path in self.graph.loaders_of(holder)) if words else ()
        users = (path for path in users if codebase.spells_any(path, words))
        for path in dict.fromkeys([*quoting, *users]):
            if any(map(is_little_known, self._imported_packages(path))) and (file := self._file(path)) is not None:
                file.settle()
                flows.add([file])
                yield from flows.sites_in(file)

    def _untraced(self) -> Iterator[Site]:
        openers = undefined_openers(self._codebase, self._sources, (*self._constructors, NAMED_CLIENT))
        for path in (each for each in self._sources if self._codebase.scan(each).calls.has_any(openers)):
            if (file := self._file(path)) is not None:
                file.settle()
                yield from picked_by_name.untraced_sites(file, openers)

    def _may_pick(self, path: str) -> bool:
        if not self._speaks_of_chroma(path):
            return False
        scan = self._codebase.scan(path)
        is_quoted = scan.texts.has_any(NAMES) or scan.members.has_any(MEMBERS) or any(map(scan.texts.holds, SCHEMES))
        return is_quoted or any(map(is_a_picking_method, scan.members.holding("hroma")))

    def _imported_packages(self, path: str) -> Iterator[str]:
        found = (each for name in self._codebase.scan(path).imports for each in self._loads.resolutions(name, path))
        return (each.name for each in found if each.kind == "package")

    def _requests(self) -> Iterator[Site]:
        """In the files that spell the path, those that use them, and those that any of these uses."""
        with_path = (path for path in self._sources if self._codebase.spells_any(path, PATH_WORDS))
        likely = [path for path in with_path if self._codebase.spells(path, "database")]
        spelling = {path for path in likely if (file := self._file(path)) and request_census.spells_path(file)}
        keys = set(keys_of_urls(self._codebase.project)) if self._sources else set()
        spelling |= {path for path in self._sources if self._codebase.spells_any(path, keys)}
        users = spelling.union(*map(self.graph.loaders_of, spelling))
        near = users.union(*map(self.graph.loaded_by, users))
        return request_census.Flows(list(filter(None, map(self._file, sorted(near)))), keys).requests()

    @cached_property
    def administration(self) -> list[Place]:
        """The calls that may reset a server, or create or delete a database."""
        holders = list(filter(self.may_hold_site, self._sources))
        users = {*holders, *(user for holder in holders for user in self.graph.loaders_of(holder))}
        near = (path for path in sorted(self.graph.above(holders)) if path in users or self._speaks_of_chroma(path))
        likely = (path for path in near if self._codebase.scan(path).members.has_any(_ADMINISTERS))
        return [
            Place(file.path, call.line)
            for file in filter(None, map(self._file, likely))
            for use in file.uses
            if isinstance(call := use.node, ir.Call) and isinstance(call.callee, ir.Attribute)
            if call.callee.name in _ADMINISTERS and bool(call.arguments) != (call.callee.name == "reset")
        ]

    def _says(self, path: str, words: Collection[str]) -> bool:
        scan = self._codebase.scan(path)
        return scan.names.has_any(words) or scan.texts.has_any(words) or scan.texts.holds(f"{HOLE}Client")

    def _matters(self, symbol: str) -> bool:
        if symbol.startswith(FILE):
            return symbol.removeprefix(FILE) in self._exports
        return symbol == NAMESAKE or symbol in self._packages or self._constructor_among({symbol}) is not None

    def _is_constructor(self, symbol: str) -> bool:
        """For one that isn't called where it stands."""
        if symbol in self._constructors or not is_unmodelled(symbol):
            return symbol in self._constructors
        is_whole_module = "." not in symbol and symbol not in self._packages
        return (is_whole_module or ("." in symbol and sounds_like_an_opener(symbol))) and not _PICTURE.search(symbol)

    @cached_property
    def unmodelled(self) -> set[str]:
        """The names that a run may call somewhere else than at their sites, as a subclass does its base."""
        spelt = {site.constructor for site in self.sites}.difference(self._constructors, (NAMED_CLIENT,))
        return set(filter(is_unmodelled, spelt))

    def _constructor_among(self, symbols: set[str]) -> str | None:
        named = {NAMED_CLIENT for symbol in symbols if symbol.rpartition(".")[2] == NAMED_CLIENT}
        own = {symbol for symbol in symbols if symbol.startswith(OWN)}
        return min(symbols & self._constructors or named or own or filter(is_unmodelled, symbols), default=None)

    def _sites_in(self, file: FileSymbols) -> Iterator[Site]:
        for line in file.unlowered:
            yield Site(Place(file.path, line), NAMED_CLIENT, is_call=False)
        for use in file.uses:
            if isinstance(node := use.node, ir.Call):
                symbols = file.called(node.callee, use.scope)
                if node.construct and not symbols:
                    symbols = file.guess(last_name(node.callee) or "")
                if (constructor := self._constructor_among(symbols)) is not None:
                    yield Site(Place(file.path, node.line, node.column), constructor, spelling=last_name(node.callee))
            yield from self._references.at(file, use)

    def _builds_client(self, symbol: str, known: list[Site]) -> bool:
        """Whether the project's own `ChromaClient` leads to a known constructor."""
        path = symbol.removeprefix(OWN)
        reach = ReachGraph(self._codebase, JavaScriptLinker(self._codebase, self._loads), known)
        return any(NAMED_CLIENT in (each.owner, *each.defines[:1]) for each, _ in reach.definitions(path))
