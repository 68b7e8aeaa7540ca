"""Python, for the analysis."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from chroma_lint.engine.codebase import Codebase
from chroma_lint.proof.driver import Driver
from chroma_lint.proof.ecosystem import Program
from chroma_lint.proof.run import Run
from chroma_lint.proof.sites import Site
from chroma_lint.proof.stub_events import StubEvent
from chroma_lint.python.index.landmarks import landmarks
from chroma_lint.python.index.loads import PythonLoads
from chroma_lint.python.plugin import PythonPlugin
from chroma_lint.python.runners.discovery import Discovery
from chroma_lint.python.runners.program import PythonProgram
from chroma_lint.python.runners.schedule import Schedule
from chroma_lint.python.runners.stub_run import run_stub_suites
from chroma_lint.python.runners.unclaimed import note_unclaimed
from chroma_lint.results import Place


class PythonEcosystem:
    language = "python"
    depends_on_launch = False

    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase
        self._plugin = codebase.shared(PythonPlugin)
        self.phrases = self._plugin.phrases
        self._discovery = Discovery(codebase)

    def loads(self, path: str) -> Iterable[str]:
        return self.codebase.shared(PythonLoads)(path)

    def census(self) -> Sequence[Site]:
        return self._plugin.census()

    def may_hold_site(self, path: str) -> bool:
        return self._plugin.may_hold_site(path)

    def landmarks(self, sites: Sequence[Site]) -> Iterable[tuple[Place, int]]:
        return landmarks(self.codebase, self.is_test_code, has_sites=bool(sites))

    def is_test_code(self, path: str) -> bool:
        return self._discovery.is_test_code(path)

    def test_files(self) -> Sequence[str]:
        return self._discovery.test_files

    def run_suites(self, run: Run) -> None:
        for suite in sorted(self._discovery.suites, key=lambda suite: min(map(run.reach.distance, suite.modules))):
            if run.is_worth_running(run.reach.within(self._discovery.files_of(suite))):
                Schedule(run, suite, self._discovery).go()
        note_unclaimed(run, self._discovery.unclaimed)

    def stub_events(self, flag_word: str) -> Sequence[StubEvent]:
        return run_stub_suites(self.codebase, self._discovery, flag_word)

    def program(self, driver: Driver) -> Program:
        return PythonProgram(driver)
