"""A worker: it loads the set-up files and the test files, with fresh modules for each unless the runner shares them."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Protocol

from chroma_lint.engine.values import Arguments, Cause, Const, Function, Origin, Unknown, Value
from chroma_lint.javascript.libraries import dotenv
from chroma_lint.javascript.libraries.module_mocks import BOTH, REQUIRE
from chroma_lint.javascript.libraries.settings import Setting
from chroma_lint.javascript.runners.configuration import Lane, load_configuration, mode_of
from chroma_lint.javascript.runners.declarations import HOOKS, Group
from chroma_lint.javascript.runners.execution import Execution
from chroma_lint.javascript.runners.fixtures import Fixtures
from chroma_lint.javascript.runners.interface import install
from chroma_lint.javascript.runners.launches import Launch
from chroma_lint.javascript.runners.node import Node
from chroma_lint.javascript.runners.skips import Skips
from chroma_lint.javascript.semantics.objects import UNDEFINED, External, is_function
from chroma_lint.javascript.semantics.resolution import Resolver
from chroma_lint.javascript.semantics.resolution.manifests import inside
from chroma_lint.proof.driver import Driver, Ending
from chroma_lint.proof.run import Run
from chroma_lint.results import Place, Step
from chroma_lint.system import machine

_MOCKS_OR_SKIPS = re.compile(rb"[mM]ock|\.skip|\.todo|\bx(it|test|describe)\(")
_WORKER_VARIABLES = {
    "vitest": {"VITEST_POOL_ID": "1", "VITEST_WORKER_ID": "1"},
    "jest": {"JEST_WORKER_ID": "1"},
    "playwright": {"TEST_WORKER_INDEX": "0", "TEST_PARALLEL_INDEX": "0"},
    "node": {"NODE_TEST_CONTEXT": "child-v8"},
}


class Parent(Protocol):
    """The process that starts the workers."""

    run: Run
    launch: Launch
    skips: Skips
    main: Node
    doubt: Cause | None
    provided: Value


class Worker:
    def __init__(self, parent: Parent, lane: Lane) -> None:
        self.parent, self.lane, self.launch, self.run = parent, lane, parent.launch, parent.run
        self.node = Node(Driver(parent.run, parent.launch.directory))
        self.js, self.driver = self.node.js, self.node.driver
        self.execution = Execution(self.node, self.launch.runner, parent.skips)
        self.execution.before_each = self._before_each
        self._finally: list[Setting] = []

    def go(self, files: Sequence[str], support: int, done: set[Hashable]) -> None:
        """`done` holds what the run's other workers have covered."""
        reach, content = self.run.reach, self.node.codebase.content
        if step(self.node, self.launch, 0, self._start).raised is not None:
            return
        # The first file stands for the set-up files, and so does the first that neither mocks nor skips anything.
        plain = (path for path in files if self.lane.setup_files and not _MOCKS_OR_SKIPS.search(content(path)))
        standing = {files[0], next(plain, files[0])} if self.run.is_worth_running(support) else set()
        if "shared" in self.lane.switches:
            self._run_together(
                sorted(path for path in files if self._matters_to_others(path) or path in standing), support
            )
            return
        circumstances = self._circumstances()
        for path in files:
            if (path, circumstances) not in done and (path in standing or self.run.is_worth_running(reach.at(path))):
                done.add((path, circumstances))
                self._run_together([path], support)

    def _circumstances(self) -> Hashable:
        """Equal for two launches that set a test file up in the same way."""
        lane, process, config = self.lane, self.js.process, self.launch.config
        if lane.setup_files or lane.global_setup or (config and b"global" in self.node.codebase.content(config)):
            return self
        variables = frozenset((name, value.identity()) for name, value in process.environment.slots.items())
        options = (lane.aliases, tuple(lane.mock_roots), lane.switches, self.parent.doubt)
        return self.launch.runner, process.directory.identity(), variables, options

    def _matters_to_others(self, path: str) -> bool:
        content = self.node.codebase.content(path)
        may_set_up = re.search(rb"process\.env|dotenv|global|sinon|(^|\n)(before|setup)", content) is not None
        return may_set_up or self.run.is_worth_running(self.run.reach.at(path))

    def _start(self) -> None:
        js, node, lane, runner = self.js, self.node, self.lane, self.launch.runner
        node.inherit(self.parent.main)
        set_variables(node, _WORKER_VARIABLES.get(runner, {}), self.launch)
        if runner == "vitest":
            set_variables(node, {"MODE": mode_of(self.launch)}, self.launch)
            for name in dotenv.files_for_mode(mode_of(self.launch)):
                dotenv.load(js, Const(machine.absolute(inside(lane.root, name))), prefix="VITE_")
        for name, value in lane.variables.items():
            js.put(js.environment, name, value)
        js.modules.aliases = lane.aliases
        modules = node.mocking.modules
        modules.roots, modules.mocks_everything = list(lane.mock_roots), "automock" in lane.switches
        modules.mocks_packages_unasked = node.mocks_reach_libraries = runner == "jest"
        node.mocking.mocks.resets_to_first = runner == "vitest"
        install(self.execution, self.parent.provided)
        if runner == "playwright":
            load_configuration(node, self.launch)

    def _run_together(self, paths: Sequence[str], support: int) -> None:
        if not paths:
            return
        collector = self.execution.collector
        collector.group = root = Group()
        with self.driver.apart():
            self.node.mocking.jest_ways = (REQUIRE,) if self._is_native_esm(paths[0]) else BOTH
            if step(self.node, self.launch, support | self.run.reach.at(paths[0]), self._load_set_up, paths[0]).raised:
                return
            for path in paths:
                self.run.progress(path)
                action = partial(self._load, path)
                if self.node.step(path, (), self.run.reach.at(path), action).raised is not None:
                    return
            self.execution.run(root)
            for teardown in self._finally:
                step(self.node, self.launch, support, partial(call, teardown))

    def _is_native_esm(self, path: str) -> bool:
        resolver = self.node.codebase.shared(Resolver)
        scripts = (line for package in resolver.manifests.around(path) for line in package.scripts.values())
        return resolver.is_esm(path) and any("experimental-vm-modules" in line for line in scripts)

    def _load_set_up(self) -> None:
        js, collector = self.js, self.execution.collector
        js.it.doubt, self._finally = self.parent.doubt, []
        for specifier in self.lane.setup_files:
            exports = Setting(js, self.node.preload(specifier, self.lane.root))
            if self.launch.runner == "jest" and isinstance(exports.value, Function):
                call(exports)
            if self.launch.runner == "mocha" and not isinstance(exports.value, (External, Unknown)):
                call(exports["mochaGlobalSetup"])
                self._finally.append(exports["mochaGlobalTeardown"])
                hooks = exports["mochaHooks"]
                for name, given in (Setting(js, call(hooks)) | hooks).entries:
                    for hook in given.elements if name in HOOKS else ():
                        collector.add_hook(HOOKS[name], Fixtures(), Arguments([hook.value]))
        js.settle()

    def _load(self, path: str) -> None:
        self.js.it.doubt = self.parent.doubt
        self.js.modules.load_file(path, as_main=self.launch.runner == "node")
        self.execution.collector.finish()
        self.js.settle()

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
