"""Bounding the work on undecided paths.

Generic code that is handed undecided values takes every branch, at every level of its recursion. So each entry point
and each module has a budget of branches. The more of it is spent, the fewer undecided conditions a call may lie under
and still be followed; any other is a gap. Code that doesn't branch is never cut short.

Giving a call up costs as much as the heap that it can get at. Where that adds up, the outermost call into the
application is undone and given up instead, once.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from chroma_lint.engine import ir, skipping
from chroma_lint.engine.calls import MAX_REFILLS, invoke
from chroma_lint.engine.effort import CAREFUL, OutOfFuel
from chroma_lint.engine.holdings import reach_of
from chroma_lint.engine.inspection import inspected
from chroma_lint.engine.interpreter import Interpreter
from chroma_lint.engine.values import Arguments, Function, Value

_ALLOWANCES = ((400, 1000), (1000, 3), (2000, 1))
"""Until there have been this many branches: how many conditions a call may lie under."""
_CAREFUL_PATIENCE = 6
"""How many times as many branches a closer look may take."""
_FEW_BRANCHES = 75
_FEW_STEPS = 12
_MAX_UNDONE = 4
_MAX_COSTLY_GAPS = 3
LARGE_INSPECTION, LARGE_HEAP = 400, 3000
"""In objects: of one inspection, and of all such. From then on following a call costs less than trying to skip it."""
MAX_GIVEN_UP = 3000
"""The objects that the inspections of given-up calls may meet, in one stretch."""


@dataclass
class _Stretch:
    """The work of an entry point or a module, since it began or last got more fuel."""

    step: int
    forks: int
    given_up: int = 0


class Branching:
    def __init__(self, it: Interpreter) -> None:
        self.it = it
        self.sought: Callable[[], int] = lambda: -1
        """The sites that the job still has a reason to get to. Set-up follows the others too, while that is cheap."""
        self._base = 0
        """The uncertainty at which the running module or job began."""
        self._stretch = _Stretch(it.began, it.forks)
        self._in_application = False
        """The running module or job has called the application, and that call hasn't returned."""
        self._cheap: set[ir.Function] = set()
        self._inspected = 0
        self._in_large_inspections = 0
        self._is_hopeless = False
        """Every site in reach lies behind a costly gap. Only a plain leak is still looked for."""
        self._costly_gaps = self._undone = 0

    def call(self, function: Function, arguments: Arguments) -> Value:
        it, stretch = self.it, self._measured()
        patience = _CAREFUL_PATIENCE if it.effort.entry is CAREFUL else 1
        branches, depth = (it.forks - stretch.forks) // patience, it.uncertainty - self._base
        if stretch.given_up > MAX_GIVEN_UP * patience or (self._is_hopeless and depth > 0 and branches > _FEW_BRANCHES):
            self._note_costly_gap()
            raise OutOfFuel
        if depth > 0 and not any(branches < limit and depth <= allowed for limit, allowed in _ALLOWANCES):
            result = skipping.give_up(it, function, arguments, "is called on too many undecided paths to follow")
            stretch.given_up += it.spent.inspecting - self._inspected
            self._inspected = it.spent.inspecting
            return result
        is_outermost = not (
            self._in_application or it.entry.is_test or it.language.is_test_code(function.closure.module.path)
        )
        if self._is_heap_large:
            it.effort.needed.add(function.node)
        elif function.node in self._cheap:
            it.effort.hard_to_inspect.add(function.node)  # So it is followed, until it proves costly.
        began = it.steps + it.spent.inspecting
        result = self._confined(function, arguments) if is_outermost else invoke(it, function, arguments)
        if it.steps + it.spent.inspecting - began < _FEW_STEPS:
            self._cheap.add(function.node)
        return result

    def _measured(self) -> _Stretch:
        """Takes in what the engine has inspected since the last call."""
        it = self.it
        objects, self._inspected = it.spent.inspecting - self._inspected, it.spent.inspecting
        self._in_large_inspections += objects if objects > LARGE_INSPECTION else 0
        if objects > LARGE_INSPECTION and self._is_heap_large and it.gaps:
            self._stretch.given_up += objects
            self._note_costly_gap()
        if self._stretch.step != it.began:
            self._stretch = _Stretch(it.began, it.forks)
        if self.is_spent:
            it.entry.refills = MAX_REFILLS
        return self._stretch

    def _confined(self, function: Function, arguments: Arguments) -> Value:
        """What the engine does for a test's calls, for those of a module or a job."""
        it = self.it
        position, catchers, self._in_application = it.heap.mark(), len(it.catchers), True
        try:
            return invoke(it, function, arguments)
        except OutOfFuel:
            if self._undone >= _MAX_UNDONE or self.is_spent:
                raise
            self._undone += 1
            it.heap.rewind(position)
            del it.catchers[catchers:]
            result = skipping.give_up_for_fuel(it, function, arguments)
            it.refill()
            return result
        finally:
            self._in_application = False

    def _note_costly_gap(self) -> None:
        it, behind_gaps = self.it, 0
        for _, targets in it.gaps:
            behind_gaps |= targets
        self._is_hopeless = self._is_hopeless or not self._in_reach() & it.wanted & self.sought() & ~behind_gaps
        self._costly_gaps += 1

    @property
    def _is_heap_large(self) -> bool:
        return self._in_large_inspections > LARGE_HEAP

    @property
    def is_spent(self) -> bool:
        """From then on, an entry point ends where a call would have to be undone."""
        return self._is_hopeless and self._costly_gaps > _MAX_COSTLY_GAPS

    def _in_reach(self) -> int:
        """The sites that any code of this process could still get to, whatever it has stored where."""
        reach, paths = self.it.reach, [str(path) for path in dict.keys(self.it.modules.slots)]
        traits = 0
        for path in paths:
            traits |= reach.footprint(path, 0).traits
        return (reach.within(paths) | reach.beyond_names(traits)) & reach.sites

    @contextmanager
    def entry(self, code: Sequence[Value] = ()) -> Iterator[None]:
        """Inside `Driver.step`. What is left undone may call anything that the process holds, named or not.

        Unless `code` is all that the entry point starts from: then it is limited as a skipped call is.
        """
        self._undone, position = 0, self.it.heap.mark() if code else 0
        try:
            yield
        except OutOfFuel:
            self.it.entry.targets |= self._in_reach() & (self._behind(code, position) if code else -1)
            raise

    def _behind(self, code: Sequence[Value], position: int) -> int:
        """What it has taken out of an object since `position` may be in a variable that is lost by now."""
        values = [*code, *self.it.heap.before(position).values()]
        inspection = inspected(self.it, values)
        return reach_of(*values) | inspection.targets | self.it.reach.beyond_names(inspection.footprint.traits)

    @contextmanager
    def job(self) -> Iterator[None]:
        outer, self._base, self._in_application = (self._base, self._in_application), self.it.uncertainty, False
        try:
            yield
        finally:
            self._base, self._in_application = outer

    @contextmanager
    def module(self) -> Iterator[None]:
        """Inside `Interpreter.loading`. Its branches don't count against the importer."""
        outer, forks = self._stretch, self.it.forks
        self._stretch = _Stretch(self.it.began, forks)
        try:
            with self.job():
                yield
        finally:
            self._stretch = outer
            outer.forks += self.it.forks - forks
