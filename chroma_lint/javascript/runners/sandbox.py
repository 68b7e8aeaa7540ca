"""The process in which test files run: its variables, its environment, its set-up files, and how a file is loaded."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Protocol

from chroma_lint.engine import libraries
from chroma_lint.engine.joins import join_paths
from chroma_lint.engine.keepers import callbacks_in
from chroma_lint.engine.values import MISSING, Arguments, Cause, Const, Function, Origin, Unknown, Value
from chroma_lint.javascript.libraries import dotenv
from chroma_lint.javascript.libraries.module_mocks import BOTH, REQUIRE
from chroma_lint.javascript.libraries.settings import Setting
from chroma_lint.javascript.runners.configuration import files
from chroma_lint.javascript.runners.configuration.lanes import BROWSERS, Lane
from chroma_lint.javascript.runners.declarations import HOOKS, declare_exported
from chroma_lint.javascript.runners.execution import Execution
from chroma_lint.javascript.runners.fixtures import Fixtures
from chroma_lint.javascript.runners.interface import install
from chroma_lint.javascript.runners.launches import SCRIPT, Launch
from chroma_lint.javascript.runners.looks import CHOSEN_ENVIRONMENT
from chroma_lint.javascript.runners.node import Node
from chroma_lint.javascript.runners.skips import Skips
from chroma_lint.javascript.semantics.objects import (
    DECORATED_BY_LIBRARIES,
    UNDEFINED,
    BoundFunction,
    Class,
    External,
    Object,
    is_function,
)
from chroma_lint.javascript.semantics.resolution import Resolver
from chroma_lint.javascript.semantics.resolution.manifests import inside
from chroma_lint.proof.driver import Driver, Ending
from chroma_lint.proof.run import Run
from chroma_lint.results import Place, Step
from chroma_lint.system import machine

_WORKER_VARIABLES = {
    "vitest": {"VITEST_POOL_ID": "1", "VITEST_WORKER_ID": "1"},
    "jest": {"JEST_WORKER_ID": "1"},
    "playwright": {"TEST_WORKER_INDEX": "0", "TEST_PARALLEL_INDEX": "0"},
    "node": {"NODE_TEST_CONTEXT": "child-v8"},
}
"""Those of the first worker."""
_LAST_WORKER = 64

_STRIPS_TYPES = re.compile(r"--experimental-(strip|transform)-types")
_OF_A_BROWSER = ("document", "navigator", "location", "history", "localStorage", "sessionStorage")


class Parent(Protocol):
    """The process that starts the workers."""

    run: Run
    launch: Launch
    skips: Skips
    main: Node
    doubt: Cause | None
    provided: Object


class Sandbox:
    def __init__(self, parent: Parent, lane: Lane) -> None:
        self.parent, self.lane, self.launch = parent, lane, parent.launch
        self.node = Node(Driver(parent.run, parent.launch.directory))
        self.js = self.node.js
        self.execution = Execution(self.node, self.launch.runner, parent.skips)
        self.execution.before_each = self._before_each
        self.teardowns: list[Callable[[], object]] = []
        """What is called when the loaded files' tests have run."""
        self._runner_exports: Value = UNDEFINED

    def start(self) -> None:
        js, node, lane, runner = self.js, self.node, self.lane, self.launch.runner
        node.inherit(self.parent.main)
        set_variables(node, _WORKER_VARIABLES.get(runner, {}), self.launch)
        self._allow_for_other_workers()
        if runner == "jest":
            node.detach_environment()
        if runner == "vitest":
            set_variables(node, {"MODE": files.mode_of(self.launch)}, self.launch)
            self._load_variables(dotenv.files_for_mode(files.mode_of(self.launch)), prefix="VITE_")
        elif runner == "bun" or "react-scripts" in self.launch.command.values("--preset"):
            self._load_variables([name for name in dotenv.files_for_mode("test") if name != ".env.local"])
        for name, value in lane.variables.items():
            js.put(js.environment, name, value)
        for name, value in lane.globals.items():
            js.put(js.globals, name, value)
        scripts = (each.scripts.values() for each in node.codebase.shared(Resolver).manifests.packages.values())
        if runner in ("node", SCRIPT) and any(_STRIPS_TYPES.search(line) for lines in scripts for line in lines):
            js.modules.keeps_unused_imports = lambda path: True
        node.has_vite_variables = runner == "vitest"
        if runner == "bun":
            js.put(js.globals, "Bun", js.library.package("bun"))
        js.modules.aliases, js.modules.mocks_ignore_queries = lane.aliases, runner == "jest"
        js.modules.dropped_queries = ("t=", "v=") if runner == "vitest" else ()
        modules = node.mocking.modules
        modules.roots, modules.mocks_everything = list(lane.mock_roots), "automock" in lane.switches
        modules.mocks_packages_unasked, modules.hidden = runner == "jest", lane.hidden_mocks
        modules.never_mocked_unasked, modules.hoists = lane.never_mocked_unasked, "untransformed" not in lane.switches
        modules.reaches_libraries = runner in ("jest", "bun")
        node.mocking.mocks.resets_to_first = runner == "vitest"
        packages = node.codebase.shared(Resolver).manifests.around(inside(lane.root, "package.json"))
        version = next((each.dependencies["vitest"] for each in packages if "vitest" in each.dependencies), "")
        node.mocking.mocks.restoring_resets = runner == "vitest" and re.match(r"[~^]?[012]\.", version) is not None
        is_in_order = "hooks in order" in lane.switches or re.match(r"[~^]?[01]\.", version)
        self.execution.stacks_hooks = runner == "vitest" and not is_in_order
        self._runner_exports = install(self.execution, self.parent.provided)
        if runner == "playwright":
            config = files.load(js, self.launch.config, self.launch)
            self.execution.configured = [
                (each["use"], config["use"]) for each in config["projects"].elements or [config]
            ]

    def _allow_for_other_workers(self) -> None:
        """The second, and one beyond the end of any table, stand for all of them."""
        environment, place = self.js.process.environment, Place(self.launch.config or "package.json", 1)
        cause = Cause("the test may run in another worker than the first", place)
        for name, first in _WORKER_VARIABLES.get(self.launch.runner, {}).items():
            if first.isdigit():
                others = [(Const(str(number)), cause) for number in (int(first) + 1, _LAST_WORKER)]
                numbers = [(environment.peek(name), None), *others]
                environment.put(self.js.it, Const(name), join_paths(numbers, None, place))

    def _load_variables(self, names: list[str], prefix: str = "") -> None:
        for name in names:
            dotenv.load(self.js, Const(machine.absolute(inside(self.lane.root, name))), prefix=prefix)

    def load_set_up(self, path: str) -> None:
        """What comes before a test file, or before the first of those that share the process."""
        js, runner = self.js, self.launch.runner
        js.it.doubt, self.teardowns = self._doubt_about(path), []
        self.node.mocking.jest_ways = (REQUIRE,) if self._is_native_esm(path) else BOTH
        js.modules.are_compiled = runner in ("vitest", "bun") or (runner == "jest" and not self._is_native_esm(path))
        self._enter_browser(path)
        self._enter_environment()
        for specifier in self.lane.setup_files:
            exports = Setting(js, self.node.preload(specifier, self.lane.root))
            if runner == "jest" and isinstance(exports.value, Function):
                call(exports)
            if runner == "mocha" and not isinstance(exports.value, (External, Unknown)):
                self._add_root_hooks(exports)
        js.settle()

    def _is_native_esm(self, path: str) -> bool:
        resolver = self.node.codebase.shared(Resolver)
        scripts = (line for package in resolver.manifests.around(path) for line in package.scripts.values())
        return resolver.is_esm(path) and any("experimental-vm-modules" in line for line in scripts)

    def _add_root_hooks(self, exports: Setting) -> None:
        call(exports["mochaGlobalSetup"])
        self.teardowns.append(lambda: call(exports["mochaGlobalTeardown"]))
        hooks = exports["mochaHooks"]
        for name, given in (Setting(self.js, call(hooks)) | hooks).entries:
            for hook in given.elements if name in HOOKS else ():
                self.execution.collector.add_hook(HOOKS[name], Fixtures(), Arguments([hook.value]))

    def _enter_browser(self, path: str) -> None:
        js, chosen = self.js, CHOSEN_ENVIRONMENT.findall(self.node.codebase.content(path))
        name = chosen[0].decode(errors="replace") if chosen else self.lane.environment or ""
        if any(browser in name for browser in BROWSERS):
            for word in _OF_A_BROWSER:
                js.put(js.globals, word, js.it.unknown("it belongs to the browser", doubtful=True, truth=True))
            for word in ("window", "self"):
                js.put(js.globals, word, js.globals)

    def _enter_environment(self) -> None:
        """Only one of the project's own can get to its code."""
        js, lane = self.js, self.lane
        found = lane.environment and self.node.codebase.shared(Resolver).named(lane.environment, lane.root)
        if not found or found.kind != "source":
            return
        with self.node.mocking.modules.outside_the_tests():
            exports = Setting(js, js.modules.load(found))
            if self.launch.runner == "jest":
                self._enter_jest_environment((exports["default"] | exports).value)
            else:
                made = Setting(js, call(exports["default"]["setup"], js.globals, js.object()))
                self.teardowns.append(lambda: call(made["teardown"], js.globals))

    def _enter_jest_environment(self, cls: Value) -> None:
        """It runs outside the sandbox, so that what it writes to its own `process.env` doesn't get to the tests."""
        js, variables = self.js, self.js.process.environment
        before, given = dict(variables.slots), js.it.unknown("Jest chooses this argument", truth=True)
        made = Setting(js, js.construct(cls, given, given))

        def invoke(name: str) -> None:
            js.wait(js.apply(made[name].value, this=made.value))

        invoke("setup")
        if not made["handleTestEvent"].is_absent:
            cause = Cause("Jest calls it for each event", js.it.place())
            libraries.may_call(js.it, [BoundFunction(made["handleTestEvent"].value, made.value)], cause)
        for key in {**variables.slots, **before}:
            js.it.heap.write(variables, key, before.get(key, MISSING))
        for name, value in made["global"].entries:
            if name not in ("process", "global"):
                js.put(js.globals, name, value.value)
        for name, value in made["global"]["process"]["env"].entries:
            js.put(js.environment, name, value.value)
        self.teardowns.append(lambda: invoke("teardown"))

    def _doubt_about(self, path: str) -> Cause | None:
        remedy = "If it never runs with the tests, leave it out with the runner's options or with `exclude`."
        return Cause(f"{path} {self.launch.doubt}", Place(path, 1), remedy) if self.launch.doubt else self.parent.doubt

    def load(self, path: str) -> None:
        js, collector, launch = self.js, self.execution.collector, self.launch
        js.it.doubt = doubt = self._doubt_about(path)
        self.node.in_source_tests = {path: self._runner_exports}
        if launch.runner == SCRIPT:
            exports = self.node.run_script(path, [Const(word) for word in launch.command.operands])
        else:
            exports = js.modules.load_file(path, as_main=launch.runner == "node")
        if "exports" in self.lane.switches:
            declare_exported(collector, exports)
        if launch.calls_exports and doubt is not None:
            libraries.may_call(js.it, callbacks_in(js.it, [exports]), doubt)
        self._hand_over_test_classes(path)
        collector.finish()
        js.settle()

    def _hand_over_test_classes(self, path: str) -> None:
        """A library's decorators, such as `@suite` and `@test`, may make tests of a class's methods."""
        scope = self.js.modules.scope_of(path)
        held = [each for each in scope.slots.values() if isinstance(each, Class)] if scope else []
        marked = [each for each in held if DECORATED_BY_LIBRARIES in each.slots]
        cause = Cause("a library's decorator may make a test of it", Place(path, 1))
        libraries.may_call(self.js.it, marked, cause)

    def _before_each(self) -> None:
        mocking, switches = self.node.mocking, self.lane.switches
        if "resetModules" in switches:
            mocking.reset_modules()
        if switches & {"resetMocks", "mockReset"}:
            mocking.mocks.reset_all()
        if "restoreMocks" in switches:
            mocking.mocks.restore_all()
        if "unstubEnvs" in switches:
            mocking.unstub_variables()
        if "unstubGlobals" in switches:
            mocking.unstub_globals()


def step(node: Node, launch: Launch, targets: int, action: Callable[[], object], entry: str | None = None) -> Ending:
    """Something that the runner does outside any test file."""
    trace = (Step(Place(launch.config, 1), f"{launch.runner} starts"),) if launch.config else ()
    return node.step(entry or str(launch), trace, targets, action, is_whole=False)


def set_variables(node: Node, variables: dict[str, str], launch: Launch) -> None:
    for name, text in variables.items():
        origin = Origin(launch.config, 1, f"{launch.runner} sets {name}") if launch.config else None
        node.js.process.environment.put(node.js.it, Const(name), Const(text, origin))


def call(function: Setting, *arguments: Value) -> Value:
    js = function.js
    return js.wait(
        js.it.each(function.value, lambda each: js.apply(each, *arguments) if is_function(each) else UNDEFINED)
    )
