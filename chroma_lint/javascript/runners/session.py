"""One run of a runner: its configuration, its global set-up, and its workers."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

from chroma_lint.engine import libraries
from chroma_lint.engine.effort import EXACT
from chroma_lint.engine.footprint import Trait
from chroma_lint.engine.joins import join
from chroma_lint.engine.keepers import callbacks_in
from chroma_lint.engine.values import Cause, Const, Unknown, Value, options
from chroma_lint.javascript.libraries.children import Child
from chroma_lint.javascript.libraries.mock_apis import Api
from chroma_lint.javascript.libraries.settings import Setting
from chroma_lint.javascript.runners.configuration import files as configuration_files
from chroma_lint.javascript.runners.configuration import lanes_of
from chroma_lint.javascript.runners.configuration.lanes import Lane
from chroma_lint.javascript.runners.confines import Confines
from chroma_lint.javascript.runners.execution import Execution
from chroma_lint.javascript.runners.interface import install
from chroma_lint.javascript.runners.launches import Launch
from chroma_lint.javascript.runners.node import Node
from chroma_lint.javascript.runners.sandbox import call, set_variables, step
from chroma_lint.javascript.runners.skips import Skips
from chroma_lint.javascript.runners.worker import Worker
from chroma_lint.javascript.semantics.objects import UNDEFINED, argument
from chroma_lint.proof.driver import Driver
from chroma_lint.proof.records import Job
from chroma_lint.proof.run import Run
from chroma_lint.results import Place
from chroma_lint.system import machine

_EARLY_VARIABLES = {
    "vitest": {"VITEST": "true", "TEST": "true", "NODE_ENV": "test"},
    "jest": {"NODE_ENV": "test"},
    "bun": {"NODE_ENV": "test"},
}
"""Those that a runner sets before it reads its configuration."""


class Session:
    def __init__(self, run: Run, launch: Launch, passed: Collection[Place] = ()) -> None:
        self.run, self.launch = run, launch
        self.skips = Skips(run, passed)
        self.main = Node(Driver(run, launch.directory))
        self.has_started = False
        self.doubt: Cause | None = None
        """Why the configuration isn't known."""
        self.provided = self.main.js.object()
        """What Vitest's global set-up provides to the tests."""
        self._teardowns: list[Value] = []
        self._targets = 0

    def configure(self) -> list[Lane]:
        launch, js, lanes = self.launch, self.main.js, list[Lane]()
        if launch.runner == "playwright":
            install(Execution(self.main, launch.runner, self.skips), self.provided)

        def read() -> None:
            set_variables(self.main, _EARLY_VARIABLES.get(launch.runner, {}), launch)
            self.main.apply_options(launch.command)
            config = configuration_files.load(js, launch.config, launch)
            unknown = next((each for each in options(config.value) if isinstance(each, Unknown)), None)
            if unknown is not None:
                reason = f"the configuration in {launch} isn't known: {unknown.cause.reason}"
                self.doubt = Cause(reason, unknown.cause.place, "Export the options as a plain object.")
            else:
                lanes.extend(lanes_of(config, launch))

        self.run.budget = EXACT  # All else hangs on the configuration.
        ending = step(self.main, launch, self._targets, read)
        self.run.budget = None
        self.has_started = ending.raised is None
        if ending.gave_up:
            self.doubt = Cause(f"the configuration in {launch} can't be read", Place(str(launch), 1))
        found = lanes or lanes_of(Setting(js, UNDEFINED), launch)
        is_known = self.doubt is None and self.has_started and not js.process.read_ambient
        return [replace(lane, is_known=lane.is_known and is_known) for lane in found]

    def go(self, job: Job, support: int, confines: Confines) -> int:
        """Gives the number of tests. `support` is what the files that aren't tests may reach."""
        files = job.files
        self._targets = support | self.run.reach.within(files)
        lanes = self.configure()
        if not self.has_started or step(self.main, self.launch, self._targets, partial(self._set_up, lanes)).raised:
            return 0
        tests = 0
        given = {path for path in files if not any(lane.takes(path) for lane in lanes)}
        for lane in lanes:
            taken = [path for path in files if lane.takes(path) or (lane is lanes[0] and path in given)]
            if taken:
                tests += Worker(self, lane, job, confines).go(taken, support)
        if self.run.reach.whole(files).traits & (Trait.WRITES_FILES | Trait.REMOVES_FILES):
            cause = Cause("the tests may have changed the file", Place(files[0], 1))
            self.main.js.it.outside.forget_files(Unknown(cause, doubtful=True))
        step(self.main, self.launch, support, partial(self._tear_down, lanes))
        return tests

    def _set_up(self, lanes: Sequence[Lane]) -> None:
        js = self.main.js
        js.it.doubt = self.doubt
        project = Api({"provide": lambda given: js.it.set_item(self.provided, argument(given, 0), argument(given, 1))})
        for lane in lanes:
            js.modules.aliases = lane.aliases
            for name, value in lane.provided.items():
                js.put(self.provided, name, join([self.provided.slots.get(name, value), value]))
            cause = Cause(f"{self.launch.runner} may call what its configuration holds", Place(str(self.launch), 1))
            libraries.may_call(js.it, callbacks_in(js.it, [lane.options]), cause)
            for server in lane.servers:
                for line in server["command"].texts:
                    directory = server["cwd"] | Setting(js, Const(machine.absolute(lane.root)))
                    self.main.spawn(Child(line, directory, server["env"], extends_environment=True))
            for specifier in lane.global_setup:
                exports = Setting(js, self.main.preload(specifier, lane.root))
                result = call(exports["setup"] | exports["globalSetup"] | exports["default"] | exports, project)
                self._teardowns += [result, (exports["teardown"] | exports["globalTeardown"]).value]
        js.settle()

    def _tear_down(self, lanes: Sequence[Lane]) -> None:
        js = self.main.js
        for lane in lanes:
            for specifier in lane.global_teardown:
                exports = Setting(js, self.main.preload(specifier, lane.root))
                call(exports["default"] | exports)
        for teardown in self._teardowns:
            call(Setting(js, teardown))
        js.settle()
