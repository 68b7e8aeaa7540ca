"""JavaScript and TypeScript, for the analysis."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache, cached_property

from chroma_lint.engine.codebase import Codebase
from chroma_lint.javascript.index.census import Census
from chroma_lint.javascript.runners.program import JavaScriptProgram
from chroma_lint.javascript.runners.session import Session
from chroma_lint.javascript.runners.suites import Suites
from chroma_lint.proof.driver import Driver
from chroma_lint.proof.ecosystem import Phrases, Program
from chroma_lint.proof.reach import DESTRUCTION, FLAG_WRITE, SITES
from chroma_lint.proof.run import Run
from chroma_lint.proof.sites import Site
from chroma_lint.proof.stub_events import StubEvent
from chroma_lint.results import Place

_ADMINISTERS = re.compile(
    rb"(?:[cC]lient|[cC]hroma|db)\w*(?:\(\))?\)?\s*[?!]?\.reset\(|\.(?:delete|create)Database\(\s*[^\s)]"
)
_GLOBAL = re.compile(rb"\b(?:global|globalThis|this)\b")


class JavaScriptEcosystem:
    language = "javascript"
    phrases = Phrases(
        test_database='database: process.env.{flag} === "true" ? "unit_test" : "default_database"',
        other_cures="start a throwaway server for the tests, or mock chromadb",
        set_flag=(
            'set it in the runner\'s default configuration, or put process.env.{flag} = "true" in a set-up file'
            " that loads first"
        ),
        create_database="await new AdminClient({host, port, ssl}).createDatabase({name, tenant})",
    )

    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase
        self._suites = Suites(codebase, lambda: {site.place.path for site in self.census()})
        self._census = Census(codebase, self._suites.loads, self._suites.graph)
        self._passed: set[Place] = set()

    def loads(self, path: str) -> Iterable[str]:
        return (*self._census.graph.loaded_by(path), *self._loaded_for.get(path, ()))

    @cached_property
    def _loaded_for(self) -> dict[str, list[str]]:
        """What a runner loads on a file's behalf: a configuration's servers, and set-up files that make globals."""
        suites, found = self._suites, dict[str, list[str]]()
        for suite in suites.deliberate:
            sharing = [path for path in suites.support_of(suite.launch) if _GLOBAL.search(self.codebase.content(path))]
            for path in suite.files:
                found.setdefault(path, []).extend(sharing)
            found.setdefault(suite.launch.config or "", []).extend(suites.servers_of(suite.launch))
        return found

    def census(self) -> Sequence[Site]:
        return self._census.sites

    def may_hold_site(self, path: str) -> bool:
        return self._census.may_hold_site(path)

    def landmarks(self, sites: Sequence[Site]) -> Iterator[tuple[Place, int]]:
        """The calls that administer databases, and where a test that may go on to a site names the flag."""
        yield from self._administration
        flags = re.compile("|".join(map(re.escape, self.codebase.settings.flags)).encode())
        hot = self._census.graph.above({site.place.path for site in sites}) if sites else ()
        for path in filter(self.is_test_code, sorted(hot)):
            yield from self._marks(path, flags, FLAG_WRITE)

    @cached_property
    def _administration(self) -> list[tuple[Place, int]]:
        holders = list(filter(self.may_hold_site, self.codebase.sources(self.language)))
        graph = self._census.graph
        users = {user for holder in holders for user in graph.loaders_of(holder)}
        near = (path for path in sorted(graph.above(holders)) if path in users or self._speaks_of_chroma(path))
        return [mark for path in near for mark in self._marks(path, _ADMINISTERS, DESTRUCTION)]

    def _speaks_of_chroma(self, path: str) -> bool:
        return b"chroma" in self.codebase.content(path).lower()

    def _marks(self, path: str, pattern: re.Pattern[bytes], bit: int) -> Iterator[tuple[Place, int]]:
        content = self.codebase.content(path)
        return ((Place(path, content.count(b"\n", 0, match.start()) + 1), bit) for match in pattern.finditer(content))

    def is_test_code(self, path: str) -> bool:
        return self._suites.is_test_code(path)

    def test_files(self) -> Sequence[str]:
        return self._test_files

    @cached_property
    def _test_files(self) -> Sequence[str]:
        suites = self._suites
        if not self.census() and not self._administration and suites.evident:
            return suites.evident  # it only matters whether there are any
        if not suites.exist:
            return ()
        launches = {suite.launch for suite in (*suites.deliberate, *suites.plain)}
        return sorted(set(suites.files).union(*map(suites.support_of, launches)))

    def run_suites(self, run: Run) -> None:
        suites, done = self._suites, set[Hashable]()

        @cache
        def promise(path: str) -> tuple[bool, int]:
            """Those that may reach a site come first, the cheapest before the others."""
            is_hot = bool(run.reach.at(path) & SITES)
            return not is_hot, len(run.reach.loads.below([path])) if is_hot else 0

        chosen = suites.plain if run.circumstances.world == "bare" else suites.deliberate
        for suite in sorted(chosen, key=lambda suite: min(map(promise, suite.files))):
            support = run.reach.within([*suites.support_of(suite.launch), *suites.servers_of(suite.launch)])
            if run.is_worth_running(support | run.reach.within(suite.files)):
                Session(run, suite.launch, self._passed).go(sorted(suite.files, key=promise), support, done)

    @cached_property
    def depends_on_launch(self) -> bool:
        """Whether a plain start runs some test in another way than the scripts and configurations do."""
        if not self.census():
            return False
        meant = {(suite.launch, path) for suite in self._suites.deliberate for path in suite.files}
        return any((suite.launch, path) not in meant for suite in self._suites.plain for path in suite.files)

    def stub_events(self, flag_word: str) -> Sequence[StubEvent]:
        return ()

    def program(self, driver: Driver) -> Program:
        return JavaScriptProgram(driver)
