"""One job of a Python suite: a file is collected, and each of its tests that may matter runs from that state."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial, reduce
from operator import or_

from chroma_lint.engine.footprint import Footprint, Kind, Trait
from chroma_lint.engine.holdings import reach_of
from chroma_lint.engine.inspection import Inspection, inspected
from chroma_lint.engine.joins import is_number, join
from chroma_lint.engine.journal import OF_A_FIXTURE, Maker, SharedCell, SharedSlots, journal
from chroma_lint.engine.keepers import within
from chroma_lint.engine.values import MISSING, Bound, Cause, Function, Obj, Unknown, Value, options
from chroma_lint.engine.watching import changes_watched_state
from chroma_lint.proof.driver import MAX_TRIES, Driver
from chroma_lint.proof.putting_off import put_off
from chroma_lint.proof.reach import (
    DESTRUCTION,
    REMOVAL,
    REMOVAL_BY_A_TEST,
    SITES,
    with_a_client_only,
)
from chroma_lint.proof.records import END_OF_RUN, SET_UP, Job
from chroma_lint.proof.run import Run
from chroma_lint.python.libraries.primitives import underlying_function
from chroma_lint.python.runners.collecting import Test
from chroma_lint.python.runners.config import parents
from chroma_lint.python.runners.discovery import Discovery, Suite
from chroma_lint.python.runners.execution import end_scopes, run_test
from chroma_lint.python.runners.items import Fixture
from chroma_lint.python.runners.session import Session

_OF_THE_RUNNER = ("config", "session")
_ENDS_OF_A_CLASS, _ENDS_OF_A_MODULE = ("tearDownClass", "teardown_class"), ("tearDownModule", "teardown_module")
CASES_PER_GLANCE = 3
_STEPS_FOR_FUNCTIONS = 20_000
"""For inspecting those that one test leaves behind. Any further one counts as changing what others read."""
_OPAQUE = Trait.LOADS_ANYTHING | Trait.TRIES_ANY_FILE


def run_job(run: Run, job: Job, suite: Suite, discovery: Discovery) -> int:
    """Gives the number of the file's tests."""
    session = run.kept(job.suite, lambda: Session(Driver(run, suite.config.directory), suite, discovery))
    session.start_afresh()
    session.py.process.replays.is_on = True
    with session.driver.apart(), run.recording(SET_UP, 0) as set_up:
        run.keep(set_up)
        return _Schedule(session, job).go()


class _Schedule:
    def __init__(self, session: Session, job: Job) -> None:
        self.session, self.job, self.driver, self.run = session, job, session.driver, session.driver.run
        self.path = job.files[0]
        self._imported: set[Hashable] = set()
        """The names in `sys.modules` before the collection, or before the tests."""
        self._waiting_in_any_job = 0
        """How many plugins and handlers wait for the end, before the test modules add theirs."""
        self._earlier: list[Test] = []
        self._automatic: dict[tuple[Value, ...], Inspection] = {}
        self._set_ups: set[Hashable] = set()

    @cached_property
    def _of_packages(self) -> Footprint:
        """pytest imports some of the packages around a test only when the test runs."""
        packages = (f"{directory}/__init__.py" for directory in parents(self.path))
        return self.run.reach.on_loads(path for path in packages if path not in self.session.it.modules.slots)

    def go(self) -> int:
        session, run, reach = self.session, self.run, self.run.reach
        with journal.making(Maker("the runner")):
            collected = self._collect()
        run.draft.targets = reach.with_loads(reach.on_loads([self.path, *self.job.support])).targets
        self._note_writes()
        self.driver.note_changed_files()
        self._imported = set(dict.keys(session.py.imports.modules.slots))
        if collected is None:
            return 0
        for tries_left in reversed(range(MAX_TRIES)):
            with self.driver.apart():
                if self._run_tests(collected, may_stop=tries_left > 0):
                    break
            del run.drafts[1:]
        return len(collected.get(self.path, {}))

    def _finish(self) -> None:
        job, session, reach = self.job, self.session, self.run.reach
        is_asked_for = job.watched is None and not job.glance and (job.only is None or END_OF_RUN in job.only)
        waiting = session.waiting_for_the_end
        if is_asked_for and (job.ends_run or len(waiting) > self._waiting_in_any_job):
            support = reach.whole([*job.support, *(each.path for each in session.plugins)])
            targets = support.targets | reach.beyond_names(support.traits) | REMOVAL
            targets |= reduce(or_, map(reach_of, waiting), 0)
            self.run.keep(self.driver.record(END_OF_RUN, targets, self._end_run))

    def _end_run(self) -> None:
        self.session.finish()
        self.run.note_reads()

    def _run_tests(self, collected: dict[str, dict[str, Test]], *, may_stop: bool) -> bool:
        """False if the earlier tests have to run again, with more of their calls followed."""
        driver = self.driver
        found = (collected.get(each.path, {}).get(each.name) for each in self.job.order.before)
        self._earlier, self._automatic = list(filter(None, found)), {}
        try:
            for test in self._earlier:
                self._run_earlier(test)
                skips, needed = driver.it.skipped.items(), self.run.effort.needed
                driver.skipped_earlier = {cause: skip for cause, skip in skips if skip.function not in needed}
            for name, test in self._chosen(collected.get(self.path, {})):
                targets = self._worth_running(name, test)
                if targets is not None and not put_off(self.run, self.job, name, test.item.place, targets):
                    with driver.apart():
                        self.run.keep(
                            driver.record(name, targets, partial(self._run, replace(test, all_targets=targets)))
                        )
                    if may_stop and driver.has_to_start_over:
                        return False
            self._finish()
            return not (may_stop and driver.has_to_start_over)
        finally:
            driver.skipped_earlier = {}

    def _chosen(self, tests: dict[str, Test]) -> Iterable[tuple[str, Test]]:
        if not self.job.glance:
            return tests.items()
        lines = self.run.reach.lines_around(self.path, self.job.glance)
        return [(name, test) for name, test in tests.items() if test.item.place.line in lines][:CASES_PER_GLANCE]

    def _collect(self) -> dict[str, dict[str, Test]] | None:
        """Each file's tests by name, or None if the run ends before them."""
        session, order = self.session, self.job.order
        paths = sorted({self.path, *(each.path for each in order.before)}, key=session.suite.position)
        chains = (session.discovery.conftests_of(path, session.config) for path in paths)
        if not session.start() or not session.begin(list(dict.fromkeys(each for chain in chains for each in chain))):
            return None
        self._waiting_in_any_job = len(session.waiting_for_the_end)
        self.run.loaded_for_all = set(map(str, dict.keys(session.it.modules.slots)))
        self._imported = set(dict.keys(session.py.imports.modules.slots))
        modules = (path for path in paths if path not in session.suite.conftests and not session.is_ignored(path))
        collected = {path: dict(_by_name(session.collect(path))) for path in modules}
        return collected if session.end_collection() else None

    def _worth_running(self, name: str, test: Test) -> int | None:
        """The test's targets, if it has to run."""
        job, it = self.job, self.session.it
        if name in job.left_out or (job.only is not None and name not in job.only):
            return None
        it.effort, it.wanted = self.run.effort, self.run.unsettled
        inspection = self._inspect(self.session.collector.code_of(test), self._of_automatic_fixtures(test))
        if given := list(self._given_by_the_runner(test, inspection.footprint)):
            inspection = self._inspect(given, inspection)
        # The bases and decorators of its class belong to the file's own statements.
        traits = inspection.footprint.traits | self.run.reach.on_load(self.path).traits & _OPAQUE
        traits |= _OPAQUE if test.item.is_opaque else 0
        targets = inspection.targets | self.run.reach.beyond_names(traits)
        if traits & (Trait.LOADS_ANYTHING | Trait.RUNS_TEXT) and (texts := self.session.py.sites_in_text):
            targets |= sum(bit for bit, _ in texts) & self.run.reach.within([self.path, *job.support])
        if (example := test.item.doctest) is not None:
            targets |= self.run.reach.between(self.path, example.line, example.last_line)
        targets = targets if inspection.holds_resource else with_a_client_only(targets)
        targets |= DESTRUCTION if inspection.is_watched else 0
        targets |= self.session.py.overtaking.sites_at_stake(inspection)
        if job.watched is not None:
            with journal.page(carried_over=False):  # Each job asks anew, so this is no part of the set-up.
                is_writer = self._may_write_what_it_gets(test, inspection) or (
                    _may_write(inspection) and self._writes_anything_new(test)
                )
            return targets if is_writer else None
        is_wanted = targets & self.run.unsettled
        if is_wanted == REMOVAL_BY_A_TEST and not self.run.reach.at(self.path, test.item.place.line) & is_wanted:
            # Most often a fixture clears its temporary directory. One test shows what the same fixtures delete.
            is_wanted = self._is_first_with_its_set_up(test)
        return targets if is_wanted or job.only is not None or job.runs_all else None

    def _given_by_the_runner(self, test: Test, footprint: Footprint) -> Iterator[Value]:
        """The code that a test may find in its request's module, or in what a hook put into the configuration."""
        holders = [self.session.hooks.config, *([test.item.module] if footprint.attributes["module"] else [])]
        slots = (pair for each in holders if isinstance(each, Obj) for pair in dict.items(each.slots))
        return (held for name, held in slots if footprint.attributes[str(name)] and reach_of(held) & SITES)

    def _of_automatic_fixtures(self, test: Test) -> Inspection:
        """Each test's inspection goes on from it."""
        functions = tuple(each.function for each in test.fixtures if each.autouse)
        if functions not in self._automatic:
            # An earlier test may have left a way to a site in what a wide fixture gives.
            self._automatic[functions] = self._inspect([*functions, *self.session.lifetimes.held()])
        return self._automatic[functions]

    def _inspect(self, code: Sequence[Value], so_far: Inspection | None = None) -> Inspection:
        inspection = so_far.with_roots(code) if so_far else inspected(self.session.it, code, self._of_packages)
        self.run.steps += inspection.steps
        return inspection

    def _may_write_what_it_gets(self, test: Test, inspection: Inspection) -> bool:
        """What its fixtures give isn't there yet to be inspected."""
        watched, requested = self.run.effort.watched, self.session.collector.requested(test.item)
        homes = tuple(f"{OF_A_FIXTURE}{each.name} " for each in test.visible.closure(requested))
        if any(name.startswith(homes) for name in watched):
            return True
        footprint = inspection.footprint
        sees_runner = "pytestconfig" in requested or any(footprint.has(Kind.ATTRIBUTE, each) for each in _OF_THE_RUNNER)
        return sees_runner and any(footprint.has(Kind.ALTERS, name) for name in watched)

    def _writes_anything_new(self, test: Test) -> bool:
        """Where only its automatic fixtures write, one test stands for all that have the same."""
        requested = test.visible.closure(self.session.collector.requested(test.item))
        return _may_write(
            self._inspect(self.session.collector.code_of(replace(test, fixtures=requested)))
        ) or self._is_first_with_its_set_up(test)

    def _is_first_with_its_set_up(self, test: Test) -> bool:
        set_up = (
            test.item.classes,
            *(each.function for each in test.fixtures),
            *(each.instance for each in test.item.marks),
        )
        is_first = set_up not in self._set_ups
        self._set_ups.add(set_up)
        return is_first

    def _run(self, test: Test) -> None:
        session, waiting = self.session, len(self.session.waiting_for_the_end)
        run_test(session, test, "function")
        self._note_writes()
        if self._earlier and self._may_connect_in_a_wide_tear_down(test):
            self._run_earlier_ones_again()
        end_scopes(session, test, "package")
        self._note_writes()
        end_scopes(session, test, "session")
        if len(session.waiting_for_the_end) > waiting:
            session.finish()
        self.run.note_reads()

    def _may_connect_in_a_wide_tear_down(self, test: Test) -> bool:
        wide = [each.function for each in test.fixtures if each.scope != "function" and self._has_tear_down(each)]
        wide += [cls.find(name) for cls in test.item.classes for name in _ENDS_OF_A_CLASS]
        wide += [test.item.module.slots.get(name, MISSING) for name in _ENDS_OF_A_MODULE]
        return any(self.session.collector.targets_after_set_up(each) & self.run.unsettled & SITES for each in wide)

    def _has_tear_down(self, fixture: Fixture) -> bool:
        function = underlying_function(self.session.py, fixture.function)[0]
        takes_request = function is not None and any(each.name == "request" for each in function.node.parameters)
        return takes_request or (function is not None and function.node.is_generator)

    def _run_earlier_ones_again(self) -> None:
        """They may also come between a test and the end of its fixtures, whose set-up has undone their first run."""
        it, run = self.session.it, self.run
        skipped, wanted, budget = it.skipped, run.wanted, run.budget
        for test in self._earlier:
            self._run_earlier(test)
            skipped |= it.skipped
        it.skipped, run.wanted, run.budget = skipped, wanted, budget

    def _run_earlier(self, test: Test) -> None:
        """What it does itself is on record from its own job."""
        ends = "function" if test.item.module.path == self.path else "package"
        read: set[SharedCell] = set()

        def run() -> None:
            draft = self.driver.record(SET_UP, 0, partial(run_test, self.session, test, ends))
            journal.writes.update(draft.written)
            journal.notes |= draft.notes
            read.update(draft.reads)

        if self.job.order.is_certain:
            run()
        else:
            remedy = "Have each test undo what it changes, with monkeypatch or a fixture."
            cause = Cause(f"{test.item.name} may run first, and leaves a change behind", test.item.place, remedy)
            heap = self.session.it.heap
            position = heap.mark()
            self.driver.perhaps(run, cause)
            # It stands for all the tests that count as it does, however many of them run.
            for (obj, key), old in heap.before(position).items():
                value = obj.slots.get(key, MISSING)
                was_read = type(obj.slots) is SharedSlots and (obj.slots, key) in read
                if was_read and any(is_number(each) and each not in options(old) for each in options(value)):
                    heap.write(obj, key, join([value, Unknown(cause, doubtful=True)], cause))

    def _note_writes(self) -> None:
        it, before = self.session.it, self.session.it.spent.inspecting
        self.run.note_writes(it.skipped, self._is_lasting, partial(self._sites_upset_by, before + _STEPS_FOR_FUNCTIONS))
        self.run.draft.writes.update(dict.fromkeys(self.session.py.overtaking.left_running()))
        self.run.steps += it.spent.inspecting - before

    def _sites_upset_by(self, last_step: int, values: list[Value]) -> int:
        """Another test may have a function run by a skipped call, and so without reading the cell that holds it."""
        it = self.session.it
        held = within(it, values) if it.effort.watched else ()
        functions: list[Value] = [each for each in held if isinstance(each, (Function, Bound))]
        may_write = functions and (it.spent.inspecting > last_step or _may_write(inspected(it, functions)))
        return self.run.unsettled & SITES if may_write else 0

    def _is_lasting(self, cell: SharedCell, old: Value, new: Value) -> bool:
        (slots, key), imports, process = cell, self.session.py.imports, self.driver.process
        if slots is imports.modules.slots:
            return key in self._imported
        if slots is process.environment.slots:
            return not (process.environment.is_unset(old) and process.environment.is_unset(new))
        if slots is process.files.slots and "%temp" in str(key):
            return process.is_shared_temporary(key)
        return slots is not imports.path.slots


def _may_write(inspection: Inspection) -> bool:
    return bool(inspection.footprint.traits & Trait.LASTS) or changes_watched_state(inspection)


def _by_name(tests: Sequence[Test]) -> Iterator[tuple[str, Test]]:
    seen: dict[str, int] = {}
    for test in tests:
        name = test.item.name + test.item.suffix
        count = seen[name] = seen.get(name, 0) + 1
        yield name if count == 1 else f"{name} ({count})", test
