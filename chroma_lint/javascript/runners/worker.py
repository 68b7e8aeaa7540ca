"""A worker: it loads the set-up files and the test files, with fresh modules for each unless the runner shares them."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from functools import partial

from chroma_lint.javascript.runners.configuration.lanes import Lane
from chroma_lint.javascript.runners.declarations import Group
from chroma_lint.javascript.runners.launches import SCRIPT
from chroma_lint.javascript.runners.sandbox import Parent, Sandbox, step

_MOCKS_OR_SKIPS = re.compile(rb"[mM]ock|\.skip|\.todo|\bx(it|test|describe)\(")


class Worker:
    def __init__(self, parent: Parent, lane: Lane) -> None:
        self.parent, self.lane, self.launch, self.run = parent, lane, parent.launch, parent.run
        self.sandbox = Sandbox(parent, lane)
        self.node, self.execution = self.sandbox.node, self.sandbox.execution
        self.js, self.driver = self.node.js, self.node.driver

    def go(self, files: Sequence[str], support: int, done: set[Hashable]) -> None:
        """`done` holds what the run's other workers have covered."""
        reach, content = self.run.reach, self.node.codebase.content
        if step(self.node, self.launch, 0, self.sandbox.start).raised is not None:
            return
        # The first file stands for the set-up files, and so does the first that neither mocks nor skips anything.
        plain = (path for path in files if self.lane.set_up_for_each_file and not _MOCKS_OR_SKIPS.search(content(path)))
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
        is_set_up = lane.set_up_for_each_file or lane.global_setup or self.launch.runner == SCRIPT
        if is_set_up or (config and b"global" in self.node.codebase.content(config)):
            return self
        variables = frozenset((name, value.identity()) for name, value in process.environment.slots.items())
        options = (lane.aliases, tuple(lane.mock_roots), lane.switches, self.parent.doubt, self.launch.doubt)
        return self.launch.runner, process.directory.identity(), variables, options

    def _matters_to_others(self, path: str) -> bool:
        content = self.node.codebase.content(path)
        may_set_up = re.search(rb"process\.env|dotenv|global|sinon|(^|\n)(before|setup)", content) is not None
        return may_set_up or self.run.is_worth_running(self.run.reach.at(path))

    def _run_together(self, paths: Sequence[str], support: int) -> None:
        if not paths:
            return
        collector = self.execution.collector
        collector.group = root = Group()
        with self.driver.apart():
            set_up = partial(self.sandbox.load_set_up, paths[0])
            if step(self.node, self.launch, support | self.run.reach.at(paths[0]), set_up, paths[0]).raised:
                return
            for path in paths:
                self.run.progress(path)
                action = partial(self.sandbox.load, path)
                if self.node.step(path, (), self.run.reach.at(path), action).raised is not None:
                    return
            self.execution.run(root)
            for teardown in self.sandbox.teardowns:
                step(self.node, self.launch, support, teardown)
