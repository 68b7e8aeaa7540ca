"""Mutable state with an undo trail: a branch costs what it writes, not what exists."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import repeat

from chroma_lint.engine.joins import is_blurred, join, left_by_skips, objects_in
from chroma_lint.engine.journal import LIBRARIES, Deleted, Maker, SharedSlots, journal
from chroma_lint.engine.twins import writes_to_cover
from chroma_lint.engine.values import (
    ABSENT,
    MISSING,
    NARROWED,
    Cause,
    Choice,
    Clock,
    Const,
    Obj,
    Open,
    Unknown,
    Value,
    is_none,
)
from chroma_lint.results import Place

Cell = tuple[Obj, Hashable]
Log = list[tuple[Obj, Hashable, Value]]
Span = tuple[int, int]
WORK_PER_STEP = 40
JOIN_WORK = 3
_LONG_AGO = -(10**12)
OF_LIBRARIES = Maker(LIBRARIES)
_peek = dict.get
"""Reads a slot without a note in the journal."""


@dataclass(slots=True, eq=False)
class Snapshot:
    """The state of one path, as its difference from the state at a position in the trail."""

    position: int
    cells: dict[Cell, Value]
    clock: int
    elsewhere: tuple[Span, ...] = ()
    """The times at which other paths ran, in order: what was allocated then doesn't exist on this one."""

    def has(self, obj: Obj) -> bool:
        born, spans = obj.born, self.elsewhere
        if born > self.clock or not spans or born < spans[0][0]:
            return born <= self.clock
        return born > spans[bisect_left(spans, (born + 1,)) - 1][1]


def is_import(slots: SharedSlots[Value], value: Value) -> bool:
    """For a write to an empty cell. Binding a module's name is what any import does."""
    return value.is_module and slots.kind not in ("Instance", "Class", "Function", "Table")


class Heap:
    """Writes to objects older than `barrier` are recorded. Younger ones can't be seen from another path."""

    __slots__ = (
        *("_twins", "barrier", "floor", "kept", "lazily_made", "log"),
        *("patches", "stirred", "trail", "watched", "work"),
    )

    def __init__(self) -> None:
        self.work = 0
        self.lazily_made: dict[Value, Hashable] = {}
        """Objects that filled a cell because it was empty, each with its likeness at that time."""
        self._twins: list[tuple[Obj, Obj]] = []
        self.barrier = 0
        self.floor = _LONG_AGO
        """The barrier stays above this while a handler waits for a state that was captured in a deeper frame."""
        self.kept = _LONG_AGO
        """And above this for the sake of objects that will be used again, once their changes are undone."""
        self.trail: list[tuple[Obj, Hashable, Value]] = []
        self.watched: set[Obj] = set()
        self.stirred: list[Cell] = []
        """Each slot of those, whenever it changes other than to become unknown."""
        self.log: Log | None = None
        """While another thread may be looking: each value that is written, however soon it is replaced."""

        with journal.making(None):
            self.patches = Obj()
            """By module and name: the objects and functions that were assigned there, other than as it loaded."""

    def write(self, obj: Obj, key: Hashable, value: Value) -> None:
        slots = obj.slots
        if self.log is not None:
            self.log.append((obj, key, value))
        if obj in self.watched:
            self.note_change(obj, key, value)
        if obj.born < self.barrier:
            self.trail.append((obj, key, _peek(slots, key, MISSING)))
        if type(slots) is SharedSlots and (journal.maker is None or journal.maker.home != slots.maker.home):
            old = _peek(slots, key, MISSING)
            if old is not MISSING or not is_import(slots, value):
                journal.writes.setdefault((slots, key), old)
                if value is MISSING and old is not MISSING and not obj.is_of_the_process:
                    journal.notes.add(Deleted(slots, key))
                if obj.is_module and type(value) not in (Const, Unknown) and type(key) is str:
                    self.write(self.patches, (obj, key), value)
        if value is MISSING:
            slots.pop(key, None)
        else:
            slots[key] = value

    def note_change(self, obj: Obj, key: Hashable, value: Value) -> None:
        """Before the slot gets the value."""
        if obj in self.watched and key is not NARROWED and _adds_to(value, _peek(obj.slots, key, MISSING)):
            self.stirred.append((obj, key))

    def mark(self) -> int:
        """Starts to record writes to everything that exists now, and gives the position to return to."""
        Clock.now += 1
        self.barrier = Clock.now
        return len(self.trail)

    @contextmanager
    def timeless(self) -> Iterator[None]:
        """What is built in here exists on every path, as if it had been there from the start."""
        saved = Clock.now, self.barrier, self.floor, self.kept, self.trail
        Clock.now = self.barrier = self.floor = self.kept = _LONG_AGO
        self.trail = []
        try:
            with journal.making(OF_LIBRARIES), journal.page(carried_over=False):
                yield
        finally:
            Clock.now, self.barrier, self.floor, self.kept, self.trail = saved

    def rewind(self, position: int) -> None:
        trail = self.trail
        while len(trail) > position:
            obj, key, old = trail.pop()
            if obj in self.watched:
                self.note_change(obj, key, old)
            if old is MISSING:
                obj.slots.pop(key, None)
            else:
                obj.slots[key] = old

    def capture(self, position: int, elsewhere: tuple[Span, ...] = ()) -> Snapshot:
        cells = {(obj, key): obj.slots.get(key, MISSING) for obj, key, _ in self.trail[position:]}
        self.work += len(self.trail) - position
        self.barrier = Clock.now = Clock.now + 1
        return Snapshot(position, cells, Clock.now - 1, elsewhere)

    def rebase(self, snapshots: Sequence[Snapshot], position: int, earlier: int) -> list[Snapshot]:
        """Snapshots that are relative to `position`, made relative to an earlier one."""
        since = self.before(position)
        between = {
            (obj, key): since.get((obj, key)) or obj.slots.get(key, MISSING)
            for obj, key, _ in self.trail[earlier:position]
        }
        self.work += sum(len(between) + len(each.cells) for each in snapshots) // 4
        return [Snapshot(earlier, between | each.cells, each.clock, each.elsewhere) for each in snapshots]

    def before(self, position: int) -> dict[Cell, Value]:
        """What each cell that was written since `position` held then."""
        self.work += len(self.trail) - position
        return {(obj, key): old for obj, key, old in reversed(self.trail[position:])}

    def become(
        self, position: int, snapshots: Sequence[Snapshot], doubt: Cause | None = None, place: Place | None = None
    ) -> None:
        """Makes the state the join of snapshots that were all captured relative to `position`."""
        base = self.before(position)
        written: dict[Cell, list[Value]] = {}
        for path in snapshots:
            self.work += len(path.cells)
            for cell, value in path.cells.items():
                written.setdefault(cell, []).append(value)
        for cell in base:
            written.setdefault(cell, [])
        merged = []
        for cell, values in written.items():
            obj, key = cell
            now = obj.slots.get(key, MISSING)
            old = base.get(cell, now)
            if len(values) < len(snapshots) and any(cell not in path.cells and path.has(obj) for path in snapshots):
                values.append(old)
            value = values[0] if values else now
            if values.count(value) != len(values):
                value = (
                    MISSING
                    if key is NARROWED and MISSING in values
                    else self._join(cell, old, snapshots, base, doubt, place)
                )
            if value is not now:
                merged.append((obj, key, value))
        # The journal has the paths' own writes. A module that one of them loaded isn't changed by the join.
        for obj, key, value in merged:
            self.note_change(obj, key, value)
            if obj.born < self.barrier:
                self.trail.append((obj, key, _peek(obj.slots, key, MISSING)))
            if value is MISSING:
                obj.slots.pop(key, None)
            else:
                obj.slots[key] = value
        while self._twins:
            for obj, key, value in writes_to_cover(*self._twins.pop(), doubt, place):
                self.write(obj, key, value)

    def _join(
        self,
        cell: Cell,
        old: Value,
        snapshots: Sequence[Snapshot],
        base: dict[Cell, Value],
        doubt: Cause | None,
        place: Place | None,
    ) -> Value:
        obj, key = cell
        self.work += JOIN_WORK * len(snapshots)
        paths = [path for path in snapshots if cell in path.cells or path.has(obj)]
        values = [path.cells.get(cell, old) for path in paths]
        if key is NARROWED and _is_split(obj, values, paths):
            return MISSING
        values = list(map(_as_narrowed, values, paths, repeat(base)))
        if type(old) is Choice and key is not NARROWED:
            were_empty = [(held := _as_narrowed(old, path, base)) is MISSING or is_none(held) for path in paths]
            values = [self._twin(new, old) if empty else new for new, empty in zip(values, were_empty, strict=True)]
        value = join(dict.fromkeys(values), doubt, place)
        return MISSING if key is NARROWED and _says_nothing(value, obj) else value

    def _twin(self, made: Value, old: Choice) -> Value:
        """An object that filled the same cell on an earlier path and was built alike, or else the new one.

        A singleton that is asked for under many conditions would otherwise exist once for each, and every use would
        fork over them all. The twin's state may have moved on, so it takes on the new one's as well.
        """
        likeness = None if made in old.options else made.likeness()
        if likeness is None:
            return made
        self.lazily_made.setdefault(made, likeness)
        twin = next((option for option in old.options if self.lazily_made.get(option) == likeness), made)
        if twin is not made and isinstance(twin, Obj) and isinstance(made, Obj):
            self._twins.append((twin, made))
        return twin

    def take_steps(self) -> int:
        """The work done since the last call, in units that take about as long as a statement does."""
        steps, self.work = divmod(self.work, WORK_PER_STEP)
        return steps

    def close(self, position: int, barrier: int) -> None:
        """Forgets what only the forks since `position` needed. All of them have ended."""
        self.barrier = barrier = max(barrier, self.floor, self.kept)
        if len(self.trail) > position:
            self.work += len(self.trail) - position
            first: dict[Cell, tuple[Obj, Hashable, Value]] = {}
            for entry in self.trail[position:]:
                if entry[0].born < barrier:
                    first.setdefault((entry[0], entry[1]), entry)
            self.trail[position:] = first.values()


def _adds_to(value: Value, old: Value) -> bool:
    return not is_blurred(value) or bool(left_by_skips(value)) or objects_in(value) != objects_in(old)


def _is_split(subject: Obj, values: list[Value], paths: list[Snapshot]) -> bool:
    """A quick test for the usual way of saying nothing: each path took one side, and learnt no more."""
    for value, path in zip(values, paths, strict=True):
        if (value, NARROWED) in path.cells:
            return False
    if type(subject) is Choice:
        return {MISSING if value is ABSENT else value for value in values}.issuperset(subject.options)
    return {value.truth for value in values if type(value) is Unknown} >= {True, False}


def _says_nothing(narrowed: Value, subject: Obj) -> bool:
    """Whether the paths together allow all that the subject did, so that it can stay itself."""
    allowed = narrowed.options if type(narrowed) is Choice else (narrowed,)
    identities = {option.identity() for option in allowed}
    truths = {option.truth for option in allowed if type(option) is Unknown}
    return all(
        (None in truths or option.truth in truths) if type(option) is Unknown else option.identity() in identities
        for option in (subject.options if type(subject) is Choice else (subject,))
    )


def _as_narrowed(value: Value, path: Snapshot, base: dict[Cell, Value]) -> Value:
    while isinstance(value, Open):
        cell = (value, NARROWED)
        narrowed = path.cells.get(cell) or base.get(cell) or value.slots.get(NARROWED, MISSING)
        if narrowed is MISSING:
            break
        value = narrowed
    return MISSING if value is ABSENT else value
