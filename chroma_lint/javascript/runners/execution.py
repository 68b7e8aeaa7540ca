"""Running a test with its hooks and fixtures."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext, suppress
from functools import partial

from chroma_lint.engine.containers import Seq
from chroma_lint.engine.flow import Raised, fork
from chroma_lint.engine.holdings import reach_of
from chroma_lint.engine.journal import Maker, journal
from chroma_lint.engine.values import MISSING, Arguments, Cause, Function, Items, Native, Value
from chroma_lint.javascript.libraries.assertions import Assert, Expect
from chroma_lint.javascript.libraries.mock_functions import Mocks
from chroma_lint.javascript.libraries.settings import Setting
from chroma_lint.javascript.runners.declarations import Callback, Collector, Declarer, Group, Variant
from chroma_lint.javascript.runners.fixtures import Fixtures, with_fixtures
from chroma_lint.javascript.runners.launches import SCRIPT
from chroma_lint.javascript.runners.node import Node
from chroma_lint.javascript.runners.retries import Reruns, run_attempts, run_fallibly
from chroma_lint.javascript.runners.skips import Skips
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import UNDEFINED, Modelled, Object, argument, is_function
from chroma_lint.proof.driver import Ending
from chroma_lint.proof.reach import SITES
from chroma_lint.results import Step

_THE_RUNNERS_OWN = re.compile(
    r"page|context|browser(Name)?|request|playwright|baseURL|task|signal|name|fullName|currentTest|title(Path)?|testId"
    r"|(worker|parallel)Index|project|output(Dir|Path)|timeout|slow|retry|diagnostic|plan|todo|attach|annotat\w+"
    r"|setTimeout|status|provide|onTestFailed|expectedStatus|errors|config|file(Path)?|tags|duration|repeatEachIndex"
)
_MAY_BE_ZERO = re.compile(r"\w+Index|retry|duration|baseURL")


class Context(Modelled):
    """Whatever a runner hands to a test: `this`, `done`, `t`, the fixtures, or facts about the test."""

    __slots__ = ("execution",)
    is_callable = True

    def __init__(self, execution: Execution) -> None:
        Object.__init__(self)
        self.execution = execution

    def attribute(self, js: JavaScript, name: str) -> Value:
        execution = self.execution
        if name in self.slots:
            return MISSING
        if name == "skip":
            return Native(name, self._skip)
        if name in ("after", "onTestFinished"):
            return Native(name, lambda given: execution.defer(argument(given, 0)))
        if name == "retries":
            return Native(name, self._retry)
        if name in ("timeout", "slow", "currentTest", "test") and execution.runner == "mocha":
            return Native(name, lambda _: self) if name in ("timeout", "slow") else self._running_test(js, name)
        if name == "before":
            return Native(name, lambda given: js.apply(argument(given, 0), self, self))
        if name in ("test", "beforeEach", "afterEach"):
            return Declarer(execution.collector, Variant(declares_group=False)).attribute(js, name)
        if name == "mock":
            return execution.node.mocking.node(execution.own_mocks)
        if name in ("expect", "assert"):
            return Expect() if name == "expect" else Assert()
        truth = None if _MAY_BE_ZERO.fullmatch(name) else True
        return (
            js.it.unknown("it belongs to the test runner", truth=truth) if _THE_RUNNERS_OWN.fullmatch(name) else MISSING
        )

    def _retry(self, arguments: Arguments) -> Value:
        self.execution.collector.retry(arguments)
        return self

    def _running_test(self, js: JavaScript, name: str) -> Value:
        test = js.it.unknown("it belongs to the test runner", doubtful=name == "test", truth=True)
        test.attributes().slots["retries"] = Native("retries", self._retry)
        return test

    def _skip(self, arguments: Arguments) -> Value:
        execution = self.execution
        # Node's `t.skip()` only marks the test.
        if execution.runner not in ("node", SCRIPT):
            execution.collector.skips.skip_now(execution.js.it, next(iter(arguments.positional), None))
        return UNDEFINED

    def call(self, js: JavaScript, arguments: Arguments) -> Value:
        js.jobs.signal(self)  # It is `done`.
        return UNDEFINED


class Execution:
    def __init__(self, node: Node, runner: str, skips: Skips) -> None:
        self.node, self.js, self.driver, self.runner = node, node.js, node.driver, runner
        self.context = Context(self)
        self.collector = Collector(self.js, skips, self.context, runner)
        self.configured: Sequence[Sequence[Setting]] = ()
        """For each of Playwright's projects, the tables of `use`, strongest first."""
        self.stacks_hooks = False
        """The hooks that come after tests run last to first."""
        self.own_mocks = Mocks(self.js)
        """Those that end with the running test."""
        self.before_each: Callable[[], None] = lambda: None
        """What the configuration has the runner do."""
        self.tear_down: Callable[[], None] = lambda: None
        """What the runner does once the last hook has run."""
        self.behind_tear_down = 0
        self.possible: Callable[[], int] = lambda: -1
        """The targets that the process can still get to."""
        self.deletions = -1
        """Those that are looked for in the file, and need no site."""
        self._cleanups = Seq("array", Items())
        self._given_by_first_hooks: dict[int, list[Value]] = {}

    def _hooks(self, group: Group, *kinds: str) -> list[Callback]:
        return [hook for each in group.lineage for kind in kinds for hook in each.hooks.get(kind, ())]

    def _last_hooks(self, group: Group, kind: str) -> list[Callback]:
        return group.hooks.get(kind, [])[:: -1 if self.stacks_hooks else 1]

    def targets(self, group: Group, test: Callback) -> int:
        return (_reach(self._with_hooks(group, test)) | self.behind_tear_down) & self.possible()

    def _with_hooks(self, group: Group, test: Callback) -> list[Callback]:
        return [test, *self._hooks(group, "beforeEach", "afterEach", "beforeAll", "afterAll")]

    def is_idle(self) -> bool:
        """Whether mocks have cut off all that is looked for, so that nothing which is still to run matters."""
        it = self.js.it
        it.possible = self.possible()
        if it.possible == -1:
            return False
        if it.wanted != -1 or not it.possible & SITES:
            it.wanted &= it.possible
        return not self.deletions and not it.possible & self.driver.run.unsettled & SITES

    def enter(self, group: Group) -> bool:
        """Runs a group's first hooks, and says whether its tests can run."""
        results = self._given_by_first_hooks[id(group)] = []
        with journal.making(Maker("a beforeAll hook")):
            return all(self._run_hook(group, hook, results) == Ending() for hook in group.hooks.get("beforeAll", ()))

    def leave(self, groups: Sequence[Group]) -> None:
        for group in reversed(groups):
            for hook in self._last_hooks(group, "afterAll"):
                self._run_hook(group, hook, [])
            self._clean_up(group)

    def _clean_up(self, group: Group) -> None:
        """Calls what a group's first hooks returned."""
        cleanups = self._given_by_first_hooks.get(id(group), ())
        for hook, cleanup in zip(group.hooks.get("beforeAll", ()), cleanups, strict=False):
            if self.runner == "vitest" and is_function(cleanup):
                self._run_hook(group, Callback(cleanup, hook.place, Fixtures()), [])

    def _run_hook(self, group: Group, hook: Callback, results: list[Value]) -> Ending:
        targets = _reach([hook, *(test for _, test in group.tests())])

        def action() -> None:
            self.js.it.doubt = hook.doubt
            self._with_fixtures(group, hook.fixtures, [hook], lambda: results.append(self._call_hook(hook)))

        return self._step(self.name(group, hook), hook, targets, action, is_whole=False)

    def run_test(self, group: Group, test: Callback) -> Ending:
        js, starts_afresh = self.js, self.runner == "playwright"

        def reruns() -> Reruns:
            return test.reruns.with_(*(each.reruns for each in group.lineage))

        def attempt() -> None:
            self.before_each()
            hooks = self._hooks(group, "beforeEach", "afterEach")
            perform = partial(self._perform, group, test, may_fail=reruns().retries > 0 and not starts_afresh)
            self._with_fixtures(group, test.fixtures, [*hooks, test], perform)

        def action() -> None:
            if test.is_placeholder:
                return
            js.it.doubt, position, declared = test.doubt, js.it.heap.mark(), reruns()
            if any(declared):
                run_attempts(js, attempt, declared, starts_afresh=starts_afresh)
            else:
                attempt()
            if reruns() != declared:  # The test itself has asked for retries.
                js.it.heap.rewind(position)
                action()

        has_more_fixtures = self.configured or any(each.overrides for each in group.lineage)
        code = [] if has_more_fixtures else _values_of(self._with_hooks(group, test))
        return self._step(self.name(group, test), test, self.targets(group, test), action, code=code)

    def name(self, group: Group, callback: Callback) -> str:
        titles = (callback.place.path, *(each.title for each in group.lineage), callback.title)
        return " > ".join(filter(None, titles))

    def _step(
        self,
        name: str,
        callback: Callback,
        targets: int,
        action: Callable[[], None],
        *,
        is_whole: bool = True,
        code: Sequence[Value] = (),
    ) -> Ending:
        def settled() -> None:
            if not self.is_idle():
                action()
                self.js.settle()

        is_spelt_there = isinstance(callback.function, Function) and callback.function.node.line == callback.place.line
        trace = (
            ()
            if is_spelt_there
            else (Step(callback.place, "the test is declared" if is_whole else "the hook is declared"),)
        )
        self.collector.run_now = self._run_inner
        try:
            return self.node.step(name, trace, targets, settled, in_test=True, is_whole=is_whole, code=code)
        finally:
            self.collector.run_now, self.js.it.possible = None, -1

    def _with_fixtures(
        self, group: Group, fixtures: Fixtures, users: Sequence[Callback], body: Callable[[], None]
    ) -> None:
        fixtures = fixtures.as_configured(self.configured)
        for table in (table for each in group.lineage for table in each.overrides):
            fixtures = fixtures.extended(self.js, table)
        with_fixtures(self.js, fixtures.needed_by(user.function for user in users), self.context, body)

    def _perform(self, group: Group, test: Callback, *, may_fail: bool) -> None:
        is_idle = False

        def body() -> None:
            nonlocal is_idle
            for hook in self._hooks(group, "beforeEach"):
                result = self._call_hook(hook)
                if self.runner == "vitest":
                    self.defer(result)
                if is_idle := self.is_idle():
                    return
            with (
                self.collector.inside(Group(parent=group)),
                suppress(Raised) if test.is_meant_to_fail else nullcontext(),
            ):
                self._call(test)

        try:
            if may_fail:
                run_fallibly(self.js, body)
            else:
                body()
        except Raised:
            self._tear_down(group, test)
            raise
        if not is_idle:
            self._tear_down(group, test)

    def _tear_down(self, group: Group, test: Callback) -> None:
        cleanups = [Callback(each, test.place, Fixtures()) for each in reversed(self._cleanups.items.all())]
        after = [hook for each in reversed(group.lineage) for hook in self._last_hooks(each, "afterEach")]
        for hook in (*after, *cleanups):
            with suppress(Raised):
                self._call_hook(hook)
        self._cleanups.replace(self.js.it, Items())
        self.own_mocks.restore_all()
        self.js.jobs.interleaving.withdraw()
        self.js.jobs.overtaking.check()
        self.js.jobs.overtaking.check_idle()

    def end_late_work(self) -> None:
        """Before another test follows. What the two do to each other is for `overlaps` to say."""
        self.js.jobs.overtaking.end()
        self.js.jobs.interleaving.end()

    def let_late_work_run(self, group: Group, test: Callback) -> None:
        self._step(self.name(group, test), test, self.targets(group, test), lambda: None, is_whole=False)

    def _run_inner(self, group: Group) -> None:
        """A subtest, under the hooks around it and those that its parent has declared so far."""
        for _, test in group.tests():
            for callback in (
                *self.collector.group.hooks.get("beforeAll", ()),
                *self._hooks(self.collector.group, "beforeEach"),
                test,
                *self._hooks(self.collector.group, "afterEach"),
            ):
                with (
                    suppress(Raised),
                    self.collector.inside(Group(parent=self.collector.group) if callback is test else Group()),
                ):
                    self._call(callback)

    def defer(self, cleanup: Value) -> Value:
        if is_function(cleanup):
            self._cleanups.extend(self.js.it, Items((cleanup,)))
        return UNDEFINED

    def _call_hook(self, hook: Callback) -> Value:
        if not hook.is_conditional:
            return self._call(hook)

        def run() -> None:
            self._call(hook)

        fork(self.js.it, [run, lambda: None], Cause("only some paths declare this hook", hook.place))
        return UNDEFINED

    def _call(self, callback: Callback) -> Value:
        js, context = self.js, self.context
        result = js.wait(js.apply(callback.function, *callback.row, context, context, this=context))
        if self.runner == "jest":
            js.it.language.exhaust(result)  # It steps through a generator.
        js.settle()
        js.jobs.note_waited_for(context)
        return result


def _reach(callbacks: Iterable[Callback]) -> int:
    return reach_of(*_values_of(callbacks))


def _values_of(callbacks: Iterable[Callback]) -> list[Value]:
    return [value for each in callbacks for value in (each.function, *each.row, *each.fixtures.values)]
