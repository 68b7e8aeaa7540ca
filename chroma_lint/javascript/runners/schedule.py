"""Which tests of a job run after which: each as if it came first and then all in turn, or as the job's order says."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial

from chroma_lint.engine.effort import OUT_OF_FUEL
from chroma_lint.engine.journal import SharedCell, journal
from chroma_lint.engine.values import MISSING, Cause, Value
from chroma_lint.javascript.runners.declarations import Callback, Group
from chroma_lint.javascript.runners.execution import Execution
from chroma_lint.javascript.runners.group_hooks import GroupHooks
from chroma_lint.javascript.runners.overlaps import Overlap, Passage, overlaps_of
from chroma_lint.proof.putting_off import leave_open
from chroma_lint.proof.reach import SITES
from chroma_lint.proof.records import IN_ORDER, SET_UP, Job

Test = tuple[Group, Callback]
_STEPS_IN_ORDER = 150_000


class Schedule:
    """For the tests below one root."""

    def __init__(self, execution: Execution, job: Job, root: Group) -> None:
        self.execution, self.job, self.root = execution, job, root
        self.driver, self.js = execution.driver, execution.js
        self._tests = {f"{execution.name(*test)} ({index})": test for index, test in enumerate(root.tests())}
        self._names = {id(test): name for name, (_, test) in self._tests.items()}
        self._leaves_changes = False
        """Some test leaves shared state changed."""
        self._hooks = GroupHooks()
        self._last_step, self._done_in_order = sys.maxsize, set[int]()
        self._passages: dict[int, Passage] = {}
        self._is_asked_in_order = job.only is not None and any(IN_ORDER in name for name in job.only)

    def go(self) -> None:
        job = self.job
        if job.order.before:
            chosen = (group for name, (group, _) in self._tests.items() if self._is_chosen(name))
            for group in {id(group): group for group in chosen}.values():
                self._run_after_others(group)
            return
        with self.driver.apart():
            self._run_group(self.root, {}, in_order=False)
        may_differ = self._leaves_changes and len(self._tests) > 1 and job.only is None and job.watched is None
        if self._is_asked_in_order or may_differ:
            self._run_in_order()

    def _run_in_order(self) -> None:
        """It is the quickest way to a leak. The search through all orders covers it, but for the hooks of groups."""
        run = self.driver.run
        if not self._is_asked_in_order:
            self._last_step = -1 if self.js.branching.is_spent else run.steps + _STEPS_IN_ORDER
        self._run_group(self.root, {}, in_order=True)
        for name, (group, test) in self._tests.items() if run.steps > self._last_step else ():
            reads = self._passages[id(test)].reads if id(test) in self._passages else ()
            if id(test) not in self._done_in_order and (left := self._hooks.sites_left_for(group, reads)) is not None:
                cause = Cause("the tests before it take too many steps to follow in their order", test.place)
                leave_open(run, name + IN_ORDER, self.execution.targets(group, test) | left, cause)

    def _is_chosen(self, name: str) -> bool:
        return name not in self.job.left_out and (self.job.only is None or name in self.job.only)

    def _run_group(self, group: Group, by_hooks: dict[SharedCell, Value], *, in_order: bool) -> None:
        """`by_hooks` has what the first hooks of the groups around it have overwritten."""
        if next(iter(group.tests()), None) is None or self.driver.run.steps > self._last_step:
            return
        with journal.page(carried_over=True):
            has_started = self.execution.enter(group)
            by_hooks = journal.writes | by_hooks
            if group is not self.root and not in_order:
                self._leaves_changes |= bool(journal.writes)
                self._hooks.note(group)
        for member in group.members if has_started else ():
            with nullcontext() if in_order else self.driver.apart():
                if isinstance(member, Group):
                    with journal.page(carried_over=True):
                        self._run_group(member, by_hooks, in_order=in_order)
                elif self.driver.run.steps > self._last_step:
                    return
                elif in_order:
                    self._record_in_order(group, member)
                elif self._is_chosen(self._names[id(member)]):
                    self._record_alone(group, member, by_hooks)
                elif self._is_asked_in_order:
                    self._pass_through(group, member)
        if in_order:
            self.execution.leave([group])
        elif not has_started:
            with self.driver.apart():
                self.execution.leave(group.lineage)
        elif group is self.root or "beforeAll" in group.hooks:
            self._record_overlaps(group)

    def _run_noting_states(self, group: Group, test: Callback) -> None:
        jobs = self.js.jobs
        with jobs.interleaving.recording() as history:
            self.execution.run_test(group, test)
        history.note()
        late_reads = {(id(slots), key) for work in jobs.overtaking.unfinished() for slots, key in work.read}
        self._passages[id(test)] = Passage(
            test, history.states, jobs.interleaving.late_writes(), late_reads, journal.reads
        )

    def _pass_through(self, group: Group, test: Callback) -> None:
        """Off the record."""
        self.driver.record(SET_UP, self.execution.targets(group, test), partial(self._run_noting_states, group, test))
        self.driver.run.check_steps()

    def _record_overlaps(self, around: Group) -> None:
        """Once for each group whose hooks may make the objects that its tests share."""
        if (self.job.only is not None and not self._is_asked_in_order) or self.job.watched is not None:
            return
        tests = [(group, test) for group, test in around.tests() if id(test) in self._passages]
        everyone = [self._passages[id(test)] for _, test in tests]
        if not any(map(Passage.may_overlap, everyone)):
            return
        for group, test in tests:
            targets = self.execution.targets(group, test)
            found = overlaps_of(self._passages[id(test)], everyone, self.js.process.environment)
            for index, overlap in enumerate(found if targets & self.driver.run.unsettled & SITES else ()):
                run = partial(self._run_in_overlap, group, test, overlap, len(around.lineage))
                with self.driver.apart():
                    draft = self.driver.record(
                        f"{self._names[id(test)]}{IN_ORDER} or beside it ({index})", targets, run
                    )
                draft.reads = set()
                self.driver.run.keep(draft)

    def _run_in_overlap(self, group: Group, test: Callback, overlap: Overlap, entered: int) -> None:
        execution = self.execution
        if not all(execution.enter(each) for each in group.lineage[entered:]):
            return
        if overlap.is_afterwards:
            execution.run_test(group, test)
        with self.js.jobs.interleaving.among(overlap.states, overlap.cause):
            (execution.let_late_work_run if overlap.is_afterwards else execution.run_test)(group, test)

    def _record_alone(self, group: Group, test: Callback, by_hooks: dict[SharedCell, Value]) -> None:
        def run() -> None:
            self._run_noting_states(group, test)
            self.note_writes()
            self.execution.leave(group.lineage)
            self.execution.tear_down()
            # What its groups' hooks leave behind, beyond the file's own variables, stands as the test's.
            journal.writes.update(
                {cell: old for cell, old in by_hooks.items() if cell[0].maker.home != test.place.path}
            )
            self.note_writes()

        self.driver.run.keep(self.driver.record(self._names[id(test)], self.execution.targets(group, test), run))

    def _record_in_order(self, group: Group, test: Callback) -> None:
        name, run = self._names[id(test)] + IN_ORDER, partial(self.execution.run_test, group, test)
        draft = self.driver.record(name, self.execution.targets(group, test), run)
        self.execution.end_late_work()
        draft.reads = set()  # Other orders start from its first record.
        journal.writes.update(draft.written)
        if OUT_OF_FUEL in draft.notes and not draft.events and not self._is_asked_in_order:
            self._last_step = -1
        else:
            self.driver.run.keep(draft)
            self._done_in_order.add(id(test))

    def note_writes(self) -> None:
        self.driver.run.note_writes(self.js.it.skipped, self._is_lasting)

    def _is_lasting(self, cell: SharedCell, old: Value, new: Value) -> bool:
        (slots, key), js, mocks = cell, self.js, self.execution.node.mocking.mocks
        if slots is js.modules.registry.slots:  # The journal notes how each module turned out.
            self._leaves_changes = True
            return old is not MISSING
        environment = js.process.environment
        if slots is environment.slots and environment.is_unset(old) and environment.is_unset(new):
            return False
        self._leaves_changes = True
        if slots is js.process.files.slots and "%temp" in str(key):
            return js.process.is_shared_temporary(key)
        return not any(slots is each.slots for each in mocks.registries)

    def _run_after_others(self, group: Group) -> None:
        """An earlier test runs within the groups that it shares with these."""
        earlier, lineage = self._earlier(), group.lineage
        with self.driver.apart(), journal.page(carried_over=True):
            for depth, around in enumerate(lineage, 1):
                if not self.execution.enter(around):
                    return
                self._run_earlier([each for each in earlier if _shared(each[0].lineage, lineage) == depth], depth)
            for test in group.members:
                if isinstance(test, Callback) and self._is_chosen(self._names[id(test)]):
                    with self.driver.apart():
                        self._record_alone(group, test, {})

    def run_before_another_file(self) -> None:
        if (earlier := self._earlier()) and self.execution.enter(self.root):
            self._run_earlier(earlier, 1)
            self.execution.leave([self.root])

    def _earlier(self) -> list[Test]:
        return [self._tests[each.name] for each in self.job.order.before if each.name in self._tests]

    def _run_earlier(self, tests: Sequence[Test], entered: int) -> None:
        """What they do themselves is on record from their own job."""

        def visit(group: Group, test: Callback) -> None:
            inner = group.lineage[entered:]
            if all(self.execution.enter(each) for each in inner):
                self.execution.run_test(group, test)
            self.execution.leave(inner)
            self.execution.end_late_work()

        for group, test in tests:
            run = partial(self._off_the_record, partial(visit, group, test))
            if self.job.order.is_certain:
                run()
            else:
                reason = f"{self.execution.name(group, test)} may run first, and leaves a change behind"
                self.driver.perhaps(run, Cause(reason, test.place, "Have each test undo what it changes."))

    def _off_the_record(self, action: Callable[[], object]) -> None:
        draft = self.driver.record(SET_UP, 0, action)
        journal.writes.update(draft.written)
        journal.notes |= draft.notes


def _shared(one: Sequence[Group], other: Sequence[Group]) -> int:
    return sum(mine is theirs for mine, theirs in zip(one, other, strict=False))
