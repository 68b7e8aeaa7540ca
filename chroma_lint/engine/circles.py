"""Skipped calls may mix their code and objects up if one can get at what another left. They form a *circle* then.

Circles lie outside the heap, so what one branch joins stays joined for the others.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache
from operator import or_
from typing import TYPE_CHECKING, NamedTuple

from chroma_lint.engine.footprint import Footprint, Kind
from chroma_lint.engine.joins import left_by_skips, objects_in
from chroma_lint.engine.source import WHOLE
from chroma_lint.engine.values import MISSING, Items, Obj, Value

if TYPE_CHECKING:
    from chroma_lint.engine.heap import Cell, Heap
    from chroma_lint.engine.leftovers import Leftover

Meeting = tuple["Leftover", Sequence["Leftover"]]

MAX_BLAMED = 8
"""So many of the calls that a value came within the reach of get a gap for it, and are then followed."""


class Gain(NamedTuple):
    value: Value
    use: int
    by: Leftover


class Circle:
    def __init__(self, heap: Heap, first: Leftover) -> None:
        self._heap, self._looked_at, self.size = heap, len(heap.stirred), len(first.uses)
        self.members, self.uses = {first: None}, dict(first.uses)
        self.let_out = dict.fromkeys(first.let_out, first)
        """The objects that its unknowns may be, and of which only some members have been inspected."""
        self.holders = dict.fromkeys(first.holders, first)
        """Those, with their classes."""
        self.names = first.footprint.for_objects
        """What the code that its calls have made may do with an object."""
        self.traits, self.uses_libraries = first.footprint.traits, first.footprint.has_any(Kind.LIBRARY)
        self._entered = dict.fromkeys((*first.let_out, *first.entered), self.names)
        """For each let-out object, the names under which it has been inspected."""
        self._entered_with: set[Footprint] | None = None
        self.removable = dict.fromkeys(first.removable)
        """The temporary paths that its code may delete."""
        self.watchers = {obj: [first] for obj in first.as_left}
        self._overwritten = dict.fromkeys(first.written_since())
        self._unexamined = dict(self._overwritten)
        self._gains: dict[Cell, list[Gain]] = {}
        self._all_gains, self._gained = list[Gain](), Items()
        heap.watched.update(first.as_left)

    def absorb(self, other: Circle) -> None:
        self._catch_up()
        other._catch_up()
        self.size += other.size
        self.members |= other.members
        self.traits |= other.traits
        self.uses_libraries |= other.uses_libraries
        self.removable |= other.removable
        self.uses |= {value: use for value, use in other.uses.items() if use > self.uses.get(value, -1)}
        self.let_out |= {obj: by for obj, by in other.let_out.items() if obj not in self.let_out}
        self.holders |= {obj: by for obj, by in other.holders.items() if obj not in self.holders}
        union = cache(or_)
        self._entered |= {obj: union(self._entered.get(obj, names), names) for obj, names in other._entered.items()}
        self.names, self._entered_with = self.names | other.names, None
        for obj, watchers in other.watchers.items():
            self.watchers.setdefault(obj, []).extend(watchers)
        self._overwritten |= other._overwritten
        self._unexamined |= other._unexamined | dict.fromkeys((*self._gains, *other._gains))

    def not_entered_with(self, footprint: Footprint) -> list[tuple[Obj, Footprint]]:
        """The let-out objects that code with this footprint may do more with, each with what was done so far."""
        if self._entered_with is None:
            self._entered_with = set(self._entered.values())
        fewer = {earlier for earlier in self._entered_with if footprint.for_objects.bits & ~earlier.bits}
        return [(obj, earlier) for obj, earlier in self._entered.items() if earlier in fewer] if fewer else []

    def may_store(self, key: Hashable) -> bool:
        """Whether any of its code may assign that attribute of a let-out object, or have a library do so."""
        return type(key) is str and (self.names.has(Kind.STORES, key) or (self.uses_libraries and key[:1] != "_"))

    def take_overwritten(self) -> Iterable[Cell]:
        """The slots that may have become known since this was last asked."""
        self._catch_up()
        cells, self._overwritten = self._overwritten, {}
        return cells

    def gains(self) -> list[Gain]:
        """Those that no member accounts for."""
        self._catch_up()
        if not self._unexamined:
            return self._all_gains
        while self._unexamined:
            cell, _ = self._unexamined.popitem()
            if gains := list(self._gains_in(*cell)):
                self._gains[cell] = gains
            else:
                self._gains.pop(cell, None)
        self._all_gains = [gain for gains in self._gains.values() for gain in gains]
        self._gained = Items(tuple({gain.value: None for gain in self._all_gains}))
        return self._all_gains

    def gained(self) -> Value:
        """The same values as one, which a search takes only once."""
        self.gains()
        return self._gained

    def is_new(self, value: Value, use: int) -> bool:
        return self.uses.get(value, -1) < use

    def _catch_up(self) -> None:
        if self._looked_at < len(stirred := self._heap.stirred):
            cells = {cell: None for cell in stirred[self._looked_at :] if cell[0] in self.watchers}
            self._looked_at = len(stirred)
            self._overwritten |= cells
            self._unexamined |= cells

    def _gains_in(self, obj: Obj, key: Hashable) -> Iterator[Gain]:
        held = dict.get(obj.slots, key, MISSING)
        inside = (*objects_in(held), *(objects_in(key) if isinstance(key, Value) and held is not MISSING else ()))
        found = [value for value in inside if self.is_new(value, WHOLE)]
        found += (each for each in left_by_skips(held) if not each.leftovers <= self.members.keys())
        room, tried = dict.fromkeys(found, MAX_BLAMED), Counter[tuple[Value, int]]()
        for watcher in reversed(self.watchers[obj]) if found else ():
            old, use = watcher.as_left[obj].get(key, MISSING), watcher.use_of(obj, key)
            if old is held or use is None or tried[old, use] >= MAX_BLAMED:
                continue
            tried[old, use] += 1
            had = {*objects_in(old), *(() if old is MISSING else [key])}
            for value in [each for each in room if each not in had and self.is_new(each, use)]:
                yield Gain(value, use, watcher)
                room[value] -= use == WHOLE
            if not (room := {value: left for value, left in room.items() if left}):
                return


class Circles:
    def __init__(self, heap: Heap) -> None:
        self.meetings: list[Meeting] = []
        self._heap, self._counted = heap, 0
        self._circles: dict[Leftover, Circle] = {}
        self._absorbed_by: dict[Circle, Circle] = {}
        self._around: dict[frozenset[Leftover], Iterable[Circle]] = {}

    def join(self, leftover: Leftover, met: Sequence[Leftover]) -> None:
        if met:
            self.meetings.append((leftover, met))

    def go_back_to(self, meetings: int) -> None:
        """The circles are formed again when they are asked for."""
        del self.meetings[meetings:]
        self._counted, self._circles, self._absorbed_by, self._around = 0, {}, {}, {}
        self._heap.watched.clear()
        self._heap.stirred.clear()

    def around(self, leftovers: Iterable[Leftover]) -> Iterable[Circle]:
        if self._counted < len(self.meetings):
            for leftover, met in self.meetings[self._counted :]:
                for other in met:
                    self._merge(self._circle_of(leftover), self._circle_of(other))
            self._counted, self._around = len(self.meetings), {}
        if type(leftovers) is not frozenset:
            return dict.fromkeys(map(self._circle_of, leftovers))
        # Thousands of unknowns have the same ones.
        if (found := self._around.get(leftovers)) is None:
            found = self._around[leftovers] = dict.fromkeys(map(self._circle_of, leftovers))
        return found

    def _circle_of(self, leftover: Leftover) -> Circle:
        circle = self._circles.get(leftover) or Circle(self._heap, leftover)
        while circle in self._absorbed_by:
            circle = self._absorbed_by[circle]
        self._circles[leftover] = circle
        return circle

    def _merge(self, one: Circle, other: Circle) -> None:
        if one is not other:
            smaller, larger = (one, other) if one.size <= other.size else (other, one)
            larger.absorb(smaller)
            self._absorbed_by[smaller] = larger
