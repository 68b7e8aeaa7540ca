"""Running entry points in one process: the fuel that each gets, and the state that it starts from."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial

from chroma_lint.engine.effort import BRIEF, CUT_SHORT, OUT_OF_FUEL, QUICK, Budget, OutOfFuel
from chroma_lint.engine.exceptions import FAILED_AT, RAISED_AT, places_marked
from chroma_lint.engine.flow import Frame, Raised
from chroma_lint.engine.heap import OF_LIBRARIES
from chroma_lint.engine.interpreter import Interpreter
from chroma_lint.engine.journal import journal
from chroma_lint.engine.lifetimes import Entry
from chroma_lint.engine.skipping import Skip, give_up_the_rest
from chroma_lint.engine.values import Cause, Module, Value
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.proof.reach import DESTRUCTION, DESTRUCTION_BY_A_TEST, SITES
from chroma_lint.proof.run import Draft, Run
from chroma_lint.results import Trace
from chroma_lint.system import files, handed_files, temporary
from chroma_lint.system.process import Process

MAX_TRIES = 4
"""How often a test is run again with further functions followed. After that, a careful job follows them all."""
MAX_EARLY_ENDS = 4
_OUTSIDE = Module("", "", is_model=True)


@dataclass(frozen=True)
class Ending:
    """How an entry point ended."""

    raised: Value | None = None
    """The exception, if every path raised one."""
    gave_up: bool = False


class Driver:
    """A new process of a run. The caller sets its language up."""

    def __init__(self, run: Run, directory: str = "", parent: Driver | None = None) -> None:
        self.run = run
        self.generation: int = parent.generation + 1 if parent else 0
        """How many parent processes it has."""
        self.skipped_earlier: dict[Cause, Skip] = {}
        """By the tests whose effects the next one finds."""
        self.it = Interpreter(run.reach)
        with nullcontext() if parent else journal.making(OF_LIBRARIES):
            self.process = Process(self.it, run.codebase, run.circumstances, directory)
        self.process.is_test_code = run.is_test_code
        self.process.replays.fresh_names = parent.process.replays.fresh_names if parent else 0
        self.it.wanted = run.wanted
        self.it.assertions_fail = run.circumstances.world != "flagged"
        self.it.outside.temporary_paths = partial(temporary.paths_in, self.process)
        self.it.outside.holds_shared_file = partial(temporary.is_any_shared, self.process)
        self.it.outside.may_rewrite = partial(handed_files.may_rewrite, self.process)
        self.it.outside.may_remove = partial(temporary.may_remove, self.process)
        self.it.outside.unreadable = self._note_unreadable
        self.it.refuel(run.effort.entry)
        self._write_into(run.draft)

    def _write_into(self, draft: Draft) -> None:
        self.process.events, self.process.flag_use, self.it.gaps = draft.events, draft.flag_use, draft.gaps

    def step(
        self,
        entry: str,
        trace: Trace,
        targets: int,
        action: Callable[[], object],
        *,
        in_test: bool = False,
        is_whole: bool = True,
        code: Callable[[], Iterable[Value]] | None = None,
    ) -> Ending:
        """Runs one entry point, whose effects stay. `targets` is what is in doubt if it can't be finished.

        `entry` names it in messages: a test's id, or the file that is loaded. `trace` holds any steps that lead up
        to the first frame; it needs one if the action can fail outside the project's code. `is_whole` is false for
        an afterthought, such as a test's tear-down. If it can't be finished, the effects of the functions that it
        began are unknown, or else those of all that `code` gives.
        """
        run, it = self.run, self.it
        self._write_into(run.draft)
        it.entry = Entry(entry, trace, targets & SITES, in_test)
        it.frame = root = Frame(_OUTSIDE, None, None, len(it.heap.trail))
        it.doubt, it.decorating, it.uncertainty, it.catchers = None, None, 0, []
        it.wanted, it.effort = run.wanted, run.effort
        it.refuel(run.budget or run.effort.module)
        began, loading = it.steps + it.spent.inspecting + it.spent.on_scripts, it.spent.loading
        raised, failure, broken_off = None, None, None
        try:
            action()
            it.check_loading_steps()
            if is_whole:
                run.draft.finished[entry] = None
            if it.entry.contradiction is not None and run.tests_are_alone:
                self._doubt_test(it.entry.contradiction, targets)
        except Raised as error:
            raised = error.value
            if in_test or (entry in run.codebase.files and run.is_test_code(entry)):
                broken_off = self._doubt_failure(raised, targets if in_test else -1)
        except OutOfFuel:
            journal.notes.update((OUT_OF_FUEL, CUT_SHORT))
            failure = f"{entry} takes too many steps to follow", "Split the test, or mock what it doesn't need."
            broken_off = None if it.entry.starts_over else Cause(failure[0], it.place(), failure[1])
        except Unreadable as error:
            failure = f"{entry} can't be analysed: {error.reason}", ""
        except Exception as error:
            if os.environ.get("CHROMA_LINT_DEBUG"):
                raise
            failure = (
                f"chroma-lint had an internal error ({type(error).__name__}: {error})",
                "Please report this as a bug.",
            )
        it.frame, it.catchers = root, []
        if failure is not None:
            it.note_gap(Cause(failure[0], it.place(), failure[1]), it.entry.targets & run.wanted)
        if broken_off is not None and (unfinished := list(code() if code else it.entry.outermost)):
            give_up_the_rest(it, unfinished, broken_off)
        # Most of a replayed module's steps aren't taken again.
        loaded = (it.spent.loading - loading) // (50 if self.process.replays.is_on else 1)
        run.steps += it.steps + it.spent.inspecting + it.spent.on_scripts - began + loaded
        return Ending(raised, failure is not None)

    def _doubt_failure(self, raised: Value, targets: int) -> Cause | None:
        """Tests pass, so an error of the application's that ends one is more likely the analysis's own.

        One that a test raises is a guard.
        """
        spelt = (place for place in places_marked(raised, RAISED_AT) if not self.run.is_test_code(place.path))
        place = next(iter((*places_marked(raised, FAILED_AT), *spelt)), None)
        if place is None or self.run.circumstances.world != "flagged":
            return None
        cause = Cause(f"{self.it.entry.name} seems to fail here, and may really go on", place)
        self._doubt_test(cause, targets)
        return cause

    def _doubt_test(self, cause: Cause, targets: int) -> None:
        """What hangs on the environment is tried again with any environment."""
        circumstances = self.run.circumstances
        if circumstances.world == "flagged" and (circumstances.any_environment or not self.process.read_ambient):
            self.it.note_gap(cause, targets & self.run.wanted & SITES)

    @property
    def has_to_start_over(self) -> bool:
        """Whether a verdict has come to hang on a call that an earlier test skipped."""
        return any(skip.function in self.run.effort.needed for skip in self.skipped_earlier.values())

    def record(self, name: str, targets: int, test: Callable[[], object]) -> Draft:
        """Runs a test's steps, whose effects stay, for a record of its own.

        Where a verdict hangs on a call that was skipped, it undoes them and starts again with that function followed.
        """
        run, it = self.run, self.it
        began, undecided = run.steps, run.unsettled & ~run.hopeless
        for tries_left in reversed(range(MAX_TRIES)):
            draft, state = self._try(name, targets, test)
            found = (pair for event in draft.events for pair in run.doubts_in(event))
            doubts = [cause for place, cause in found if run.reach.site_bits.get(place, -1) & undecided]
            doubts += [cause for cause, reached in draft.gaps if reached & SITES & undecided]
            blamed = {it.skipped[cause].function for cause in doubts if cause in it.skipped} - run.effort.needed
            run.effort.needed.update(blamed)
            if not blamed or not tries_left or OUT_OF_FUEL in draft.notes or self.has_to_start_over:
                break
            self._restore(state)
        draft.steps = run.steps - began
        return draft

    def _try(self, name: str, targets: int, test: Callable[[], object]) -> tuple[Draft, tuple[int, ...]]:
        """Starts over where the test ends early for want of a function. Also gives the state before it."""
        run, it = self.run, self.it
        for tries_left in reversed(range(MAX_EARLY_ENDS + 1)):
            state, it.skipped, it.perhaps_loaded = self._save(), dict(self.skipped_earlier), {}
            first_page = it.load_order.first_page
            needed, outer, it.tries_again = len(run.effort.needed), it.tries_again, tries_left > 0
            try:
                with self.aiming_at(targets, run.effort.entry), run.recording(name, targets) as draft:
                    it.load_order.first_page = journal.page_number
                    test()
                    self.note_changed_files()
                    files.forget_private_reads(self.process)
            finally:
                it.tries_again, it.load_order.first_page = outer, first_page
            if len(run.effort.needed) == needed or not tries_left:
                break
            self._restore(state)
        return draft, state

    def note_changed_files(self) -> None:
        self.run.draft.files_changed = files.left_changed(self.process)

    @contextmanager
    def aiming_at(self, targets: int, budget: Budget) -> Iterator[None]:
        """For steps that can get to these targets only. They get few if no verdict can change."""
        run = self.run
        # To see what a test destroys through a client, it has to be followed to the client.
        may_destroy = targets & run.unsettled & (DESTRUCTION | DESTRUCTION_BY_A_TEST)
        may_decide = targets & run.unsettled & ~run.hopeless & SITES or may_destroy
        is_minor = run.effort.entry is QUICK and targets and not may_decide and not run.effort.watched
        run.wanted, run.budget = -1 if may_destroy else run.unsettled, BRIEF if is_minor else budget
        try:
            yield
        finally:
            run.wanted, run.budget = -1, None

    @contextmanager
    def apart(self) -> Iterator[int]:
        """Undoes whatever happens inside. It gives the position in the trail, for `Heap.before`."""
        state, skipped, perhaps_loaded = self._save(), dict(self.it.skipped), dict(self.it.perhaps_loaded)
        try:
            yield state[0]
        finally:
            self._restore(state)
            self.it.skipped, self.it.perhaps_loaded = skipped, perhaps_loaded

    def perhaps(self, action: Callable[[], object], doubt: Cause) -> None:
        """Goes on from the join of the states with and without the action."""
        heap = self.it.heap
        position = heap.mark()
        without = heap.capture(position)
        action()
        heap.become(position, [without, heap.capture(position)], doubt, doubt.place)

    def _save(self) -> tuple[int, ...]:
        it, replays, meetings = self.it, self.process.replays, len(self.it.circles.meetings)
        return it.heap.mark(), it.heap.kept, replays.fresh_names, replays.in_use(), it.spent.loading, meetings

    def _restore(self, state: tuple[int, ...]) -> None:
        process, heap = self.process, self.it.heap
        position, heap.kept, process.replays.fresh_names, replays, self.it.spent.loading, meetings = state
        self.it.circles.go_back_to(meetings)
        heap.rewind(position)
        process.replays.release(replays)

    def _note_unreadable(self, path: str, error: Unreadable) -> None:
        self.process.note_unrepeatable()
        self.run.unreadable.setdefault(path, (error, self.it.trace(f"loads {path}")))
