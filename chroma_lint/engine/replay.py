"""Set-up that has run before is replayed, while all that it read is still the same.

A replay makes no objects: it uses those of the first run again. Their later changes are always on the heap's trail,
so once a test has been undone, they are as that run left them.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence, Set
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

from chroma_lint.engine.circles import Meeting
from chroma_lint.engine.effort import CUT_SHORT, QUICK_MODULE, Budget
from chroma_lint.engine.footprint import Unnamed
from chroma_lint.engine.journal import EVERY_KEY, Maker, Question, SharedCell, SharedSlots, journal
from chroma_lint.engine.values import MISSING, Clock, Const, Items, Obj, Value

if TYPE_CHECKING:
    from chroma_lint.engine.interpreter import Gap, Interpreter

Result = TypeVar("Result")
MAX_VARIANTS = 6
_peek = dict.get


@dataclass(eq=False)
class _Recording:
    result: Any
    makers: frozenset[Maker]
    """Its own, and those of the set-up inside it."""
    conditions: list[tuple[SharedSlots[Value], Hashable, Value]]
    whole_objects: list[tuple[SharedSlots[Value], dict[Hashable, Value]]]
    writes: list[tuple[Obj, Hashable, Value]]
    reads: set[SharedCell]
    noted_writes: dict[SharedCell, Value]
    notes: set[Hashable]
    asked: set[Question]
    unnamed: list[str]
    """No function of these names led to a target."""
    gaps: list[Gap]
    """Their traces begin inside it."""
    steps: tuple[int, int]
    """Its own, and those of the modules that it loaded."""
    names: tuple[int, int]
    """The count of fresh names before it and after it."""
    budget: Budget | None
    """None if it is too short for any call to be skipped."""
    meetings: Sequence[Meeting] = ()


_LONG = "long enough to skip"


class Replays:
    def __init__(self, it: Interpreter, happenings: Callable[[], Hashable]) -> None:
        """`happenings` changes with whatever a replay couldn't do again, such as an event with its trace."""
        self._it, self._happenings = it, happenings
        self.is_on = False
        self.fresh_names = 0
        """How many names have been made up, as for temporary directories."""
        self._recordings: dict[Hashable, list[_Recording]] = {}
        self._used: dict[Maker, None] = {}
        """In order. Their objects are part of the present state."""

    def in_use(self) -> int:
        return len(self._used)

    def release(self, in_use: int) -> None:
        """The heap is back where it was when `in_use` gave that answer."""
        while len(self._used) > in_use:
            self._used.popitem()

    def run(
        self, key: Hashable, home: str, action: Callable[[], Result], unless_read: Set[SharedCell] = frozenset()
    ) -> Result:
        """`key` stands for the action. What it makes is shared, and belongs to `home`.

        An action that reads one of `unless_read` is neither replayed nor kept.
        """
        if not self.is_on:
            with journal.making(Maker(home)):
                return action()
        recordings = self._recordings.setdefault((key, self._it.doubt is None), [])
        for recording in recordings:
            if unless_read.isdisjoint(recording.reads) and self._holds(recording):
                self._replay(recording)
                self._note_gaps(recording.gaps, home)
                result: Result = recording.result
                return result
        return self._record(recordings, home, action, unless_read)

    def _holds(self, recording: _Recording) -> bool:
        before, after = recording.names
        if recording.budget not in (None, self._it.effort.module) or self.fresh_names != before != after:
            return False
        for slots, key, expected in recording.conditions:
            found = _peek(slots, key, MISSING)
            if found is not expected and not _is_same(found, expected):
                return False
        for slots, contents in recording.whole_objects:
            if len(slots) != len(contents) or not all(
                _is_same(_peek(slots, k, MISSING), v) for k, v in contents.items()
            ):
                return False
        return self._used.keys().isdisjoint(recording.makers) and not any(map(self._it.reach.named, recording.unnamed))

    def _replay(self, recording: _Recording) -> None:
        it, heap, now = self._it, self._it.heap, Clock.now
        it.steps, it.spent.loading = it.steps + recording.steps[0], it.spent.loading + recording.steps[1]
        self.fresh_names += recording.names[1] - recording.names[0]
        for maker in recording.makers:
            self._used[maker] = None
            for reference in maker.objects or ():
                if (obj := reference()) is not None:
                    obj.born = now
        heap.mark()
        heap.kept, trail = heap.barrier, heap.trail
        for obj, key, value in recording.writes:
            heap.note_change(obj, key, value)
            trail.append((obj, key, _peek(obj.slots, key, MISSING)))
            if value is MISSING:
                obj.slots.pop(key, None)
            else:
                obj.slots[key] = value
        it.circles.meetings += recording.meetings
        journal.reads |= recording.reads
        journal.notes |= recording.notes
        journal.asked |= recording.asked
        for cell, old in recording.noted_writes.items():
            journal.writes.setdefault(cell, old)

    def _record(
        self, recordings: list[_Recording], home: str, action: Callable[[], Result], unless_read: Set[SharedCell]
    ) -> Result:
        it, heap, maker = self._it, self._it.heap, Maker(home, lists_objects=True)
        happenings, used, steps = self._happenings(), len(self._used), it.steps
        loading_steps, names, meetings = it.spent.loading, self.fresh_names, len(it.circles.meetings)
        self._used[maker] = None
        position = heap.mark()
        heap.kept = heap.barrier
        outer_gaps, it.gaps, depth = it.gaps, {}, len(it.trace(""))
        with journal.making(maker), journal.page(carried_over=True), journal.asking():
            try:
                result = action()
            finally:
                heap.mark()
                heap.kept = heap.barrier
                # No test can come between the making of these objects and these reads.
                own = {each for each in islice(self._used, used, None) if each.home == home}
                journal.reads = {cell for cell in journal.reads if cell[0].maker not in own}
                gaps, it.gaps = [replace(gap, trace=gap.trace[depth:]) for gap in it.gaps.values()], outer_gaps
                self._note_gaps(gaps, home)
            if it.steps - steps >= QUICK_MODULE.exact:
                journal.notes.add(_LONG)
            if self._happenings() == happenings and unless_read.isdisjoint(journal.reads):
                maker.objects = [each for each in maker.objects or () if (obj := each()) is not None and obj.born >= 0]
                spent = it.steps - steps, it.spent.loading - loading_steps
                makers = frozenset(list(self._used)[used:])
                recordings.insert(0, self._recording(result, position, makers, gaps, spent, names))
                recordings[0].meetings = it.circles.meetings[meetings:]
                del recordings[MAX_VARIANTS:]
        return result

    def _note_gaps(self, gaps: list[Gap], home: str) -> None:
        it = self._it
        for gap in gaps:
            trace = (*it.trace(f"imports {home}"), *gap.trace)
            it.gaps.setdefault((gap.cause, gap.targets), replace(gap, entry=it.entry.name, trace=trace))

    def _recording(
        self,
        result: object,
        position: int,
        makers: frozenset[Maker],
        gaps: list[Gap],
        steps: tuple[int, int],
        names: int,
    ) -> _Recording:
        before = self._it.heap.before(position)
        was = {(obj.slots, key): old for (obj, key), old in before.items() if type(obj.slots) is SharedSlots}
        outer = [cell for cell in journal.reads.union(was) if cell[0].maker not in makers]
        conditions = [
            (slots, key, was.get((slots, key)) or _peek(slots, key, MISSING))
            for slots, key in outer
            if key is not EVERY_KEY
        ]
        listed = {slots: dict(dict.items(slots)) for slots, key in outer if key is EVERY_KEY}
        for (slots, key), old in was.items():
            if slots in listed:
                listed[slots][key] = old
        whole_objects = [
            (slots, {key: value for key, value in contents.items() if value is not MISSING})
            for slots, contents in listed.items()
        ]
        writes = [(obj, key, _peek(obj.slots, key, MISSING)) for obj, key in reversed(before)]
        is_long = _LONG in journal.notes or CUT_SHORT in journal.notes
        budget = self._it.effort.module if is_long else None
        unnamed = [note.name for note in journal.notes if type(note) is Unnamed]
        page = set(journal.reads), dict(journal.writes), set(journal.notes), set(journal.asked)
        return _Recording(
            result,
            makers,
            conditions,
            whole_objects,
            writes,
            *page,
            unnamed,
            gaps,
            steps,
            (names, self.fresh_names),
            budget,
        )


def _is_same(one: Value, other: Value) -> bool:
    if type(one) is Const and type(other) is Const:
        return one.identity() == other.identity() and one.origin == other.origin
    if type(one) is Items and type(other) is Items:
        return (
            one.rest is other.rest and len(one.known) == len(other.known) and all(map(_is_same, one.known, other.known))
        )
    return one is other
