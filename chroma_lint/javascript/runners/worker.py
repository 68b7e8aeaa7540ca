"""A worker: it loads the set-up files and the test files, with fresh modules for each unless the runner shares them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from chroma_lint.engine.journal import journal
from chroma_lint.javascript.runners.configuration.lanes import Lane
from chroma_lint.javascript.runners.confines import Confines
from chroma_lint.javascript.runners.declarations import Group
from chroma_lint.javascript.runners.launches import Launch
from chroma_lint.javascript.runners.sandbox import Parent, Sandbox, step
from chroma_lint.javascript.runners.schedule import Schedule
from chroma_lint.proof.driver import Ending
from chroma_lint.proof.reach import NEEDS_NO_SITE, REMOVAL, REMOVAL_BY_A_TEST
from chroma_lint.proof.records import SET_UP, Job


def reuses_process(launch: Launch, lane: Lane) -> bool:
    """Whether a worker goes from one file to the next with the same variables, and mostly the same modules."""
    return launch.runner in ("playwright", "bun") or "one process" in lane.switches


class Worker:
    def __init__(self, parent: Parent, lane: Lane, job: Job, confines: Confines) -> None:
        self.job, self.confines = job, confines
        self.lane, self.launch, self.run = lane, parent.launch, parent.run
        self.sandbox = Sandbox(parent, lane)
        self.node, self.execution = self.sandbox.node, self.sandbox.execution
        self.node.js.modules.notes_all_outcomes = self._is_reused = reuses_process(self.launch, lane)

    def go(self, files: Sequence[str], support: int) -> int:
        """Gives the number of tests."""
        if step(self.node, self.launch, 0, self.sandbox.start).raised is not None:
            return 0
        batches = [files] if "shared" in self.lane.switches else [[path] for path in files]
        return sum(self._run_together(paths, support) for paths in batches)

    def _run_together(self, paths: Sequence[str], support: int) -> int:
        collector = self.execution.collector
        collector.group = root = Group(is_concurrent="concurrent" in self.lane.switches, reruns=self.lane.reruns)
        with self.node.driver.apart():
            set_up = partial(self.sandbox.load_set_up, paths[0])
            # After half a set-up, a test might seem to lack its mocks. The gap stands for all the tests.
            targets = support | self.run.reach.within(paths)
            others = dict.fromkeys(each.path for each in self.job.order.before if each.path not in paths)
            starts_afresh = "one process" in self.lane.switches
            for other in others if starts_afresh else ():
                self._run_other_file(other, Group(), afresh=True)
            collector.group = root
            if step(self.node, self.launch, targets, set_up, paths[0]) != Ending():
                return 0
            for other in () if starts_afresh else others:
                self._run_other_file(other, root)
            collector.group = root
            for path in paths:
                action = partial(self.sandbox.load, path)
                if self.node.step(path, (), self.run.reach.within(paths[paths.index(path) :]), action) != Ending():
                    return 0
            schedule = Schedule(self.execution, self.job, root)
            if self._is_reused:
                schedule.note_writes()
            self._confine(targets)
            self.execution.tear_down = partial(self._tear_down, support)
            self.execution.behind_tear_down = support if self.sandbox.teardowns else 0
            if not self.execution.is_idle():
                schedule.go()
            self.execution.possible, self.node.js.it.possible = lambda: -1, -1
            self._tear_down(support)
            self.node.driver.note_changed_files()
        return len(list(root.tests()))

    def _tear_down(self, support: int) -> None:
        for teardown in self.sandbox.teardowns:
            step(self.node, self.launch, support, teardown)

    def _confine(self, targets: int) -> None:
        """Where other files share the process, what the tests leave behind matters all the same."""
        if not self.job.runs_all:
            self.execution.possible = partial(self.confines.targets, self.node)
        if not self._is_reused:
            self.execution.deletions = targets & self.run.unsettled & (REMOVAL | REMOVAL_BY_A_TEST | NEEDS_NO_SITE)

    def _run_other_file(self, path: str, root: Group, *, afresh: bool = False) -> None:
        """It has the hooks of the set-up files too. `afresh`, it has its own copy of them, and of every module."""
        hooks = {kind: list(each) for kind, each in root.hooks.items()}
        self.execution.collector.group = own = Group(hooks=hooks, reruns=root.reruns)
        with self.run.recording(SET_UP, 0) as draft:
            if afresh:
                step(self.node, self.launch, 0, partial(self.sandbox.load_set_up, path), path)
            if self.node.step(path, (), 0, partial(self.sandbox.load, path)) == Ending():
                Schedule(self.execution, self.job, own).run_before_another_file()
            if afresh:
                step(self.node, self.launch, 0, self.node.mocking.start_afresh, path)
        journal.writes.update(draft.written)
        journal.notes |= draft.notes
