"""Turns the guard's refusals into failures, even when the application swallowed the exception."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import pytest

from chroma_lint.runtime.guard import LIVE_MARKER, IsolationError
from chroma_lint.runtime.journal import OwnJournal

_HEADING = "chroma-lint refused"
_WORKER_KEY = "chroma_lint_refusals"


class Outcomes:
    def __init__(self, journal: OwnJournal) -> None:
        self.journal = journal
        self.live = 0
        """How many marked tests, or teardowns of their fixtures, are running."""
        self.outside_tests: list[str] = []
        self.live_teardowns: set[object] = set()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        live = item.get_closest_marker(LIVE_MARKER) is not None
        self._count_live(live)
        try:
            return (yield)
        finally:
            self._count_live(-live)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any]) -> Generator[None, object, object]:
        """A fixture that a live test set up may clean up, even if that happens after a later test."""
        value = yield
        if self.live:
            fixturedef.addfinalizer(lambda: self._start_live_teardown(fixturedef))
        return value

    def pytest_fixture_post_finalizer(self, fixturedef: pytest.FixtureDef[Any]) -> None:
        if fixturedef in self.live_teardowns:
            self.live_teardowns.remove(fixturedef)
            self._count_live(-1)

    # Outermost, so that neither xfail nor a skip has the last word.
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        self._blame(report, raised=call.excinfo is not None and call.excinfo.errisinstance(IsolationError))
        return report

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_make_collect_report(self) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        self._blame(report, raised=False)
        return report

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self.outside_tests += getattr(node, "workeroutput", {}).get(_WORKER_KEY, [])

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self.outside_tests += self.journal.take_refusals()
        getattr(session.config, "workeroutput", {})[_WORKER_KEY] = self.outside_tests
        if self.outside_tests and session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.outside_tests:
            terminalreporter.section(f"{_HEADING}, outside any test", red=True)
            terminalreporter.line("\n".join(dict.fromkeys(self.outside_tests)))

    def _start_live_teardown(self, fixturedef: object) -> None:
        self.live_teardowns.add(fixturedef)
        self._count_live(1)

    def _count_live(self, change: int) -> None:
        if change:
            self.live += change
            self.journal.set_live(self.live > 0)

    def _blame(self, report: pytest.TestReport | pytest.CollectReport, raised: bool) -> None:
        refusals = "\n".join(self.journal.take_refusals())
        if not refusals:
            return
        if report.failed and not raised:
            report.longrepr = f"{_HEADING}: {refusals}\n\n{report.longreprtext}"
        else:
            report.longrepr = f"{_HEADING}: {refusals}"
        report.outcome = "failed"
        vars(report).pop("wasxfail", None)
