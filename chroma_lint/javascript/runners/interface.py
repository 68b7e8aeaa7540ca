"""What a runner gives to the tests: its globals and its package."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from chroma_lint.engine.values import Arguments, Native, Value
from chroma_lint.javascript.libraries.assertions import Assert, Expect
from chroma_lint.javascript.libraries.named_files import note_handed_paths
from chroma_lint.javascript.runners.declarations import Declarer, Variant, declarers
from chroma_lint.javascript.runners.execution import Execution
from chroma_lint.javascript.runners.fixtures import Fixtures
from chroma_lint.javascript.runners.launches import PACKAGES
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import argument

_PLAYWRIGHTS_OWN = ("devices", "chromium", "firefox", "webkit", "request", "selectors")
_GLOBALS_OF_OTHERS = {"jest": ("vi", "vitest"), "vitest": ("jest",), "mocha": ("jest", "vi", "vitest"), "bun": ()}
"""For each runner that makes its names global: those that it doesn't have."""


def install(execution: Execution, provided: Value) -> Value:
    """Gives a process the runner's globals and packages, and gives what those export."""
    node, js = execution.node, execution.js
    with js.it.heap.timeless():
        names = {**declarers(execution.collector), "expect": Expect()}
        jest = node.mocking.jest()
        jest.methods = {**jest.methods, "retryTimes": partial(execution.collector.retry, everywhere=True)}
        names |= {"jest": jest, **dict.fromkeys(("vi", "vitest"), node.mocking.vi())}
        if (foreign := _GLOBALS_OF_OTHERS.get(execution.runner)) is not None:
            js.globals.slots.update((name, value) for name, value in names.items() if name not in foreign)
        names |= {
            "assert": Assert(),
            "mock": node.mocking.node(node.mocking.mocks),
            "onTestFinished": Native("onTestFinished", lambda given: execution.defer(argument(given, 0))),
            "inject": Native("inject", lambda given: js.it.get_item(provided, argument(given, 0))),
            "defineConfig": js.library.value("runner-configuration.defineConfig"),
            "run": Native("run", partial(_run_files, js)),
            "mergeTests": Native("mergeTests", lambda given: _merged(execution, given.positional)),
            **{name: js.it.unknown("it belongs to Playwright", truth=True) for name in _PLAYWRIGHTS_OWN},
        }
        if execution.runner == "bun":
            names |= node.mocking.bun()
        exports = Declarer(execution.collector, Variant(declares_group=False))
        exports.slots.update(names.items())
    node.packages.update(dict.fromkeys(PACKAGES, lambda: exports))
    return exports


def _run_files(js: JavaScript, arguments: Arguments) -> Value:
    note_handed_paths(js, "node:test.run", arguments)
    return js.it.unknown("it belongs to the test runner", truth=True)


def _merged(execution: Execution, tests: Sequence[Value]) -> Value:
    fixtures = (fixture for each in tests if isinstance(each, Declarer) for fixture in each.variant.fixtures.all)
    return Declarer(execution.collector, Variant(False, Fixtures(tuple(fixtures))))
