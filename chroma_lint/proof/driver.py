"""Running entry points: the fuel that each gets, the state that it starts from, and what is kept of it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from chroma_lint.engine.flow import Frame, Raised
from chroma_lint.engine.interpreter import Interpreter, OutOfFuel
from chroma_lint.engine.values import Cause, Module, Value
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.proof.reach import GUARD, SITES
from chroma_lint.proof.run import Run
from chroma_lint.results import Place, Step, Trace
from chroma_lint.system.process import Process

Result = TypeVar("Result")
BRISK_FUEL = 30_000
CAREFUL_FUEL = 20_000
"""An entry point grows less careful each time that it has taken this many steps."""
BRISK, LOADING, THOROUGH = 30, 400, 3000
"""The steps for each call that can reach no target: in a test's first try, outside tests, and otherwise."""


@dataclass(frozen=True)
class Ending:
    """How an entry point ended."""

    raised: Value | None = None
    """The exception, if every path raised one."""
    gave_up: bool = False


class Driver:
    """A new process of a run. The caller sets its language up."""

    def __init__(self, run: Run, directory: str = "") -> None:
        run.drivers.append(self)
        self.run = run
        self.generation = 0
        """How many parent processes it has."""
        self.it = Interpreter(run.reach)
        self.process = Process(self.it, run.codebase, run.circumstances, directory)
        self.process.is_test_code = run.is_test_code
        self.it.wanted = run.wanted
        self.it.assertions_fail = run.circumstances.world != "flagged"
        self.it.unreadable = self._note_unreadable
        self.it.fuel_limit = run.entry_fuel

    def step(
        self,
        entry: str,
        trace: Trace,
        targets: int,
        action: Callable[[], object],
        *,
        in_test: bool = False,
        is_whole: bool = True,
    ) -> Ending:
        """Runs one entry point, whose effects stay. `targets` is what is in doubt if it can't be finished.

        `entry` names it in messages: a test's id, or the file that is loaded. `trace` holds any steps that lead up
        to the first frame; it needs one if the action can fail outside the project's code. `is_whole` is false for
        an afterthought, such as a test's tear-down.
        """
        it, began, events, gaps = self.it, self.it.steps, len(self.process.events), len(self.it.gaps)
        it.entry, it.entry_trace, it.in_test = entry, trace, in_test
        it.frame = root = Frame(Module("", "", is_model=True), None, None, len(it.heap.trail))
        it.doubt, it.deadline, it.decorating, it.uncertainty, it.catchers = None, None, None, 0, []
        it.called_back, it.history, it.wanted = set(), {}, self.run.wanted
        spare_until = began + self.run.spare_fuel
        careful_until = max(spare_until, began + (CAREFUL_FUEL if in_test else 0))

        def budget() -> int:
            if self.run.is_brisk or it.steps > careful_until + CAREFUL_FUEL:
                return BRISK
            return THOROUGH if it.steps < careful_until else LOADING

        it.budget = budget
        it.side_budget = it.budget()
        it.fuel_limit = began + (BRISK_FUEL if self.run.is_brisk else self.run.entry_fuel)
        raised, failure = None, None
        try:
            if self.run.steps > self.run.limit:
                raise OutOfFuel
            action()
            if is_whole:
                self.run.finished.add(entry)
        except Raised as error:
            raised = error.value
        except OutOfFuel:
            failure = f"{entry} takes too many steps to follow", "Split it, or mock what it doesn't test."
            if self.run.steps > self.run.limit:
                failure = "the suite is too large to follow every test that may get there", ""
                if targets & GUARD and not trace and not self.run.wanted & SITES:
                    self.run.unreadable[entry] = Unreadable("the suite is too large to follow as far as its guards"), ()
                it.entry_trace = trace or (Step(Place(entry, 1), "this file wasn't run"),)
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
            it.note_gap(Cause(failure[0], it.place(), failure[1]), targets & self.run.wanted & SITES)
        self.run.steps += it.steps - began
        if not self.run.is_brisk:
            self.run.note_progress(self.process.events[events:], [targets for _, targets in list(it.gaps)[gaps:]])
        return Ending(raised, failure is not None)

    def briskly(self, test: Callable[[], Result]) -> Result:
        """Runs a test's steps. When fuel is short it passes over most of what can reach no target, and starts again
        with more care only if that leaves anything in doubt."""
        if self.run.has_spare_fuel or self.run.is_brisk:
            return test()
        run, it, events = self.run, self.it, self.process.events
        position, count, children, gaps = it.heap.mark(), len(events), len(run.drivers), dict(it.gaps)
        run.is_brisk = True
        try:
            result = test()
        finally:
            run.is_brisk = False
        new_events = [*events[count:], *(event for child in run.drivers[children:] for event in child.process.events)]
        new_gaps = [key for key in it.gaps if key not in gaps]
        new_gaps += [key for child in run.drivers[children:] for key in child.it.gaps]
        if not run.deserves_care(new_events, [targets for _, targets in new_gaps]):
            run.note_progress(new_events, ())
            return result
        it.heap.rewind(position)
        del events[count:], run.drivers[children:]
        it.gaps = gaps
        return test()

    @contextmanager
    def apart(self) -> Iterator[int]:
        """Undoes whatever happens inside. It gives the position in the trail, for `Heap.before`."""
        position, live = self.it.heap.mark(), self.it.live
        try:
            yield position
        finally:
            self.it.heap.rewind(position)
            self.it.live = live

    def _note_unreadable(self, path: str, error: Unreadable) -> None:
        self.run.unreadable.setdefault(path, (error, self.it.trace(f"loads {path}")))
