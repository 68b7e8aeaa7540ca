"""JavaScript and TypeScript, for the analysis."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache, cached_property

from chroma_lint.engine.codebase import Codebase
from chroma_lint.javascript.plugin import JavaScriptPlugin
from chroma_lint.javascript.runners.program import JavaScriptProgram
from chroma_lint.javascript.runners.session import Session
from chroma_lint.javascript.runners.suites import Suites
from chroma_lint.proof.driver import Driver
from chroma_lint.proof.ecosystem import Program
from chroma_lint.proof.reach import DESTRUCTION, FLAG_WRITE, SITES
from chroma_lint.proof.run import Run
from chroma_lint.proof.sites import Site
from chroma_lint.proof.stub_events import StubEvent
from chroma_lint.results import Place

_GLOBAL = re.compile(rb"\b(?:global|globalThis|this)\b")


class JavaScriptEcosystem:
    language = "javascript"

    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase
        self._suites = codebase.shared(Suites)
        self._plugin = codebase.shared(JavaScriptPlugin)
        self.phrases = self._plugin.phrases
        self._passed: set[Place] = set()

    def loads(self, path: str) -> Iterable[str]:
        return (*self._suites.graph.loaded_by(path), *self._loaded_for.get(path, ()))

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
        return self._plugin.census()

    def may_hold_site(self, path: str) -> bool:
        return self._plugin.may_hold_site(path)

    def landmarks(self, sites: Sequence[Site]) -> Iterator[tuple[Place, int]]:
        """The calls that administer databases, and where a test that may go on to a site names the flag."""
        yield from ((place, DESTRUCTION) for place in self._plugin.administration())
        flags = re.compile("|".join(map(re.escape, self.codebase.settings.flags)).encode())
        hot = self._suites.graph.above({site.place.path for site in sites}) if sites else ()
        for path in filter(self.is_test_code, sorted(hot)):
            yield from self._marks(path, flags, FLAG_WRITE)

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
        if not self.census() and not self._plugin.administration() and suites.evident:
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
