"""The states that work passes through while other code gets its turn.

Work that nobody waits for yet is run to its end at once, so the code after it would see only its last state. Until it
is waited for, each `await` instead finds, in doubt, any value that it left in a cell during one of its own.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from chroma_lint.engine.heap import Cell, Heap
from chroma_lint.engine.interpreter import Interpreter
from chroma_lint.engine.joins import join
from chroma_lint.engine.journal import BOOKKEEPING, Maker, journal
from chroma_lint.engine.values import MISSING, TRUE, Cause, Clock, Obj, Value

States = dict[Cell, list[Value]]
"""The values that some cells may hold."""


class History:
    """What the cells of the objects that exist now hold: at first, and then at each `await`."""

    def __init__(self, heap: Heap) -> None:
        self._heap, self._start, self._clock = heap, heap.mark(), Clock.now
        self._scanned = self._start
        self._last: object = None
        self.states: States = {}

    def note(self) -> None:
        trail, states = self._heap.trail, self.states
        is_intact = self._start < self._scanned <= len(trail) and trail[self._scanned - 1] is self._last
        written: States = {}
        for obj, key, old in trail[self._scanned if is_intact else self._start :]:
            if obj.born < self._clock and type(key) is str and type(obj) is not Obj:
                written[obj, key] = states.setdefault((obj, key), [old])
        self._scanned, self._last = len(trail), trail[-1] if trail else None
        for cell, values in (written if is_intact else states).items():
            if (now := _held(cell)) is not values[-1]:
                values.append(now)


@dataclass(eq=False)
class _Unfinished:
    cause: Cause
    passing: States
    late: States
    """What it leaves in the end, if that may be after its test."""
    promises: set[Value]
    """Whoever waits for one of these waits for it."""
    followers: set[Value] = field(default_factory=set)
    """The jobs that run only once it is over."""


class _Covered(Value):
    """A cell's own value, and the join that stands in its place."""

    __slots__ = ("joined", "own")

    def __init__(self, own: Value, joined: Value) -> None:
        self.own, self.joined = own, joined

    def identity(self) -> Hashable:
        """Every `await` makes another, which is no reason for a loop to go round again."""
        return _Covered


class Interleaving:
    def __init__(self, it: Interpreter, environment: Obj) -> None:
        self.it, self._environment = it, environment
        self.histories: list[History] = []
        self.surroundings: tuple[States, Cause] | None = None
        """What other tests may put into cells while this one waits."""
        self._joined: dict[Cell, Value] = {}
        with journal.making(Maker(BOOKKEEPING)):
            self._unfinished, self._covered = Obj(), Obj()

    @contextmanager
    def recording(self) -> Iterator[History]:
        self.histories.append(history := History(self.it.heap))
        try:
            yield history
        finally:
            self.histories.pop()

    def add(self, history: History, promises: set[Value], what: str, *, is_slow: bool) -> None:
        """For work that has just been run to its end."""
        self.withdraw()
        history.note()
        passing, late = States(), States()
        for cell, values in history.states.items():
            first, last = values[0].identity(), values[-1].identity()
            # Code mostly has other ways to learn that a value has arrived, but hardly for a variable of the process.
            is_due = is_slow and cell[0] is self._environment
            if between := [each for each in values if each.identity() != last and (is_due or each.identity() != first)]:
                passing[cell] = [*between, values[-1]]
            if is_slow and len(values) > 1 and not isinstance(values[-1], Obj):
                late[cell] = values[-1:]
        if passing or late:
            remedy = "Wait for it before other code goes on."
            cause = Cause(f"{what} may still be running, and changes what is read here", self.it.place(), remedy)
            self.it.heap.write(self._unfinished, _Unfinished(cause, passing, late, set(promises)), TRUE)

    def _listed(self) -> list[_Unfinished]:
        return [each for each in dict.keys(self._unfinished.slots) if isinstance(each, _Unfinished)]

    def wait_for(self, promise: Value, follower: Value | None, next_promise: Value) -> None:
        """A `follower` is a job that only makes the next promise of it, as that of `then` does."""
        for work in (each for each in self._listed() if promise in each.promises):
            if follower is None:
                self.it.heap.write(self._unfinished, work, MISSING)
            else:
                work.followers.add(follower)
                work.promises.add(next_promise)

    def late_writes(self) -> States:
        return {cell: values for work in self._listed() for cell, values in work.late.items()}

    def end(self) -> None:
        self.withdraw()
        for work in self._listed():
            self.it.heap.write(self._unfinished, work, MISSING)

    def withdraw(self) -> None:
        """Gives the cells their own values back."""
        for cell, covered in list(dict.items(self._covered.slots)):
            assert isinstance(cell, tuple)
            self.it.heap.write(self._covered, cell, MISSING)
            if isinstance(covered, _Covered) and _held(cell) is covered.joined:
                self.it.heap.write(cell[0], cell[1], covered.own)

    def cover(self, running: Value | None) -> None:
        """Until the next `await`."""
        self.withdraw()
        causes: dict[Cell, Cause] = {}
        states = States()
        for work in (each for each in self._listed() if running not in each.followers):
            for cell, values in work.passing.items():
                states.setdefault(cell, []).extend(values)
                causes[cell] = work.cause
        for cell, values in states.items():
            own = _held(cell)
            self.it.heap.write(self._covered, cell, _Covered(own, self._widen(cell, values, causes[cell])))

    def let_others_run(self) -> None:
        if self.surroundings is not None:
            states, cause = self.surroundings
            for cell, values in states.items():
                if _held(cell) is not self._joined.get(cell):
                    self._joined[cell] = self._widen(cell, values, cause)

    @contextmanager
    def among(self, states: States, cause: Cause) -> Iterator[None]:
        self.surroundings, self._joined = (states, cause), {}
        try:
            yield
        finally:
            self.surroundings = None

    def _widen(self, cell: Cell, values: list[Value], cause: Cause) -> Value:
        joined = join([_held(cell), *values], cause, cause.place)
        self.it.heap.write(cell[0], cell[1], joined)
        return joined


def _held(cell: Cell) -> Value:
    held: Value = dict.get(cell[0].slots, cell[1], MISSING)
    return held
