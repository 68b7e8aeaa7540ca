"""Tests that share a process at the same time: concurrent ones, and any beside the work that one left running."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from chroma_lint.engine.heap import Cell
from chroma_lint.engine.journal import SharedCell, SharedSlots
from chroma_lint.engine.values import MISSING, Cause, Obj, Value
from chroma_lint.javascript.runners.declarations import Callback
from chroma_lint.javascript.semantics.interleaving import States
from chroma_lint.javascript.semantics.objects import Object, is_nullish


@dataclass
class Passage:
    """What one test went through when it ran by itself."""

    test: Callback
    states: States
    late_writes: States
    """Of the work that it leaves running."""
    late_reads: Collection[tuple[int, Hashable]]
    """Of that work too, each by the id of its slots."""
    reads: Collection[SharedCell]

    def may_overlap(self) -> bool:
        return bool(self.late_reads or self.late_writes or self.test.is_concurrent or self.test.has_concurrent_subtests)


class Overlap(NamedTuple):
    states: States
    cause: Cause
    is_afterwards: bool
    """Only the work that the test leaves running can meet these states."""


def overlaps_of(own: Passage, everyone: Sequence[Passage], environment: Obj) -> Iterator[Overlap]:
    def is_read(cell: Cell) -> bool:
        slots = cell[0].slots
        return cell[0] is environment or (type(slots) is SharedSlots and (slots, cell[1]) in own.reads)

    def is_read_late(cell: Cell) -> bool:
        return cell[0] is environment or (id(cell[0].slots), cell[1]) in own.late_reads

    others, place = [each for each in everyone if each is not own], own.test.place
    beside = [each for each in others if each.test.is_concurrent and own.test.is_concurrent]
    beside += [own] if own.test.has_concurrent_subtests else []
    if states := _merged((_changes(each.states) for each in beside), is_read):
        reason = "it runs at the same time as other tests, which change what it reads"
        yield Overlap(states, Cause(reason, place, "Run these tests one after another."), False)
    if states := _merged((each.late_writes for each in others), is_read):
        reason = "another test leaves work running, which changes what this one reads"
        yield Overlap(states, Cause(reason, place, "Have each test wait for what it starts."), False)
    if own.late_reads and (states := _merged((_changes(each.states) for each in others), is_read_late)):
        reason = "it leaves work running, and other tests change what that reads"
        yield Overlap(states, Cause(reason, place, "Have each test wait for what it starts."), True)


def _changes(states: States) -> States:
    """Not an object that only fills an empty cell: the search for orders sees to singletons."""
    return {
        cell: [each for each in later if not (isinstance(each, Object) and (old is MISSING or is_nullish(old)))]
        for cell, (old, *later) in states.items()
    }


def _merged(all_states: Iterable[States], matters: Callable[[Cell], bool]) -> States:
    found: dict[Cell, dict[Hashable, Value]] = {}
    for states in all_states:
        for cell, values in states.items():
            if values and matters(cell):
                found.setdefault(cell, {}).update((each.identity(), each) for each in values)
    return {cell: list(values.values()) for cell, values in found.items()}
