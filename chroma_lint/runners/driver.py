"""Running entry points: the fuel that each gets, the state that it starts from, and what is kept of it."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

from chroma_lint.engine.flow import Frame, Raised
from chroma_lint.engine.interpreter import Gap, Interpreter, OutOfFuel
from chroma_lint.engine.values import Cause, Module, Value
from chroma_lint.index.reach import DESTRUCTION, GUARD, SITES, ReachGraph
from chroma_lint.index.sites import Site
from chroma_lint.languages.codebase import Codebase
from chroma_lint.languages.process import Circumstances, Process
from chroma_lint.models.events import Connection, Destruction
from chroma_lint.results import Place, Step, Trace, Verdict
from chroma_lint.source import Unreadable

Result = TypeVar("Result")
ENTRY_FUEL = 300_000
BRISK_FUEL = 30_000
CAREFUL_FUEL = 20_000
"""An entry point grows less careful each time that it has taken this many steps."""
SPARE_FUEL = 20_000
"""While a run has taken fewer steps, it also does what the reach graph calls needless, and shares no state."""
BRISK, LOADING, THOROUGH = 30, 400, 3000
"""The steps for each call that can reach no target: in a test's first try, outside tests, and otherwise."""
LONG_RUN = 100_000
"""Past this many steps one leak settles a site, and so does a proof that it is safe for any caller."""
SITE_FUEL = 700_000
"""Past this many, a site that a great many tests reach is given up, to leave fuel for the others."""
MANY_VISITS = 40
RUN_FUEL = 1_300_000
"""Past this many, whatever is left is a gap."""
ENOUGH_LEAKS = 3
MAX_SECOND_TRIES = 4


@dataclass
class Run:
    """All the processes of one ecosystem under one set of circumstances."""

    codebase: Codebase
    reach: ReachGraph
    sites: Sequence[Site]
    circumstances: Circumstances
    is_test_code: Callable[[str], bool]
    wanted: int = -1
    """The targets to look for."""
    verdict: Callable[[Connection], Verdict] = lambda connection: "unproven"
    """Says which sites are settled, and which tests deserve a closer look."""
    progress: Callable[[str], None] = lambda text: None

    safe_anyway: Callable[[int], int] = lambda wanted: 0
    """Those of some sites that are safe whoever calls them."""

    drivers: list[Driver] = field(default_factory=list)
    finished: set[str] = field(default_factory=set)
    """The entry points that ran to their end."""
    unreadable: dict[str, tuple[Unreadable, Trace]] = field(default_factory=dict)
    steps: int = 0
    limit: int = field(default_factory=lambda: RUN_FUEL)
    is_brisk: bool = False
    entry_fuel: int = field(default_factory=lambda: ENTRY_FUEL)
    abandoned: set[Place] = field(default_factory=set)
    """Sites that the run stopped looking for although they weren't settled."""
    visits: Counter[Place] = field(default_factory=Counter)
    doubts: Counter[Place] = field(default_factory=Counter)
    leaks: Counter[Place] = field(default_factory=Counter)

    def start(self, directory: str = "") -> Driver:
        """A new process. The caller sets its language up."""
        driver = Driver(self, directory)
        self.drivers.append(driver)
        return driver

    @property
    def has_spare_fuel(self) -> bool:
        return self.steps < SPARE_FUEL

    def is_worth_running(self, targets: int) -> bool:
        return bool(targets & self.wanted) or self.has_spare_fuel

    @contextmanager
    def fresh_allowance(self, targets: int, fuel: int = SITE_FUEL) -> Iterator[None]:
        """For work on these targets alone, which the search for sites must not starve."""
        limit, self.limit = self.limit, max(self.limit, self.steps + fuel if fuel else 0)
        others, self.wanted = self.wanted & ~targets, self.wanted & targets
        try:
            yield
        finally:
            self.limit, self.wanted = limit, self.wanted | others

    def deserves_care(self, events: Sequence[object], gaps: Sequence[int]) -> bool:
        """Whether what a brisk try found has to be confirmed, or may be cleared, by a careful one."""
        leaking, doubted = self._trouble(events, gaps)
        # A site that care has left unproven many times stays so, and further care would only cost time.
        return (
            any(self.leaks[place] < ENOUGH_LEAKS and self._is_wanted(place) for place in leaking)
            or any(self.doubts[place] < MAX_SECOND_TRIES and self._is_wanted(place) for place in doubted)
            or any(isinstance(event, Destruction) and self.wanted & DESTRUCTION for event in events if _is_real(event))
        )

    def _abandon(self, place: Place) -> None:
        self.abandoned.add(place)
        self.wanted &= ~self.reach.site_bits.get(place, 0)

    def _is_wanted(self, place: Place) -> bool:
        return bool(self.wanted & self.reach.site_bits.get(place, -1))

    def _trouble(self, events: Sequence[object], gaps: Sequence[int]) -> tuple[set[Place], set[Place]]:
        """The sites that leak, and those in doubt."""
        verdicts = {(each.site, self.verdict(each)) for each in events if isinstance(each, Connection)}
        doubted = {place for targets in gaps for place, bit in self.reach.site_bits.items() if bit & targets}
        doubted.update(place for place, verdict in verdicts if verdict == "unproven")
        return {place for place, verdict in verdicts if verdict == "violation"}, doubted

    def note_progress(self, events: Sequence[object], gaps: Sequence[int]) -> None:
        """Stops looking for the sites that are settled."""
        leaking, doubted = self._trouble(events, gaps)
        self.leaks.update(leaking)
        self.doubts.update(doubted)
        self.visits.update({event.site for event in events if isinstance(event, Connection)})
        for place, count in self.visits.items() if self.steps > SITE_FUEL else ():
            if count >= MANY_VISITS and self._is_wanted(place) and not self.is_test_code(place.path):
                self._abandon(place)
        for place, count in () if self.has_spare_fuel else self.leaks.items():
            if count >= ENOUGH_LEAKS or self.steps > LONG_RUN:
                self.wanted &= ~self.reach.site_bits.get(place, 0)
        if self.steps > LONG_RUN:
            for place, count in self.doubts.items():
                # It stays unproven, and the search for a plain leak has had its share.
                if count >= MAX_SECOND_TRIES and (self.circumstances.any_environment or self.steps > SITE_FUEL // 2):
                    self._abandon(place)
            safe_anyway, self.safe_anyway = self.safe_anyway, lambda wanted: 0
            self.wanted &= ~safe_anyway(self.wanted)
        if self.steps > 3 * LONG_RUN and (self.leaks or self.abandoned):
            self.wanted &= ~DESTRUCTION

    @property
    def events(self) -> list[object]:
        return [event for driver in self.drivers for event in driver.process.events]

    @property
    def gaps(self) -> list[Gap]:
        return [gap for driver in self.drivers for gap in driver.it.gaps.values()]


def _is_real(event: object) -> bool:
    return any(target.store.kind in ("directory", "server") for target in getattr(event, "targets", ()))


@dataclass(frozen=True)
class Ending:
    """How an entry point ended."""

    raised: Value | None = None
    """The exception, if every path raised one."""
    gave_up: bool = False
    had_events: bool = False


class Driver:
    def __init__(self, run: Run, directory: str) -> None:
        self.run = run
        self.generation = 0
        """How many parent processes it has."""
        self.it = Interpreter(run.reach)
        self.process = Process(self.it, run.codebase, run.circumstances, directory)
        self.process.is_test_code = run.is_test_code
        self.it.wanted = run.wanted
        self.it.assertions_fail = run.circumstances.world != "flagged"
        self.it.unreadable = self._note_unreadable
        self.it.fuel_limit = ENTRY_FUEL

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
        spare_until = began + SPARE_FUEL - self.run.steps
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
        return Ending(raised, failure is not None, len(self.process.events) > events)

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
