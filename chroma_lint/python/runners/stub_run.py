"""One whole run of each suite in pytest's order, which the rules about stubs judge."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice

from chroma_lint.engine.codebase import Codebase
from chroma_lint.proof.driver import Driver
from chroma_lint.proof.loads import LoadGraph
from chroma_lint.proof.reach import GUARD, STUB, ReachGraph
from chroma_lint.proof.run import Run
from chroma_lint.proof.stub_events import StubEvent, UnreadFile
from chroma_lint.python.index.loads import PythonLoads
from chroma_lint.python.index.stub_facts import stubs_and_guards
from chroma_lint.python.runners.discovery import Discovery
from chroma_lint.python.runners.execution import run_test
from chroma_lint.python.runners.session import Session, Test
from chroma_lint.system.process import Circumstances

SMALL_SUITE = 40


def run_stub_suites(codebase: Codebase, discovery: Discovery, flag_word: str) -> list[StubEvent]:
    landmarks = list(stubs_and_guards(codebase, discovery.is_test_code))
    if not landmarks:
        return []
    loads = LoadGraph(codebase.sources("python"), codebase.shared(PythonLoads)).within(discovery.test_files)
    reach = ReachGraph(codebase, loads, (), landmarks, discovery.is_test_code)
    events: list[StubEvent] = []
    for suite in discovery.suites:
        run = Run(codebase, reach, (), Circumstances("flagged", flag_word), discovery.is_test_code)
        events += whole_run(Session(Driver(run, suite.config.directory), suite, discovery))
    return events


def whole_run(session: Session) -> list[StubEvent]:
    """The session is fresh."""
    if session.start() and session.begin(session.suite.startup):
        tests = _collect(session)
        if session.end_collection():
            _run_in_order(session, tests)
            session.finish()
    unreadable = session.driver.run.unreadable.items()
    unread = (UnreadFile(path, error.reason, error.line, trace) for path, (error, trace) in unreadable)
    return [*session.stubs.events, *unread]


def _collect(session: Session) -> list[Test]:
    suite = session.suite
    is_small = len(suite.modules) <= SMALL_SUITE
    chosen = [path for path in suite.modules if is_small or session.reach.at(path) & (GUARD | STUB)]
    for conftest in (path for path in suite.conftests if session.reach.within([path, *suite.support])):
        below = (path for path in suite.modules if path.startswith(conftest.removesuffix("conftest.py")))
        chosen += [path for path in islice(below, 1) if path not in chosen]
    tests: list[Test] = []
    failed: list[str] = []
    for path in sorted([*suite.conftests, *chosen], key=suite.position):
        if path.startswith(tuple(failed)) or session.is_ignored(path):
            continue
        if path not in suite.conftests:
            with session.stubs.optional.collecting(path):
                tests += session.collect(path)
        elif not session.load_conftest(path):
            failed.append(path.removesuffix("conftest.py"))
    return tests


def _run_in_order(session: Session, tests: Sequence[Test]) -> None:
    last_of = {test.item.module: test for test in tests}
    stubs, previous = session.stubs, None
    for test in tests:
        item = test.item
        targets = test.targets if item.module is previous else test.all_targets
        targets |= 0 if item.module is previous else session.reach.within(hook.path for hook in test.hooks)
        is_guarded = targets & GUARD or any(mark.name == "skipif" for mark in item.marks)
        is_guarded = (is_guarded and stubs.may_meet_one()) or stubs.has_open_guards((item.module.path,))
        if targets & STUB or is_guarded or session.driver.run.has_spare_fuel:
            last_in = "session" if test is tests[-1] else "module" if test is last_of[item.module] else "function"
            with stubs.optional.testing():
                run_test(session, test, last_in)
        previous = item.module
